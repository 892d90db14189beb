"""The account of one run: its changes in a line each, and all that `--explain` says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from xopt.ir.liveness import Constants
from xopt.ir.node import Node
from xopt.ir.ops import PURE, SELECTS, WIRING
from xopt.passes.account import lifts
from xopt.passes.account.changes import OperatorChange, find_changes
from xopt.passes.account.names import Names
from xopt.passes.account.reasons import OF_PASSES, reasons
from xopt.passes.costed.lift.search import Decision
from xopt.passes.custom import Custom
from xopt.rewriting.record import Record

NOTHING_IN_COMMON = "no two arms apply the same operator"
_RESIZES = ("bit_slice", "zero_ext", "sign_ext", "identity")
_INDEXED = ("array_index", "array_slice", "dynamic_bit_slice", "shll", "shrl", "shra")
_OPERATORS = PURE - WIRING - SELECTS - {*_RESIZES, "literal", "tuple", "tuple_index", "array"}


class Explanation(NamedTuple):
    """What became of a mux or an operator and why, or why a rewrite of a node was left out."""

    node: str
    where: str | None
    lines: tuple[str, ...]

    def __str__(self) -> str:
        heading = f"{self.where}: {self.node}" if self.where else self.node
        return "\n  ".join([heading, *self.lines])


class Story:
    """Nothing is worked out until it is asked for."""

    def __init__(
        self, record: Record, decisions: Sequence[Decision] = (), custom: Iterable[Custom] = ()
    ) -> None:
        self._ancestry = record.ancestry
        self._origins = record.origins
        self._left_out = record.rejected + record.withheld
        self._proved = "proved" if record.proved == record.applied.total() else "NOT proved"
        self._decisions = decisions
        self._constant = Constants()
        self._reasons = reasons(custom)

    @cached_property
    def _names(self) -> Names:
        return Names(self._ancestry.first.values(), self._origins)

    @cached_property
    def _changes(self) -> list[OperatorChange]:
        return find_changes(self._ancestry, self._names.origins)

    def headlines(self, most: int) -> list[str]:
        """Return a line for each of the largest changes, and one that counts the others."""
        lines = [self._headline(it) for it in self._changes[:most]]
        more = len(self._changes) - most
        return lines + [f"and {more} more, which --explain lists"] * (more > 0)

    def _headline(self, change: OperatorChange) -> str:
        return ": ".join(filter(None, [str(change), self._names.cited(change.before)]))

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": it.kind,
                "text": str(it),
                "nodes": [*filter(None, dict.fromkeys(map(self._names.known, it.before)))],
                "rules": [*dict.fromkeys(cause.rule for cause in it.causes)],
            }
            for it in self._changes
        ]

    def explanations(self) -> Iterator[Explanation]:
        for step, verdict in self._left_out:
            reason = lifts.describe_verdict(verdict, self._names)
            yield self._about(step.old, [f"left out {step.rule}: {reason}"])
        copies = defaultdict(list)
        for i, it in enumerate(self._of_each_node()):
            copies[(it.node, it.where) if it.where else i].append(it)
        yield from map(_joined, copies.values())

    def _of_each_node(self) -> Iterator[Explanation]:
        merges = {node: it for it in self._changes if it.kind == "merged" for node in it.before}
        decisions, rules = defaultdict(list), defaultdict(list)
        for decision in self._decisions:
            select = decision.select
            decisions[self._ancestry.muxes.get(select.serial, select)].append(decision)
        for mux, rule in self._ancestry.mux_rules:
            rules[mux].append(rule)
        accounts = {it: [self._headline(it), *self._why(it)] for it in self._changes}
        untold = dict(accounts)
        for mux in (it for design in self._ancestry.first.values() for it in design.nodes):
            if mux.op in SELECTS:
                arms = {it: merges.get(it) for it in map(_without_resizing, mux.operands[1:])}
                merged = [it for it, count in Counter(arms.values()).items() if it and count > 1]
                lines = [line for it in merged for line in accounts[it]]
                lines += self._lifts_of(mux, arms, merged, decisions.pop(mux, []))
                for change in merged:
                    untold.pop(change, None)
                lines = lines or [NOTHING_IN_COMMON]
                yield self._about(mux, [*lines, *self._other_rewrites(rules[mux])])
        for change, lines in untold.items():
            yield self._about(change.before[0], lines)
        for select, made in decisions.items():  # of muxes that other rewrites brought in
            for decision in (it for it in made if it.applied):
                yield self._about(select, lifts.describe(decision, select, self._names))

    def _about(self, node: Node, lines: Iterable[str]) -> Explanation:
        where = self._names.location(node)
        return Explanation(self._names(node), str(where) if where else None, tuple(lines))

    def _lifts_of(
        self,
        mux: Node,
        arms: Mapping[Node, OperatorChange | None],
        merged: Sequence[OperatorChange],
        made: Sequence[Decision],
    ) -> Iterator[str]:
        """A lift that was refused is told, unless those operators became one after all."""
        told = [it for it in made if it.applied]
        by_op = defaultdict(list)
        for arm in filter(self._is_operator, arms):
            by_op[arm.op].append(arm)
        united = [{it} for it in merged if len(it.after) == 1]
        settled = {op for op, nodes in by_op.items() if {arms[it] for it in nodes} in united}
        settled |= {lifts.lifted_op(lift) for it in told for lift in it.chain}
        for decision in (it for it in made if not it.applied):
            ops = {lifts.lifted_op(it) for it in (*decision.blocked, *decision.chain)}
            if settled.isdisjoint(ops) and (decision.blocked or ops & _OPERATORS):
                told.append(decision)
                settled |= ops
        for decision in told:
            settled.update(map(lifts.lifted_op, decision.blocked))
            yield from lifts.describe(decision, mux, self._names)
        settled.update(arm.op for arm, change in arms.items() if change in merged)
        for op, nodes in by_op.items():
            if len(nodes) > 1 and op not in settled:
                names = self._names.listed(nodes) or f"{len(nodes)} arms"
                yield f"no lift was tried for `{op}` of {names}"

    def _is_operator(self, node: Node) -> bool:
        is_wiring = node.op in _INDEXED and None not in map(self._constant, node.operands[1:])
        return node.op in _OPERATORS and not is_wiring

    def _other_rewrites(self, rules: Sequence[str]) -> Iterator[str]:
        for rule in (it for it in dict.fromkeys(rules) if it in OF_PASSES and it != "lift"):
            yield self._by_rule(rule)

    def _why(self, change: OperatorChange) -> Iterator[str]:
        for rule in dict.fromkeys(it.rule for it in change.causes):
            if rule != "share":
                yield f"  {self._by_rule(rule)}"
                continue
            selectors = [node for it in change.causes if it.rule == rule for node in it.selectors]
            which = "of them" if len(change.after) == 1 else "that share an operator"
            steering = self._names.listed(selectors) or "the muxes"
            verb = "picks" if steering.count("`") == 2 else "pick"
            yield f"  {steering} never {verb} two {which} at once: {self._proved}"
        if not change.causes:
            yield "  they compute the same values"

    def _by_rule(self, rule: str) -> str:
        return f"`{rule}`, {self._proved}: {self._reasons.get(rule, '')}".removesuffix(": ")


def _joined(copies: Sequence[Explanation]) -> Explanation:
    """A node in a loop or a callee has many copies. Say once each thing that befell any."""
    blocks = [block for it in copies for block in re.split(r"\n(?! )", "\n".join(it.lines))]
    if blocks.count(NOTHING_IN_COMMON) < len(copies):
        blocks = [it for it in blocks if it != NOTHING_IN_COMMON]
    return copies[0]._replace(lines=tuple("\n".join(dict.fromkeys(blocks)).splitlines()))


def _without_resizing(node: Node) -> Node:
    while node.op in _RESIZES:
        node = node.operands[0]
    return node
