"""The timed phase: work moves ahead of late signals, where the timing engine sees a gain."""

from itertools import accumulate
from operator import xor

import pytest
from support import CORPUS, assert_same_behaviour, count, function_of

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.gates.network import GateNetwork
from xopt.passes.optimizer import PASSES
from xopt.timing.analysis import Timing
from xopt.timing.library import named_library

SKY130 = named_library("sky130")
WORDS = [it for it in PASSES if it != "carries"]


def compared_sum(x, y, u, limit):
    total = b.zero_ext((x * y)[8:], 9) + b.zero_ext(u, 9)
    return b.tuple_(total, total < limit)


def running_xor(x, y, u, v, w):
    return b.tuple_(*accumulate([x + y ^ u, v, w, x, y], xor))


CASES = {
    "speculate": function_of(
        lambda x, y, u, v: b.sel(x * x < y, [u, v]) * u < v, x=24, y=24, u=8, v=8
    ),
    "fuse_sum": function_of(compared_sum, x=16, y=16, u=8, limit=9),
    "regroup": function_of(running_xor, x=16, y=16, u=16, v=16, w=16),
    "stages": function_of(
        lambda x, y, z, u: x << b.concat(u[:2], (y * z)[13:]), x=32, y=16, z=16, u=4
    ),
}


def optimized(design, passes):
    options = CodegenOptions(delay_model="sky130")
    return xopt.optimize(design, objective="delay", passes=passes, options=options)


@pytest.mark.parametrize("rule", CASES)
def test_work_moves_ahead_of_a_late_signal(rule):
    design = CASES[rule]
    result, without = (optimized(design, ["fold", "simplify", *it]) for it in (["late"], []))
    assert result.rules[rule] and not (result.undecided or result.refuted)
    assert_same_behaviour(design, result.package.function())
    faster, slower = (it.to_json()["estimate"]["after"]["delay_ps"] for it in (result, without))
    assert faster < 0.97 * slower


@pytest.mark.parametrize(
    ("selector", "adders"), [(lambda x, y: x * x < y, 2), (lambda x, y: x[0], 1)]
)
def test_a_region_gets_its_earlier_form_back_if_that_is_better(selector, adders):
    def either_sum(u, v, w, x, y):
        return b.sel(selector(x, y), [u + v, u + w])

    design = function_of(either_sum, u=16, v=16, w=16, x=24, y=24)
    passes, options = ["fold", "simplify", "lift", "restore"], CodegenOptions(operators="build")
    result = xopt.optimize(design, passes=passes, options=options)
    assert result.rules["lift"] and result.proved == result.applied
    assert count(result.package.function(), "add") == adders


def test_the_area_objective_keeps_an_and_or_that_is_smaller_than_the_muxes_it_came_from():
    design = xopt.load(CORPUS / "designs" / "bypass_network" / "input.ir")
    result = xopt.optimize(design, objective="area", passes=WORDS, prove=False)
    assert result.rules["merge_selects"] and "restore" not in result.rules


def test_nothing_is_copied_for_a_signal_that_has_slack():
    def beside_a_slow_product(x, y, u, v):
        return b.tuple_(x * x * y, b.sel(u < v, [u, v]) + 3)

    design = function_of(beside_a_slow_product, x=24, y=24, u=8, v=8)
    assert "speculate" not in optimized(design, WORDS).rules


def test_the_default_objective_keeps_adders_that_build_on_each_other():
    design = xopt.load(CORPUS / "missed" / "strided_offsets_by_addition" / "input.ir")
    result = xopt.optimize(design).package.function()
    assert count(result, "add") + count(result, "sub") == 4


def test_a_swap_is_timed_as_the_whole_network_would_be():
    network = GateNetwork(SKY130.delays)
    x, y, z, w = (network.input() for _ in range(4))
    shared = network.xor(x, y)
    chain = network.xor(network.xor(shared, z), w)
    before = Timing(network, [shared, chain], SKY130)
    tree = network.xor(shared, network.and_(z, w))
    trial, _ = before.swapped({chain >> 1: tree >> 1})
    whole = Timing(network, [shared, tree], SKY130)
    assert trial.area == pytest.approx(whole.area) and trial.area < before.area
    assert trial.at(tree) == pytest.approx(whole.at(tree))
