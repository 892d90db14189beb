"""The float circuits: proven against Z3's IEEE theory at 16 bits, and tested against numpy."""

from itertools import permutations, product

import numpy as np
import pytest
from tensors import assert_same_bits, patterns

import xopt
from xopt import builder as b
from xopt.tensor.proof.circuits import is_faithful
from xopt.tensor.scalars import floats
from xopt.tensor.scalars.circuits import Circuits
from xopt.tensor.scalars.numbers import Numbers
from xopt.tensor.semantics.elementwise import BINARY
from xopt.tensor.types import BOOL, element

NUMPY = {
    "add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": np.divide,
    "floor": np.floor, "ceil": np.ceil, "round_nearest_even": np.rint, "negate": np.negative,
    "abs": np.abs, "EQ": np.equal, "LT": np.less, "LE": np.less_equal,
    "maximum": lambda x, y: np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y)),
    "minimum": lambda x, y: np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y)),
}  # fmt: skip


def prove(name, form, **options):
    operands = [form] * (2 if name in BINARY or name.isupper() else 1)
    return is_faithful(
        lambda algebra, *xs: algebra.apply(name, form, *xs),
        operands,
        BOOL if name.isupper() else form,
        **options,
    )


@pytest.mark.parametrize(
    ("name", "form"),
    [*product(sorted(floats.OPERATORS.keys() - {"divide"}), ("f16", "bf16")), ("divide", "f8E5M2")],
)
def test_operator_is_proven(name, form):
    assert prove(name, element(form), by_cases=name == "multiply")


@pytest.mark.parametrize("form", ["f16", "bf16"])
def test_conversions_are_proven(form):
    for other in {"i1", "i4", "i8", "ui8", "i32", "ui32", "f16", "bf16", "f32"} - {form}:
        for source, target in permutations(map(element, (form, other))):
            assert is_faithful(
                lambda algebra, x, s=source, t=target: algebra.convert(s, t, x), [source], target
            ), (source, target)


@pytest.mark.parametrize("by_cases", [False, True])
def test_a_circuit_that_forgets_the_sticky_bit_is_refuted(monkeypatch, by_cases):
    monkeypatch.setattr(floats, "_shift_right_sticky", b.shrl)
    assert prove("multiply", element("f8E5M2"), by_cases=by_cases) is False


def samples(dtype, count=4000):
    """Random patterns, the corners, and neighbours, which cancel."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    corners = np.array(
        [0, 0.5, 1, 1.5, 2.5, info.max, info.tiny, info.smallest_subnormal, np.inf, np.nan], dtype
    )
    first, second = np.array(list(product(np.r_[corners, -corners], repeat=2)), dtype).T
    x, y = np.frombuffer(rng.bytes(2 * count * info.bits // 8), dtype).reshape(2, count)
    flips = patterns(y) >> rng.integers(2, info.bits, count).astype(patterns(y).dtype)
    modest = rng.normal(0, 300, count).astype(dtype)
    return np.r_[first, x, x, modest], np.r_[
        second, y, -(patterns(x) ^ flips).view(dtype), modest[::-1]
    ]


def check(operation, operands, wanted):
    params = [b.param(f"x{i}", 8 * it.itemsize) for i, it in enumerate(operands)]
    calls = list(zip(*(patterns(it).tolist() for it in operands), strict=True))
    outcomes = xopt.evaluate(xopt.Function("f", params, operation(Circuits(0), *params)), calls)
    assert_same_bits(np.array([it.value.bits for it in outcomes], np.uint64), wanted)
    assert_same_bits(np.array([operation(Numbers(0), *it) for it in calls], np.uint64), wanted)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*product(NUMPY, ["f4"]), *product(("add", "multiply", "divide"), ("f2", "f8"))],
)
def test_operator_agrees_with_numpy(name, dtype):
    operands = samples(dtype)[: getattr(NUMPY[name], "nin", 2)]
    form = element(f"f{8 * operands[0].itemsize}")
    with np.errstate(all="ignore"):
        check(lambda algebra, *xs: algebra.apply(name, form, *xs), operands, NUMPY[name](*operands))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("f4", "f2"),
        ("f4", "f8"),
        ("f8", "f4"),
        ("i4", "f4"),
        ("u8", "f4"),
        ("f4", "i4"),
        ("f4", "u1"),
    ],
)
def test_conversion_agrees_with_numpy(source, target):
    x = samples(f"f{source[1]}")[0].view(source)
    with np.errstate(all="ignore"):
        limits = None if target[0] == "f" else np.iinfo(target)
        wanted = (
            np.nan_to_num(x.astype("f8")).clip(limits.min, limits.max) if limits else x
        ).astype(target)
    types = [element(f"{it[0].replace('u', 'ui')}{8 * int(it[1])}") for it in (source, target)]
    check(lambda algebra, it: algebra.convert(*types, it), [x], wanted)
