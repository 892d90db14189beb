"""Chooses the prefix network of one adder or comparator."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf

from xopt.gates.network import TRUE, GateNetwork, Word
from xopt.gates.prefix import Plan, Planner
from xopt.mapping.draft import Demands
from xopt.timing.analysis import Timing

_SPARE = (0, 1, 2)
"""How many joins slower than the fastest a network may be: fewer gates load each other less."""


def best_plan(
    demands: Demands,
    network: GateNetwork,
    operands: tuple[Word, Word],
    due: Mapping[int, float],
    trial: Callable[[GateNetwork, Word, Word, Plan], float],
) -> Plan:
    """`due` says when the carry into each column is needed. `trial` prices a plan."""
    x, y = operands
    timing = Timing(network, [*x, *y], demands.library)
    times = [max(timing.at(one), timing.at(other), 0) for one, other in zip(x, y, strict=True)]

    def price(plan: Plan) -> float:
        # The adder alone is tried, so that a large heap before it is not timed again each time.
        scratch = GateNetwork(network.delays)
        made = {0: 0} | {it >> 1: scratch.input(timing.at(it)) for it in (*x, *y) if it > TRUE}
        copies = ([made[it >> 1] ^ it & 1 for it in word] for word in operands)
        return trial(scratch, next(copies), next(copies), plan)

    gate = network.delays["and"]
    plans = _plans([(it + gate) / (2 * gate) for it in times], due, 2 * gate)
    return min({tuple(it.items()): it for it in plans}.values(), key=price)


def quick_plan(network: GateNetwork, operands: tuple[Word, Word], wanted: Iterable[int]) -> Plan:
    """Return a plan that is nearly the fastest, without trying any."""
    times = [max(*map(network.time, bits), 0) for bits in zip(*operands, strict=True)]
    planner = Planner([it / (2 * network.delays["and"]) for it in times])
    soonest = {column: planner.soonest((0, column)) for column in wanted}
    return planner.plan(dict.fromkeys(soonest, max(soonest.values(), default=0) + 0.5))


def _plans(times: Sequence[float], due: Mapping[int, float], join: float) -> Iterator[Plan]:
    deadlines = {column: time / join for column, time in due.items()}
    planner = Planner(times)
    late = max((planner.soonest((0, i)) - time for i, time in deadlines.items()), default=-inf)
    if late == -inf:
        yield planner.plan(deadlines)
        return
    for spare in _SPARE:
        yield planner.plan({i: time + late + spare for i, time in deadlines.items()})
    yield planner.plan(dict.fromkeys(deadlines, inf))
    # With time to spare, pretend that higher columns come later: the network becomes a ripple.
    for slope in (1 / 4, 1 / 2, 1):
        if slope * len(times) < 2 * (2 + len(times).bit_length() - late):
            skewed = Planner([time + slope * i for i, time in enumerate(times)])
            yield skewed.plan(dict.fromkeys(deadlines, inf))
