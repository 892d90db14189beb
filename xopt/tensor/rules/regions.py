"""Reductions, sorts, branches and loops."""

from collections.abc import Iterable, Sequence
from typing import Any

from xopt.tensor import make
from xopt.tensor.graph import Op, Region, Value
from xopt.tensor.rules.rule import Replacement, RuleContext, rule
from xopt.tensor.semantics.machine import ELEMENTWISE
from xopt.tensor.semantics.reduction import sole_op
from xopt.tensor.semantics.tosa import neutral
from xopt.tensor.types import Shape, TensorType


def _only(items: Sequence[Any], positions: Iterable[int]) -> list[Any]:
    return [items[i] for i in positions]


def _narrowed(
    op: Op, kept: Sequence[int], operands: Iterable[Value], regions: Sequence[Region]
) -> dict[int, Value]:
    """Return the `kept` results of an op like this one, by their old positions."""
    types = [op.results[i].type for i in kept]
    return dict(
        zip(kept, make.several(op.name, operands, types, regions, **op.attributes), strict=True)
    )


def _pruned(region: Region, arguments: Iterable[int], results: Iterable[int]) -> Region:
    """Return a copy with only some arguments and results, and the ops that those results need."""
    kept = _only(region.results, results)
    needed = region.needs(kept)
    ops = [op for op in region.ops if not needed.isdisjoint(op.results)]
    return Region(_only(region.arguments, arguments), ops, kept).copy({})


def _used(context: RuleContext, op: Op) -> set[int]:
    return {i for i, it in enumerate(op.results) if it not in context.unused}


def _feeding(body: Region, count: int, wanted: set[int]) -> list[int]:
    """Add the positions whose arguments feed a wanted result, until there are no more."""
    while True:
        needed = body.needs(_only(body.results, wanted))
        more = {i % count for i, it in enumerate(body.arguments) if it in needed}
        if more <= wanted:
            return sorted(wanted)
        wanted = wanted | more


@rule("reduce")
def reduce_no_dims(context: RuleContext, op: Op) -> Replacement:
    """Over no axes, each element only meets the initial value, so the body runs elementwise."""
    (body,), count = op.regions, len(op.results)
    if op.get("dimensions"):
        return None
    name, (x, initial, *_) = sole_op(body), op.operands
    commutative = ("add", "multiply", "maximum", "minimum", "and", "or", "xor")
    is_plain = name in commutative and x.element.is_number and x.type == op.result.type
    if is_plain and initial.splat == neutral(str(name), x.element):
        return x
    if not op.result.tensor.is_static:
        return None
    return _on_each(body, [*op.operands[count:], *op.operands[:count]], op.result.shape)


def _on_each(body: Region, arguments: Sequence[Value], shape: Shape) -> list[Value] | None:
    """Return the results of a region of scalars on whole tensors, if its ops are elementwise."""
    scalars = [*body.uses(), *(it for op in body.ops for it in op.results)]
    if not all(op.name in ELEMENTWISE or op.data is not None for op in body.ops) or not all(
        isinstance(it.type, TensorType) and not it.shape for it in scalars
    ):
        return None

    def spread(value: Value) -> Value:
        return value if value.shape == shape else make.broadcast(value, shape)

    whole: dict[Value, Value] = {}
    for inner, given in zip(body.arguments, arguments, strict=True):
        if given.element is not inner.element:  # a body may compute in a wider type
            given = make.op("convert", [given], TensorType(given.shape, inner.element))
        whole[inner] = given
    for op in body.ops:
        type_ = op.result.tensor.shaped(shape)
        if op.data is None:
            operands = [spread(whole.get(it, it)) for it in op.operands]
            whole[op.result] = make.op(op.name, operands, type_, **op.attributes)
        else:
            whole[op.result] = make.constant(type_, op.data)
    return [spread(whole.get(it, it)) for it in body.results]


@rule("reduce")
def reduce_empty(context: RuleContext, op: Op) -> Replacement:
    """With no elements to reduce, the initial values remain."""
    if op.operands[0].tensor.size or not op.result.tensor.is_static:
        return None
    return [make.broadcast(it, op.result.shape) for it in op.operands[len(op.results) :]]


