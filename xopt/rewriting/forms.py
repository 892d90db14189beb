"""Ways of building and reading nodes that several rules and passes share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import SELECTS, WIRING
from xopt.ir.types import BitsType, TupleType
from xopt.ir.values import mask


def zeros(width: int) -> Node:
    return b.literal(0, width)


def zero_like(node: Node) -> Node:
    return b.flat_literal(0, node.type)


def ones_like(node: Node) -> Node:
    return b.flat_literal(mask(node.width), node.type)


def is_bits(node: Node) -> bool:
    return isinstance(node.type, BitsType)


def resize(x: Node, width: int, *, signed: bool = False) -> Node:
    """Truncate or extend."""
    if width <= x.width:
        return x if width == x.width else x[:width]
    return b.sign_ext(x, width) if signed and x.width else b.concat(zeros(width - x.width), x)


def gather(x: Node, positions: Iterable[int]) -> Node:
    """Return these bits of `x`, the first in the lowest place."""
    positions = list(positions)
    if positions == list(range(x.width)):
        return x
    return b.concat(*[x[i] for i in reversed(positions)])


def union(x: Node, y: Node) -> Node:
    """Return the bitwise OR, of tuples and arrays too."""
    return x | y if is_bits(x) else b.one_hot_sel(b.literal(3, 2), [x, y])


def sel_of(selector: Node, arms: Sequence[Node]) -> Node:
    """Return the `sel` whose last arm also serves every larger selector."""
    if selector.width < len(arms).bit_length() and len(arms) >> selector.width:
        return b.sel(selector, arms[: 1 << selector.width])
    return b.sel(selector, arms[:-1], arms[-1]) if len(arms) > 1 else arms[0]


def with_arms(select: Node, arms: Sequence[Node]) -> Node:
    """Return a select of the same kind and selector, whose arms may be of another type."""
    return Node(select.op, (select.operands[0], *arms), select.attrs)


def sliced(node: Node, low: int, high: int) -> Node:
    """Return some bits of a gate or a select, as that op on those bits of its data."""
    if node.op in SELECTS:
        return with_arms(node, [arm[low:high] for arm in node.operands[1:]])
    return Node(node.op, [operand[low:high] for operand in node.operands])


def split_at(node: Node, cuts: Iterable[int]) -> Node:
    """Return a gate or a select as the concatenation of narrower ones."""
    bounds = pairwise(sorted({0, node.width, *cuts}))
    return b.concat(*[sliced(node, low, high) for low, high in bounds][::-1])


def parts_of(concat: Node) -> Iterator[tuple[int, Node]]:
    """Yield each part and the position of its lowest bit, from the lowest part up."""
    start = 0
    for part in reversed(concat.operands):
        yield start, part
        start += part.width


def shifted(x: Node, by: int) -> Node:
    """Return `x` times 2**by, as many bits wider."""
    return b.concat(x, zeros(by)) if by else x


def spread(bit: Node, width: int) -> Node:
    return b.sign_ext(bit, width) if width > 1 else bit


def fixed_offset(node: Node) -> int | None:
    """For a fixed slice, field or element, return the bit of its operand at which it starts."""
    if node.op == "bit_slice":
        return node.start
    if node.op == "tuple_index" and isinstance(whole := node.operands[0].type, TupleType):
        return whole.offsets[node.index]
    if node.op == "array_index" and len(node.operands) == 2 and node.operands[1].op == "literal":
        return min(node.operands[1].constant * node.width, node.operands[0].width - node.width)
    return None


def trailing_zeros(value: int) -> int:
    return (value & -value).bit_length() - 1


def pick(conditions: Sequence[Node], values: Sequence[Node]) -> Node:
    """Return the value whose condition holds, given that exactly one does."""
    groups: dict[Node, list[Node]] = {}
    for condition, value in zip(conditions, values, strict=True):
        groups.setdefault(value, []).append(condition)
    distinct, enables = list(groups), [b.or_(*it) for it in groups.values()]
    if len(groups) > 2:
        return b.one_hot_sel(b.concat(*enables[::-1]), distinct)
    if len(groups) == 1:
        return distinct[0]
    first, second = groups.values()
    return (
        b.sel(enables[1], distinct)
        if len(second) <= len(first)
        else b.sel(enables[0], distinct[::-1])
    )


def wiring_under(nodes: Iterable[Node]) -> list[Node]:
    """Return the slices, concatenations and extensions that these nodes are made of."""
    found = postorder(nodes, (), lambda node: node.operands if node.op in WIRING else ())
    return [node for node in found if node.op in WIRING]
