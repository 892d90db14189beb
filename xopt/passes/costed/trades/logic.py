"""Comparisons, gates and selects."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import resize, shifted, with_arms


@rule("sel(less@ult|slt(x, y), x, y)", "sel(less@ult|slt(x, y), y, x)")
def mirrored_extremum(node: Node, less: Node, x: Node, y: Node) -> Node:
    """Where x and y are equal either will do, so a minimum and a maximum can share a comparator."""
    return b.sel(less.copy((y, x)), node.operands[:0:-1])


@rule("one_hot_sel(s, x, y)")
def two_legs_as_mux(known: Query, s: Node, x: Node, y: Node) -> Node | None:
    """If exactly one leg is always on, one of the two conditions is enough."""
    return b.sel(s[1], [x, y]) if known.always(s[0] ^ s[1], (8,)) else None


@rule("eq(add(x, y), z)")
def sum_equals_without_carries(x: Node, y: Node, z: Node) -> Node:
    """If the sum is z, each column's carry follows from that column alone."""
    carries = x & y | (x | y) & ~z
    return b.eq(x ^ y ^ z, shifted(carries[:-1], 1))


@rule("or_reduce(add(x, y))")
def sum_is_zero_without_carries(x: Node, y: Node) -> Node:
    """If the sum is 0, each column that has a 1 passes on a carry."""
    return b.ne(x ^ y, shifted((x | y)[:-1], 1))


@rule("ult(add(x, literal(k)), literal(limit))")
def window_without_sum(x: Node, k: int, limit: int) -> Node | None:
    """The values of x that pass lie between two constants."""
    start, end = -k & mask(x.width), limit - k & mask(x.width)
    if not limit:
        return None
    return b.uge(x, start) & b.ult(x, end) if start < end else b.uge(x, start) | b.ult(x, end)


@rule(
    "sel(s, x, update@array_update(x, value, at))", "sel(s, update@array_update(x, value, at), x)"
)
def update_if_enabled(
    node: Node, s: Node, update: Node, x: Node, value: Node, at: Node
) -> Node | None:
    """An update past the end does nothing, so the condition can join the index."""
    if s.width != 1 or x.width // max(value.width, 1) > 1 << min(at.width, 32):
        return None
    return b.array_update(x, value, b.concat(~s if node.operands[2] is update else s, at))


@rule("array_index(array_update(x, value, at), index)")
def read_around_update(x: Node, value: Node, at: Node, index: Node) -> Node | None:
    """The read need not wait for the write, if it takes the new value where the two meet."""
    if x.width // max(value.width, 1) < 1 << min(index.width, 32):
        return None
    width = max(at.width, index.width)
    return b.sel(b.eq(resize(at, width), resize(index, width)), [b.array_index(x, index), value])


@rule("eq(and(x, m), and(y, m))")
def compare_under_mask(x: Node, y: Node, m: Node) -> Node:
    """Mask once."""
    return b.eq((x ^ y) & m, 0)


@rule("and|or|xor(first@and|or(x, y), second@and|or(x, z))")
def common_operand(node: Node, first: Node, second: Node, x: Node, y: Node, z: Node) -> Node | None:
    """(x & y) op (x & z) is x & (y op z), and likewise for OR where it distributes."""
    distributes = first.op == second.op and (first.op == "and" or node.op != "xor")
    return Node(first.op, [x, Node(node.op, [y, z])]) if distributes else None


@rule("xor(and(s, x), and(not(s), y))")
def disjoint_xor(node: Node) -> Node:
    """The two can never both be 1, and an OR is cheaper."""
    return b.or_(*node.operands)


@rule("xor|or(xor|or(and(x, y), and(x, z)), and(y, z))")
def majority(node: Node, x: Node, y: Node, z: Node) -> Node | None:
    """Four plain gates take a vote of three."""
    inner = next(it for it in node.operands if it.op != "and")
    return x & y | (x | y) & z if inner.op == node.op else None


@rule("xor(and(x, y), and(xor(x, y), z))")
def factored_majority(x: Node, y: Node, z: Node) -> Node:
    """Four plain gates take a vote of three."""
    return x & y | (x | y) & z


@rule("sub(x, concat(0, low@bit_slice(x)))")
def clear_low_bits(x: Node, low: Node) -> Node | None:
    """x - x % 2**k only clears bits."""
    return None if low.start else shifted(x[low.width :], low.width)


@rule("bit_slice(add(concat(*xs), concat(*ys)))")
def carry_column_as_operand(node: Node, xs: tuple[Node, ...], ys: tuple[Node, ...]) -> Node | None:
    """A column that only makes a carry is a third operand, and x + y may be there already."""
    if node.start != 1 or xs[-1].width != 1 or xs[-1].value != 1 or ys[-1].width != 1:
        return None
    total = b.concat(*xs[:-1]) + b.concat(*ys[:-1])
    return (total + resize(ys[-1], total.width))[: node.width]


@rule(
    "array_update(x, select@sel(s, array_index(x, at), value), at)",
    "array_update(x, select@sel(s, value, array_index(x, at)), at)",
)
def write_only_if_new(node: Node, select: Node, x: Node, value: Node, at: Node) -> Node:
    """To write back what was read is not to write, and that needs no read."""
    arms = select.operands[1:]
    return with_arms(select, [node.copy((x, it, at)) if it is value else x for it in arms])
