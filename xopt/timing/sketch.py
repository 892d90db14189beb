"""A design in gates, about as synthesis will see it. It serves timing alone, and proves nothing."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from xopt.analysis.cost import CostModel
from xopt.analysis.transfer import Analysis
from xopt.circuits.circuit import Circuit
from xopt.expansion.core import NOTHING, Core
from xopt.expansion.ops import EXPANSIONS
from xopt.gates.network import GateNetwork, Signal, Word, constant
from xopt.gates.operators import OPERATORS
from xopt.ir import builder as b
from xopt.ir.entities import Entity, Function, callee
from xopt.ir.foreign import declared_delay
from xopt.ir.node import Node, postorder
from xopt.ir.ops import EFFECTS, PURE
from xopt.ir.storage import roots_of
from xopt.timing.analysis import Timing
from xopt.timing.fpga import Fabric
from xopt.timing.library import Library

_WIDEST, _LARGEST_TABLE = 8192, 65536
_LARGEST_OP = 400_000
"""In the units of the word-level cost model: about a multiplier of 100 by 100 bits."""
_MOST_GATES = 500_000
"""Past any of these limits, an op is a box that has the word-level model's price."""
_AS_THEY_ARE = frozenset({
    "identity", "bit_slice", "concat", "zero_ext", "sign_ext", "reverse", "not", "and", "or", "xor",
    "sel", "add", "sub", "neg", "eq", "ne", "and_reduce", "or_reduce", "xor_reduce",
})  # fmt: skip
_QUADRATIC = frozenset({"umul", "smul", "umulp", "smulp", "udiv", "sdiv", "umod", "smod"})


class Part(NamedTuple):
    """Gates that stand for some nodes of a design."""

    network: GateNetwork
    inputs: Mapping[Signal, tuple[Node, int]]
    """The node and the bit that each input is."""
    results: Mapping[Node, Word]

    @property
    def leaves(self) -> list[Node]:
        return [*dict.fromkeys(node for node, _ in self.inputs.values())]


class Recipe(NamedTuple):
    """A part that is shaped by when its operands are ready, and so is made after them."""

    leaves: Sequence[Node]
    make: Callable[[Callable[[Node, int], float]], Part]


Parts = Mapping[Node, Part | Recipe]
NO_PARTS: Parts = {}


def sinks(entity: Entity) -> list[Node]:
    """Return the values that leave the logic. What only asserts and traces need is not built."""
    if isinstance(entity, Circuit):
        return [*entity.driven, *(it for stored in entity.registers for it in stored.drivers)]
    if isinstance(entity, Function):
        return [entity.result]
    return [it for root in roots_of(entity) for it in built_operands(root)]


def built_operands(node: Node) -> Sequence[Node]:
    return node.operands[:1] if node.op in EFFECTS else node.operands


