"""Finds the parts of a design that are each built as one operator."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from xopt.ir.circuit import Circuit
from xopt.ir.node import Node, postorder
from xopt.ir.package import Entity, Function
from xopt.mapping.comparisons import ORDERS, Comparisons
from xopt.mapping.draft import Demands, Draft
from xopt.mapping.sums import Sum, bounds
from xopt.mapping.terms import SUMS, Factor, Reader
from xopt.timing.library import Library
from xopt.timing.sketch import Sketch, built_operands, sinks

_WIDEST = 1024
_MOST_PARTIAL_PRODUCTS = 10_000
"""A larger op is left to synthesis."""
_NARROWEST = 3


class Region(Protocol):
    @property
    def roots(self) -> Sequence[Node]: ...

    @property
    def kind(self) -> str: ...

    def drafts(self, demands: Demands) -> Iterator[Draft]: ...


def no_demands(library: Library) -> Demands:
    return Demands(library, lambda node, bit: 0, {}, lambda area, lateness: area)


def find_sums(
    entity: Entity, library: Library, is_early: Callable[[Node], bool] = lambda _: False
) -> list[Sum]:
    """A sum reaches through a select if its selector `is_early`."""
    uses = Counter([*_results(entity), *(it for node in entity.nodes for it in node.operands)])
    wiring = Draft(no_demands(library))

    def may_enter(node: Node) -> bool:
        if node.op == "sel" and not (node.operands[0].width == 1 and is_early(node)):
            return False
        return uses[node] == 1 and _is_buildable(node)

    def limits(factor: Factor) -> tuple[int, int]:
        return bounds(wiring.bits(factor.node), factor.signed)

    found, absorbed, reader = [], set[Node](), Reader(may_enter, limits)
    for node in reversed(postorder(sinks(entity), children=built_operands)):
        if node.op in SUMS and node not in absorbed and _is_buildable(node):
            found.append(Sum(node, reading := reader.read(node)))
            absorbed.update(reading.entered)
    return [it for it in found if it.root.width >= _NARROWEST]


def plain_sketch(entity: Entity, library: Library, sums: Sequence[Sum]) -> Sketch:
    """Return the design with each of these sums as one tree and one plain adder."""
    merged = (it for it in sums if len(it.reading.entered) > 1 and library.target == "asic")
    return Sketch(entity, library, {it.root: it.plain(no_demands(library)).part for it in merged})


def find_comparisons(entity: Entity) -> list[Comparisons]:
    pairs: dict[frozenset[Node], list[Node]] = {}
    for node in postorder(sinks(entity), children=built_operands):
        # Against a constant, there is no tree left to shape.
        is_wanted = node.op in (*ORDERS, "eq", "ne") and all(x.value is None for x in node.operands)
        if is_wanted and _NARROWEST <= node.operands[0].width <= _WIDEST:
            pairs.setdefault(frozenset(node.operands), []).append(node)
    groups = (sorted(nodes, key=lambda it: it.op not in ORDERS) for nodes in pairs.values())
    return [Comparisons(nodes) for nodes in groups if nodes[0].op in ORDERS]


def _results(entity: Entity) -> Sequence[Node]:
    """Return the uses of nodes that are not by other nodes."""
    return sinks(entity) if isinstance(entity, Function | Circuit) else ()


def _is_buildable(node: Node) -> bool:
    widths = [it.width for it in node.operands]
    if node.op in ("umul", "smul") and widths[0] * widths[1] > _MOST_PARTIAL_PRODUCTS:
        return False
    return all(0 < it <= _WIDEST for it in (node.width, *widths))
