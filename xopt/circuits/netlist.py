"""Builds a circuit in any order: a wire or a register can be read before it is driven."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from xopt import limits
from xopt.circuits.circuit import Circuit, Register, Reset, rewired
from xopt.circuits.hierarchy import Scope, hierarchy
from xopt.circuits.wiring import Wiring
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Entity, condition_of
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.types import BIT, Type

ON, OFF = b.literal(1, 1), b.literal(0, 1)


def all_of(*conditions: Node) -> Node:
    """Control logic leaves out constant terms, so that a simple design gets simple Verilog."""
    terms = [it for it in dict.fromkeys(conditions) if it.value != 1]
    if any(it.value == 0 for it in terms):
        return OFF
    return b.and_(*terms) if len(terms) > 1 else terms[0] if terms else ON


def any_of(*conditions: Node) -> Node:
    terms = [it for it in dict.fromkeys(conditions) if it.value != 0]
    if any(it.value == 1 for it in terms):
        return ON
    return b.or_(*terms) if len(terms) > 1 else terms[0] if terms else OFF


def unless(condition: Node) -> Node:
    return ~condition if condition.value is None else (ON, OFF)[condition.value]


def choose(condition: Node, then: Node, otherwise: Node) -> Node:
    if condition.value is None:
        return b.sel(condition, [otherwise, then])
    return then if condition.value else otherwise


def zero(type_: Type) -> Node:
    return b.flat_literal(0, type_)


class Netlist(Wiring):
    def __init__(self, design: Entity) -> None:
        super().__init__(design)
        self.effects: list[Node] = []
        self.probes: dict[tuple[str, ...], Node] = {}
        self.clock: str | None = None
        self.reset: Reset | None = None
        self.resetting: Node | None = None
        """A one-bit node that is 1 during reset."""
        self.port_name = Uniquifier()
        self._scope = Scope(design.name)
        self._sources: dict[Node, tuple[Entity, Node]] = {}
        self._size = 0

    @property
    def roots(self) -> list[Node]:
        return [*self.effects, *self.outputs.values(), *self.probes.values()]

    def add_clock(self, reset: Reset | None) -> None:
        self.clock = self.port_name("clk")
        if reset:
            self.reset = reset._replace(port=self.port_name(reset.port))
            port = self.input(self.reset.port, BIT)
            self.resetting = ~port if reset.active_low else port

    def input(self, name: str, type_: Type) -> Node:
        self.inputs[name] = b.param(name, type_)
        return self.inputs[name]

    @contextmanager
    def module(self, kind: str, name: str, prefix: str, about: str) -> Iterator[None]:
        """Mark what is added meanwhile as one instance. Values cross by `enter` and `leave`."""
        outer = self._scope
        self._scope = scope = Scope(kind, name.removeprefix(outer.prefix), prefix, about)
        outer.children.append(scope)
        if self.reset and self.resetting:
            scope.inputs[scope.port_name(self.reset.port)] = self.inputs[self.reset.port]
        yield
        scope.outputs = {port: it for port, it in scope.outputs.items() if it in self._drivers}
        self._scope = outer

    def enter(self, port: str, value: Node) -> Node:
        """Return a value from outside as an input of the current module."""
        wire = self.wire(self._scope.prefix + port, value.type)
        self._scope.inputs[self._scope.port_name(port)] = wire
        self.drive(wire, value)
        return wire

    def leave(self, port: str, wire: Node) -> Node:
        """Make a wire an output of the current module, if that goes on to drive it."""
        self._scope.outputs[self._scope.port_name(port)] = wire
        return wire

    def wire(self, name: str, type_: Type = BIT) -> Node:
        """Return a stand-in for a value that `drive` or `load` supplies later."""
        return b.param(name, type_)

    def drive(self, wire: Node, value: Node) -> None:
        self._drivers[wire] = self.name(value, wire.name)

    def load(
        self, wire: Node, data: Node, enable: Node = ON, initial: int = 0, *, reset: bool = True
    ) -> Node:
        """Make the wire a register, on the circuit's own reset."""
        resetting = self.resetting if reset else None
        asynchronous = bool(resetting and self.reset and self.reset.asynchronous)
        gate = None if enable.value == 1 else enable
        self.add(Register(wire, data, gate, resetting, initial, asynchronous))
        return wire

    def add(self, register: Register) -> None:
        if register.current.width:
            self.registers[register.current] = register
            self._scope.registers.append(register.current)
        else:
            self._drivers[register.current] = zero(register.current.type)

    def name(self, node: Node, name: str) -> Node:
        origin = self.origins.get(node, UNKNOWN)
        if not origin.name and node.op not in ("param", "literal"):
            self.origins[node] = origin._replace(name=name)
        return node

    def copy(self, node: Node, operands: Sequence[Node], entity: Entity, prefix: str) -> Node:
        """Return an entity's node on these operands. It keeps its name, after the prefix."""
        self.grow(1)
        copy = node.copy(tuple(operands))
        self._sources[copy] = entity, node
        origin = entity.origins.get(node, UNKNOWN)
        self.origins[copy] = origin._replace(name=origin.name and prefix + origin.name)
        return copy

    def grow(self, nodes: int) -> None:
        self._size += nodes
        if self._size > limits.UNROLLED_NODES:
            cause = (
                f"`{self.design.name}` flattens to more than {limits.UNROLLED_NODES} nodes"
                + limits.raised_by("unrolled_nodes")
            )
            raise XoptError(cause, self.design.locate())

    def add_effect(self, effect: Node, when: Node) -> None:
        """Add an assert, trace or cover that counts only `when` this holds, outside of reset."""
        active = all_of(when, unless(self.resetting or OFF))
        position, firing = condition_of(effect)
        operands = list(effect.operands)
        old = operands[position]
        operands[position] = all_of(old, active) if firing else any_of(old, unless(active))
        self.effects.append(effect.copy(tuple(operands)))
        self._scope.effects.append(self.effects[-1])
        self.origins[self.effects[-1]] = self.origins.get(effect, UNKNOWN)
        if effect in self._sources:
            self._sources[self.effects[-1]] = self._sources[effect]

    def finish(self) -> Circuit:
        """Return the circuit, without what nothing observes."""
        copies = self.resolve(self.roots)
        registers = [rewired(it, copies) for q, it in self.registers.items() if q in copies]
        circuit = Circuit(
            name=self.design.name,
            place=self.design.place,
            inputs=self.inputs,
            outputs={name: copies[node] for name, node in self.outputs.items()},
            registers=registers,
            effects=[copies[effect] for effect in self.effects],
            probes={key: copies[node] for key, node in self.probes.items()},
            origins={copies[node]: it for node, it in self.origins.items() if node in copies},
            clock=self.clock,
            reset=self.reset,
            stages={copies[node]: at for node, at in self.stages.items() if node in copies},
            sources={copies[node]: it for node, it in self._sources.items() if node in copies},
        )
        if self._scope.children and not self.unrolled:  # an unrolled loop spans its modules
            circuit.hierarchy = partial(hierarchy, self, self._scope, circuit, copies)
        return circuit
