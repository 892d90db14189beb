"""Shifts by variable amounts."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.sums.linear import Reader
from xopt.passes.engine import rule
from xopt.passes.query import NEARBY, Query
from xopt.rewriting.forms import resize, with_arms, zero_like


@rule("shll|shrl|shra|dynamic_bit_slice(x, by@add(_, literal(_)))")
def shift_by_constant_first(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """The constant part of the amount is wiring."""
    form = Reader(known, lambda _: True).exact(by)
    if len(form.terms) != 1 or form.constant <= 0:
        return None
    ((atom, factor),) = form.terms.items()
    if factor != 1 or atom.signed or not known.below(atom.node, atom.high + 1):
        return None
    first = Node(
        "shrl" if node.op == "dynamic_bit_slice" else node.op,
        [x, b.literal(form.constant, by.width)],
    )
    return Node(node.op, [first, atom.node], node.attrs)


@rule("sub(shll(1, stop), shll(1, start))")
def mask_of_field(known: Query, node: Node, stop: Node, start: Node) -> Node | None:
    """(1 << start + n) - (1 << start) is n ones, shifted."""
    reader = Reader(known, lambda _: True)
    length = reader.exact(stop).plus(reader.exact(start), -1)
    if (
        length.constant
        or list(length.terms.values()) != [1]
        or (atom := next(iter(length.terms))).signed
    ):
        return None
    width = min(max(atom.high, 1), node.width)
    known.below(atom.node, atom.high + 1)
    return b.shll(resize(~b.shll(b.literal(-1, width), atom.node), node.width), start)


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
