"""Chains rebuilt as trees."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.search import Option, Search
from xopt.proof.kernel import Step
from xopt.proof.obligation import TRUE

_GATES = ("and", "or", "xor")


def balance_gates(search: Search) -> None:
    """Join the two earliest operands of a chain of one gate, again and again."""
    ledger = search.ledger

    def is_link(node: Node, op: str) -> bool:
        return node.op == op and not ledger.is_shared(node) and ledger.is_live(node)

    for root in ledger.walk():
        users = ledger.users[root]
        if root.op not in _GATES or (users and is_link(root, users[0].op)):
            continue
        links = [root]
        leaves: list[Node] = []
        for link in links:
            for operand in link.operands:
                (links if is_link(operand, root.op) else leaves).append(operand)
        if len(leaves) < 3:
            continue
        distinct = [it for it in dict.fromkeys(leaves) if root.op != "xor" or leaves.count(it) % 2]
        heap = sorted((ledger.arrival(it), i, it) for i, it in enumerate(distinct or [root & 0]))
        while len(heap) > 1:
            (_, _, x), (time, i, y) = heapq.heappop(heap), heapq.heappop(heap)
            heapq.heappush(heap, (time + 1, i, Node(root.op, [x, y])))
        search.take_best([[Step("balance", root, heap[0][2], links)]])


class _Stage(NamedTuple):
    """One trip of a running minimum or maximum: `best = enable and key beats best ? key : best`."""

    select: Node
    best: Node
    key: Node
    enable: Node
    comparison: Node
    inverted: bool
    """Whether the key wins where the comparison is false."""

    def beats(self, key: Node, best: Node) -> Node:
        swap = {self.key: key, self.best: best}
        less = self.comparison.copy(tuple(swap[it] for it in self.comparison.operands))
        return ~less if self.inverted else less

    @property
    def kind(self) -> tuple[str, bool, bool]:
        return self.comparison.op, self.comparison.operands[0] is self.key, self.inverted

    @property
    def opened(self) -> list[Node]:
        selector = self.select.operands[0]
        inner = [it for it in selector.operands if it.op == "not" and it is not self.enable]
        return [self.select, selector, self.comparison, *(inner if selector.op == "and" else ())]


def _stages(select: Node) -> Iterator[_Stage]:
    if select.op != "sel" or select.operands[0].width != 1:
        return
    selector, otherwise, then = select.operands
    tests = [(selector, TRUE)]
    if selector.op == "and" and len(selector.operands) == 2:
        tests = [(x, y) for x, y in (selector.operands, selector.operands[::-1])]
    for test, enable in tests:
        inverted = test.op == "not"
        comparison = test.operands[0] if inverted else test
        if comparison.op in ("ult", "slt") and set(comparison.operands) == {otherwise, then}:
            yield _Stage(select, otherwise, then, enable, comparison, inverted)
            if enable is TRUE:
                yield _Stage(select, then, otherwise, enable, comparison, not inverted)


def pair_extrema(search: Search) -> None:
    """Let two trips of a running extremum settle it between them first. Each run halves a chain."""
    taken: set[Node] = set()
    for node in search.ledger.walk():
        for second in _stages(node):
            for first in _stages(second.best):
                if first.kind == second.kind and not {first.select, node} & taken:
                    option = _pairing(search, first, second)
                    if option and _gains(search, first, second) and search.take(option):
                        taken |= {first.select, node}


def _gains(search: Search, first: _Stage, second: _Stage) -> bool:
    """The gain shows only once all pairs are made, so ask only that the chain is the late input."""
    arrival = search.ledger.arrival
    chained = any(_stages(first.best)) or any(
        any(_stages(it)) for it in search.ledger.users[second.select]
    )
    return chained and arrival(second.key) <= arrival(first.best) >= arrival(first.key)


def _pairing(search: Search, first: _Stage, second: _Stage) -> Option | None:
    ledger = search.ledger
    early, late = first.select.operands[0], second.select.operands[0]
    later_wins = second.enable & (~first.enable | second.beats(second.key, first.key))
    key = b.sel(later_wins, [first.key, second.key])
    wins = (first.enable | second.enable) & second.beats(key, first.best)
    # Whatever travels with the key is chosen by the same two selectors.
    steps = []
    for outer in dict.fromkeys(ledger.users[late]):
        if outer.op != "sel" or outer.operands[0] is not late:
            return None
        inner, second_value = outer.operands[1:][
            :: 1 if second.best is second.select.operands[1] else -1
        ]
        if (
            inner.op != "sel"
            or inner.operands[0] is not early
            or ledger.uses[inner] > 1 + (inner is first.select)
        ):
            return None
        kept, first_value = inner.operands[1:][
            :: 1 if first.best is first.select.operands[1] else -1
        ]
        new = b.sel(wins, [kept, b.sel(later_wins, [first_value, second_value])])
        steps.append(Step("pair_extrema", outer, new, [inner, *first.opened, *second.opened]))
    return steps if len(steps) == ledger.uses[early] else None
