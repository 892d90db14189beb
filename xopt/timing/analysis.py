"""Static timing of a network: arrival times, required times, slack and fan-out, gate by gate."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import exp, inf, log2

from xopt.gates.network import LONG_AGO, Network, Signal
from xopt.timing.library import Library

_NEARLY_CRITICAL = 0.25
"""The slack, as a share of the longest path, within which a gate may be sized up."""


class Timing:
    """Only what the `outputs` depend on counts. The lists are indexed by gate."""

    def __init__(self, network: Network, outputs: Sequence[Signal], library: Library) -> None:
        self.network, self.outputs, self.library = network, outputs, library
        size = len(network.kinds)
        self.fanout = [0] * size
        self.live: list[int] = []
        self._count_readers()
        self.areas = [0.0] * size
        self.own = [0.0] * size
        """From a gate's latest input to its output, with no load."""
        self.load = [0.0] * size
        """What driving its readers adds."""
        self.arrival = [LONG_AGO] * size
        """When its readers see it."""
        self._propagate()
        self.area = sum(self.areas)
        self.delay = max([0.0, *(self.arrival[it >> 1] for it in outputs)])

    def _count_readers(self) -> None:
        fanout, inputs = self.fanout, self.network.inputs
        for signal in self.outputs:
            fanout[signal >> 1] += 1
        for gate in range(len(fanout) - 1, 0, -1):
            if fanout[gate]:
                self.live.append(gate)
                for signal in inputs[gate]:
                    fanout[signal >> 1] += 1
        self.live.reverse()

    def _propagate(self) -> None:
        network, prices = self.network, self.library.prices
        kinds, inputs, fanout, arrival = network.kinds, network.inputs, self.fanout, self.arrival
        fork, spread, level, link = (prices[it] for it in ("fork", "fanout", "and", "chain"))
        runs: dict[Signal, float] = {}  # when a run of ANDs would be ready, once it is balanced
        for gate in self.live:
            kind, readers = kinds[gate], fanout[gate]
            if kind == "input":
                area, start, delay = 0.0, network.times[gate], 0.0
            else:
                area, delay = network.boxes[gate] if kind == "box" else prices[kind]
                start = max([arrival[it >> 1] for it in inputs[gate]], default=0.0)
            if kind == "and":
                x, y = inputs[gate]
                first, second = runs.get(x, arrival[x >> 1]), runs.get(y, arrival[y >> 1])
                apart = abs(first - second) / level.delay
                balanced = max(first, second) + level.delay * log2(1 + 2**-apart)
                if (x if arrival[x >> 1] == start else y) in runs:
                    delay = max(balanced - start, link.delay)
                if readers == 1:
                    runs[2 * gate] = balanced
            if gate in network.drives:
                self.load[gate] = network.drives[gate]
            elif readers > 1:
                self.load[gate] = fork.delay + spread.delay * log2(readers)
                area += fork.area + spread.area * (readers - 1)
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
