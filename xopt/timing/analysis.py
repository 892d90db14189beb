"""Static timing of a network: arrival times, required times, slack and fan-out, gate by gate."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import repeat
from math import exp, inf, log2

from xopt.gates.network import LONG_AGO, GateNetwork, Signal
from xopt.timing.library import Library

_NEARLY_CRITICAL = 0.25
"""The slack, as a share of the longest path, within which a gate may be sized up."""
_UNBUFFERED = 8
"""The load that a gate drives by itself."""
_PIN_LOADS = {"xor": (2, 2), "mux": (2, 1, 1)}
"""A pin that is needed both plain and inverted counts twice."""


class Timing:
    """Only what the `outputs` depend on counts. The lists are indexed by gate."""

    def __init__(self, network: GateNetwork, outputs: Sequence[Signal], library: Library) -> None:
        self.network, self.outputs, self.library = network, outputs, library
        self.fanout: list[int] = []
        self._pins: list[int] = []
        self.areas: list[float] = []
        self.own: list[float] = []
        """From a gate's latest input to its output, with no load."""
        self.load: list[float] = []
        """What driving its readers adds."""
        self.arrival: list[float] = []
        """When its readers see it."""
        self._runs: dict[Signal, float] = {}
        """When a run of ANDs would be ready, once it is balanced."""
        self._extend()
        self.live = self._count_readers()
        self._time(self.live)
        self.area = sum(self.areas)
        self.delay = max([0.0, *(self.arrival[it >> 1] for it in outputs)])

    def _extend(self) -> None:
        """Give each list a copy that has room for all the network's gates."""
        room = [0] * (len(self.network.kinds) - len(self.fanout))
        self.fanout, self._pins = self.fanout + room, self._pins + room
        self.areas, self.own, self.load = self.areas + room, self.own + room, self.load + room
        self.arrival, self._runs = self.arrival + [LONG_AGO] * len(room), dict(self._runs)

    def _reads(self, gate: int) -> Iterable[tuple[Signal, int]]:
        loads = _PIN_LOADS.get(self.network.kinds[gate]) or repeat(1)
        return zip(self.network.inputs[gate], loads, strict=False)

    def _count_readers(self) -> list[int]:
        fanout, pins, live = self.fanout, self._pins, []
        for signal in self.outputs:
            fanout[signal >> 1] += 1
        kinds, inputs = self.network.kinds, self.network.inputs
        for gate in range(len(fanout) - 1, 0, -1):
            if fanout[gate]:
                live.append(gate)
                for signal in inputs[gate]:
                    fanout[signal >> 1] += 1
                    pins[signal >> 1] += 1
                if kinds[gate] in _PIN_LOADS:
                    for signal, load in self._reads(gate):
                        pins[signal >> 1] += load - 1
        return live[::-1]

    def swapped(self, swaps: Mapping[int, int]) -> tuple[Timing, set[int]]:
        """Return the timing if these gates gave way to those, and the gates that this touches.

        Only they are timed anew, so it is quick, and `delay` stays what it was.
        """
        trial, touched, wires = copy(self), set[int](), dict[int, int]()
        trial._extend()

        def count(reads: Iterable[tuple[Signal, int]], step: int) -> None:
            pending = list(reads)
            for signal, load in pending:
                touched.add(gate := signal >> 1)
                trial.fanout[gate] += step
                trial._pins[gate] += step * load
                if trial.fanout[gate] == (step > 0):  # it has come alive, or died
                    pending += [(2 * wires[gate], 0)] if gate in wires else trial._reads(gate)

        for old, new in swaps.items():
            if trial.fanout[old]:
                count([(2 * new, 0)], +1)
                wires[old] = new
                count(trial._reads(old), -1)
        for gate in touched | wires.keys():
            trial.areas[gate] = 0.0
            trial._runs.pop(2 * gate, None)
        trial._time(sorted(it for it in touched - wires.keys() if it and trial.fanout[it]))
        trial.area = sum(trial.areas)
        return trial, touched

    def _time(self, gates: Iterable[int]) -> None:
        network, prices = self.network, self.library.prices
        kinds, inputs, fanout, arrival = network.kinds, network.inputs, self.fanout, self.arrival
        fork, spread, level, link = (prices[it] for it in ("fork", "fanout", "and", "chain"))
        buffer = prices["buffer"].delay if "buffer" in prices else 0.0
        runs = self._runs
        for gate in gates:
            kind, readers = kinds[gate], fanout[gate]
            if kind == "and":
                (x, y), (area, delay) = inputs[gate], level
                at_x, at_y = arrival[x >> 1], arrival[y >> 1]
                latest, start = (x, at_x) if at_x >= at_y else (y, at_y)
                if readers == 1 or latest in runs:
                    first, second = runs.get(x, at_x), runs.get(y, at_y)
                    apart = abs(first - second) / delay
                    balanced = max(first, second) + delay * log2(1 + 2**-apart)
                    if latest in runs:
                        delay = max(balanced - start, link.delay)
                    if readers == 1:
                        runs[2 * gate] = balanced
            elif kind == "input":
                area, start, delay = 0.0, network.times[gate], 0.0
            else:
                area, delay = network.boxes[gate] if kind == "box" else prices[kind]
                start = max([arrival[it >> 1] for it in inputs[gate]], default=0.0)
            if gate in network.drives:
                self.load[gate] = network.drives[gate]
            elif readers > 1:
                self.load[gate] = fork.delay + spread.delay * log2(readers)
                area += fork.area + spread.area * (readers - 1)
                if self._pins[gate] > _UNBUFFERED:
                    self.load[gate] += buffer * log2(self._pins[gate] / _UNBUFFERED)
            self.own[gate], self.areas[gate] = delay, area
            arrival[gate] = start + delay + self.load[gate]

    @cached_property
    def sized_area(self) -> float:
        """The area once synthesis has sized up and duplicated the gates that have little slack."""
        required = self.required((it, self.delay) for it in self.outputs)
        near = _NEARLY_CRITICAL * self.delay + 1
        critical = sum(
            self.areas[it] * max(1 - (required[it] - self.arrival[it]) / near, 0)
            for it in self.live
        )
        return self.area + self.library.sizing * critical

    def at(self, signal: Signal) -> float:
        return self.arrival[signal >> 1]

    def required(self, deadlines: Iterable[tuple[Signal, float]]) -> list[float]:
        """Return by when each gate's readers must see it. Slack is that less its arrival."""
        required = [inf] * len(self.fanout)
        for signal, time in deadlines:
            required[signal >> 1] = min(required[signal >> 1], time)
        self.push_back(required, self.live)
        return required

    def push_back(self, required: list[float], gates: Sequence[int]) -> None:
        """Hand the required times of these gates, which are in order, on to their inputs."""
        inputs, own, load = self.network.inputs, self.own, self.load
        for gate in reversed(gates):
            time = required[gate] - load[gate] - own[gate]
            for signal in inputs[gate]:
                if time < required[signal >> 1]:
                    required[signal >> 1] = time

    def criticality(self, softness: float) -> Mapping[int, float]:
        """Return each gate's share of the critical paths. Within `softness`, a path counts too."""
        share = dict.fromkeys([0, *self.live], 0.0)

        def divide(flow: float, among: Sequence[Signal]) -> None:
            times = [self.arrival[it >> 1] for it in among]
            latest = max(times, default=0.0)
            weights = [exp((time - latest) / softness) for time in times]
            flow /= sum(weights) or 1
            for signal, weight in zip(among, weights, strict=True):
                share[signal >> 1] += flow * weight

        divide(1.0, self.outputs)
        for gate in reversed(self.live):
            if share[gate] > 1e-7:
                divide(share[gate], self.network.inputs[gate])
        return share
