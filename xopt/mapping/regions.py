"""Finds the parts of a design that are each built as one operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from xopt.circuits.circuit import Circuit
from xopt.ir.entities import Entity, Function
from xopt.ir.node import Node, postorder
from xopt.mapping.comparisons import ORDERS, Comparisons
from xopt.mapping.draft import Demands, Draft
from xopt.mapping.sums import Sum, bounds
from xopt.mapping.terms import SUMS, Factor, Reader
from xopt.timing.library import Library
from xopt.timing.sketch import Parts, Recipe, Sketch, built_operands, sinks

_WIDEST = 1024
_MOST_PARTIAL_PRODUCTS = 10_000
"""A larger op is left to synthesis."""
_NARROWEST = 3


class Region(Protocol):
    @property
    def roots(self) -> Sequence[Node]: ...

    @property
    def kind(self) -> str: ...

    @property
    def operands(self) -> Sequence[Node]: ...

    def drafts(self, demands: Demands) -> Iterator[Draft]: ...

    def quick(self, demands: Demands) -> Draft: ...


def no_demands(library: Library, arrival: Callable[[Node, int], float] = lambda *_: 0) -> Demands:
    return Demands(library, arrival, {}, lambda area, lateness: area)


class Scope(NamedTuple):
    """The nodes among which to look, operands first, and how often each is used."""

    nodes: Sequence[Node]
    uses: Mapping[Node, int]

    @staticmethod
    def of(entity: Entity) -> Scope:
        results = sinks(entity) if isinstance(entity, Function | Circuit) else ()
        uses = Counter([*results, *(it for node in entity.nodes for it in node.operands)])
        return Scope(postorder(sinks(entity), children=built_operands), uses)


def find_sums(
    scope: Scope, library: Library, is_early: Callable[[Node], bool] = lambda _: False
) -> list[Sum]:
    """A sum reaches through a select if its selector `is_early`."""
    wiring = Draft(no_demands(library))

    def may_enter(node: Node) -> bool:
        if node.op == "sel" and not (node.operands[0].width == 1 and is_early(node)):
            return False
        return scope.uses.get(node) == 1 and _is_buildable(node)

    def limits(factor: Factor) -> tuple[int, int]:
        return bounds(wiring.bits(factor.node), factor.signed)

    found, absorbed, reader = [], set[Node](), Reader(may_enter, limits)
    for node in reversed(scope.nodes):
        if node.op in SUMS and node not in absorbed and _is_buildable(node):
            found.append(Sum(node, reading := reader.read(node)))
            absorbed.update(reading.entered)
    return [it for it in found if it.root.width >= _NARROWEST]


def find_comparisons(scope: Scope) -> list[Comparisons]:
    pairs: dict[frozenset[Node], list[Node]] = {}
    for node in scope.nodes:
        # Against a constant, there is no tree left to shape.
        is_wanted = node.op in (*ORDERS, "eq", "ne") and all(x.value is None for x in node.operands)
        if is_wanted and _NARROWEST <= node.operands[0].width <= _WIDEST:
            pairs.setdefault(frozenset(node.operands), []).append(node)
    groups = (sorted(nodes, key=lambda it: it.op not in ORDERS) for nodes in pairs.values())
    return [Comparisons(nodes) for nodes in groups if nodes[0].op in ORDERS]


def plain_parts(sums: Sequence[Sum], library: Library) -> Parts:
    """Return what synthesis makes of sums of sums: one tree, and one plain adder."""
    merged = (it for it in sums if len(it.reading.entered) > 1 and library.target == "asic")
    return {it.root: it.plain(no_demands(library)).part for it in merged}


def plain_sketch(entity: Entity, library: Library) -> Sketch:
    return Sketch(entity, library, plain_parts(find_sums(Scope.of(entity), library), library))


def quick_parts(regions: Sequence[Region], library: Library) -> Parts:
    """Return about what the mapper will make of these regions."""

    def recipe(region: Region) -> Recipe:
        return Recipe(region.operands, lambda times: region.quick(no_demands(library, times)).part)

    return {root: recipe(region) for region in regions for root in region.roots}


def _is_buildable(node: Node) -> bool:
    widths = [it.width for it in node.operands]
    if node.op in ("umul", "smul") and widths[0] * widths[1] > _MOST_PARTIAL_PRODUCTS:
        return False
    return all(0 < it <= _WIDEST for it in (node.width, *widths))
