"""The earliest and latest stage of each node, which also says whether a request can be met."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from xopt import limits
from xopt.codegen.scheduling.problem import Gap, Problem
from xopt.ir.node import Node

Stages = dict[Node, int]


class Request(NamedTuple):
    stages: int | None
    period: int | None
    throughput: int


def earliest(problem: Problem, request: Request) -> Stages | None:
    """Return the schedule that puts every node as early as it can be, if there is any."""
    floor = dict.fromkeys(problem.last, (request.stages or 1) - 1)
    nothing = dict.fromkeys(problem.nodes, 0)
    gaps = problem.gaps(request.throughput)
    return _push(problem.after, problem.delay, nothing, gaps, floor, request)


def latest(problem: Problem, request: Request, last: int) -> Stages:
    floor, nothing = dict.fromkeys(problem.first, last), dict.fromkeys(problem.nodes, 0)
    gaps = [Gap(late, early, stages) for early, late, stages in problem.gaps(request.throughput)]
    users = {
        node: {it: problem.after[it][node] for it in problem.users[node]}
        for node in reversed(problem.nodes)
    }
    mirrored = _push(users, nothing, problem.delay, gaps, floor, request)
    assert mirrored is not None
    return {node: last - stage for node, stage in mirrored.items()}


def _push(
    before: Mapping[Node, Mapping[Node, int]],
    opening: Mapping[Node, int],
    closing: Mapping[Node, int],
    gaps: Sequence[Gap],
    floor: Stages,
    request: Request,
) -> Stages | None:
    """A path takes the `opening` of its first node, its edges, and the `closing` of its last."""
    period = inf if request.period is None else request.period
    if max([0, *opening.values(), *closing.values()]) > period:
        return None
    # As in Bellman and Ford's algorithm, a gap that still pushes after this many rounds is a cycle.
    for _ in range(len(gaps) + 1):
        stage: Stages = {}
        ready: dict[Node, int] = {}
        for node, edges in before.items():
            at, end = floor.get(node, 0), opening[node]
            for other, delay in edges.items():
                if stage[other] > at:
                    at, end = stage[other], opening[node]
                if stage[other] == at and ready[other] + delay > end:
                    end = ready[other] + delay
            if end + closing[node] > period:
                at, end = at + 1, opening[node]
            stage[node], ready[node] = at, end
        if max(stage.values(), default=0) >= (request.stages or limits.STAGES):
            return None
        unmet = [gap for gap in gaps if stage[gap.late] < stage[gap.early] + gap.stages]
        if not unmet:
            return stage
        for early, late, stages in unmet:
            floor[late] = max(floor.get(late, 0), stage[early] + stages)
    return None


def fewest_stages(problem: Problem, request: Request) -> int | None:
    found = earliest(problem, request._replace(stages=None))
    return None if found is None else 1 + max(found.values(), default=0)


def shortest_period(problem: Problem, request: Request) -> int | None:
    slowest = max(problem.delay.values(), default=0)
    slowest = problem.longest if request.stages == 1 else slowest
    return _least(
        slowest, problem.longest, lambda it: earliest(problem, request._replace(period=it))
    )


def best_throughput(problem: Problem, request: Request) -> int | None:
    most = request.stages or fewest_stages(problem, request._replace(throughput=0)) or 1
    return _least(1, most, lambda it: earliest(problem, request._replace(throughput=it)))


def _least(low: int, high: int, schedule: Callable[[int], Stages | None]) -> int | None:
    found = low + bisect_left(range(low, high + 1), True, key=lambda it: schedule(it) is not None)
    return found if found <= high else None
