"""Ways of building and reading nodes that several rules and passes share."""

from collections.abc import Iterable, Sequence

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import BitsType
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


def choose(selector: Node, arms: Sequence[Node]) -> Node:
    """Return the `sel` whose last arm also serves every larger selector."""
    if selector.width < len(arms).bit_length() and len(arms) >> selector.width:
        return b.sel(selector, arms[: 1 << selector.width])
    return b.sel(selector, arms[:-1], arms[-1]) if len(arms) > 1 else arms[0]


def with_arms(select: Node, arms: Sequence[Node]) -> Node:
    """Return a select of the same kind and selector, whose arms may be of another type."""
    return Node(select.op, (select.operands[0], *arms), select.attrs)
