"""Whether two networks of procs give the same streams in the interpreter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xopt.interp.outcome import Event, cover_name
from xopt.interp.procs import Runtime, TimedReceives
from xopt.interp.stimulus import Stimulus
from xopt.ir.network import Network
from xopt.ir.values import Value

Flat = Mapping[str, Sequence[int]]
_NOTHING = "nothing"
_PATIENCE = 16
"""How many times more ticks one design may need than the other to give a value."""


class Difference(NamedTuple):
    """`channel` may also be a kind of event."""

    position: int
    channel: str
    values: tuple[str, str]
    certain: bool = True
    """False where one side has done nothing yet, but is still running."""


def random_streams(network: Network, count: int, seed: int) -> dict[str, list[int]]:
    """Return `count` values for each input channel, but one for a single-value channel."""
    nodes = (node for instance in network.instances for node in instance.proc.nodes)
    channels = network.inputs.values()
    rows = Stimulus(nodes, seed).rows([channel.type for channel in channels], count)
    return {
        it.name: [row[i] for row in rows[: 1 if it.single_value else count]]
        for i, it in enumerate(channels)
    }


def _comparable(events: Iterable[Event]) -> set[Event]:
    return {Event(kind, cover_name(text) if kind == "cover" else text) for kind, text in events}


class Reference:
    """A run that can go on, with spare inputs, when another is ahead of it.

    A send that needs nothing from a receive may come before or after it, so at the end of the
    input one design may be a value short of an equal one.
    """

    def __init__(
        self,
        network: Network,
        inputs: Flat,
        spare: Flat,
        ticks: int,
        samples: TimedReceives | None = None,
    ) -> None:
        self.inputs = inputs
        self.runtime = Runtime(network, samples)
        self.runtime.feed(inputs)
        self.runtime.run(ticks)
        self.outputs, self.events = self.runtime.outputs, self._events()
        """What it had done before it used any spare input."""
        self.settled = _comparable(self.runtime.settled)
        """The events that an equal design must have too. It may hold back the others."""
        self.deadlock = self.runtime.deadlock()
        self.ticks = self.runtime.ticks
        self._spare = {
            name: it for name, it in spare.items() if not network.inputs[name].single_value
        }
        self._chances = _PATIENCE
        self._ticks = max(ticks, 16)

    def _events(self) -> set[Event]:
        return _comparable(event for _, event in self.runtime.events)

    def catch_up(self, outputs: Flat, events: Iterable[Event] = ()) -> tuple[Flat, set[Event]]:
        """Run on until it has done as much as this, or for long enough; return what it did."""
        while self._chances and not (
            all(len(it) >= len(outputs[name]) for name, it in self.runtime.outputs.items())
            and self._events().issuperset(events)
        ):
            self._chances -= 1
            self._run_on()
        return self.runtime.outputs, self._events()

    def is_stuck_on_data(self) -> bool:
        """Whether an op in a ring waits for data that no more input brings.

        An optimized design may go further: a send of `reply & 0` need not wait for the reply.
        """
        if not self.runtime.network.has_ring:
            return False
        self._run_on()
        return any(proc.waits_for_data() for proc in self.runtime.standing_still())

    def _run_on(self) -> None:
        self.runtime.feed(self._spare)
        self.runtime.run(self._ticks)


def stream_difference(
    network: Network, left: Flat, right: Flat, *, whole: bool = False
) -> Difference | None:
    """Compare as far as both go. With `whole`, the right one must go as far as the left one."""
    for name, channel in network.outputs.items():
        xs, ys = left[name], right[name]
        end = len(xs) if whole else min(len(xs), len(ys))
        for i in (i for i in range(end) if xs[i : i + 1] != ys[i : i + 1]):
            x, y = (str(Value(channel.type, it[i])) if i < len(it) else _NOTHING for it in (xs, ys))
            return Difference(i, name, (x, y))
    return None


def reference_difference(first: Reference, second: Reference) -> Difference | None:
    """Whatever one design does, the other must do too, if need be a little later.

    But where the first is stuck on data, the second may go further.
    """
    found = _shortfall(first, second)
    if not found and (found := _shortfall(second, first)):
        found = found._replace(values=found.values[::-1])
    if found and _may_be_progress(found, first) and first.is_stuck_on_data():
        return None
    return found


def _may_be_progress(found: Difference, first: Reference) -> bool:
    channel = first.runtime.network.outputs.get(found.channel)
    return found.values[0] == _NOTHING or bool(channel and channel.single_value)


def _shortfall(ahead: Reference, behind: Reference) -> Difference | None:
    network = ahead.runtime.network
    later, events = behind.catch_up(ahead.outputs, ahead.settled)
    # Spare input would change the last value of a single-value channel.
    outputs = {
        name: behind.outputs[name] if channel.single_value else later[name]
        for name, channel in network.outputs.items()
    }
    if found := stream_difference(network, ahead.outputs, outputs):
        return found
    at_rest = behind.runtime.at_rest
    slow = [
        name for name, it in outputs.items() if len(it) > len(behind.outputs[name]) and not at_rest
    ]
    found = stream_difference(network, ahead.outputs | dict.fromkeys(slow, ()), outputs, whole=True)
    for kind, text in sorted(ahead.settled - events):
        found = found or Difference(0, kind, (repr(text), _NOTHING))
    return found and found._replace(certain=at_rest)
