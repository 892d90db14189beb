"""Feeds and drains the channels of a module, stalling at random.

Handshakes depend on what the design does, so they are played against the interpreter. The rows
that result are then replayed in a simulator, which must agree with it in every cycle.
"""

from collections import deque
from collections.abc import Container, Mapping
from random import Random

from xopt.codegen.hardware import Hardware
from xopt.codegen.interface import ChannelPorts, Elaborated
from xopt.interp.outcome import Event
from xopt.interp.program import Clockwork
from xopt.interp.streams import Flat
from xopt.sim.rams import RamModel
from xopt.sim.simulators import port_widths
from xopt.sim.waveform import Trace

_MOOD_CYCLES = 24
"""How long a channel keeps its readiness to stall. Both long stalls and full speed find faults."""


class Episode:
    """What passes on the channels from one reset to the next."""

    def __init__(self, design: Elaborated, inputs: Flat, ram_seed: int | None = None) -> None:
        channels = design.channels
        self._rams = [RamModel(it, ram_seed) for it in design.rams]
        self._requests = [name for it in design.rams for name in it.ram.requests]
        answers = {name: it for ram in self._rams for name, it in ram.streams.items()}
        self.inputs = {name: list(values) for name, values in inputs.items()} | answers
        """What a RAM answers takes the place of what was given for its channels."""
        self._sinks = {it.channel.name: it for it in channels if it.channel.direction == "out"}
        sources = [it for it in channels if it.channel.direction == "in"]
        self._queues = {it: deque(inputs[it.channel.name]) for it in sources if it.valid}
        self._offering: set[ChannelPorts] = set()
        self._before: Mapping[object, int] = {}
        self.constants = {
            it.data: [0, *it.channel.initial, *inputs[it.channel.name]][-1]
            for it in sources
            if not it.valid
        }
        self.sent: dict[str, list[int]] = {it: [] for it in (*self._sinks, *self._requests)}
        self.cycles: dict[str, list[int]] = {name: [] for name in self.sent}
        """The cycle in which each value was sent."""
        self.samples: dict[tuple[str, str], list[int]] = {}
        self.at_rest = False
        """Whether nothing more would ever have happened."""

    @property
    def has_input_left(self) -> bool:
        return any(self._queues.values())

    def has_sent(self, wanted: Mapping[str, int]) -> bool:
        streams = (name for name, it in self._sinks.items() if it.valid)
        return all(len(self.sent[name]) >= wanted[name] for name in (*streams, *self._requests))

    def drive(self, paused: Container[ChannelPorts], random: Random) -> dict[str, int]:
        """Return the inputs of a cycle. An offer stands until it is taken; other data is noise."""
        ports = self.constants | {
            it.ready: int(it not in paused) for it in self._sinks.values() if it.ready
        }
        for it, queue in self._queues.items():
            noise = random.getrandbits(it.channel.type.width)
            if queue and it not in paused:
                self._offering.add(it)
            ports[it.data] = queue[0] if it in self._offering else noise
            ports[it.valid or ""] = int(it in self._offering)
        for ram in self._rams:
            ports |= ram.drive(random)
        return ports

    def observe(self, shown: Mapping[object, int], cycle: int) -> bool:
        """Take note of a cycle's handshakes, and return whether there was any."""
        taken = [it for it in self._offering if _is_ready(it, shown)]
        for it in taken:
            self._offering.remove(it)
            self._queues[it].popleft()
        moved = bool(taken)
        for name, it in self._sinks.items():
            if not it.valid:
                sending = shown if it.flop == "none" else self._before
                if not it.is_wire or sending.get(("sent", name)):
                    self.sent[name] = [shown[it.data]]
            elif shown[it.valid] and _is_ready(it, shown):
                self.sent[name].append(shown[it.data])
                self.cycles[name].append(cycle)
                moved = True
        for name in (name for name in self._requests if shown["request", name] & 1):
            self.sent[name].append(shown["request", name] >> 1)
            self.cycles[name].append(cycle)
            moved = True
        for ram in self._rams:
            ram.observe(shown)
        self._before = shown
        return moved


class Traffic:
    """`stalls` is the chance that a channel pauses in a cycle, on average.

    RAMs start with zeros, or with random words if there is a `ram_seed`.
    """

    def __init__(
        self, hardware: Hardware, stalls: float, seed: int, ram_seed: int | None = None
    ) -> None:
        self._design, self._ram_seed = hardware.elaborated, ram_seed
        self._circuit = circuit = hardware.simulated.circuit
        self._channels = hardware.elaborated.channels
        self._clockwork = Clockwork(circuit)
        self._random, self._stalls = Random(seed), stalls
        self._rows: list[list[int]] = []
        self._events: list[tuple[Event, ...]] = []
        self._moods: dict[ChannelPorts, float] = {}
        self._samples = sorted(key for key in circuit.probes if key[0] == "sample")

    @property
    def trace(self) -> Trace:
        return Trace(port_widths(self._circuit), self._rows, self._events)

    def _step(self, ports: Mapping[str, int], *, resetting: bool = False) -> dict[object, int]:
        circuit = self._circuit
        if circuit.reset:
            ports = {**ports, circuit.reset.port: int(resetting != circuit.reset.active_low)}
        row = [ports.get(name, 0) for name in circuit.inputs]
        shown, events = self._clockwork.cycle(row)
        self._rows.append(row + shown[: len(circuit.outputs)])
        self._events.append(events)
        return dict(
            zip((*circuit.inputs, *circuit.outputs, *circuit.probes), row + shown, strict=True)
        )

    def _paused(self) -> set[ChannelPorts]:
        random, stalls = self._random, self._stalls
        if not self._moods or len(self._rows) % _MOOD_CYCLES == 0:
            spread = min(stalls, 1 - stalls) * 0.9
            moods = (stalls - spread, stalls, stalls + spread)
            self._moods = {it: random.choice(moods) for it in self._channels}
        return {it for it, mood in self._moods.items() if random.random() < mood}

    def play(
        self,
        inputs: Flat,
        cycles: int,
        wanted: Mapping[str, int] | None = None,
        *,
        to_rest: bool = False,
    ) -> Episode:
        """Reset, then run for `cycles`. With `wanted`, stop at rest or soon after those values."""
        episode = Episode(self._design, inputs, self._ram_seed)
        if self._circuit.reset:
            self._step(episode.constants, resetting=True)
        quiet = grace = 0
        for _ in range(cycles):
            state, paused = self._clockwork.state, self._paused()
            if quiet % _MOOD_CYCLES == _MOOD_CYCLES - 1:  # only a cycle with no pause shows rest
                paused.clear()
            shown = self._step(episode.drive(paused, self._random))
            for key in (key for key in self._samples if shown[key] & 1):
                episode.samples.setdefault((key[1], key[2]), []).append(shown[key] >> 1)
            quiet = 0 if episode.observe(shown, len(self._rows) - 1) else quiet + 1
            is_still = quiet > 0 and self._clockwork.state == state
            episode.at_rest = is_still and (episode.at_rest or not paused)
            grace += wanted is not None and episode.has_sent(wanted)
            if (episode.at_rest and (to_rest or wanted is not None)) or grace > 4 * _MOOD_CYCLES:
                break
        return episode


def _is_ready(ports: ChannelPorts, shown: Mapping[object, int]) -> int:
    return shown.get(ports.ready or ("ready", ports.channel.name), 1)
