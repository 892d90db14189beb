"""Carry chains, LUT packing and DSP blocks, in each FPGA family."""

from dataclasses import replace

import pytest
from support import CORPUS, assert_same_behaviour, count, function, optimized

import xopt
from xopt import CodegenOptions
from xopt.analysis.families import FAMILIES
from xopt.codegen.pipelining import Forms, pipeline
from xopt.proof.answers import Answers
from xopt.timing import products
from xopt.timing.library import named_library
from xopt.timing.products import in_rows, split_product
from xopt.timing.sketch import Sketch

FAULTS = CORPUS / "faults" / "timing"
WITH_DSPS = [model for model, it in FAMILIES.items() if it.dsp]
WORDS = "x=16, y=16, z=16, s=1"


def sketch(model, expression, given=WORDS):
    return Sketch(function(given, expression), named_library(model))


def hardware(design, model, **options):
    return xopt.Hardware(
        design, target="fpga", options=CodegenOptions(delay_model=model, **options)
    )


def multiplies(design):
    return count(design, "umul") + count(design, "smul")


@pytest.mark.parametrize("model", FAMILIES)
def test_a_carry_chain_is_timed_bit_by_bit(model):
    def delay(expression, width=32):
        return sketch(model, expression, f"x={width}, y={width}, z={width}").timing.delay

    column = named_library(model).prices["carry"].delay
    assert delay("x + y", 48) - delay("x + y", 16) == pytest.approx(32 * column)
    assert delay("(x + y)[:16]") == delay("x + y", 16)
    assert delay("x + y") < delay("((x + y) ^ z) + z") < 1.7 * delay("x + y")
    assert delay("x + y") < delay("ult(x, y)") < 1.5 * delay("x + y")
    assert delay("concat(x, literal(0, 8)) + concat(y, z[:8])") == delay("x + y")


@pytest.mark.parametrize(("model", "after", "before"), [("ice40", True, False), ("ecp5", False, False), ("xilinx7", False, True)])  # fmt: skip
def test_a_select_shares_an_adders_luts_where_yosys_packs_it(model, after, before):
    def is_free(expression):
        return sketch(model, expression).timing.area < 1.25 * sketch(model, "x + y").timing.area

    assert is_free("sel(s, [x, x + y])") == after
    assert is_free("x + sel(s, [y, z])") == before
    assert not is_free("sel(s, [z, x + y])")
    assert not is_free("(lambda total: concat(total, sel(s, [x, total])))(x + y)")


def test_the_optimizer_puts_a_select_on_the_side_of_the_adder_where_it_is_free():
    given = xopt.load(FAULTS / "select_after_adder.ir").function()
    design = optimized(given, target="fpga").package
    assert xopt.synthesize(xopt.to_verilog(design, target="fpga"), "fpga").area == 16
    xilinx = optimized(given, target="fpga", options=CodegenOptions(delay_model="xilinx7"))
    assert xilinx.package.function().result.op == "add"


@pytest.mark.parametrize(
    ("model", "expression", "blocks"),
    [
        ("ice40", "smul(x[:16], y[:16], 32)", 0),
        ("ice40up", "umul(x[:4], y[:4], 8)", 0),
        ("ice40up", "umul(x, y, 64)", 4),
        ("ecp5", "umul(x[:4], y[:4], 8)", 1),
        ("ecp5", "umul(x, y, 32)", 3),
        ("ecp5", "umul(zero_ext(x[:18], 36), zero_ext(y[:18], 36), 36)", 1),
        ("xilinx7", "smul(x[:18], y[:25], 43)", 1),
        ("xilinx7", "umul(x[:18], y[:24], 42)", 2),
        ("xilinx7", "umul(x, literal(8, 32), 32)", 0),
    ],
)
def test_a_product_takes_as_many_dsps_as_yosys_gives_it(model, expression, blocks):
    assert len(sketch(model, expression, "x=32, y=32").fabric.dsps) == blocks


@pytest.mark.parametrize(("model", "flip_flops"), [("ice40up", 0), ("ecp5", 64), ("xilinx7", 0)])
def test_synthesis_counts_dsps_and_the_registers_outside_them(model, flip_flops):
    built = hardware(function(WORDS, "smul(x, y, 32)"), model, pipeline_stages=1)
    found = xopt.synthesize(built.verilog, "fpga", options=built.options)
    assert (found.area, found.flip_flops, found.dsps) == (0, flip_flops, 1)
    assert len(found) == 4 and found.to_json()["dsps"] == 1


@pytest.mark.parametrize(("model", "is_free"), [("xilinx7", True), ("ecp5", False)])
def test_a_stage_ends_at_a_dsp_that_has_the_register(model, is_free):
    design = function("x=16, y=16", "xor_reduce(smul(x, y, 32))")
    options = CodegenOptions(delay_model=model, pipeline_stages=2, clock_period_ps=20_000)
    problem, schedule = found = pipeline(design, options, "fpga")
    assert schedule.register_bits[0] == (32 if is_free else 1)
    assert (found.area == problem.logic_area) == is_free


