"""StableHLO's sums of products. Operands take the type of the result before they are multiplied."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import UnsupportedError
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.reduction import fold_with, windows
from xopt.tensor.semantics.tensors import Positions, Tensor, unflatten
from xopt.tensor.types import Shape


def dot(x: Tensor, y: Tensor, batch: tuple[Shape, Shape], summed: tuple[Shape, Shape]) -> Tensor:
    """The result has the batch axes, then the other axes of `x`, then those of `y`."""

    def grouped(it: Tensor, side: int) -> tuple[Tensor, Shape]:
        free = [a for a in range(len(it.shape)) if a not in (*batch[side], *summed[side])]
        groups = (batch[side], free, summed[side])
        sizes = tuple(math.prod(it.shape[a] for a in group) for group in groups)
        return it.transpose([a for group in groups for a in group]).reshape(sizes), tuple(
            it.shape[a] for a in free
        )

    (left, rows), (right, columns) = grouped(x, 0), grouped(y, 1)
    shape = (*left.shape[:2], *right.shape[1:])
    x.algebra.spend(math.prod(shape))  # the additions, so that too many are refused at once
    products = left.broadcast(shape, [0, 1, 3]) * right.broadcast(shape, [0, 2, 3])
    return fold_with("add", products, 0).reshape((*(x.shape[a] for a in batch[0]), *rows, *columns))


@meaning("dot_general")
def _dot_general(m: Machine, op: Op, x: Tensor, y: Tensor) -> Tensor:
    if "algorithm" in op.attributes:
        raise UnsupportedError("xopt has no circuit for a dot with an `algorithm`")
    batch, summed = (
        (
            op.axes("dot_dimension_numbers", f"lhs_{it}"),
            op.axes("dot_dimension_numbers", f"rhs_{it}"),
        )
        for it in ("batching_dimensions", "contracting_dimensions")
    )
    return dot(x.convert(op.result.element), y.convert(op.result.element), batch, summed)


@meaning("dot")
def _dot(m: Machine, op: Op, x: Tensor, y: Tensor) -> Tensor:
    return dot(
        x.convert(op.result.element),
        y.convert(op.result.element),
        ((), ()),
        ((len(x.shape) - 1,), (0,)),
    )


class Window(NamedTuple):
    """For each spatial axis. `edges` has the low padding and then the high."""

    strides: Shape
    edges: Shape
    input_dilations: Shape
    kernel_dilations: Shape


def convolve(
    x: Tensor, kernel: Tensor, window: Window, feature_groups: int = 1, batch_groups: int = 1
) -> Tensor:
    """`x` and the result are [batch, *space, feature]; the kernel is [out, *space, in]."""
    gaps, edges = (0, *(it - 1 for it in window.input_dilations), 0), (0, 0, *window.edges, 0, 0)
    padded = x.pad(x.constant(0), edges[::2], edges[1::2], gaps)
    outputs, *taps = kernel.shape
    seen = windows(
        padded, (1, *taps[:-1], 1), (1, *window.strides, 1), (1, *window.kernel_dilations, 1)
    )
    batches = x.shape[0] // batch_groups
    shape = (batches, *seen.shape[1 : len(taps)], outputs, math.prod(taps))

    def source(at: Positions) -> Positions:
        batch, *space, output, tap = at
        *offsets, feature = unflatten(tap, tuple(taps))
        batch = batch + output // (outputs // batch_groups) * batches
        feature = feature + output // (outputs // feature_groups) * taps[-1]
        return [batch, *space, feature, 0, *offsets, 0]

    x.algebra.spend(math.prod(shape))
    weights = kernel.reshape(shape[-2:]).broadcast(shape, [len(shape) - 2, len(shape) - 1])
    return fold_with("add", seen.view(shape, source) * weights, 0)


@meaning("convolution")
def _convolution(m: Machine, op: Op, x: Tensor, kernel: Tensor) -> Tensor:
    ones = (1,) * (len(x.shape) - 2)
    layouts = [
        re.findall(r"\w+", it)
        for it in re.findall(r"\[(.*?)\]", op.attributes["dimension_numbers"].text)
    ]

    def order(layout: Sequence[str], first: str, last: str) -> list[int]:
        return [layout.index(it) for it in (first, *map(str, range(len(ones))), last)]

    x = x.convert(op.result.element).transpose(order(layouts[0], "b", "f"))
    kernel = kernel.convert(op.result.element).transpose(order(layouts[1], "o", "i"))
    kernel = kernel.reverse(
        [axis + 1 for axis, it in enumerate(op.get("window_reversal", ())) if it]
    )
    window = Window(
        op.get("window_strides", ones),
        op.get("padding", (0, 0) * len(ones)),
        op.get("lhs_dilation", ones),
        op.get("rhs_dilation", ones),
    )
    result = convolve(x, kernel, window, op.get("feature_group_count"), op.get("batch_group_count"))
    back = order(layouts[2], "b", "f")
    return result.transpose([back.index(axis) for axis in range(len(back))])
