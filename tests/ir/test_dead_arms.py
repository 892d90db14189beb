"""Inlining and interpreting do not enter an arm that a constant rules out."""

import pytest
from support import CORPUS, ROOT, assert_same_behaviour, count

import xopt
from xopt import builder as b
from xopt.ir.inline import inline, unrolled_sizes

i, x = b.param("i", 32), b.param("x", 8)
SQUARE = xopt.Function("square", [x], x * x)
SELECTS = {"sel": b.sel, "one_hot_sel": b.one_hot_sel, "priority_sel": b.priority_sel}


@pytest.mark.parametrize("selector", range(8))
@pytest.mark.parametrize("op", SELECTS)
def test_a_constant_argument_picks_the_arm(op, selector):
    kind, y = b.param("kind", 3), b.param("y", 8)
    default = [] if op == "one_hot_sel" else [x + 3]
    pick = xopt.Function(
        "pick", [kind, x], SELECTS[op](~~kind, [~x, b.invoke(SQUARE, x), -x], *default)
    )
    top = xopt.Function("main", [y], b.invoke(pick, b.literal(selector, 3), y))
    flat = inline(top)
    assert count(flat, op) == (op == "one_hot_sel" and selector.bit_count() != 1)
    assert_same_behaviour(inline(top, prune=False), flat)


def test_a_dead_arm_may_be_of_any_size():
    endless = b.counted_for(xopt.Function("body", [i, x], x * x), x, 10**9)
    top = xopt.Function("main", [x], b.sel(b.eq(b.literal(4, 8), 4), [endless, ~x]))
    assert unrolled_sizes(top) == {top: len(top.nodes)}
    assert [it.op for it in inline(top).nodes] == ["param", "not"]
    assert xopt.evaluate(top, [[1]])[0].value.bits == 254
    assert "counted_for" in xopt.to_dot(top)


def test_the_effects_of_a_dead_arm_stay():
    watched = xopt.Function("watched", [x], x * x, [b.cover(x[0], "odd")])
    top = xopt.Function("main", [x], b.sel(b.literal(1, 1), [b.invoke(watched, x), ~x]))
    flat = inline(top)
    assert (count(flat, "cover"), count(flat, "umul")) == (1, 0)
    assert_same_behaviour(top, flat)


def test_half_a_partial_product_is_no_constant():
    half = b.tuple_index(b.umulp(b.literal(3, 4), b.literal(5, 4), 4), 0)
    top = xopt.Function("main", [x], b.sel(half[0], [b.invoke(SQUARE, x), ~x]))
    assert count(inline(top), "sel") == 1


def test_a_certificate_leaves_the_dead_arms_out():
    before = xopt.load(CORPUS / "faults" / "scale" / "dead_arms.ir")
    result = xopt.optimize(before, level=0, certificate=True)
    assert result.nodes_before < 400
    assert xopt.certify(before, result.package, result.certificate)


def test_a_certificate_of_version_1_keeps_them():
    stored = ROOT / "tests" / "certificates"
    before, after = (xopt.load(stored / f"dead_arm{it}.ir") for it in ("", ".opt"))
    assert count(after.function(), "sel") == 1
    assert xopt.certify(before, after, (stored / "dead_arm.jsonl").read_text())
