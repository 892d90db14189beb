"""Decides an equality that depends on few bits, by trying every value of them.

The kernel's solver does that too, for 8 bits and one value at a time. It cannot use this, which
would add numpy and the interpreter's lanes to the trusted code.
"""

import math
from collections.abc import Container

import numpy as np

from xopt.interp import lanes
from xopt.ir.node import Node, postorder
from xopt.ir.values import Value
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.forms import fixed_offset

_LANES = 4096
_WIDE = 20
"""How many times slower a value of over 64 bits is."""
Bit = tuple[Node, int]


def exhaust(
    left: Node, right: Node, opened: Container[Node], work: float = math.inf
) -> Verdict | None:
    """The nodes that are not `opened` are free. Returns None if it takes over `work` values."""
    windows: dict[Node, Bit] = {}  # the nodes that only read a free node, and from which bit
    for node in postorder([left, right], (), lambda it: it.operands if it in opened else ()):
        if node not in opened:
            windows[node] = node, 0
        elif node.op.endswith("mulp") or node.type.has_token:
            return None  # the interpreter picks one of many meanings
        elif (at := fixed_offset(node)) is not None and node.operands[0] in windows:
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
        given = {it: _gather(numbers, [places[bit] for bit in bits]) for it, bits in read.items()}
        values = lanes.Columns(given, count)
        for row in np.flatnonzero(values[left] != values[right])[:1]:
            return _refutation(places, start + int(row))
    return PROVED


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
