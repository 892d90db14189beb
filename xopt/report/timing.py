"""The timing engine's figures by node: area, arrival, slack and the critical path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xopt.codegen.hardware import Hardware
from xopt.codegen.scheduling.schedule import Schedule
from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.timing.sketch import Sketch, built_operands, sinks
from xopt.timing.words import last_bit


class Cost(NamedTuple):
    area: float
    ready: int
    """When the last bit is ready, in picoseconds from the clock's edge or the inputs."""
    slack: int


class Hop(NamedTuple):
    """A node on the critical path."""

    node: Node
    time: int | None
    """When the path leaves it. A node that synthesis merges into the next has no time."""


class Times:
    """Slack is counted against `clock_ps`, or else against the slowest path."""

    def __init__(self, entity: Entity, sketch: Sketch, clock_ps: int | None = None) -> None:
        self.entity, self.sketch, self.timing = entity, sketch, sketch.timing
        self.delay = round(self.timing.delay)
        deadline = clock_ps or self.timing.delay
        self._required = self.timing.required((it, deadline) for it in self.timing.outputs)

    def _gates(self, node: Node) -> Iterator[int]:
        bits = self.sketch.bits.get(node, ())
        return (it >> 1 for it in bits if it > 1 and self.timing.fanout[it >> 1])

    def cost(self, nodes: Sequence[Node]) -> Cost | None:
        """Return the cost of some nodes that make one value, which is that of the last."""
        timing = self.timing
        slacks = [self._required[at] - timing.arrival[at] for it in nodes for at in self._gates(it)]
        if not slacks or nodes[-1] not in self.sketch.bits:
            return None
        area = sum(timing.areas[at] for it in nodes for at in self.sketch.made.get(it, ()))
        ready = max([0.0, *(timing.arrival[at] for at in self._gates(nodes[-1]))])
        return Cost(area, round(ready), round(min(slacks)))

    def critical_path(self) -> list[Hop]:
        """Follow the slowest path of gates back from its end, and name the nodes that it leaves."""
        timing, inputs = self.timing, self.sketch.network.inputs
        gates, signals = list[int](), timing.outputs
        while signals and (gate := max(signals, key=timing.at) >> 1):
            gates.append(gate)
            signals = inputs[gate]
        position = {gate: i for i, gate in enumerate(gates)}
        hops, reached, operands = list[Hop](), 0, sinks(self.entity)
        while True:
            readers = self._through_merged(operands)
            joins = [
                (position[gate], node)
                for node in reversed(readers)  # of two ways into a sum, the deeper is the slower
                for gate in self._gates(node)
                if position.get(gate, -1) >= reached
            ]
            if not joins:
                return hops[::-1]
            reached, node = min(joins, key=lambda it: it[0])
            route = [Hop(node, round(timing.arrival[gates[reached]]))]
            while reader := readers[route[-1].node]:
                route.append(Hop(reader, None))
            hops += reversed(route)
            operands = [*built_operands(node)]

    def _through_merged(self, operands: Sequence[Node]) -> dict[Node, Node | None]:
        """Return these nodes and, below any that was merged away, its operands with that node."""
        readers: dict[Node, Node | None] = dict.fromkeys(operands)
        pending = [*readers]
        for node in (it for it in pending if it not in self.sketch.bits):
            fresh = dict.fromkeys((it for it in node.operands if it not in readers), node)
            readers |= fresh
            pending += fresh
        return readers


def owners(nodes: Sequence[Node], known: Mapping[Node, Node]) -> dict[Node, Node]:
    """Extend `known` to what only serves those nodes: each goes with its first user."""
    found = dict(known)
    for node in reversed(nodes):
        if node in found:
            found |= {it: found[node] for it in node.operands if it not in known and it.operands}
    return found


def clock_of(hardware: Hardware) -> int | None:
    """Return the clock period. That of the model `unit` is a count of ops, and no time."""
    return None if hardware.options.delay_model == "unit" else hardware.options.clock_period_ps


def timed_schedules(hardware: Hardware) -> dict[str, Schedule]:
    """Return the schedules with the delays of the finished hardware, in place of the plan's."""
    schedules = hardware.schedules
    if not schedules or hardware.options.delay_model == "unit":
        return dict(schedules)
    delays = {name: [0] * it.stages for name, it in schedules.items()}
    for copy, (entity, node) in hardware.elaborated.circuit.sources.items():
        if (stage := schedules[entity.name].stage.get(node)) is not None:
            own = delays[entity.name]
            own[stage] = max(own[stage], round(last_bit(hardware._sketch, copy)))
    timed = {name: replace(it, delays_ps=tuple(delays[name])) for name, it in schedules.items()}
    slowest = max(timed.values(), key=lambda it: max(it.delays_ps))
    if (whole := hardware.estimate.delay_ps) > max(slowest.delays_ps):
        note = f"with enables, resets and handshakes, the slowest path takes {whole} ps"
        timed[slowest.name] = replace(slowest, note="; ".join(filter(None, [slowest.note, note])))
    return timed
