"""Ops taken apart. These come late, since the other passes could not read the parts."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import resize, spread, zeros


def _first_set(x: Node) -> tuple[Node, Node]:
    """Return whether any bit is set, and if so the position of the lowest."""
    if x.width == 1:
        return x, zeros(0)
    half = 1 << (x.width - 1).bit_length() - 1
    (in_low, low), (in_high, high) = _first_set(x[:half]), _first_set(x[half:])
    return in_low | in_high, b.concat(~in_low, b.sel(in_low, [resize(high, low.width), low]))


@rule("encode(found@one_hot(x))", "encode(bit_slice(found@one_hot(x)))")
def count_by_halves(node: Node, found: Node, x: Node) -> Node | None:
    """Each half is searched on its own, with no one-hot word in between."""
    if not found.lsb_prio or not 4 <= x.width <= 256:
        return None
    if node.operands[0] is found:
        return _first_set(b.concat(b.literal(1, 1), x))[1]
    is_set, position = _first_set(x)
    return position & spread(is_set, node.width) if node.operands[0].attrs == (0, x.width) else None


@rule("sel(s, 0, shift@shll|shrl|shra(x, by))", "sel(s, shift@shll|shrl|shra(x, by), 0)")
def mask_in_last_stage(
    known: Query, node: Node, s: Node, shift: Node, x: Node, by: Node
) -> Node | None:
    """A two-way AND-OR costs what a multiplexer does, and can also give zero."""
    top = known.hint(by).unknown.bit_length() - 1
    if s.width != 1 or not 0 <= top < x.width.bit_length():
        return None
    on = s if node.operands[2] is shift else ~s
    rest = Node(shift.op, [x, by & (mask(by.width) ^ 1 << top)])
    moved = Node(shift.op, [rest, b.literal(1 << top, by.width)])
    return b.one_hot_sel(b.concat(on & by[top], on & ~by[top]), [rest, moved])


@rule("shll|shrl|shra|dynamic_bit_slice(x, by)")
def saturated_amount(node: Node, x: Node, by: Node) -> Node | None:
    """If the largest amount of few bits clears the word, larger ones need no row of gates."""
    used = x.width.bit_length()
    if by.width <= used:
        return None
    return Node(node.op, [x, by[:used] | spread(b.or_reduce(by[used:]), used)], node.attrs)
