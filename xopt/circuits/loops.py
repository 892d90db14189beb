"""Combinational loops, cut at some wires and followed round by round.

A loop is *false* if a few rounds give the same values whatever the cut wires held at first. Those
values are then the only ones that agree with the loop, and logic without a loop computes them.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from xopt.circuits.netlist import Netlist, all_of, any_of, unless
from xopt.circuits.wiring import CombinationalLoop, past_wire
from xopt.ir.node import Node, transform
from xopt.ir.types import BIT

_GATES: dict[str, Callable[..., Node]] = {"and": all_of, "or": any_of, "not": unless}


def cut_points(net: Netlist, candidates: Container[Node]) -> list[Node]:
    """Return narrow wires without which there is no loop. None of them is spare."""

    def loop(cut: Sequence[Node]) -> list[Node]:
        try:
            net.resolve([*net.roots, *(net.drivers[wire] for wire in cut)], set(cut))
        except CombinationalLoop as error:
            return error.wires
        return []

    cut: list[Node] = []
    while wires := loop(cut):
        cut.append(min(wires, key=lambda it: (it not in candidates, it.width, it.serial)))
    for wire in cut[:-1]:
        if not loop(fewer := [it for it in cut if it is not wire]):
            cut = fewer
    return cut


def opened(net: Netlist, roots: Sequence[Node], cut: Mapping[Node, Node]) -> list[Node]:
    """Return the roots in terms of registers and inputs, with these values on the cut wires."""
    wires = net.drivers

    def sources(node: Node) -> Sequence[Node]:
        return () if node in cut else (wires[node],) if node in wires else node.operands

    def change(node: Node) -> Node:
        if node.op in _GATES and node.type is BIT:
            return _GATES[node.op](*node.operands)
        return cut.get(node) or past_wire(node)

    values = transform(roots, change, sources)
    return [values[root] for root in roots]


def rounds(net: Netlist, start: Mapping[Node, Node]) -> Iterator[dict[Node, Node]]:
    """Yield the values of the cut wires after each round. More rounds than wires never help."""
    values, drivers = dict(start), [net.drivers[wire] for wire in start]
    for _ in start:
        yield (values := dict(zip(start, opened(net, drivers, values), strict=True)))
