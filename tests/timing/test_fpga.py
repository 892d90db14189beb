"""Carry chains, LUT packing and DSP blocks, in each FPGA family."""

from dataclasses import replace

import pytest
from support import CORPUS, assert_same_behaviour, count, function_of, optimized

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.analysis.families import FAMILIES
from xopt.codegen.pipelining import Forms, pipeline
from xopt.proof.answers import Answers
from xopt.timing import products
from xopt.timing.library import named_library
from xopt.timing.products import in_rows, split_product
from xopt.timing.sketch import Sketch

FAULTS = CORPUS / "faults" / "timing"
WITH_DSPS = [model for model, it in FAMILIES.items() if it.dsp]
WORDS = {"x": 16, "y": 16, "z": 16, "s": 1}


def sketch(model, body, **types):
    return Sketch(function_of(body, **types or WORDS), named_library(model))


def hardware(design, model, **options):
    return xopt.Hardware(
        design, target="fpga", options=CodegenOptions(delay_model=model, **options)
    )


def multiplies(design):
    return count(design, "umul") + count(design, "smul")


@pytest.mark.parametrize("model", FAMILIES)
def test_a_carry_chain_is_timed_bit_by_bit(model):
    def delay(expression, width=32):
        return sketch(model, expression, x=width, y=width, z=width).timing.delay

    column = named_library(model).prices["carry"].delay
    adder, narrow, wide = (delay(lambda x, y: x + y, width) for width in (32, 16, 48))
    assert wide - narrow == pytest.approx(32 * column)
    assert delay(lambda x, y: (x + y)[:16]) == narrow
    assert adder < delay(lambda x, y, z: ((x + y) ^ z) + z) < 1.7 * adder
    assert adder < delay(lambda x, y: b.ult(x, y)) < 1.5 * adder
    assert delay(lambda x, y, z: b.concat(x, b.literal(0, 8)) + b.concat(y, z[:8])) == adder


@pytest.mark.parametrize(("model", "after", "before"), [("ice40", True, False), ("ecp5", False, False), ("xilinx7", False, True)])  # fmt: skip
def test_a_select_shares_an_adders_luts_where_yosys_packs_it(model, after, before):
    def is_free(expression):
        adder = sketch(model, lambda x, y: x + y)
        return sketch(model, expression).timing.area < 1.25 * adder.timing.area

    assert is_free(lambda x, y, s: b.sel(s, [x, x + y])) == after
    assert is_free(lambda x, y, z, s: x + b.sel(s, [y, z])) == before
    assert not is_free(lambda x, y, z, s: b.sel(s, [z, x + y]))
    assert not is_free(lambda x, y, s: b.concat(total := x + y, b.sel(s, [x, total])))


def test_an_adder_that_only_selects_has_no_room_for_the_select():
    masked = sketch("ice40", lambda x, s: b.one_hot_sel(s + 1, [x]))
    assert masked.timing.area >= sketch("ice40", lambda x, s: b.one_hot_sel(~s, [x])).timing.area


def test_the_optimizer_puts_a_select_on_the_side_of_the_adder_where_it_is_free():
    given = xopt.load(FAULTS / "select_after_adder.ir").function()
    design = optimized(given, target="fpga").package
    assert xopt.synthesize(xopt.to_verilog(design, target="fpga"), "fpga").area == 16
    xilinx = optimized(given, target="fpga", options=CodegenOptions(delay_model="xilinx7"))
    assert xilinx.package.function().result.op == "add"


@pytest.mark.parametrize(
    ("model", "expression", "blocks"),
    [
        ("ice40", lambda x, y: b.smul(x[:16], y[:16], 32), 0),
        ("ice40up", lambda x, y: b.umul(x[:4], y[:4], 8), 0),
        ("ice40up", lambda x, y: b.umul(x, y, 64), 4),
        ("ecp5", lambda x, y: b.umul(x[:4], y[:4], 8), 1),
        ("ecp5", lambda x, y: b.umul(x, y, 32), 3),
        ("ecp5", lambda x, y: b.umul(b.zero_ext(x[:18], 36), b.zero_ext(y[:18], 36), 36), 1),
        ("xilinx7", lambda x, y: b.smul(x[:18], y[:25], 43), 1),
        ("xilinx7", lambda x, y: b.umul(x[:18], y[:24], 42), 2),
        ("xilinx7", lambda x: b.umul(x, b.literal(8, 32), 32), 0),
    ],
)
def test_a_product_takes_as_many_dsps_as_yosys_gives_it(model, expression, blocks):
    assert len(sketch(model, expression, x=32, y=32).fabric.dsps) == blocks


