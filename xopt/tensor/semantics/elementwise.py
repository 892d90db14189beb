"""StableHLO's ops on each element."""

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import ROUNDINGS, UnsupportedError
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.tensors import Tensor
from xopt.tensor.types import signed, unsigned

UNARY = ("not", "negate", "abs", "sign", "sqrt", "popcnt", "count_leading_zeros", *ROUNDINGS)
BINARY = (
    "add", "subtract", "multiply", "divide", "remainder", "maximum", "minimum", "and", "or", "xor",
    "shift_left", "shift_right_logical", "shift_right_arithmetic",
)  # fmt: skip


@meaning(*UNARY, *BINARY, elementwise=True)
def _primitive(m: Machine, op: Op, x: Tensor, *others: Tensor) -> Tensor:
    return x.apply(op.name.removeprefix("stablehlo."), *others)


@meaning("compare", elementwise=True)
def _compare(m: Machine, op: Op, x: Tensor, y: Tensor) -> Tensor:
    direction, order = op.word("comparison_direction"), op.word("compare_type")
    if order == "TOTALORDER" and x.element.is_float:
        x, y = total_order_key(x), total_order_key(y)
    elif order in ("SIGNED", "UNSIGNED") and x.element.kind in ("signed", "unsigned"):
        element = (signed if order == "SIGNED" else unsigned)(x.element.width)
        x, y = x.as_type(element), y.as_type(element)
    if direction == "NE":
        return ~x.apply("EQ", y)
    if direction in ("GT", "GE"):
        return y.apply("LT" if direction == "GT" else "LE", x)
    return x.apply(str(direction), y)


def total_order_key(x: Tensor) -> Tensor:
    word = x.as_type(signed(x.element.width))
    return word.apply("xor", (word >> x.element.width - 1) & word.element.greatest)


@meaning("select", elementwise=True)
def _select(m: Machine, op: Op, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    return condition.select(then, otherwise)


@meaning("clamp", elementwise=True)
def _clamp(m: Machine, op: Op, low: Tensor, x: Tensor, high: Tensor) -> Tensor:
    return x.apply("maximum", low).apply("minimum", high)


@meaning("convert", elementwise=True)
def _convert(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.convert(op.result.element)


@meaning("addi", dialect="arith", elementwise=True)
def _add_words(m: Machine, op: Op, x: Tensor, y: Tensor) -> Tensor:
    """Unlike StableHLO's `add`, it wraps on one bit too."""
    return (x.bits() + y.bits()).as_type(x.element)


@meaning("index_cast", dialect="arith", elementwise=True)
def _index_cast(m: Machine, op: Op, x: Tensor) -> Tensor:
    target = op.result.element
    return x.as_type(signed(x.element.width)).convert(signed(target.width)).as_type(target)


@meaning("is_finite", elementwise=True)
def _is_finite(m: Machine, op: Op, x: Tensor) -> Tensor:
    x.need_numbers()
    return ~(x.bits() & x.element.infinity).apply("EQ", x.element.infinity)


@meaning("power", elementwise=True)
def _power(m: Machine, op: Op, x: Tensor, exponent: Tensor) -> Tensor:
    if not x.element.is_integer:
        raise UnsupportedError(f"xopt has no circuit for it on {x.element}")
    result, square = x.constant(1), x
    for bit in range(x.element.width):
        result = (exponent & 1 << bit).apply("EQ", 0).select(result, result * square)
        square *= square
    if not x.element.is_signed:
        return result
    vanishes = exponent.apply("LT", 0) & ~x.apply("abs").apply("EQ", 1)
    return vanishes.select(x.constant(0), result)


@meaning("complex", elementwise=True)
def _complex(m: Machine, op: Op, real: Tensor, imaginary: Tensor) -> Tensor:
    low, high = (it.bits().convert(unsigned(op.result.element.width)) for it in (real, imaginary))
    return (high << real.element.width | low).as_type(op.result.element)


@meaning("real", "imag", elementwise=True)
def _part(m: Machine, op: Op, z: Tensor) -> Tensor:
    part, is_real = op.result.element, op.name.endswith("real")
    if z.element is part:
        z.need_numbers()
        return z if is_real else Tensor.full(m.algebra, part, z.shape, 0)
    return (z.bits() >> (0 if is_real else part.width)).convert(unsigned(part.width)).as_type(part)


@meaning("square", dialect="chlo", elementwise=True)
def _square(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x * x


@meaning("reduce_precision", elementwise=True)
def _reduce_precision(m: Machine, op: Op, x: Tensor) -> Tensor:
    """Round to fewer digits, ties to even. Beyond the smaller range lie only zero and infinity."""
    x.need_numbers()
    form, word = x.element, x.bits()
    size, sign = word & ~form.sign_bit, word & form.sign_bit
    is_nan = ~size.apply("LE", form.infinity)
    if (dropped := form.fraction_bits - op.get("mantissa_bits")) > 0:
        size = size + (size >> dropped & 1) + ((1 << dropped - 1) - 1) & -1 << dropped
    if op.get("exponent_bits") < form.exponent_bits:
        reach, field = (1 << op.get("exponent_bits") - 1) - 1, size >> form.fraction_bits
        size = field.apply("LE", form.bias + reach).select(size, size.constant(form.infinity))
        size = field.apply("LE", form.bias - reach).select(size.constant(0), size)
    return is_nan.select(word, sign | size).as_type(form)
