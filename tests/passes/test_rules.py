"""Each rule gives its form, is proved, and keeps behaviour."""

import pytest
from support import assert_same_behaviour, functions_of, shape

import xopt
from xopt import builder as b
from xopt.passes.optimizer import Optimizer
from xopt.passes.rules import RULES

BY_NAME = {rule.name: rule for rule in RULES}

# The rule, before, and after; `after` is None where the rule must not fire. Values are 8 bits.
CASES = [
    ("identity", lambda x: b.identity(x), lambda x: x),
    ("known_value", lambda x: b.concat(x, b.literal(0, 2))[:2], lambda: b.literal(0, 2)),
    ("known_value", lambda c: b.ult(b.zero_ext(c, 8), 2), lambda: b.literal(1, 1)),
    ("known_value", lambda c: b.gate(c, b.literal(0, 8)), None),
    ("operand_order", lambda x, y: y + x, lambda x, y: x + y),
    ("constant_gate", lambda x: b.gate(b.literal(1, 1), x), lambda x: x),
    ("constant_gate", lambda x, c: b.gate(c, x), None),
    ("repeated_token", lambda t: b.after_all(t, t, b.literal(None, xopt.TOKEN)), lambda t: t),
    ("effect_never_fires", lambda t: b.assert_(t, b.literal(1, 1), "m"), lambda t: t),
    ("effect_never_fires", lambda x, t: b.trace(t, b.literal(0, 1), "{}", x), lambda t: t),
    ("effect_never_fires", lambda t: b.assert_(t, b.literal(0, 1), "m"), None),
    ("same_wires", lambda x: b.reverse(b.reverse(x)), lambda x: x),
    ("zero_ext_as_concat", lambda x: b.zero_ext(x, 70), lambda x: b.concat(b.literal(0, 62), x)),
    ("extend_twice", lambda x: b.sign_ext(b.sign_ext(x, 66), 70), lambda x: b.sign_ext(x, 70)),
    ("extend_known_sign", lambda x: b.sign_ext(b.zero_ext(x, 66), 70), lambda x: b.concat(b.literal(0, 4), b.zero_ext(x, 66))),
    ("slice_of_slice", lambda x: x[1:][2:5], lambda x: x[3:6]),
    ("slice_of_concat", lambda x, y, c: b.concat(x, c, y)[6:11], lambda x, y, c: b.concat(x[:2], c, y[6:])),
    ("slice_of_sign_ext", lambda x: b.sign_ext(x, 70)[6:12], lambda x: b.sign_ext(x[6:], 6)),
    ("slice_of_reverse", lambda x: b.reverse(x)[1:4], lambda x: b.reverse(x[4:7])),
    ("reverse_one_bit", lambda c: b.reverse(c), lambda c: c),
    ("flatten_concat", lambda x, y, z: b.concat(x, b.concat(y, z)), lambda x, y, z: b.concat(x, y, z)),
    ("merge_neighbours", lambda x, c: b.concat(x[5:], x[3:5], x[1:3], c), lambda x, c: b.concat(x[1:], c)),
    ("merge_neighbours", lambda x: b.concat(x[:3], x[3:]), None),
    ("slice_at_literal", lambda x: b.dynamic_bit_slice(x, b.literal(6, 3), 4), lambda x: b.concat(b.literal(0, 2), x[6:])),
    ("update_at_literal", lambda x, s: b.bit_slice_update(x, b.literal(3, 3), s), lambda x, s: b.concat(x[5:], s[:], x[:3])),
    ("inverted_gate", lambda x, y: b.nor(x, y), lambda x, y: ~(x | y)),
    ("same_bits", lambda x: ~~x, lambda x: x),
    ("repeated_operand", lambda x, y, z: b.xor(x, y, x, z), lambda y, z: y ^ z),
    ("opposite_operands", lambda x, y: b.xor(x, y, ~x), lambda y: y ^ -1),
    ("literal_operands", lambda x: x ^ -1, lambda x: ~b.xor(x)),
    ("literal_operands", lambda x: b.and_(x, b.literal(6, 8), b.literal(3, 8)), lambda x: x & 2),
    ("needless_exclusion", lambda x, y: x | ~x & y, lambda x, y: x | y),
    ("nested_literals", lambda x: x ^ 5 ^ 1, lambda x: x ^ 4),
    ("nested_literals", lambda x: (x & 5) | 2, None),
    ("absorption", lambda x, y: x & (y | x), lambda x: x),
    ("reduce_one_bit", lambda c: b.or_reduce(c), lambda c: c),
    ("reduce_reversed", lambda x: b.xor_reduce(b.reverse(x)), lambda x: b.xor_reduce(x)),
    ("comparison_form", lambda x, y: b.sle(x, y), lambda x, y: ~b.slt(y, x)),
    ("compare_with_itself", lambda a: b.eq(a, a), lambda: b.literal(1, 1)),
    ("less_or_equal", lambda x, y: b.eq(y, x) | b.slt(x, y), lambda x, y: ~b.slt(y, x)),
    ("less_or_equal", lambda x, y, z: b.eq(z, x) | b.slt(x, y), None),
    ("neither_less_nor_equal", lambda x, y: ~b.ult(x, y) & ~b.eq(x, y), lambda x, y: b.ult(y, x)),
    ("literal_on_the_right", lambda x: b.ult(b.literal(4, 8), x), lambda x: ~b.ult(x, 5)),
    ("literal_on_the_right", lambda x: b.slt(b.literal(127, 8), x), lambda: b.literal(0, 1)),
    ("equals_one_bit", lambda c: b.eq(c, 0), lambda c: ~c),
    ("is_negative", lambda x: b.slt(x, 0), lambda x: x[-1]),
    ("below_one", lambda x: b.ult(x, 1), lambda x: b.eq(x, 0)),
    ("cancelled_terms", lambda x, y: x + y - y, lambda x: x),
    ("subtract_itself", lambda x: x - x, lambda: b.literal(0, 8)),
    ("subtract_literal", lambda x: x - 1, lambda x: x + -1),
    ("subtract_from_zero", lambda x: b.literal(0, x.width) - x, lambda x: -x),
    ("add_negation", lambda x, y: -y + x, lambda x, y: x - y),
    ("subtract_negation", lambda x, y: x - -y, lambda x, y: x + y),
    ("add_literals", lambda x: x + 200 + 100, lambda x: x + 44),
    ("carry_free_add", lambda x, y: (x & 240) + (y & 15), lambda x, y: (x & 240) | (y & 15)),
    ("carry_free_add", lambda x, y: (x & 248) + (y & 15), None),
    ("multiply_by_power_of_two", lambda x: x * 4, lambda x: b.shll(x, b.literal(2, 32))),
    ("multiply_by_power_of_two", lambda x: b.smul(x, b.literal(2, 2), 8), lambda x: -b.shll(x, b.literal(1, 32))),
    ("whole_product", lambda x, y: b.tuple_index(b.smulp(x, y, 9), 1) + b.tuple_index(b.smulp(x, y, 9), 0), lambda x, y: b.smul(x, y, 9)),
    ("whole_product", lambda x, y: b.tuple_index(b.smulp(x, y, 9), 1) + b.tuple_index(b.smulp(x, y, 9), 1), None),
    ("divide_by_power_of_two", lambda x: b.umod(x, 8), lambda x: b.concat(b.literal(0, 5), x[:3])),
    ("divide_by_power_of_two", lambda x: b.sdiv(x, 8), None),
    ("divide_by_odd_part", lambda x: b.udiv(x, 12), lambda x: b.concat(b.literal(0, 2), b.udiv(x, 3)[2:])),
    ("divide_by_odd_part", lambda x: b.umod(x, 12), lambda x: b.concat(b.umod(x[2:], 3), x[:2])),
    ("divide_once", lambda x: b.udiv(b.udiv(x, 3), 5), lambda x: b.udiv(x, 15)),
    ("divide_once", lambda x: b.udiv(b.udiv(x, 17), 19), None),
    ("equal_after_flips", lambda x, y, z: b.eq(x ^ z, z ^ y), lambda x, y: b.eq(x, y)),
    ("read_written_back", lambda s, a: b.array_update(a, b.array_index(a, s), s), lambda a: a),
    ("divide_by_zero", lambda x: b.sdiv(x, 0), lambda x: b.sign_ext(x[-1], 8) ^ 127),
    ("shift_by_literal", lambda x: b.shra(x, b.literal(99, 7)), lambda x: b.sign_ext(x[7:], 8)),
    ("element_of_tuple", lambda x, y: b.tuple_index(b.tuple_(x, y), 1), lambda y: y),
    ("repacked", lambda p: b.tuple_(b.tuple_index(p, 0), b.tuple_index(p, 1)), lambda p: p),
    ("repacked", lambda a: b.array(*[b.array_index(a, i) for i in (0, 1, 2)]), lambda a: a),
    ("repacked", lambda a: b.array(*[b.array_index(a, i) for i in (0, 2, 1)]), None),
    ("select_of_tuples", lambda c, p: b.one_hot_sel(c, [p]), lambda c, p: b.tuple_(*[b.one_hot_sel(c, [b.tuple_index(p, i)]) for i in (0, 1)])),
    ("forget_in_bounds", lambda s, a: xopt.Node("array_index", (a, s), (True,)), lambda s, a: b.array_index(a, s)),
    ("no_indices", lambda a: b.array_index(a), lambda a: a),
    ("one_index_at_a_time", lambda s, m: b.array_index(m, s, s), lambda s, m: b.array_index(b.array_index(m, s), s)),
    ("element_of_array", lambda x, y: b.array_index(b.array(x, y), 7), lambda y: y),
    ("literal_index_form", lambda a: b.array_index(a, b.literal(3, 2)), lambda a: b.array_index(a, 2)),
    ("element_of_update", lambda x, s, a: b.array_index(b.array_update(a, x, s), 3), lambda x, s, a: b.sel(b.eq(s, 2), [b.array_index(a, 2), x])),
    ("element_of_select", lambda c, a: b.array_index(b.one_hot_sel(c, [a]), 1), lambda c, a: b.one_hot_sel(c, [b.array_index(a, 1)])),
    ("update_at_literal_index", lambda x, y, z: b.array_update(b.array(x, y), z, 1), lambda x, z: b.array(x, z)),
    ("update_at_literal_index", lambda z, a: b.array_update(a, z, 3), lambda a: a),
    ("array_slice_at_literal", lambda a: b.array_slice(a, b.literal(2, 2), 2), lambda a: b.array(*[b.array_index(a, 2)] * 2)),
    ("array_concat_as_array", lambda x, y, z: b.array_concat(b.array(x), b.array(y, z)), lambda x, y, z: b.array(x, y, z)),
    ("literal_selector", lambda x, y, z: b.sel(b.literal(3, 2), [x, y], z), lambda z: z),
    ("equal_arms", lambda x, s: b.priority_sel(s, [x, x], x), lambda x: x),
    ("equal_arms", lambda x, s: b.one_hot_sel(s, [x, x]), None),
    ("two_way_priority", lambda x, y, c: b.priority_sel(c, [x], y), lambda x, y, c: b.sel(c, [y, x])),
    ("sel_form", lambda x, y, s: b.sel(s, [x, y, y], y), lambda x, y, s: b.sel(s, [x], y)),
    ("inverted_selector", lambda x, y, c: b.sel(~c, [x, y]), lambda x, y, c: b.sel(c, [y, x])),
    ("same_arm_twice", lambda x, y, c, s: b.sel(c, [x, b.sel(s[0], [y, x])]), lambda x, y, c, s: b.sel(c & ~s[0], [x, y])),
    ("same_arm_twice", lambda x, y, c, s: b.sel(s, [x], b.sel(c, [y, x])), None),
    ("same_selector_twice", lambda x, y, z, c: b.sel(c, [b.sel(c, [x, y]), z]), lambda x, z, c: b.sel(c, [x, z])),
    ("unreachable_priority_arms", lambda x, y, z, c: b.priority_sel(b.concat(c | 1, c & 0), [x, y], z), lambda y: y),
    ("repeated_priority_arms", lambda x, y, s: b.priority_sel(s, [x, x], y), lambda x, y, s: b.priority_sel(b.concat(b.or_reduce(s)), [x], y)),
    ("settled_one_hot_arms", lambda x, y, z: b.one_hot_sel(b.literal(5, 3), [x, y, z]), lambda x, z: x | z),
    ("select_of_one_bit", lambda c, s: b.sel(c, [b.literal(0, 1), s[0]]), lambda c, s: c & s[0]),
    ("optional_inversion", lambda x, c: b.sel(c, [x, ~x]), lambda x, c: x ^ b.sign_ext(c, 8)),
    ("into_select_of_literals", lambda c: b.sel(c, [b.literal(1, 8), b.literal(2, 8)]) + 3, lambda c: b.sel(c, [b.literal(1, 8) + 3, b.literal(2, 8) + 3])),
    ("index_as_select", lambda x, y, z, s: b.array_index(b.array(x, y, z), s), lambda x, y, z, s: b.sel(s, [x, y], z)),
    ("select_of_arrays", lambda x, y, c: b.sel(c, [b.array(x), b.array(y)]), lambda x, y, c: b.array(b.sel(c, [b.array_index(b.array(x), 0), b.array_index(b.array(y), 0)]))),
    ("reduce_literal_parts", lambda x: b.or_reduce(b.concat(b.literal(0, 3), x)), lambda x: b.or_reduce(b.concat(x))),
    ("reduce_literal_parts", lambda x: b.and_reduce(b.concat(b.literal(0, 3), x)), None),
    ("nonzero_either_way", lambda x, c: b.or_reduce(b.sel(c, [x, -x])), lambda x: b.or_reduce(x)),
    ("nonzero_difference", lambda x, y: b.or_reduce(x - y), lambda x, y: ~b.eq(x, y)),
    ("already_one_hot", lambda s: b.one_hot(b.decode(s, 3)), lambda s: b.concat(~b.or_reduce(b.decode(s, 3)), b.decode(s, 3))),
    ("already_one_hot", lambda s: b.one_hot(s), None),
    ("encode_of_decode", lambda s: b.encode(b.decode(s, 4)), lambda s: s),
    ("encode_of_decode", lambda s: b.encode(b.decode(s, 3)), None),
    ("equals_zero", lambda x: b.eq(x, 0), lambda x: ~b.or_reduce(x)),
    ("equals_through_literal", lambda x: b.eq(x + 3, 5), lambda x: b.eq(x, 2)),
    ("equals_through_inverse", lambda x: b.eq(-x, 1), lambda x: b.eq(x, 255)),
    ("sum_cannot_wrap", lambda x, y: b.ult(x + (y & 7), x), None),
    ("sum_cannot_wrap", lambda x, y: b.ult((x & 7) + (y & 7), x & 7), lambda: b.literal(0, 1)),
    ("negation_by_hand", lambda x: ~x + 1, lambda x: -x),
    ("mask_of_low_bits", lambda s: b.shll(b.literal(1, 8), s) + -1, lambda s: ~b.shll(b.literal(255, 8), s)),
    ("borrow_free_subtract", lambda x: b.literal(7, 8) - (x & 3), lambda x: (x & 3) ^ 7),
    ("borrow_free_subtract", lambda x: b.literal(6, 8) - (x & 3), None),
    ("one_bit_sum", lambda c, s: c - s[0], lambda c, s: c ^ s[0]),
    ("below_the_first_carry", lambda x, y: (x + (y & 240))[1:4], lambda x: x[1:4]),
    ("below_the_first_carry", lambda x, y: ((y & 240) - x)[1:4], None),
    ("known_ends", lambda x, y, c: b.sel(c, [x & 6, y & 6]), lambda x, y, c: b.concat(b.literal(0, 5), b.sel(c, [b.concat(b.literal(0, 5), v[1:3] & b.literal(6, 8)[1:3], b.literal(0, 1))[1:3] for v in (x, y)]), b.literal(0, 1))),
    ("gate_on_constant_field", lambda x: x & 15, lambda x: b.concat(x[4:] & b.literal(15, 8)[4:], x[:4] & b.literal(15, 8)[:4])),
    ("common_sign_bits", lambda s: ~b.sign_ext(s, 8), lambda s: b.sign_ext(~b.sign_ext(s, 8)[:2], 8)),
    ("narrow_magnitude", lambda x: b.sel(x[-1], [b.sign_ext(x, 70), -b.sign_ext(x, 70)]), lambda x: b.concat(b.literal(0, 62), b.sel(x[-1], [x, -x]))),
    ("narrow_magnitude", lambda x: b.sel(x[0], [b.sign_ext(x, 70), -b.sign_ext(x, 70)]), None),
    ("extend_last", lambda x, s: b.concat(b.sign_ext(s, 4), x), lambda x, s: b.sign_ext(b.concat(s, x), 12)),
    ("narrow_comparison", lambda x, y: b.slt(x & 3, y & 7), lambda x, y: b.ult((x & 3)[:3], (y & 7)[:3])),
    ("compare_without_low_bits", lambda x, y: b.ult(x, y & 252), lambda x, y: b.ult(x[2:], (y & 252)[2:])),
    ("narrow_product", lambda x, y: b.umul(x, y, 20), lambda x, y: b.concat(b.literal(0, 4), b.umul(x, y, 16))),
    ("product_of_shifted", lambda y, s: b.umul(b.concat(s, b.literal(0, 2)), y, 8), lambda y, s: b.concat(b.umul(b.concat(s), y, 6), b.literal(0, 2))),
    ("narrow_division", lambda x, y: b.smod(x & 7, y & 7), lambda x, y: b.concat(b.literal(0, 5), b.umod((x & 7)[:3], (y & 7)[:3]))),
    ("narrow_division", lambda x, y: b.udiv(x & 7, y & 7), None),
    ("narrow_amount", lambda x, y: b.shll(x, y & 3), lambda x, y: b.shll(x, (y & 3)[:2])),
    ("narrow_right_shift", lambda x, s: b.shra(x & 7, s), lambda x, s: b.concat(b.literal(0, 5), b.shrl((x & 7)[:3], s))),
    ("narrow_left_shift", lambda x, s: b.shll(x & 1, s), lambda x, s: b.concat(b.literal(0, 4), b.shll((x & 1)[:4], s))),
    ("encode_leading_zeros", lambda s: b.encode(b.concat(b.literal(0, 6), s)), lambda s: b.concat(b.literal(0, 2), b.encode(b.concat(s)))),
    ("narrow_sum", lambda x, y: (x & 3) + (y & 3), lambda x, y: b.concat(b.literal(0, 5), (x & 3)[:3] + (y & 3)[:3])),
    ("sum_of_shifted", lambda x, y: (x & 252) - (y & 248), lambda x, y: b.concat((x & 252)[2:] - (y & 248)[2:], b.literal(0, 2))),
    ("negate_shifted", lambda x: -b.concat(x, b.literal(0, 2)), lambda x: b.concat(-x, b.literal(0, 2))),
    ("repeated_one_hot_arms", lambda x, s: b.one_hot_sel(s, [x, x]), lambda x, s: b.one_hot_sel(b.concat(b.or_reduce(s)), [x])),
]  # fmt: skip