class Sketch:
    """A node in `parts` is made of those gates, and any other as its Verilog would be."""

    def __init__(self, entity: Entity, library: Library, parts: Parts = NO_PARTS) -> None:
        self.library = library
        self.network = GateNetwork(library.delays)
        self.bits: dict[Node, Word] = {}
        self.made: dict[Node, range] = {}
        """The gates that were added for each node, operands first."""
        self._core = Core(EXPANSIONS, "asic")  # a table is logic
        self._signals: dict[Node, Word] = {}
        ends = sinks(entity)
        self.fabric = Fabric(self.network, library, entity) if library.family else None
        self._operators = OPERATORS | (self.fabric.operators if self.fabric else {})
        self.add(ends, parts)
        self.outputs = [bit for node in ends for bit in self.bits[node]]
        registers = entity.registers if isinstance(entity, Circuit) else ()
        if self.fabric:  # whose flip-flops have their own enable and reset
            self.fabric.time_registers(registers, self.bits)
        for register in () if self.fabric else registers:
            loaded = register.next()  # with the multiplexers of its enable and its reset
            self.add([loaded])
            self.outputs += self.bits[loaded] if loaded is not register.data else ()

    def add(self, roots: Sequence[Node], parts: Parts = NO_PARTS) -> None:
        """Build these nodes too. They count for `timing` only if an output depends on them."""
        for node in postorder(
            roots, self.bits, lambda it: parts[it].leaves if it in parts else built_operands(it)
        ):
            first = len(self.network.kinds)
            self.bits[node] = self._place(parts[node], node) if node in parts else self._gates(node)
            self.made[node] = range(first, len(self.network.kinds))

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.network, self.outputs, self.library)

    @cached_property
    def _costs(self) -> CostModel:
        return CostModel(Analysis(), self.library.target)

    def stored_bits(self, node: Node) -> int:
        """Return how many flip-flops it takes to hold a node: none for a bit that is not read."""
        if node.width > _WIDEST:
            return node.width
        return len({it >> 1 for it in self.bits.get(node, ()) if self.timing.fanout[it >> 1]} - {0})

    def _gates(self, node: Node) -> Word:
        op, operands = node.op, node.operands
        if (
            op not in PURE and op != "invoke"
        ):  # only boxes read a very wide word, so one bit will do
            start = 0 if self.fabric else self.library.prices["flop"].delay
            width = node.width if node.width <= _WIDEST else 1
            return [self.network.input(start) for _ in range(width)]
        if op == "invoke" or self._is_too_large(node):
            return self._box(node)
        if op == "literal" or not node.width:
            return [] if self.is_boxed(node) else constant(node.value or 0, node.width)
        words = [self.bits[it] for it in operands]
        if self.fabric and all(words) and (packed := self.fabric.build(node, self.bits)):
            return packed
        if op in _AS_THEY_ARE and all(words) and (op != "sel" or len(operands) <= 3):
            return self._operators[op](self.network, node.width, node.attrs, *words)
        # Any other op goes the way that its Verilog does.
        core = self._core
        for operand, word in zip(operands, words, strict=True):
            if operand.op != "literal" and word and operand not in core.values:
                core.values[operand] = core.add(b.param("value", len(word)))
                self._signals[core.values[operand]] = word
            elif not word:
                core.values[operand] = NOTHING
        word = self._blast(core.lower(node), self._signals)
        del core.values[node]
        return word

    def _place(self, part: Part | Recipe, node: Node) -> Word:
        if isinstance(part, Recipe):
            part = part.make(lambda leaf, bit: max(self.network.time(self.bits[leaf][bit]), 0))
        inputs = {signal: self.bits[leaf][bit] for signal, (leaf, bit) in part.inputs.items()}
        return self.network.copy(part.network, part.results[node], inputs)

    def is_boxed(self, node: Node) -> bool:
        """Whether the node is so wide that its bits are not told apart."""
        return node.width > _WIDEST and (node.op != "literal" or node.width > _LARGEST_TABLE)

    def _is_too_large(self, node: Node) -> bool:
        if node.op == "literal":
            return False
        if node.width > _WIDEST or any(self.is_boxed(it) for it in node.operands):
            return True
        if node.op in _QUADRATIC and self._costs.cost(node)[0] > _LARGEST_OP:
            return True
        return len(self.network.kinds) > _MOST_GATES

    def _box(self, node: Node) -> Word:
        area, levels = self._costs.cost(node)
        mux, unit = self.library.prices["mux"], self._costs.price("mux")
        area, delay = area * mux.area / unit[0], levels * mux.delay / unit[1]
        if node.op == "invoke":
            delay = declared_delay(callee(node)) or 0
        inputs = dict.fromkeys(bit for it in node.operands for bit in self.bits[it])
        whole = self.network.box(inputs, area, delay)
        self.network.drives[whole >> 1] = 0.0
        width = node.width if node.width <= _WIDEST else 1
        return [self.network.box([whole], 0, 0) for _ in range(width)]

    def _blast(self, root: Node, signals: dict[Node, Word]) -> Word:
        for node in postorder([root], signals):
            operands = [signals[it] for it in node.operands]
            if node.op == "literal":
                signals[node] = constant(node.constant, node.width)
            elif node.op == "invoke":
                arguments = dict(zip(callee(node).params, operands, strict=True))
                signals[node] = self._blast(callee(node).result, arguments)
            else:
                build = self._operators[node.op]
                signals[node] = build(self.network, node.width, node.attrs, *operands)
        return signals[root]
