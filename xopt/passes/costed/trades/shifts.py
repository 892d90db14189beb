"""Shifts by variable amounts."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.sums.linear import Reader
from xopt.passes.engine import rule
from xopt.passes.query import NEARBY, Query
from xopt.rewriting.forms import ones_like, resize, with_arms, zero_like

_WIDEST_PROVED = 32
"""On wider words, Z3 does not finish some of these proofs."""


@rule("shll|shrl|shra|dynamic_bit_slice(x, by@add(_, literal(_)))")
def shift_by_constant_first(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """The constant part of the amount is wiring."""
    form = Reader(known, lambda _: True).exact(by)
    if len(form.terms) != 1 or form.constant <= 0:
        return None
    ((addend, factor),) = form.terms.items()
    if factor != 1 or addend.signed or not known.below(addend.node, addend.high + 1):
        return None
    first = Node(
        "shrl" if node.op == "dynamic_bit_slice" else node.op,
        [x, b.literal(form.constant, by.width)],
    )
    return Node(node.op, [first, addend.node], node.attrs)


@rule("sub(shll(1, stop), shll(1, start))")
def mask_of_field(known: Query, node: Node, stop: Node, start: Node) -> Node | None:
    """(1 << start + n) - (1 << start) is n ones, shifted."""
    reader = Reader(known, lambda _: True)
    length = reader.exact(stop).plus(reader.exact(start), -1)
    if (
        length.constant
        or list(length.terms.values()) != [1]
        or (addend := next(iter(length.terms))).signed
    ):
        return None
    width = min(max(addend.high, 1), node.width)
    known.below(addend.node, addend.high + 1)
    return b.shll(resize(~b.shll(b.literal(-1, width), addend.node), node.width), start)


def _left_shift(known: Query, node: Node) -> tuple[Node, Node] | None:
    """Return the data and the amount of a left shift, which may have been narrowed."""
    if node.op == "shll":
        x, by = known.unfold(node)
        return x, by
    if node.op != "concat" or [it.op for it in node.operands] != ["literal", "shll"]:
        return None
    top, shift = known.unfold(node)
    x, by = known.unfold(shift)
    wide = resize(x, node.width)
    fits = top.value == 0 and known.always(b.eq(b.shll(wide, by), node), (0, *NEARBY))
    return (wide, by) if fits else None


@rule("sel(s, x, neg(x))", "sel(s, neg(x), x)")
def negate_before_shifting(known: Query, node: Node, s: Node, x: Node) -> Node | None:
    """The data is narrower before the shift."""
    if s.width != 1 or not (shift := _left_shift(known, x)):
        return None
    data, by = shift
    data = resize(data, min(known.unsigned_width(data) + 1, x.width))
    signed = with_arms(node, [data if arm is x else -data for arm in node.operands[1:]])
    return b.shll(resize(signed, x.width, signed=True), by)


@rule("sel(s, x, y@shll(data, by))", "sel(s, y@shll(data, by), x)")
def bypass_through_shifter(node: Node, s: Node, x: Node, y: Node, data: Node, by: Node) -> Node:
    """The other arm passes through the shifter, unshifted, where it is narrow."""
    columns = ((data, by) if arm is y else (x, zero_like(by)) for arm in node.operands[1:])
    return b.shll(*[with_arms(node, column) for column in zip(*columns, strict=True)])


@rule("umul|udiv|umod(x, shll(1, n))", "umul(shll(1, n), x)")
def power_of_two_operand(known: Query, node: Node, x: Node, n: Node) -> Node | None:
    """To multiply or divide by 1 << n is to shift, and the remainder is the low bits."""
    power = node.operands[node.operands[0] is x]
    if node.op == "umul":
        fits = power.width >= node.width or known.below(n, power.width)
        return b.shll(resize(x, node.width), n) if fits else None
    if x.width > _WIDEST_PROVED or not known.below(n, power.width):
        return None
    return b.shrl(x, n) if node.op == "udiv" else x & ~b.shll(ones_like(x), n)


@rule("shll|shrl|shra(inner@shll|shrl|shra(x, first), second)")
def two_shifts(node: Node, inner: Node, x: Node, first: Node, second: Node) -> Node | None:
    """In one direction the amounts add up. There and back again only clears bits."""
    if node.op == inner.op and x.width <= _WIDEST_PROVED:
        width = max(first.width, second.width) + 1
        return Node(node.op, [x, resize(first, width) + resize(second, width)])
    if first is second and {node.op, inner.op} == {"shll", "shrl"}:
        return x & node.copy((ones_like(x), first))
    return None


@rule("and|or|xor|add|sub(shift@shll|shrl|shra(x, by), other@shll|shrl|shra(y, by))")
def shift_last(node: Node, shift: Node, other: Node, x: Node, y: Node, by: Node) -> Node | None:
    """One shifter does for both operands. Only a left shift keeps a sum's carries."""
    commutes = shift.op == other.op and (shift.op == "shll" or node.op not in ("add", "sub"))
    return shift.copy((Node(node.op, [x, y]), by)) if commutes else None


@rule("or(shll(x, left), shrl(y, right))")
def funnel_shift(known: Query, x: Node, left: Node, y: Node, right: Node) -> Node | None:
    """x << n | y >> width - n is one window on the two words side by side, as is a rotation."""
    width = max(left.width, right.width, x.width.bit_length()) + 1
    total = resize(left, width) + resize(right, width)
    meet = b.eq(total, x.width) | b.eq(total, 0) if x is y else b.eq(total, x.width)
    return (
        b.dynamic_bit_slice(b.concat(x, y), right, x.width) if known.always(meet, NEARBY) else None
    )
