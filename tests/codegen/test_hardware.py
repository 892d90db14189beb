"""Components, Verilog, and the comparison of two designs."""

import re

import pytest
from amaranth.hdl import Module, Signal
from amaranth.sim import Simulator
from support import CORPUS, SIMULATORS, function_of, functions_of, needs

import xopt
from xopt import builder as b
from xopt.codegen import component


def test_component_works_inside_a_clocked_design():
    step = xopt.to_component(
        function_of(lambda _total, signature: _total + signature, _total=8, signature=8, none=0)
    )
    assert list(step.signature.members) == ["total", "signature__1", "out"]
    top, total = Module(), Signal(8)
    top.submodules.step = step
    top.d.comb += [step.total.eq(total), step.signature__1.eq(5)]
    top.d.sync += total.eq(step.out)
    seen = []

    async def bench(context):
        await context.tick().repeat(3)
        seen.append(context.get(total))

    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert seen == [15]


AWKWARD_NAMES = """package p
fn f.g(wire: bits[4], out: bits[4], a.b: bits[4], a_b: bits[4], t: token, __x: bits[1]) -> bits[4] {
  always: bits[4] = add(wire, out)
  xor.7: bits[4] = xor(always, a.b, a_b)
  ret logic: bits[4] = gate(__x, xor.7)
}
"""


def test_verilog_has_xls_ports_and_the_ir_names():
    text = xopt.to_verilog(xopt.parse(AWKWARD_NAMES).function())
    assert re.findall(r"put wire .*?(\w+),?\n", text) == [
        "wire_",
        "out__1",
        "a_b",
        "a_b__1",
        "__x",
        "out",
    ]
    assert "wire [3:0] always_ = wire_ + out__1;" in text


def test_long_concatenations_are_wrapped():
    assert (
        max(map(len, xopt.to_verilog(function_of(lambda x: b.reverse(x), x=500)).splitlines()))
        < 200
    )


def test_a_module_name_stays_a_name():
    text = xopt.to_verilog(function_of(lambda x: x, x=1), "1 m(); endmodule")
    assert "module _1_m____endmodule(\n" in text


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
@pytest.mark.parametrize(
    "design",
    [
        xopt.parse(AWKWARD_NAMES).function(),
        function_of(lambda: b.tuple_()),
        function_of(lambda: b.literal(5, 3)),
    ],
    ids=["names", "no ports", "no inputs"],
)
def test_odd_modules_simulate(design, simulator):
    calls = xopt.random_calls(design, 8)
    assert xopt.simulate(design, calls, simulator=simulator).outcomes == xopt.evaluate(
        design, calls
    )


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_wide_ports_simulate(simulator):
    design = function_of(
        lambda x, n: b.concat(b.shrl(~x[:500], n), x[7:], b.reverse(x[:300])), x=8300, n=16
    )
    calls = xopt.random_calls(design, 3)
    assert xopt.simulate(design, calls, simulator=simulator).outcomes == xopt.evaluate(
        design, calls
    )


@needs("iverilog")
def test_a_narrow_factor_is_not_widened_by_its_product():
    design = function_of(
        lambda x, y: b.concat(b.umul(x + y, ~y, 8), b.smul(x - y, -y, 8)), x=4, y=4
    )
    calls = xopt.random_calls(design, 40)
    assert xopt.simulate(design, calls, simulator="icarus").outcomes == xopt.evaluate(design, calls)


def test_what_cannot_be_hardware_is_refused_by_name():
    with pytest.raises(xopt.XoptError, match="limited to 65536 bits"):
        xopt.to_verilog(function_of(lambda x: x, x=70000))


def test_comparison_finds_a_lift_that_is_wrong_at_one_key():
    case = CORPUS / "lifting" / "overlap_at_one_key"
    pair = [xopt.load(case / name).function() for name in ("input.ir", "wrong.ir")]
    comparison = xopt.compare(*pair, simulator="amaranth", cycles=4)
    assert comparison.mismatch.inputs[0].bits == 1592639710
    assert comparison.mismatch.cycle == comparison.cycles - 1
    assert "$scope module after $end" in comparison.vcd()


def test_comparison_holds_the_hardware_to_the_interpreter(monkeypatch):
    monkeypatch.setitem(component.OPERATORS, "add", lambda n, x, y: x | y)
    design = function_of(lambda x, y: x + y, x=8, y=8)
    mismatch = xopt.compare(design, design, simulator="amaranth", cycles=20).mismatch
    assert list(mismatch.values) == ["before, interpreted", "before"]


def test_an_assert_is_a_mismatch_only_if_one_side_fires():
    checked, unchecked = functions_of(
        lambda t, x: b.assert_(t, b.ne(x, 3), "three"), lambda t: t, t=xopt.TOKEN, x=4
    )
    same = xopt.compare(checked, checked, simulator="amaranth", cycles=4)
    assert (same.mismatch, same.failed_asserts, same.cycles) == (None, ("three",), 4)
    assert xopt.compare(checked, unchecked, simulator="amaranth").mismatch.port == "assert"


def test_a_missing_simulator_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    design = function_of(lambda x: x, x=1)
    assert xopt.simulate(design, [[1]]).simulator == "amaranth"
    with pytest.raises(xopt.XoptError, match="`iverilog` is not on PATH"):
        xopt.simulate(design, [[1]], simulator="icarus")


def test_a_wide_quotient_is_right_in_the_default_simulator():
    dividend = 0x166FD1F7D239DE92C
    (outcome,) = xopt.simulate(
        function_of(lambda x, y: b.udiv(x, y), x=65, y=65), [[dividend, 1]]
    ).outcomes
    assert outcome.value.bits == dividend
