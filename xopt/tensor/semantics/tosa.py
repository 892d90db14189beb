"""TOSA's ops that need no zero points. Its elementwise ops broadcast axes of size 1."""

import math
from functools import partial
from typing import Any

import numpy as np

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import UnsupportedError, same
from xopt.tensor.scalars.numbers import from_real
from xopt.tensor.semantics.indexing import clamped, fetch, scatter
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.reduction import fold_rows, fold_with, window_rows
from xopt.tensor.semantics.tensors import Tensor, concatenate
from xopt.tensor.types import Element, signed

tosa = partial(meaning, dialect="tosa")

_PRIMITIVES = {
    "add": "add", "sub": "subtract", "intdiv": "divide", "abs": "abs", "floor": "floor",
    "ceil": "ceil", "maximum": "maximum", "minimum": "minimum", "clz": "count_leading_zeros",
    "bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "bitwise_not": "not",
    "logical_and": "and", "logical_or": "or", "logical_xor": "xor", "logical_not": "not",
    "logical_left_shift": "shift_left", "logical_right_shift": "shift_right_logical", "equal": "EQ",
}  # fmt: skip
_REDUCTIONS = {
    "reduce_sum": "add", "reduce_product": "multiply", "reduce_max": "maximum",
    "reduce_min": "minimum", "reduce_all": "and", "reduce_any": "or",
}  # fmt: skip


def neutral(name: str, element: Element) -> int:
    """Return the bit pattern that an op leaves its other operand unchanged with."""
    if element.is_float:
        numbers = {"add": -0.0, "multiply": 1.0, "maximum": -math.inf, "minimum": math.inf}
        return from_real(element, numbers[name])
    integers = {"multiply": 1, "and": -1, "maximum": element.least, "minimum": element.greatest}
    return integers.get(name, 0) & element.ones


def _check_nan_mode(op: Op, x: Tensor) -> None:
    if x.element.is_float and op.word("nan_mode") == "IGNORE":
        raise UnsupportedError("xopt has no circuit for `nan_mode = IGNORE`")


@tosa(*_PRIMITIVES)
def _primitive(m: Machine, op: Op, x: Tensor, *others: Tensor) -> Tensor:
    _check_nan_mode(op, x)
    return x.apply(_PRIMITIVES[op.name.removeprefix("tosa.")], *others)


@tosa("greater", "greater_equal")
def _greater(m: Machine, op: Op, x: Tensor, y: Tensor) -> Tensor:
    return y.apply("LT" if op.name == "tosa.greater" else "LE", x)


