"""Logic that is joined by wires and registers, and what it is with each wire as its driver."""

from collections.abc import Container, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from xopt.circuits.circuit import Register
from xopt.errors import XoptError
from xopt.ir.entities import Entity, Origin
from xopt.ir.node import Node, postorder, transform


class CombinationalLoop(XoptError):
    wires: list[Node]


class Wiring:
    """`design` is what the circuit is made from: it gives the name, and a place to errors."""

    def __init__(self, design: Entity) -> None:
        self.design = design
        self.inputs: dict[str, Node] = {}
        self.outputs: dict[str, Node] = {}
        self.origins: dict[Node, Origin] = {}
        self.stages: dict[Node, int] = {}
        self.registers: dict[Node, Register] = {}
        """The register behind each wire that is one, whether or not anything observes it."""
        self.unrolled: dict[Node, Node] = {}
        """For some wires of a false loop, their value without the loop. See `loops.py`."""
        self._drivers: dict[Node, Node] = {}

    @property
    def drivers(self) -> Mapping[Node, Node]:
        """The value of each wire that is no register."""
        return self._drivers

    def _operands(self, node: Node) -> Sequence[Node]:
        if node in self._drivers:
            return (self.unrolled.get(node) or self._drivers[node],)
        return node.operands

    def sources(self, node: Node) -> Sequence[Node]:
        return self.registers[node].drivers if node in self.registers else self._operands(node)

    def resolve(self, roots: Iterable[Node], leaves: Container[Node] = ()) -> Mapping[Node, Node]:
        """Return all that the roots depend on, with each wire but the leaves as its driver."""
        live = postorder(roots, children=lambda it: () if it in leaves else self.sources(it))
        graph = {it: () if it in leaves else self._operands(it) for it in live}
        try:
            order = [*TopologicalSorter(graph).static_order()]
        except CycleError as error:
            wires = [node for node in error.args[1][1:] if node in self._drivers]
            path = " -> ".join(wire.name for wire in (*wires, wires[0]))
            loop = CombinationalLoop(f"combinational loop through {path}", self.design.locate())
            loop.wires = wires
            raise loop from None
        return transform(order, past_wire, graph.__getitem__)


def past_wire(node: Node) -> Node:
    """For a `transform` in which a wire's child is its driver: the wire becomes that driver."""
    return node.operands[0] if node.op == "param" and node.operands else node
