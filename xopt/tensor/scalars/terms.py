"""Operations as Z3 terms. Floats are bit patterns too, and pass through Z3's IEEE theory."""

from collections.abc import Callable, Sequence
from typing import Any

import z3

from xopt.proof.queries import Session
from xopt.proof.solver import THOROUGH
from xopt.tensor.scalars.algebra import COMPARISONS, Algebra, Scalar, UnsupportedError
from xopt.tensor.types import BOOL, Element, element, unsigned


class Terms(Algebra):
    """It computes nothing itself, not even on constants, so it can judge the folds too."""

    def apply(self, name: str, element: Element, *operands: Scalar) -> Scalar:
        words = [word(element, it) for it in operands]
        if element.is_integer and name in _INTEGERS:
            result = _INTEGERS[name](element.is_signed, *words)
        elif element.is_float and name in _FLOATS:
            result = _FLOATS[name](*(real(element, it) for it in words))
        else:
            raise UnsupportedError(f"xopt has no `{name}` on {element}")
        if name in COMPARISONS:
            return _bit(result)
        return _pattern(element, result) if element.is_float else result

    def convert(self, source: Element, target: Element, x: Scalar) -> Scalar:
        x = word(source, x)
        if target is BOOL:
            return _bit(z3.Not(z3.fpIsZero(real(source, x))) if source.is_float else x != 0)
        if source.is_float and target.is_float:
            return _pattern(target, z3.fpFPToFP(z3.RNE(), real(source, x), _sort(target)))
        if source.is_float:
            return _saturate(real(source, x), target)
        if target.is_float:
            wide = _resize(x, source.width + 1, source.is_signed)
            return _pattern(target, z3.fpSignedToFP(z3.RNE(), wide, _sort(target)))
        return _resize(x, target.width, source.is_signed)

    def choose(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        return cases[selector] if isinstance(selector, int) else self.pick(element, selector, cases)

    def pick(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        result = word(element, cases[-1])
        for position, case in enumerate(cases[:-1]):
            result = z3.If(selector == position, word(element, case), result)
        return result

    def known(self, x: Scalar) -> int | None:
        if isinstance(x, int):
            return x
        return x.as_long() if z3.is_bv_value(x := z3.simplify(x)) else None

    def variable(self, element: Element) -> Scalar:
        return z3.FreshConst(z3.BitVecSort(element.width))

    def never(self, bit: Scalar, *, quickly: bool = False) -> bool | None:
        # What is asked quickly only picks among equal forms, and a proof wants the plain one.
        return None if quickly else is_impossible(word(BOOL, bit) == 1)


def is_impossible(condition: Any, budget: int = THOROUGH) -> bool | None:
    if z3.is_false(condition := z3.simplify(condition)):
        return True
    solver = z3.SolverFor("QF_FPBV")
    solver.add(condition)
    return {"unsat": True, "sat": False}.get(Session(budget, None).run(solver))


def differ(element: Element, x: Scalar, y: Scalar) -> Any:
    """Any NaN equals any NaN, as it does in Z3's theory."""
    x, y = word(element, x), word(element, y)
    return z3.Not(real(element, x) == real(element, y) if element.is_float else x == y)


def word(element: Element, x: Scalar) -> Any:
    return z3.BitVecVal(x, element.width) if isinstance(x, int) else x


def real(element: Element, x: Any) -> Any:
    return z3.fpBVToFP(x, _sort(element))


def _sort(element: Element) -> Any:
    return z3.FPSort(element.exponent_bits, element.fraction_bits + 1)


def _pattern(element: Element, x: Any) -> Any:
    return z3.If(z3.fpIsNaN(x), word(element, element.nan), z3.fpToIEEEBV(x))


def _bit(condition: Any) -> Any:
    return z3.If(condition, word(BOOL, 1), word(BOOL, 0))


def _resize(x: Any, width: int, signed: bool = False) -> Any:
    if width <= x.size():
        return z3.Extract(width - 1, 0, x)
    return (z3.SignExt if signed else z3.ZeroExt)(width - x.size(), x)


def _saturate(x: Any, target: Element) -> Any:
    double = _sort(element("f64"))  # holds each bound, a power of two, exactly
    wide, bounds = z3.fpFPToFP(z3.RNE(), x, double), (target.least, target.greatest + 1)
    low, high = (
        z3.fpSignedToFP(z3.RNE(), word(unsigned(target.width + 2), it), double) for it in bounds
    )
    inside = (z3.fpToSBV if target.is_signed else z3.fpToUBV)(
        z3.RTZ(), x, z3.BitVecSort(target.width)
    )
    return z3.If(
        z3.fpIsNaN(x),
        0,
        z3.If(wide <= low, target.least, z3.If(wide >= high, target.greatest, inside)),
    )


def _less(signed: bool, x: Any, y: Any) -> Any:
    return x < y if signed else z3.ULT(x, y)


def _extreme(x: Any, y: Any, take_second: Any) -> Any:
    return z3.If(z3.fpIsNaN(x), x, z3.If(z3.Or(z3.fpIsNaN(y), take_second), y, x))


def _is_below(x: Any, y: Any) -> Any:
    return z3.Or(x < y, z3.And(z3.fpIsNegative(x), z3.fpIsPositive(y)))


def _float_sign(x: Any) -> Any:
    one = z3.FPVal(1, x.sort())
    return z3.If(z3.Or(z3.fpIsNaN(x), z3.fpIsZero(x)), x, z3.If(z3.fpIsNegative(x), -one, one))


def _truncated_remainder(x: Any, y: Any) -> Any:
    """Z3's remainder rounds the quotient to nearest; StableHLO's rounds it toward zero."""
    nearest = z3.fpRem(z3.fpAbs(x), z3.fpAbs(y))
    size = z3.fpAbs(z3.If(nearest < 0, z3.fpAdd(z3.RNE(), nearest, z3.fpAbs(y)), nearest))
    return z3.If(z3.fpIsNegative(x), -size, size)


def _count(x: Any, conditions: Callable[[int], Any]) -> Any:
    return z3.Sum([_resize(_bit(conditions(i)), x.size()) for i in range(x.size())])


_INTEGERS: dict[str, Callable[..., Any]] = {
    "add": lambda _, x, y: x + y,
    "subtract": lambda _, x, y: x - y,
    "multiply": lambda _, x, y: x * y,
    "divide": lambda signed, x, y: z3.If(y == 0, -1, x / y if signed else z3.UDiv(x, y)),
    "remainder": lambda signed, x, y: z3.If(y == 0, x, (z3.SRem if signed else z3.URem)(x, y)),
    "maximum": lambda signed, x, y: z3.If(_less(signed, y, x), x, y),
    "minimum": lambda signed, x, y: z3.If(_less(signed, y, x), y, x),
    "and": lambda _, x, y: x & y,
    "or": lambda _, x, y: x | y,
    "xor": lambda _, x, y: x ^ y,
    "not": lambda _, x: ~x,
    "negate": lambda _, x: -x,
    "abs": lambda signed, x: z3.If(x < 0, -x, x) if signed else x,
    "sign": lambda signed, x: z3.If(
        x == 0, x, z3.If(z3.And(signed, x < 0), -1, z3.BitVecVal(1, x.size()))
    ),
    "shift_left": lambda _, x, by: x << by,
    "shift_right_logical": lambda _, x, by: z3.LShR(x, by),
    "shift_right_arithmetic": lambda _, x, by: x >> by,
    "popcnt": lambda _, x: _count(x, lambda i: z3.Extract(i, i, x) == 1),
    "count_leading_zeros": lambda _, x: _count(x, lambda i: z3.Extract(x.size() - 1, i, x) == 0),
    "EQ": lambda _, x, y: x == y,
    "LT": _less,
    "LE": lambda signed, x, y: z3.Not(_less(signed, y, x)),
}
_FLOATS: dict[str, Callable[..., Any]] = {
    "add": lambda x, y: z3.fpAdd(z3.RNE(), x, y),
    "subtract": lambda x, y: z3.fpSub(z3.RNE(), x, y),
    "multiply": lambda x, y: z3.fpMul(z3.RNE(), x, y),
    "divide": lambda x, y: z3.fpDiv(z3.RNE(), x, y),
    "remainder": _truncated_remainder,
    "maximum": lambda x, y: _extreme(x, y, _is_below(x, y)),
    "minimum": lambda x, y: _extreme(x, y, _is_below(y, x)),
    "negate": z3.fpNeg,
    "abs": z3.fpAbs,
    "sign": _float_sign,
    "sqrt": lambda x: z3.fpSqrt(z3.RNE(), x),
    "floor": lambda x: z3.fpRoundToIntegral(z3.RTN(), x),
    "ceil": lambda x: z3.fpRoundToIntegral(z3.RTP(), x),
    "round_nearest_even": lambda x: z3.fpRoundToIntegral(z3.RNE(), x),
    "round_nearest_afz": lambda x: z3.fpRoundToIntegral(z3.RNA(), x),
    "EQ": z3.fpEQ,
    "LT": z3.fpLT,
    "LE": z3.fpLEQ,
}
