"""Decides an equality that depends on few bits, by trying every value of them."""

from collections.abc import Container

import numpy as np

from xopt.interp import lanes
from xopt.ir.node import Node, postorder
from xopt.ir.types import TupleType
from xopt.ir.values import Value
from xopt.proof.verdict import PROVED, Verdict

_LANES = 4096
_WIDE = 20
"""How many times slower a value of over 64 bits is."""
Bit = tuple[Node, int]


def exhaust(left: Node, right: Node, opened: Container[Node], work: int) -> Verdict | None:
    """The nodes that are not `opened` are free. Returns None if it takes over `work` values."""
    windows: dict[Node, Bit] = {}  # the nodes that only read a free node, and from which bit
    for node in postorder([left, right], (), lambda it: it.operands if it in opened else ()):
        if node not in opened:
            windows[node] = node, 0
        elif node.op.endswith("mulp") or node.type.has_token:
            return None  # the interpreter picks one of many meanings
        elif node.operands and node.operands[0] in windows and (at := _offset(node)) is not None:
            free, start = windows[node.operands[0]]
            windows[node] = free, start + at
    nodes = postorder([left, right], (), lambda it: () if it in windows else it.operands)
    inputs = [node for node in nodes if node in windows]
    if any(node.width > 64 or node.type.has_token for node in inputs):
        return None
    read = {
        node: [(windows[node][0], windows[node][1] + i) for i in range(node.width)]
        for node in inputs
    }
    places = {
        bit: i for i, bit in enumerate(dict.fromkeys(it for bits in read.values() for it in bits))
    }
    if sum(_WIDE if node.width > 64 else 1 for node in nodes) << len(places) > work:
        return None
    count = min(1 << len(places), _LANES)
    for start in range(0, 1 << len(places), count):
        numbers = np.arange(start, start + count, dtype=np.uint64)
        values: dict[Node, lanes.Lanes] = {}
        for node in nodes:
            if node in read:
                values[node] = _gather(numbers, [places[bit] for bit in read[node]])
            else:
                values[node] = lanes.evaluate(node, [values[it] for it in node.operands], count)
        for row in np.flatnonzero(values[left] != values[right])[:1]:
            return _refutation(places, start + int(row))
    return PROVED


def _offset(node: Node) -> int | None:
    """Return the bit of its operand at which a fixed slice or element starts."""
    source = node.operands[0].type
    if node.op == "bit_slice":
        return node.start
    if node.op == "tuple_index" and isinstance(source, TupleType):
        return source.offsets[node.index]
    if node.op == "array_index" and len(node.operands) == 2 and node.operands[1].op == "literal":
        return min(node.operands[1].constant, len(source.elements) - 1) * node.width
    return None


def _gather(numbers: lanes.Lanes, places: list[int]) -> lanes.Lanes:
    value = np.zeros_like(numbers)
    for i, place in enumerate(places):
        value |= (numbers >> place & 1) << i
    return value


def _refutation(places: dict[Bit, int], number: int) -> Verdict:
    found: dict[Node, int] = {}
    for (node, position), place in places.items():
        found[node] = found.get(node, 0) | (number >> place & 1) << position
    return Verdict("refuted", {node: Value(node.type, bits) for node, bits in found.items()})
