"""The whole optimizer, on the corpus and on random designs."""

import pytest
from support import (
    cases,
    count,
    function_of,
    optimized,
    random_design,
    recorded,
    results,
)

import xopt
from xopt import builder as b
from xopt.analysis.cost import CostModel
from xopt.analysis.priced import PricedDesign
from xopt.analysis.transfer import Analysis
from xopt.ir.inline import inline
from xopt.passes.timed import Goal, TimedDesign
from xopt.timing.library import named_library


def scores(design):
    """The passes are judged on words, and the last ones on gates."""
    roots, model = [*design.effects, design.result], CostModel(Analysis(), "asic")
    yield PricedDesign(roots, model, "balanced").score
    yield TimedDesign(design, roots, model, named_library("asap7"), Goal("balanced", 0.4)).score


@cases("ops", "designs", "lifting", "missed", "traps")
def test_optimized_ir_gives_recorded_results(case):
    before, calls, expected = recorded(case)
    after = xopt.parse(str(optimized(before).package)).function()
    assert results(xopt.evaluate(after, calls)) == expected
    assert any(x <= y + 1e-9 for x, y in zip(scores(after), scores(inline(before)), strict=True))


@cases("missed")
def test_what_users_asked_for_comes_near_its_best_form(case):
    after, best = (
        xopt.optimize(xopt.load(case / name), prove=False, level=level).package.function()
        for name, level in (("input.ir", 2), ("best.ir", 0))
    )
    assert any(x < y + 0.1 for x, y in zip(scores(after), scores(best), strict=True))


@cases("traps", having="fires.txt")
def test_asserts_still_fire(case):
    after = optimized(recorded(case)[0]).package.function()
    outcomes = xopt.evaluate(after, xopt.parse_calls((case / "fires.txt").read_text(), after))
    assert all(outcome.events for outcome in outcomes)


@pytest.mark.parametrize("seed", range(60))
def test_random_designs_keep_their_behaviour(seed):
    assert optimized(random_design(seed, size=25)).nodes_after


@cases("lifting")
def test_without_proofs_the_result_is_the_same(case):
    package = xopt.load(case / "input.ir")
    unproved = xopt.optimize(package, prove=False)
    assert str(unproved.package) == str(xopt.optimize(package).package)
    assert unproved.proved == 0


def test_passes_can_be_chosen():
    design = function_of(lambda x: ~~x + (b.literal(1, 8) + 2), x=8)
    folded = optimized(design, passes=["fold"]).package.function()
    assert (count(folded, "not"), count(folded, "add")) == (2, 1)
    with pytest.raises(xopt.XoptError, match="no pass `magic`"):
        optimized(design, passes=["magic"])


@pytest.mark.parametrize(("index", "marked"), [(lambda i: i, False), (lambda i: i[:6], True)])
def test_in_bounds_marks_stay_only_where_proven(index, marked):
    table = xopt.array_of(xopt.bits(8), 100)
    design = function_of(
        lambda a, i: xopt.Node("array_index", (a, index(i)), (True,)), a=table, i=7
    )
    assert ("assumed_in_bounds=true" in str(optimized(design).package)) == marked


def counter(index_width):
    i, total = b.param("i", index_width), b.param("total", 8)
    return xopt.Function("body", [i, total], total + i[:8])


def test_an_unbounded_loop_stays_and_is_refused_as_hardware():
    n = b.param("n", 20)
    loop = b.dynamic_counted_for(counter(32), b.literal(0, 8), n, b.literal(1, 2))
    after = xopt.optimize(xopt.Package.of(xopt.Function("f", [n], loop))).package
    assert xopt.evaluate(xopt.parse(str(after)).function(), [[5]])[0].value.bits == 10
    with pytest.raises(xopt.XoptError, match="too many to unroll"):
        xopt.to_verilog(after.function())


def test_runaway_unrolling_is_refused():
    x = b.param("x", 8)
    doubling = xopt.Function("f0", [x], ~x)
    for depth in range(1, 40):
        doubling = xopt.Function(f"f{depth}", [x], b.invoke(doubling, b.invoke(doubling, x)))
    for design in (doubling, xopt.Function("f", [x], b.counted_for(counter(32), x, 10**9))):
        with pytest.raises(xopt.XoptError, match="unrolls to more than"):
            xopt.optimize(xopt.Package.of(design))
        with pytest.raises(xopt.XoptError, match="unrolls to more than"):
            xopt.evaluate(design, [[0]])
