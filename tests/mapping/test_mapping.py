"""Operators built of gates: their values, their proofs, their shapes and their Verilog."""

import re
from itertools import product
from math import inf

import pytest
from support import CORPUS, assert_same_behaviour, function_of, lint, needs, random_design

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.gates import adders, heap, prefix
from xopt.gates.prefix import Planner
from xopt.mapping.forms import Form
from xopt.mapping.mapper import Mapper
from xopt.proof.answers import Answers
from xopt.timing.library import named_library

SKY130 = named_library("sky130")
BUILD = CodegenOptions(operators="build", delay_model="sky130")
ARITHMETIC = {"add", "sub", "neg", "umul", "smul", "udiv", "umod", "sdiv", "smod", "ult", "sge"}


def built(design, weight=1.0):
    """Return the design in gates, all of which the kernel must accept."""
    form = Mapper(Form.of(design), SKY130).build(weight)
    assert form.proved(Answers()) is form
    return form.entity


def operators(entity):
    return {it.gate.operator for it in entity.origins.values() if it.gate}


ONE_OPERATOR = [
    lambda x, y: x + y,
    lambda x, y: x - y,
    lambda x: -x,
    lambda x: x + 5,
    lambda x, y, c: x + y + b.zero_ext(c, x.width),
    lambda x, y: x - y * 5 + 3 - -x,
    lambda x, y: b.umul(x, y, 2 * x.width),
    lambda x, y: b.smul(x, y, 2 * x.width),
    lambda x, y: b.smul(x, y[:-1], x.width + 2) - b.umul(x[1:], y, x.width + 2),
    lambda x: b.umul(x, x, 2 * x.width),
    lambda x, y: b.smul(x, b.literal(-3, 4), x.width) - b.concat(b.sign_ext(y[:2], x.width - 1), b.literal(0, 1)),
    lambda x, y: b.zero_ext(b.zero_ext(x, x.width + 1) + b.zero_ext(y, x.width + 1), x.width + 3) + b.sign_ext(y, x.width + 3),
    lambda x, y, c: b.sign_ext(b.smul(x, y, 2 * x.width), 2 * x.width + 2) + b.concat(x, y, c, c),
    lambda x, y, c: b.sel(c, [x * y, ~(y - 3)]) + x,
    lambda x, y, c: b.zero_ext(x[0], 3) + b.zero_ext(x[1], 3) + b.zero_ext(x[2], 3) + b.zero_ext(y[0], 3) + b.zero_ext(c, 3),
    lambda x, y: b.concat(b.ult(x, y), b.eq(x, y), b.ugt(x, y), b.sle(x, y), b.sge(y, x), b.ne(y, x), b.uge(x, y)),
]  # fmt: skip


@pytest.mark.parametrize("expression", ONE_OPERATOR)
def test_an_operator_is_proved_and_gives_the_right_values(expression):
    for width, weight in (4, 1.0), (7, 0.01), (13, 4.0):
        design = function_of(expression, x=width, y=width, c=1)
        gates = built(design, weight)
        assert len(operators(gates)) == 1
        assert not ARITHMETIC & {it.op for it in gates.nodes}
        if width > 4:
            assert_same_behaviour(design, gates, 100)
        else:
            calls = list(product(range(16), range(16), range(2)))
            assert xopt.evaluate(gates, calls) == xopt.evaluate(design, calls)


def test_a_sum_that_may_wrap_is_an_operator_of_its_own():
    design = function_of(lambda x, y: b.zero_ext(x + y, 10) + b.zero_ext(x, 10), x=8, y=8)
    gates = built(design)
    assert len(operators(gates)) == 2
    assert_same_behaviour(design, gates)


@pytest.mark.parametrize("seed", range(25))
def test_random_designs_are_built_and_proved(seed):
    ops = [*sorted(ARITHMETIC), "concat", "bit_slice", "sign_ext", "zero_ext", "not", "sel", "eq"]
    design = random_design(seed, 14, (0, 1, 3, 4, 5, 9), ops)
    assert_same_behaviour(design, built(design, (0.01, 1, 4)[seed % 3]), 64)


def test_the_solver_does_no_more_for_a_wider_adder():
    def questions(width):
        answers = Answers()
        form = Mapper(Form.of(function_of(lambda x, y: x + y, x=width, y=width)), SKY130).build(1)
        assert form.proved(answers) is form
        return len(answers.known)

    assert questions(200) <= questions(24) + 5


def wrong_column(network, x, y):
    return prefix.Carry(network.and_(x, y), network.and_(x, y))


def wrong_half_adder(network, x, y, small):
    return network.or_(x, y), network.and_(x, y)


@pytest.mark.parametrize(
    ("expression", "owner", "name", "wrong"),
    [
        (lambda x, y: x + y, prefix, "column", wrong_column),
        (lambda x, y: b.ult(x, y), prefix, "column", wrong_column),
        (lambda x, y: x + y, adders, "half_adder", wrong_half_adder),
        (lambda x, y: x + y + b.concat(x[:4], y[:4]), heap, "half_adder", wrong_half_adder),
    ],
)
def test_a_wrong_operator_stays_a_word(expression, owner, name, wrong, monkeypatch):
    monkeypatch.setattr(owner, name, wrong)
    design = function_of(expression, x=8, y=8)
    form = Mapper(Form.of(design), SKY130).build(1)
    assert operators(form.entity)
    assert form.proved(Answers()).entity is design
    options = CodegenOptions(operators="build", clock_period_ps=10_000)
    assert xopt.Hardware(design, options=options).verilog.count("endmodule") == 1


