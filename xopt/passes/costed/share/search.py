"""Finds the ops whose results are never used together."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.share.units import KINDS, build_units
from xopt.passes.query import NEARBY
from xopt.passes.search import Option, Search
from xopt.proof.observability import ArmTaken, Cube, Observability, condition
from xopt.rewriting.forms import pick, wiring_under
from xopt.rewriting.step import Step

_NARROWEST = 4
_MOST_RIVALS = 16


def share_operators(search: Search) -> None:
    """Ops whose results are never used together share one operator."""
    priced = search.priced
    candidates = [
        node
        for node in priced.nodes
        if node.op in KINDS
        and node.operands[0].width >= _NARROWEST
        and any(it.op != "literal" for it in node.operands[node.op != "neg" :])
    ]
    if len(candidates) < 2:
        return
    sharer = _Sharer(search, search.edit.observe())
    rivals: dict[tuple[str, Node], list[Node]] = {}
    candidates.sort(key=lambda node: -priced.model.cost(node)[0])
    keys = {node: sharer.keys(node) for node in candidates}
    for node in candidates:
        for key in keys[node]:
            rivals.setdefault(key, []).append(node)
    for node in candidates:
        others = dict.fromkeys(it for key in keys[node] for it in rivals[key][:_MOST_RIVALS])
        if priced.is_live(node):
            sharer.grow(node, [it for it in others if it is not node and priced.is_live(it)])


def absorb_carries(search: Search) -> None:
    """Make x + y + carry one op, by a column below the others, so that it can share an adder."""
    priced = search.priced
    for node in priced.walk():
        for inner, carry in (node.operands, node.operands[::-1]) if node.op == "add" else ():
            is_bit = carry.op == "concat" and search.known.hint(carry).high == 1
            if is_bit and inner.op == "add" and priced.is_shared(inner):
                x, y = inner.operands
                new = (b.concat(x, b.literal(1, 1)) + b.concat(y, carry[0]))[1:]
                search.known.reset()
                search.known.below(carry, 2)
                search.take([search.known.step("carry_in", node, new, [inner])])
                break


class _Sharer:
    def __init__(self, search: Search, context: Observability) -> None:
        self.search = search
        self.context = context

    def keys(self, node: Node) -> list[tuple[str, Node]]:
        """Ops can exclude each other only if some select lies above both."""
        selectors = (_source(taken.selector) for cube in self.context.cubes[node] for taken in cube)
        return [(KINDS[node.op], selector) for selector in dict.fromkeys(selectors)]

    def grow(self, first: Node, others: Sequence[Node]) -> None:
        """Add one op at a time to the group, for as long as that pays."""
        search, group = self.search, [first]
        best: Option = ()
        for other in others:
            if (
                KINDS[other.op] not in ("adder", "shifter", "multiplier")
                and other.type is not first.type
            ):
                continue
            trial = [*group, other]
            if any(
                search.priced.depends(x, [y]) for it in group for x, y in ((it, other), (other, it))
            ):
                continue
            cubes = self._early_cubes(trial)
            if not all(all(it) for it in cubes):
                continue
            option = min(self._options(trial, cubes), key=search.price)
            if search.price(option) < search.price(best) and self._exclusive(cubes):
                group, best = trial, option
        if best:
            search.take_best(
                [best, *self._options(group, self._fewest_selectors(self._early_cubes(group)))]
            )

    def _early_cubes(self, group: Sequence[Node]) -> list[list[Cube]]:
        """Return when each op is used, leaving out the selectors that depend on any of them."""
        cubes = [self.context.cubes[node] for node in group]
        selectors = {taken.selector for it in cubes for cube in it for taken in cube}
        late = {it for it in selectors if self.search.priced.depends(it, group)}
        return [[tuple(t for t in cube if t.selector not in late) for cube in it] for it in cubes]

    def _exclusive(self, cubes: Sequence[Sequence[Cube]], only_last: bool = True) -> bool:
        conditions = [condition(it) for it in cubes]
        return all(
            self.search.known.always(~(conditions[i] & b.or_(*conditions[:i])), NEARBY)
            for i in range(len(cubes) - 1 if only_last else 1, len(cubes))
        )

    def _fewest_selectors(self, cubes: list[list[Cube]]) -> list[list[Cube]]:
        """Drop the selectors that exclusion does not need, the latest first."""
        selectors = dict.fromkeys(taken.selector for it in cubes for cube in it for taken in cube)
        for selector in sorted(selectors, key=self.search.priced.arrival)[:0:-1]:
            fewer = [[_without(cube, selector) for cube in it] for it in cubes]
            if all(all(it) for it in fewer) and self._exclusive(fewer, only_last=False):
                cubes = fewer
        return cubes

    def _options(self, group: Sequence[Node], cubes: Sequence[Sequence[Cube]]) -> Iterator[Option]:
        # The op with the most involved condition is the default, and so needs none.
        uses = sorted(zip(group, cubes, strict=True), key=lambda it: sum(map(len, it[1])))
        nodes = [node for node, _ in uses]
        whens = [condition(it) for _, it in uses[:-1]]
        whens.append(~b.or_(*whens))
        guards = [it & ~reduce(or_, whens[:i] + whens[i + 1 :]) for i, it in enumerate(whens)]
        for results in build_units(nodes, lambda it: pick(whens, it)):
            yield [
                Step("share", node, new, wiring_under(node.operands), guard=guard)
                for node, new, guard in zip(nodes, results, guards, strict=True)
            ]


def _source(selector: Node) -> Node:
    while selector.op in ("bit_slice", "not"):
        selector = selector.operands[0]
    return selector


def _without(cube: Cube, selector: Node) -> tuple[ArmTaken, ...]:
    return tuple(taken for taken in cube if taken.selector is not selector)
