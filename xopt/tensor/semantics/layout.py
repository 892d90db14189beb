"""StableHLO's ops that only move data, to places that do not depend on it."""

from functools import reduce

import numpy as np

from xopt.tensor.graph import Op
from xopt.tensor.make import ranges_of
from xopt.tensor.scalars.algebra import Scalar, UnsupportedError
from xopt.tensor.semantics.index import Index
from xopt.tensor.semantics.machine import Datum, Machine, meaning
from xopt.tensor.semantics.tensors import Array, Positions, Tensor, boxed, concatenate, each
from xopt.tensor.types import Element, Shape, unsigned

_COUNTER = unsigned(64)


def _shape(op: Op, given: tuple[Tensor, ...]) -> Shape:
    """The dynamic form of an op takes as an operand the shape that the other has in its type."""
    shape = given[0].integers() if given else op.result.shape
    if min(shape, default=0) < 0:
        raise UnsupportedError("its shape is not static")
    return shape


@meaning("iota", "dynamic_iota")
def _iota(m: Machine, op: Op, *shape: Tensor) -> Tensor:
    element = op.result.element
    if not element.is_number:
        raise UnsupportedError(f"xopt does not count in {element}")

    def count(position: Index | int) -> Scalar:
        if not isinstance(position, Index):
            return m.algebra.convert(_COUNTER, element, position)
        counter = unsigned(position.greatest.bit_length())
        return m.algebra.convert(counter, element, position.scalar(counter))

    return Tensor(
        m.algebra, element, _shape(op, shape), lambda at: each(count, at[op.get("iota_dimension")])
    )


@meaning("reshape", "dynamic_reshape")
def _reshape(m: Machine, op: Op, x: Tensor, *shape: Tensor) -> Tensor:
    return x.reshape(_shape(op, shape))


@meaning("broadcast_in_dim", "dynamic_broadcast_in_dim")
def _broadcast_in_dim(m: Machine, op: Op, x: Tensor, *shape: Tensor) -> Tensor:
    return x.broadcast(_shape(op, shape), op.get("broadcast_dimensions"))


@meaning("broadcast")
def _broadcast(m: Machine, op: Op, x: Tensor) -> Tensor:
    shape = (*op.get("broadcast_sizes"), *x.shape)
    return x.broadcast(shape, range(len(shape) - len(x.shape), len(shape)))


@meaning("transpose")
def _transpose(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.transpose(op.get("permutation"))


@meaning("reverse")
def _reverse(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.reverse(op.get("dimensions"))


@meaning("slice")
def _slice(m: Machine, op: Op, x: Tensor) -> Tensor:
    return x.slice(ranges_of(op))


@meaning("concatenate")
def _concatenate(m: Machine, op: Op, *parts: Tensor) -> Tensor:
    return concatenate(parts, op.get("dimension"))


@meaning("pad")
def _pad(m: Machine, op: Op, x: Tensor, fill: Tensor) -> Tensor:
    return x.pad(fill, *map(op.get, ("edge_padding_low", "edge_padding_high", "interior_padding")))


@meaning("dynamic_pad")
def _dynamic_pad(m: Machine, op: Op, x: Tensor, fill: Tensor, *amounts: Tensor) -> Tensor:
    return x.pad(fill, *(it.integers() for it in amounts))


@meaning("bitcast_convert")
def _bitcast(m: Machine, op: Op, x: Tensor) -> Tensor:
    """The narrower type has one more axis, which runs from the low bits to the high."""
    target = op.result.element
    if target.width == x.element.width or not target.width:
        return x.as_type(target)
    source, raw = unsigned(x.element.width), unsigned(target.width)

    def words(at: Positions) -> Tensor:
        return Tensor.of(m.algebra, source, x.read(at))

    def split(at: Positions) -> Array:
        shifts = each(lambda it: _as_scalar(it * raw.width, source), boxed(at[-1]))
        return (words(at[:-1]) >> Tensor.of(m.algebra, source, shifts)).convert(raw).array

    def join(at: Positions) -> Array:
        parts = (words([*at, i]).convert(raw) << i * source.width for i in range(x.shape[-1]))
        return reduce(Tensor.__or__, parts).array

    if target.width < source.width:
        result = Tensor(
            m.algebra, target, (*x.shape, source.width // raw.width), split, x.depth + 1
        )
    else:
        result = Tensor(m.algebra, target, x.shape[:-1], join, x.depth + 1)
    # Joining reads each part, so a long chain of joins would multiply the work.
    return result if 0 < x.depth < 8 else result.stored()


def _as_scalar(position: Index | int, element: Element) -> Scalar:
    return position.scalar(element) if isinstance(position, Index) else int(position)


@meaning("get_dimension_size")
def _dimension_size(m: Machine, op: Op, x: Tensor) -> Tensor:
    return Tensor.full(
        m.algebra, op.result.element, (), x.shape[op.get("dimension")] & op.result.element.ones
    )


@meaning("shape_of", dialect="shape")
def _shape_of(m: Machine, op: Op, x: Tensor) -> Tensor:
    return Tensor.of(m.algebra, op.result.element, np.array(x.shape, object))


@meaning("tuple")
def _tuple(m: Machine, op: Op, *members: Datum) -> Datum:
    return members


@meaning("get_tuple_element")
def _member(m: Machine, op: Op, members: tuple[Datum, ...]) -> Datum:
    return members[int(op.get("index"))]


@meaning("optimization_barrier")
def _barrier(m: Machine, op: Op, *operands: Datum) -> list[Datum]:
    return list(operands)
