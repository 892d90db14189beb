"""Why a request cannot be met: the path in the way, and the nearest requests that work."""

from collections.abc import Sequence

from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.bounds import Request
from xopt.codegen.scheduling.problem import Problem
from xopt.errors import XoptError
from xopt.ir.naming import node_names
from xopt.ir.node import Node

_SHOWN = 12


def refusal(problem: Problem, request: Request, margin_percent: int) -> XoptError:
    what, path = _obstacle(problem, request)
    names = node_names(problem.entity)
    steps = [it for it in path if it in names and (problem.delay[it] or it.op == "min_delay")]
    shown = [f"{names[it]} ({problem.delay[it]} ps)" for it in steps]
    if len(shown) > _SHOWN:
        shown[_SHOWN // 2 : -_SHOWN // 2] = [f"{len(shown) - _SHOWN} more"]
    advice = []
    if request.period and (period := bounds.shortest_period(problem, request)):
        advice.append(f"--clock-period-ps {-(-period * 100 // (100 - margin_percent))}")
    if request.stages and (stages := bounds.fewest_stages(problem, request)):
        advice.append(f"--pipeline-stages {stages}")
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
    lines += [f"this works: {' or '.join(advice)}"] * bool(advice)
    return XoptError("\n  ".join(lines), problem.entity.locate(steps[0] if steps else None))


def _obstacle(problem: Problem, request: Request) -> tuple[str, list[Node]]:
    slowest = max(problem.nodes, key=problem.delay.__getitem__)
    if request.period and problem.delay[slowest] > request.period:
        return f"one {slowest.op} takes {problem.delay[slowest]} ps", [slowest]
    if bounds.earliest(problem, request._replace(period=None)) is None:
        waits = [node for node in problem.nodes if node.op == "min_delay"]
        return "its `min_delay` ops need more cycles", waits
    if bounds.fewest_stages(problem, request) is None and problem.loops:
        path = _longest(problem, *zip(*problem.loops, strict=True))
        what = f"at a worst-case throughput of {request.throughput}, the next activation"
        return f"{what} waits for a loop of {sum(map(problem.delay.__getitem__, path))} ps", path
    path = _longest(problem, problem.nodes, problem.nodes)
    return f"its longest path takes {sum(map(problem.delay.__getitem__, path))} ps", path


def _longest(problem: Problem, starts: Sequence[Node], ends: Sequence[Node]) -> list[Node]:
    """Return the slowest path from one of `starts` to one of `ends`."""
    ready = {node: problem.delay[node] for node in starts}
    source: dict[Node, Node] = {}
    for node in problem.nodes:
        if reached := [it for it in problem.operands[node] if it in ready]:
            source[node] = max(reached, key=ready.__getitem__)
            ready[node] = ready[source[node]] + problem.delay[node]
    path = [max(ends, key=lambda it: ready.get(it, -1))]
    while path[-1] in source:
        path.append(source[path[-1]])
    return path[::-1]
