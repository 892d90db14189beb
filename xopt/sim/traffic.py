"""Feeds and drains the channels of a module, stalling at random.

Handshakes depend on what the design does, so they are played against the interpreter. The rows
that result are then replayed in a simulator, which must agree with it in every cycle.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from xopt.codegen.hardware import Hardware
from xopt.codegen.interface import ChannelPorts
from xopt.interp.outcome import Event
from xopt.interp.program import Clockwork
from xopt.interp.streams import Flat
from xopt.sim.simulators import port_widths
from xopt.sim.waveform import Trace

_MOOD_CYCLES = 24
"""How long a channel keeps its readiness to stall. Both long stalls and full speed find faults."""


@dataclass
class Episode:
    """The time from one reset to the next."""

    inputs: Flat
    sent: dict[str, list[int]]
    cycles: dict[str, list[int]]
    """The cycle in which each value was sent."""
    samples: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    at_rest: bool = False
    """Whether nothing more would ever have happened."""
    waiting: list[str] = field(default_factory=list)
    """The input channels that still had a value to offer."""


class Traffic:
    """`stalls` is the chance that a channel pauses in a cycle, on average."""

    def __init__(self, hardware: Hardware, stalls: float, seed: int) -> None:
        self._circuit = circuit = hardware.simulated.circuit
        self._channels = hardware.elaborated.channels
        self._clockwork = Clockwork(circuit)
        self._random, self._stalls = Random(seed), stalls
        self._rows: list[list[int]] = []
        self._events: list[tuple[Event, ...]] = []
        self._moods: list[float] = []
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

    def _pauses(self) -> list[bool]:
        random, stalls = self._random, self._stalls
        if not self._moods or len(self._rows) % _MOOD_CYCLES == 0:
            spread = min(stalls, 1 - stalls) * 0.9
            self._moods = [
                random.choice((stalls - spread, stalls, stalls + spread)) for _ in self._channels
            ]
        return [random.random() < mood for mood in self._moods]

    def play(self, inputs: Flat, cycles: int, wanted: Mapping[str, int] | None = None) -> Episode:
        """Reset, then run for `cycles`. With `wanted`, stop at rest or soon after those values."""
        streams = [it for it in self._channels if it.valid]
        queues = {
            it.data: deque(inputs[it.channel.name])
            for it in streams
            if it.channel.direction == "in"
        }
        outputs = [it for it in self._channels if it.channel.direction == "out"]
        names = [it.channel.name for it in outputs]
        episode = Episode(inputs, {name: [] for name in names}, {name: [] for name in names})
        constants = {
            it.data: [0, *it.channel.initial, *inputs[it.channel.name]][-1]
            for it in self._channels
            if it.channel.direction == "in" and not it.valid
        }
        if self._circuit.reset:
            self._step(constants, resetting=True)
        offered: set[str] = set()
        idle = grace = 0
        for _ in range(cycles):
            ports, state = dict(constants), self._clockwork.state
            pauses = [it and idle < _MOOD_CYCLES for it in self._pauses()]
            for it, pause in zip(self._channels, pauses, strict=True):
                if it.data in queues:
                    noise = self._random.getrandbits(it.channel.type.width)
                    offered |= {it.data} if queues[it.data] and not pause else set()
                    ports[it.data] = queues[it.data][0] if it.data in offered else noise
                    ports[it.valid or ""] = int(it.data in offered)
                elif it.ready:
                    ports[it.ready] = int(not pause)
            shown = self._step(ports)
            moved = [it for it in streams if shown[it.valid] and _is_ready(it, shown)]
            for it in moved:
                if it.data in queues:
                    offered.remove(it.data)
                    queues[it.data].popleft()
                else:
                    episode.sent[it.channel.name].append(shown[it.data])
                    episode.cycles[it.channel.name].append(len(self._rows) - 1)
            for key in (key for key in self._samples if shown[key] & 1):
                episode.samples.setdefault((key[1], key[2]), []).append(shown[key] >> 1)
            idle = 0 if moved or self._clockwork.state != state else idle + 1
            episode.at_rest = idle > 0 and not any(pauses)
            if wanted is not None:
                enough = all(
                    len(episode.sent[it.channel.name]) >= wanted[it.channel.name]
                    for it in outputs
                    if it.valid
                )
                if episode.at_rest or (grace := grace + enough) > 4 * _MOOD_CYCLES:
                    break
        for it in (it for it in outputs if not it.valid and self._rows):
            episode.sent[it.channel.name] = self.trace.column(it.data)[-1:]
        episode.waiting = [it.channel.name for it in streams if queues.get(it.data)]
        return episode


def _is_ready(ports: ChannelPorts, shown: Mapping[object, int]) -> int:
    return shown.get(ports.ready or ("ready", ports.channel.name), 1)
