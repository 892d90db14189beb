"""Each rule gives its form, is proved, and keeps behaviour."""

import pytest
from support import assert_same_behaviour, functions, shape

import xopt
from xopt.passes.optimizer import Optimizer
from xopt.passes.rules import RULES

BY_NAME = {rule.name: rule for rule in RULES}
GIVEN = (
    "x={w}, y={w}, z={w}, c=1, s=2, t=TOKEN, "
    "a=array_of(bits({w}), 3), m=array_of(array_of(bits({w}), 3), 2), p=tuple_of(bits({w}), bits(1))"
)

# The rule, before, and after; `after` is None where the rule must not fire. Values are 8 bits.
CASES = [
    ("identity", "identity(x)", "x"),
    ("known_value", "concat(x, literal(0, 2))[:2]", "literal(0, 2)"),
    ("known_value", "ult(zero_ext(c, 8), 2)", "literal(1, 1)"),
    ("known_value", "gate(c, literal(0, 8))", None),
    ("operand_order", "y + x", "x + y"),
    ("constant_gate", "gate(literal(1, 1), x)", "x"),
    ("constant_gate", "gate(c, x)", None),
    ("repeated_token", "after_all(t, t, literal(None, TOKEN))", "t"),
    ("effect_never_fires", "assert_(t, literal(1, 1), 'm')", "t"),
    ("effect_never_fires", "trace(t, literal(0, 1), '{}', x)", "t"),
    ("effect_never_fires", "assert_(t, literal(0, 1), 'm')", None),
    ("same_wires", "reverse(reverse(x))", "x"),
    ("zero_ext_as_concat", "zero_ext(x, 70)", "concat(literal(0, 62), x)"),
    ("extend_twice", "sign_ext(sign_ext(x, 66), 70)", "sign_ext(x, 70)"),
    ("extend_known_sign", "sign_ext(zero_ext(x, 66), 70)", "concat(literal(0, 4), zero_ext(x, 66))"),
    ("slice_of_slice", "x[1:][2:5]", "x[3:6]"),
    ("slice_of_concat", "concat(x, c, y)[6:11]", "concat(x[:2], c, y[6:])"),
    ("slice_of_sign_ext", "sign_ext(x, 70)[6:12]", "sign_ext(x[6:], 6)"),
    ("slice_of_reverse", "reverse(x)[1:4]", "reverse(x[4:7])"),
    ("reverse_one_bit", "reverse(c)", "c"),
    ("flatten_concat", "concat(x, concat(y, z))", "concat(x, y, z)"),
    ("merge_neighbours", "concat(x[5:], x[3:5], x[1:3], c)", "concat(x[1:], c)"),
    ("merge_neighbours", "concat(x[:3], x[3:])", None),
    ("slice_at_literal", "dynamic_bit_slice(x, literal(6, 3), 4)", "concat(literal(0, 2), x[6:])"),
    ("update_at_literal", "bit_slice_update(x, literal(3, 3), s)", "concat(x[5:], s[:], x[:3])"),
    ("inverted_gate", "nor(x, y)", "~(x | y)"),
    ("same_bits", "~~x", "x"),
    ("repeated_operand", "xor(x, y, x, z)", "y ^ z"),
    ("opposite_operands", "xor(x, y, ~x)", "y ^ -1"),
    ("literal_operands", "x ^ -1", "~xor(x)"),
    ("literal_operands", "and_(x, literal(6, 8), literal(3, 8))", "x & 2"),
    ("needless_exclusion", "x | ~x & y", "x | y"),
    ("nested_literals", "x ^ 5 ^ 1", "x ^ 4"),
    ("nested_literals", "(x & 5) | 2", None),
    ("absorption", "x & (y | x)", "x"),
    ("reduce_one_bit", "or_reduce(c)", "c"),
    ("reduce_reversed", "xor_reduce(reverse(x))", "xor_reduce(x)"),
    ("comparison_form", "sle(x, y)", "~slt(y, x)"),
    ("compare_with_itself", "eq(a, a)", "literal(1, 1)"),
    ("less_or_equal", "eq(y, x) | slt(x, y)", "~slt(y, x)"),
    ("less_or_equal", "eq(z, x) | slt(x, y)", None),
    ("neither_less_nor_equal", "~ult(x, y) & ~eq(x, y)", "ult(y, x)"),
    ("literal_on_the_right", "ult(literal(4, 8), x)", "~ult(x, 5)"),
    ("literal_on_the_right", "slt(literal(127, 8), x)", "literal(0, 1)"),
    ("equals_one_bit", "eq(c, 0)", "~c"),
    ("is_negative", "slt(x, 0)", "x[-1]"),
    ("below_one", "ult(x, 1)", "eq(x, 0)"),
    ("cancelled_terms", "x + y - y", "x"),
    ("subtract_itself", "x - x", "literal(0, 8)"),
    ("subtract_literal", "x - 1", "x + -1"),
    ("subtract_from_zero", "literal(0, x.width) - x", "-x"),
    ("add_negation", "-y + x", "x - y"),
    ("subtract_negation", "x - -y", "x + y"),
    ("add_literals", "x + 200 + 100", "x + 44"),
    ("carry_free_add", "(x & 240) + (y & 15)", "(x & 240) | (y & 15)"),
    ("carry_free_add", "(x & 248) + (y & 15)", None),
    ("multiply_by_power_of_two", "x * 4", "shll(x, literal(2, 32))"),
    ("multiply_by_power_of_two", "smul(x, literal(2, 2), 8)", "-shll(x, literal(1, 32))"),
    ("whole_product", "tuple_index(smulp(x, y, 9), 1) + tuple_index(smulp(x, y, 9), 0)", "smul(x, y, 9)"),
    ("whole_product", "tuple_index(smulp(x, y, 9), 1) + tuple_index(smulp(x, y, 9), 1)", None),
    ("divide_by_power_of_two", "umod(x, 8)", "concat(literal(0, 5), x[:3])"),
    ("divide_by_power_of_two", "sdiv(x, 8)", None),
    ("divide_by_odd_part", "udiv(x, 12)", "concat(literal(0, 2), udiv(x, 3)[2:])"),
    ("divide_by_odd_part", "umod(x, 12)", "concat(umod(x[2:], 3), x[:2])"),
    ("divide_once", "udiv(udiv(x, 3), 5)", "udiv(x, 15)"),
    ("divide_once", "udiv(udiv(x, 17), 19)", None),
    ("equal_after_flips", "eq(x ^ z, z ^ y)", "eq(x, y)"),
    ("read_written_back", "array_update(a, array_index(a, s), s)", "a"),
    ("divide_by_zero", "sdiv(x, 0)", "sign_ext(x[-1], 8) ^ 127"),
    ("shift_by_literal", "shra(x, literal(99, 7))", "sign_ext(x[7:], 8)"),
    ("element_of_tuple", "tuple_index(tuple_(x, y), 1)", "y"),
    ("repacked", "tuple_(tuple_index(p, 0), tuple_index(p, 1))", "p"),
    ("repacked", "array(*[array_index(a, i) for i in (0, 1, 2)])", "a"),
    ("repacked", "array(*[array_index(a, i) for i in (0, 2, 1)])", None),
    ("select_of_tuples", "one_hot_sel(c, [p])", "tuple_(*[one_hot_sel(c, [tuple_index(p, i)]) for i in (0, 1)])"),
    ("forget_in_bounds", "type(a)('array_index', (a, s), (True,))", "array_index(a, s)"),
    ("no_indices", "array_index(a)", "a"),
    ("one_index_at_a_time", "array_index(m, s, s)", "array_index(array_index(m, s), s)"),
    ("element_of_array", "array_index(array(x, y), 7)", "y"),
    ("literal_index_form", "array_index(a, literal(3, 2))", "array_index(a, 2)"),
    ("element_of_update", "array_index(array_update(a, x, s), 3)", "sel(eq(s, 2), [array_index(a, 2), x])"),
    ("element_of_select", "array_index(one_hot_sel(c, [a]), 1)", "one_hot_sel(c, [array_index(a, 1)])"),
    ("update_at_literal_index", "array_update(array(x, y), z, 1)", "array(x, z)"),
    ("update_at_literal_index", "array_update(a, z, 3)", "a"),
    ("array_slice_at_literal", "array_slice(a, literal(2, 2), 2)", "array(*[array_index(a, 2)] * 2)"),
    ("array_concat_as_array", "array_concat(array(x), array(y, z))", "array(x, y, z)"),
    ("literal_selector", "sel(literal(3, 2), [x, y], z)", "z"),
    ("equal_arms", "priority_sel(s, [x, x], x)", "x"),
    ("equal_arms", "one_hot_sel(s, [x, x])", None),
    ("two_way_priority", "priority_sel(c, [x], y)", "sel(c, [y, x])"),
    ("sel_form", "sel(s, [x, y, y], y)", "sel(s, [x], y)"),
    ("inverted_selector", "sel(~c, [x, y])", "sel(c, [y, x])"),
    ("same_arm_twice", "sel(c, [x, sel(s[0], [y, x])])", "sel(c & ~s[0], [x, y])"),
    ("same_arm_twice", "sel(s, [x], sel(c, [y, x]))", None),
    ("same_selector_twice", "sel(c, [sel(c, [x, y]), z])", "sel(c, [x, z])"),
    ("unreachable_priority_arms", "priority_sel(concat(c | 1, c & 0), [x, y], z)", "y"),
    ("repeated_priority_arms", "priority_sel(s, [x, x], y)", "priority_sel(concat(or_reduce(s)), [x], y)"),
    ("settled_one_hot_arms", "one_hot_sel(literal(5, 3), [x, y, z])", "x | z"),
    ("select_of_one_bit", "sel(c, [literal(0, 1), s[0]])", "c & s[0]"),
    ("optional_inversion", "sel(c, [x, ~x])", "x ^ sign_ext(c, 8)"),
    ("into_select_of_literals", "sel(c, [literal(1, 8), literal(2, 8)]) + 3", "sel(c, [literal(1, 8) + 3, literal(2, 8) + 3])"),
    ("index_as_select", "array_index(array(x, y, z), s)", "sel(s, [x, y], z)"),
    ("select_of_arrays", "sel(c, [array(x), array(y)])", "array(sel(c, [array_index(array(x), 0), array_index(array(y), 0)]))"),
    ("reduce_literal_parts", "or_reduce(concat(literal(0, 3), x))", "or_reduce(concat(x))"),
    ("reduce_literal_parts", "and_reduce(concat(literal(0, 3), x))", None),
    ("nonzero_either_way", "or_reduce(sel(c, [x, -x]))", "or_reduce(x)"),
    ("nonzero_difference", "or_reduce(x - y)", "~eq(x, y)"),
    ("already_one_hot", "one_hot(decode(s, 3))", "concat(~or_reduce(decode(s, 3)), decode(s, 3))"),
    ("already_one_hot", "one_hot(s)", None),
    ("encode_of_decode", "encode(decode(s, 4))", "s"),
    ("encode_of_decode", "encode(decode(s, 3))", None),
    ("equals_zero", "eq(x, 0)", "~or_reduce(x)"),
    ("equals_through_literal", "eq(x + 3, 5)", "eq(x, 2)"),
    ("equals_through_inverse", "eq(-x, 1)", "eq(x, 255)"),
    ("sum_cannot_wrap", "ult(x + (y & 7), x)", None),
    ("sum_cannot_wrap", "(lambda v: ult(v + (y & 7), v))(x & 7)", "literal(0, 1)"),
    ("negation_by_hand", "~x + 1", "-x"),
    ("mask_of_low_bits", "shll(literal(1, 8), s) + -1", "~shll(literal(255, 8), s)"),
    ("borrow_free_subtract", "literal(7, 8) - (x & 3)", "(x & 3) ^ 7"),
    ("borrow_free_subtract", "literal(6, 8) - (x & 3)", None),
    ("one_bit_sum", "c - s[0]", "c ^ s[0]"),
    ("below_the_first_carry", "(x + (y & 240))[1:4]", "x[1:4]"),
    ("below_the_first_carry", "((y & 240) - x)[1:4]", None),
    ("known_ends", "sel(c, [x & 6, y & 6])", "concat(literal(0, 5), sel(c, [concat(literal(0, 5), v[1:3] & literal(6, 8)[1:3], literal(0, 1))[1:3] for v in (x, y)]), literal(0, 1))"),
    ("gate_on_constant_field", "x & 15", "concat(x[4:] & literal(15, 8)[4:], x[:4] & literal(15, 8)[:4])"),
    ("common_sign_bits", "~sign_ext(s, 8)", "sign_ext(~sign_ext(s, 8)[:2], 8)"),
    ("narrow_magnitude", "(lambda v: sel(x[-1], [v, -v]))(sign_ext(x, 70))", "concat(literal(0, 62), sel(x[-1], [x, -x]))"),
    ("narrow_magnitude", "(lambda v: sel(x[0], [v, -v]))(sign_ext(x, 70))", None),
    ("extend_last", "concat(sign_ext(s, 4), x)", "sign_ext(concat(s, x), 12)"),
    ("narrow_comparison", "slt(x & 3, y & 7)", "ult((x & 3)[:3], (y & 7)[:3])"),
    ("compare_without_low_bits", "ult(x, y & 252)", "ult(x[2:], (y & 252)[2:])"),
    ("narrow_product", "umul(x, y, 20)", "concat(literal(0, 4), umul(x, y, 16))"),
    ("product_of_shifted", "umul(concat(s, literal(0, 2)), y, 8)", "concat(umul(concat(s), y, 6), literal(0, 2))"),
    ("narrow_division", "smod(x & 7, y & 7)", "concat(literal(0, 5), umod((x & 7)[:3], (y & 7)[:3]))"),
    ("narrow_division", "udiv(x & 7, y & 7)", None),
    ("narrow_amount", "shll(x, y & 3)", "shll(x, (y & 3)[:2])"),
    ("narrow_right_shift", "shra(x & 7, s)", "concat(literal(0, 5), shrl((x & 7)[:3], s))"),
    ("narrow_left_shift", "shll(x & 1, s)", "concat(literal(0, 4), shll((x & 1)[:4], s))"),
    ("encode_leading_zeros", "encode(concat(literal(0, 6), s))", "concat(literal(0, 2), encode(concat(s)))"),
    ("narrow_sum", "(x & 3) + (y & 3)", "concat(literal(0, 5), (x & 3)[:3] + (y & 3)[:3])"),
    ("sum_of_shifted", "(x & 252) - (y & 248)", "concat((x & 252)[2:] - (y & 248)[2:], literal(0, 2))"),
    ("negate_shifted", "-concat(x, literal(0, 2))", "concat(-x, literal(0, 2))"),
    ("repeated_one_hot_arms", "one_hot_sel(s, [x, x])", "one_hot_sel(concat(or_reduce(s)), [x])"),
]  # fmt: skip


