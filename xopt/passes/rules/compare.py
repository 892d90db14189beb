"""Comparisons."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import is_bits


@rule("ne|ule|ugt|uge|sle|sgt|sge(x, y)")
def comparison_form(node: Node, x: Node, y: Node) -> Node:
    """Each comparison is `eq`, `ult` or `slt`, perhaps inverted, so related ones share a node."""
    if node.op == "ne":
        return ~b.eq(x, y)
    less = b.ult if node.op[0] == "u" else b.slt
    return {"gt": less(y, x), "le": ~less(y, x), "ge": ~less(x, y)}[node.op[1:]]


@rule("eq|ult|slt(x, x)")
def compare_with_itself(node: Node) -> Node:
    """A value equals itself, and is not less."""
    return b.literal(node.op == "eq", 1)


@rule("or(less@ult|slt(x, y), eq(x, y))")
def less_or_equal(less: Node, x: Node, y: Node) -> Node:
    """One comparison does for both."""
    return ~less.copy((y, x))


@rule("and(not(less@ult|slt(x, y)), not(eq(x, y)))")
def neither_less_nor_equal(less: Node, x: Node, y: Node) -> Node:
    """One comparison does for both."""
    return less.copy((y, x))


@rule("ult|slt(literal(k), x)")
def literal_on_the_right(node: Node, k: int, x: Node) -> Node:
    """k < x is the opposite of x < k + 1, unless k is the largest value."""
    if k == mask(x.width) >> (node.op == "slt"):
        return b.literal(0, 1)
    return ~Node(node.op, [x, b.flat_literal(k + 1, x.type)])


@rule("eq(x, literal(k))")
def equals_one_bit(x: Node, k: int) -> Node | None:
    """A bit equals 1 when it is set."""
    return (x if k else ~x) if x.width == 1 and is_bits(x) else None


@rule("slt(x, 0)")
def is_negative(x: Node) -> Node | None:
    """The sign bit says so."""
    return x[-1] if x.width else None


@rule("ult(x, 1)")
def below_one(x: Node) -> Node:
    """Only 0 is."""
    return b.eq(x, 0)


@rule("eq(x, 0)")
def equals_zero(x: Node) -> Node | None:
    """One form lets the rules for `or_reduce` see it."""
    return ~b.or_reduce(x) if is_bits(x) else None


@rule("eq(inner@add|xor(x, literal(j)), literal(k))")
def equals_through_literal(inner: Node, x: Node, j: int, k: int) -> Node:
    """Undo the op on the literal instead."""
    return b.eq(x, b.flat_literal(k - j if inner.op == "add" else k ^ j, x.type))


@rule("eq(xor(x, z), xor(y, z))", "eq(not(x), not(y))")
def equal_after_flips(x: Node, y: Node) -> Node:
    """Flipping the same bits of both changes nothing."""
    return b.eq(x, y)


@rule("eq(inner@not|neg(x), literal(k))")
def equals_through_inverse(inner: Node, x: Node, k: int) -> Node:
    """Undo the op on the literal instead."""
    return b.eq(x, b.flat_literal(~k if inner.op == "not" else -k, x.type))


@rule("ult(add(x, y), x)")
def sum_cannot_wrap(known: Query, x: Node, y: Node) -> Node | None:
    """Without overflow, a sum is no less than its operand."""
    x_end, y_end = known.hint(x).high + 1, known.hint(y).high + 1
    fits = x_end + y_end - 2 <= mask(x.width) and known.below(x, x_end) and known.below(y, y_end)
    return b.literal(0, 1) if fits else None
