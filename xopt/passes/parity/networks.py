"""Networks of two-input XORs that compute several parities at once."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from xopt.ir import builder as b
from xopt.ir.node import Node

_MOST_VARIABLES = 16
"""The exact search keeps a table with an entry for each parity of them."""


def members(parity: int) -> Iterator[int]:
    while parity:
        yield (parity & -parity).bit_length() - 1
        parity &= parity - 1


class Network:
    """Each leaf comes with the time, in XOR delays, at which it is ready. It builds once."""

    def __init__(self, leaves: dict[int, tuple[float, Node]], parities: list[int]) -> None:
        self.signals = dict(leaves)
        self.sets = {parity: set(members(parity)) for parity in parities}

    def by_pairs(self, slack: float) -> dict[int, Node]:
        """Paar's heuristic: again and again, XOR the pair that the most outputs still need.

        No output may get more than `slack` levels later than the latest has to be.
        """
        base = max(time for time, _ in self.signals.values())
        weight = {i: 2.0 ** max(round(time - base), -30) for i, (time, _) in self.signals.items()}
        # A tree of depth d has room for leaves whose weights sum to 2**d.
        loads = {parity: sum(weight[i] for i in it) for parity, it in self.sets.items()}
        room = 2.0**slack
        while room < max(loads.values()) * 2.0**slack:
            room *= 2
        counts = Counter(pair for it in self.sets.values() for pair in combinations(sorted(it), 2))
        heap = [
            (-count, weight[x] + weight[y], x, y) for (x, y), count in counts.items() if count > 1
        ]
        heapq.heapify(heap)
        while heap:
            claimed, tie, x, y = heapq.heappop(heap)
            extra = abs(weight[x] - weight[y])
            takers = [
                p for p, it in self.sets.items() if x in it and y in it and loads[p] + extra <= room
            ]
            if len(takers) < -claimed:
                if len(takers) > 1:
                    heapq.heappush(heap, (-len(takers), tie, x, y))
                continue
            z = self._join(x, y)
            weight[z] = 2 * max(weight[x], weight[y])
            partners: Counter[int] = Counter()
            for parity in takers:
                self.sets[parity] -= {x, y}
                partners.update(sorted(self.sets[parity]))
                self.sets[parity].add(z)
                loads[parity] += extra
            for other, count in partners.items():
                if count > 1:
                    heapq.heappush(heap, (-count, weight[other] + weight[z], other, z))
        return {parity: self._tree(it) for parity, it in self.sets.items()}

    def by_distance(self, levels: float) -> dict[int, Node] | None:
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
        return {parity: self._tree(it) for parity, it in self.sets.items()}

    def _reach(self, made: dict[int, int], wanted: list[int], levels: float) -> None:
        """Add to the signals that are `made`, by what they compute, until all wanted ones are."""
        every = np.arange(1 << len(made))
        distance = np.bitwise_count(every).astype(np.int64)
        usable = dict(made)
        deadline = max(self.signals[i][0] for i in made.values()) + levels
        while len(targets := np.array([it for it in wanted if it not in made], np.int64)):
            values = np.array(list(usable))
            times = np.array([self.signals[i][0] for i in usable.values()])
            x, y = np.triu_indices(len(values), 1)
            sums, ready = values[x] ^ values[y], np.maximum(times[x], times[y]) + 1
            if (is_target := np.isin(sums, targets)).any():
                best = np.lexsort((ready, ~is_target))[0]
            else:
                after = np.minimum(distance[targets], distance[sums[:, None] ^ targets] + 1)
                gain = distance[targets].sum() - after.sum(1)
                best = np.lexsort((-(after**2).sum(1), ready, -gain, ready >= deadline, gain == 0))[
                    0
                ]
            value = int(sums[best])
            made[value] = self._join(usable[int(values[x[best]])], usable[int(values[y[best]])])
            if ready[best] < deadline or not is_target[best]:
                usable[value] = made[value]
                distance = np.minimum(distance, distance[every ^ value] + 1)

    def _join(self, x: int, y: int) -> int:
        (x_time, x_node), (y_time, y_node) = self.signals[x], self.signals[y]
        z = next(reversed(self.signals)) + 1
        self.signals[z] = max(x_time, y_time) + 1, x_node ^ y_node
        return z

    def _sum(self, terms: set[int]) -> int:
        heap = sorted((self.signals[i][0], i) for i in terms)
        while len(heap) > 1:
            z = self._join(heapq.heappop(heap)[1], heapq.heappop(heap)[1])
            heapq.heappush(heap, (self.signals[z][0], z))
        return heap[0][1]

    def _tree(self, terms: set[int]) -> Node:
        return self.signals[self._sum(terms)][1] if terms else b.literal(0, 1)
