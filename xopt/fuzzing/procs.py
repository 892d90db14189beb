"""What must hold of any network of procs. Each tool is held to the model."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from random import Random

from xopt.circuits.wiring import CombinationalLoop
from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, FLOP_KINDS
from xopt.fuzzing.clocked import check_equivalent, looped
from xopt.fuzzing.model import Model, Streams, shortfall
from xopt.fuzzing.subject import COMMON_CHECKS, FailedError, Subject, random_pipeline
from xopt.fuzzing.verilog import CYCLES, check_back_ends
from xopt.interp.outcome import Event
from xopt.interp.procs import evaluate_procs, to_values
from xopt.interp.streams import random_streams
from xopt.ir.network import IO, Network
from xopt.ir.package import Package
from xopt.sim.traffic import Episode, Traffic

_VALUES, _CYCLES = 48, 96
_MARGIN = 8
"""By how many values the model may pass hardware that has stopped, where it is not exact."""


def _network(package: Package) -> Network:
    return Network(package, package.proc(), foreign=True)


class ProcSubject(Subject):
    @cached_property
    def network(self) -> Network:
        return _network(self.package)

    @cached_property
    def inputs(self) -> Streams:
        """They last for longer than any hardware runs."""
        return random_streams(self.network, 2 * _CYCLES, self.seed)

    @cached_property
    def scarce_inputs(self) -> list[Streams]:
        """In each of these, one input runs dry first. That shows what waits for it."""
        random = Random(self.seed)
        return [
            {
                name: random.sample(
                    values, min(len(values), random.randrange(3) if name == dry else 6)
                )
                for name, values in self.inputs.items()
            }
            for dry in self.inputs
        ]

    @cached_property
    def runs(self) -> list[Model]:
        """A long run, and the short ones with the least progress and with the most."""
        plenty = {name: values[:_VALUES] for name, values in self.inputs.items()}
        cases = [(plenty, True), *product(self.scarce_inputs, (True, False))]
        return [
            Model(self.network, inputs, _VALUES, timing=Random(self.seed), in_line=in_line)
            for inputs, in_line in cases
        ]

    def check_same(self, what: str, other: Package) -> None:
        network = _network(other)
        # Under a rare predicate, no run would show it.
        for instance, op, channel in _ops(network) - _ops(self.network):
            detail = f"`{instance}` has one more {op} on `{channel}`"
            raise FailedError(f"the {what} design repeats a {op}", detail)
        for before in self.runs:
            after = Model(
                network, before.inputs, _VALUES, samples=before.samples, in_line=before.in_line
            )
            if found := shortfall(before, after):
                raise FailedError(f"the {what} design {found[0]}", found[1])

    def build(self, package: Package, stages: int) -> Hardware:
        """But for the stages, the flags are the same for all hardware of this design."""
        random = Random(f"hardware {self.seed}")
        options = replace(
            random_pipeline(random, stages),
            worst_case_throughput=random.choice((None, None, 2, 0)),
            flop_inputs_kind=random.choice(FLOP_KINDS),
            flop_outputs_kind=random.choice(FLOP_KINDS),
            flop_single_value_channels=random.random() < 0.5,
            idle_in_reset=random.random() < 0.3,
        )
        return Hardware(package, target=self.target, options=options)

    @cached_property
    def is_buildable(self) -> bool:
        """FIFOs that pass valid or ready straight through can close a loop in the input itself."""
        try:
            hints = self.build(self.package, 1).elaborated.hints
        except CombinationalLoop:
            inner = (it.options for it in self.network.channels if not it.direction)
            if any(it.keys() & {"bypass", "register_push_outputs"} for it in inner):
                return False
            raise
        return not (hints and hints.loops)  # with more stages, some state may close that loop


def _ops(network: Network) -> Counter[tuple[str, str, str]]:
    ops = ((it, op) for it in network.instances for op in it.proc.nodes if op.op in IO)
    return Counter((it.name, op.op, it.channel(op).name) for it, op in ops)


def _interpreter(subject: ProcSubject) -> None:
    """Where timing plays no part, it sends exactly what the model does."""
    network = subject.network
    for model in (it for it in subject.runs if it.in_line and not network.timing_dependent):
        result = evaluate_procs(subject.package, to_values(network, model.inputs), _VALUES)
        ran_out = result.ticks < _VALUES and all(
            len(it) < _VALUES for it in model.activations.values()
        )
        for name, values in result.outputs.items():
            found, wanted = [it.bits for it in values], model.streams[name]
            if _differ(found, wanted) or (ran_out and len(found) != len(wanted)):
                detail = f"`{name}` gets {found}, and not {wanted}, on {model.inputs}"
                raise FailedError("the interpreter differs from the model", detail)


def _differ(left: Sequence[object], right: Sequence[object]) -> bool:
    """Compare as far as both go."""
    return any(x != y for x, y in zip(left, right, strict=False))


def _hardware(subject: ProcSubject) -> None:
    """The input and the result each run in one stage, and then in more, under stalls."""
    random, scarce = Random(f"stalls {subject.seed}"), subject.scarce_inputs
    for what, stages, package in _builds(subject, random) if subject.is_buildable else ():
        try:
            hardware = subject.build(package, stages)
        except CombinationalLoop as loop:
            raise looped(f"the hardware of the {what}", loop) from None
        traffic = Traffic(hardware, random.choice((0.0, 0.3, 0.3, 0.6)), subject.seed)
        for inputs in (subject.inputs, *random.sample(scarce, min(len(scarce), 2))):
            start = len(traffic.trace.events)
            episode = traffic.play(inputs, _CYCLES, dict.fromkeys(subject.network.outputs, _CYCLES))
            events = [event for cycle in traffic.trace.events[start + 1 :] for event in cycle]
            if found := _wrong_values(subject, episode, events) or _deadlock(subject, episode):
                changed = sorted(vars(hardware.options).items() - vars(DEFAULTS).items())
                options = ", ".join(f"{key}={value!r}" for key, value in changed)
                detail = f"{found[1]}\nfor the {what}, with {options}"
                detail += "" if inputs is subject.inputs else f"\non {inputs}"
                raise FailedError(f"the hardware {found[0]}", detail)


def _builds(subject: ProcSubject, random: Random) -> Iterator[tuple[str, int, Package]]:
    yield "input", 1, subject.package
    yield "input", random.randint(2, 5), subject.package
    yield "output", 1, subject.after
    yield "output", random.randint(2, 5), subject.after


def _wrong_values(
    subject: ProcSubject, episode: Episode, events: Sequence[Event]
) -> tuple[str, str] | None:
    """The model sees the timing that the hardware saw."""
    network = subject.network
    model = Model(network, episode.inputs, _CYCLES, samples=episode.samples)
    for name, values in episode.sent.items():
        if not network.outputs[name].single_value and _differ(values, model.streams[name]):
            wanted = model.streams[name][: len(values)]
            return "sends other values", f"`{name}` gets {values}, and not {wanted}"
    printed = _traces(network, events)
    modelled = (it for run in model.activations.values() for each in run for it in each.events)
    for start, wanted_lines in _traces(network, list(modelled)).items():
        if _differ(printed[start], wanted_lines):
            return "prints other traces", f"{printed[start]}, and not {wanted_lines}"
    return None


def _traces(network: Network, events: Sequence[Event]) -> Mapping[str, list[str]]:
    """Return the lines of each trace that can be told from the others by how it starts."""
    nodes = (node for it in network.instances for node in it.proc.nodes if node.op == "trace")
    starts = [node.text.partition("{")[0] for node in nodes]
    lines = [text for kind, text in events if kind == "trace"]
    return {
        start: [it for it in lines if it.startswith(start)]
        for start in starts
        if sum(it.startswith(start) or start.startswith(it) for it in starts) == 1
    }


def _deadlock(subject: ProcSubject, episode: Episode) -> tuple[str, str] | None:
    """It is no fault if the design deadlocks by itself, or because its FIFOs are too shallow."""
    if not episode.at_rest:
        return None
    network, timing = subject.network, Random(subject.seed)
    model = Model(
        network,
        episode.inputs,
        _CYCLES,
        samples=episode.samples,
        timing=timing,
        in_line=True,
        bounded=True,
    )
    # A full FIFO holds up its whole stage, and with it ops that the model lets go ahead.
    margin = _MARGIN if network.timing_dependent or model.full else 1
    for name, values in episode.sent.items():
        is_stream = not network.outputs[name].single_value
        if is_stream and len(model.streams[name]) >= len(values) + margin:
            return "deadlocks", f"it stops for good after {len(values)} values on `{name}`"
    return None


def _verilog(subject: ProcSubject) -> None:
    if subject.is_buildable:
        stages = Random(f"verilog {subject.seed}").randint(1, 3)
        traffic = Traffic(hardware := subject.build(subject.either, stages), 0.3, subject.seed)
        for cycles in (CYCLES // 4, CYCLES):  # a reset comes before each
            traffic.play(subject.inputs, cycles)
        check_back_ends(hardware, traffic.trace)


PROC_CHECKS: dict[str, Callable[[ProcSubject], None]] = {
    **COMMON_CHECKS,
    "interpreter": _interpreter,
    "equivalence": check_equivalent,
    "hardware": _hardware,
    "verilog": _verilog,
}
