"""The hardware of a network of procs: its streams, and those of two designs side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xopt import limits
from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.errors import XoptError
from xopt.interp.procs import Streams, evaluate_procs, to_values, typed_streams
from xopt.interp.program import affordable_steps
from xopt.interp.streams import (
    Difference,
    Flat,
    Reference,
    reference_difference,
    stream_difference,
)
from xopt.ir.assumptions import Assumptions
from xopt.ir.network import Network
from xopt.ir.package import Design, as_package
from xopt.sim.results import (
    CUT_SHORT,
    PORTS,
    STREAMS,
    ClockedSimulation,
    Comparison,
    Mismatch,
    moments,
    port_mismatch,
)
from xopt.sim.simulators import MOST_CYCLES, Rows, default_cycles, run_each, run_one
from xopt.sim.stimulus.procs import StreamStimulus
from xopt.sim.traffic import Episode, Traffic
from xopt.sim.waveform import Trace

STALLS = 0.3


def simulate_procs(
    package: Design,
    inputs: Streams,
    ticks: int | None = None,
    *,
    cycles: int | None = None,
    stalls: float = 0.0,
    seed: int = 0,
    simulator: str = "auto",
    module_name: str | None = None,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> ClockedSimulation:
    """Like `evaluate_procs`, but on the generated hardware.

    It runs for `cycles`, or else until it has sent what the interpreter sends in `ticks`. `stalls`
    is the chance that a channel pauses in a cycle.
    """
    package = as_package(package)
    if not 0 <= stalls < 1:
        raise XoptError("the chance of a stall must be at least 0 and below 1")
    network = Network(package, package.proc(), foreign=True)
    hardware = Hardware(package, module_name, target=target, options=options)
    flat, traffic = typed_streams(network, inputs), Traffic(hardware, stalls, seed)
    if hardware.elaborated.rams:
        enough = cycles or (
            limits.TICKS if ticks is None else _enough_cycles(hardware, ticks, stalls)
        )
        rehearsal = Traffic(hardware, stalls, seed).play(flat, enough, to_rest=True)
        if not rehearsal.at_rest and ticks is None and cycles is None:
            cause = f"the procs are still running after {limits.TICKS} cycles; give --ticks"
            raise XoptError(cause, network.top.locate())
        flat = rehearsal.inputs
    model = evaluate_procs(package, to_values(network, flat), ticks if cycles is None else cycles)
    wanted = {name: len(values) for name, values in model.outputs.items()}
    if cycles is None:
        episode = traffic.play(flat, _enough_cycles(hardware, model.ticks, stalls), wanted)
    else:
        episode = traffic.play(flat, cycles)
    simulator, trace = run_one(simulator, hardware, _inputs(hardware, traffic.trace))
    if fault := port_mismatch(
        hardware, {"simulated, interpreted": traffic.trace, "simulated": trace}
    ):
        raise XoptError(f"{simulator} disagrees with the interpreter\n{fault}")
    cut = cycles is None and model.ticks == ticks  # the interpreter was stopped, and not at rest
    sent = {name: values[: wanted[name] if cut else None] for name, values in episode.sent.items()}
    return ClockedSimulation(
        outputs=to_values(network, sent),
        events=moments(trace),
        deadlock=model.deadlock or _jam(network, episode, wanted),
        simulator=simulator,
        waves={hardware.name: trace},
        _hardware=hardware,
    )


def _enough_cycles(hardware: Hardware, ticks: int, stalls: float) -> int:
    """A generous bound on the cycles that so many ticks take. Most runs end long before it."""
    stages = sum(it.stages for it in hardware.schedules.values())
    return int((100 + ticks * (stages + len(hardware.module.circuit.registers))) / (1 - stalls))


def _inputs(hardware: Hardware, model: Trace) -> Rows:
    count = len(hardware.module.circuit.inputs)
    return [row[:count] for row in model.rows]


def _jam(network: Network, episode: Episode, wanted: Mapping[str, int]) -> str | None:
    """Describe hardware that stopped for good where the interpreter's unbounded queues go on."""
    short = [name for name, values in episode.sent.items() if len(values) < wanted[name]]
    starved = not episode.has_input_left and any(
        not it.single_value for it in network.inputs.values()
    )
    if not episode.at_rest or not short or starved or network.timing_dependent:
        return None
    sent = len(episode.sent[short[0]])
    return f"the hardware stops after {sent} values on `{short[0]}`; a FIFO may be too shallow"


