"""The earliest and latest stage of each node, which also says whether a request can be met."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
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
    gaps = problem.gaps(request.throughput)
    return _push(problem.nodes, problem.operands, problem.delay, gaps, floor, request)


def latest(problem: Problem, request: Request, last: int) -> Stages:
    floor = dict.fromkeys(problem.first, last)
    gaps = [Gap(late, early, stages) for early, late, stages in problem.gaps(request.throughput)]
    mirrored = _push(problem.nodes[::-1], problem.users, problem.delay, gaps, floor, request)
    assert mirrored is not None
    return {node: last - stage for node, stage in mirrored.items()}


def _push(
    order: Sequence[Node],
    before: Mapping[Node, Sequence[Node]],
    delay: Mapping[Node, int],
    gaps: Sequence[Gap],
    floor: Stages,
    request: Request,
) -> Stages | None:
    period = sum(delay.values()) if request.period is None else request.period
    if max(delay.values(), default=0) > period:
        return None
    # As in Bellman and Ford's algorithm, a gap that still pushes after this many rounds is a cycle.
    for _ in range(len(gaps) + 1):
        stage: Stages = {}
        ready: dict[Node, tuple[int, int]] = {}
        for node in order:
            at, start = max([(floor.get(node, 0), 0), *(ready[it] for it in before[node])])
            end = start + delay[node]
            ready[node] = (at, end) if end <= period else (at + 1, delay[node])
            stage[node] = ready[node][0]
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
    longest = max(arrivals(problem, dict.fromkeys(problem.nodes, 0)).values(), default=0)
    return _least(slowest, longest, lambda it: earliest(problem, request._replace(period=it)))


def best_throughput(problem: Problem, request: Request) -> int | None:
    most = request.stages or fewest_stages(problem, request._replace(throughput=0)) or 1
    return _least(1, most, lambda it: earliest(problem, request._replace(throughput=it)))


def _least(low: int, high: int, schedule: Callable[[int], Stages | None]) -> int | None:
    found = low + bisect_left(range(low, high + 1), True, key=lambda it: schedule(it) is not None)
    return found if found <= high else None


def arrivals(problem: Problem, stage: Stages) -> dict[Node, int]:
    """Return when each node is ready, counted from the start of its stage."""
    ready: dict[Node, int] = {}
    for node in problem.nodes:
        same = (ready[it] for it in problem.operands[node] if stage[it] == stage[node])
        ready[node] = max(same, default=0) + problem.delay[node]
    return ready
