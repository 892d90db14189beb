"""Prices changes to a design in gates, with the timing of each bit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import exp, inf, log
from typing import NamedTuple

from xopt.analysis.cost import CostModel
from xopt.analysis.priced import PricedDesign
from xopt.ir.entities import Entity
from xopt.ir.node import Node, postorder
from xopt.ir.storage import READS, memories
from xopt.mapping.regions import Scope, find_comparisons, find_sums, plain_parts, quick_parts
from xopt.timing.library import Library
from xopt.timing.sketch import Parts, Sketch

_SOFTNESS = 0.04
"""Paths within about this share of the longest count as critical too."""
_MOST_GAIN = 0.25
"""The share of the delay that one change can save, before other paths are as slow."""
_DOUBT = 0.002
"""What a change must gain of the score, to stand out from the model's error."""
_FEW_NODES, _MOST_NODES, _MOST_AREA = 80, 3000, 300_000
"""The area is in the word-level model's units. This much is about 40,000 gates."""


def is_worth_timing(words: PricedDesign, *, is_thorough: bool) -> bool:
    """It takes several times as long as all the passes on words."""
    is_small = len(words.nodes) <= (_MOST_NODES if is_thorough else _FEW_NODES)
    is_small = is_small and words.area <= _MOST_AREA
    # In gates, another read of a memory looks harmless, yet it would keep it from being a RAM.
    stored = {it.type for it in words.nodes if it.op in READS}
    return is_small and words.model.target == "asic" and not stored & memories(words.nodes)


class Goal(NamedTuple):
    objective: str
    weight: float


class TimedDesign(PricedDesign):
    counts_gates = True

    def __init__(
        self, design: Entity, roots: Sequence[Node], model: CostModel, library: Library, goal: Goal
    ) -> None:
        super().__init__(roots, model, *goal)
        self._library = library
        self.sketch = Sketch(design, library, self._parts(Scope.of(design)))
        self.timing = timing = self.sketch.timing
        self.score = log(timing.area + 1) + self.weight * log(timing.delay + 1)
        self._softness = max(_SOFTNESS * timing.delay, 1)
        self._flow = timing.criticality(self._softness)
        self._required = timing.required((it, timing.delay) for it in self.sketch.outputs)
        self._built = set(self.sketch.bits)
        self._changed: set[int] = set()

    def _parts(self, scope: Scope) -> Parts:
        sums = find_sums(scope, self._library)
        if self.model.builds:
            return quick_parts([*sums, *find_comparisons(scope)], self._library)
        return plain_parts(sums, self._library)

    def bit_times(self, node: Node) -> list[float]:
        """Return when each bit is ready, in picoseconds. A constant has been ready all along."""
        self.sketch.add([node])
        arrival, estimate = self.timing.arrival, self.sketch.network.times
        gates = (it >> 1 for it in self.sketch.bits[node])
        known = self.timing.fanout
        return [
            max(arrival[it] if it < len(known) and known[it] else estimate[it], 0) for it in gates
        ]

    def ready(self, node: Node) -> float:
        return max(self.bit_times(node), default=0)

    def criticality(self, node: Node) -> float:
        """Return the share of the critical paths that end in its bits, or 0 if it has none."""
        gates = {it >> 1 for it in self.sketch.bits[node]} if node in self._built else ()
        return min(sum(self._flow.get(it, 0.0) for it in gates), 1.0)

    def price(self, replacements: Mapping[Node, Node]) -> float:
        swaps = self._swaps(replacements)
        if not swaps or not self._changed.isdisjoint(swaps):
            return inf
        before = self.timing
        after, touched = before.swapped(swaps)
        later = {
            old: max(after.arrival[new] - after.load[new], 0)
            - before.arrival[old]
            + before.load[old]
            for old, new in swaps.items()
        }
        flows = {it: self._flow.get(it, 0.0) for it in later}
        moved = max(sum(flows.values()), 1e-9)
        floor = -_MOST_GAIN * before.delay
        gain = sum(flows[it] * min(max(later[it], floor), 0) for it in later) / max(moved, 1)
        loss = max(self._lateness(it, later[it]) for it in later)
        for gate in touched - swaps.keys():  # more readers slow a signal down for all the others
            if self._flow.get(gate, 0.0) > moved and after.fanout[gate]:
                loss = max(loss, self._lateness(gate, after.load[gate] - before.load[gate]))
        growth = (after.area - before.area) / (before.area + 1)
        return growth + self.weight * (gain + loss) / (before.delay + 1) + _DOUBT

    def _lateness(self, gate: int, delay: float) -> float:
        """Return about how much longer the design takes if a gate does."""
        if delay <= 0:
            return 0.0
        slack, soft = self._required[gate] - self.timing.arrival[gate], self._softness
        return max(delay - slack, 0) + min(delay, soft) * exp(-abs(delay - slack) / soft) / 2

    def _swaps(self, replacements: Mapping[Node, Node]) -> dict[int, int]:
        """Build the new nodes, and return which gate takes the place of which."""
        sketch, roots = self.sketch, [*replacements.values()]
        if not self._built.issuperset(replacements):  # a sum inside a larger one has no gates
            return {}
        fresh = postorder(roots, sketch.bits)
        uses = Counter([*roots, *(it for node in fresh for it in node.operands)])
        sketch.add(roots, self._parts(Scope(fresh, {it: uses[it] for it in fresh})))
        pairs = (
            (x >> 1, y >> 1)
            for old, new in replacements.items()
            for x, y in zip(sketch.bits[old], sketch.bits[new], strict=False)
        )
        inputs = sketch.network.inputs
        return {old: new for old, new in pairs if old != new and inputs[old]}

    def replace(self, replacements: Mapping[Node, Node]) -> None:
        """The timing stays as it was, so what this changed waits for the next snapshot."""
        after, touched = self.timing.swapped(swaps := self._swaps(replacements))
        self._changed |= {*swaps, *(it for it in touched if not after.fanout[it])}
        super().replace(replacements)

    def critical(self, least: float) -> Sequence[Node]:
        return [it for it in self.nodes if self.criticality(it) >= least]
