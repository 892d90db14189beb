"""Each costed pass makes its form where that pays, is proved, and stays away where it must."""

import pytest
from support import CORPUS, count, function, optimized

import xopt
from xopt.analysis.cost import CostModel
from xopt.analysis.ledger import Ledger
from xopt.analysis.transfer import Analysis
from xopt.passes.costed.trades import EXPANSIONS, TRADES
from xopt.passes.schedule import COSTED

GIVEN = "c=1, d=1, s=2, n=4, i=8, j=8, x=16, y=16, z=16, w=64, k=array_of(bits(2), 8), m=array_of(bits(8), 8)"
FOLD = "__import__('functools').reduce"
XTIME = "(lambda v: sel(v[7], [concat(v[:7], literal(0, 1)), concat(v[:7], literal(0, 1)) ^ 27]))"
CRC = f"(lambda v, data: {FOLD}(lambda r, t: {XTIME}(r), range(8), v ^ data))"
LARGER = "lambda best, v: sel(ult(best, v), [best, v])"
MASK = "(shll(literal(1, 16), n) - 1)"

# The pass, a design, the rule that must fire, and how many of some ops are left.
CASES = [
    ("narrow", "(x * y)[:4]", "narrow", {"umul": 1}),
    ("sweep", "concat((x & y) | (x & ~y), x + y)", "sweep", {"or": 0}),
    ("resub", "ult(x, y) | ugt(x, y)", "resub", {"ult": 0}),
    ("resub", "c & or_reduce(i) & ugt(i, 6) & d", "resub", {"or_reduce": 0}),
    ("resub", "array_update(m, array_index(m, n[:3]), n[:3])", "resub", {"array_update": 0}),
    ("resub", "sel(ult(x, y), [z, sel(ult(y, x), [x * z, y * z])])", "resub", {"umul": 1}),
    ("resub", "concat(x + y, (x ^ y) + concat((x & y)[:15], literal(0, 1)))", "resub", {"add": 1}),
    ("specialize", "sel(n[3], [shll(x, n), y])", "specialize", {}),
    ("tables", "concat(array_index(m, zero_ext(s, 3)), array_index(m, zero_ext(s, 3) + 1), array_index(m, zero_ext(s, 3) + 2))", "table", {"add": 0}),
    ("lookup", f"{FOLD}(lambda v, t: v * v + t, range(1, 6), i)", "lookup", {"umul": 0, "array_index": 1}),
    ("decode", "priority_sel(concat(eq(i, 1), eq(i, 7)), [x, y], z)", "decode_priority", {"priority_sel": 0}),
    ("hoist", "umul(x, sel(c, [literal(2, 4), literal(4, 4)]), 20)", "hoist", {"umul": 0}),
    ("borrow", "sel(ult(x, y), [x - y, x])", "borrow", {"ult": 0, "sub": 1}),
    ("borrow", "concat(ult(x[8:], i), x - concat(i, literal(0, 8)))", "borrow", {"ult": 0, "sub": 1}),
    ("share", "sel(c, [x + y, x - y])", "share", {"sub": 0}),
    ("share", "sel(s, [x - y, y - x, -x, x + y])", "share", {"sub": 0, "neg": 0}),
    ("share", "sel(c, [shll(x, n), shrl(x, n)])", "share", {"shll": 0}),
    ("share", "concat(c & ult((x * y ^ z) + 1, z), ~c & ult((z * w[:16] ^ y) + 1, x))", "share", {"umul": 1}),
    ("carry", "(lambda v: sel(s, [v, v + zero_ext(c, 16), x - y, z]))(x + y)", "carry_in", {"sub": 0}),
    ("blend", "sel(s, [x & y, x | y, x ^ y, x & ~y])", "blend", {"xor": 0}),
    ("lift", "sel(c, [x * y, x * z])", "lift", {"umul": 1}),
    ("masks", "sel(c, [w, w + zero_ext(i, 64)])", "sink_mask", {"sel": 0}),
    ("merge", "sel(c, [x, sel(d, [y, sel(s[0], [z, sel(s[1], [x, y])])])])", "merge_selects", {"sel": 0}),
    ("split", "sel(s, [concat(x, i), concat(x, j), concat(x, n, n), concat(y, i)])", "split_select", {}),
    ("balance", f"{FOLD}(lambda v, t: v ^ array_index(m, t), range(8), i)", "balance", {"xor": 8}),
    ("sums", "x * 3 + y * 5 + x * 4 - y", "sum", {"umul": 0}),
    ("sums", "x * 7", "sum", {"umul": 0, "sub": 1}),
    ("sums", "smul(x, literal(-3, 3), 19)", "sum", {"smul": 0}),
    ("sums", "umul(x, i, 24) + umul(y, ~i, 24)", "sum", {"umul": 0, "sel": 8}),
    ("sums", "concat(x + z + y + w[:16], y + w[48:] + x + w[16:32])", "sum", {"add": 5}),
    ("sums", "concat(i, x[:8]) - x + y", "sum", {}),
    ("sums", f"{FOLD}(lambda v, t: v + zero_ext(x[t], 5), range(16), literal(0, 5))", "sum", {}),
    ("reuse", "concat(x + y * 8, x + y * 7, x + y * 6)", "sum", {"sub": 2}),
    ("parity", f"{CRC}(i, j)", "parity", {"sel": 0}),
    ("bypass", f"{FOLD}(lambda v, t: sel(ugt(s, t), [v, v * y]), range(3), x)", "bypass", {"umul": 3}),
    ("extrema", f"{FOLD}({LARGER}, [array_index(m, t) for t in range(8)])", "pair_extrema", {"ult": 7}),
    ("eliminate", f"{FOLD}({LARGER}, [array_index(k, t) for t in range(8)])", "eliminate", {"ult": 0}),
    ("comparisons", f"(lambda lo, hi: concat(sel(ult(lo, z), [z, lo]), ({LARGER})(lo, sel(ult(hi, z), [z, hi]))))(sel(ult(x, y), [y, x]), sel(ult(x, y), [x, y]))", "resub", {"ult": 3}),
    ("round", f"concat(shrl(x, n), or_reduce(x & {MASK}))", "round", {"shll": 0, "shrl": 0}),
    ("stages", "(lambda v: sel(or_reduce(s), [concat(v[32:], v[8:32]), zero_ext(v[:8], 56)]))(shrl(w, concat(s, literal(0, 4))))", "stages", {"shrl": 0}),
    ("trade", "udiv(w[:32], 1000)", "divide_by_reciprocal", {"udiv": 0}),
    ("trade", "udiv(x, 255)", "divide_by_short_reciprocal", {"udiv": 0}),
    ("trade", "umod(w[:32], 1000)", "remainder_from_quotient", {"umod": 0}),
    ("trade", "sdiv(x, 8)", "signed_division_by_literal", {"sdiv": 0}),
    ("trade", "udiv(literal(20, 8), i)", "literal_dividend", {"udiv": 0}),
    ("trade", "shll(x, zero_ext(s, 4) + 3)", "shift_by_constant_first", {"add": 0}),
    ("trade", "shll(literal(1, 32), zero_ext(i[:5], 6) + zero_ext(s, 6)) - shll(literal(1, 32), i[:5])", "mask_of_field", {"sub": 0}),
    ("trade", "(lambda v: sel(c, [v, -v]))(shll(zero_ext(n, 32), j[:4]))", "negate_before_shifting", {}),
    ("trade", "sel(c, [zero_ext(i, 32), shll(zero_ext(j, 32), n)])", "bypass_through_shifter", {}),
    ("trade", "concat(sel(ult(x, y), [y, x]), sel(ult(y, x), [y, x]))", "mirrored_extremum", {"ult": 1}),
    ("trade", "eq(x + y, 0xffff)", "sum_equals_without_carries", {"add": 0}),
    ("trade", "or_reduce(x + y)", "sum_is_zero_without_carries", {"add": 0}),
    ("trade", "ult(x + 1001, 3001)", "window_without_sum", {"add": 0}),
    ("trade", "sel(c, [m, array_update(m, i, n[:3])])", "update_if_enabled", {"sel": 0}),
    ("trade", "array_index(array_update(m, i, n[:3]), j[:3])", "read_around_update", {"array_update": 0}),
    ("trade", "eq(x & z, y & z)", "compare_under_mask", {"and": 1}),
    ("trade", "(x & y) | (x & z)", "common_operand", {"and": 1}),
    ("trade", "(x & y) ^ (~x & z)", "disjoint_xor", {"xor": 0}),
    ("trade", "(lambda v: concat(v ^ (y & z), x & y))((x & y) ^ (x & z))", "majority", {"xor": 0}),
    ("trade", "(x & y) ^ ((x ^ y) & z)", "factored_majority", {"xor": 0}),
    ("trade", "x - umod(x, 8)", "clear_low_bits", {"sub": 0}),
    ("trade", "concat(x + y, (concat(x, literal(1, 1)) + concat(y, c))[1:])", "carry_column_as_operand", {}),
    ("expand", "encode(one_hot(w))", "count_by_halves", {"encode": 0}),
    ("expand", "sel(c, [literal(0, 64), shrl(w, concat(s, literal(0, 3)))])", "mask_in_last_stage", {"sel": 0}),
    ("expand", "shrl(w[:56], i)", "saturated_amount", {}),
]  # fmt: skip
FOR_SPEED = {"divide_by_reciprocal", "remainder_from_quotient"}
BESIDE = {"trade": ["narrow"]}


