"""Operations as nodes of XLS IR."""

from collections.abc import Callable, Sequence
from functools import cache

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import array_of, bits
from xopt.proof.solver import QUICK, THOROUGH
from xopt.tensor.scalars import floats
from xopt.tensor.scalars.algebra import Scalar, UnsupportedError, same
from xopt.tensor.scalars.numbers import Numbers
from xopt.tensor.scalars.questions import is_never_set
from xopt.tensor.scalars.words import count_ones, leading_zeros, mux, resize
from xopt.tensor.types import BOOL, Element


class Circuits(Numbers):
    """What is known stays a number, and an operation that is asked for twice is built once."""

    float_price = 80

    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self._literal = cache(b.literal)
        self._built: dict[tuple[object, ...], Node] = {}

    def node(self, element: Element, x: Scalar) -> Node:
        return x if isinstance(x, Node) else self._literal(x, element.width)

    def apply(self, name: str, element: Element, *operands: Scalar) -> Scalar:
        if all(isinstance(it, int) for it in operands):
            return super().apply(name, element, *operands)
        if element.is_integer and name in _NEUTRAL:
            for x, y in (operands, operands[::-1]):
                if same(y, _NEUTRAL[name] & element.ones):
                    return x
                if same(y, 0):
                    return 0
        if (key := (name, element, *operands)) not in self._built:
            nodes = [self.node(element, it) for it in operands]
            if element.is_integer and name in _INTEGERS:
                self._built[key] = _INTEGERS[name](element.is_signed, *nodes)
            elif element.is_float and name in floats.OPERATORS:
                self._built[key] = floats.OPERATORS[name](
                    *(floats.Float(element, it) for it in nodes)
                )
            else:
                raise UnsupportedError(f"xopt has no circuit for `{name}` on {element}")
        return self._built[key]

    def convert(self, source: Element, target: Element, x: Scalar) -> Scalar:
        if isinstance(x, int):
            return super().convert(source, target, x)
        if (key := (source, target, x)) not in self._built:
            self._built[key] = _convert(source, target, x)
        return self._built[key]

    def pick(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        if (key := (element, selector, *cases)) in self._built:
            return self._built[key]
        if len(cases) > 2 and all(isinstance(it, int) for it in cases):
            node = b.array_index(
                self._literal(tuple(cases), array_of(bits(element.width), len(cases))), selector
            )
        else:
            arms = [self.node(element, it) for it in cases]
            is_full = len(arms) == 1 << selector.width
            node = b.sel(selector, arms) if is_full else b.sel(selector, arms[:-1], arms[-1])
        return self._built.setdefault(key, node)

    def variable(self, element: Element) -> Scalar:
        return b.param("any", element.width)

    def never(self, bit: Scalar, *, quickly: bool = False) -> bool | None:
        if isinstance(bit, int):
            return not bit
        return is_never_set(bit, QUICK if quickly else THOROUGH)


def _convert(source: Element, target: Element, x: Node) -> Node:
    if target is BOOL:
        return b.or_reduce(x[:-1] if source.is_float else x)
    if source.is_float:
        return (floats.to_float if target.is_float else floats.to_integer)(
            floats.Float(source, x), target
        )
    if source is BOOL and target.is_float:
        return mux(x, b.literal(target.one, target.width), 0)
    if target.is_float:
        return floats.from_integer(source, x, target)
    return resize(x, target.width, signed=source.is_signed)


def _less(signed: bool, x: Node, y: Node) -> Node:
    return (b.slt if signed else b.ult)(x, y)


def _sign(signed: bool, x: Node) -> Node:
    nonzero = resize(b.or_reduce(x), x.width)
    return nonzero | b.sign_ext(x[-1], x.width) if signed else nonzero


_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "multiply": 1, "and": -1}
"""Where 0 is not neutral, it absorbs."""
_INTEGERS: dict[str, Callable[..., Node]] = {
    "add": lambda _, x, y: x + y,
    "subtract": lambda _, x, y: x - y,
    "multiply": lambda signed, x, y: (b.smul if signed else b.umul)(x, y, x.width),
    # By zero, XLS's signed quotient saturates and its remainder is 0.
    "divide": lambda signed, x, y: mux(b.eq(y, 0), -1, b.sdiv(x, y)) if signed else b.udiv(x, y),
    "remainder": lambda signed, x, y: mux(b.eq(y, 0), x, (b.smod if signed else b.umod)(x, y)),
    "maximum": lambda signed, x, y: mux(_less(signed, x, y), y, x),
    "minimum": lambda signed, x, y: mux(_less(signed, x, y), x, y),
    "and": lambda _, x, y: x & y,
    "or": lambda _, x, y: x | y,
    "xor": lambda _, x, y: x ^ y,
    "not": lambda _, x: ~x,
    "negate": lambda _, x: -x,
    "abs": lambda signed, x: mux(x[-1], -x, x) if signed else x,
    "sign": _sign,
    "shift_left": lambda _, x, by: b.shll(x, by),
    "shift_right_logical": lambda _, x, by: b.shrl(x, by),
    "shift_right_arithmetic": lambda _, x, by: b.shra(x, by),
    "popcnt": lambda _, x: resize(count_ones(x), x.width),
    "count_leading_zeros": lambda _, x: resize(leading_zeros(x), x.width),
    "EQ": lambda _, x, y: b.eq(x, y),
    "LT": _less,
    "LE": lambda signed, x, y: (b.sle if signed else b.ule)(x, y),
}