@rule("reduce")
def reduce_fixed_body(context: RuleContext, op: Op) -> Replacement:
    """A body that returns constants or outer values makes them the result."""
    (body,) = op.regions
    if op.operands[0].tensor.size <= 0 or not op.get("dimensions") or context.has_effect(op):
        return None
    if any(it in body.arguments or (it.op in body.ops and it.data is None) for it in body.results):
        return None
    fixed = [it if it.data is None else make.constant(it.tensor, it.data) for it in body.results]
    return (
        [make.broadcast(it, op.result.shape) for it in fixed]
        if op.result.tensor.is_static
        else None
    )


@rule("reduce")
def reduce_drop_unused(context: RuleContext, op: Op) -> Replacement:
    """An input goes if its result is unused and it steers no other."""
    (body,), count = op.regions, len(op.results)
    kept = _feeding(body, count, _used(context, op))
    if len(kept) in (0, count) or context.has_effect(op):
        return None
    both = [*kept, *(count + i for i in kept)]
    results = _narrowed(op, kept, _only(op.operands, both), [_pruned(body, both, kept)])
    return [results.get(i) for i in range(count)]


@rule("sort")
def sort_dim(context: RuleContext, op: Op) -> Replacement:
    """The axis is counted from the front."""
    if (axis := op.get("dimension", -1)) >= 0:
        return None
    attributes = {**op.attributes, "dimension": axis + len(op.result.shape)}
    return make.several(
        op.name, op.operands, [it.type for it in op.results], [op.regions[0].copy({})], **attributes
    )


@rule("sort")
def sort_drop_unused(context: RuleContext, op: Op) -> Replacement:
    """An operand goes if its result is unused and the comparator ignores it."""
    (comparator,), count = op.regions, len(op.results)
    needed = comparator.needs(comparator.results)
    keys = {i // 2 for i, it in enumerate(comparator.arguments) if it in needed}
    kept = sorted(keys | _used(context, op))
    if len(kept) in (0, count) or context.has_effect(op):
        return None
    pairs = [2 * i + side for i in kept for side in (0, 1)]
    results = _narrowed(op, kept, _only(op.operands, kept), [_pruned(comparator, pairs, [0])])
    return [results.get(i) for i in range(count)]


@rule("if", "case")
def branch_const(context: RuleContext, op: Op) -> Replacement:
    """A constant condition leaves one branch. An index out of range takes the last."""
    if (index := op.operands[0].splat) is None or context.has_effect(op):
        return None
    taken = 1 - index if op.name == "stablehlo.if" else min(index, len(op.regions) - 1)
    return op.regions[taken].copy({}).results


@rule("while")
def while_never(context: RuleContext, op: Op) -> Replacement:
    """A loop whose condition is false returns what it was given."""
    condition = op.regions[0]
    fits = condition.results[0].splat == 0 and not any(map(context.has_effect, condition.ops))
    return op.operands if fits else None


@rule("while")
def while_invariant(context: RuleContext, op: Op) -> Replacement:
    """A value that every trip leaves as it was need not be carried."""
    body = op.regions[1]
    fixed = {i for i, it in enumerate(body.results) if it in (body.arguments[i], op.operands[i])}
    if not (kept := [i for i in range(len(op.results)) if i not in fixed]) or not fixed:
        return None
    condition, body = (
        it.copy({it.arguments[i]: op.operands[i] for i in fixed}) for it in op.regions
    )
    body.results = _only(body.results, kept)
    results = _narrowed(op, kept, _only(op.operands, kept), [condition, body])
    return [results.get(i, it) for i, it in enumerate(op.operands)]


@rule("while")
def while_drop_unused(context: RuleContext, op: Op) -> Replacement:
    """A carried value goes if its result is unused and it steers neither the loop nor another."""
    (condition, body), count = op.regions, len(op.results)
    needed = condition.needs(condition.results)
    steering = {i for i, it in enumerate(condition.arguments) if it in needed}
    kept = _feeding(body, count, steering | _used(context, op))
    if len(kept) in (0, count) or context.has_effect(op):
        return None
    results = _narrowed(
        op,
        kept,
        _only(op.operands, kept),
        [_pruned(condition, kept, [0]), _pruned(body, kept, kept)],
    )
    return [results.get(i) for i in range(count)]


@rule("while")
def while_dead(context: RuleContext, op: Op) -> Replacement:
    """A loop without effects, whose results are unused, goes. It is taken to end."""
    return None if _used(context, op) or context.has_effect(op) else [None] * len(op.results)
