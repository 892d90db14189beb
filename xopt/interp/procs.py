"""Runs a network of procs on unbounded queues, each proc in the order of its nodes, as XLS does."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xopt import limits
from xopt.errors import XoptError
from xopt.interp.outcome import Event
from xopt.interp.program import Program
from xopt.ir.network import IO, Channel, Instance, Network
from xopt.ir.node import Node
from xopt.ir.package import Package, predicate_of
from xopt.ir.values import Nested, Value, format_channels

Streams = Mapping[str, Iterable[Value | Nested]]
Samples = Mapping[tuple[str, str], Iterable[int]]
"""What the receives that depend on timing gave, in turn, by instance and channel."""


class Moment(NamedTuple):
    """An event, and the tick or cycle in which it happened."""

    time: int
    event: Event


@dataclass(frozen=True)
class ProcRun:
    """What a network of procs did. `str` writes its outputs as a channel file."""

    outputs: dict[str, list[Value]]
    events: tuple[Moment, ...]
    ticks: int
    deadlock: str | None = None
    """Who waits on which channel, if the procs came to wait on each other while input remained."""

    def __str__(self) -> str:
        return format_channels(self.outputs)


def evaluate_procs(package: Package, inputs: Streams, ticks: int | None = None) -> ProcRun:
    """Run the top proc and its network for `ticks` ticks, or else until nothing more happens.

    In a tick, each proc completes one activation unless it has to wait for a channel.
    """
    network = Network(package, package.proc(), foreign=True)
    runtime = Runtime(network)
    runtime.feed(typed_streams(network, inputs))
    runtime.run(limits.TICKS if ticks is None else ticks)
    if ticks is None and not runtime.at_rest:
        cause = f"the procs are still running after {limits.TICKS} ticks; give --ticks"
        raise XoptError(cause, network.top.locate())
    outputs = to_values(network, runtime.outputs)
    return ProcRun(outputs, tuple(runtime.events), runtime.ticks, runtime.deadlock())


def typed_streams(network: Network, streams: Streams) -> dict[str, list[int]]:
    typed: dict[str, list[int]] = {name: [] for name in network.inputs}
    for name, values in streams.items():
        if name not in typed:
            raise XoptError(f"there is no input channel `{name}`; use {', '.join(typed) or 'none'}")
        type_ = network.inputs[name].type
        typed[name] = [Value.of(type_, value).bits for value in values]
    return typed


def to_values(network: Network, streams: Mapping[str, Sequence[int]]) -> dict[str, list[Value]]:
    types = {channel.name: channel.type for channel in network.channels}
    return {name: [Value(types[name], it) for it in stream] for name, stream in streams.items()}


class Runtime:
    """With `samples`, the receives that depend on timing repeat what they gave in hardware."""

    def __init__(self, network: Network, samples: Samples | None = None) -> None:
        self.network = network
        self.ticks = 0
        self.at_rest = False
        self.events: list[Moment] = []
        self._queues = {
            it: deque(it.initial, 1 if it.single_value else None) for it in network.channels
        }
        self._samples = None if samples is None else {k: deque(v) for k, v in samples.items()}
        self._running = {it: self._activations(it) for it in network.instances}
        self._waiting: dict[Instance, Channel] = {}
        self._changes = 0

    @property
    def outputs(self) -> dict[str, list[int]]:
        return {name: list(self._queues[it]) for name, it in self.network.outputs.items()}

    def feed(self, streams: Mapping[str, Sequence[int]]) -> None:
        for name, channel in self.network.inputs.items():
            self._queues[channel].extend(streams.get(name, ()))
        self.at_rest = False

    def run(self, ticks: int) -> None:
        for _ in range(ticks):
            if self.at_rest:
                return
            start, pending = self._changes, list(self._running)
            self._waiting.clear()
            while pending:
                before = self._changes
                self._waiting = {it: on for it in pending if (on := next(self._running[it]))}
                pending = list(self._waiting) if self._changes > before else []
            self.ticks += 1
            self.at_rest = self._changes == start

    def deadlock(self) -> str | None:
        """Describe a ring of procs that wait on each other, unless all input was used up."""
        inputs = [it for it in self.network.inputs.values() if not it.single_value]
        if inputs and not any(self._queues[channel] for channel in inputs):
            return None
        for instance in self._waiting:
            path: list[Instance] = []
            while instance not in path and (channel := self._waiting.get(instance)):
                path.append(instance)
                if not channel.users["send"]:
                    break
                (instance,) = channel.users["send"]
            else:
                if instance in path:
                    ring = path[path.index(instance) :]
                    waits = (f"`{it.name}` waits on `{self._waiting[it].name}`" for it in ring)
                    return ", ".join(waits)
        return None

    def _activations(self, instance: Instance) -> Iterator[Channel | None]:
        """Yield the channel that the proc waits on, or None at the end of an activation."""
        nodes = instance.proc.nodes
        program = Program(nodes)
        ends = [i for i, node in enumerate(nodes) if node.op in IO]
        segments = [
            (program.compile(nodes[start:end]), nodes[end] if end < len(nodes) else None)
            for start, end in zip([0, *ends], [*ends, len(nodes)], strict=True)
        ]
        reads = [node for node in nodes if node.op == "state_read"]
        writes = [(node, predicate_of(node)) for node in nodes if node.op == "next_value"]
        state = {element.name: element.initial.bits for element in instance.proc.state}
        while True:
            for read in reads:
                program[read] = state[read.attrs[0]]
            for steps, op in segments:
                program.run(steps)
                self.events += [Moment(self.ticks, event) for event in program.events]
                program.events.clear()
                while op and not self._communicate(instance, op, program):
                    yield instance.channel(op)
            written = {
                write.attrs[0]: program[write.operands[0]]
                for write, predicate in writes
                if not predicate or program[predicate]
            }
            self._changes += any(state[name] != value for name, value in written.items())
            state |= written
            yield None

    def _communicate(self, instance: Instance, op: Node, program: Program) -> bool:
        """Carry out a send or receive, unless it has to wait."""
        channel, predicate = instance.channel(op), predicate_of(op)
        queue = self._queues[channel]
        program[op] = 0
        if predicate and not program[predicate]:
            return True
        if op.op == "send":
            value = program[op.operands[1]]
            self._changes += not (channel.single_value and value in queue)
            queue.append(value)
            return True
        blocking = op.attrs[2]
        if self._samples is not None and instance.is_sampling(op):
            samples = self._samples.get((instance.name, channel.name))
            if not samples or (samples[0] & 1 and not channel.single_value and not queue):
                return False
            sample = samples.popleft()
            self._changes += 1
            if channel.single_value or not sample & 1:
                program[op] = sample if channel.single_value else 0
                return True
        if not queue:
            return not blocking
        self._changes += not channel.single_value
        value = queue[0] if channel.single_value else queue.popleft()
        program[op] = value if blocking else value << 1 | 1
        return True
