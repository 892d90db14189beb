"""Why a request cannot be met: the path in the way, and the nearest requests that work."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import islice, pairwise

from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.bounds import Request
from xopt.codegen.scheduling.problem import Problem
from xopt.errors import XoptError
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.ir.ops import WIRING

_SHOWN = 12


class RefusalError(XoptError):
    shortest_period_ps: int | None = None
    """The shortest clock period that would work, with the rest of the request as it is."""


def refusal(
    whole: Problem,
    problem: Problem,
    request: Request,
    margin_percent: int,
    fits: Callable[[Request], bool],
) -> XoptError:
    """The path is in terms of the `whole` ops. `problem` is the best that splitting them gave."""
    what, path = _obstacle(whole, problem, request)
    what += " before its ops are split" * (problem is not whole and what.endswith("ps"))
    names = node_names(whole.entity)
    steps = [it for it in path if it in names and _is_step(whole, it)]
    shown = [f"{names[it]} ({whole.delay[it]} ps)" for it in steps]
    if len(shown) > _SHOWN:
        shown[_SHOWN // 2 : -_SHOWN // 2] = [f"{len(shown) - _SHOWN} more"]
    advice, clock = [], None
    if request.period and (period := bounds.shortest_period(problem, request)):
        clock = -(-period * 100 // (100 - margin_percent))
        advice.append(f"--clock-period-ps {clock}")
    if request.stages and (stages := bounds.fewest_stages(problem, request)):
        # How finely ops are split depends on the number of stages.
        working = (
            it
            for it in range(max(stages - 2, request.stages + 1), stages + 8)
            if fits(request._replace(stages=it))
        )
        advice += [f"--pipeline-stages {it}" for it in islice(working, 1)]
    if throughput := bounds.best_throughput(problem, request):
        advice.append(f"--worst-case-throughput {throughput}")
    free = request._replace(stages=None, throughput=0)
    if not advice and (stages := bounds.fewest_stages(problem, free)):
        throughput = bounds.best_throughput(problem, free._replace(stages=stages))
        advice.append(f"--pipeline-stages {stages} --worst-case-throughput {throughput}")
    asked = [f"{request.stages} stage{'s' * (request.stages != 1)}"] * bool(request.stages)
    asked += [f"{request.period} ps a stage"] * bool(request.period)
    cause = f"`{problem.entity.name}` does not fit {' at '.join(asked) or 'a pipeline'}: {what}"
    lines = [cause, *[f"path: {' -> '.join(shown)}"] * bool(shown)]
    lines += filter(None, [hindrance(problem, request)])
    lines += [f"this works: {' or '.join(advice)}"] * bool(advice)
    error = RefusalError("\n  ".join(lines), whole.entity.locate(steps[0] if steps else None))
    error.shortest_period_ps = clock
    return error


def _is_step(problem: Problem, node: Node) -> bool:
    return node.op == "min_delay" or (problem.delay[node] > 0 and node.op not in WIRING)


def hindrance(problem: Problem, request: Request) -> str | None:
    """If the order that keeps rings from deadlock costs speed, name two ops that it ties."""
    if not problem.order or request.stages == 1:
        return None
    loose = copy(problem)
    loose.order = []
    period = max(request.period or 0, bounds.shortest_period(loose, request) or 0)
    stage = bounds.earliest(loose, request._replace(period=period))
    if stage is None or bounds.earliest(problem, request._replace(period=period)) is not None:
        return None
    op, other, _ = next(it for it in problem.order if stage[it.early] > stage[it.late])
    first, second = (f"the {it.op} on `{it.channel}`" for it in (op, other))
    advice = "if it may wait for that, pass it the token"
    if other.op == "send":
        advice += f", and give `{other.channel}` a buffer with a registered ready"
    return f"{first} cannot be in a later stage than {second}, or a ring could deadlock; {advice}"


def _obstacle(whole: Problem, split: Problem, request: Request) -> tuple[str, list[Node]]:
    if request.period and max(split.delay.values()) > request.period:
        slowest = max(whole.nodes, key=whole.delay.__getitem__)
        what, path = f"one {slowest.op} takes", [slowest]
    elif tied := _unmet_tie(whole, request):
        return tied, []
    elif bounds.earliest(whole, request._replace(period=None)) is None:
        return "its `min_delay` ops need more cycles", [
            it for it in whole.nodes if it.op == "min_delay"
        ]
    elif bounds.fewest_stages(split, request) is None and whole.loops:
        what = f"with a worst-case throughput of {request.throughput}, it waits for a loop of"
        path = _longest(whole, *zip(*whole.loops, strict=True))
    else:
        what, path = "its longest path takes", _longest(whole, whole.nodes, whole.nodes)
    total = whole.delay[path[0]] + sum(whole.after[y][x] for x, y in pairwise(path))
    return f"{what} {total} ps", path


def _unmet_tie(problem: Problem, request: Request) -> str | None:
    """Describe the first distance between two ops that the others leave no room for."""
    loose, request = copy(problem), request._replace(period=None)
    for count in range(len(problem.ties) + 1):
        loose.ties = problem.ties[:count]
        if bounds.earliest(loose, request) is None:
            if not count:
                return None
            early, late, stages = loose.ties[-1]
            ops = [f"the {it.op} on `{it.channel}`" for it in (early, late)]
            bound, (first, second) = ("least", ops) if stages > 0 else ("most", ops[::-1])
            distance = f"{abs(stages)} stage{'s' * (abs(stages) != 1)}"
            return f"{second} must be at {bound} {distance} after {first}"
    return None


def _longest(problem: Problem, starts: Sequence[Node], ends: Sequence[Node]) -> list[Node]:
    """Return the slowest path from one of `starts` to one of `ends`."""
    ready = {node: problem.delay[node] for node in starts}
    source: dict[Node, Node] = {}
    for node in problem.nodes:
        if reached := {it: ready[it] + t for it, t in problem.after[node].items() if it in ready}:
            source[node] = max(reached, key=reached.__getitem__)
            ready[node] = reached[source[node]]
    path = [max(ends, key=lambda it: ready.get(it, -1))]
    while path[-1] in source:
        path.append(source[path[-1]])
    return path[::-1]