@pytest.mark.parametrize(("model", "flip_flops"), [("ice40up", 0), ("ecp5", 64), ("xilinx7", 0)])
def test_synthesis_counts_dsps_and_the_registers_outside_them(model, flip_flops):
    built = hardware(function_of(lambda x, y: b.smul(x, y, 32), **WORDS), model, pipeline_stages=1)
    found = xopt.synthesize(built.verilog, "fpga", options=built.options)
    assert (found.area, found.flip_flops, found.dsps) == (0, flip_flops, 1)
    assert len(found) == 4 and found.to_json()["dsps"] == 1


@pytest.mark.parametrize(("model", "is_free"), [("xilinx7", True), ("ecp5", False)])
def test_a_stage_ends_at_a_dsp_that_has_the_register(model, is_free):
    design = function_of(lambda x, y: b.xor_reduce(b.smul(x, y, 32)), x=16, y=16)
    options = CodegenOptions(delay_model=model, pipeline_stages=2, clock_period_ps=20_000)
    problem, schedule = found = pipeline(design, options, "fpga")
    assert schedule.register_bits[0] == (32 if is_free else 1)
    assert (found.area == problem.logic_area) == is_free


@pytest.mark.parametrize("model", WITH_DSPS)
def test_a_product_stays_in_its_dsp_until_the_clock_is_too_fast(model):
    design = function_of(lambda x, y: b.smul(x, y, 24), x=12, y=12)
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
@pytest.mark.parametrize("op", [b.umul, b.smul])
def test_a_wide_product_is_split_into_no_more_dsps_than_it_takes_whole(model, op):
    design = function_of(lambda x, y: op(x, y, 64), x=32, y=32)
    whole, split = (
        hardware(design, model, pipeline_stages=4, split_ops=it) for it in (False, True)
    )
    assert max(split.schedules["f"].delays_ps) < 0.85 * max(whole.schedules["f"].delays_ps)
    form = split.elaborated.scheduled
    assert multiplies(form) == len(Sketch(form, split.library).fabric.dsps) == 4
    assert not split.schedules["f"].note


@pytest.mark.parametrize("op", [b.umul, b.smul])
@pytest.mark.parametrize(
    "factors",
    [
        lambda x, y: (x, y),
        lambda x, y: (x[:5], y[:2]),
        lambda x, y: (b.zero_ext(x[:7], 30), b.sign_ext(y[:19], 30)),
        lambda x, _: (x, b.literal(0x8F0B1, 20)),
        lambda x, y: (b.concat(b.literal(0, 3), x[:17]), y[:17]),
        lambda x, _: (x, b.literal(0, 9)),
    ],
)
def test_a_split_product_equals_the_whole_one(op, factors):
    x, y = b.param("x", 37), b.param("y", 21)
    for width in (3, 17, 33, 80):
        whole = xopt.Function("f", [x, y], op(*factors(x, y), width))
        splits = [split_product(whole.result, named_library(it)) for it in FAMILIES]
        for new, _ in filter(None, [*splits, in_rows(whole.result)]):
            assert_same_behaviour(whole, xopt.Function("f", whole.params, new), calls=40)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize(
    "expression",
    [lambda x, y: b.smul(x, y, 56), lambda x, y: b.umul(b.zero_ext(x, 48), b.zero_ext(y, 48), 48)],
)
def test_the_kernel_accepts_each_split_of_a_product(model, expression):
    options = CodegenOptions(delay_model=model, pipeline_stages=4)
    form = Forms([function_of(expression, x=37, y=19)], options, "fpga").best().problem.form
    assert form.source and form.proved(Answers()) is form


def test_a_wrong_split_of_a_product_is_not_made(monkeypatch):
    monkeypatch.setattr(products, "choose", lambda bit, row, zero: row)
    design = function_of(lambda x, y: b.umul(x, y, 8), x=4, y=4)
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
    design = function_of(lambda x, y: b.umul(x, y, 32) + 1, x=28, y=4)
    options = CodegenOptions(delay_model=model, pipeline_stages=3)
    whole, split = (
        xopt.Hardware(design, target=target, options=replace(options, split_ops=it)).schedules["f"]
        for it in (False, True)
    )
    assert max(split.delays_ps) < max(whole.delays_ps)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize(
    "expression",
    [
        lambda x, y, z: b.smul(x, y, 32) + b.concat(z, z),
        lambda x, y, z: b.smul(x, y, 32) ^ b.concat(z, z),
    ],
)
def test_the_finished_hardware_is_timed_as_it_was_scheduled(model, expression):
    built = hardware(function_of(expression, **WORDS), model, pipeline_stages=2, split_ops=False)
    assert built.estimate.delay_ps == pytest.approx(max(built.schedules["f"].delays_ps), rel=0.05)


def test_a_product_that_is_built_on_request_needs_no_excuse():
    built = hardware(
        function_of(lambda x, y: b.umul(x, y, 8), x=4, y=4),
        "ecp5",
        operators="build",
        pipeline_stages=2,
    )
    assert multiplies(built.elaborated.scheduled) == 0 and not built.schedules["f"].note
