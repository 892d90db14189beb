"""Streams for a network of procs.

Each goal becomes a trace in a copy of the network. The interpreter shows which of them fire, and
Z3 steers the copy's hardware, which is one machine however many procs and channels there are.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from xopt.circuits.netlist import all_of, any_of
from xopt.codegen.hardware import Hardware
from xopt.codegen.interface import Elaborated
from xopt.errors import XoptError
from xopt.interp.procs import Runtime, TimedReceives, to_values, typed_streams
from xopt.interp.streams import Flat, random_streams
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Entity, Proc
from xopt.ir.network import Network
from xopt.ir.node import Node, postorder
from xopt.sim.stimulus.feeder import Feeder
from xopt.steering.allowed import allowed_inputs, allowed_rows, premise_of
from xopt.steering.finder import Finder
from xopt.steering.goals import Goals
from xopt.steering.search import AFTERMATH, steered_runs

_MOST_RESTARTS = 8


class Run(NamedTuple):
    """Streams, and the ticks to run on them from the initial state."""

    inputs: Flat
    ticks: int


class StreamStimulus:
    def __init__(self, hardware: Hardware, network: Network, assumptions: Assumptions) -> None:
        self._hardware, self._network, self._assumptions = hardware, network, assumptions
        procs = {instance.proc.name: instance.proc for instance in network.instances}
        self.goals = Goals(procs.values())
        self._texts = {goal: f"stimulus goal {i}" for i, goal in enumerate(self.goals.open)}
        nodes = (node for proc in procs.values() for node in proc.nodes)
        self._premises = {node.text for node in nodes if assumptions.covers(node)}
        """Their messages. The hardware has other asserts too."""
        self._premise_in_procs = all_of(
            *[premise_of(proc.nodes, assumptions) for proc in procs.values()]
        )
        traced = {name: self._traced(proc) for name, proc in procs.items()}
        package = hardware.package
        entities = [
            traced.get(each.name, each) if isinstance(each, Proc) else each
            for each in package.entities
        ]
        self._package = replace(package, entities=entities, top=traced[network.top.name])
        self._watched = Network(self._package, self._package.proc(), foreign=True)
        self._finder = Finder()
        self.longest_allowed: int | None = None
        """With assumed asserts, the most steps for which `random` could keep them from firing."""

    def _traced(self, proc: Proc) -> Entity:
        start = b.after_all()
        traces = [
            b.trace(site if site.op == "send" else start, goal, self._texts[goal])
            for goal, (entity, site) in self.goals.sites.items()
            if entity is proc
        ]
        return replace(proc, nodes=postorder([*proc.nodes, *traces]))

    def given(self, inputs: Flat, ticks: int) -> Run:
        """Return the user's streams, to be run until they break an assumption."""
        run, done = self._watch(Run(inputs, ticks))
        if ticks and not done:
            raise XoptError("the given inputs break the assumptions in the first tick")
        self.goals.rule_out_constants()
        return run

    def directed(self, ticks: int, cycles: int, seed: int) -> list[Run]:
        """Return runs of about `ticks` in all. Hardware should run the first, for `cycles`."""
        plain, total = list[Run](), 0
        # A network may stop for good, or come to where every input breaks an assumption.
        for restart in range(_MOST_RESTARTS if self._network.inputs else 1):
            run, done = self._watch(
                Run(self.random(ticks - total, seed + 2 * restart), ticks - total)
            )
            plain.append(run)
            if (total := total + done) > ticks // 2:
                break
        steered: list[Run] = []
        for start, length in self._steered(plain[0].inputs):
            count = AFTERMATH if steered else max(cycles, AFTERMATH)
            inputs = {
                name: [*start[name], *plain[0].inputs[name][: 0 if channel.single_value else count]]
                for name, channel in self._network.inputs.items()
            }
            steered.append(self._watch(Run(inputs, count + length))[0])
        return steered + plain

    def random(self, count: int, seed: int) -> Flat:
        """Return random streams that meet the assumptions, as far as that can be arranged."""
        network, assumptions = self._network, self._assumptions
        values = to_values(network, random_streams(network, count, seed))
        inputs = typed_streams(network, allowed_inputs(self._package, assumptions, values))
        if not (assumptions.asserts and self._premises and inputs):
            return inputs
        feeder = Feeder(self._elaborated, [self._premise()], holds_offers=False)
        rows = [feeder.row(inputs, cycle) for cycle in range(count)]
        allowed = allowed_rows(feeder.stepper, rows, self._finder)
        self.longest_allowed = max(self.longest_allowed or 0, len(allowed))
        streams = feeder.streams(allowed)
        return {
            name: streams[name] or values[: network.inputs[name].single_value]
            for name, values in inputs.items()
        }

    def replayed(self, inputs: Flat, ticks: int, samples: TimedReceives) -> None:
        """Take note of the goals that hardware reached by timing, such as a poll that missed."""
        if self.goals.open:
            self._watch(Run(inputs, ticks), samples)

    def is_premise(self, event: tuple[str, str]) -> bool:
        return event[0] == "assert" and event[1] in self._premises

    def _watch(self, run: Run, samples: TimedReceives | None = None) -> tuple[Run, int]:
        """Return the run up to the first premise that fails, and the ticks that it then takes."""
        runtime = Runtime(self._watched, samples)
        runtime.feed(run.inputs)
        runtime.run(run.ticks)
        end = min((at for at, event in runtime.events if self.is_premise(event)), default=run.ticks)
        texts = {event.text for time, event in runtime.events if time < end}
        self.goals.reach(goal for goal, text in self._texts.items() if text in texts)
        return run._replace(ticks=end), min(end, runtime.ticks)

    @cached_property
    def _elaborated(self) -> Elaborated:
        """The copy's hardware, if possible with no flops between Z3's choices and their effects."""
        hardware = self._hardware
        options = replace(
            hardware.options,
            pipeline_stages=max(schedule.stages for schedule in hardware.schedules.values()),
            generator=None,
            clock_period_ps=None,
            clock_margin_percent=0,
            split_ops=False,
        )
        copy = partial(Hardware, self._package, target=hardware.target)
        with suppress(XoptError):  # a ring may need its flops
            return copy(options=replace(options, flop_inputs=False, flop_outputs=False)).elaborated
        return copy(options=options).elaborated

    def _premise(self) -> Node:
        effects = self._elaborated.circuit.effects
        own = (node for node in effects if self.is_premise((node.op, node.text)))
        return premise_of(own, self._assumptions)

    def _steered(self, random: Flat) -> Iterator[tuple[Flat, int]]:
        """Yield streams that lead to goals, each with the cycles that this takes."""
        finder = Finder()
        self.goals.rule_out_constants()
        self.goals.rule_out_by_solver(finder, self._premise_in_procs)
        self.goals.start_steering()
        if not self.goals.open or not random:
            return
        fires: dict[str, list[Node]] = {}
        for trace in (node for node in self._elaborated.circuit.effects if node.op == "trace"):
            fires.setdefault(trace.text, []).append(trace.operands[1])
        goals = [any_of(*fires.get(self._texts[goal], ())) for goal in self.goals.open]
        feeder = Feeder(self._elaborated, [self._premise(), *goals], holds_offers=True)
        for rows in steered_runs(feeder.stepper, partial(feeder.row, random), finder):
            yield feeder.streams(rows), len(rows)
