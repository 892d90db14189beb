"""The timed phase: work moves ahead of late signals, where the timing engine sees a gain."""

import pytest
from support import CORPUS, assert_same_behaviour, count, function

import xopt
from xopt import CodegenOptions
from xopt.gates.network import GateNetwork
from xopt.passes.optimizer import PASSES
from xopt.timing.analysis import Timing
from xopt.timing.library import named_library

SKY130 = named_library("sky130")
WORDS = [it for it in PASSES if it != "carries"]
CASES = {
    "speculate": ("x=24, y=24, a=8, b=8", "ult(sel(ult(x * x, y), [a, b]) * a, b)"),
    "fuse_sum": (
        "x=16, y=16, a=8, b=8, c=9",
        "(lambda s: tuple_(s, ult(s, c)))(zero_ext((x * y)[8:], 9) + zero_ext(a, 9))",
    ),
    "regroup": (
        "x=16, y=16, a=16, b=16, c=16",
        "(lambda v: tuple_(v, v ^ b, v ^ b ^ c, v ^ b ^ c ^ x, v ^ b ^ c ^ x ^ y))(x + y ^ a)",
    ),
    "stages": ("x=32, y=16, z=16, a=4", "shll(x, concat(a[:2], (y * z)[13:]))"),
}


def optimized(design, passes):
    options = CodegenOptions(delay_model="sky130")
    return xopt.optimize(design, objective="delay", passes=passes, options=options)


@pytest.mark.parametrize("rule", CASES)
def test_work_moves_ahead_of_a_late_signal(rule):
    design = function(*CASES[rule])
    result, without = (optimized(design, ["fold", "simplify", *it]) for it in (["late"], []))
    assert result.rules[rule] and not (result.undecided or result.refuted)
    assert_same_behaviour(design, result.package.function())
    faster, slower = (it.to_json()["estimate"]["after"]["delay_ps"] for it in (result, without))
    assert faster < 0.97 * slower


@pytest.mark.parametrize(("selector", "adders"), [("ult(x * x, y)", 2), ("x[0]", 1)])
def test_a_region_gets_its_earlier_form_back_if_that_is_better(selector, adders):
    design = function("a=16, b=16, d=16, x=24, y=24", f"sel({selector}, [a + b, a + d])")
    passes, options = ["fold", "simplify", "lift", "restore"], CodegenOptions(operators="build")
    result = xopt.optimize(design, passes=passes, options=options)
    assert result.rules["lift"] and result.proved == result.applied
    assert count(result.package.function(), "add") == adders


def test_the_area_objective_keeps_an_and_or_that_is_smaller_than_the_muxes_it_came_from():
    design = xopt.load(CORPUS / "designs" / "bypass_network" / "input.ir")
    result = xopt.optimize(design, objective="area", passes=WORDS, prove=False)
    assert result.rules["merge_selects"] and "restore" not in result.rules


def test_nothing_is_copied_for_a_signal_that_has_slack():
    design = function("x=24, y=24, a=8, b=8", "tuple_(x * x * y, sel(ult(a, b), [a, b]) + 3)")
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
