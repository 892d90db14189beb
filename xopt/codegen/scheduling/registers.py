"""The schedule with the fewest register bits, as a linear program over difference constraints.

Its vertices are whole numbers, so the optimum is exact. A path that is too slow for one stage
becomes a constraint only once a solution puts it in one: there are far too many to list.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import highspy
import numpy as np

from xopt.codegen.scheduling.bounds import Stages
from xopt.codegen.scheduling.problem import Gap, Problem
from xopt.ir.entities import UNKNOWN
from xopt.ir.node import Node

_TIE = 64


def fewest_registers(
    problem: Problem, gaps: Sequence[Gap], period: int, low: Stages, high: Stages
) -> Stages:
    """Of the best schedules between `low` and `high`, return the earliest, which is unique."""
    nodes = problem.nodes
    if low == high:
        return low
    column = {node: i for i, node in enumerate(nodes)}
    bounds = [(low[node], high[node]) for node in nodes]
    bit = 1 + sum(most - least for least, most in bounds)  # outweighs every gain in earliness
    costs = [1] * len(nodes)
    rows = []
    for node in nodes:
        if readers := problem.readers[node] if problem.bits[node] else []:
            last_read, free = column[readers[0]], problem.free.get(node, 0)
            if len(readers) > 1 or free:
                last_read = len(costs)
                costs.append(0)
                least, most = (max(map(it.__getitem__, readers)) for it in (low, high))
                bounds.append((least - free, most))
                rows += [(column[reader], last_read, -free) for reader in readers]
                rows += [(column[node], last_read, 0)] * bool(free)
            # On a tie, a whole word crosses a stage, and not each of its bits on its own.
            is_gate = problem.entity.origins.get(node, UNKNOWN).gate is not None
            weight = (_TIE * problem.bits[node] + (is_gate and node.op == "bit_slice")) * bit
            costs[last_read] += weight
            costs[column[node]] -= weight
        rows += [(column[operand], column[node], 0) for operand in problem.operands[node]]

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in {"output_flag": False, "solver": "simplex", "threads": 1}.items():
        solver.setOptionValue(option, value)
    solver.addVars(len(bounds), *np.array(bounds, dtype=float).T.copy())
    solver.changeColsCost(len(costs), np.arange(len(costs)), np.array(costs, dtype=float))
    while True:
        rows += [(column[early], column[late], stages) for early, late, stages in gaps]
        _add_rows(solver, [(u, v, n) for u, v, n in rows if bounds[v][0] < bounds[u][1] + n])
        solver.run()
        stage = dict(zip(nodes, map(round, solver.getSolution().col_value), strict=False))
        rows, gaps = [], list(_slow_paths(problem, stage, period))
        if not gaps:
            return stage


def _add_rows(solver: Any, rows: Sequence[tuple[int, int, int]]) -> None:
    """For each row `(u, v, n)`, require that column `v` exceed column `u` by at least `n`."""
    table, count = np.array(rows, dtype=np.int32).reshape(-1, 3), len(rows)
    limits = table[:, 2].astype(float), np.full(count, highspy.kHighsInf)
    matrix = 2 * np.arange(count), table[:, :2].ravel(), np.tile([-1.0, 1.0], count)
    solver.addRows(count, *limits, 2 * count, *matrix)


def _slow_paths(problem: Problem, stage: Stages, period: int) -> Iterator[Gap]:
    """Yield the ends of the shortest paths within a stage that take longer than the period."""
    ready, delay = problem.arrivals(stage), problem.delay
    source: dict[Node, Node] = {}
    for node, after in problem.after.items():
        ends = {it: ready[it] + edge for it, edge in after.items() if stage[it] == stage[node]}
        if ends:
            source[node] = max(ends, key=ends.__getitem__)
        for start in (it for it, end in ends.items() if end > period and after[it] > 0):
            total = after[start]
            while delay[start] + total <= period:
                total += problem.after[start][source[start]]
                start = source[start]
            yield Gap(start, node, 1)
