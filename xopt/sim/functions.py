"""Calls on the hardware of a function, which takes one in every cycle."""

from collections.abc import Iterable, Sequence
from random import Random

from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.interp.interpreter import evaluate, typed_calls
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir.assumptions import Assumptions
from xopt.ir.package import Design, as_function
from xopt.ir.values import Call, Nested, Value
from xopt.sim.results import PORTS, Comparison, Mismatch, Simulation, inputs_at
from xopt.sim.simulators import default_cycles, run_each, run_one
from xopt.sim.stimulus.functions import CallStimulus
from xopt.sim.waveform import Trace

VECTORS = 4096
Calls = Iterable[Sequence[Value | Nested]]


def simulate(
    function: Design,
    calls: Calls,
    *,
    simulator: str = "auto",
    module_name: str | None = None,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> Simulation:
    """Like `evaluate`, but on the generated hardware: in `amaranth`, `icarus` or `verilator`."""
    function = as_function(function)
    hardware = Hardware(function, module_name, target=target, options=options)
    typed = typed_calls(function, calls)
    feed = _Feed(hardware, typed)
    simulator, trace = run_one(simulator, hardware, feed.rows)
    waves = {hardware.name: trace}
    return Simulation(
        outcomes=feed.outcomes(trace), simulator=simulator, waves=waves, _hardware=hardware
    )


class _Feed:
    """The rows that make each call. With `random`, gaps and a reset come between the calls."""

    def __init__(
        self, hardware: Hardware, calls: Sequence[Call], random: Random | None = None
    ) -> None:
        self.hardware, self.design = hardware, hardware.elaborated
        self.rows: list[list[int]] = []
        self.valid: list[int] = []
        """What the valid output must show, `latency` cycles after each row."""
        self.due: list[int] = []
        """The cycle in which each call's result appears."""
        latency, reset = self.design.latency, self.design.circuit.reset
        for i, call in enumerate(calls):
            if reset and (not i or (random and i == len(calls) // 2)):
                # The second half of these are under way when the reset comes, and must be lost.
                for _ in range(2 * latency + 1 if i else 0):
                    self._add(call, 1)
                self._add(call, 0, resetting=True)
                lost = latency + reset.asynchronous
                self.valid[-lost or len(self.valid) :] = [0] * min(lost, len(self.valid))
            while random and self.design.valid_in and random.random() < 0.2:
                self._add(random.choice(calls), 0)
            self.due.append(len(self.rows) + latency)
            self._add(call, 1)
        for _ in range(latency if calls else 0):
            self._add(calls[-1], 0)

    def _add(self, call: Call, valid: int, *, resetting: bool = False) -> None:
        reset = self.design.circuit.reset
        control = [int(resetting != reset.active_low)] if reset else []
        control += [valid] * bool(self.design.valid_in)
        self.rows.append([*control, *[value.bits for value in call]])
        self.valid.append(valid)

    def outcomes(self, trace: Trace) -> list[Outcome]:
        name, result = next(iter(self.design.circuit.outputs.items()))
        values = trace.column(name)
        return [Outcome(Value(result.type, values[at]), trace.events[at]) for at in self.due]

    def wrong_valid(self, side: str, trace: Trace) -> Mismatch | None:
        if port := self.design.valid_out:
            expected = [0] * self.design.latency + self.valid
            for cycle, (got, wanted) in enumerate(zip(trace.column(port), expected, strict=False)):
                if got != wanted:
                    values = {"expected": str(wanted), side: str(got)}
                    return Mismatch(cycle, port, inputs_at(self.hardware, trace, cycle), values)
        return None


def compare_functions(
    before: Hardware,
    after: Hardware,
    calls: Calls | None,
    cycles: int | None,
    simulator: str,
    seed: int,
    assumptions: Assumptions,
) -> Comparison:
    designs = {"before": before, "after": after}
    function = before.package.function()
    source, notes = CallStimulus(function, assumptions), []
    if calls is None:
        stimulus = source.directed(random_calls(function, max(VECTORS, cycles or 0), seed))
    else:
        stimulus = source.given(given := typed_calls(function, calls))
        if left_out := len(given) - len(stimulus):
            notes.append(f"left out {left_out} of the given calls, which break the assumptions")
        cycles = len(stimulus) if cycles is None else cycles
    if cycles is None:
        cycles = default_cycles(simulator, [before, after])
        if 0 < cycles < source.leading:
            notes.append(f"the hardware would need --cycles {source.leading} to reach as much")
    vectors = len(stimulus)
    model = {side: evaluate(it.package.function(), stimulus) for side, it in designs.items()}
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
    feeds = {side: _Feed(it, stimulus, Random(seed)) for side, it in designs.items()}
    simulator, waves = run_each(simulator, designs, {side: it.rows for side, it in feeds.items()})
    seen = {side: feeds[side].outcomes(trace) for side, trace in waves.items()}
    found = [_first_mismatch(stimulus, feeds["after"].due, seen)]
    for side, outcomes in seen.items():
        sides = {f"{side}, interpreted": [model[side][i] for i in picked], side: outcomes}
        found.append(_first_mismatch(stimulus, feeds[side].due, sides))
        found.append(feeds[side].wrong_valid(side, waves[side]))
    same_latency = before.elaborated.latency == after.elaborated.latency
    return Comparison(
        vectors=vectors,
        cycles=len(feeds["after"].rows),
        simulator=simulator,
        mismatch=next(filter(None, found), None),
        failed_asserts=tuple(failed),
        compared=PORTS if same_latency else "the stream of results",
        notes=tuple(notes),
        coverage=source.goals.coverage(),
        waves=waves,
        _hardware=after,
    )


def _first_mismatch(
    calls: Sequence[Call], due: Sequence[int], sides: dict[str, list[Outcome]]
) -> Mismatch | None:
    for cycle, call, left, right in zip(due, calls, *sides.values(), strict=True):
        if difference := first_difference(left, right):
            port, *values = difference
            return Mismatch(cycle, port, call, dict(zip(sides, values, strict=True)))
    return None
