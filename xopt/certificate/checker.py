"""Replays a certificate. It searches for nothing: each step says what to prove, and from what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from xopt.certificate.congruence import Congruence
from xopt.certificate.format import DamagedError, Reader
from xopt.errors import XoptError
from xopt.interp import scalar
from xopt.ir import builder as b
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.ir.package import Function, Package
from xopt.ir.types import dimensions
from xopt.proof.obligation import TRUE, Obligation, cut
from xopt.proof.observability import Context, condition
from xopt.proof.solver import GLANCE, THOROUGH, solve
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Batch, Drop, Entry, Fold, Inference, Outcome
from xopt.workers import spread

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True)
class Certification:
    """The result of `certify`. It is true only when the certificate holds."""

    status: Literal["proved", "rejected", "unknown"]
    steps: int
    obligations: int
    """How many different questions the steps put to the solver."""
    detail: str = ""
    """Where and why it is rejected or undecided."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def certify(
    before: Package,
    after: Package,
    certificate: str,
    *,
    file: str = "<certificate>",
    workers: Executor | None = None,
) -> Certification:
    """Check that the certificate's steps lead from one package's function to the other's."""
    functions = {it.name: it for it in before.entities if isinstance(it, Function)}
    reader = Reader(certificate, file, functions)
    replay, steps = _Replay(reader, functions), 0
    try:
        for entry in reader:
            replay.take(entry)
            steps += len(entry.steps) if isinstance(entry, Batch) else 1
        reader.line = 0
        replay.conclude(reader.top, after)
    except (DamagedError, _UnjustifiedError) as error:
        where = f"{file}:{reader.line}" if reader.line else file
        return Certification("rejected", steps, len(replay.owed), f"{where}: {error}")
    result = Certification("proved", steps, len(replay.owed))
    statuses = spread(workers, _decide, replay.owed)
    for (line, rule), status in zip(replay.owed.values(), statuses, strict=True):
        if status == "refuted":
            detail = f"{file}:{line}: this step of `{rule}` is false"
            return Certification("rejected", steps, len(replay.owed), detail)
        if status == "unknown" and result:
            detail = f"{file}:{line}: the solver cannot decide this step of `{rule}`"
            result = Certification("unknown", steps, len(replay.owed), detail)
    return result


def _decide(obligation: Obligation) -> str:
    status = solve(obligation, GLANCE).status
    return solve(obligation, 4 * THOROUGH).status if status == "unknown" else status


class _UnjustifiedError(Exception):
    pass


def _require(holds: object, cause: str) -> None:
    if not holds:
        raise _UnjustifiedError(cause)


