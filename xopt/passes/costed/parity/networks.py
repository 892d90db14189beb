"""Networks of two-input XORs that compute several parities at once."""

import heapq
from collections.abc import Iterator
from itertools import combinations
from typing import Self

import numpy as np

from xopt.ir import builder as b
from xopt.ir.node import Node

_MOST_VARIABLES = 16
"""The exact search keeps a table with an entry for each parity of them."""


def members(parity: int) -> Iterator[int]:
    while parity:
        yield (parity & -parity).bit_length() - 1
        parity &= parity - 1


class XorNetwork:
    """A plan, made by one of its two methods. Each leaf has a time, in XOR delays."""

    def __init__(self, times: dict[int, float], parities: list[int]) -> None:
        self.times = dict(times)
        self.sets = {parity: set(members(parity)) for parity in parities}
        self.gates: dict[int, tuple[int, int]] = {}
        self.outputs: dict[int, int] = {}

    @property
    def ready(self) -> float:
        return max(map(self.times.__getitem__, self.outputs.values()))

    def build(self, leaves: dict[int, Node]) -> dict[int, Node]:
        """Return the node of each parity."""
        nodes = dict(leaves)
        for z, (x, y) in self.gates.items():
            nodes[z] = nodes[x] ^ nodes[y]
        return {0: b.literal(0, 1)} | {parity: nodes[z] for parity, z in self.outputs.items()}

    def by_pairs(self, slack: float) -> Self:
        """Paar's heuristic: again and again, XOR the pair that the most outputs still need.

        No output may get more than `slack` levels later than the latest has to be.
        """
        base = max(self.times.values())
        weight = {i: 2.0 ** max(round(time - base), -30) for i, time in self.times.items()}
        # A tree of depth d has room for leaves whose weights sum to 2**d.
        loads = {parity: sum(weight[i] for i in it) for parity, it in self.sets.items()}
        room = 2.0**slack
        while room < max(loads.values()) * 2.0**slack:
            room *= 2
        parities = list(self.sets)
        users = dict.fromkeys(self.times, 0)  # for each signal, the mask of outputs that need it
        for i, parity in enumerate(parities):
            for leaf in self.sets[parity]:
                users[leaf] |= 1 << i
        heap = [
            (-count, weight[x] + weight[y], x, y)
            for x, y in combinations([it for it in users if users[it].bit_count() > 1], 2)
            if (count := (users[x] & users[y]).bit_count()) > 1
        ]
        heapq.heapify(heap)
        while heap:
            claimed, tie, x, y = heapq.heappop(heap)
            if (both := users[x] & users[y]).bit_count() < 2:
                continue
            extra = abs(weight[x] - weight[y])
            takers = [i for i in members(both) if loads[parities[i]] + extra <= room]
            if len(takers) < -claimed:
                if len(takers) > 1:
                    heapq.heappush(heap, (-len(takers), tie, x, y))
                continue
            z = self._join(x, y)
            weight[z], users[z] = 2 * max(weight[x], weight[y]), sum(1 << i for i in takers)
            users[x] ^= users[z]
            users[y] ^= users[z]
            for other, needs in users.items():
                if other != z and (count := (needs & users[z]).bit_count()) > 1:
                    heapq.heappush(heap, (-count, weight[other] + weight[z], other, z))
            for parity in (parities[i] for i in takers):
                self.sets[parity] ^= {x, y, z}
                loads[parity] += extra
        return self._finish()

    def by_distance(self, levels: float) -> Self | None:
        """Boyar and Peralta's heuristic: make the XOR that brings the outputs nearest.

        Unlike pairing, it lets terms cancel. It needs the outputs to share few variables,
        and keeps to `levels` XORs on a path if it can.
        """
        users: dict[int, list[int]] = {}
        for parity, leaves in self.sets.items():
            for leaf in sorted(leaves):
                users.setdefault(leaf, []).append(parity)
        groups: dict[tuple[int, ...], set[int]] = {}  # leaves that always come together
        for leaf, parities in users.items():
            if len(parities) > 1:
                groups.setdefault(tuple(parities), set()).add(leaf)
        if not 2 < len(groups) <= _MOST_VARIABLES:
            return None
        targets = dict.fromkeys(self.sets, 0)
        made: dict[int, int] = {}
        for i, (takers, group) in enumerate(groups.items()):
            made[1 << i] = self._sum(group)
            for parity in takers:
                targets[parity] |= 1 << i
                self.sets[parity] -= group
        self._reach(made, sorted(set(targets.values()) - {0}), levels)
        for parity, target in targets.items():
            self.sets[parity] |= {made[target]} if target else set()
        return self._finish()

    def _reach(self, made: dict[int, int], wanted: list[int], levels: float) -> None:
        """Add to the signals that are `made`, by what they compute, until all wanted ones are."""
        every = np.arange(1 << len(made))
        distance = np.bitwise_count(every).astype(np.int64)
        usable = dict(made)
        deadline = max(self.times[i] for i in made.values()) + levels
        while len(targets := np.array([it for it in wanted if it not in made], np.int64)):
            values = np.array(list(usable))
            times = np.array([self.times[i] for i in usable.values()])
            x, y = np.triu_indices(len(values), 1)
            sums, ready = values[x] ^ values[y], np.maximum(times[x], times[y]) + 1
            if (is_target := np.isin(sums, targets)).any():
                best = np.lexsort((ready, ~is_target))[0]
            else:
                after = np.minimum(distance[targets], distance[sums[:, None] ^ targets] + 1)
                gain = distance[targets].sum() - after.sum(1)
                spread = (after**2).sum(1)
                best = np.lexsort((-spread, ready, -gain, ready >= deadline, gain == 0))[0]
            value = int(sums[best])
            made[value] = self._join(usable[int(values[x[best]])], usable[int(values[y[best]])])
            if ready[best] < deadline or not is_target[best]:
                usable[value] = made[value]
                distance = np.minimum(distance, distance[every ^ value] + 1)

    def _join(self, x: int, y: int) -> int:
        z = next(reversed(self.times)) + 1
        self.times[z], self.gates[z] = max(self.times[x], self.times[y]) + 1, (x, y)
        return z

    def _sum(self, terms: set[int]) -> int:
        heap = sorted((self.times[i], i) for i in terms)
        while len(heap) > 1:
            z = self._join(heapq.heappop(heap)[1], heapq.heappop(heap)[1])
            heapq.heappush(heap, (self.times[z], z))
        return heap[0][1]

    def _finish(self) -> Self:
        self.outputs = {parity: self._sum(terms) for parity, terms in self.sets.items() if terms}
        return self
