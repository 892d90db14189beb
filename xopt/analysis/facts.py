"""What is known of a value: its bits, its unsigned range, and whether it can be multi-hot."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node


class Fact(NamedTuple):
    """Make one with `fact`, which lets each part sharpen the others."""

    width: int
    zeros: int
    """The mask of bits known to be 0."""
    ones: int
    low: int
    high: int
    sparse: bool
    """At most one bit is set."""

    @property
    def maybe(self) -> int:
        """The mask of bits that may be 1."""
        return self.zeros ^ ((1 << self.width) - 1)

    @property
    def unknown(self) -> int:
        return self.maybe ^ self.ones

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    def admits(self, value: int) -> bool:
        return (
            value & (self.zeros | self.ones) == self.ones
            and self.low <= value <= self.high
            and not (self.sparse and value & (value - 1))
        )

    def predicate(self, node: Node) -> Node | None:
        """Return the one-bit node that says this fact holds of `node`; None if it says nothing."""
        if self is anything(self.width):
            return None
        parts = [has_bits(node, self.zeros | self.ones, self.ones)]
        if self.low > self.ones:
            parts.append(b.uge(node, self.low))
        if self.high < self.maybe:
            parts.append(b.ule(node, self.high))
        if self.sparse and self.maybe.bit_count() > 1:
            parts.append(at_most_one_hot(node))
        return b.and_(*parts)


def has_bits(node: Node, known: int, ones: int) -> Node:
    return b.eq(node & known, ones)


def at_most_one_hot(node: Node) -> Node:
    return b.eq(node & (node + -1), 0)


@cache
def anything(width: int) -> Fact:
    return Fact(width, 0, 0, 0, (1 << width) - 1, width <= 1)


def exactly(width: int, value: int) -> Fact:
    return Fact(width, value ^ ((1 << width) - 1), value, value, value, value.bit_count() <= 1)


def fact(
    width: int,
    zeros: int = 0,
    ones: int = 0,
    low: int = 0,
    high: int | None = None,
    sparse: bool = False,
) -> Fact:
    """Bits of `zeros` and `ones` beyond the width are ignored."""
    full = (1 << width) - 1
    ones &= full
    maybe = ~zeros & full
    if sparse and ones:
        return exactly(width, ones)
    low = max(low, ones)
    high = maybe if high is None else min(high, maybe)
    if low == 0 and high == full and not sparse:
        return anything(width)
    prefix = full ^ ((1 << (low ^ high).bit_length()) - 1)
    ones |= low & prefix
    maybe &= low | ~prefix
    sparse = sparse or maybe.bit_count() <= 1
    return Fact(width, maybe ^ full, ones, max(low, ones), min(high, maybe), sparse)


def either(facts: list[Fact]) -> Fact:
    """Return what is known of a value of which one of these facts holds."""
    width, zeros, ones, low, high, sparse = facts[0]
    for other in facts:
        zeros &= other.zeros
        ones &= other.ones
        low = min(low, other.low)
        high = max(high, other.high)
        sparse = sparse and other.sparse
    return fact(width, zeros, ones, low, high, sparse)
