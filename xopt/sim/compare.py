"""Two designs on the same stimulus: thousands of calls interpreted, and the hardware by cycle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xopt.codegen.verilog import Hardware
from xopt.interp.interpreter import evaluate, typed_calls
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir.package import Function, check_same_signature
from xopt.ir.values import Call, Nested, Value, format_call
from xopt.sim.directed import selector_corners
from xopt.sim.simulate import affordable_cycles, pick_simulator, run
from xopt.sim.waveform import to_vcd

VECTORS = 4096
_MOST_CYCLES = 1000


class Mismatch(NamedTuple):
    """The first difference. `port` is `out`, or the kind of event that differs."""

    cycle: int
    port: str
    inputs: Call
    values: dict[str, str]
    """What each of the two sides gave."""

    def __str__(self) -> str:
        rows = {"inputs": format_call(self.inputs), **self.values}
        width = max(map(len, rows)) + 1
        lines = [f"  {label + ':':<{width}} {text}" for label, text in rows.items()]
        return "\n".join([f"MISMATCH on cycle {self.cycle}, port {self.port}", *lines])


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. It is testing, not proof."""

    vectors: int
    """Calls compared in the interpreter."""
    cycles: int
    """Cycles of hardware compared."""
    simulator: str
    mismatch: Mismatch | None
    failed_asserts: tuple[str, ...]
    """The messages of the asserts that fired in both designs."""
    _waves: tuple[Sequence[Call], dict[str, tuple[Hardware, list[Outcome]]]] = field(repr=False)

    def vcd(self) -> str:
        """Return the ports of both designs, cycle by cycle, as a waveform."""
        return to_vcd(*self._waves)

    def to_json(self) -> dict[str, Any]:
        mismatch = self.mismatch and self.mismatch._asdict() | {
            "inputs": format_call(self.mismatch.inputs)
        }
        return {
            "vectors": self.vectors,
            "cycles": self.cycles,
            "simulator": self.simulator,
            "mismatch": mismatch,
            "failed_asserts": list(self.failed_asserts),
        }

    def summary(self) -> str:
        lines = [f"assert fired in both designs: {message}" for message in self.failed_asserts]
        done = (
            f"{self.vectors} vectors in the interpreter, {self.cycles} cycles in {self.simulator}"
        )
        if not self.cycles:
            done += " (too slow for this design; install Verilator, or give --cycles)"
        return "\n".join([*lines, str(self.mismatch or f"no mismatch: {done}")])


def compare(
    before: Function,
    after: Function,
    *,
    calls: Iterable[Sequence[Value | Nested]] | None = None,
    cycles: int | None = None,
    simulator: str = "auto",
    seed: int = 0,
    module_name: str | None = None,
    target: str = "asic",
) -> Comparison:
    """Drive both functions with `calls`, or with generated stimulus, and compare what they do.

    The hardware runs the first `cycles` calls: by default all of `calls`, or as many generated
    ones as take a few seconds. It is also held to the interpreter.
    """
    check_same_signature(before, after)
    designs = Hardware(before, module_name, target), Hardware(after, module_name, target)
    return compare_hardware(*designs, calls=calls, cycles=cycles, simulator=simulator, seed=seed)


def compare_hardware(
    before: Hardware,
    after: Hardware,
    *,
    calls: Iterable[Sequence[Value | Nested]] | None,
    cycles: int | None,
    simulator: str,
    seed: int,
) -> Comparison:
    designs = {"before": before, "after": after}
    if calls is None:
        stimulus = random_calls(before.function, max(VECTORS, cycles or 0), seed)
        stimulus = selector_corners(before.function, stimulus) + stimulus
    else:
        stimulus = typed_calls(before.function, calls)
        cycles = len(stimulus) if cycles is None else cycles
    simulator = pick_simulator(simulator, [before, after], cycles)
    if cycles is None:
        cycles = min(affordable_cycles(simulator, [before, after]), _MOST_CYCLES)
    vectors = len(stimulus)
    model = {side: evaluate(it.function, stimulus) for side, it in designs.items()}
    pairs = list(zip(*model.values(), strict=True))
    failed = {
        e.text: None for x, y in pairs for e in x.events if e.kind == "assert" and e in y.events
    }

    # A call on which the interpreter saw a difference goes last, so that the hardware shows it too.
    differing = next((i for i, pair in enumerate(pairs) if first_difference(*pair)), None)
    picked = list(range(min(cycles, vectors)))
    if differing is not None:
        picked = [*picked[: min(differing, max(cycles - 1, 0))], differing]
    stimulus = [stimulus[i] for i in picked]
    waves = {side: (it, run(it, stimulus, simulator)) for side, it in designs.items()}
    checks = [{side: outcomes for side, (_, outcomes) in waves.items()}]
    for side, (_, outcomes) in waves.items():
        checks.append({f"{side}, interpreted": [model[side][i] for i in picked], side: outcomes})
    mismatch = next(filter(None, (_first_mismatch(stimulus, sides) for sides in checks)), None)
    return Comparison(vectors, len(picked), simulator, mismatch, tuple(failed), (stimulus, waves))


def _first_mismatch(calls: Sequence[Call], sides: dict[str, list[Outcome]]) -> Mismatch | None:
    for cycle, (call, left, right) in enumerate(zip(calls, *sides.values(), strict=True)):
        if difference := first_difference(left, right):
            port, *values = difference
            return Mismatch(cycle, port, call, dict(zip(sides, values, strict=True)))
    return None