def given(width):
    word = xopt.bits(width)
    row = xopt.array_of(word, 3)
    scalars = {"x": word, "y": word, "z": word, "c": 1, "s": 2, "t": xopt.TOKEN}
    return scalars | {"a": row, "m": xopt.array_of(row, 2), "p": xopt.tuple_of(word, xopt.bits(1))}


def run(rules, before, **options):
    result = Optimizer(rules, passes=["simplify"], **options).run(xopt.Package.of(before))
    assert (result.refuted, result.undecided, result.warnings) == (0, 0, ())
    assert_same_behaviour(before, result.package.function(), 64)
    return result


def test_every_rule_has_a_case_in_which_it_fires():
    assert {name for name, _, after in CASES if after} == BY_NAME.keys()


@pytest.mark.parametrize(("name", "before", "after"), CASES, ids=[case[0] for case in CASES])
def test_rule(name, before, after):
    design, expected = functions_of(before, after or before, **given(8))
    result = run([BY_NAME[name]], design)
    assert (name in result.rules) == (after is not None)
    assert result.proved == result.applied
    assert shape(result.package.function().result) == shape(expected.result)


@pytest.mark.parametrize("width", [0, 1, 7, 64, 65])
def test_rules_hold_at_awkward_widths(width):
    tried = 0
    for _, before, _ in CASES:
        try:
            (design,) = functions_of(before, **given(width))
        except (xopt.XoptError, IndexError):  # this case has no form at this width
            continue
        tried += run(RULES, design).applied > 0
    assert tried > len(CASES) // 2


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("ad(x, y)", "unknown op `ad`"), ("add(x y)", "expected `\\)`"), ("not(z)", "binds no `x`")],
)
def test_a_bad_pattern_is_refused(pattern, cause):
    from xopt.passes.engine import rule

    with pytest.raises(xopt.XoptError, match=cause):
        rule(pattern)(lambda x: x)
