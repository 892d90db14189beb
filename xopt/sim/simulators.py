"""Picks a simulator, and runs rows of inputs through a module, one row a cycle."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from operator import lshift
from subprocess import TimeoutExpired

from xopt import progress
from xopt.circuits.circuit import Circuit
from xopt.codegen.hardware import Hardware
from xopt.codegen.lowering.circuit import signal_width
from xopt.errors import XoptError, check_choice
from xopt.interp.outcome import Event, event_of
from xopt.interp.program import Clockwork, affordable_steps
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.sim import external, pysim
from xopt.sim.waveform import Trace

SIMULATORS = ("auto", "amaranth", "icarus", "verilator")
MOST_CYCLES = 1000
"""How long a comparison runs by default, unless that is too slow."""
_WORK = {"amaranth": 2_000_000, "icarus": 12_000_000}
"""Node evaluations in a few seconds. A cycle may evaluate every node once for each level."""
_ENOUGH_CYCLES = 16
_ICARUS_SECONDS = 5
"""Verilator compiles a large design for longer than this."""
Rows = Sequence[Sequence[int]]


def affordable_cycles(simulator: str, designs: Sequence[Hardware]) -> int:
    """Return how many cycles take a few seconds. It depends on size alone, not on the machine."""
    if simulator == "verilator":
        return 1 << 20
    work = 1
    for hardware in designs:
        level: dict[Node, int] = {}
        for node in hardware.module.circuit.nodes:
            level[node] = 1 + max((level[operand] for operand in node.operands), default=0)
        size = sum(1 + _fan_in(node) // 2 + node.width // 64 for node in level)
        work += size * max(level.values(), default=0)
    return _WORK[simulator] // work


def default_cycles(simulator: str, designs: Sequence[Hardware], interpreted_nodes: int = 0) -> int:
    """However fast the simulator is, the interpreter also runs each cycle of a proc or block."""
    cycles = affordable_cycles(pick_simulator(simulator, designs, None), designs)
    return min(cycles, 2 * affordable_steps(interpreted_nodes), MOST_CYCLES)


def _fan_in(node: Node) -> int:
    """A read of a constant table is written as logic on each entry."""
    is_lookup = node.op == "array_index" and node.operands[0].op == "literal"
    return len(node.operands[0].type.elements if is_lookup else node.operands)


def trips_icarus(nodes: Iterable[Node]) -> bool:
    """Icarus 11 gives 0 for some quotients of over 64 bits."""
    return any(node.op in ("udiv", "sdiv") and node.width >= 64 for node in nodes)


def _suits_icarus(designs: Sequence[Hardware]) -> bool:
    nodes = (node for hardware in designs for node in hardware.module.circuit.nodes)
    return external.is_installed("icarus") and not trips_icarus(nodes)


def pick_simulator(simulator: str, designs: Sequence[Hardware], cycles: int | None) -> str:
    """Prefer one that runs the Verilog itself. Verilator is fast but takes long to compile."""
    check_choice("simulator", simulator, SIMULATORS)
    if simulator == "auto":
        quick = "icarus" if _suits_icarus(designs) else "amaranth"
        too_slow = affordable_cycles(quick, designs) * 4 < (cycles or _ENOUGH_CYCLES)
        return "verilator" if too_slow and external.is_installed("verilator") else quick
    if simulator != "amaranth" and not external.is_installed(simulator):
        raise XoptError(
            f"`{external.program(simulator)}` is not on PATH; install it, or use "
            "--simulator amaranth, which is built in"
        )
    return simulator


def port_widths(circuit: Circuit) -> dict[str, int]:
    return {name: node.width for name, node in (*circuit.inputs.items(), *circuit.outputs.items())}


def interpret(hardware: Hardware, rows: Rows) -> Trace:
    """Like `run`, in the interpreter."""
    circuit = hardware.simulated.circuit
    clockwork, count = Clockwork(circuit), len(circuit.outputs)
    results = [clockwork.cycle(row) for row in rows]
    whole = [[*row, *shown[:count]] for row, (shown, _) in zip(rows, results, strict=True)]
    return Trace(port_widths(circuit), whole, [events for _, events in results])


def run_each(
    simulator: str, designs: Mapping[str, Hardware], rows: Mapping[str, Rows]
) -> tuple[str, dict[str, Trace]]:
    """Run all the designs in one simulator, and return its name too.

    Icarus follows every glitch, so designs of one size can differ a hundredfold in speed. Before
    `auto` compiles for a short run, it tries Icarus. The traces are the same either way.
    """
    cycles, hardware = max(map(len, rows.values())), [*designs.values()]
    picked = pick_simulator(simulator, hardware, cycles)

    def traces(simulator: str, seconds: float | None = None) -> tuple[str, dict[str, Trace]]:
        return simulator, {
            side: run(it, rows[side], simulator, seconds) for side, it in designs.items()
        }

    is_short = cycles <= 2 * MOST_CYCLES
    if simulator == "auto" and picked == "verilator" and is_short and _suits_icarus(hardware):
        with suppress(TimeoutExpired):
            return traces("icarus", _ICARUS_SECONDS)
    return traces(picked)


def run_one(simulator: str, hardware: Hardware, rows: Rows) -> tuple[str, Trace]:
    simulator, traces = run_each(simulator, {"": hardware}, {"": rows})
    return simulator, traces[""]


@progress.task("simulating")
def run(hardware: Hardware, rows: Rows, simulator: str, seconds: float | None = None) -> Trace:
    module = hardware.simulated
    circuit = module.circuit
    offsets = list(accumulate((node.width for node in circuit.inputs.values()), initial=0))
    packed = [sum(map(lshift, row, offsets)) for row in rows]
    if not rows or simulator == "amaranth":
        samples = pysim.run(module, packed) if rows else []
    else:
        samples = external.run(simulator, module, packed, seconds)
    widths = [node.width for node in circuit.outputs.values()]
    fields = list(zip(accumulate(widths, initial=0), map(mask, widths), strict=False))
    starts = accumulate(map(signal_width, circuit.effects), initial=sum(widths))
    effects = list(zip(circuit.effects, starts, strict=False))
    return Trace(
        port_widths(circuit),
        [
            [*row, *[it >> low & ones for low, ones in fields]]
            for row, it in zip(rows, samples, strict=True)
        ],
        [
            tuple([_event(effect, it >> low + 1) for effect, low in effects if it >> low & 1])
            for it in samples
        ],
    )


def _event(effect: Node, rest: int) -> Event:
    data = []
    for operand in effect.operands[2:]:
        data.append(rest & mask(operand.width))
        rest >>= operand.width
    return event_of(effect, data)
