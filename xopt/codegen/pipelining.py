"""Schedules a function or proc, and splits its slowest ops if the request calls for that."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from xopt.codegen.options import CodegenOptions
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.bounds import Request
from xopt.codegen.scheduling.problem import TECHNOLOGIES, Problem
from xopt.codegen.scheduling.refusal import hindrance, refusal
from xopt.codegen.scheduling.schedule import Schedule, schedule
from xopt.codegen.splitting.refine import Splitter
from xopt.ir.package import Entity
from xopt.proof.answers import Answers

_REFINEMENTS = 8
_WORTH = 1.15
"""Split ops cost area and registers, so the period has to shrink by this factor."""


def pipeline(
    inlined: Entity, options: CodegenOptions, model: str, ahead: Sequence[tuple[int, int]] = ()
) -> tuple[Problem, Schedule]:
    """Take the fewest stages or the shortest period, if one is open, then the fewest registers."""
    period, throughput = options.clock_period_ps, options.worst_case_throughput
    asked = Request(
        1 if options.generator == "combinational" else options.pipeline_stages,
        period and max(period * (100 - options.clock_margin_percent) // 100, 1),
        _own_throughput(inlined) if throughput is None else max(throughput, 0),
    )
    whole = Problem(inlined, model, ahead)
    request = (
        asked
        if period
        else asked._replace(stages=asked.stages or bounds.fewest_stages(whole, asked))
    )
    periods: dict[Problem, int] = {}
    answers = Answers()

    def forms(request: Request) -> Iterable[Problem]:
        may_split = options.split_ops and model in TECHNOLOGIES
        return _ever_finer(whole, request, answers) if may_split else [whole]

    def fits(request: Request) -> bool:
        return any(bounds.earliest(it, request) is not None for it in forms(request))

    for problem in forms(request):
        if period and bounds.earliest(problem, request) is not None:
            stages = request.stages or bounds.fewest_stages(problem, request)
            return problem, schedule(problem, request._replace(stages=stages))
        if (shortest := bounds.shortest_period(problem, request)) is not None:
            periods[problem] = shortest
    best = min(periods, key=periods.__getitem__, default=whole)
    if period or not periods:
        raise refusal(whole, best, asked, options.clock_margin_percent, fits)
    problem = next(it for it in periods if periods[it] <= _WORTH * periods[best])
    relaxed = periods[problem] * (100 + options.period_relaxation_percent) // 100
    found = schedule(problem, request._replace(period=relaxed))
    return problem, replace(found, note=hindrance([*periods][-1], request))


def _ever_finer(problem: Problem, request: Request, answers: Answers) -> Iterator[Problem]:
    """The sequence does not depend on the period asked for, so one that is advised does work."""
    yield problem
    if request.stages == 1:
        return
    splitter = Splitter(problem.entity, answers)
    if splitter.design is not problem.entity:
        problem = Problem(splitter.design, problem.model, problem.ahead)
    for _ in range(_REFINEMENTS):
        if request.stages:
            longest = bounds.arrivals(problem, dict.fromkeys(problem.nodes, 0)).values()
            period = max(longest, default=0) // request.stages
            grain = period // 2
        else:
            period = grain = max(problem.delay.values(), default=0) * 2 // 3
        if not splitter.split(problem, period, grain):
            return
        problem = Problem(splitter.design, problem.model, problem.ahead)
        yield problem


def _own_throughput(entity: Entity) -> int:
    found = (re.fullmatch(r"initiation_interval\((\d+)\)", it.text) for it in entity.attributes)
    return next((int(match[1]) for match in found if match), 1)
