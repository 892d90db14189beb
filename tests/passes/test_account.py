"""What a run says of itself is true of the input, and a name stays with its value."""

import json
from operator import add, lshift, mul, xor
from random import Random

import pytest
from support import CORPUS, ROOT

import xopt
from xopt import builder as b
from xopt.cli import main
from xopt.ir.entities import Origin
from xopt.ir.inline import inline
from xopt.ir.naming import node_names
from xopt.passes.optimizer import PASSES

MAC = ROOT / "examples" / "mac_unit.ir"
MERGED = "merged 3 multipliers into 1: `by_low`, `by_mid`, `by_high` (lines 14-16)"


def parsed(signature, *lines, callee=""):
    """The first of `lines` is line 3, unless there is a callee."""
    body = "\n".join(lines)
    return xopt.parse(f"package p\n{callee}top fn f{signature} {{\n{body}\n}}", "f.ir")


def account_of(result, name):
    (found,) = (it for it in result.explanations if it.node == name)
    return "\n".join(found.lines)


@pytest.mark.parametrize(
    ("skipped", "reasons"),
    [
        ("lift", ["`band` never picks two of them at once: proved"]),
        ("share", ["`band` is never multi-hot: proved", "`umul` preserves zero: proved"]),
    ],
)
def test_a_merge_is_told_whichever_pass_makes_it(skipped, reasons):
    result = xopt.optimize(xopt.load(MAC), passes=[it for it in PASSES if it != skipped])
    assert result.changes[0] == MERGED
    account = account_of(result, "product")
    assert account.startswith(MERGED)
    assert all(it in account for it in reasons)
    assert "no two arms" not in account
    assert {it.node for it in result.explanations} <= {*node_names(xopt.load(MAC).function()).values()}  # fmt: skip


def test_what_no_pass_tried_is_not_called_impossible():
    result = xopt.optimize(xopt.load(MAC), level=0)
    assert not any("merged" in it for it in result.changes)
    expected = "no lift was tried for `umul` of `by_low`, `by_mid`, `by_high`"
    assert account_of(result, "product") == expected


def test_what_was_not_proved_is_not_called_proved():
    result = xopt.optimize(xopt.load(MAC), prove=False, passes=["simplify", "share"])
    assert "at once: NOT proved" in account_of(result, "product")


def test_a_lift_that_does_not_pay_changes_nothing():
    result = xopt.optimize(xopt.load(CORPUS / "lifting" / "arms_used_elsewhere" / "input.ir"))
    assert not result.changes
    assert "lifting is safe, but does not pay" in str(result.explanations[0])


def test_narrowed_and_replaced_operators_keep_their_lines():
    design = parsed(
        "(x: bits[8], y: bits[8], z: bits[16]) -> (bits[32], bits[16], bits[8])",
        "wide_x: bits[32] = zero_ext(x, new_bit_count=32)",
        "wide_y: bits[32] = zero_ext(y, new_bit_count=32)",
        "area: bits[32] = umul(wide_x, wide_y)",
        "full: bits[16] = literal(value=255)",
        "scaled: bits[16] = udiv(z, full)",
        "zero: bits[8] = literal(value=0)",
        "sum: bits[8] = add(x, y)",
        "same: bits[8] = add(sum, zero)",
        "ret all: (bits[32], bits[16], bits[8]) = tuple(area, scaled, same)",
    )
    result = xopt.optimize(design)
    narrowed, replaced = result.changes
    assert narrowed == "narrowed 1 multiplier from 32x32 bits to 8x8: `area` (line 5)"
    assert replaced.startswith("replaced 1 divider by ")
    assert replaced.endswith(": `scaled` (line 7)")
    assert ", proved: " in account_of(result, "area")


def test_the_iterations_of_a_loop_are_one_change():
    body = """fn body(i: bits[2], total: bits[8], x: bits[8][4]) -> bits[8] {
      item: bits[8] = array_index(x, indices=[i])
      wide: bits[32] = zero_ext(item, new_bit_count=32)
      square: bits[32] = umul(wide, wide)
      high: bits[8] = bit_slice(square, start=8, width=8)
      ret mixed: bits[8] = xor(total, high)
    }\n"""
    design = parsed(
        "(x: bits[8][4], first: bits[8]) -> bits[8]",
        "ret all: bits[8] = counted_for(first, trip_count=4, body=body, invariant_args=[x])",
        callee=body,
    )
    expected = "narrowed 4 multipliers from 32x32 bits to 8x8: `square` (line 5)"
    assert xopt.optimize(design, level=0).changes == [expected]


