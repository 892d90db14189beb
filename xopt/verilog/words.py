"""Builds nodes from slices and concatenations, so that a word that was taken apart is one again.

`{x[7:4], x[3:0]}` is `x`, and `{x[7], x[7], x}` is a `sign_ext`. Equal nodes are one object.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from xopt.ir.node import Node
from xopt.ir.scalar import evaluate
from xopt.ir.types import Type, bits
from xopt.ir.values import mask


class Piece(NamedTuple):
    """`width` bits of a node from `low` up, and then `copies` more of the highest of them."""

    node: Node
    low: int
    width: int
    copies: int = 0


class Words:
    def __init__(self) -> None:
        self.unknowns: list[Node] = []
        self._nodes: dict[tuple[Any, ...], Node] = {}
        self._pieces: dict[Node, Sequence[Piece]] = {}
        self._starts: dict[Node, Sequence[int]] = {}
        """The lowest bit of each piece, so that a slice of a long concatenation needs no scan."""

    def make(
        self, op: str, *operands: Node, attrs: tuple[Any, ...] = (), type_: Type | None = None
    ) -> Node:
        """Return a node, or its value if all its operands are constants."""
        key = (op, operands, attrs, type_)
        if not (node := self._nodes.get(key)):
            node = Node(op, operands, attrs, type_)
            if operands and all(it.op == "literal" for it in operands):
                node = self.literal(evaluate(node, [it.constant for it in operands]), node.type)
            self._nodes[key] = node
        return node

    def literal(self, value: int, type_: Type | int) -> Node:
        type_ = bits(type_) if isinstance(type_, int) else type_
        return self.make("literal", attrs=(value & mask(type_.width),), type_=type_)

    def unknown(self, width: int) -> Node:
        """Return a new free value, which stands for `x`."""
        self.unknowns.append(Node("param", (), (f"x${len(self.unknowns)}",), bits(width)))
        return self.unknowns[-1]

    def constant(self, digits: str) -> Node:
        """Return a constant with these bits, lowest first, of which some may be `x`."""
        if digits and not digits.strip("01"):
            return self.literal(int(digits[::-1], 2), len(digits))
        runs = re.findall("([01]+)|([^01]+)", digits)
        return self.concat([
            self.literal(int(known[::-1], 2), len(known)) if known else self.unknown(len(unknown))
            for known, unknown in runs
        ])  # fmt: skip

    def pieces(self, node: Node) -> Sequence[Piece]:
        """Return what the node is wired from, lowest bits first."""
        return self._pieces.get(node) or (Piece(node, 0, node.width),)

    def slice(self, node: Node, low: int, width: int) -> Node:
        if width == node.width:
            return node
        pieces, starts, found = self.pieces(node), self._starts.get(node, (0,)), []
        skipped = bisect_right(starts, low) - 1
        low -= starts[skipped]
        for piece in map(pieces.__getitem__, range(skipped, len(pieces))):
            start, end = max(low, 0), min(low + width, piece.width + piece.copies)
            if start < end:
                first = min(start, piece.width - 1)
                own = min(end, piece.width) - first
                found.append(Piece(piece.node, piece.low + first, own, end - start - own))
            low -= piece.width + piece.copies
            if low + width <= 0:
                break
        return self._join(found)

    def concat(self, parts: Sequence[Node]) -> Node:
        """The parts are listed lowest first."""
        if len(parts) == 1:
            return parts[0]
        return self._join(piece for part in parts if part.width for piece in self.pieces(part))

    def resize(self, node: Node, width: int, signed: bool = False) -> Node:
        if width <= node.width:
            return self.slice(node, 0, width)
        if not signed or not node.width:
            return self.concat([node, self.literal(0, width - node.width)])
        *lower, top = self.pieces(node)
        return self._join([*lower, top._replace(copies=top.copies + width - node.width)])

    def known(self, node: Node) -> tuple[int, int]:
        """Return the least and the greatest value that the node's constant bits allow."""
        least = most = offset = 0
        for piece in self.pieces(node):
            width = piece.width + piece.copies
            least |= (piece.node.value or 0) << offset
            most |= (mask(width) if piece.node.value is None else piece.node.value) << offset
            offset += width
        return least, most

    def trimmed(self, node: Node, signed: bool = False) -> Node:
        """Return the node without the high bits that only extend it."""
        least, most = self.known(node)
        if not signed:
            return self.slice(node, 0, max(most.bit_length(), 1))
        negative = least >> node.width - 1
        needed = (least ^ mask(node.width) if negative else most).bit_length() + 1
        return self.slice(node, 0, min(needed, node.width - self.pieces(node)[-1].copies))

    def runs(self, node: Node) -> list[tuple[int, Node]]:
        """Split a mask into runs of one repeated bit. Return each run's length and its bit."""
        found: list[tuple[int, Node]] = []
        for piece in self.pieces(node):
            for i in range(piece.width):
                bit = self.slice(piece.node, piece.low + i, 1)
                length = 1 + piece.copies * (i == piece.width - 1)
                if found and found[-1][1] is bit:
                    length += found.pop()[0]
                found.append((length, bit))
        return found

    def _join(self, pieces: Iterable[Piece]) -> Node:
        joined: list[Piece] = []
        for piece in pieces:
            if piece.node.op == "literal" and (piece.copies or piece.width < piece.node.width):
                piece = self._literal_piece(piece)
            merged = self._merged(joined[-1], piece) if joined else None
            if merged:
                joined[-1] = merged
            else:
                joined.append(piece)
        if not joined:
            return self.literal(0, 0)
        parts = [self._node(piece) for piece in reversed(joined)]
        node = parts[0] if len(parts) == 1 else self.make("concat", *parts)
        self._pieces[node] = joined
        if len(parts) > 1:
            self._starts[node] = [0, *accumulate(part.width for part in parts[:0:-1])]
        return node

    def _literal_piece(self, piece: Piece) -> Piece:
        """A constant piece is always a whole literal."""
        value = piece.node.constant >> piece.low & mask(piece.width)
        if value >> piece.width - 1:
            value |= mask(piece.copies) << piece.width
        width = piece.width + piece.copies
        return Piece(self.literal(value, width), 0, width)

    def _merged(self, lower: Piece, upper: Piece) -> Piece | None:
        width = lower.width + upper.width
        if lower.node.op == upper.node.op == "literal":
            value = upper.node.constant << lower.width | lower.node.constant
            return Piece(self.literal(value, width), 0, width)
        if lower.node is not upper.node:
            return None
        if upper.low == lower.low + lower.width and not lower.copies:
            return Piece(lower.node, lower.low, width, upper.copies)
        if upper.low == lower.low + lower.width - 1 and upper.width == 1:
            return lower._replace(copies=lower.copies + 1 + upper.copies)
        return None

    def _node(self, piece: Piece) -> Node:
        node = piece.node
        if piece.width < node.width:
            node = self.make("bit_slice", node, attrs=(piece.low, piece.width))
            self._pieces[node] = (piece._replace(copies=0),)
        if piece.copies:
            node = self.make("sign_ext", node, attrs=(piece.width + piece.copies,))
            self._pieces[node] = (piece,)
        return node
