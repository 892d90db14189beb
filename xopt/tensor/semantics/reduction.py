"""StableHLO's ops that combine many elements with a region."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from xopt.tensor.graph import Op, Region
from xopt.tensor.scalars.algebra import UnsupportedError, same
from xopt.tensor.semantics.machine import Machine, meaning
from xopt.tensor.semantics.tensors import Tensor, concatenate, each
from xopt.tensor.types import BOOL, Shape, unsigned

Combine = Callable[..., list[Tensor]]
"""Takes the tensors of the left side and then those of the right."""


def fold_rows(
    combine: Combine, rows: Sequence[Tensor], initial: Sequence[Tensor], *, tree: bool
) -> list[Tensor]:
    """Combine along the last axis, from left to right or as a balanced tree."""
    *shape, count = rows[0].shape
    total = [it.broadcast(tuple(shape), range(len(it.shape))) for it in initial]
    uniform = all(it.splat is not None for it in (*rows, *total))
    while tree and count > 1 and not uniform:
        axis, even = len(shape), count - count % 2
        pairs = combine(*(it.along(axis, range(side, even, 2)) for side in (0, 1) for it in rows))
        rows = [
            concatenate([new, old.along(axis, range(even, count))], axis)
            for new, old in zip(pairs, rows, strict=True)
        ]
        count -= even // 2
    for position in range(count):
        before, total = total, combine(*total, *(it.column(position) for it in rows))
        if uniform and all(same(x.splat, y.splat) for x, y in zip(before, total, strict=True)):
            break
    return total


def fold_with(name: str, rows: Tensor, initial: int) -> Tensor:
    """Only a sum or product of floats depends on the order."""
    rows.need_numbers()  # an empty sum is the pattern 0, which need not be the type's zero
    tree = rows.element.is_integer or name in ("maximum", "minimum")
    return fold_rows(lambda x, y: [x.apply(name, y)], [rows], [rows.constant(initial)], tree=tree)[
        0
    ]


def windows(x: Tensor, sizes: Shape, strides: Shape, dilations: Shape) -> Tensor:
    """Return each window of `x`: the axes of its position, and then those within it."""
    spans = [
        (size - 1) * gap + 1 if size else 0 for size, gap in zip(sizes, dilations, strict=True)
    ]
    counts = [
        max((n - span) // step + 1, 0) if n else 0
        for n, span, step in zip(x.shape, spans, strides, strict=True)
    ]
    rank = len(sizes)
    return x.view(
        (*counts, *sizes),
        lambda at: [at[i] * strides[i] + at[rank + i] * dilations[i] for i in range(rank)],
    )


def window_rows(x: Tensor, sizes: Shape, strides: Shape, dilations: Shape) -> Tensor:
    return windows(x, sizes, strides, dilations).rows(range(len(sizes), 2 * len(sizes)))


def holds(m: Machine, region: Region, sides: int, fails: Callable[..., Tensor]) -> bool:
    """Whether it is quickly proven that `fails` is 0 for any arguments of a region."""
    types = [it.type for it in region.arguments]
    depth = len(m.running)
    try:
        failure = fails(*([m.anything(it) for it in types] for _ in range(sides)))
    except UnsupportedError:
        del m.running[depth:]
        return False
    return bool(m.algebra.never(failure.array.item(), quickly=True))


def differ(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> Tensor:
    return ~reduce(
        Tensor.__and__, (x.bits().apply("EQ", y.bits()) for x, y in zip(xs, ys, strict=True))
    )


def _reduce_rows(
    m: Machine, body: Region, rows: Sequence[Tensor], initial: Sequence[Tensor]
) -> list[Tensor]:
    """The result is that of going from left to right. A tree is used where it gives the same."""
    count = len(rows)
    rows, initial = (
        [it.convert(result.element) for it, result in zip(part, body.results, strict=True)]
        for part in (rows, initial)
    )

    def combine(*both: Tensor) -> list[Tensor]:
        return m.run_each(body, *both)

    def regrouping_matters(first: list[Tensor], second: list[Tensor]) -> Tensor:
        x, y, z = first[:count], first[count:], second[:count]
        return differ(combine(*combine(*x, *y), *z), combine(*x, *combine(*y, *z)))

    if rows[0].shape[-1] < 3:
        tree = False
    elif name := sole_op(body):
        tree = name in ("maximum", "minimum") or (
            rows[0].element.is_integer and name in ("add", "multiply", "and", "or", "xor")
        )
    else:
        tree = holds(m, body, 2, regrouping_matters)
    return fold_rows(combine, rows, initial, tree=tree)


def sole_op(body: Region) -> str | None:
    """Return the name of the op, if a region only applies one to its two arguments."""
    if len(body.ops) != 1 or len(body.arguments) != 2 or body.results != body.ops[0].results:
        return None
    return (
        body.ops[0].name.removeprefix("stablehlo.")
        if set(body.ops[0].operands) == set(body.arguments)
        else None
    )


@meaning("reduce")
def _reduce(m: Machine, op: Op, *operands: Tensor) -> list[Tensor]:
    count = len(op.results)
    rows = [it.rows(sorted(op.get("dimensions"))) for it in operands[:count]]
    return _reduce_rows(m, op.regions[0], rows, operands[count:])


@meaning("reduce_window")
def _reduce_window(m: Machine, op: Op, *operands: Tensor) -> list[Tensor]:
    count, ones = len(op.results), (1,) * len(operands[0].shape)
    edges, gaps = (
        op.get("padding", (0, 0) * len(ones)),
        tuple(it - 1 for it in op.get("base_dilations", ones)),
    )
    window = (
        op.get("window_dimensions"),
        op.get("window_strides", ones),
        op.get("window_dilations", ones),
    )
    rows = [
        window_rows(x.pad(fill, edges[::2], edges[1::2], gaps), *window)
        for x, fill in zip(operands[:count], operands[count:], strict=True)
    ]
    return _reduce_rows(m, op.regions[0], rows, operands[count:])


@meaning("select_and_scatter")
def _select_and_scatter(m: Machine, op: Op, x: Tensor, source: Tensor, initial: Tensor) -> Tensor:
    """Each window of `x` elects a position, where its element of `source` joins the result.

    This is the gradient of a max pool. Padding is never elected.
    """
    select, combine = op.regions
    element, ones = combine.results[0].element, (1,) * len(x.shape)
    edges, sizes = op.get("padding", (0, 0) * len(ones)), op.get("window_dimensions", ones)
    m.algebra.spend(x.size + source.size * math.prod(sizes))
    numbered = Tensor.of(m.algebra, unsigned(64), np.arange(1, x.size + 1).reshape(x.shape))
    padded = numbered.pad(numbered.constant(0), edges[::2], edges[1::2], (0,) * len(ones))
    rows = window_rows(padded, sizes, op.get("window_strides", ones), ones).array
    values, updates = x.reshape((x.size,)), source.convert(element).reshape((source.size,))
    totals = [initial.convert(element)] * x.size
    for window, row in enumerate(rows.reshape(source.size, math.prod(sizes)).tolist()):
        places = [number - 1 for number in row if number]
        winners = _elect(m, select, [values.column(place) for place in places])
        for place, wins in zip(places, winners, strict=True):
            (joined,) = m.run(combine, [totals[place], updates.column(window)])
            totals[place] = wins.select(joined, totals[place])
    return Tensor.of(m.algebra, element, each(lambda i: totals[i].array.item(), numbered.array - 1))


def _elect(m: Machine, select: Region, candidates: Sequence[Tensor]) -> list[Tensor]:
    """Return a bit for each candidate. `select` says whether the best so far beats the next."""
    if not candidates:
        return []
    true = Tensor.full(m.algebra, BOOL, (), 1)
    best, takes_over = candidates[0], [true]
    for candidate in candidates[1:]:
        (stays,) = m.run(select, [best, candidate])
        best = stays.select(best, candidate)
        takes_over.append(~stays)
    winners, is_open = [], true
    for takes in reversed(takes_over):  # the last to take over has won
        winners.append(is_open & takes)
        is_open &= ~takes
    return winners[::-1]


@meaning("map")
def _map(m: Machine, op: Op, *operands: Tensor) -> list[Tensor]:
    return m.run_each(op.regions[0], *operands)
