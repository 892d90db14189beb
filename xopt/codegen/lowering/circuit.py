"""A whole circuit in core ops: what both the Verilog and the Amaranth component are made from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xopt import limits
from xopt.circuits.circuit import Circuit, Register, rewired
from xopt.codegen.lowering import memories
from xopt.codegen.lowering.memories import Memories, Write
from xopt.codegen.ports import Pinout
from xopt.errors import XoptError
from xopt.expansion.core import Core
from xopt.expansion.ops import EXPANSIONS
from xopt.expansion.parts import cat
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Entity, callee, condition_of
from xopt.ir.naming import node_names
from xopt.ir.node import Node, postorder
from xopt.ir.ops import EFFECTS
from xopt.ir.types import ArrayType, array_of, bits
from xopt.ir.values import unpack


class Memory(NamedTuple):
    """It starts with `contents`, and returns to them while `reset` is 1. A table has no writes."""

    array: Node
    contents: Sequence[int]
    writes: Sequence[Write] = ()
    reset: Node | None = None
    asynchronous: bool = False

    @property
    def drivers(self) -> list[Node]:
        return [*filter(None, [self.reset]), *(it for write in self.writes for it in write)]


class Lowered:
    """An effect becomes a value: bit 0 says whether it fires, and above that is its data.

    Each input pin becomes a `param`, and so does each result of an instance or a foreign call.
    """

    def __init__(self, circuit: Circuit, target: str, pinout: Pinout) -> None:
        self.circuit = circuit
        self.core = core = Core(EXPANSIONS, target)
        self.values = core.values
        self.labels = node_names(circuit)
        self.sources: dict[Node, Node] = {}
        """The circuit's node for which each core node was first made."""
        self.effects: dict[Node, Node] = {}
        self.calls = [node for node in circuit.nodes if node.op == "invoke"]
        self._placeholders: set[Node] = set()
        self.pins: dict[Node, str] = {}
        """The input pins."""
        for port, node in circuit.inputs.items():
            pins = {core.lower(b.param(*it)): it.name for it in pinout.ports[port]}
            self.values[node] = core.lower(b.concat(*pins))
            self.sources[self.values[node]] = node
            self.pins |= pins
        found = Memories(circuit)
        results = [it for instance in circuit.instances for it in instance.outputs.values()]
        operators = [it for it in circuit.instances if it.is_operator]
        sources = {out: [*it.inputs.values()] for it in operators for out in it.outputs.values()}
        early = (it for it in results if it not in sources)
        ordered = [*early, *circuit.nodes, *sources]
        for node in postorder(ordered, children=lambda it: sources.get(it, it.operands)):
            if node not in self.values and found.versions.get(node, node) is node:
                made = len(core.made)
                self._name(node, self._lower(node, found))
                self.sources |= dict.fromkeys(core.made[made:], node)
        self.results = [self.values[it] for it in (*results, *self.calls) if it.width]
        self.operands = {
            self.values[out]: [self.values[it] for it in inputs] for out, inputs in sources.items()
        }
        """What each result of a built operator is computed from."""
        self.outputs: dict[str, Node] = {}
        """What drives each output pin."""
        for port, node in circuit.outputs.items():
            rest = self.values[node]
            for pin in reversed(pinout.ports[port]):
                self.outputs[pin.name], rest = core.lower(rest[: pin.width]), rest[pin.width :]
        self.registers = [
            rewired(it, self.values)._replace(current=self.values[it.current])
            for it in circuit.registers
            if it.current not in found.versions
        ]
        self.memories = [self._memory(it) for it in found.registers]
        fed = [it for instance in circuit.instances for it in instance.inputs.values()]
        fed += [it for call in self.calls for it in call.operands]
        self.roots = [
            *self.effects.values(),
            *self.outputs.values(),
            *(self.values[it] for it in fed if it.width),
            *(it for stored in self.registers for it in stored.drivers),
            *(it for stored in self.memories for it in stored.drivers),
        ]
        """Each use of a core node by something other than logic."""
        self.nodes = sorted(postorder([*self.roots, *self.operands]), key=lambda it: it.serial)
        called = dict.fromkeys(callee(it) for it in self.nodes if it.op == "invoke")
        self.functions = [*dict.fromkeys(it for outer in called for it in outer.with_callees())]
        self.stages = {
            it: circuit.stages[node] for it, node in self.sources.items() if node in circuit.stages
        }
        self.memories += [
            Memory(it, unpack(it.type, it.constant))
            for it in self.nodes
            if it.op == "literal" and isinstance(it.type, ArrayType)
        ]

    def name_of(self, value: Node) -> str:
        """Return the name that a core node wants for its signal."""
        source = self.sources.get(value)
        if value in self.core.names or not source:
            return self.core.names.get(value, f"{value.op}_term")
        label = self.labels.get(source, "")
        if source.op == "param":
            return self.circuit.origins.get(source, UNKNOWN).name or source.name
        part = self.core.functions[callee(value)].name if value.op == "invoke" else value.op
        return label if self.values[source] is value else f"{label}_{part}"

    def _lower(self, node: Node, found: Memories) -> Node:
        core = self.core
        if node in found.versions:
            size = memories.size_of(node)
            value = core.add(b.param(node.name, array_of(bits(node.width // size), size)))
        elif node.op == "array_index" and node.operands[0] in found.versions:
            value = core.lower(memories.read(node))
        elif node.op == "invoke":
            value = core.lower(b.param(self.labels[node], node.width))
        elif node.op in EFFECTS:
            position, firing = condition_of(node)
            condition, *data = (
                core.lower(it) for it in (node.operands[position], *node.operands[2:])
            )
            shown = core.lower(cat([condition if firing else ~condition, *data]))
            self.effects[node] = core.add(b.identity(shown))
            core.names[self.effects[node]] = self.labels[node]
            value = core.lower(b.tuple_())
        else:
            value = core.lower(node)
        self.values[node] = value
        return value

    def _name(self, node: Node, value: Node) -> None:
        """A name from the IR always gets a wire. One that was made up here gives way to it."""
        origin, names = self.circuit.origins.get(node, UNKNOWN), self.core.names
        if not (origin.name and node.width) or node.op in ("param", "invoke"):
            return
        is_own = origin.id is not None or origin.place is not None
        if value.op == "literal":
            if isinstance(node.type, ArrayType):
                names.setdefault(value, origin.name)
        elif value.op != "param" and (value not in names or value in self._placeholders):
            names[value] = origin.name
            self.sources[value] = node
            (self._placeholders.discard if is_own else self._placeholders.add)(value)
        elif is_own:
            self.values[node] = alias = self.core.add(b.identity(value))
            names[alias] = origin.name

    def _memory(self, register: Register) -> Memory:
        lower, array = self.core.lower, self.values[register.current]
        writes = [Write(*map(lower, it)) for it in memories.writes(register)]
        reset = register.reset and lower(register.reset)
        contents = unpack(array.type, register.initial)
        return Memory(array, contents, writes, reset, register.asynchronous)


def signal_width(node: Node) -> int:
    if node.op in EFFECTS:
        return 1 + sum(it.width for it in node.operands[2:])
    return node.width


def signals_of(circuit: Circuit) -> list[Node]:
    """Return the nodes that become a vector, which leaves out memories and tables."""
    whole = {*circuit.driven, *(it for register in circuit.registers for it in register.drivers)}
    whole |= {it for n in circuit.nodes for it in n.operands[n.op == "array_index" :]}
    versions = Memories(circuit).versions
    return [it for it in circuit.nodes if it not in versions and (it.value is None or it in whole)]


def refuse_wide_values(entity: Entity, nodes: Iterable[Node]) -> None:
    for node in nodes:
        # Amaranth computes these at up to three times their width before they are cut.
        most = limits.HARDWARE_BITS // (3 if node.op in _WIDENING else 1)
        if signal_width(node) > most:
            cause = f"as hardware, a value of {node.op} is limited to {most} bits"
            if isinstance(node.type, ArrayType):
                cause += ", unless it is a table or state that is only read and written by index"
            raise XoptError(cause, entity.locate(node))


_WIDENING = frozenset({
    "add", "sub", "neg", "umul", "smul", "umulp", "smulp", "sdiv", "smod", "shll", "decode",
    "bit_slice_update",
})  # fmt: skip
