"""Ops whose shapes are operands. Where those are constants, the static op takes over."""

from xopt.tensor import make
from xopt.tensor.graph import Op, Value
from xopt.tensor.rules.rule import Replacement, RuleContext, rule
from xopt.tensor.semantics.machine import ELEMENTWISE
from xopt.tensor.types import DYNAMIC, element


def _typed(value: Value, op: Op) -> Value:
    """A type may know more of its sizes than another; `convert` goes between them."""
    return value if value.type == op.result.type else make.op("convert", [value], op.result.type)


def _sliceable(sizes: Value) -> Value:
    """`slice` takes no tensor of type `index`."""
    return make.index_cast(sizes, element("i64")) if sizes.element is element("index") else sizes


def _keeps_axes(op: Op) -> bool:
    return bool(op.get("broadcast_dimensions") == tuple(range(len(op.result.shape))))


@rule("dynamic_reshape", "dynamic_broadcast_in_dim", "dynamic_iota")
def dynamic_shape_const(context: RuleContext, op: Op) -> Replacement:
    """A constant shape makes a reshape, broadcast or iota static."""
    *operands, given = op.operands
    shape = given.integers()
    if (
        shape is None
        or min(shape, default=0) < 0
        or not all(it.tensor.is_static for it in operands)
    ):
        return None
    attributes = {key: it for key, it in op.attributes.items() if not key.startswith("known_")}
    return _typed(
        make.op(
            op.name.replace("dynamic_", ""), operands, op.result.tensor.shaped(shape), **attributes
        ),
        op,
    )


@rule("dynamic_gather")
def dynamic_gather_const(context: RuleContext, op: Op) -> Replacement:
    """Constant slice sizes make a gather static."""
    sizes = op.operands[2].integers()
    return (
        None
        if sizes is None
        else make.op("gather", op.operands[:2], op.result.type, **op.attributes, slice_sizes=sizes)
    )


@rule("dynamic_pad")
def dynamic_pad_const(context: RuleContext, op: Op) -> Replacement:
    """Constant amounts make a pad static."""
    low, high, interior = amounts = [it.integers() for it in op.operands[2:]]
    if None in amounts:
        return None
    return make.op(
        "pad",
        op.operands[:2],
        op.result.type,
        edge_padding_low=low,
        edge_padding_high=high,
        interior_padding=interior,
    )


@rule("real_dynamic_slice")
def real_slice_const(context: RuleContext, op: Op) -> Replacement:
    """Constant bounds and strides make a slice static."""
    x, (start, limit, strides) = op.operands[0], (it.integers() for it in op.operands[1:])
    if start is None or limit is None or strides is None or min(strides, default=1) < 1:
        return None
    if not all(
        0 <= first <= end and (n == DYNAMIC or end <= n)
        for first, end, n in zip(start, limit, x.shape, strict=True)
    ):
        return None
    ranges = list(map(range, start, limit, strides))
    fits = all(size in (DYNAMIC, len(it)) for size, it in zip(op.result.shape, ranges, strict=True))
    return _typed(make.slice_(x, ranges), op) if fits else None


@rule("real_dynamic_slice")
def real_slice_window(context: RuleContext, op: Op) -> Replacement:
    """With strides of 1 and a limit that is the start plus a constant, only the start varies."""
    x, start, limit, strides = op.operands
    total = limit.op if limit.op and limit.op.name in ("stablehlo.add", "arith.addi") else None
    others = [it for it in total.operands if it is not start] if total else []
    sizes = others[0].integers() if len(others) == 1 else None
    if sizes is None or strides.splat != 1:
        return None
    if not all(
        0 <= size <= n and it in (DYNAMIC, size)
        for size, n, it in zip(sizes, x.shape, op.result.shape, strict=True)
    ):
        return None
    start = _sliceable(start)
    starts = [make.reshape(make.slice_(start, [range(i, i + 1)]), ()) for i in range(len(sizes))]
    return _typed(
        make.op("dynamic_slice", [x, *starts], x.tensor.shaped(sizes), slice_sizes=sizes), op
    )


@rule("dynamic_broadcast_in_dim")
def dyn_broadcast_nonexpanding(context: RuleContext, op: Op) -> Replacement:
    """A broadcast that is marked as expanding no axis, and adds none, does nothing."""
    marked = len(set(op.get("known_nonexpanding_dimensions", ())))
    return (
        _typed(op.operands[0], op) if _keeps_axes(op) and marked == len(op.result.shape) else None
    )


@rule("dynamic_broadcast_in_dim")
def dyn_broadcast_own_shape(context: RuleContext, op: Op) -> Replacement:
    """Broadcasting to a tensor's own shape does nothing."""
    x, shape = op.operands
    is_own = shape.op and shape.op.name == "shape.shape_of" and shape.op.operands == [x]
    return _typed(x, op) if is_own and _keeps_axes(op) else None


@rule("dynamic_broadcast_in_dim")
def dyn_broadcast_of_reshape(context: RuleContext, op: Op) -> Replacement:
    """What was reshaped to a shape need not be broadcast to it."""
    x, shape = op.operands
    inner = x.made_by("dynamic_reshape")
    return _typed(x, op) if inner and inner.operands[1] is shape and _keeps_axes(op) else None


@rule("dynamic_broadcast_in_dim")
def dyn_broadcast_merge(context: RuleContext, op: Op) -> Replacement:
    """Two broadcasts are one, to the outer shape. Their marks no longer hold."""
    if not (inner := op.operands[0].made_by("dynamic_broadcast_in_dim")):
        return None
    axes = [op.get("broadcast_dimensions")[it] for it in inner.get("broadcast_dimensions")]
    return make.op(
        op.name, [inner.operands[0], op.operands[1]], op.result.type, broadcast_dimensions=axes
    )


@rule("dynamic_iota")
def dyn_iota_to_broadcast(context: RuleContext, op: Op) -> Replacement:
    """An iota of higher rank repeats one row."""
    (shape,), axis, type_ = op.operands, op.get("iota_dimension"), op.result.tensor
    if len(type_.shape) < 2:
        return None
    length = make.slice_(_sliceable(shape), [range(axis, axis + 1)])
    row = make.op(op.name, [length], type_.shaped((type_.shape[axis],)), iota_dimension=0)
    return make.op("dynamic_broadcast_in_dim", [row, shape], type_, broadcast_dimensions=[axis])


@rule("dynamic_reshape")
def dyn_reshape_merge(context: RuleContext, op: Op) -> Replacement:
    """Two reshapes are one, to the outer shape."""
    inner = op.operands[0].made_by("dynamic_reshape")
    return make.like(op, [inner.operands[0], op.operands[1]]) if inner else None


@rule("dynamic_reshape")
def dyn_reshape_same_shape(context: RuleContext, op: Op) -> Replacement:
    """An elementwise op keeps the shape that its operand was given."""
    x, shape = op.operands
    if not x.op or x.op.name not in ELEMENTWISE:
        return None
    reshapes = [it.made_by("dynamic_reshape") for it in x.op.operands if it.shape]
    return _typed(x, op) if any(it and it.operands[1] is shape for it in reshapes) else None


@rule("shape.shape_of")
def shape_of_reshape(context: RuleContext, op: Op) -> Replacement:
    """The shape of a reshape is the one that it was given."""
    inner = op.operands[0].made_by("dynamic_reshape")
    return inner.operands[1] if inner else None
