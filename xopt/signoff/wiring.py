"""Nodes that exist once each, with slices and concatenations in one normal form."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from typing import Any

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import Type, bits
from xopt.ir.values import mask

WIRING = frozenset({"literal", "concat", "bit_slice"})


class Wiring:
    """However the same bits are wired together, they are the same node.

    A slice is never of a slice, a literal or a concatenation, and no concatenation holds another.
    """

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self._starts: dict[Node, list[int]] = {}
        """Where each part of a concatenation starts, from the lowest up."""

    def intern(
        self, op: str, operands: Sequence[Node], attrs: tuple[Any, ...], type_: Type
    ) -> Node:
        key = (op, tuple(operands), attrs, type_)
        if key not in self._nodes:
            self._nodes[key] = Node(op, operands, attrs, type_)
        return self._nodes[key]

    def variable(self, key: Hashable, type_: Type) -> Node:
        """Return the unknown value that belongs to the key."""
        if not type_.width:
            return self.literal(0, 0)
        if (key, type_) not in self._nodes:
            self._nodes[key, type_] = b.param(f"v{len(self._nodes)}", type_)
        return self._nodes[key, type_]

    def literal(self, value: int, width: int) -> Node:
        return self.intern("literal", (), (value & mask(width),), bits(width))

    def slice(self, x: Node, low: int, width: int) -> Node:
        if width == x.width:
            return x
        if x.value is not None or not width:
            return self.literal((x.value or 0) >> low, width)
        if x.op == "bit_slice":
            x, low = x.operands[0], low + x.attrs[0]
        if x.op != "concat":
            return self.intern("bit_slice", (x,), (low, width), bits(width))
        starts, parts, end = self._starts[x], [], low + width
        at = bisect_right(starts, low) - 1
        while starts[at] < end:
            start, stop = max(low, starts[at]), min(end, starts[at + 1])
            parts.append(self.slice(x.operands[-1 - at], start - starts[at], stop - start))
            at += 1
        return self.join(parts)

    def join(self, words: Iterable[Node]) -> Node:
        """Concatenate, the first word in the lowest bits."""
        parts: list[Node] = []
        for word in (word for word in words if word.width):
            lowest, *rest = word.operands[::-1] if word.op == "concat" else [word]
            if parts and (both := self._fused(parts[-1], lowest)):
                parts[-1] = both
            else:
                parts.append(lowest)
            parts += rest
        if len(parts) < 2:
            return parts[0] if parts else self.literal(0, 0)
        starts = [0, *accumulate(part.width for part in parts)]
        joined = self.intern("concat", parts[::-1], (), bits(starts[-1]))
        self._starts[joined] = starts
        return joined

    def resize(self, x: Node, width: int, *, signed: bool = False) -> Node:
        if width <= x.width:
            return self.slice(x, 0, width)
        if signed and x.width:
            return self.join([x, *[self.slice(x, x.width - 1, 1)] * (width - x.width)])
        return self.join([x, self.literal(0, width - x.width)])

    def _fused(self, low: Node, high: Node) -> Node | None:
        """Return two literals, or two neighbouring slices of one word, as one."""
        width = low.width + high.width
        if low.value is not None and high.value is not None:
            return self.literal(high.value << low.width | low.value, width)
        if low.op == high.op == "bit_slice" and low.operands == high.operands:
            start = low.attrs[0]
            if start + low.width == high.attrs[0]:
                return self.slice(low.operands[0], start, width)
        return None
