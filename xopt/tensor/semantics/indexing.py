"""StableHLO's ops that read and write at positions that the data gives."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import Scalar
from xopt.tensor.semantics.index import Index
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.tensors import Array, Positions, Tensor, each, grid
from xopt.tensor.types import BOOL, Shape


def clamped(starts: Tensor, greatest: int) -> Array:
    """Return positions from 0 to `greatest`."""
    positions = each(
        lambda it: Index.clamped(starts.algebra, starts.element, it, max(greatest, 0)), starts.array
    )
    return (
        positions
        if any(isinstance(it, Index) for it in positions.flat)
        else positions.astype(np.int64)
    )


def fetch(x: Tensor, shape: Shape, source: Callable[[Positions], Positions]) -> Tensor:
    """Like `view`, for a source that depends on the data, so that no formula holds another."""
    view = (
        x.view(shape, source)
        if x.splat is not None
        else Tensor(x.algebra, x.element, shape, lambda at: x.read(source(at)))
    )
    return view if view.splat is not None else view.stored()


def _window(x: Tensor, starts: Sequence[Tensor], shape: Shape, strides: Shape) -> Tensor:
    spans = [(size - 1) * stride + 1 for size, stride in zip(shape, strides, strict=True)]
    corner = [clamped(it, n - span) for it, n, span in zip(starts, x.shape, spans, strict=True)]
    return fetch(
        x, shape, lambda at: [c + i * s for c, i, s in zip(corner, at, strides, strict=True)]
    )


@meaning("dynamic_slice")
def _dynamic_slice(m: Machine, op: Op, x: Tensor, *starts: Tensor) -> Tensor:
    return _window(x, starts, op.get("slice_sizes"), (1,) * len(starts))


@meaning("real_dynamic_slice")
def _real_slice(
    m: Machine, op: Op, x: Tensor, start: Tensor, limit: Tensor, strides: Tensor
) -> Tensor:
    """Out of bounds it is undefined, and here clamps as `dynamic_slice` does."""
    steps, shape = tuple(max(it, 1) for it in strides.integers()), op.result.shape
    if not op.result.tensor.is_static:
        shape = tuple(
            len(range(0, n, step))
            for n, step in zip((limit - start).integers(), steps, strict=True)
        )
    return _window(x, [start.column(axis) for axis in range(len(shape))], shape, steps)


@meaning("dynamic_update_slice")
def _update_slice(m: Machine, op: Op, x: Tensor, update: Tensor, *starts: Tensor) -> Tensor:
    """The update is moved along one axis at a time, with a mask of where it is."""
    if not update.size:
        return x
    mask = Tensor.full(m.algebra, BOOL, update.shape, 1)
    for axis, start in enumerate(starts):
        slack = x.shape[axis] - update.shape[axis]
        position = clamped(start, slack).item()
        update, mask = (
            _place(update, axis, position, slack, None),
            _place(mask, axis, position, slack, 0),
        )
    return mask.select(update, x)


def _place(x: Tensor, axis: int, position: Index | int, slack: int, fill: int | None) -> Tensor:
    """Lengthen an axis by `slack`, with `x` at `position`. Around it is `fill`, or anything."""
    size = x.shape[axis]
    margins = [(slack, slack) if i == axis else (0, 0) for i in range(len(x.shape))]
    x.algebra.spend(x.size // size * slack)
    if fill is None:
        padded = np.pad(x.array, margins, "edge")
    else:
        padded = np.pad(x.array, margins, constant_values=np.array(fill, object))
    shape = (*x.shape[:axis], size + slack, *x.shape[axis + 1 :])
    return fetch(
        x.holding(padded),
        shape,
        lambda at: [i + (slack - position) if a == axis else i for a, i in enumerate(at)],
    )


def _vectors(op: Op, key: str, indices: Tensor) -> tuple[Tensor, Callable[[int], int]]:
    """Return the index vectors as rows, and the batch axis that an axis of `indices` becomes."""
    (axis,) = op.axes(key, "index_vector_dim") or (0,)
    return indices.rows([axis] if axis < len(indices.shape) else []), lambda it: it - (it > axis)


@meaning("gather", "dynamic_gather")
def _gather(m: Machine, op: Op, x: Tensor, indices: Tensor, *given: Tensor) -> Tensor:
    key = "dimension_numbers"
    sizes = given[0].integers() if given else op.get("slice_sizes")
    offset_axes, batching = op.axes(key, "offset_dims"), op.axes(key, "operand_batching_dims")
    dropped = (*op.axes(key, "collapsed_slice_dims"), *batching)
    windowed = dict(
        zip((it for it in range(len(x.shape)) if it not in dropped), offset_axes, strict=True)
    )
    vectors, batch_axis = _vectors(op, key, indices)
    shape = list(vectors.shape[:-1])
    for source, target in windowed.items():
        shape.insert(target, sizes[source])

    def source_of(at: Positions) -> Positions:
        batch = tuple(it for axis, it in enumerate(at) if axis not in offset_axes)
        found: list[Any] = [
            at[windowed[axis]] if axis in windowed else 0 for axis in range(len(x.shape))
        ]
        for column, axis in enumerate(op.axes(key, "start_index_map")):
            found[axis] = (
                found[axis]
                + clamped(vectors.column(column), x.shape[axis] - max(sizes[axis], 1))[batch]
            )
        for axis, other in zip(batching, op.axes(key, "start_indices_batching_dims"), strict=True):
            found[axis] = batch[batch_axis(other)]
        return found

    return fetch(x, tuple(shape), source_of)


@meaning("scatter")
def _scatter(m: Machine, op: Op, *operands: Tensor) -> list[Tensor]:
    count, key, body = len(op.results), "scatter_dimension_numbers", op.regions[0]
    elements = [it.element for it in body.results]
    targets, updates = (
        [it.convert(e) for it, e in zip(part, elements, strict=True)]
        for part in (operands[:count], operands[count + 1 :])
    )
    window_axes, batching = op.axes(key, "update_window_dims"), op.axes(key, "input_batching_dims")
    dropped, rank = (*op.axes(key, "inserted_window_dims"), *batching), len(targets[0].shape)
    windowed = dict(zip((it for it in range(rank) if it not in dropped), window_axes, strict=True))
    vectors, batch_axis = _vectors(op, key, operands[count])
    indexed = op.axes(key, "scatter_dims_to_operand_dims")
    paired = dict(zip(batching, op.axes(key, "scatter_indices_batching_dims"), strict=True))

    def locate(at: Shape) -> tuple[list[int], dict[int, Scalar]]:
        batch = tuple(it for axis, it in enumerate(at) if axis not in window_axes)
        base = [
            at[windowed[a]] if a in windowed else batch[batch_axis(paired[a])] if a in paired else 0
            for a in range(rank)
        ]
        return base, dict(zip(indexed, vectors.array[batch], strict=True))

    return scatter(targets, updates, vectors, locate, lambda *both: m.run_each(body, *both))


def scatter(
    targets: Sequence[Tensor],
    updates: Sequence[Tensor],
    indices: Tensor,
    locate: Callable[[Shape], tuple[list[int], dict[int, Scalar]]],
    combine: Callable[..., list[Tensor]],
) -> list[Tensor]:
    """Apply the updates in order. Each goes to a base position, plus an index along some axes.

    An element whose position is out of bounds is dropped.
    """
    algebra, element, shape = indices.algebra, indices.element, targets[0].shape
    arrays = [it.array.copy() for it in targets]
    algebra.spend(updates[0].size * 25)
    for at in product(*map(range, updates[0].shape)):
        base, starts = locate(at)
        ranges, hits = [], []
        for axis, offset in enumerate(base):
            start = starts.get(axis, 0)
            if (known := algebra.known(start)) is None:
                options = range(
                    max(-offset, element.least), min(shape[axis] - offset, element.greatest + 1)
                )
                algebra.spend(len(options))
                hits.append(
                    [algebra.apply("EQ", element, start, it & element.ones) for it in options]
                )
            else:
                first = element.integer(known)
                options = range(first, first + (0 <= first + offset < shape[axis]))
                hits.append([1] * len(options))
            ranges.append(slice(options.start + offset, options.stop + offset))
        if not all(hits):
            continue
        box: Any = (*ranges, Ellipsis)
        old = [it.holding(array[box].copy()) for it, array in zip(targets, arrays, strict=True)]
        new = combine(*old, *(it.view((), lambda _, at=at: at) for it in updates))  # type: ignore[misc]
        hit = each(
            lambda *where, hits=hits: algebra.every(
                [h[i] for h, i in zip(hits, where[1:], strict=True)]
            ),
            0,
            *grid(old[0].shape),
        )
        for array, before, after in zip(arrays, old, new, strict=True):
            array[box] = Tensor.of(algebra, BOOL, hit).select(after, before).array
    return [it.holding(array) for it, array in zip(targets, arrays, strict=True)]
