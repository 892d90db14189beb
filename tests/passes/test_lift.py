"""Lifting through selects: made where safe and paying, and nowhere else."""

import pytest
from support import count, function, optimized

GIVEN = "s=3, k=8, x=16, a=16, b=16, c=16, d=16, i=4, j=4, m=array_of(bits(16), 16)"
ANY, ONE, AT_MOST_ONE, NONZERO = "s", "one_hot(s[:2])", "s & -s", "concat(eq(s[:2], 0), s[:2])"


def lifted(expression):
    result = optimized(function(GIVEN, expression), passes=["fold", "simplify", "lift"])
    return result.package.function(), "\n".join(map(str, result.explanations))


@pytest.mark.parametrize(
    ("selector", "op", "arm", "left"),
    [
        (ANY, "and", "x & v", 1),
        (ANY, "shll", "shll(v, i)", 1),
        (ANY, "add", "x + v", 3),
        (ANY, "umul", "x * v", 3),
        (ANY, "shll", "shll(x, v[:4])", 3),
        (ANY, "neg", "-v", 3),
        (NONZERO, "or", "x | v", 1),
        ("s | 1", "xor", "x ^ v", 3),
        (AT_MOST_ONE, "umul", "x * v", 1),
        (AT_MOST_ONE, "add", "x + v", 1),
        (AT_MOST_ONE, "udiv", "udiv(v, x)", 1),
        (AT_MOST_ONE, "array_index", "array_index(m, v[:4])", 1),
        (ONE, "sub", "x - v", 1),
        (ONE, "neg", "-v", 1),
        (ONE, "umul", "umul(x, v, 32)[8:24]", 1),
    ],
)
def test_one_hot_sel(selector, op, arm, left):
    after, _ = lifted(f"one_hot_sel({selector}, [{arm} for v in (a, b, c)])")
    assert count(after, op) == left


@pytest.mark.parametrize(
    ("expression", "op", "left"),
    [
        ("sel(s, [x * a, b * x], x * c)", "umul", 1),
        ("sel(s, [x * a, d, x * b], x * c)", "umul", 1),
        ("sel(s[:2], [x * a, d, x * b, c])", "umul", 1),
        ("priority_sel(s, [a * b, d, c * x], d * x)", "umul", 1),
        (f"one_hot_sel({ONE}, [x, x + a, x + b])", "add", 1),
        (f"one_hot_sel({ONE}, [x * a, x, x * b])", "umul", 1),
        (f"one_hot_sel({AT_MOST_ONE}, [x * a, x ^ b, x * c])", "umul", 1),
        ("one_hot_sel(concat(s[0], ult(k, 9), ugt(k, 9)), [x * a, x * b, x * c])", "umul", 2),
        ("one_hot_sel(s, [and_(x, d, a), and_(b, d, x), and_(x, c, d)])", "and", 1),
        (f"one_hot_sel({ONE}, [x * 2, x * 4, x * 16])", "umul", 0),
        ("sel(s[0], [shll(x, literal(1, 2)), shll(x, literal(3, 2))])", "shll", 0),
        ("concat(sel(s[0], [x * a, x * b]), x * a, x * b)", "umul", 2),
    ],
)
def test_other_shapes(expression, op, left):
    assert count(lifted(expression)[0], op) == left


def test_operands_that_differ_are_checked_jointly():
    after, explained = lifted("one_hot_sel(s[:2], [shll(a, i), shll(b, j)])")
    assert count(after, "shll") == 2
    _, explained = lifted("one_hot_sel(s[:2], [a & b, c & d])")
    assert "`and` distributes over OR: false for a0 = " in explained


def test_an_extra_arm_repairs_when_it_is_cheaper_than_a_mask():
    after, explained = lifted(f"one_hot_sel({AT_MOST_ONE}, [decode(v[:6], 48) for v in (a, b, c)])")
    assert count(after, "decode") == 1
    assert "repair: an extra arm" in explained


def test_explanations_give_proofs_and_counterexamples():
    _, explained = lifted(f"one_hot_sel({AT_MOST_ONE}, [x + a, x + b, x + c])")
    assert "selector is never multi-hot: proved" in explained
    assert "selector is never zero: false for s = bits[3]:0x0" in explained
    assert "repair: the result is masked" in explained
    _, explained = lifted("one_hot_sel(s[:2], [x + a, x + b])")
    assert "cannot lift `add` of arms 0, 1" in explained
    assert "selector is never multi-hot: false for s = " in explained
