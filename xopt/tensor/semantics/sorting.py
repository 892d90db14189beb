"""Sorting networks. They are always stable: where ties can be told apart, positions break them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import selector_type
from xopt.tensor.semantics.elementwise import total_order_key
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.reduction import differ, holds
from xopt.tensor.semantics.tensors import Tensor
from xopt.tensor.types import Element

Order = Callable[[Sequence[Tensor], Sequence[Tensor]], Tensor]
"""Whether the elements of the first side go strictly before those of the second."""


@meaning("sort")
def _sort(m: Machine, op: Op, *operands: Tensor) -> list[Tensor]:
    count, comparator = len(operands), op.regions[0]
    axis = op.get("dimension", -1) % len(operands[0].shape)

    def before(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> Tensor:
        return m.run_each(comparator, *(it for i in range(count) for it in (xs[i], ys[i])))[0]

    def tie_shows(both: list[Tensor]) -> Tensor:
        xs, ys = both[::2], both[1::2]
        return ~(before(xs, ys) | before(ys, xs)) & differ(xs, ys)

    rows = [it.rows([axis]) for it in operands]
    if tagged := not holds(m, comparator, 1, tie_shows):
        rows.append(_positions(rows[0], selector_type(rows[0].shape[-1])))
    results = _sorted(rows, before, tagged=tagged)[:count]
    return [it.holding(np.moveaxis(it.array, -1, axis)) for it in results]


@meaning("top_k", dialect="chlo")
def _top_k(m: Machine, op: Op, x: Tensor) -> list[Tensor]:
    def before(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> Tensor:
        first, second = (total_order_key(it[0]) if x.element.is_float else it[0] for it in (xs, ys))
        return second.apply("LT", first)

    results = _sorted([x, _positions(x, op.results[1].element)], before, tagged=True)
    return [it.along(len(x.shape) - 1, range(op.get("k"))) for it in results]


def _positions(rows: Tensor, element: Element) -> Tensor:
    row = Tensor.of(rows.algebra, element, np.arange(rows.shape[-1]))
    return row.broadcast(rows.shape, [len(rows.shape) - 1])


def _sorted(rows: Sequence[Tensor], before: Order, *, tagged: bool) -> list[Tensor]:
    """Sort along the last axis. If `tagged`, the last tensor holds the positions."""
    size = rows[0].shape[-1]
    rows[0].algebra.spend(rows[0].size * size.bit_length() ** 2 // 4)
    arrays = [it.array.copy() for it in rows]
    for lower, upper in _merge_exchange(size):
        left, right = (
            [it.holding(array[..., side]) for it, array in zip(rows, arrays, strict=True)]
            for side in (lower, upper)
        )
        swap = before(right, left)
        if tagged:
            swap = right[-1].apply("LT", left[-1]).select(~before(left, right), swap)
        for array, x, y in zip(arrays, left, right, strict=True):
            array[..., lower], array[..., upper] = swap.select(y, x).array, swap.select(x, y).array
    return [it.holding(array) for it, array in zip(rows, arrays, strict=True)]


def _merge_exchange(size: int) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the layers of Batcher's network (Knuth's algorithm 5.2.2M): lower and upper wires."""
    powers = [1 << i for i in reversed(range((size - 1).bit_length()))]
    for p in powers if size > 1 else ():
        for distance, r in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            if lower := [i for i in range(size - distance) if i & p == r]:
                yield lower, [i + distance for i in lower]
