"""One attempt at building an operator."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from xopt.gates.adders import Chain
from xopt.gates.heap import Rows
from xopt.gates.network import GateNetwork, Signal, Word, constant
from xopt.gates.operators import OPERATORS
from xopt.ir.node import Node, postorder
from xopt.timing.analysis import Timing
from xopt.timing.library import Library
from xopt.timing.sketch import Part

WIRES = frozenset({"concat", "bit_slice", "zero_ext", "sign_ext", "reverse", "not", "identity"})


class Demands(NamedTuple):
    """What the design around an operator asks of it."""

    library: Library
    arrival: Callable[[Node, int], float]
    """When a bit of a node is ready."""
    required: Mapping[Node, Sequence[float]]
    """When each bit of each result is needed; never, if nothing reads it."""
    price: Callable[[float, float], float]
    """From the area, and from how late the latest bit is: the least is best."""

    def judge(self, network: GateNetwork, bits: Word, required: Sequence[float]) -> float:
        read = [it for it in zip(bits, required, strict=True) if it[1] < inf]
        timing = Timing(network, [bit for bit, _ in read], self.library)
        lateness = max((timing.at(bit) - time for bit, time in read), default=0)
        return self.price(timing.area, lateness)


class Draft:
    def __init__(self, demands: Demands) -> None:
        self.demands = demands
        self.network = GateNetwork(demands.library.delays)
        self.inputs: dict[Signal, tuple[Node, int]] = {}
        self.results: dict[Node, Word] = {}
        self.opened: list[Node] = []
        """The nodes of the design that it replaces, or has looked through."""
        self.chains: list[Chain] = []
        self.rows: Rows | None = None
        """For a sum, what its one chain adds."""
        self._bits: dict[Node, Word] = {}

    def bits(self, root: Node) -> Word:
        """Return an operand, seen through its wiring, which shows constants and copies of signs."""
        known = self._bits
        for node in postorder([root], known, lambda it: it.operands if it.op in WIRES else ()):
            if node.op in WIRES:
                self.opened.append(node)
                operands = [known[it] for it in node.operands]
                known[node] = OPERATORS[node.op](self.network, node.width, node.attrs, *operands)
            elif node.op == "literal":
                known[node] = constant(node.constant, node.width)
            else:
                places = [(node, i) for i in range(node.width)]
                known[node] = [self.network.input(self.demands.arrival(*it)) for it in places]
                self.inputs.update(zip(known[node], places, strict=True))
        return known[root]

    @property
    def part(self) -> Part:
        return Part(self.network, self.inputs, self.results)

    def _outputs(self) -> tuple[Word, Sequence[float]]:
        bits = [bit for word in self.results.values() for bit in word]
        return bits, [time for node in self.results for time in self.demands.required[node]]

    def price(self) -> float:
        return self.demands.judge(self.network, *self._outputs())

    def needs(self) -> dict[tuple[Node, int], float]:
        """Return by when each bit of the operands must be ready."""
        read = [it for it in zip(*self._outputs(), strict=True) if it[1] < inf]
        timing = Timing(self.network, [bit for bit, _ in read], self.demands.library)
        required = timing.required(read)
        return {
            place: required[it >> 1] - timing.load[it >> 1] for it, place in self.inputs.items()
        }
