"""What a network of procs means, written a second time and as plainly as can be.

An op happens once its operands, and the earlier ops on its end of its channel, have happened. An
activation ends when all of its ops have. The interpreter, the optimizer and the hardware are all
held to this.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from xopt.interp.outcome import Event, cover_name
from xopt.interp.program import Program
from xopt.ir.entities import predicate_of
from xopt.ir.network import IO, Channel, Instance, Network
from xopt.ir.node import Node

Streams = Mapping[str, Sequence[int]]
TimedReceives = Mapping[tuple[str, str], Sequence[int]]
"""What each poll, and each read of a single value, gave in turn; by instance and channel."""


@dataclass
class Activation:
    sent: dict[str, list[int]] = field(default_factory=dict)
    received: Counter[str] = field(default_factory=Counter)
    events: list[Event] = field(default_factory=list)
    is_complete: bool = False


class Model:
    """Runs each proc for `limit` activations, or as far as it gets.

    An op that depends on timing repeats its `samples`. Past their end it waits, unless there is a
    `timing` to decide: that is how two runs are made to see the same timing.

    With `in_line`, an op of a design with no ring also waits for the receives above it, as
    `ir/order.py` allows. So it makes the least progress that is promised, and without, the most.

    With `bounded`, a send also waits for room in its FIFO, which the receiver frees only at the end
    of its activation. Whatever runs under that handicap must run as hardware.
    """

    def __init__(
        self,
        network: Network,
        inputs: Streams,
        limit: int,
        *,
        samples: TimedReceives | None = None,
        timing: Random | None = None,
        in_line: bool = False,
        bounded: bool = False,
    ) -> None:
        self.inputs, self.in_line = inputs, in_line
        self.activations: dict[str, list[Activation]] = {it.name: [] for it in network.instances}
        self.samples: dict[tuple[str, str], list[int]] = defaultdict(list)
        self.streams = {it.name: [*it.initial, *inputs.get(it.name, ())] for it in network.channels}
        """All that was ever put on each channel."""
        self.full: set[str] = set()
        """The channels on which a send waits for room."""
        self._taken: Counter[str] = Counter()
        self._freed: Counter[str] = Counter()
        self._replayed = {key: deque(values) for key, values in (samples or {}).items()}
        self._timing, self._bounded = timing, bounded
        running = [self._run(it, limit) for it in network.instances]
        while sum(next(it, 0) for it in running):
            pass

    def _run(self, instance: Instance, limit: int) -> Iterator[int]:
        """Go through the nodes that are still to happen, and yield how many did. Repeat."""
        nodes, in_line = instance.proc.nodes, self.in_line and instance.in_line
        program = Program(nodes)
        steps = {node: program.compile([node]) for node in nodes}
        state = {it.name: it.initial.bits for it in instance.proc.state}
        for _ in range(limit):
            self.activations[instance.name].append(activation := Activation())
            pending, program.events = nodes, activation.events
            while pending:
                waiting: dict[Node, None] = {}
                jammed: set[tuple[str, str]] = set()
                is_behind_receive = False
                for node in pending:
                    is_ready = not waiting or waiting.keys().isdisjoint(node.operands)
                    if node.op in IO:
                        end = node.op, node.channel
                        is_ready = is_ready and end not in jammed and not is_behind_receive
                        if not is_ready or not self._move(instance, node, program):
                            jammed.add(end)
                            is_behind_receive |= in_line and node.op == "receive"
                            waiting[node] = None
                    elif not is_ready:
                        waiting[node] = None
                    elif node.op == "state_read":
                        program[node] = state[node.name]
                    else:
                        program.run(steps[node])
                yield len(pending) - len(waiting)
                pending = list(waiting)
            for write in (it for it in nodes if it.op == "next_value" and _is_on(it, program)):
                state[write.name] = program[write.operands[0]]
            self._freed += activation.received
            activation.is_complete = True
            yield 1

    def _move(self, instance: Instance, op: Node, program: Program) -> bool:
        """Carry out a send or a receive, unless it has to wait."""
        channel, activation = instance.channel(op), self.activations[instance.name][-1]
        name, stream = channel.name, self.streams[channel.name]
        program[op] = 0
        if not _is_on(op, program):
            return True
        if op.op == "send":
            if self._bounded and len(stream) - self._freed[name] >= _capacity(channel):
                self.full.add(name)
                return False
            self.full.discard(name)
            stream.append(program[op.operands[1]])
            activation.sent.setdefault(name, []).append(stream[-1])
            return True
        is_blocking, is_there = op.blocking, len(stream) > self._taken[name]
        replayed = self._replayed.get((instance.name, name))
        if is_blocking and not channel.single_value:
            hits = True
        elif replayed:
            hits = bool(replayed[0] & 1)
        elif self._timing:
            hits = is_blocking or (is_there and self._timing.random() < 0.7)
        else:
            return False
        if replayed and channel.single_value:
            program[op] = replayed[0]
        elif hits and not is_there:
            return False
        elif hits:
            value = stream[-1 if channel.single_value else self._taken[name]]
            program[op] = value if is_blocking else value << 1 | 1
            self._taken[name] += not channel.single_value
            activation.received[name] += not channel.single_value
        if channel.single_value or not is_blocking:
            self.samples[instance.name, name].append(program[op])
            if replayed:
                replayed.popleft()
        return True


def _is_on(op: Node, program: Program) -> bool:
    predicate = predicate_of(op)
    return not predicate or bool(program[predicate])


def _capacity(channel: Channel) -> float:
    if channel.direction or channel.single_value:
        return float("inf")
    return max(int(channel.options.get("fifo_depth", 2)), len(channel.initial))


def shortfall(before: Model, after: Model) -> tuple[str, str] | None:
    """Return the kind and the details of the first thing that `after` does differently, or not.

    It may get further, since an op may come to wait for less.
    """
    late = None
    for name, activations in before.activations.items():
        others = after.activations[name]
        for i, (old, new) in enumerate(zip(activations, others, strict=False)):
            where = f"in activation {i} of `{name}`"
            for channel in old.sent | new.sent:
                x, y = old.sent.get(channel, []), new.sent.get(channel, [])
                detail = f"{where}, `{channel}` gets {y}, and not {x}"
                is_short, is_long = len(y) < len(x), len(y) > len(x)
                if (
                    x[: len(y)] != y[: len(x)]
                    or (is_short and new.is_complete)
                    or (is_long and old.is_complete)
                ):
                    return "sends other values", detail
                late = late or (detail if is_short else None)
            if old.is_complete and not new.is_complete:
                late = late or f"it gets stuck {where}"
            elif old.is_complete and old.received != new.received:
                return "receives other values", f"{where}, {new.received}, and not {old.received}"
            elif old.is_complete and _events(old) != _events(new):
                return "has other events", f"{where}, {_events(new)}, and not {_events(old)}"
    return ("waits where the input does not", late) if late else None


def _events(activation: Activation) -> list[tuple[str, str]]:
    """Equal asserts may merge, and covers may be renamed."""
    asserts = {it for it in activation.events if it.kind == "assert"}
    others = [it for it in activation.events if it.kind != "assert"]
    renamed = [(kind, cover_name(text) if kind == "cover" else text) for kind, text in others]
    return sorted([*asserts, *renamed])
