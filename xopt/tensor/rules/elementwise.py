"""Identities and canonical order. A rule says so where it holds for floats."""

from collections.abc import Callable

from xopt.tensor import make
from xopt.tensor.graph import Op
from xopt.tensor.rules.rule import Replacement, RuleContext, rule
from xopt.tensor.types import Element

_MIRRORED = {"EQ": "EQ", "NE": "NE", "LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE"}


def _is_constant_left(op: Op) -> bool:
    return op.operands[0].data is not None and op.operands[1].data is None


def _commute(context: RuleContext, op: Op) -> Replacement:
    return make.like(op, op.operands[::-1]) if _is_constant_left(op) else None


for _op in ("add", "multiply", "and", "or", "xor", "maximum", "minimum"):
    rule(
        _op,
        name=f"const-right-{_op[:3]}",
        reason=f"`{_op}` commutes, so its constant goes on the right.",
    )(_commute)


def _identity(
    name: str, op: str, reason: str, keep: int, constant: Callable[[Element], int | None]
) -> None:
    """Where the right operand is a splat of `constant`, the result is operand `keep`."""

    def rewrite(context: RuleContext, op: Op) -> Replacement:
        right = op.operands[1]
        if right.splat is None or not right.element.is_number:
            return None
        return op.operands[keep] if right.splat == constant(right.element) else None

    rule(op, name=name, reason=reason)(rewrite)


_identity(
    "add-zero",
    "add",
    "x + 0 is x. For floats, only -0.0 is neutral.",
    0,
    lambda e: e.sign_bit * e.is_float,
)
_identity("sub-zero", "subtract", "x - 0 is x. For floats, only +0.0 is neutral.", 0, lambda e: 0)
_identity(
    "mul-zero", "multiply", "x * 0 is 0, for integers.", 1, lambda e: 0 if e.is_integer else None
)
_identity("mul-one", "multiply", "x * 1 is x, for floats too.", 0, lambda e: e.one)
_identity("and-zero", "and", "x and 0 is 0.", 1, lambda e: 0)
_identity("and-ones", "and", "x and all ones is x.", 0, lambda e: e.ones)
_identity("or-zero", "or", "x or 0 is x.", 0, lambda e: 0)
_identity("or-ones", "or", "x or all ones is all ones.", 1, lambda e: e.ones)
_identity("xor-zero", "xor", "x xor 0 is x.", 0, lambda e: 0)


def _on_itself(op: Op) -> bool:
    return op.operands[0] is op.operands[1] and op.result.tensor.is_static


@rule("subtract")
def sub_self(context: RuleContext, op: Op) -> Replacement:
    """x - x is 0, for integers."""
    return (
        make.constant(op.result.tensor, 0)
        if _on_itself(op) and op.result.element.is_integer
        else None
    )


@rule("compare")
def cmp_self_true(context: RuleContext, op: Op) -> Replacement:
    """An integer equals itself. A NaN does not."""
    holds = (
        op.word("comparison_direction") in ("EQ", "GE", "LE") and op.operands[0].element.is_integer
    )
    return make.constant(op.result.tensor, 1) if holds and _on_itself(op) else None


@rule("compare")
def cmp_self_false(context: RuleContext, op: Op) -> Replacement:
    """Nothing is above or below itself, and no integer differs from itself."""
    element, direction = op.operands[0].element, op.word("comparison_direction")
    fails = (
        element.is_integer
        if direction == "NE"
        else direction in ("LT", "GT") and element.kind != "complex"
    )
    return make.constant(op.result.tensor, 0) if fails and _on_itself(op) else None


@rule("compare")
def cmp_const_right(context: RuleContext, op: Op) -> Replacement:
    """c < x is x > c: the direction is mirrored, not negated."""
    mirrored = make.enumeration(
        "comparison_direction", _MIRRORED[str(op.word("comparison_direction"))]
    )
    return (
        make.like(op, op.operands[::-1], comparison_direction=mirrored)
        if _is_constant_left(op)
        else None
    )


@rule("select")
def select_same(context: RuleContext, op: Op) -> Replacement:
    """A choice between equal arms is no choice."""
    return op.operands[1] if op.operands[1] is op.operands[2] else None


@rule("select")
def select_not(context: RuleContext, op: Op) -> Replacement:
    """Swapping the arms inverts the predicate for free."""
    condition, then, otherwise = op.operands
    inverted = condition.made_by("not")
    return make.like(op, [inverted.operands[0], otherwise, then]) if inverted else None


@rule("select")
def select_broadcast_not(context: RuleContext, op: Op) -> Replacement:
    """As `select-not`, through a broadcast that has no other user."""
    condition, then, otherwise = op.operands
    spread = condition.made_by("broadcast_in_dim")
    inverted = spread and spread.operands[0].made_by("not")
    if not spread or not inverted or context.uses[condition] > 1:
        return None
    return make.like(op, [make.like(spread, inverted.operands), otherwise, then])


@rule("convert", "bitcast_convert")
def convert_same(context: RuleContext, op: Op) -> Replacement:
    """Converting to the same type does nothing."""
    return op.operands[0] if op.operands[0].type == op.result.type else None


@rule("real")
def real_of_complex(context: RuleContext, op: Op) -> Replacement:
    """The real part of `complex(a, b)` is a."""
    pair = op.operands[0].made_by("complex")
    return pair.operands[0] if pair else None


@rule("imag")
def imag_of_complex(context: RuleContext, op: Op) -> Replacement:
    """The imaginary part of `complex(a, b)` is b."""
    pair = op.operands[0].made_by("complex")
    return pair.operands[1] if pair else None


@rule("complex")
def complex_repack(context: RuleContext, op: Op) -> Replacement:
    """`complex(real(z), imag(z))` is z."""
    real, imaginary = op.operands[0].made_by("real"), op.operands[1].made_by("imag")
    return real.operands[0] if real and imaginary and real.operands == imaginary.operands else None