@tosa("select")
def _select(m: Machine, op: Op, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    return condition.select(then, otherwise)


@tosa("mul")
def _mul(m: Machine, op: Op, x: Tensor, y: Tensor, shift: Tensor) -> Tensor:
    element, wide = op.result.element, signed(64)
    if same(shift.splat, 0):
        return x.convert(element) * y.convert(element)
    shift = shift.reshape(()).convert(wide)
    return (x.convert(wide) * y.convert(wide) + (shift.constant(1) << shift >> 1) >> shift).convert(
        element
    )


@tosa("arithmetic_right_shift")
def _shift(m: Machine, op: Op, x: Tensor, by: Tensor) -> Tensor:
    if not op.get("round"):
        return x >> by
    return by.apply("EQ", 0).select(x, (x >> by) + (x >> by - 1 & 1))


@tosa("clamp")
def _clamp(m: Machine, op: Op, x: Tensor) -> Tensor:
    _check_nan_mode(op, x)
    x.need_numbers()
    low, high = (
        from_real(x.element, it) if x.element.is_float else it
        for it in map(op.get, ("min_val", "max_val"))
    )
    return x.apply("maximum", low).apply("minimum", high)


@tosa("cast")
def _cast(m: Machine, op: Op, x: Tensor) -> Tensor:
    """Unlike StableHLO's `convert`, it rounds a float to the nearest integer."""
    if x.element.is_float and op.result.element.kind in ("signed", "unsigned"):
        x = x.apply("round_nearest_even")
    return (x.bits() if op.get("input_unsigned") else x).convert(op.result.element)


@tosa("identity")
def _identity(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x


@tosa("concat")
def _concat(m: Machine, op: Op, *parts: Tensor) -> Tensor:
    return concatenate(parts, op.get("axis"))


@tosa("reshape")
def _reshape(m: Machine, op: Op, x: Tensor, shape: Tensor) -> Tensor:
    sizes = shape.integers()
    return x.reshape(tuple(x.size // -math.prod(sizes) if it == -1 else it for it in sizes))


@tosa("transpose")
def _transpose(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.transpose(op.get("perms"))


@tosa("reverse")
def _reverse(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.reverse([op.get("axis")])


@tosa("slice")
def _slice(m: Machine, op: Op, x: Tensor, start: Tensor, size: Tensor) -> Tensor:
    spans = zip(start.integers(), size.integers(), x.shape, strict=True)
    return x.slice(
        [range(first, end if count == -1 else first + count) for first, count, end in spans]
    )


@tosa("tile")
def _tile(m: Machine, op: Op, x: Tensor, times: Tensor) -> Tensor:
    shape = tuple(size * it for size, it in zip(x.shape, times.integers(), strict=True))
    return x.view(shape, lambda at: [i % size for i, size in zip(at, x.shape, strict=True)])


@tosa("pad")
def _pad(m: Machine, op: Op, x: Tensor, padding: Tensor, fill: Tensor) -> Tensor:
    edges = padding.integers()
    return x.pad(fill, edges[::2], edges[1::2], (0,) * len(x.shape))


@tosa("gather")
def _gather(m: Machine, op: Op, x: Tensor, indices: Tensor) -> Tensor:
    rows = clamped(indices, x.shape[1] - 1)
    return fetch(x, (*indices.shape, x.shape[2]), lambda at: [at[0], rows[at[0], at[1]], at[2]])


@tosa("scatter")
def _scatter(m: Machine, op: Op, x: Tensor, indices: Tensor, updates: Tensor) -> list[Tensor]:
    def locate(at: tuple[int, ...]) -> tuple[list[int], dict[int, Any]]:
        return [at[0], 0, at[2]], {1: indices.array[at[:2]]}

    return scatter([x], [updates], indices, locate, lambda _, new: [new])


@tosa(*_REDUCTIONS)
def _reduce(m: Machine, op: Op, x: Tensor) -> Tensor:
    _check_nan_mode(op, x)
    name, axis = _REDUCTIONS[op.name.removeprefix("tosa.")], op.get("axis")
    total = fold_with(name, x.rows([axis]), 0 if name == "add" else neutral(name, x.element))
    return total.reshape((*x.shape[:axis], 1, *x.shape[axis + 1 :]))


@tosa("argmax")
def _argmax(m: Machine, op: Op, x: Tensor) -> Tensor:
    """The first of equal maxima wins, and so does the first NaN."""
    _check_nan_mode(op, x)
    rows = x.rows([op.get("axis")])
    count = Tensor.of(m.algebra, op.result.element, np.arange(rows.shape[-1]))

    def better(best: Tensor, where: Tensor, other: Tensor, there: Tensor) -> list[Tensor]:
        wins = ~other.apply("LE", best)
        if x.element.is_float:
            wins &= best.apply("EQ", best)
        return [wins.select(other, best), wins.select(there, where)]

    both = [rows, count.broadcast(rows.shape, [len(rows.shape) - 1])]
    axis = len(rows.shape) - 1
    rest = [it.along(axis, range(1, rows.shape[-1])) for it in both]
    return fold_rows(better, rest, [it.column(0) for it in both], tree=True)[1]


def pooled(op: Op, x: Tensor, fill: int) -> Tensor:
    """Return each window of a pooling op as a row."""
    edges = (0, 0, *op.get("pad"), 0, 0)
    padded = x.pad(x.constant(fill), edges[::2], edges[1::2], (0,) * 4)
    return window_rows(padded, (1, *op.get("kernel"), 1), (1, *op.get("stride"), 1), (1,) * 4)


@tosa("max_pool2d")
def _max_pool(m: Machine, op: Op, x: Tensor) -> Tensor:
    _check_nan_mode(op, x)
    least = neutral("maximum", x.element)
    return fold_with("maximum", pooled(op, x, least), least)
