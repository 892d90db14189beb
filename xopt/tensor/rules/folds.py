"""Ops on constants become constants, unless that would write out too many elements."""

from collections.abc import Sequence

from xopt.tensor import make
from xopt.tensor.graph import Op, Value
from xopt.tensor.rules.rule import Replacement, RuleContext, rule
from xopt.tensor.scalars.algebra import UnsupportedError
from xopt.tensor.scalars.numbers import Numbers
from xopt.tensor.semantics import MEANINGS, Machine, Tensor
from xopt.tensor.semantics.machine import ELEMENTWISE
from xopt.tensor.types import DYNAMIC, TensorType

_NAMES = {
    "subtract": "sub", "multiply": "mul", "divide": "div", "remainder": "rem", "maximum": "max",
    "minimum": "min", "broadcast_in_dim": "broadcast", "bitcast_convert": "bitcast",
    "concatenate": "concat",
    **{it: it for it in (
        "add", "clamp", "and", "or", "compare", "select", "sign", "sqrt", "convert", "iota",
        "reshape", "transpose", "slice", "reverse",
    )},
}  # fmt: skip
_LAYOUT = {
    f"stablehlo.{it}"
    for it in ("bitcast_convert", "broadcast_in_dim", "reshape", "reverse", "slice", "transpose")
}
_ARITHMETIC = (*ELEMENTWISE, *(f"stablehlo.{it}" for it in ("dot", "dot_general", "convolution")))
_MOVES = {
    f"tosa.{it}"
    for it in (
        "concat",
        "gather",
        "identity",
        "pad",
        "reshape",
        "reverse",
        "scatter",
        "slice",
        "tile",
        "transpose",
    )
}
_NEVER = {
    "func.call", "shape.shape_of", "tosa.cond_if", "tosa.while_loop",
    *(f"stablehlo.{it}" for it in ("case", "composite", "if", "optimization_barrier", "while")),
}  # fmt: skip
_CONSTANT_OF = {"tosa": "tosa.const", "arith": "arith.constant"}
_WORK_PER_ELEMENT = 16
_LONGEST_CHAIN = 64


def evaluate(context: RuleContext, op: Op, before: Sequence[Op] = ()) -> Replacement:
    """Return the results of an op as constants, running `before` first."""
    limit, types = context.fold_element_limit, [it.type for it in op.results]
    if not all(isinstance(it, TensorType) and it.is_static and it.element.width for it in types):
        return None
    if not context.fold_floats and _computes_floats(op):
        return None
    if any(it.tensor.size > limit for it in op.results) and any(
        it.splat is None for it in op.operands
    ):
        return None
    machine = Machine(Numbers(_WORK_PER_ELEMENT * max(limit, 4096)))
    try:
        for it in before:
            machine.step(it)
        results: list[Tensor] = machine.step(op)
        if any(
            (new.shape, new.element) != (old.shape, old.element)
            or (new.splat is None and new.size > limit)
            for new, old in zip(results, op.results, strict=True)
        ):
            return None
        name = _CONSTANT_OF.get(op.name.partition(".")[0], "stablehlo.constant")
        return [
            make.constant(old.tensor, new.array if new.splat is None else new.splat, name)
            for new, old in zip(results, op.results, strict=True)
        ]
    except UnsupportedError:
        return None


def _computes_floats(op: Op) -> bool:
    computes = (
        op.name in _ARITHMETIC
        or op.regions
        or (op.name.startswith("tosa.") and op.name not in _MOVES)
    )
    return bool(computes) and any(
        isinstance(it.type, TensorType) and it.element.is_float
        for it in (*op.operands, *op.results)
    )


def _fold(context: RuleContext, op: Op) -> Replacement:
    return evaluate(context, op) if all(it.data is not None for it in op.operands) else None


@rule("broadcast_in_dim")
def fold_broadcast_splat(context: RuleContext, op: Op) -> Replacement:
    """A splat is stored as one value, so it folds at any size."""
    return _fold(context, op) if op.operands[0].splat is not None else None


@rule("select", name="fold-select")
def _pick_arm(context: RuleContext, op: Op) -> Replacement:
    """A uniform predicate picks a whole arm; constant arms are picked from element by element."""
    condition = op.operands[0].splat
    return _fold(context, op) if condition is None else op.operands[2 - condition]


for _op, _short in _NAMES.items():
    if _op != "select":
        rule(_op, name=f"fold-{_short}", reason=f"`{_op}` of constants is a constant.")(_fold)
rule("tosa.concat", name="tosa-concat", reason="`tosa.concat` of constants is a constant.")(_fold)


@rule("reduce")
def fold_reduce_bool(context: RuleContext, op: Op) -> Replacement:
    """A reduction of constant truth values is a constant."""
    return _fold(context, op) if op.result.element.kind == "bool" else None


@rule("get_dimension_size")
def fold_dim_size(context: RuleContext, op: Op) -> Replacement:
    """The size of a static axis is in the type."""
    size = op.operands[0].shape[op.get("dimension")]
    return None if size == DYNAMIC else make.integers(op.result.element, size)


_NAMED = {"tosa.concat", "stablehlo.get_dimension_size", *(f"stablehlo.{it}" for it in _NAMES)}
rule(
    *sorted(MEANINGS.keys() - _NEVER - _NAMED),
    name="fold-other",
    reason="Any other op that xopt can lower folds too.",
)(_fold)


def _chain(value: Value) -> list[Op] | None:
    """Return the ops that make a value from a constant or an iota, if they only move data."""
    chain: list[Op] = []
    while value.data is None:
        op = value.op
        if not op or len(chain) > _LONGEST_CHAIN or not isinstance(value.type, TensorType):
            return None
        chain.insert(0, op)
        if op.name == "stablehlo.iota":
            break
        if op.name not in _LAYOUT:
            return None
        value = op.operands[0]
    return chain


@rule("slice", "dynamic_slice", "gather")
def index_through_layout(context: RuleContext, op: Op) -> Replacement:
    """A few elements of an iota or constant are read through its layout, however large it is."""
    chains = [_chain(it) for it in op.operands]
    if None in chains or not any(chains):
        return None
    return evaluate(context, op, [it for chain in chains for it in chain or ()])


@rule("dynamic_slice", "gather")
def lookup_splat(context: RuleContext, op: Op) -> Replacement:
    """Every position of a splat holds the same value."""
    table = op.operands[0]
    if table.splat is None or not table.tensor.size or not op.result.tensor.is_static:
        return None
    return make.constant(op.result.tensor, table.splat)
