"""What a simulation or a comparison found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xopt.codegen.hardware import Hardware
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.procs import Moment
from xopt.ir.types import UNIT
from xopt.ir.values import Call, Value, format_call, format_channels
from xopt.sim.testbench import testbench
from xopt.sim.waveform import Signals, Trace, signals_of, to_vcd
from xopt.steering.goals import Coverage

PORTS, STREAMS = "every port on every cycle", "each channel's stream"
CUT_SHORT = "the run is short: no inputs were found that meet the assumptions for longer"


@dataclass(frozen=True, kw_only=True)
class _Recorded:
    simulator: str
    waves: Mapping[str, Trace] = field(repr=False)
    """The ports of each design, cycle by cycle."""
    _hardware: Hardware = field(repr=False)
    _before: Hardware | None = field(default=None, repr=False)
    """In a comparison, the first design."""

    def vcd(self) -> str:
        """Return the waves as a VCD file."""
        return to_vcd(self._signals())

    def _signals(self, cycles: int | None = None) -> dict[str, Signals]:
        designs = filter(None, (self._before, self._hardware))
        return {
            scope: signals_of(hardware, trace._replace(rows=trace.rows[:cycles]))
            for (scope, trace), hardware in zip(self.waves.items(), designs, strict=True)
        }

    def testbench(self) -> str:
        """Return Verilog that drives the last design the same way, and checks what it does."""
        return testbench(self._hardware, [*self.waves.values()][-1])


@dataclass(frozen=True, kw_only=True)
class Simulation(_Recorded):
    """The result of `simulate`."""

    outcomes: list[Outcome]


@dataclass(frozen=True, kw_only=True)
class ClockedSimulation(_Recorded):
    """The result of `simulate_procs` or `simulate_block`. `str` writes it as a channel file."""

    outputs: dict[str, list[Value]]
    events: tuple[Moment, ...]
    deadlock: str | None = None

    def __str__(self) -> str:
        return format_channels(self.outputs)


class Mismatch(NamedTuple):
    """The first difference. `port` is a port, a channel, or the kind of event that differs."""

    cycle: int
    port: str
    inputs: Call
    values: dict[str, str]
    """What each of the two sides gave."""
    in_stream: bool = False
    """Whether only the interpreter saw it, so that `cycle` is a position in a channel's stream."""

    def __str__(self) -> str:
        rows = ({"inputs": format_call(self.inputs)} if self.inputs else {}) | self.values
        width = max(map(len, rows)) + 1
        lines = [f"  {label + ':':<{width}} {text}" for label, text in rows.items()]
        where = "value {} of {}" if self.in_stream else "cycle {}, port {}"
        return "\n".join([f"MISMATCH on {where.format(self.cycle, self.port)}", *lines])


@dataclass(frozen=True, kw_only=True)
class Comparison(_Recorded):
    """The result of `compare`. It is testing, not proof."""

    vectors: int
    """Calls, ticks or cycles compared in the interpreter."""
    cycles: int
    """Cycles of hardware compared."""
    mismatch: Mismatch | None
    failed_asserts: tuple[str, ...]
    """The messages of the asserts that fired in both designs."""
    compared: str = PORTS
    """What had to be equal in the two designs' hardware."""
    notes: tuple[str, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    at_rest: bool = False
    """Whether the procs had stopped changing, so that more ticks would have shown nothing."""

    def to_json(self) -> dict[str, Any]:
        mismatch = self.mismatch and self.mismatch._asdict() | {
            "inputs": format_call(self.mismatch.inputs)
        }
        return {
            "vectors": self.vectors,
            "cycles": self.cycles,
            "simulator": self.simulator,
            "compared": self.compared,
            "mismatch": mismatch,
            "failed_asserts": list(self.failed_asserts),
            "notes": list(self.notes),
            "coverage": self.coverage.to_json(),
            "at_rest": self.at_rest,
        }

    def summary(self) -> str:
        lines = [f"assert fired in both designs: {message}" for message in self.failed_asserts]
        unit = {"fn": "vectors", "proc": "ticks", "block": "cycles"}[self._hardware.top.keyword]
        done = f"{self.vectors} {unit} in the interpreter"
        done += " (after which nothing changes)" * self.at_rest
        done += f", {self.cycles} cycles in {self.simulator}"
        if not self.cycles and CUT_SHORT not in self.notes:
            done += " (too slow for this design; install Verilator, or give --cycles)"
        elif self._hardware.module.circuit.clock:
            done += f", comparing {self.compared}"
        lines += [*self.coverage.lines(), *self.notes]
        return "\n".join([*lines, str(self.mismatch or f"no mismatch: {done}")])


def port_mismatch(hardware: Hardware, sides: Mapping[str, Trace]) -> Mismatch | None:
    """Compare two runs on the same inputs. Data counts only while its valid signal is 1."""
    circuit, matters = hardware.module.circuit, hardware.elaborated.matters
    left, right = sides.values()
    nothing = Value(UNIT, 0)
    for cycle, rows in enumerate(zip(left.rows, right.rows, strict=False)):
        if rows[0] == rows[1] and left.events[cycle] == right.events[cycle]:
            continue
        x, y = (
            dict(zip(it.ports, row, strict=True))
            for it, row in zip((left, right), rows, strict=True)
        )
        differences = [
            (port, *(str(Value(node.type, it[port])) for it in (x, y)))
            for port, node in circuit.outputs.items()
            if x[port] != y[port] and matters(port, x) and matters(port, y)
        ]
        events = first_difference(*(Outcome(nothing, it.events[cycle]) for it in (left, right)))
        for port, *values in filter(None, [*differences, events]):
            inputs = inputs_at(hardware, left, cycle)
            return Mismatch(cycle, port, inputs, dict(zip(sides, values, strict=True)))
    return None


def inputs_at(hardware: Hardware, trace: Trace, cycle: int) -> Call:
    types = [node.type for node in hardware.module.circuit.inputs.values()]
    return tuple(map(Value, types, trace.rows[cycle]))


def moments(trace: Trace) -> tuple[Moment, ...]:
    return tuple(Moment(cycle, it) for cycle, events in enumerate(trace.events) for it in events)
