"""Chooses how each operator is built: first to meet the timing, then to spend the slack on area."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from xopt.ir.entities import Entity
from xopt.mapping.draft import Demands, Draft
from xopt.mapping.regions import Region
from xopt.timing.sketch import Sketch

_SOFTNESS = 0.05
"""Paths within about this share of the longest count as critical too."""
_LEAST_SHARES = (1, 0.02, 0)
"""In each round, every operator counts as this critical at least. So all start out fast."""


class Mapped(NamedTuple):
    drafts: Mapping[Region, Draft]
    sketch: Sketch


def best_mapping(entity: Entity, regions: Sequence[Region], start: Sketch, weight: float) -> Mapped:
    """Minimize area times delay to the power `weight`."""

    def score(mapped: Mapped) -> float:
        timing = mapped.sketch.timing
        return float(timing.area * (timing.delay + 1) ** weight)

    mapped = Mapped({}, start)
    tried = []
    for least_share in _LEAST_SHARES:
        drafts = _rebuild(mapped, regions, weight, least_share)
        parts = {root: draft.part for draft in drafts.values() for root in draft.results}
        tried.append(mapped := Mapped(drafts, Sketch(entity, start.library, parts)))
    return min(tried, key=score)


def _rebuild(
    mapped: Mapped, regions: Sequence[Region], weight: float, least_share: float
) -> dict[Region, Draft]:
    """Go from the outputs back, so that slack which one operator takes is gone for the next."""
    sketch = mapped.sketch
    timing, library, bits = sketch.timing, sketch.library, sketch.bits
    rate = weight * timing.area / (timing.delay + 1)
    """The area that a picosecond is worth."""
    critical = timing.criticality(max(_SOFTNESS * timing.delay, 1))
    required = timing.required([])
    for signal in sketch.outputs:
        required[signal >> 1] = timing.delay
    owners = {root: region for region in regions for root in region.roots}
    waiting = {region: set(region.roots) for region in regions}
    drafts: dict[Region, Draft] = {}
    for node, gates in reversed(sketch.made.items()):
        region = owners.get(node)
        if region is None:
            timing.push_back(required, gates)
            continue
        waiting[region].remove(node)
        if waiting[region]:
            continue
        results = {bit >> 1 for root in region.roots for bit in bits[root]}
        share = max(min(sum(critical.get(it, 0) for it in results), 1), least_share)
        due = {
            it: [required[bit >> 1] if bit > 1 else inf for bit in bits[it]] for it in region.roots
        }
        demands = Demands(
            library, lambda it, bit: max(timing.at(bits[it][bit]), 0), due, _pricer(rate, share)
        )
        options = list(region.drafts(demands))
        drafts[region] = draft = min(options, key=Draft.price) if options[1:] else options[0]
        for (leaf, bit), time in draft.needs().items():
            required[bits[leaf][bit] >> 1] = min(required[bits[leaf][bit] >> 1], time)
    return drafts


def _pricer(rate: float, share: float) -> Callable[[float, float], float]:
    """Being late costs in full. Being early gains only as far as no other path is as slow."""
    return lambda area, lateness: area + rate * lateness * (1 if lateness > 0 else share)
