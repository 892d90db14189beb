"""Lifting through selects: made where safe and paying, and nowhere else."""

import pytest
from support import count, function_of, optimized

import xopt
from xopt import builder as b

WORDS = dict.fromkeys("xpqrt", 16)
GIVEN = {"s": 3, "k": 8, **WORDS, "i": 4, "j": 4, "m": xopt.array_of(xopt.bits(16), 16)}


def any_bits(s):
    return s


def one(s):
    return b.one_hot(s[:2])


def at_most_one(s):
    return s & -s


def nonzero(s):
    return b.concat(b.eq(s[:2], 0), s[:2])


def lifted(body):
    result = optimized(function_of(body, **GIVEN), passes=["fold", "simplify", "lift"])
    return result.package.function(), "\n".join(map(str, result.explanations))


@pytest.mark.parametrize(
    ("selector", "op", "arm", "left"),
    [
        (any_bits, "and", lambda v, x, i, m: x & v, 1),
        (any_bits, "shll", lambda v, x, i, m: b.shll(v, i), 1),
        (any_bits, "add", lambda v, x, i, m: x + v, 3),
        (any_bits, "umul", lambda v, x, i, m: x * v, 3),
        (any_bits, "shll", lambda v, x, i, m: b.shll(x, v[:4]), 3),
        (any_bits, "neg", lambda v, x, i, m: -v, 3),
        (nonzero, "or", lambda v, x, i, m: x | v, 1),
        (lambda s: s | 1, "xor", lambda v, x, i, m: x ^ v, 3),
        (at_most_one, "umul", lambda v, x, i, m: x * v, 1),
        (at_most_one, "add", lambda v, x, i, m: x + v, 1),
        (at_most_one, "udiv", lambda v, x, i, m: b.udiv(v, x), 1),
        (at_most_one, "array_index", lambda v, x, i, m: b.array_index(m, v[:4]), 1),
        (one, "sub", lambda v, x, i, m: x - v, 1),
        (one, "neg", lambda v, x, i, m: -v, 1),
        (one, "umul", lambda v, x, i, m: b.umul(x, v, 32)[8:24], 1),
    ],
)
def test_one_hot_sel(selector, op, arm, left):
    def select(s, x, p, q, r, i, m):
        return b.one_hot_sel(selector(s), [arm(v, x, i, m) for v in (p, q, r)])

    after, _ = lifted(select)
    assert count(after, op) == left


@pytest.mark.parametrize(
    ("body", "op", "left"),
    [
        (lambda s, x, p, q, r: b.sel(s, [x * p, q * x], x * r), "umul", 1),
        (lambda s, x, p, q, r, t: b.sel(s, [x * p, t, x * q], x * r), "umul", 1),
        (lambda s, x, p, q, r, t: b.sel(s[:2], [x * p, t, x * q, r]), "umul", 1),
        (lambda s, x, p, q, r, t: b.priority_sel(s, [p * q, t, r * x], t * x), "umul", 1),
        (lambda s, x, p, q: b.one_hot_sel(one(s), [x, x + p, x + q]), "add", 1),
        (lambda s, x, p, q: b.one_hot_sel(one(s), [x * p, x, x * q]), "umul", 1),
        (lambda s, x, p, q, r: b.one_hot_sel(at_most_one(s), [x * p, x ^ q, x * r]), "umul", 1),
        (
            lambda s, k, x, p, q, r: b.one_hot_sel(
                b.concat(s[0], b.ult(k, 9), b.ugt(k, 9)), [x * p, x * q, x * r]
            ),
            "umul",
            2,
        ),
        (
            lambda s, x, p, q, r, t: b.one_hot_sel(
                s, [b.and_(x, t, p), b.and_(q, t, x), b.and_(x, r, t)]
            ),
            "and",
            1,
        ),
        (lambda s, x: b.one_hot_sel(one(s), [x * 2, x * 4, x * 16]), "umul", 0),
        (
            lambda s, x: b.sel(s[0], [b.shll(x, b.literal(1, 2)), b.shll(x, b.literal(3, 2))]),
            "shll",
            0,
        ),
        (lambda s, x, p, q: b.concat(b.sel(s[0], [x * p, x * q]), x * p, x * q), "umul", 2),
    ],
)
def test_other_shapes(body, op, left):
    assert count(lifted(body)[0], op) == left


def test_operands_that_differ_are_checked_jointly():
    after, explained = lifted(
        lambda s, p, q, i, j: b.one_hot_sel(s[:2], [b.shll(p, i), b.shll(q, j)])
    )
    assert count(after, "shll") == 2
    _, explained = lifted(lambda s, p, q, r, t: b.one_hot_sel(s[:2], [p & q, r & t]))
    assert "`and` distributes over OR: false for a0 = " in explained


def test_an_extra_arm_repairs_when_it_is_cheaper_than_a_mask():
    after, explained = lifted(
        lambda s, p, q, r: b.one_hot_sel(at_most_one(s), [b.decode(v[:6], 48) for v in (p, q, r)])
    )
    assert count(after, "decode") == 1
    assert "repair: an extra arm" in explained


def test_explanations_give_proofs_and_counterexamples():
    _, explained = lifted(
        lambda s, x, p, q, r: b.one_hot_sel(at_most_one(s), [x + p, x + q, x + r])
    )
    assert "selector is never multi-hot: proved" in explained
    assert "selector is never zero: false for s = bits[3]:0x0" in explained
    assert "repair: the result is masked" in explained
    _, explained = lifted(lambda s, x, p, q: b.one_hot_sel(s[:2], [x + p, x + q]))
    assert "cannot lift `add` of arms 0, 1" in explained
    assert "selector is never multi-hot: false for s = " in explained
