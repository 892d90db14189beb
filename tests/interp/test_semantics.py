"""The interpreter, the Z3 encoding and the hardware, held to XLS's results and to each other."""

import pytest
from support import SIMULATORS, cases, function_of, needs, random_design, recorded, results

import xopt
from xopt import builder as b
from xopt.analysis.transfer import Analysis
from xopt.codegen import component
from xopt.codegen.verilog import expressions
from xopt.expansion.ops import EXPANSIONS
from xopt.generate.expressions import OPERATORS
from xopt.interp import lanes
from xopt.interp.program import Program
from xopt.ir import scalar
from xopt.ir.inline import inline
from xopt.ir.node import postorder
from xopt.ir.ops import PURE
from xopt.proof.encoding import ENCODERS
from xopt.rewriting.prover import Claim, Prover

AWKWARD = (0, 1, 3, 8, 31, 63, 64, 65)


def z3_agrees(function, call, result):
    copies = {p: b.literal(v, p.type) for p, v in zip(function.params, call, strict=True)}
    for node in function.nodes[len(call) :]:
        copies[node] = node.copy(tuple(copies[it] for it in node.operands))
    claim = Claim(copies[function.result], b.literal(result, result.type))
    return bool(Prover((), Analysis()).prove(claim))


def test_every_pure_op_has_all_three_semantics():
    assert scalar.MEANINGS.keys() == ENCODERS.keys() == PURE
    assert expressions.OPERATORS.keys() == {*component.OPERATORS, "array_index"}
    assert {*EXPANSIONS, *expressions.OPERATORS, "after_all"} == PURE


@cases("ops", "designs", "lifting", "missed", "traps")
def test_interpreter_gives_recorded_results(case):
    function, calls, expected = recorded(case)
    assert results(xopt.evaluate(function, calls)) == expected
    assert results(xopt.evaluate(inline(function), calls)) == expected


@cases("ops")
def test_z3_gives_recorded_results(case):
    function, calls, expected = recorded(case)
    for call, result in list(zip(calls, expected, strict=True))[::4]:
        assert z3_agrees(inline(function), call, xopt.parse_value(result))


def test_z3_disagrees_with_a_wrong_result():
    add = function_of(lambda x: x + 1, x=8)
    assert not z3_agrees(add, [xopt.parse_value("bits[8]:1")], xopt.parse_value("bits[8]:3"))


@cases("ops")
def test_amaranth_gives_recorded_results(case):
    function, calls, expected = recorded(case)
    assert results(xopt.simulate(function, calls, simulator="amaranth").outcomes) == expected


@pytest.mark.parametrize("op", OPERATORS)
def test_semantics_agree_at_awkward_widths(op):
    design = random_design(op, size=16, widths=AWKWARD, ops=[op])
    calls = xopt.random_calls(design, 40)
    outcomes = xopt.evaluate(design, calls)
    assert xopt.simulate(design, calls, simulator="amaranth").outcomes == outcomes
    for call, outcome in zip(calls, outcomes, strict=True):
        values = {p: v.bits for p, v in zip(design.params, call, strict=True)}
        for node in design.nodes[len(call) :]:
            values[node] = scalar.evaluate(node, [values[it] for it in node.operands])
        assert values[design.result] == outcome.value.bits
    if not op.endswith("mulp"):  # Z3 knows only the sum of their halves
        assert all(z3_agrees(design, calls[i], outcomes[i].value) for i in range(0, 40, 5))


@needs("iverilog")
@pytest.mark.parametrize("seed", range(6))
def test_verilog_agrees_on_random_designs(seed):
    design = random_design(seed, size=120, widths=AWKWARD)
    calls = xopt.random_calls(design, 40)
    assert xopt.simulate(design, calls, simulator="icarus").outcomes == xopt.evaluate(design, calls)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (lambda x: b.udiv(x, 0), 0xFF),
        (lambda x: b.umod(x, 0), 0),
        (lambda x: b.sdiv(x, 0), 0x80),
        (lambda x: b.sdiv(~x, 0), 0x7F),
        (lambda x: b.sdiv(x, 2), 0xFD),
        (lambda x: b.smod(x, 2), 0xFF),
        (lambda x: b.shra(x, b.literal(2**70, 71)), 0xFF),
        (lambda: b.encode(b.literal(0b101000, 8)), 7),
        (lambda x: b.array_index(b.array(~x, x), 9), 0xF9),
        (lambda x: b.tuple_index(b.umulp(x, x, 8), 0), 0x4F),
    ],
)
def test_corner_values_of_minus_seven(expression, expected):
    assert xopt.evaluate(function_of(expression, x=8), [[-7]])[0].value.bits == expected


