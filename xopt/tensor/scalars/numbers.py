"""Operations on known bit patterns: constant folding."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from xopt.tensor.scalars.algebra import COMPARISONS, Algebra, Scalar, UnsupportedError
from xopt.tensor.types import BOOL, Element


class Numbers(Algebra):
    def apply(self, name: str, element: Element, *operands: Scalar) -> Scalar:
        if element.is_integer and name in _INTEGERS:
            return int(_INTEGERS[name](element, *map(element.integer, operands))) & element.ones
        if not element.is_float or name not in _FLOATS:
            raise UnsupportedError(f"xopt has no `{name}` on {element}")
        if name in ("negate", "abs"):
            return (
                operands[0] ^ element.sign_bit
                if name == "negate"
                else operands[0] & ~element.sign_bit
            )
        # A double has over twice the digits of each narrower type, so rounding twice is harmless.
        with np.errstate(all="ignore"):
            result = _FLOATS[name](*(np.float64(to_real(element, it)) for it in operands))
        return int(result) if name in COMPARISONS else from_real(element, float(result))

    def convert(self, source: Element, target: Element, x: Scalar) -> Scalar:
        number = to_real(source, x) if source.is_float else source.integer(x)
        if target is BOOL:
            return int(number != 0)
        if target.is_float:
            return from_real(target, number)
        if source.is_float:
            number = 0 if math.isnan(number) else min(max(number, target.least), target.greatest)
        return int(number) & target.ones

    def pick(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        return cases[selector]


def to_real(element: Element, pattern: int) -> float:
    magnitude = pattern & ~element.sign_bit
    if magnitude >= element.infinity:
        value = math.inf if magnitude == element.infinity else math.nan
    else:
        steps = max((magnitude >> element.fraction_bits) - 1, 0)
        significand = magnitude - (steps << element.fraction_bits)
        value = math.ldexp(significand, steps + 1 - element.bias - element.fraction_bits)
    return -value if pattern & element.sign_bit else value


def from_real(element: Element, number: float) -> int:
    """Round to nearest, ties to even. An `int` is rounded exactly."""
    if math.isnan(number):
        return element.nan
    sign, number = element.sign_bit * (math.copysign(1, number) < 0), abs(number)
    if number in (0, math.inf):
        return sign | (element.infinity if number else 0)
    top = number.bit_length() if isinstance(number, int) else math.frexp(number)[1]
    steps = max(top - 2 + element.bias, 0)
    shift = element.bias + element.fraction_bits - 1 - steps
    scaled = number * Fraction(2) ** shift if isinstance(number, int) else math.ldexp(number, shift)
    return sign | min((steps << element.fraction_bits) + round(scaled), element.infinity)


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def _plain(function: Callable[..., int]) -> Callable[..., int]:
    return lambda _, *operands: function(*operands)


def _as_signed(element: Element, x: int) -> int:
    return (x & element.ones ^ element.sign_bit) - element.sign_bit


_INTEGERS: dict[str, Callable[..., int]] = {
    "add": _plain(operator.add),
    "subtract": _plain(operator.sub),
    "multiply": _plain(operator.mul),
    "divide": lambda _, x, y: _quotient(x, y) if y else -1,
    "remainder": lambda _, x, y: x - y * _quotient(x, y) if y else x,
    "maximum": _plain(max),
    "minimum": _plain(min),
    "and": _plain(operator.and_),
    "or": _plain(operator.or_),
    "xor": _plain(operator.xor),
    "not": _plain(operator.invert),
    "negate": _plain(operator.neg),
    "abs": _plain(abs),
    "sign": lambda _, x: (x > 0) - (x < 0),
    "shift_left": lambda e, x, by: x << min(by & e.ones, e.width),
    "shift_right_logical": lambda e, x, by: (x & e.ones) >> (by & e.ones),
    "shift_right_arithmetic": lambda e, x, by: _as_signed(e, x) >> (by & e.ones),
    "popcnt": lambda e, x: (x & e.ones).bit_count(),
    "count_leading_zeros": lambda e, x: e.width - (x & e.ones).bit_length(),
    "EQ": _plain(operator.eq),
    "LT": _plain(operator.lt),
    "LE": _plain(operator.le),
}
_FLOATS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "remainder": np.fmod,
    "maximum": lambda x, y: x + y if x == y == 0 else np.maximum(x, y),
    "minimum": lambda x, y: -(-x - y) if x == y == 0 else np.minimum(x, y),
    "negate": operator.neg,
    "abs": abs,
    "sign": lambda x: np.sign(x) if x else x,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "round_nearest_even": np.rint,
    "round_nearest_afz": lambda x: np.copysign(np.trunc(abs(x)) + (abs(x) % 1 >= 0.5), x),
    "EQ": operator.eq,
    "LT": operator.lt,
    "LE": operator.le,
}