def run(rules, before, **options):
    result = Optimizer(rules, passes=["simplify"], **options).run(xopt.Package.of(before))
    assert (result.refuted, result.undecided, result.warnings) == (0, 0, ())
    assert_same_behaviour(before, result.package.function(), 64)
    return result


def test_every_rule_has_a_case_in_which_it_fires():
    assert {name for name, _, after in CASES if after} == BY_NAME.keys()


@pytest.mark.parametrize(("name", "before", "after"), CASES, ids=[case[1] for case in CASES])
def test_rule(name, before, after):
    given, expected = functions(GIVEN.format(w=8), before, after or before)
    result = run([BY_NAME[name]], given)
    assert (name in result.rules) == (after is not None)
    assert result.proved == result.applied
    assert shape(result.package.function().result) == shape(expected.result)


@pytest.mark.parametrize("width", [0, 1, 7, 64, 65])
def test_rules_hold_at_awkward_widths(width):
    tried = 0
    for _, before, _ in CASES:
        try:
            (given,) = functions(GIVEN.format(w=width), before)
        except (xopt.XoptError, IndexError):  # this case has no form at this width
            continue
        tried += run(RULES, given).applied > 0
    assert tried > len(CASES) // 2


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("ad(x, y)", "unknown op `ad`"), ("add(x y)", "expected `\\)`"), ("not(z)", "binds no `x`")],
)
def test_a_bad_pattern_is_refused(pattern, cause):
    from xopt.passes.engine import rule

    with pytest.raises(xopt.XoptError, match=cause):
        rule(pattern)(lambda x: x)
