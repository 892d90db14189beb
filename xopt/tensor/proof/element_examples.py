"""Examples of elementwise ops: on anything, on the constants that rules seek, and on corners."""

import math
from collections.abc import Iterator
from itertools import product

from xopt.tensor import make
from xopt.tensor.graph import Value
from xopt.tensor.proof.example import I8, Example, anything
from xopt.tensor.scalars.algebra import ROUNDINGS
from xopt.tensor.scalars.numbers import from_real
from xopt.tensor.semantics.elementwise import BINARY, UNARY
from xopt.tensor.types import BOOL, Element, TensorType, element

_TYPES = [
    element(it) for it in ("i1", "i4", "i8", "ui8", "i32", "ui64", "f16", "bf16", "f32", "f64")
]
_ON_BITS = ("add", "multiply", "maximum", "minimum", "and", "or", "xor", "not")
_ON_FLOATS = (*BINARY[:7], "negate", "abs", "sign", "sqrt", *ROUNDINGS)


def _takes(name: str, type_: Element) -> bool:
    if type_.is_float:
        return name in _ON_FLOATS
    if type_ is BOOL:
        return name in _ON_BITS
    return name not in ("sqrt", *ROUNDINGS) and (type_.is_signed or name not in ("abs", "sign"))


def _landmarks(type_: Element) -> list[int]:
    return sorted({0, 1, type_.one, type_.ones, type_.sign_bit})


def _corners(type_: Element) -> list[int]:
    if type_.is_float:
        reals = (0.1, -2.5, 300.0, -math.inf)
        return [*_landmarks(type_), type_.infinity - 1, *(from_real(type_, it) for it in reals)]
    return sorted({*_landmarks(type_), type_.sign_bit - 1, 3 & type_.ones, -7 & type_.ones})


def _columns(type_: Element, count: int) -> list[Value]:
    """Return constants whose rows are all combinations of corners."""
    rows = list(product(_corners(type_)[:: 1 if count < 3 else 2], repeat=count))
    return [make.constant(TensorType((len(rows),), type_), it) for it in zip(*rows, strict=True)]


def _pairs(type_: Element) -> Iterator[tuple[Value, ...]]:
    yield tuple(_columns(type_, 2))
    x = anything((1,) if type_.is_float else (2,), type_)
    yield from ((x, x), (x, anything(x.shape, type_)))
    for pattern in _landmarks(type_):
        yield x, make.constant(x.tensor, pattern)
    if not type_.is_float or type_.width == 16:
        yield make.constant(x.tensor, _corners(type_)[-1 - type_.is_float]), x


def _arithmetic() -> Iterator[Example]:
    for name, type_ in product((*UNARY, *BINARY), _TYPES):
        if _takes(name, type_):
            cases = (
                _pairs(type_) if name in BINARY else [_columns(type_, 1), [anything((2,), type_)]]
            )
            yield from (Example(make.elementwise(name, *it)) for it in cases)


def _comparisons() -> Iterator[Example]:
    total = {"compare_type": make.enumeration("comparison_type", "TOTALORDER")}
    for direction, type_ in product(("EQ", "NE", "LT", "LE", "GT", "GE"), _TYPES):
        for (x, y), more in product(_pairs(type_), [{}, total] if type_.is_float else [{}]):
            yield Example(make.compare(direction, x, y, **more))


def _conversions() -> Iterator[Example]:
    for source, target in product(_TYPES, repeat=2):
        for x in (*_columns(source, 1), anything((2,), source)):
            yield Example(make.op("convert", [x], TensorType(x.shape, target)))
            if BOOL in (source, target) or source.width < target.width:
                continue
            axis = (source.width // target.width,) * (source.width > target.width)
            narrow = make.op("bitcast_convert", [x], TensorType((*x.shape, *axis), target))
            yield from (Example(narrow), Example(make.op("bitcast_convert", [narrow], x.type)))


def _choices() -> Iterator[Example]:
    for type_ in _TYPES:
        low, x, high = _columns(type_, 3)
        bound = make.constant(TensorType((), type_), type_.one)
        for operands in ((low, x, high), (bound, x, high), (low, anything(x.shape, type_), high)):
            yield Example(make.op("clamp", operands, x.type))
    bit, row = anything((), BOOL), anything((2,), BOOL)
    inverses = [make.elementwise("not", it) for it in (bit, row)]
    spread = [make.broadcast(it, (2,)) for it in (bit, inverses[0])]
    fixed = [make.integers(BOOL, it) for it in (0, 1, [0, 0], [1, 1], [0, 1])]
    arms = [anything((2,)), anything((2,)), make.integers(I8, [3, 4]), make.integers(I8, [5, 6])]
    for operands in product([bit, row, *inverses, *spread, *fixed], arms, arms):
        yield Example(make.elementwise("select", *operands))


def _complex() -> Iterator[Example]:
    part, whole = (TensorType((2,), element(it)) for it in ("f32", "complex<f32>"))
    sources = [Value(whole), Value(whole), make.op("complex", [Value(part), Value(part)], whole)]
    parts = [make.op(name, [z], part) for name in ("real", "imag") for z in sources]
    yield from map(Example, parts)
    yield from (Example(make.op("complex", it, whole)) for it in product(parts, repeat=2))


FAMILIES = (_arithmetic, _comparisons, _conversions, _choices, _complex)
