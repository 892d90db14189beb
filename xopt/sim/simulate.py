"""Runs calls on the hardware of a function, one call a cycle, in any of the three simulators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xopt.codegen.verilog import Hardware
from xopt.errors import XoptError
from xopt.interp.interpreter import typed_calls
from xopt.interp.outcome import Event, Outcome, event_of
from xopt.ir.node import Node
from xopt.ir.package import Function
from xopt.ir.values import Call, Nested, Value, mask
from xopt.sim import external, pysim
from xopt.sim.waveform import to_vcd

SIMULATORS = ("auto", "amaranth", "icarus", "verilator")
_WORK = {"amaranth": 2_000_000, "icarus": 12_000_000}
"""Node evaluations in a few seconds. A cycle may evaluate every node once for each level."""
_ENOUGH_CYCLES = 16


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`."""

    outcomes: list[Outcome]
    simulator: str
    _calls: Sequence[Call] = field(repr=False)
    _hardware: Hardware = field(repr=False)

    def vcd(self) -> str:
        """Return the ports, cycle by cycle, as a waveform."""
        return to_vcd(self._calls, {self._hardware.name: (self._hardware, self.outcomes)})


def simulate(
    function: Function,
    calls: Iterable[Sequence[Value | Nested]],
    *,
    simulator: str = "auto",
    module_name: str | None = None,
    target: str = "asic",
) -> Simulation:
    """Like `evaluate`, but on the generated hardware: in `amaranth`, `icarus` or `verilator`."""
    hardware, typed = Hardware(function, module_name, target), typed_calls(function, calls)
    simulator = pick_simulator(simulator, [hardware], len(typed))
    return Simulation(run(hardware, typed, simulator), simulator, typed, hardware)


def affordable_cycles(simulator: str, designs: Sequence[Hardware]) -> int:
    """Return how many cycles take a few seconds. It depends on size alone, not on the machine."""
    if simulator == "verilator":
        return 1 << 20
    work = 0
    for hardware in designs:
        level: dict[Node, int] = {}
        for node in hardware.component.ir_nodes:
            level[node] = 1 + max((level[operand] for operand in node.operands), default=0)
        size = sum(1 + len(node.operands) // 2 + node.width // 64 for node in level)
        work += size * max(level.values())
    return _WORK[simulator] // work


def pick_simulator(simulator: str, designs: Sequence[Hardware], cycles: int | None) -> str:
    """Prefer one that runs the Verilog itself. Verilator is fast but takes long to compile."""
    if simulator not in SIMULATORS:
        raise XoptError(f"there is no simulator `{simulator}`; use {', '.join(SIMULATORS)}")
    if simulator == "auto":
        quick = "icarus" if external.is_installed("icarus") else "amaranth"
        too_slow = affordable_cycles(quick, designs) * 4 < (cycles or _ENOUGH_CYCLES)
        return "verilator" if too_slow and external.is_installed("verilator") else quick
    if simulator != "amaranth" and not external.is_installed(simulator):
        raise XoptError(
            f"`{external.program(simulator)}` is not on PATH; install it, or use "
            "--simulator amaranth, which is built in"
        )
    return simulator


def run(hardware: Hardware, calls: Sequence[Call], simulator: str) -> list[Outcome]:
    component, result = hardware.component, hardware.function.result
    effects = component.ir_function.effects
    probes = [*(component.ir_signals[effect] for effect in effects), *component.ir_outputs]
    rows = [[value.bits for value in call if value.type.width] for call in calls]
    if not rows:
        return []
    if simulator == "amaranth":
        samples = pysim.run(hardware, probes, rows)
    else:
        samples = external.run(simulator, hardware, probes, rows)
    return [
        Outcome(
            Value(result.type, sample[-1] if result.width else 0),
            tuple(_event(*pair) for pair in zip(effects, sample, strict=False) if pair[1] & 1),
        )
        for sample in samples
    ]


def _event(effect: Node, probe: int) -> Event:
    data, rest = [], probe >> 1
    for operand in effect.operands[2:]:
        data.append(rest & mask(operand.width))
        rest >>= operand.width
    return event_of(effect, data)
