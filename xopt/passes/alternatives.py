"""Decides how much area the passes may spend on speed, by timing what comes of a few choices.

The passes price words, which is quick and rough. Here each result is put into gates, and with a
clock also into stages, so that its fan-out and its registers count.
"""

from collections.abc import Callable

from xopt.codegen.options import CodegenOptions
from xopt.codegen.pipelining import Forms
from xopt.errors import XoptError
from xopt.ir.entities import Function
from xopt.ir.inline import inline
from xopt.ir.package import Package
from xopt.mapping.estimate import estimate_package
from xopt.mapping.forms import Form
from xopt.mapping.mapper import WEIGHTS, Mapper
from xopt.proof.forms import needed

_TRIED = {"balanced": (0.15, 1.0), "area": (0.002, 0.15), "delay": (4.0, 1.0)}
"""For each objective, the powers of the delay in area times delay. The first is the usual one."""
_FOR_A_CLOCK = (0.15, 1.5)
_MOST_NODES = 3000
"""A larger result is not worth making several times."""


def best_weight(trial: Callable[[float], Package], options: CodegenOptions, target: str) -> float:
    """`trial` optimizes the design with a weight, and proves nothing."""
    weights = _FOR_A_CLOCK if options.clock_period_ps else _TRIED[options.objective]
    distinct: dict[str, tuple[float, Package]] = {}
    for weight in weights:
        package = trial(weight)
        if sum(len(it.nodes) for it in package.entities) > _MOST_NODES:
            return weight
        distinct.setdefault(str(package), (weight, package))
    results = dict(distinct.values())
    if len(results) == 1:
        return weights[0]
    if not options.clock_period_ps:
        return min(results, key=lambda it: _score(results[it], options, target))
    tops = {it.entity(): weight for weight, it in results.items()}
    functions = {inline(it): weight for it, weight in tops.items() if isinstance(it, Function)}
    if not functions:
        return min(results, key=lambda it: _fit(results[it], options, target))
    try:
        given = Forms([*functions], options, target).best().problem.form.history[0].entity
    except XoptError:  # none fits, which codegen will explain
        return max(results)
    return next(weight for it, weight in functions.items() if it.result in given.nodes)


def _score(package: Package, options: CodegenOptions, target: str) -> float:
    weight, library = WEIGHTS[options.objective], options.library(target)
    parts = (inline(it) if isinstance(it, Function) else it for it in needed(package))
    timings = [Mapper(Form.of(it), library).plan(weight).sketch.timing for it in parts]
    return float(sum(it.area for it in timings) * (1 + max(it.delay for it in timings)) ** weight)


def _fit(package: Package, options: CodegenOptions, target: str) -> tuple[int, float]:
    """State closes loops that no stage can cut, so meeting the clock comes before area."""
    area, delay, _ = estimate_package(package, options.library(target))
    return max(delay, options.clock_period_ps or 0), area