def run(name, expression, **options):
    followers = COSTED[name].then if name in COSTED else ()
    passes = [
        "fold",
        "simplify",
        name,
        *(it.name for it in followers),
        *BESIDE.get(name, ()),
    ]
    return optimized(function(GIVEN, expression), passes=passes, **options)


def estimate(result, target="asic"):
    ledger = Ledger([result.package.function().result], CostModel(Analysis(), target), "area")
    return ledger.area, ledger.delay


def test_every_pass_and_trade_has_a_case():
    assert {case[0] for case in CASES} | {"differences", "late"} == COSTED.keys()
    assert {case[2] for case in CASES} >= {rule.name for rule in TRADES + EXPANSIONS}


@pytest.mark.parametrize(
    ("name", "design", "rule", "left"), CASES, ids=[f"{it[0]}-{it[2]}" for it in CASES]
)
def test_pass(name, design, rule, left):
    result = run(name, design, objective="delay" if rule in FOR_SPEED else "balanced")
    assert rule in result.rules
    assert {op: count(result.package.function(), op) for op in left} == left


@pytest.mark.parametrize(
    ("name", "design"),
    [
        ("share", "concat(sel(c, [z, x * y]), sel(d, [x * z, z]))"),
        ("share", "one_hot_sel(s, [x * y, y * z])"),
        ("share", "sel(ult(x * y, 9), [x * y, y * z])"),
        ("specialize", "concat(sel(n[3], [shll(x, n), y]), shll(x, n))"),
        ("sweep", "concat(x, sel(eq(w * w, 0x31AB_77C4_9D01_2291), [x, y]))"),
        ("decode", "priority_sel(concat(ult(i, 2), eq(i, 1)), [x, y], z)"),
        ("bypass", f"{FOLD}(lambda v, t: sel(n[t], [v, v * y]), range(3), x)"),
        ("round", f"concat(shrl(x, n), or_reduce(y & {MASK}))"),
        ("lookup", "(i + 1) * 3 ^ 5"),
    ],
)
def test_a_pass_stays_away(name, design):
    assert run(name, design).rules == run("fold", design).rules