def test_opt_prints_the_changes_and_the_estimates(tmp_path, capsys):
    report = tmp_path / "report.json"
    assert main(["opt", str(MAC), "-o", str(tmp_path / "out.ir"), "--json", str(report)]) == 0
    said, data = capsys.readouterr().err, json.loads(report.read_text())
    before, after = (it["area"] for it in data["estimate"].values())
    assert MERGED in said
    assert f"(area {after / before - 1:+.0%}, " in said
    assert data["changes"][0]["nodes"] == ["by_low", "by_mid", "by_high"]


def test_build_claims_a_proof_from_input_to_verilog_only_if_there_is_one(tmp_path, capsys):
    command = ["build", str(MAC), "-o", str(tmp_path), "-O0", "--cycles=1", "--no-report"]
    for flags, claims in ([], 1), (["--no-prove"], 0):
        assert main(command + flags) == 0
        assert capsys.readouterr().err.count("proved from input to Verilog") == claims


def with_every_node_named(function):
    function = inline(function)
    origins = {it: Origin(f"n{i}") for i, it in enumerate(function.nodes) if it.op != "param"}
    return xopt.Function("f", function.params, function.result, origins=origins)


def values_by_name(function, names, calls):
    nodes = {name: node for node, name in node_names(function).items()}
    probe = xopt.Function("probe", function.params, b.tuple_(*map(nodes.get, names)))
    return [it.value for it in xopt.evaluate(probe, calls)]


def assert_names_keep_their_values(design):
    before = design.function()
    after = xopt.parse(str(xopt.optimize(design, prove=False).package)).function()
    names = sorted({it.name for it in before.origins.values()} & {*node_names(after).values()})
    calls = xopt.random_calls(before, 200)
    assert values_by_name(before, names, calls) == values_by_name(after, names, calls)
    return names


@pytest.mark.parametrize(
    "case", ["designs/onehot_alu", "designs/lsu_align", "lifting/sel_udiv", "lifting/ranges_smul"]
)
def test_names_keep_their_values(case):
    function = with_every_node_named(xopt.load(CORPUS / case / "input.ir").function())
    assert assert_names_keep_their_values(xopt.Package.of(function))


@pytest.mark.parametrize("seed", range(12))
def test_names_keep_their_values_in_random_trees_of_muxes(seed):
    random, params = Random(seed), [b.param(f"x{i}", 8) for i in range(4)]

    def tree(depth):
        if not depth:
            return random.choice(params)
        operands = [tree(depth - 1), tree(random.randrange(depth))]
        if depth % 2 and depth > 1:
            return b.sel(random.choice(params)[random.randrange(2)], operands)
        return random.choice([mul, mul, add, lshift, xor])(*operands)

    function = with_every_node_named(xopt.Function("f", params, tree(5)))
    assert assert_names_keep_their_values(xopt.Package.of(function))


def test_a_shared_operator_and_what_follows_it_take_no_names():
    design = parsed(
        "(s: bits[1], w: bits[8], x: bits[8], y: bits[8], z: bits[8]) -> bits[8]",
        "first: bits[8] = umul(w, x)",
        "second: bits[8] = umul(y, z)",
        "mixed: bits[8] = xor(first, z)",
        "ret chosen: bits[8] = sel(s, cases=[mixed, second])",
    )
    assert assert_names_keep_their_values(design) == ["chosen", "s", "w", "x", "y", "z"]


def test_a_callee_takes_no_name_from_the_top():
    callee = "fn g(x: bits[8]) -> bits[8] {\nt: bits[8] = reverse(x)\nret u: bits[8] = add(t, x)}\n"
    design = parsed(
        "(x: bits[8]) -> bits[8]",
        "once: bits[8] = invoke(x, to_apply=g)",
        "twice: bits[8] = invoke(once, to_apply=g)",
        "t: bits[8] = umul(twice, x)",
        "ret t__2: bits[8] = umul(t, t)",
        callee=callee,
    )
    assert {"t", "t__2"} <= {*assert_names_keep_their_values(design)}


def test_a_value_that_loses_dead_bits_of_state_loses_its_name():
    design = xopt.parse("""package p
    chan out(bits[4], id=0, kind=streaming, ops=send_only, flow_control=ready_valid)
    top proc f(count: bits[8], init={0}) {
      start: token = after_all()
      step: bits[8] = literal(value=3)
      wide: bits[8] = add(count, step)
      low: bits[4] = bit_slice(wide, start=0, width=4)
      sent: token = send(start, low, channel=out)
      write: () = next_value(state_read=count, value=wide)
    }""")
    result = xopt.optimize(design, passes=["state"])
    assert result.state.bits_after == 4
    names = {*node_names(result.package.entity()).values()}
    assert "low" in names
    assert "wide" not in names