class _Replay:
    """All that it takes as equal is so, provided that the obligations in `owed` hold."""

    def __init__(self, reader: Reader, functions: Mapping[str, Function]) -> None:
        self.reader = reader
        self.functions = functions
        self.known = Congruence()
        self.owed: dict[Obligation, tuple[int, str]] = {}
        self.outcomes: dict[str, tuple[Function, Function]] = {}
        """By name, each function as the steps found it, and as they left it."""

    def take(self, entry: Entry) -> None:
        match entry:
            case Inference(rule, equal, given):
                proved = all(self.known.equal(*it) for it in given)
                _require(proved, f"`{rule}` is given something that no earlier step proves")
                self._owe(entry)
                self.known.merge(*equal)
            case Fold(node):
                constant = node.op in PURE and all(it.op == "literal" for it in node.operands)
                _require(constant and not node.op.endswith("mulp"), "this node has no fixed value")
                value = scalar.evaluate(node, [it.attrs[0] for it in node.operands])
                self.known.merge(node, b.flat_literal(value, node.type))
            case Drop(effect):
                _require(self._is_silent(effect), "no earlier step proves that this never fires")
                self.known.merge(effect, effect.operands[0])
            case Batch():
                self._batch(entry)
            case Outcome():
                self._outcome(entry)

    def conclude(self, top: str, after: Package) -> None:
        _require(top in self.outcomes, f"no step says what becomes of `{top}` in this input")
        final = after.top or next((it for it in after.entities if it.name == top), None)
        if not isinstance(final, Function) or final.name != top:
            raise _UnjustifiedError(f"the output's top is not the function `{top}`")
        first, last = self.outcomes[top]
        self._compare(last, final, "the output")
        marked = {self.known.signature(node) for node in _marked(first)}
        for node in _marked(final):
            proved = self.known.signature(node) in marked or self._is_in_bounds(node)
            _require(proved, "no step proves an index that the output marks `assumed_in_bounds`")

    def _owe(self, step: Inference) -> None:
        obligation, _ = cut(step.equal, step.given, lambda it: it not in step.cut, step.opaque)
        self.owed.setdefault(obligation, (self.reader.line, step.rule))

    def _batch(self, batch: Batch) -> None:
        context = Context(batch.roots)
        for step in batch.steps:
            old, cause = step.equal[0], f"`{step.rule}` has no guard that holds where it is used"
            _require(old in context.cubes and old.op in PURE - WIRING, cause)
            _require(
                [it[1].value for it in step.given] == [1] and step.given[0][0].type is TRUE.type,
                cause,
            )
            guard = step.given[0][0]
            _require(self.known.equal(guard | ~condition(context.cubes[old]), TRUE), cause)
            # Other steps of the batch may change any node but wiring.
            opened = context.cubes.keys() & postorder([*step.equal, guard], step.cut)
            stable = all(it is old or it.op in WIRING or it.op == "literal" for it in opened)
            _require(stable and context.allows([(old, guard)]), f"`{step.rule}` upsets other steps")
            context.add([(old, guard)])
            self._owe(step)
        copies = substitute(batch.roots, dict(step.equal for step in batch.steps))
        for root in batch.roots:
            for node in [root] if root.op in PURE else root.operands:
                self.known.merge(node, copies.get(node, node))

    def _outcome(self, outcome: Outcome) -> None:
        _require(self.outcomes.keys() >= set(outcome.bodies), "a callee has no earlier outcome")
        first = self.functions[outcome.function]
        params = [self.reader.param(it) for it in first.params]
        bodies = {self.functions[name]: self.outcomes[name][1] for name in outcome.bodies}
        try:
            last = Function(first.name, params, outcome.result, outcome.effects)
            first = inline(first, bodies=bodies) if outcome.inlined else first
        except XoptError as error:
            raise _UnjustifiedError(error.cause) from None
        self._compare(first, last, f"this form of `{first.name}`")
        self.outcomes[first.name] = first, last

    def _compare(self, first: Function, second: Function, what: str) -> None:
        ports = [[(it.attrs, it.type) for it in each.params] for each in (first, second)]
        _require(ports[0] == ports[1], f"{what} has other parameters")
        same = self.known.equal(first.result, second.result)
        _require(same, f"the steps do not lead from the input to the result of {what}")
        same = self._events(first) == self._events(second)
        _require(same, f"the steps do not lead from the input to the effects of {what}")

    def _events(self, function: Function) -> Counter[Hashable]:
        firing = (it for it in function.effects if not self._is_silent(it))
        return Counter(map(self.known.signature, firing))

    def _is_silent(self, node: Node) -> bool:
        quiet = b.literal(node.op == "assert", 1)
        return node.op in ("assert", "trace") and self.known.equal(node.operands[1], quiet)

    def _is_in_bounds(self, node: Node) -> bool:
        indices = node.operands[1 + (node.op == "array_update") :]
        levels = dimensions(node.operands[0].type, len(indices))
        return all(
            level.size >> index.width or self.known.equal(b.ult(index, level.size), TRUE)
            for index, level in zip(indices, levels, strict=True)
        )


def _marked(function: Function) -> Iterator[Node]:
    return (it for it in function.nodes if it.op in ("array_index", "array_update") and it.attrs[0])
