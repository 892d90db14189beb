"""What a module's ports and state showed, cycle by cycle."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from vcd.writer import VCDWriter

from xopt.codegen.hardware import Hardware
from xopt.codegen.identifiers import identifier
from xopt.interp.outcome import Event
from xopt.interp.program import Clockwork
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.types import ArrayType, TupleType, Type
from xopt.ir.values import unpack

_MOST_ELEMENTS = 16
"""A longer array is shown as one word."""
_WIDEST_STATE = 4096
"""A wider register is a memory, and is left out."""


class Trace(NamedTuple):
    """Each row has the inputs and then the outputs, just before the clock's rising edge."""

    ports: dict[str, int]
    """The width of each port."""
    rows: Sequence[Sequence[int]]
    events: Sequence[tuple[Event, ...]]

    def column(self, port: str) -> list[int]:
        position = list(self.ports).index(port)
        return [row[position] for row in self.rows]


class Signal(NamedTuple):
    name: str
    type: Type
    values: Sequence[int]

    def with_fields(self) -> Iterator["Signal"]:
        """Yield the signal, and then its fields: `out.0` of a tuple, `out[0]` of an array."""
        if self.type.width:
            yield self
        is_short = isinstance(self.type, ArrayType) and self.type.size <= _MOST_ELEMENTS
        if is_short or isinstance(self.type, TupleType):
            rows = [unpack(self.type, it) for it in self.values]
            for i, element in enumerate(self.type.elements):
                name = f"{self.name}[{i}]" if is_short else f"{self.name}.{i}"
                yield from Signal(name, element, [row[i] for row in rows]).with_fields()


class Signals(NamedTuple):
    """All that a waveform shows of one design."""

    clock: str | None
    ports: Sequence[Signal]
    state: Sequence[Signal]
    failed: Sequence[int]
    """For each cycle, whether an assert fired."""


def state_registers(hardware: Hardware) -> list[Node]:
    """Return the registers that the design declares, and not those that xopt adds."""
    design = hardware.elaborated
    procs = design.hints.procs.values() if design.hints else ()
    declared = {it for proc in procs for it in proc.state.values()}
    registers = (it.current for it in design.circuit.registers)
    return [it for it in registers if design.blocks or it in declared]


def signals_of(hardware: Hardware, trace: Trace) -> Signals:
    """A simulator reports only the ports. The state is the interpreter's, on the same inputs."""
    circuit = hardware.elaborated.circuit
    nodes = circuit.inputs | circuit.outputs
    ports = [Signal(name, nodes[name].type, trace.column(name)) for name in trace.ports]
    registers = (it for it in state_registers(hardware) if it.width <= _WIDEST_STATE)
    watched: dict[tuple[str, ...], Node] = {(it.name,): it for it in registers}
    state = []
    if watched:
        clockwork = Clockwork(replace(hardware.simulated.circuit, probes=watched))
        inputs = [trace.column(it) for it in circuit.inputs]
        rows = [clockwork.cycle([it[at] for it in inputs])[0] for at in range(len(trace.rows))]
        for i, ((name,), node) in enumerate(watched.items(), len(circuit.outputs)):
            state.append(Signal(name, node.type, [row[i] for row in rows]))
    failed = [int(any(it.kind == "assert" for it in events)) for events in trace.events]
    return Signals(circuit.clock, ports, state, failed[: len(trace.rows)])


def to_vcd(designs: Mapping[str, Signals]) -> str:
    """A cycle takes 1 ns, and starts with the rising edge. Each design has a scope."""
    is_clocked = any(it.clock for it in designs.values())
    text, ticks = io.StringIO(), 10 if is_clocked else 1
    with VCDWriter(text, timescale="100 ps" if is_clocked else "1 ns", date="") as writer:
        wires, clocks = [], []
        for scope, design in designs.items():
            for inner, signals in ((scope,), design.ports), ((scope, "state"), design.state):
                for name, type_, values in _named(signals):
                    wires.append((writer.register_var(inner, name, "wire", type_.width), values))
            if any(design.failed):  # no port can have a `$`
                wires.append(
                    (writer.register_var(scope, "assert$failed", "wire", 1), design.failed)
                )
            if design.clock:
                clocks.append(writer.register_var(scope, identifier(design.clock), "wire", 1))
        cycles = max(len(it.failed) for it in designs.values())
        for cycle in range(cycles):
            for wire, values in wires:
                if cycle < len(values):
                    writer.change(wire, cycle * ticks, values[cycle])
            for level, offset in (1, 0), (0, ticks // 2):
                for clock in clocks:
                    writer.change(clock, cycle * ticks + offset, level)
        writer.close(cycles * ticks)
    return text.getvalue()


def _named(signals: Sequence[Signal]) -> Iterator[Signal]:
    """Spell names as Verilog would. Whole signals choose first, so that a field gives way."""
    unique = Uniquifier()
    wholes = [unique(identifier(it.name)) for it in signals]
    for name, signal in zip(wholes, signals, strict=True):
        for it in signal.with_fields():
            field = identifier(it.name.replace("]", "").replace("[", "_").replace(".", "_"))
            yield it._replace(name=name if it is signal else unique(field))
