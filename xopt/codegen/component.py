# amaranth: UnusedElaboratable=no
"""A circuit as an Amaranth component."""

from collections.abc import Iterable, Iterator
from typing import Any

from amaranth.hdl import Cat, ClockDomain, ClockSignal, Instance, Module, Mux, Signal, Value
from amaranth.lib import wiring

from xopt import limits
from xopt.codegen import foreign
from xopt.codegen.identifiers import identifier
from xopt.codegen.lowering import NOTHING, Lowering
from xopt.errors import XoptError
from xopt.ir.circuit import Circuit
from xopt.ir.naming import Uniquifier, node_names
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS
from xopt.ir.package import Entity, Function, callee, condition_of
from xopt.ir.types import TupleType, Type


class CircuitComponent(wiring.Component):  # type: ignore[misc]
    """Its own attributes start with `ir_`, to stay clear of the members.

    Its registers are in the domain `sync`. With `standalone`, that is a domain of its own.
    """

    def __init__(
        self, circuit: Circuit, name: str, target: str, *, split: bool, standalone: bool
    ) -> None:
        refuse_wide_values(circuit, circuit.nodes)
        self.ir_circuit, self.ir_target = circuit, target
        unique = Uniquifier()
        self.ir_domain: Any = None
        if standalone and circuit.clock:
            self.ir_domain = ClockDomain("sync", reset_less=True)
            self.ir_domain.clk.name = unique(identifier(circuit.clock))
        self.ir_ports: dict[str, list[Signal]] = {}
        """The signals of each port, most significant first: none, one, or a tuple's elements."""
        for port, node in (*circuit.outputs.items(), *circuit.inputs.items()):
            parts = _parts(port, node.type, split)
            self.ir_ports[port] = [Signal(w, name=unique(identifier(it))) for it, w in parts if w]
        self.ir_inputs = [it for port in circuit.inputs for it in self.ir_ports[port]]
        self.ir_outputs = [it for port in circuit.outputs for it in self.ir_ports[port]]
        self.ir_signals: dict[Node, Signal] = {
            node: self.ir_ports[port][0]
            for port, node in circuit.inputs.items()
            if len(self.ir_ports[port]) == 1
        }
        """A wire for each node. An effect's has whether it fires in bit 0, and then its data."""
        names, initial = node_names(circuit), {it.current: it.initial for it in circuit.registers}
        for node in circuit.nodes:
            if (width := signal_width(node)) and node not in self.ir_signals:
                wire = unique(identifier(names[node]))
                self.ir_signals[node] = Signal(width, name=wire, init=initial.get(node, 0))
        calls = dict.fromkeys(callee(node) for node in circuit.nodes if node.op == "invoke")
        module = Uniquifier()
        self.ir_foreign: dict[Function, str] = {
            function: module(identifier(f"{name}_{function.name}")) for function in calls
        }

        member = Uniquifier(dir(self))
        flows = [(it, wiring.Out) for it in self.ir_outputs] + [
            (it, wiring.In) for it in self.ir_inputs
        ]
        members = {member(_member_name(signal.name)): (signal, flow) for signal, flow in flows}
        ordered = sorted(members.items(), key=lambda item: item[1][1] is wiring.Out)
        super().__init__({name: flow(len(signal)) for name, (signal, flow) in ordered})
        for member_name, (signal, _) in ordered:
            setattr(self, member_name, signal)

    def elaborate(self, platform: Any) -> Module:
        module, circuit = Module(), self.ir_circuit
        if self.ir_domain:
            module.domains.sync = self.ir_domain
        lowering = Lowering(module, self.ir_target)
        for port, node in circuit.inputs.items():
            if len(self.ir_ports[port]) > 1:
                module.d.comb += self.ir_signals[node].eq(Cat(*self.ir_ports[port][::-1]))
        values: dict[Node, Value] = {}
        for node in circuit.nodes:  # operands first, or Amaranth's own walks recurse too deep
            operands = [values[operand] for operand in node.operands]
            values[node] = self.ir_signals.get(node, NOTHING)
            if node.op in EFFECTS:
                position, firing = condition_of(node)
                data = [values[it] for it in node.operands[2:] if it.width]
                fires = operands[position] if firing else ~operands[position]
                module.d.comb += values[node].eq(lowering.cat([fires, *data]))
                values[node] = NOTHING
            elif node.op == "invoke":
                module.submodules += self._instance(node, values)
            elif node.op == "literal" and node.width:
                values[node] = lowering.lower(node, operands)
            elif node.width and node.op != "param":
                module.d.comb += values[node].eq(lowering.lower(node, operands))
        for port, node in circuit.outputs.items():
            if node.width:
                module.d.comb += Cat(*self.ir_ports[port][::-1]).eq(values[node])
        self._add_registers(module, values)
        return module

    def _instance(self, call: Node, values: dict[Node, Value]) -> Instance:
        ports = zip(foreign.port_names(callee(call)), (*call.operands, call), strict=True)
        pins = [("o" if it is call else "i", port, values[it]) for port, it in ports if it.width]
        return Instance(self.ir_foreign[callee(call)], *pins)

    def _add_registers(self, module: Module, values: dict[Node, Value]) -> None:
        """A synchronous reset is a `Mux`: Amaranth's own is an `always @*`, which starts as X."""
        domains: dict[Node, str] = {}
        for register in self.ir_circuit.registers:
            current, data, domain = values[register.current], values[register.data], "sync"
            if register.enable:
                data = Mux(values[register.enable], data, current)
            if register.reset and not register.asynchronous:
                data = Mux(values[register.reset], register.initial, data)
            elif register.reset:
                if register.reset not in domains:
                    domains[register.reset] = name = f"cleared{len(domains)}"
                    module.domains += (cleared := ClockDomain(name, async_reset=True, local=True))
                    module.d.comb += cleared.clk.eq(ClockSignal())
                    module.d.comb += cleared.rst.eq(values[register.reset])
                domain = domains[register.reset]
            module.d[domain] += current.eq(data)


def _parts(name: str, type_: Type, split: bool) -> Iterator[tuple[str, int]]:
    if split and isinstance(type_, TupleType):
        for i, element in enumerate(type_.elements):
            yield from _parts(f"{name}_{i}", element, split)
    else:
        yield name, type_.width


def signal_width(node: Node) -> int:
    if node.op in EFFECTS:
        return 1 + sum(it.width for it in node.operands[2:])
    return 0 if node.op == "literal" else node.width


def _member_name(port: str) -> str:
    name = port.lstrip("_")
    return name if name[:1].isalpha() else f"arg{name}"


def refuse_wide_values(entity: Entity, nodes: Iterable[Node]) -> None:
    for node in nodes:
        # Amaranth computes these at up to three times their width before they are cut.
        most = limits.HARDWARE_BITS // (3 if node.op in _WIDENING else 1)
        if max(node.width, signal_width(node)) > most:
            cause = f"as hardware, a value of {node.op} is limited to {most} bits"
            raise XoptError(cause, entity.locate(node))


_WIDENING = frozenset({
    "add", "sub", "neg", "umul", "smul", "umulp", "smulp", "sdiv", "smod", "shll", "decode",
    "bit_slice_update",
})  # fmt: skip
