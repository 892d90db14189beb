"""Running minima and maxima, which loops unroll into chains.

before:  y = min(min(min(a, b), c), d)
after:   y = min(min(a, b), min(c, d))
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.search import Option, Search
from xopt.passes.shapes import is_two_way, swapped
from xopt.proof.obligation import TRUE
from xopt.rewriting.forms import spread
from xopt.rewriting.step import Step

_MOST_KEY_BITS = 64
"""Of all the keys together: Z3 cannot compare a longer chain with an elimination."""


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
        less = swapped(self.comparison, {self.key: key, self.best: best})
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
    if not is_two_way(select):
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
    """A chain of minima or maxima becomes a tree. Each run joins pairs, and so halves the chain."""
    taken: set[Node] = set()
    for node in search.priced.walk():
        for second in _stages(node):
            for first in _stages(second.best):
                if first.kind == second.kind and not {first.select, node} & taken:
                    option = _pairing(search, first, second)
                    if option and _gains(search, first, second) and search.take(option):
                        taken |= {first.select, node}


def _gains(search: Search, first: _Stage, second: _Stage) -> bool:
    """The gain shows only once all pairs are made, so ask only that the chain is the late input."""
    arrival = search.priced.arrival
    chained = any(_stages(first.best)) or any(
        any(_stages(it)) for it in search.priced.users[second.select]
    )
    return chained and arrival(second.key) <= arrival(first.best) >= arrival(first.key)


def _pairing(search: Search, first: _Stage, second: _Stage) -> Option | None:
    priced = search.priced
    early, late = first.select.operands[0], second.select.operands[0]
    later_wins = second.enable & (~first.enable | second.beats(second.key, first.key))
    key = b.sel(later_wins, [first.key, second.key])
    wins = (first.enable | second.enable) & second.beats(key, first.best)
    # Whatever travels with the key is chosen by the same two selectors.
    steps = []
    for outer in dict.fromkeys(priced.users[late]):
        if not (path := _path(outer, [first, second])):
            return None
        (_, inner), (kept, first_value, second_value) = path
        if priced.uses[inner] > 1 + (inner is first.select):
            return None
        new = b.sel(wins, [kept, b.sel(later_wins, [first_value, second_value])])
        steps.append(Step("pair_extrema", outer, new, [inner, *first.opened, *second.opened]))
    return steps if len(steps) == priced.uses[early] else None


def eliminate(search: Search) -> None:
    """The greatest of many narrow keys is found with no comparators.

    Its top bit is the OR of the keys' top bits. Keys that lose there drop out, and so on down.
    """
    inside: set[Node] = set()
    for node in search.outputs_first():
        for last in _stages(node) if node not in inside else ():
            chain = [last]
            while stage := next(
                (it for it in _stages(chain[-1].best) if it.kind == last.kind), None
            ):
                chain.append(stage)
            inside.update(it.select for it in chain)
            if 2 * node.width < len(chain) <= _MOST_KEY_BITS // node.width:
                search.take_best(_eliminations(search, chain[::-1]))


def _eliminations(search: Search, chain: Sequence[_Stage]) -> Iterator[Option]:
    op, key_on_the_left, wins_ties = chain[0].kind
    keys = [chain[0].best, *(it.key for it in chain)]
    enables = [TRUE, *(it.enable for it in chain)]
    order = slice(None, None, -1 if wins_ties else 1)
    alive = b.concat(*enables[order][::-1])
    best: list[Node] = []
    for bit in reversed(range(keys[0].width)):
        low_wins = (key_on_the_left != wins_ties) != (op == "slt" and not best)
        column = b.concat(*[key[bit] for key in keys[order][::-1]])
        leaders = alive & (~column if low_wins else column)
        found = b.or_reduce(leaders)
        alive = leaders | alive & spread(~found, alive.width)
        best.append(~found if low_wins else found)
    opened = [node for stage in chain for node in stage.opened]
    steps = [Step("eliminate", chain[-1].select, b.concat(*best), opened)]
    # Whatever travels with the key is chosen by the same selectors.
    for passenger in search.priced.users[chain[-1].select.operands[0]]:
        if passenger is not chain[-1].select and (found_path := _path(passenger, chain)):
            selects, values = found_path
            *firsts, final = values[order]
            new = b.priority_sel(alive[:-1], firsts, final)
            steps.append(Step("eliminate", passenger, new, [*opened, *selects]))
    yield steps


def _path(node: Node, chain: Sequence[_Stage]) -> tuple[list[Node], list[Node]] | None:
    """Return the selects that run beside the chain up to this node, and the values they pick."""
    selects, values = [], []
    for stage in reversed(chain):
        if node.op != "sel" or node.operands[0] is not stage.select.operands[0]:
            return None
        selects.append(node)
        node, value = node.operands[1:][:: 1 if stage.best is stage.select.operands[1] else -1]
        values.append(value)
    return selects, [node, *reversed(values)]
