"""Broadcasts, reshapes, transposes, slices, concatenations and tuples."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from xopt.tensor import make
from xopt.tensor.graph import Op, Value
from xopt.tensor.rules.rule import Replacement, RuleContext, rule
from xopt.tensor.types import TensorType


def _is_static(*values: Value) -> bool:
    return all(it.tensor.is_static for it in values)


def _is_ascending(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


def _keeps_size(op: Op) -> bool:
    return (
        _is_static(op.operands[0], op.result)
        and op.operands[0].tensor.size == op.result.tensor.size
    )


@rule()
def empty_result(context: RuleContext, op: Op) -> Replacement:
    """A tensor without elements is a constant, whatever makes it."""
    types = [it.type for it in op.results]
    if not all(isinstance(it, TensorType) and not it.size and it.element.width for it in types):
        return None
    if (
        not types
        or op.data is not None
        or not op.name.startswith("stablehlo.")
        or context.has_effect(op)
    ):
        return None
    return [make.constant(it.tensor, 0) for it in op.results]


@rule("broadcast_in_dim")
def broadcast_same(context: RuleContext, op: Op) -> Replacement:
    """A broadcast that keeps the type and the order of the axes does nothing."""
    (x,) = op.operands
    return x if x.type == op.result.type and _is_ascending(op.get("broadcast_dimensions")) else None


@rule("broadcast_in_dim")
def broadcast_merge(context: RuleContext, op: Op) -> Replacement:
    """Two broadcasts are one."""
    if not (inner := op.operands[0].made_by("broadcast_in_dim")):
        return None
    axes = [op.get("broadcast_dimensions")[it] for it in inner.get("broadcast_dimensions")]
    return make.like(op, inner.operands, broadcast_dimensions=axes)


@rule("broadcast_in_dim")
def broadcast_to_reshape(context: RuleContext, op: Op) -> Replacement:
    """A broadcast that repeats and reorders nothing only adds axes of size 1."""
    fits = _keeps_size(op) and _is_ascending(op.get("broadcast_dimensions"))
    return make.reshape(op.operands[0], op.result.shape) if fits else None


@rule("broadcast_in_dim")
def broadcast_to_transpose(context: RuleContext, op: Op) -> Replacement:
    """A broadcast that repeats nothing and adds no axis is the inverse transpose."""
    axes = op.get("broadcast_dimensions")
    if not _keeps_size(op) or len(axes) != len(op.result.shape):
        return None
    return make.transpose(op.operands[0], [axes.index(it) for it in range(len(axes))])


@rule("reshape")
def reshape_same(context: RuleContext, op: Op) -> Replacement:
    """Reshaping to the same shape does nothing."""
    return op.operands[0] if op.operands[0].type == op.result.type else None


@rule("reshape")
def reshape_merge(context: RuleContext, op: Op) -> Replacement:
    """Two reshapes are one."""
    inner = op.operands[0].made_by("reshape")
    return make.like(op, inner.operands) if inner else None


@rule("transpose")
def transpose_same(context: RuleContext, op: Op) -> Replacement:
    """The identity permutation does nothing."""
    return op.operands[0] if _is_ascending(op.get("permutation")) else None


@rule("transpose")
def transpose_merge(context: RuleContext, op: Op) -> Replacement:
    """Two transposes are one."""
    inner = op.operands[0].made_by("transpose")
    if not inner:
        return None
    order = [inner.get("permutation")[it] for it in op.get("permutation")]
    return make.like(op, inner.operands, permutation=order)


@rule("transpose")
def transpose_to_reshape(context: RuleContext, op: Op) -> Replacement:
    """Moving only axes of size 1 moves no element."""
    (x,) = op.operands
    fits = _keeps_size(op) and _is_ascending(
        [it for it in op.get("permutation") if x.shape[it] > 1]
    )
    return make.reshape(x, op.result.shape) if fits else None


@rule("reverse")
def reverse_same(context: RuleContext, op: Op) -> Replacement:
    """Reversing only axes of size 1 moves no element."""
    (x,) = op.operands
    return x if all(x.shape[it] == 1 for it in op.get("dimensions")) else None


@rule("iota")
def iota_size_one(context: RuleContext, op: Op) -> Replacement:
    """Counting along an axis of size 1 gives only 0."""
    fits = op.result.shape[op.get("iota_dimension")] == 1 and op.result.element.is_number
    return make.constant(op.result.tensor, 0) if fits else None


@rule("iota")
def iota_to_broadcast(context: RuleContext, op: Op) -> Replacement:
    """An iota of higher rank repeats one row."""
    axis, type_ = op.get("iota_dimension"), op.result.tensor
    if len(type_.shape) < 2:
        return None
    return make.broadcast(make.iota(type_.shaped((type_.shape[axis],)), 0), type_.shape, [axis])


@rule("concatenate", "tosa.concat")
def concat_single(context: RuleContext, op: Op) -> Replacement:
    """One part is the whole."""
    return op.operands[0] if len(op.operands) == 1 else None


@rule("concatenate")
def concat_drop_empty(context: RuleContext, op: Op) -> Replacement:
    """A part that is empty along the axis adds nothing."""
    parts = [it for it in op.operands if it.shape[op.get("dimension")]] or op.operands[:1]
    return make.like(op, parts) if len(parts) < len(op.operands) else None


@rule("concatenate")
def concat_flatten(context: RuleContext, op: Op) -> Replacement:
    """A concatenation along the same axis, with no other user, is spliced in."""
    parts: list[Value] = []
    for part in op.operands:
        inner = part.made_by("concatenate")
        splices = (
            inner and inner.get("dimension") == op.get("dimension") and context.uses[part] <= 1
        )
        parts += inner.operands if inner and splices else [part]
    return make.like(op, parts) if parts != op.operands else None


@rule("slice")
def slice_whole(context: RuleContext, op: Op) -> Replacement:
    """A slice that leaves nothing out does nothing."""
    (x,) = op.operands
    return x if _is_static(x) and make.ranges_of(op) == list(map(range, x.shape)) else None


@rule("slice")
def slice_merge(context: RuleContext, op: Op) -> Replacement:
    """Two slices are one."""
    inner = op.operands[0].made_by("slice")
    if not inner or not op.result.tensor.size:
        return None
    pairs = zip(make.ranges_of(inner), make.ranges_of(op), strict=True)
    return make.slice_(
        inner.operands[0], [first[it.start : it.stop : it.step] for first, it in pairs]
    )


@rule("slice")
def slice_of_concat(context: RuleContext, op: Op) -> Replacement:
    """A slice needs only the parts that it touches. Its stride carries across the joints."""
    whole = op.operands[0].made_by("concatenate")
    if not whole or not _is_static(*whole.operands) or not op.result.tensor.size:
        return None
    axis, ranges, pieces = whole.get("dimension"), make.ranges_of(op), []
    starts = accumulate((it.shape[axis] for it in whole.operands), initial=0)
    for part, start in zip(whole.operands, starts, strict=False):
        wanted = ranges[axis]
        if inside := wanted[
            bisect_left(wanted, start) : bisect_left(wanted, start + part.shape[axis])
        ]:
            local = range(inside.start - start, inside.stop - start, inside.step)
            pieces.append((part, [*ranges[:axis], local, *ranges[axis + 1 :]]))
    # With the old slice and concatenation gone, it must not leave more ops than there were.
    cuts = sum(part.data is None and it != list(map(range, part.shape)) for part, it in pieces)
    if len(pieces) > 1 and cuts > (0 if len(pieces) == len(whole.operands) else 2):
        return None
    return make.concatenate([make.slice_(*it) for it in pieces], axis)


@rule("pad")
def pad_empty(context: RuleContext, op: Op) -> Replacement:
    """Padding nothing gives only padding."""
    x, fill = op.operands
    return (
        make.broadcast(fill, op.result.shape)
        if not x.tensor.size and _is_static(op.result)
        else None
    )


@rule("pad")
def pad_nothing(context: RuleContext, op: Op) -> Replacement:
    """Padding by nothing does nothing."""
    amounts = map(op.get, ("edge_padding_low", "edge_padding_high", "interior_padding"))
    return None if any(map(any, amounts)) else op.operands[0]


@rule("get_tuple_element")
def tuple_get(context: RuleContext, op: Op) -> Replacement:
    """A member of a tuple is what was put there."""
    packed = op.operands[0].made_by("tuple")
    return packed.operands[op.get("index")] if packed else None


@rule("tuple")
def tuple_repack(context: RuleContext, op: Op) -> Replacement:
    """All members of one tuple, in order, are that tuple."""
    reads = [it.made_by("get_tuple_element") for it in op.operands]
    sources = {
        it.operands[0] if it and it.get("index") == i else None for i, it in enumerate(reads)
    }
    return sources.pop() if len(sources) == 1 else None
