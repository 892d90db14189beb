"""Constructors of StableHLO ops, which work out the types of their results."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from xopt.tensor.graph import Attribute, Op, Region, Value, unplaced
from xopt.tensor.types import BOOL, DYNAMIC, AnyType, Element, Shape, TensorType


def attribute(value: Attribute | int | Iterable[int]) -> Attribute:
    if isinstance(value, Attribute):
        return value
    if isinstance(value, int):
        return Attribute(f"{value} : i64", value)
    value = tuple(value)
    return Attribute(f"array<i64{': ' * bool(value)}{', '.join(map(str, value))}>", value)


def enumeration(kind: str, case: str) -> Attribute:
    return Attribute(f"#stablehlo<{kind} {case}>")


def several(
    name: str,
    operands: Iterable[Value],
    types: Iterable[AnyType],
    regions: Sequence[Region] = (),
    **attributes: Any,
) -> list[Value]:
    name = name if "." in name else f"stablehlo.{name}"
    return Op(
        name, operands, types, {k: attribute(v) for k, v in attributes.items()}, regions
    ).results


def op(name: str, operands: Iterable[Value], type_: AnyType, **attributes: Any) -> Value:
    return several(name, operands, [type_], **attributes)[0]


def like(old: Op, operands: Iterable[Value], **changes: Any) -> Value:
    """Return an op like `old` but for its operands and some attributes."""
    return op(old.name, operands, old.result.type, **{**old.attributes, **changes})


def elementwise(name: str, *operands: Value) -> Value:
    return op(name, operands, operands[-1].type)


def constant(type_: TensorType, patterns: Any, name: str = "stablehlo.constant") -> Value:
    """`patterns` is one bit pattern for every element, or an array of them."""
    dtype = np.uint64 if type_.element.width <= 64 else object
    data = np.array(patterns, dtype)
    if not type_.size or (data == data.flat[0]).all():
        data = np.array(data.flat[0] if type_.size else 0, dtype)
    if name == "stablehlo.constant" and type_.element.name == "index":  # which it refuses
        name = "arith.constant"
    return Op(name, (), [type_], data=data.reshape(type_.shape) if data.ndim else data).result


def integers(element: Element, numbers: Any) -> Value:
    array = np.array(numbers, object)
    return constant(TensorType(array.shape, element), array & element.ones)


def index_cast(x: Value, element: Element) -> Value:
    return op("arith.index_cast", [x], TensorType(x.shape, element))


def compare(direction: str, x: Value, y: Value, **more: Any) -> Value:
    how = enumeration("comparison_direction", direction)
    return op("compare", [x, y], TensorType(x.shape, BOOL), comparison_direction=how, **more)


def reshape(x: Value, shape: Shape) -> Value:
    return op("reshape", [x], x.tensor.shaped(shape))


def broadcast(x: Value, shape: Shape, axes: Iterable[int] = ()) -> Value:
    return op("broadcast_in_dim", [x], x.tensor.shaped(shape), broadcast_dimensions=axes)


def transpose(x: Value, order: Sequence[int]) -> Value:
    shape = tuple(x.shape[axis] for axis in order)
    return op("transpose", [x], x.tensor.shaped(shape), permutation=order)


def slice_(x: Value, ranges: Sequence[range]) -> Value:
    return op(
        "slice",
        [x],
        x.tensor.shaped(tuple(map(len, ranges))),
        start_indices=[it.start for it in ranges],
        limit_indices=[it[-1] + 1 if it else it.start for it in ranges],
        strides=[it.step if len(it) > 1 else 1 for it in ranges],
    )


def ranges_of(slice_op: Op) -> list[range]:
    return list(map(range, *map(slice_op.get, ("start_indices", "limit_indices", "strides"))))


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    sizes, shape = [part.shape[axis] for part in parts], list(parts[0].shape)
    shape[axis] = DYNAMIC if DYNAMIC in sizes else sum(sizes)
    return op("concatenate", parts, parts[0].tensor.shaped(tuple(shape)), dimension=axis)


def iota(type_: TensorType, axis: int) -> Value:
    return op("iota", [], type_, iota_dimension=axis)


def region(
    types: Iterable[AnyType], body: Callable[..., Sequence[Value]], outer: Iterable[Value] = ()
) -> Region:
    """Trace a function into a region. It may use the `outer` values without recomputing them."""
    arguments = [Value(it) for it in types]
    results = list(body(*arguments))
    return Region(arguments, unplaced(results, {it.op for it in outer if it.op}), results)
