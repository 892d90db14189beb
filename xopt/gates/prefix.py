"""The carries of an addition, as a prefix network shaped by when bits arrive and are needed.

A *span* is a run of columns, from `low` up to but not including `high`. It *generates* a carry
if one comes out of it whatever goes in, and *propagates* if one that goes in comes out. Two
neighbouring spans join into one with three gates, so a network is just a plan that says where
each span is split:

    ripple          (0, 4) = (0, 3) + (3, 4)        the fewest gates
    Sklansky        (0, 4) = (0, 2) + (2, 4)        the fewest levels
"""

import heapq
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from xopt.gates.network import GateNetwork, Signal, Word

Span = tuple[int, int]
Plan = Mapping[Span, int]
"""Where each span is split. A span comes before its parts."""
_CHOICES = 3
"""Of the places to split a span, how many are tried at each end."""


class Carry(NamedTuple):
    generates: Signal
    propagates: Signal


class Planner:
    """`times` says when each column is ready, in units of the time that one join takes."""

    def __init__(self, times: Sequence[float]) -> None:
        self.width = len(times)
        self._tree: dict[Span, int] = {}
        self._times = {(i, i + 1): time for i, time in enumerate(times)}
        self._grow_tree()
        self.splits = cache(self._splits)

    def _grow_tree(self) -> None:
        """Join the two neighbours that are ready first, again and again: no tree is faster."""
        times, pending = self._times, [*reversed(self._times)]
        stack: list[Span] = []
        while pending or len(stack) > 1:
            if len(stack) > 1 and (not pending or times[stack[-2]] <= times[pending[-1]]):
                upper, lower = stack.pop(), stack.pop()
                span = lower[0], upper[1]
                self._tree[span], times[span] = upper[0], max(times[lower], times[upper]) + 1
                pending.append(span)
            else:
                stack.append(pending.pop())

    def _splits(self, span: Span) -> list[int]:
        """Return the places between the largest spans of the tree that make up this one."""
        if span in self._tree:
            return [self._tree[span]]
        (low, high), (start, end), places = span, (0, self.width), []
        while end != high:
            middle = self._tree[start, end]
            start, end = (middle, end) if middle < high else (start, middle)
            places += [middle] * (low < middle < high)
        return places if len(places) <= 2 * _CHOICES else places[:_CHOICES] + places[-_CHOICES:]

    def soonest(self, span: Span) -> float:
        times, pending = self._times, [span]
        while pending:
            low, high = top = pending.pop()
            if top not in times:
                pairs = [((low, it), (it, high)) for it in self.splits(top)]
                if missing := [it for pair in pairs for it in pair if it not in times]:
                    pending += [top, *missing]
                else:
                    times[top] = 1 + min(max(times[x], times[y]) for x, y in pairs)
        return times[span]

    def plan(self, deadlines: Mapping[int, float]) -> Plan:
        """Plan the carry into each of these columns, with few joins, by its deadline if it can.

        The highest split is the cheapest: its lower part is a carry that is likely there anyway.
        """
        due = {(0, high): time for high, time in deadlines.items()}
        longest = sorted((low - high, low) for low, high in due)
        plan: dict[Span, int] = {}
        while longest:
            length, low = heapq.heappop(longest)
            if length >= -1:
                break
            span = low, (high := low - length)
            left = max(due[span], self.soonest(span)) - 1 + 1e-6
            plan[span] = middle = next(
                it
                for it in reversed(self.splits(span))
                if max(self.soonest((low, it)), self.soonest((it, high))) <= left
            )
            for part in (low, middle), (middle, high):
                if part not in due:
                    heapq.heappush(longest, (part[0] - part[1], part[0]))
                due[part] = min(due.get(part, left), left)
        return plan


def column(network: GateNetwork, x: Signal, y: Signal) -> Carry:
    return Carry(network.and_(x, y), network.or_(x, y))


def carries(network: GateNetwork, x: Word, y: Word, plan: Plan) -> dict[Span, Carry]:
    """Return each column, and each span of the plan."""
    spans = {(i, i + 1): column(network, *bits) for i, bits in enumerate(zip(x, y, strict=True))}
    for (low, high), middle in reversed(list(plan.items())):
        lower, upper = spans[low, middle], spans[middle, high]
        passed = network.and_(upper.propagates, lower.generates)
        spans[low, high] = Carry(
            network.or_(upper.generates, passed), network.and_(upper.propagates, lower.propagates)
        )
    return spans
