"""Reads and writes at constant positions. A start is first clamped so that the window fits."""

from collections.abc import Sequence

from xopt.tensor import make
from xopt.tensor.graph import Op, Value
from xopt.tensor.rules.rule import Replacement, RuleContext, rule


def _window(x: Value, starts: Sequence[int], sizes: Sequence[int]) -> Value:
    firsts = [min(max(it, 0), n - size) for it, n, size in zip(starts, x.shape, sizes, strict=True)]
    return make.slice_(x, [range(it, it + size) for it, size in zip(firsts, sizes, strict=True)])


@rule("dynamic_slice")
def dynamic_slice_const(context: RuleContext, op: Op) -> Replacement:
    """Constant starts make a slice static, and an axis that is taken whole needs no start."""
    x, *operands = op.operands
    sizes = op.get("slice_sizes")
    starts = [
        (0,) if size == n else it.integers()
        for it, size, n in zip(operands, sizes, x.shape, strict=True)
    ]
    if None in starts or not x.tensor.is_static:
        return None
    return _window(x, [it[0] for it in starts if it], sizes)


@rule("dynamic_update_slice")
def update_empty(context: RuleContext, op: Op) -> Replacement:
    """An empty update changes nothing."""
    return None if op.operands[1].tensor.size else op.operands[0]


@rule("dynamic_update_slice")
def update_whole(context: RuleContext, op: Op) -> Replacement:
    """An update as large as the tensor replaces it, since any start clamps to 0."""
    x, update = op.operands[:2]
    return update if x.tensor.is_static and update.type == x.type else None


@rule("gather")
def gather_to_slice(context: RuleContext, op: Op) -> Replacement:
    """A gather with one constant index vector is a slice, without its collapsed axes."""
    (x, indices), key = op.operands, "dimension_numbers"
    axes, sizes = op.axes(key, "start_index_map"), op.get("slice_sizes")
    if (
        not axes
        or indices.tensor.size != len(axes)
        or op.axes(key, "operand_batching_dims")
        or 0 in sizes
    ):
        return None
    if not (x.tensor.is_static and op.result.tensor.is_static and (vector := indices.integers())):
        return None
    starts = dict(zip(axes, vector, strict=True))
    return make.reshape(
        _window(x, [starts.get(it, 0) for it in range(len(sizes))], sizes), op.result.shape
    )
