"""Runs a network of procs on unbounded queues, in the order that `ir/order.py` promises."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from xopt import limits
from xopt.errors import XoptError
from xopt.interp.activations import Activations
from xopt.interp.outcome import Event
from xopt.ir.entities import predicate_of
from xopt.ir.network import Instance, Network
from xopt.ir.node import Node
from xopt.ir.package import Design, as_package
from xopt.ir.values import Nested, Value, format_channels

Streams = Mapping[str, Iterable[Value | Nested]]
TimedReceives = Mapping[tuple[str, str], Iterable[int]]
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


def evaluate_procs(package: Design, inputs: Streams, ticks: int | None = None) -> ProcRun:
    """Run the top proc and its network for `ticks` ticks, or else until nothing more happens.

    In a tick, each proc completes one activation unless it has to wait for a channel.
    """
    package = as_package(package)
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

    def __init__(self, network: Network, samples: TimedReceives | None = None) -> None:
        self.network = network
        self.ticks = 0
        self.at_rest = False
        self.events: list[Moment] = []
        self.settled: set[Event] = set()
        """The events of activations that have ended."""
        self._unsettled: dict[Instance, set[Event]] = {it: set() for it in network.instances}
        self._queues = {
            it: deque(it.initial, 1 if it.single_value else None) for it in network.channels
        }
        self._samples = None if samples is None else {k: deque(v) for k, v in samples.items()}
        self._running = {it: Activations(it.proc, in_line=it.in_line) for it in network.instances}
        self._changes = 0
        self._moved: set[Instance] = set()

    @property
    def outputs(self) -> dict[str, list[int]]:
        return {name: list(self._queues[it]) for name, it in self.network.outputs.items()}

    def feed(self, streams: Mapping[str, Sequence[int]]) -> None:
        for name, channel in self.network.inputs.items():
            self._queues[channel].extend(streams.get(name, ()))
        self.at_rest = False
        self._moved.clear()

    def run(self, ticks: int) -> None:
        for _ in range(ticks):
            if self.at_rest:
                return
            start, pending = self._changes, list(self._running)
            while pending:
                before = self._changes
                waiting = [it for it in pending if not self._take_turn(it)]
                pending = waiting if self._changes > before else []
            self.ticks += 1
            self.at_rest = self._changes == start

    def deadlock(self) -> str | None:
        """Describe a ring of procs that wait on each other, unless all input was used up."""
        inputs = [it for it in self.network.inputs.values() if not it.single_value]
        if inputs and not any(self._queues[channel] for channel in inputs):
            return None
        stuck = {
            instance: sorted(map(instance.channel, proc.blocked), key=lambda it: it.name)
            for instance, proc in self._running.items()
            if proc.blocked
        }
        # A proc may yet go on if it waits for the outside, or for a proc that may.
        while freed := [
            instance
            for instance, channels in stuck.items()
            if not all(stuck.keys() & it.users["send"] for it in channels)
        ]:
            for instance in freed:
                del stuck[instance]
        if not stuck:
            return None
        path, instance = [], next(iter(stuck))
        while instance not in path:
            path.append(instance)
            (instance,) = stuck[instance][0].users["send"]
        ring = path[path.index(instance) :]
        return ", ".join(f"`{it.name}` waits on `{stuck[it][0].name}`" for it in ring)

    def standing_still(self) -> list[Activations]:
        """Return the procs that have ended no activation since the last `feed`."""
        return [proc for instance, proc in self._running.items() if instance not in self._moved]

    def _take_turn(self, instance: Instance) -> bool:
        """Run a proc as far as it can go, and say whether it finished its activation."""
        proc, transfer = self._running[instance], partial(self._transfer, instance)
        while True:
            while proc.advance(transfer) and proc.blocked:
                pass
            # Samples of its own sends come last and together, so that no order of lines shows.
            due = set(proc.blocked)
            if not due or not proc.advance(
                lambda op: op in due and transfer(op, looks_back=True)  # noqa: B023
            ):
                break
        self.events += [Moment(self.ticks, event) for event in proc.program.events]
        self._unsettled[instance].update(proc.program.events)
        proc.program.events.clear()
        if not proc.blocked:
            self.settled |= self._unsettled[instance]
            self._unsettled[instance].clear()
            self._changes += proc.finish()
            self._moved.add(instance)
        return not proc.blocked

    def _transfer(self, instance: Instance, op: Node, *, looks_back: bool = False) -> bool:
        """Carry out a send or receive, unless it has to wait.

        A proc samples a channel on which it sends itself only with `looks_back`.
        """
        channel, predicate = instance.channel(op), predicate_of(op)
        queue, program = self._queues[channel], self._running[instance].program
        program[op] = 0
        if predicate and not program[predicate]:
            return True
        if op.op == "send":
            value = program[op.operands[1]]
            self._changes += not (channel.single_value and value in queue)
            queue.append(value)
            return True
        blocking = op.blocking
        if not looks_back and instance in channel.users["send"] and instance.is_sampling(op):
            return False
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