def test_a_program_computes_only_what_changed_but_repeats_its_effects(monkeypatch):
    inverted = []
    monkeypatch.setitem(scalar.MEANINGS, "not", lambda node, x: inverted.append(x) or ~x)
    x = b.param("x", 1)
    nodes = postorder([b.assert_(b.after_all(), ~x, "is set")])
    program = Program(nodes)
    steps = program.compile(nodes)
    for value in (1, 1, 0, 0, 1):
        program[x] = value
        program.run(steps)
    assert inverted == [1, 0, 1]
    assert [event.text for event in program.events] == ["is set"] * 3


def test_only_the_start_of_a_large_array_is_drawn_from_corners():
    design = xopt.parse(
        "package p\nfn f(m: bits[32][4096]) -> bits[32][4096] { ret r: bits[32][4096] = identity(m) }"
    )
    rows = [call[0].to_python() for call in xopt.random_calls(design, 8)]
    assert any(0 in row[:1024] for row in rows)
    assert all(0 not in row[1024:] for row in rows)


EFFECTS = """package p
fn step(i: bits[4], sum: bits[8]) -> bits[8] {
  t: token = after_all()
  limit: bits[8] = literal(value=2)
  small: bits[1] = ult(sum, limit)
  yes: bits[1] = literal(value=1)
  a: token = assert(t, small, message="too big", label="small")
  said: token = trace(a, yes, format="{{{:d}}} {:#x} {:0b}", data_operands=[i, sum, sum])
  c: () = cover(small, label="seen")
  one: bits[8] = literal(value=1)
  ret next_sum: bits[8] = add(sum, one)
}
top fn main(n: bits[2], stride: bits[2]) -> bits[8] {
  zero: bits[8] = literal(value=0)
  ret r: bits[8] = dynamic_counted_for(zero, n, stride, body=step)
}
"""


def texts(outcome, kind):
    return [event.text for event in outcome.events if event.kind == kind]


@pytest.mark.parametrize("simulator", ["interpreter", *SIMULATORS])
def test_effects_fire_only_on_trips_that_run(simulator):
    main, calls = xopt.parse(EFFECTS).function(), [[3, -1], [1, 1], [3, 0]]
    if simulator == "interpreter":
        full, once, never = xopt.evaluate(main, calls)
    else:
        full, once, never = xopt.simulate(main, calls, simulator=simulator).outcomes
    assert [it.value.bits for it in (full, once, never)] == [3, 1, 0]
    assert texts(full, "trace") == ["{0} 0x0 0000_0000", "{-1} 0x1 0000_0001", "{-2} 0x2 0000_0010"]
    assert (texts(full, "assert"), len(texts(full, "cover"))) == (["too big"], 2)
    assert [event.kind for event in once.events] == ["trace", "cover"]
    assert never.events == ()


@pytest.mark.parametrize("op", lanes._WIDE_KERNELS)
def test_wide_values_are_joined_and_taken_apart_as_one_at_a_time(op):
    for seed in range(8):
        design = random_design(seed, size=20, widths=(0, 1, 33, 63, 64, 70), ops=[op, "array"])
        calls = xopt.random_calls(design, 8)
        given = zip(design.params, zip(*calls, strict=True), strict=True)
        known = {p: lanes.to_lanes((it.bits for it in values), p.width) for p, values in given}
        columns = lanes.Columns(known, len(calls))
        for node in (it for it in design.nodes if it.op == op and it.operands):
            rows = zip(*(columns[it].tolist() for it in node.operands), strict=True)
            assert columns[node].tolist() == [scalar.evaluate(node, row) for row in rows]
            assert columns[node].dtype == ("uint64" if node.width <= 64 else object)
