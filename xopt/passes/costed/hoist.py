"""An operand that takes few values: the op is applied to each of them, and the select comes last.

    before:  y = x / (fast ? 4 : 16)          z = word[index * 11 +: 11]
    after:   y = fast ? x >> 2 : x >> 4       z = case (index) word[0 +: 11], word[11 +: 11], ...

Where the values are the positions of hits, the hits then steer the select, with no index between.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, SELECTS, WIRING
from xopt.ir.storage import READS, memories
from xopt.passes.costed.lookups import Signals, results, signals_by_node
from xopt.passes.search import Option, Search
from xopt.rewriting.forms import pick, with_arms
from xopt.rewriting.step import Step

_MOST_CASES, _SIGNAL_WIDTHS = 16, (1, 4)
_NOT_WORTH_SPLITTING = SELECTS | WIRING | {"not", "gate", "tuple", "array", "umulp", "smulp"}


class _Tree(NamedTuple):
    """A value, or else a select with a tree for each arm."""

    node: Node
    arms: Sequence[_Tree] = ()
    opened: Sequence[Node] = ()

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
    ledger = search.ledger
    reader = _Reader(search, [signals_by_node(ledger, it) for it in _SIGNAL_WIDTHS])
    rams = memories(ledger.nodes)
    by_operand: dict[Node, list[tuple[Node, Node]]] = {}
    by_rest: dict[object, list[tuple[Node, Node]]] = {}
    trees: dict[Node, _Tree] = {}
    for node in ledger.nodes:
        if node.op in _NOT_WORTH_SPLITTING or node.op not in PURE or node.type.has_token:
            continue
        if any(it.op in READS and it.type in rams for it in node.operands):
            continue  # a RAM would need a port for each case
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
    for uses in groups:
        if all(ledger.is_live(node) for node, _ in uses):
            forms = zip(*(_steps(node, x, trees[x]) for node, x in uses), strict=False)
            search.take_best(forms)


def _steps(node: Node, x: Node, tree: _Tree) -> Option:
    """Return the op split in two ways: with the operand's selects, and with one leg for a value."""

    def case(value: Node) -> Node:
        return node.copy(tuple(value if it is x else it for it in node.operands))

    def is_taken(value: Node) -> Node:
        return tree.map(lambda it: b.literal(it is value, 1))

    opened, values = [it for part in tree.walk() for it in part.opened], tree.values()
    forms = tree.map(case), pick([*map(is_taken, values)], [*map(case, values)])
    return [Step("hoist", node, it, opened) for it in forms]


class _Reader(NamedTuple):
    search: Search
    signals: Sequence[Mapping[Node, Signals]]

    def read(self, node: Node, room: int) -> _Tree:
        arms = node.operands[1:]
        if node.op in ("sel", "priority_sel") and len(arms) <= room:
            trees: list[_Tree] = []
            for arm in arms:
                trees.append(self.read(arm, room - len(arms) + len(trees) + 1))
                room -= sum(not it.arms for it in trees[-1].walk())
            return _Tree(node, trees, [node])
        for signals in (it.get(node, (node,)) for it in self.signals):
            free = sum(it.width for it in signals)
            if free < min(node.width, room.bit_length()):
                values = [b.flat_literal(it, node.type) for it in results(signals, node)]
                leaves = [_Tree(self.search.simplified(it)) for it in values]
                return _Tree(b.sel(b.concat(*signals), values), leaves, postorder([node], signals))
        return _Tree(node)
