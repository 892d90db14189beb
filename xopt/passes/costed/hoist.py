"""An operand that takes few values: the op is applied to each of them, and the select comes last.

    before:  y = x / (fast ? 4 : 16)          z = word[index * 11 +: 11]
    after:   y = fast ? x >> 2 : x >> 4       z = case (index) word[0 +: 11], word[11 +: 11], ...

Where the values are the positions of hits, the hits then steer the select, with no index between.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

from xopt.analysis.facts import at_most_one_hot
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, SELECTS, WIRING
from xopt.ir.storage import memories
from xopt.passes.costed.lookups import Signals, TruthTables, signals_by_node
from xopt.passes.search import Search
from xopt.passes.shapes import reads_ram, swapped
from xopt.rewriting.forms import parts_of, pick, split_at, with_arms
from xopt.rewriting.step import Step

_MOST_CASES, _SIGNAL_WIDTHS = 16, (1, 4)
_NOT_WORTH_SPLITTING = SELECTS | WIRING | {"not", "gate", "tuple", "array", "umulp", "smulp"}


class _Tree(NamedTuple):
    """A value, or else a select with a tree for each arm."""

    node: Node
    arms: Sequence[_Tree] = ()
    opened: Sequence[Node] = ()
    premises: Sequence[Node] = ()

    def map(self, change: Callable[[Node], Node]) -> Node:
        if not self.arms:
            return change(self.node)
        return with_arms(self.node, [arm.map(change) for arm in self.arms])

    def walk(self) -> Iterator[_Tree]:
        yield self
        for arm in self.arms:
            yield from arm.walk()

    def values(self) -> list[Node]:
        return list(dict.fromkeys(it.node for it in self.walk() if not it.arms))

    def variables(self) -> set[Node]:
        return {it for it in self.values() if it.op != "literal"}


def hoist_operators(search: Search) -> None:
    priced = search.priced
    reader = _Reader(search, [signals_by_node(priced, it) for it in _SIGNAL_WIDTHS])
    rams = memories(priced.nodes)
    by_operand: dict[Node, list[tuple[Node, Node]]] = {}
    by_rest: dict[object, list[tuple[Node, Node]]] = {}
    trees: dict[Node, _Tree] = {}
    for node in priced.nodes:
        if node.op in _NOT_WORTH_SPLITTING or node.op not in PURE or node.type.has_token:
            continue
        if reads_ram(node, rams):
            continue
        for x in (it for it in dict.fromkeys(node.operands) if it.width > 1):
            trees[x] = tree = trees.get(x) or reader.read(x, _MOST_CASES)
            if tree.arms and (x.op in SELECTS or node not in reader.signals[-1]):
                by_operand.setdefault(x, []).append((node, x))
                rest = frozenset(node.operands) - {x}
                by_rest.setdefault((node.op, node.type, rest), []).append((node, x))
    groups = []
    for x, uses in by_operand.items():
        if len(trees[x].variables()) <= 1:  # its selects go only if all of its users are split
            groups += [uses] * (len(uses) > 1) + [[it] for it in uses]
    for uses in by_rest.values():  # after a rotation, several ops have the same cases
        if 1 < len({it for _, x in uses for it in trees[x].variables()}) <= len(uses):
            groups.append(uses)
    steps_of = cache(lambda node, x: _steps(search, node, x, trees[x]))
    for uses in groups:
        if all(priced.is_live(node) for node, _ in uses):
            forms = zip(*starmap(steps_of, uses), strict=True)
            search.take_best({tuple(it.new for it in steps): steps for steps in forms}.values())


def _steps(search: Search, node: Node, x: Node, tree: _Tree) -> list[Step]:
    """Return the op split in three ways: by the operand's selects, by value, and field by field."""

    def is_taken(value: Node) -> Node:
        return tree.map(lambda it: b.literal(it is value, 1))

    cases = {value: swapped(node, {x: value}) for value in tree.values()}
    nested = tree.map(cases.__getitem__)
    words = [it for it in map(search.simplified, cases.values()) if it.op == "concat"]
    cuts = {at for it in words for at, _ in parts_of(it)}
    by_value = pick([*map(is_taken, cases)], [*cases.values()])
    by_field = split_at(by_value, cuts) if cuts and by_value.op in SELECTS else by_value
    opened = [it for part in tree.walk() for it in part.opened]
    premises = [it for part in tree.walk() for it in part.premises]
    return [Step("hoist", node, it, opened, premises) for it in (nested, by_value, by_field)]


class _Reader(NamedTuple):
    search: Search
    signals: Sequence[Mapping[Node, Signals]]

    def read(self, node: Node, room: int) -> _Tree:
        arms = node.operands[1:]
        if node.op in ("sel", "priority_sel") and 1 < len(arms) <= room:
            trees: list[_Tree] = []
            for arm in arms:
                trees.append(self.read(arm, room - len(arms) + len(trees) + 1))
                room -= sum(not it.arms for it in trees[-1].walk())
            return _Tree(node, trees, [node])
        if node.op == "encode" and (hits := node.operands[0]).width <= room:
            places = [self._literal(it, node) for it in range(hits.width)]
            if self.search.known.never_multi_hot(hits, ()):
                select = b.one_hot_sel(b.concat(hits[1:], ~b.or_reduce(hits[1:])), places)
                return _Tree(select, [*map(_Tree, places)], [node], [at_most_one_hot(hits)])
        for signals in (it.get(node, (node,)) for it in self.signals):
            free = sum(it.width for it in signals)
            if free < min(node.width, room.bit_length()):
                values = [self._literal(it, node) for it in TruthTables(signals)(node)]
                select = b.sel(b.concat(*signals), values)
                return _Tree(select, [*map(_Tree, values)], postorder([node], signals))
        return _Tree(node)

    def _literal(self, value: int, like: Node) -> Node:
        """Equal literals are one node, and so one case."""
        return self.search.simplified(b.flat_literal(value, like.type))
