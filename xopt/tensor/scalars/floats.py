"""IEEE 754 as circuits: nearest with ties to even, subnormals, infinities, and one quiet NaN."""

from collections.abc import Callable
from functools import partial

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.tensor.scalars.algebra import ROUNDINGS
from xopt.tensor.scalars.words import leading_zeros, mux, pad_right, resize
from xopt.tensor.types import Element


class Float:
    """A word, taken apart."""

    def __init__(self, form: Element, word: Node) -> None:
        self.form, self.word = form, word
        self.sign, self.magnitude = word[-1], word[:-1]
        self.field, fraction = word[form.fraction_bits : -1], word[: form.fraction_bits]
        normal, special, any_ = (
            b.or_reduce(self.field),
            b.and_reduce(self.field),
            b.or_reduce(fraction),
        )
        self.is_nan, self.is_infinite, self.is_zero = (
            special & any_,
            special & ~any_,
            ~(normal | any_),
        )
        self.exponent = b.concat(self.field[1:], self.field[0] | ~normal)
        """Biased. It belongs to the top bit of the significand, so a subnormal's is 1."""
        self.significand = b.concat(normal, fraction)


def _shift_right_sticky(x: Node, by: Node) -> Node:
    """The lowest bit of the result also says whether anything fell off."""
    lost = b.or_reduce(x & ~b.shll(b.literal(-1, x.width), by))
    shifted = b.shrl(x, by)
    return b.concat(shifted[1:], shifted[0] | lost)


def _round(form: Element, exponent: Node, digits: Node, *, may_underflow: bool) -> Node:
    """Return the magnitude nearest to `digits`, whose top bit has this biased, signed exponent."""
    digits = pad_right(digits, form.fraction_bits + 3)
    room, zeros = exponent - 1, resize(leading_zeros(digits), exponent.width)
    is_normal = b.sle(zeros, room) & b.or_reduce(digits)
    aligned = b.shll(digits, mux(is_normal, zeros, room)[: digits.width.bit_length()])
    if may_underflow:
        aligned = mux(room[-1], _shift_right_sticky(digits, -room), aligned)
    field, cut = mux(is_normal, exponent - zeros, 0), digits.width - 1 - form.fraction_bits
    up = aligned[cut - 1] & (aligned[cut] | b.or_reduce(aligned[: cut - 1]))
    # A carry out of the fraction steps the exponent, as far as infinity.
    rounded = b.concat(field[: form.exponent_bits], aligned[cut:-1]) + resize(up, form.width - 1)
    return mux(b.ugt(field, 2 * form.bias), form.infinity, rounded)


def _pack(form: Element, sign: Node, magnitude: Node, is_infinite: Node, is_nan: Node) -> Node:
    return mux(is_nan, form.nan, b.concat(sign, mux(is_infinite, form.infinity, magnitude)))


def _exponent_width(*forms: Element) -> int:
    """Enough, with a sign, for any sum of two exponents and a count of digits."""
    return max(max(it.exponent_bits, it.width.bit_length()) for it in forms) + 2


def add(x: Float, y: Float) -> Node:
    form, swap, opposed = x.form, b.ult(x.magnitude, y.magnitude), x.sign ^ y.sign
    big, small = (Float(form, mux(swap, p.word, q.word)) for p, q in ((y, x), (x, y)))
    width = form.fraction_bits + 4
    aligned = _shift_right_sticky(
        pad_right(small.significand, width), big.exponent - small.exponent
    )
    first, second = (resize(it, width + 1) for it in (pad_right(big.significand, width), aligned))
    total = first + (second ^ b.sign_ext(opposed, width + 1)) + resize(opposed, width + 1)
    exponent = resize(big.exponent, _exponent_width(form)) + 1
    sign = big.sign & ~(opposed & b.eq(x.magnitude, y.magnitude))
    is_nan = big.is_nan | (small.is_infinite & opposed)
    return _pack(
        form, sign, _round(form, exponent, total, may_underflow=False), big.is_infinite, is_nan
    )


def multiply(x: Float, y: Float) -> Node:
    form, width = x.form, _exponent_width(x.form)
    product = b.umul(x.significand, y.significand, 2 * x.significand.width)
    exponent = resize(x.exponent, width) + resize(y.exponent, width) - (form.bias - 1)
    is_nan = x.is_nan | y.is_nan | (x.is_zero & y.is_infinite) | (x.is_infinite & y.is_zero)
    magnitude = _round(form, exponent, product, may_underflow=True)
    return _pack(form, x.sign ^ y.sign, magnitude, x.is_infinite | y.is_infinite, is_nan)


