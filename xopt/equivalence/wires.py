"""Bits traced through wiring and inverters, so that all ways to wire them are one node."""

from collections.abc import Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node


class SourceBit(NamedTuple):
    source: Node | None
    """None for the constant 0, which is 1 when inverted."""
    position: int = 0
    inverted: bool = False

    def flipped(self, flip: bool = True) -> "SourceBit":
        return SourceBit(self.source, self.position, self.inverted != flip)


ZERO = SourceBit(None)
TRACED = frozenset({"literal", "not", "concat", "bit_slice", "zero_ext", "sign_ext", "reverse"})


def trace(node: Node, operands: Sequence[list[SourceBit]]) -> list[SourceBit]:
    """Return the wires of an op in `TRACED`, lowest first."""
    match node.op:
        case "literal":
            return [ZERO.flipped(bool(node.constant >> i & 1)) for i in range(node.width)]
        case "concat":
            return [wire for part in reversed(operands) for wire in part]
        case "not":
            return [wire.flipped() for wire in operands[0]]
        case "bit_slice":
            return operands[0][node.start : node.start + node.width]
        case "reverse":
            return operands[0][::-1]
    fill = operands[0][-1] if node.op == "sign_ext" else ZERO
    return operands[0] + [fill] * (node.width - len(operands[0]))


def follows(wire: SourceBit, last: SourceBit) -> bool:
    """Whether the two are neighbours in one slice or literal."""
    return wire.source is last.source and (
        wire.source is None or (wire.position - 1, wire.inverted) == last[1:]
    )


def assemble(wires: Sequence[SourceBit]) -> Node:
    parts, start = [], 0
    while start < len(wires):
        source, position, inverted = wires[start]
        end = start + 1
        while end < len(wires) and follows(wires[end], wires[end - 1]):
            end += 1
        width = end - start
        if source is None:
            part = b.literal(sum(it.inverted << i for i, it in enumerate(wires[start:end])), width)
        else:
            part = source if width == source.width else source[position : position + width]
            part = ~part if inverted else part
            while end < len(wires) and wires[end] == wires[end - 1]:
                end += 1
        parts.append(b.sign_ext(part, end - start) if end - start > width else part)
        start = end
    return parts[0] if len(parts) == 1 else b.concat(*parts[::-1])