@pytest.mark.parametrize("objective", ["area", "balanced", "delay"])
def test_an_fpga_keeps_its_carry_chains_and_multipliers(objective):
    design = function(GIVEN, "concat(smul(x, y, 32), w + concat(x, y, z, x))")
    after = optimized(design, target="fpga", objective=objective).package.function()
    assert (count(after, "smul"), count(after, "add")) == (1, 1)


def test_level_0_runs_the_canonical_rules_alone():
    design = function(GIVEN, "sel(c, [x * y, ~~x * z])")
    left = [count(optimized(design, level=it).package.function(), "umul") for it in range(4)]
    assert left == [2, 1, 1, 1]
    with pytest.raises(xopt.XoptError, match="level"):
        optimized(design, level=4)


def test_two_linear_maps_are_selected_by_their_difference():
    design = xopt.load(CORPUS / "designs" / "aes_mix_sbox" / "input.ir")
    passes = ["inline", "fold", "simplify", "lookup", "parity", "differences"]
    with_it, without = (
        xopt.optimize(design, prove=False, passes=it) for it in (passes, passes[:-1])
    )
    assert estimate(with_it)[0] < 0.95 * estimate(without)[0]


def test_a_skipped_pass_does_not_follow_another():
    (design,) = (case[1] for case in CASES if case[0] == "carry")
    assert "share" not in optimized(function(GIVEN, design), passes=["simplify", "carry"]).rules


@pytest.mark.parametrize(("name", "share"), [("fir_const", 0.5), ("alpha_blend", 0.6)])
def test_deep_trees_of_adders_are_proved_for_an_fpga(name, share):
    design = xopt.load(CORPUS / "designs" / name / "input.ir").function()
    after, plain = (optimized(design, target="fpga", level=it) for it in (2, 0))
    assert estimate(after, "fpga")[0] < share * estimate(plain, "fpga")[0]