@pytest.mark.parametrize("model", WITH_DSPS)
def test_a_product_stays_in_its_dsp_until_the_clock_is_too_fast(model):
    design = function("x=12, y=12", "smul(x, y, 24)")
    whole = hardware(design, model, pipeline_stages=4)
    period = max(whole.schedules["f"].delays_ps)
    for kept in (whole, hardware(design, model, clock_period_ps=period)):
        assert multiplies(kept.elaborated.scheduled) == 1 and not kept.schedules["f"].note
    if model != "ice40up":  # whose LUTs are slower still
        fast = hardware(design, model, clock_period_ps=period - 1)
        assert multiplies(fast.elaborated.scheduled) == 0
        assert "a DSP block takes" in fast.schedules["f"].summary()
        assert xopt.prove_verilog(fast)


@pytest.mark.parametrize("model", WITH_DSPS)
@pytest.mark.parametrize("op", ["umul", "smul"])
def test_a_wide_product_is_split_into_no_more_dsps_than_it_takes_whole(model, op):
    design = function("x=32, y=32", f"{op}(x, y, 64)")
    whole, split = (
        hardware(design, model, pipeline_stages=4, split_ops=it) for it in (False, True)
    )
    assert max(split.schedules["f"].delays_ps) < 0.85 * max(whole.schedules["f"].delays_ps)
    form = split.elaborated.scheduled
    assert multiplies(form) == len(Sketch(form, split.library).fabric.dsps) == 4
    assert not split.schedules["f"].note


@pytest.mark.parametrize("op", ["umul", "smul"])
@pytest.mark.parametrize(
    "factors",
    ["x, y", "x[:5], y[:2]", "zero_ext(x[:7], 30), sign_ext(y[:19], 30)", "x, literal(0x8F0B1, 20)",
     "concat(literal(0, 3), x[:17]), y[:17]", "x, literal(0, 9)"],
)  # fmt: skip
def test_a_split_product_equals_the_whole_one(op, factors):
    for width in (3, 17, 33, 80):
        whole = function("x=37, y=21", f"{op}({factors}, {width})")
        splits = [split_product(whole.result, named_library(it)) for it in FAMILIES]
        for new, _ in filter(None, [*splits, in_rows(whole.result)]):
            assert_same_behaviour(whole, xopt.Function("f", whole.params, new), calls=40)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize(
    "expression", ["smul(x, y, 56)", "umul(zero_ext(x, 48), zero_ext(y, 48), 48)"]
)
def test_the_kernel_accepts_each_split_of_a_product(model, expression):
    options = CodegenOptions(delay_model=model, pipeline_stages=4)
    form = Forms([function("x=37, y=19", expression)], options, "fpga").best().problem.form
    assert form.source and form.proved(Answers()) is form


def test_a_wrong_split_of_a_product_is_not_made(monkeypatch):
    monkeypatch.setattr(products, "choose", lambda bit, row, zero: row)
    design = function("x=4, y=4", "umul(x, y, 8)")
    options = CodegenOptions(delay_model="ecp5", clock_period_ps=4000)
    assert Forms([design], options, "fpga").best().problem.form.source
    with pytest.raises(xopt.XoptError, match="one umul takes"):
        pipeline(design, options, "fpga")


@pytest.mark.parametrize(
    ("model", "why"), [(None, "has no DSP blocks"), ("ecp5", "too slow"), ("xilinx7", None)]
)
def test_the_gain_stage_gets_a_dsp_or_the_reason_why_not(model, why):
    options = CodegenOptions(delay_model=model, clock_period_ps=5000)
    given = xopt.load(FAULTS / "gain.ir")
    design = xopt.optimize(given, target="fpga", options=replace(options, clock_period_ps=None))
    built = xopt.Hardware(design.package, target="fpga", options=options)
    schedule = built.schedules["gain"]
    assert max(schedule.delays_ps) <= 5000
    if why:
        assert "(line 5) is split up in LUTs" in schedule.summary() and why in schedule.note
    else:
        assert built.verilog.count(" * ") == 1 and not schedule.note


@pytest.mark.parametrize("target", ["asic", "fpga"])
@pytest.mark.parametrize("model", ["asap7", "sky130", "ice40", "xilinx7"])
def test_any_model_splits_a_product_for_either_target(model, target):
    design = function("x=28, y=4", "umul(x, y, 32) + 1")
    options = CodegenOptions(delay_model=model, pipeline_stages=3)
    whole, split = (
        xopt.Hardware(design, target=target, options=replace(options, split_ops=it)).schedules["f"]
        for it in (False, True)
    )
    assert max(split.delays_ps) < max(whole.delays_ps)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize(
    "expression", ["smul(x, y, 32) + concat(z, z)", "smul(x, y, 32) ^ concat(z, z)"]
)
def test_the_finished_hardware_is_timed_as_it_was_scheduled(model, expression):
    built = hardware(function(WORDS, expression), model, pipeline_stages=2, split_ops=False)
    assert built.estimate.delay_ps == pytest.approx(max(built.schedules["f"].delays_ps), rel=0.05)


def test_a_product_that_is_built_on_request_needs_no_excuse():
    built = hardware(
        function("x=4, y=4", "umul(x, y, 8)"), "ecp5", operators="build", pipeline_stages=2
    )
    assert multiplies(built.elaborated.scheduled) == 0 and not built.schedules["f"].note
