"""Small circuits on words, which the integer and float operators share."""

from xopt.ir import builder as b
from xopt.ir.node import Node


def mux(condition: Node, then: Node | int, otherwise: Node | int) -> Node:
    """One of the arms must be a node, to give the width."""
    width = next(it.width for it in (then, otherwise) if isinstance(it, Node))
    return b.sel(
        condition, [b.literal(it, width) if isinstance(it, int) else it for it in (otherwise, then)]
    )


def resize(x: Node, width: int, *, signed: bool = False) -> Node:
    if width <= x.width:
        return x if width == x.width else x[:width]
    return (b.sign_ext if signed else b.zero_ext)(x, width)


def pad_right(x: Node, width: int) -> Node:
    return b.concat(x, b.literal(0, width - x.width)) if width > x.width else x


def leading_zeros(x: Node) -> Node:
    return b.encode(b.one_hot(b.reverse(x)))


def count_ones(x: Node) -> Node:
    if x.width == 1:
        return x
    low, high = (count_ones(it) for it in (x[: x.width // 2], x[x.width // 2 :]))
    return resize(low, x.width.bit_length()) + resize(high, x.width.bit_length())
