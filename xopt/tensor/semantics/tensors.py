"""Tensors of scalars. Splats, iotas and broadcasts stay formulas until they must be stored."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xopt import limits
from xopt.tensor.scalars.algebra import COMPARISONS, Algebra, Scalar, UnsupportedError, same
from xopt.tensor.semantics.index import Index
from xopt.tensor.types import BOOL, Element, Shape, unsigned

Array = NDArray[Any]
Positions = Sequence[Any]
"""For each axis, an array of integers or `Index`es. The arrays broadcast against each other."""

_ON_BITS = {"add": "or", "multiply": "and"}
_COPIES_PER_NODE = 4
"""Moving this many elements counts as much work as building a node."""


def each(function: Callable[..., Any], *arrays: Any) -> Array:
    spread = np.broadcast_arrays(*arrays)
    results = map(function, *(it.ravel().tolist() for it in spread))
    return np.fromiter(results, object, spread[0].size).reshape(spread[0].shape)


def boxed(x: Any) -> Array:
    return x if isinstance(x, np.ndarray) else np.fromiter([x], object, 1).reshape(())


def grid(shape: Shape) -> list[Array]:
    return list(np.indices(shape, sparse=True))


def flatten(positions: Positions, shape: Shape) -> Any:
    flat: Any = 0
    for position, size in zip(positions, shape, strict=True):
        flat = flat * size + position
    return flat


def unflatten(flat: Any, shape: Shape) -> list[Any]:
    return [
        flat // max(math.prod(shape[axis + 1 :]), 1) % max(size, 1)
        for axis, size in enumerate(shape)
    ]


class Tensor:
    """`read` gives the elements at some positions, in an array that broadcasts to their shape.

    `depth` counts the formulas that a read goes through; at 0 the elements are stored.
    """

    def __init__(
        self,
        algebra: Algebra,
        element: Element,
        shape: Shape,
        read: Callable[[Positions], Array],
        depth: int = 1,
    ) -> None:
        if not element.width:
            raise UnsupportedError(f"xopt does not compute with {element}")
        self.algebra, self.element, self.shape = algebra, element, shape
        self.read, self.depth, self.size = read, depth, math.prod(shape)
        self.splat: Scalar | None = None

    @staticmethod
    def full(algebra: Algebra, element: Element, shape: Shape, x: Scalar) -> Tensor:
        tensor = Tensor(algebra, element, shape, lambda _: boxed(x))
        tensor.splat = x
        return tensor

    @staticmethod
    def of(algebra: Algebra, element: Element, array: Array) -> Tensor:
        if array.size <= 1:
            return Tensor.full(algebra, element, array.shape, array.item() if array.size else 0)
        flat = array.ravel()

        def at(position: Index | int) -> Scalar:
            if isinstance(position, Index):  # it also lists positions that cannot occur
                return position.look_up(
                    element, lambda it: flat.item(min(max(it, 0), flat.size - 1))
                )
            return flat.item(position)

        def read(positions: Positions) -> Array:
            where = np.asarray(flatten(positions, array.shape))
            return (
                each(at, where)
                if where.dtype == object
                else flat[where.ravel()].reshape(where.shape)
            )

        return Tensor(algebra, element, array.shape, read, 0)

    @cached_property
    def array(self) -> Array:
        self.algebra.spend(self.size // _COPIES_PER_NODE)
        if not self.size:
            return np.empty(self.shape, object)
        return np.broadcast_to(self.read(grid(self.shape)).astype(object), self.shape)

    def holding(self, array: Array) -> Tensor:
        return Tensor.of(self.algebra, self.element, array)

    def constant(self, number: int) -> Tensor:
        """Return a scalar of this element type, from its bit pattern or as a negative number."""
        return Tensor.full(self.algebra, self.element, (), number & self.element.ones)

    def integers(self) -> Shape:
        """Return the elements of a tensor that gives sizes or positions."""
        known = [self.algebra.known(it) for it in self.array.flat]
        if None in known:
            raise UnsupportedError("its shape depends on the data")
        return tuple(self.element.integer(it) for it in known if it is not None)

    # Moving elements

    def view(self, shape: Shape, source: Callable[[Positions], Positions]) -> Tensor:
        """Return the tensor whose element at some position is this one's at `source` of it."""
        if self.splat is not None:
            return Tensor.full(self.algebra, self.element, shape, self.splat)
        tensor = Tensor(
            self.algebra, self.element, shape, lambda at: self.read(source(at)), self.depth + 1
        )
        stays_formula = (
            tensor.size > (1 if self.depth else self.size) and self.depth < limits.NESTING
        )
        return tensor if stays_formula else tensor.stored()

    def stored(self) -> Tensor:
        return self.holding(self.array)

    def reshape(self, shape: Shape) -> Tensor:
        if min(shape, default=0) < 0 or math.prod(shape) != self.size:
            raise UnsupportedError(f"{self.size} elements do not have the shape {list(shape)}")
        return self.view(shape, lambda at: unflatten(flatten(at, shape), self.shape))

    def transpose(self, order: Sequence[int]) -> Tensor:
        shape = tuple(self.shape[axis] for axis in order)
        return self.view(shape, lambda at: [at[order.index(axis)] for axis in range(len(order))])

    def broadcast(self, shape: Shape, axes: Sequence[int]) -> Tensor:
        pairs = list(zip(axes, self.shape, strict=True))
        if min(shape, default=0) < 0 or any(size not in (1, shape[axis]) for axis, size in pairs):
            raise UnsupportedError(f"{list(self.shape)} does not broadcast to {list(shape)}")
        return self.view(shape, lambda at: [at[axis] if size > 1 else 0 for axis, size in pairs])

    def slice(self, ranges: Sequence[range]) -> Tensor:
        if any(
            it and not (0 <= it[0] < size and 0 <= it[-1] < size)
            for it, size in zip(ranges, self.shape, strict=True)
        ):
            raise UnsupportedError("the slice is out of bounds")
        return self.view(
            tuple(map(len, ranges)),
            lambda at: [it.start + i * it.step for it, i in zip(ranges, at, strict=True)],
        )

    def along(self, axis: int, positions: range) -> Tensor:
        return self.slice([positions if i == axis else range(n) for i, n in enumerate(self.shape)])

    def reverse(self, axes: Sequence[int]) -> Tensor:
        return self.slice([range(n)[:: -1 if i in axes else 1] for i, n in enumerate(self.shape)])

    def rows(self, axes: Sequence[int]) -> Tensor:
        """Return the tensor with these axes merged into one, which comes last."""
        kept = [axis for axis in range(len(self.shape)) if axis not in axes]
        shape = (*(self.shape[axis] for axis in kept), math.prod(self.shape[it] for it in axes))
        return self.transpose([*kept, *axes]).reshape(shape)

    def column(self, position: int) -> Tensor:
        return self.view(self.shape[:-1], lambda at: [*at, position])

    def pad(self, fill: Tensor, low: Shape, high: Shape, interior: Shape) -> Tensor:
        """A negative edge cuts elements off."""
        edges = list(zip(self.shape, low, high, interior, strict=True))
        shape = tuple(lo + n + max(n - 1, 0) * gap + hi for n, lo, hi, gap in edges)
        if min((*shape, *interior), default=0) < 0:
            raise UnsupportedError("the padding gives a negative size")
        result = fill.reshape(()).broadcast(shape, ()).array.copy()
        targets = [lo + np.arange(n) * (gap + 1) for n, lo, _, gap in edges]
        kept = [(it >= 0) & (it < size) for it, size in zip(targets, shape, strict=True)]
        inside = np.ix_(*(it[keep] for it, keep in zip(targets, kept, strict=True)))
        result[inside] = self.array[np.ix_(*kept)]
        return self.holding(result)

    # Computing, with numpy's broadcasting

    def need_numbers(self) -> None:
        """Call this before reading meaning into the bits: some types can only be moved."""
        if not self.element.is_number:
            raise UnsupportedError(f"xopt does not compute with {self.element}")

    def _map(
        self, element: Element, function: Callable[..., Scalar], *others: Tensor, price: int = 1
    ) -> Tensor:
        tensors = (self, *others)
        shape = max((it.shape for it in tensors), key=len)
        if any(it.shape not in (shape, ()) for it in tensors):
            try:
                shape = np.broadcast_shapes(*(it.shape for it in tensors))
            except ValueError:
                raise UnsupportedError("its operands turn out to differ in shape") from None
        if all(it.splat is not None for it in tensors):
            self.algebra.spend(price)
            return Tensor.full(
                self.algebra, element, shape, function(*(it.splat for it in tensors))
            )
        self.algebra.spend(price * math.prod(shape))
        return Tensor.of(self.algebra, element, each(function, *(it.array for it in tensors)))

    def _price(self, *elements: Element) -> int:
        return self.algebra.float_price if any(it.is_float for it in elements) else 1

    def apply(self, name: str, *others: Tensor | int) -> Tensor:
        operands = [self.constant(it) if isinstance(it, int) else it for it in others]
        name = _ON_BITS.get(name, name) if self.element is BOOL else name
        function = partial(self.algebra.apply, name, self.element)
        element = BOOL if name in COMPARISONS else self.element
        return self._map(element, function, *operands, price=self._price(self.element))

    def convert(self, target: Element) -> Tensor:
        if target is self.element:
            return self
        if not (self.element.is_number and target.is_number):
            raise UnsupportedError(f"xopt does not convert {self.element} to {target}")
        function = partial(self.algebra.convert, self.element, target)
        return self._map(target, function, price=self._price(self.element, target))

    def as_type(self, element: Element) -> Tensor:
        """Return the same bits, read as another type of that width."""
        tensor = Tensor(self.algebra, element, self.shape, self.read, self.depth)
        tensor.splat = self.splat
        return tensor

    def bits(self) -> Tensor:
        return self.as_type(unsigned(self.element.width))

    def select(self, then: Tensor, otherwise: Tensor) -> Tensor:
        element, choose = then.element, self.algebra.choose
        return self._map(element, lambda it, x, y: choose(element, it, (y, x)), then, otherwise)

    def __add__(self, other: Tensor | int) -> Tensor:
        return self.apply("add", other)

    def __sub__(self, other: Tensor | int) -> Tensor:
        return self.apply("subtract", other)

    def __mul__(self, other: Tensor | int) -> Tensor:
        return self.apply("multiply", other)

    def __and__(self, other: Tensor | int) -> Tensor:
        return self.apply("and", other)

    def __or__(self, other: Tensor | int) -> Tensor:
        return self.apply("or", other)

    def __invert__(self) -> Tensor:
        return self.apply("not")

    def __lshift__(self, by: Tensor | int) -> Tensor:
        return self.apply("shift_left", by)

    def __rshift__(self, by: Tensor | int) -> Tensor:
        return self.apply(
            f"shift_right_{'arithmetic' if self.element.is_signed else 'logical'}", by
        )


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    first, splats = parts[0], [it.splat for it in parts if it.size]
    if splats and all(isinstance(it, int) and same(it, splats[0]) for it in splats):
        shape = (*first.shape[:axis], sum(it.shape[axis] for it in parts), *first.shape[axis + 1 :])
        return Tensor.full(first.algebra, first.element, shape, splats[0])
    return first.holding(np.concatenate([it.array for it in parts], axis))