def divide(x: Float, y: Float) -> Node:
    form, width, size = x.form, _exponent_width(x.form), x.significand.width + 1

    def normalized(it: Float) -> tuple[Node, Node]:
        zeros = leading_zeros(it.significand)
        exponent = resize(it.exponent, width) - resize(zeros, width)
        return exponent, resize(b.shll(it.significand, zeros), size)

    (high, rest), (low, divisor), digits = normalized(x), normalized(y), []
    for _ in range(size + 1):
        digits.append(b.uge(rest, divisor))
        rest = pad_right(mux(digits[-1], rest - divisor, rest)[:-1], size)
    quotient = b.concat(*digits, b.or_reduce(rest))
    magnitude = mux(
        y.is_infinite, 0, _round(form, high - low + form.bias, quotient, may_underflow=True)
    )
    is_nan = x.is_nan | y.is_nan | (x.is_zero & y.is_zero) | (x.is_infinite & y.is_infinite)
    return _pack(form, x.sign ^ y.sign, magnitude, x.is_infinite | y.is_zero, is_nan)


def _is_below(x: Float, y: Float) -> Node:
    """The total order, in which -0 is below +0."""
    first, second = (
        b.concat(~it.sign, it.magnitude ^ b.sign_ext(it.sign, it.form.width - 1)) for it in (x, y)
    )
    return b.ult(first, second)


def equal(x: Float, y: Float) -> Node:
    return (b.eq(x.word, y.word) & ~x.is_nan) | (x.is_zero & y.is_zero)


def less(x: Float, y: Float) -> Node:
    return _is_below(x, y) & ~(x.is_nan | y.is_nan | (x.is_zero & y.is_zero))


def less_or_equal(x: Float, y: Float) -> Node:
    return ~(x.is_nan | y.is_nan | less(y, x))


def _either(x: Float, y: Float, take_second: Node) -> Node:
    return mux(x.is_nan | y.is_nan, x.form.nan, mux(take_second, y.word, x.word))


def sign_of(x: Float) -> Node:
    return mux(
        x.is_nan | x.is_zero, x.word, b.concat(x.sign, b.literal(x.form.one, x.form.width - 1))
    )


def to_integral(mode: str, x: Float) -> Node:
    form, size = x.form, x.magnitude
    below_point = b.shrl(b.literal((1 << form.fraction_bits) - 1, size.width), x.field - form.bias)
    half, one_half = b.shrl(below_point, b.literal(1, 1)), form.one - (1 << form.fraction_bits)
    if mode in ("floor", "ceil"):
        away = x.sign if mode == "floor" else ~x.sign
        nudge, reaches_one = mux(away, below_point, 0), away & ~x.is_zero
    elif mode == "round_nearest_afz":
        nudge, reaches_one = below_point ^ half, b.uge(size, one_half)
    else:
        is_odd = b.or_reduce(size & (below_point + 1))
        nudge, reaches_one = mux(is_odd, below_point ^ half, half), b.ugt(size, one_half)
    small = mux(reaches_one, b.literal(form.one, size.width), 0)
    return b.concat(x.sign, mux(b.ult(x.field, form.bias), small, (size + nudge) & ~below_point))


def to_float(x: Float, target: Element) -> Node:
    source, size = x.form, target.width - 1
    if source.exponent_bits == target.exponent_bits and source.width < target.width:
        return pad_right(x.word, target.width)
    exponent = resize(x.exponent, _exponent_width(source, target)) + (target.bias - source.bias)
    magnitude = _round(target, exponent, x.significand, may_underflow=target.bias < source.bias)
    return _pack(target, x.sign, resize(magnitude, size), x.is_infinite, x.is_nan)


def from_integer(source: Element, x: Node, target: Element) -> Node:
    sign = x[-1] if source.is_signed else b.literal(0, 1)
    exponent = b.literal(target.bias + x.width - 1, _exponent_width(source, target))
    return b.concat(sign, _round(target, exponent, mux(sign, -x, x), may_underflow=False))


def to_integer(x: Float, target: Element) -> Node:
    """Round toward zero and saturate. NaN gives 0."""
    form, width = x.form, target.width
    power = resize(x.field, _exponent_width(form, target)) - form.bias
    scaled = b.shll(resize(x.significand, form.fraction_bits + width), power[: width.bit_length()])
    whole = scaled[form.fraction_bits :]
    too_large = b.sge(power, width - target.is_signed) | x.is_infinite
    negative = mux(too_large, target.least, -whole) if target.is_signed else 0
    return mux(
        x.is_nan | power[-1], 0, mux(x.sign, negative, mux(too_large, target.greatest, whole))
    )


OPERATORS: dict[str, Callable[..., Node]] = {
    "add": add,
    "subtract": lambda x, y: add(x, Float(y.form, b.concat(~y.sign, y.magnitude))),
    "multiply": multiply,
    "divide": divide,
    "maximum": lambda x, y: _either(x, y, _is_below(x, y)),
    "minimum": lambda x, y: _either(x, y, _is_below(y, x)),
    "negate": lambda x: b.concat(~x.sign, x.magnitude),
    "abs": lambda x: resize(x.magnitude, x.form.width),
    "sign": sign_of,
    **{mode: partial(to_integral, mode) for mode in ROUNDINGS},
    "EQ": equal,
    "LT": less,
    "LE": less_or_equal,
}