class _Side(NamedTuple):
    network: Network
    episodes: list[Episode]
    model: Trace


def compare_procs(
    before: Hardware,
    after: Hardware,
    inputs: Streams | None,
    cycles: int | None,
    simulator: str,
    seed: int,
    assumptions: Assumptions,
    *,
    same_ticks: bool,
) -> Comparison:
    """With `same_ticks`, each activation of one design must do what that of the other does."""
    designs = {"before": before, "after": after}
    networks = {
        side: Network(it.package, it.package.proc(), foreign=True) for side, it in designs.items()
    }
    network = networks["before"]
    nodes = sum(len(it.proc.nodes) for it in network.instances)
    if cycles is None and inputs is None:
        cycles = default_cycles(simulator, [before, after], nodes)
    ticks = max(affordable_steps(nodes), cycles or 0)
    source, notes = StreamStimulus(before, network, assumptions), []
    spare = source.random(ticks, seed + 1)
    if inputs is None:
        runs = source.directed(ticks, cycles or 0, seed)
    else:
        flat = typed_streams(network, inputs)
        ticks = max([ticks, *map(len, flat.values())])
        if before.elaborated.rams:
            rehearsal = Traffic(before, STALLS, seed, seed)
            flat = rehearsal.play(flat, 4 * ticks, to_rest=True).inputs
        runs = [source.given(flat, ticks)]
        if runs[0].ticks < ticks:
            notes.append(f"stopped in tick {runs[0].ticks}, which breaks the assumptions")
    pairs = [
        [Reference(each, flat, spare, count) for each in networks.values()] for flat, count in runs
    ]
    # The hardware takes the first run, unless the interpreter saw a difference that it can show.
    differing = ((pair, seen) for pair in pairs if (seen := reference_difference(*pair)))
    references, difference = next(differing, (pairs[0], None))
    sides = _play_sides(designs, references, source, spare, cycles, seed)
    lengths = (len(sides["after"].model.rows), source.longest_allowed)
    is_short = inputs is None and any(n is not None and n < (cycles or 0) for n in lengths)
    notes += [CUT_SHORT] * is_short
    for episode in sides["before"].episodes if network.timing_dependent else ():
        source.replayed(episode.inputs, len(sides["before"].model.rows), episode.samples)
    rows = {side: _inputs(it, sides[side].model) for side, it in designs.items()}
    simulator, waves = run_each(simulator, designs, rows)
    found = [
        port_mismatch(it, {f"{side}, interpreted": sides[side].model, side: waves[side]})
        for side, it in designs.items()
    ]
    lockstep = same_ticks and before.elaborated.timing == after.elaborated.timing
    if lockstep:  # events may be in different stages; the interpreter compares those
        quiet = {side: it._replace(events=[()] * len(it.rows)) for side, it in waves.items()}
        found.append(port_mismatch(before, quiet))
    found += _stream_mismatches(sides, spare, notes, same_ticks)
    if difference:
        found.append(_mismatch(difference, ("before", "after"), None))
    originals = [original for original, _ in pairs]
    notes += [
        f"deadlock in the design as given: {one.deadlock}" for one in originals if one.deadlock
    ]
    failed = {text for x, y in pairs for kind, text in x.events & y.events if kind == "assert"}
    done = sum(original.ticks for original in originals)
    ended_early = (one.ticks < plan.ticks for one, plan in zip(originals, runs, strict=True))
    return Comparison(
        vectors=done,
        cycles=len(waves["after"].rows),
        simulator=simulator,
        mismatch=next(filter(None, found), None),
        failed_asserts=tuple(sorted(failed)),
        compared=PORTS if lockstep else STREAMS,
        notes=tuple(dict.fromkeys(notes)),
        coverage=source.goals.coverage(),
        at_rest=inputs is None and not is_short and done <= ticks // 2 and all(ended_early),
        waves=waves,
        _hardware=after,
    )