def levels(plan, times):
    ready = {(i, i + 1): time for i, time in enumerate(times)}
    for (low, high), middle in reversed(plan.items()):
        ready[low, high] = 1 + max(ready[low, middle], ready[middle, high])
    return ready


@pytest.mark.parametrize(("deadline", "joins"), [(5, 80), (6, 62), (inf, 57)])
def test_slack_buys_a_smaller_prefix_network(deadline, joins):
    """At the two ends, these are the sizes of Sklansky's network and of Brent and Kung's."""
    plan = Planner([0] * 32).plan(dict.fromkeys(range(1, 33), deadline))
    assert len(plan) <= joins
    assert max(levels(plan, [0] * 32).values()) <= deadline


@pytest.mark.parametrize("late", [0, 9, 15])
def test_a_late_column_passes_through_two_joins_at_most(late):
    times = [20 * (i == late) for i in range(16)]
    plan = Planner(times).plan(dict.fromkeys(range(1, 17), 0))
    assert max(levels(plan, times).values()) <= 22


def test_the_objectives_pull_apart():
    design = function_of(lambda x, y: x + y, x=32, y=32)
    small, fast = (
        xopt.Hardware(design, options=CodegenOptions(objective=it)).estimate
        for it in ("area", "delay")
    )
    plain = xopt.Hardware(design).estimate
    assert small.area < fast.area and small.delay_ps > 1.3 * fast.delay_ps
    assert fast.delay_ps < 0.85 * plain.delay_ps


def test_an_adder_with_slack_is_smaller_than_one_without():
    design = function_of(
        lambda x, y, z: b.concat(x + z, ((x + y ^ z) + y ^ x) + y), x=16, y=16, z=16
    )
    drafts = Mapper(Form.of(design), SKY130).plan(1).drafts
    beside = design.result.operands[0]
    joins = {it.root: len(draft.chains[0].plan) for it, draft in drafts.items()}
    assert joins.pop(beside) == 14 < min(joins.values())  # a ripple


def test_the_ir_keeps_its_words_and_the_verilog_has_a_module_for_each_operator():
    design = function_of(
        lambda x, y, c, d: b.tuple_(b.umul(x, y, 24) + c, b.ult(c, d), b.eq(c, d)),
        x=12,
        y=12,
        c=24,
        d=24,
    )
    result = xopt.build(xopt.Package.of(design), options=BUILD, cycles=10)
    assert {"umul", "add", "ult"} <= {it.op for it in result.optimized.package.entity().nodes}
    assert (result.proof.status, result.comparison.mismatch) == ("proved", None)
    headings = re.findall(r"^// (.*)\nmodule (\w+)", result.verilog, re.MULTILINE)
    assert sorted(headings[1:]) == [
        ("y = a + (b * c)", "f_sum24"),
        ("y0 = a < b; y1 = a == b", "f_compare24"),
    ]
    assert "*" in xopt.build(xopt.Package.of(design), cycles=1).verilog


@needs("verilator")
@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("faults/timing/gain.ir", {"pipeline_stages": 3, "input_valid_signal": "go"}),
        ("procs/fir_stream/input.ir", {"pipeline_stages": 2, "reset": "rst"}),
    ],
)
def test_built_operators_lint_and_are_proved_in_a_pipeline(path, options, tmp_path):
    options = CodegenOptions(operators="build", **options)
    hardware = xopt.Hardware(xopt.load(CORPUS / path), options=options)
    assert hardware.verilog.count("endmodule") > 1
    assert xopt.prove_verilog(hardware).status == "proved"
    (tmp_path / "design.v").write_text(hardware.verilog)
    assert not lint(tmp_path / "design.v")


COUNTER = """package p
top block counter(clk: clock, step: bits[8], count: bits[8]) {
  reg total(bits[8])
  step: bits[8] = input_port(name=step)
  now: bits[8] = register_read(register=total)
  sum: bits[8] = add(now, step)
  write: () = register_write(sum, register=total)
  count: () = output_port(now, name=count)
}"""


def test_the_operators_of_a_block_are_built():
    result = xopt.build(xopt.parse(COUNTER), options=BUILD, cycles=20)
    assert "counter_add8 u_sum" in result.verilog
    assert (result.proof.status, result.comparison.mismatch) == ("proved", None)


def test_the_certificate_of_a_built_divider_replays():
    package = xopt.Package.of(function_of(lambda x, y: b.udiv(x, y), x=5, y=5))
    result = xopt.optimize(package, objective="area", certificate=True)
    assert "udiv" not in str(result.package).split("{")[1].replace("udiv.", "")
    assert xopt.certify(package, result.package, result.certificate)


@pytest.mark.parametrize("objective", ["area", "delay"])
def test_opt_hands_its_adders_to_xls_with_a_certificate(objective):
    package = xopt.Package.of(
        function_of(lambda x, y: b.tuple_(x * y + x, b.slt(x, y)), x=12, y=12)
    )
    result = xopt.optimize(package, objective=objective, certificate=True)
    assert result.rules["operator"] == 2
    text = str(result.package)
    assert not re.search(r"= (add|umul|slt)\(", text)
    assert xopt.certify(package, xopt.parse(text), result.certificate)