def _play_sides(
    designs: Mapping[str, Hardware],
    references: Sequence[Reference],
    source: StreamStimulus,
    spare: Flat,
    cycles: int | None,
    seed: int,
) -> dict[str, _Side]:
    """Under stalls, an assumed assert may fire after all. The run then ends well before that."""
    while True:
        sides = {
            side: _Side(own.runtime.network, *_exercise(hardware, own, spare, cycles, seed))
            for (side, hardware), own in zip(designs.items(), references, strict=True)
        }
        events = (moment for side in sides.values() for moment in moments(side.model))
        if not (broken := [time for time, event in events if source.is_premise(event)]):
            return sides
        cycles = min(broken) * 3 // 4


def _exercise(
    hardware: Hardware, reference: Reference, spare: Flat, cycles: int | None, seed: int
) -> tuple[list[Episode], Trace]:
    """Play the reference's inputs, after a run on spare ones that a reset cuts short."""
    traffic, episodes = Traffic(hardware, STALLS, seed, seed), []
    resets = bool(hardware.module.circuit.reset)
    if resets and (interrupted := (MOST_CYCLES if cycles is None else cycles) // 5):
        episodes.append(traffic.play(spare, interrupted))
    if cycles is None:
        wanted = {name: len(values) for name, values in reference.outputs.items()}
        enough = _enough_cycles(hardware, reference.ticks, STALLS)
        episodes.append(traffic.play(reference.inputs, enough, wanted))
    elif cycles:
        episodes.append(traffic.play(reference.inputs, cycles - len(traffic.trace.rows) - resets))
    return episodes, traffic.trace


def _stream_mismatches(
    sides: Mapping[str, _Side], spare: Flat, notes: list[str], same_ticks: bool
) -> Iterator[Mismatch]:
    """Hold what each design's hardware sent to what the first design sends in the interpreter."""
    network, jammed = sides["before"].network, False
    timed = any(it.network.timing_dependent for it in sides.values())
    last = {name: () for name, channel in network.outputs.items() if channel.single_value}
    for side, (own, episodes, model) in sides.items():
        # What one design happened to sample says nothing of another that takes different steps.
        judge, network = (side, own) if timed and not same_ticks else ("before", network)
        for episode in episodes:
            samples = episode.samples if timed else None
            reference = Reference(network, episode.inputs, spare, len(model.rows), samples)
            sent = {**episode.sent, **last}
            expected = reference.outputs if timed else reference.catch_up(sent)[0]
            is_ahead = any(len(values) > len(expected[name]) for name, values in sent.items())
            excused = timed or (is_ahead and judge != side and reference.is_stuck_on_data())
            if difference := stream_difference(network, sent, expected, whole=not excused):
                yield _mismatch(difference, (side, f"{judge}, interpreted"), episode)
            wanted = {name: len(values) for name, values in reference.outputs.items()}
            if jam := _jam(network, episode, wanted):
                if jammed := jammed or side == "before":
                    notes.append(f"deadlock in the design as given: {jam}")
                else:
                    yield Mismatch(
                        len(model.rows) - 1, "(all)", (), {"before": "runs on", side: jam}
                    )


def _mismatch(difference: Difference, sides: tuple[str, str], episode: Episode | None) -> Mismatch:
    position, channel, values, _ = difference
    cycle = episode.cycles[channel][position] if episode else position
    return Mismatch(cycle, channel, (), dict(zip(sides, values, strict=True)), episode is None)
