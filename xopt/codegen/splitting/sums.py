"""Sums and products as a tree of carry-save adders, and one adder as a prefix network."""

import heapq
from collections.abc import Callable, Mapping
from itertools import count
from typing import NamedTuple

from xopt.analysis.transfer import Analysis
from xopt.ir import builder as b
from xopt.ir import types
from xopt.ir.node import Node
from xopt.ir.values import mask

SUMS = frozenset({"add", "sub", "neg", "umul", "smul"})


class _Row(NamedTuple):
    ready: int
    shift: int
    serial: int
    bits: Node

    def within(self, low: int, high: int) -> Node:
        pad = [b.literal(0, n) for n in (high - self.shift - self.bits.width, self.shift - low)]
        parts = [it for it in (pad[0], self.bits, pad[1]) if it.width]
        return b.concat(*parts) if parts[1:] else self.bits


class CarrySave:
    """The rows of a sum, counting through the sums and products that only it uses."""

    def __init__(
        self,
        root: Node,
        facts: Analysis,
        ready: Mapping[Node, int],
        private: Callable[[Node], bool],
        delay: int,
    ) -> None:
        self.width, self.facts, self.ready, self.delay = root.width, facts, ready, delay
        self.rows: list[_Row] = []
        self.constant = 0
        self.absorbed: list[Node] = []
        self.wiring: list[Node] = []
        """The shifts and extensions that it has looked through."""
        self._serials = count()
        pending = [(root, 0, 1)]
        while pending:  # each of these reaches the top of the sum, so its overflow is the sum's
            node, shift, sign = pending.pop()
            operands, is_open = node.operands, node is root or private(node)
            if node.op == "concat" and is_open and len(operands) == 2 and operands[1].value == 0:
                self.wiring.append(node)
                pending.append((operands[0], shift + operands[1].width, sign))
            elif node.op not in SUMS or not is_open:
                self._add_operand(node, shift, sign)
            else:
                self.absorbed.append(node)
                signs = {"add": (sign, sign), "sub": (sign, -sign), "neg": (-sign,)}.get(node.op)
                if signs:
                    pending += [(it, shift, its) for it, its in zip(operands, signs, strict=True)]
                else:
                    self._add_product(node, shift, sign)

    def _add_operand(self, node: Node, shift: int, sign: int) -> None:
        if node.value is not None:
            self.constant += sign * node.value << shift
        else:
            extended = node.op == "sign_ext"
            self.wiring += [node] * extended
            self._add(
                node.operands[0] if extended else node,
                shift,
                sign,
                self.ready.get(node, 0),
                signed=extended,
            )

    def _add_product(self, node: Node, shift: int, sign: int) -> None:
        x, y = sorted(node.operands, key=lambda it: -self.facts(it).unknown.bit_count())
        signed, ready = node.op == "smul", max(self.ready.get(it, 0) for it in (x, y))
        for i in (i for i in range(min(y.width, node.width)) if self.facts(y).maybe >> i & 1):
            row = x if y.value or not x.width else x & b.sign_ext(y[i], x.width)
            self._add(
                row, shift + i, -sign if signed and i == y.width - 1 else sign, ready, signed=signed
            )

    def _add(self, bits: Node, shift: int, sign: int, ready: int, *, signed: bool = False) -> None:
        """A sign bit is inverted, and so is a row that is subtracted. The constant makes up."""
        if signed and 0 < bits.width < self.width - shift:
            self.constant -= sign << bits.width - 1 << shift
            bits = b.concat(~bits[-1], bits[:-1])
        maybe = self.facts(bits).maybe & mask(self.width - shift)
        if not maybe:
            return
        low, high = (maybe & -maybe).bit_length() - 1, maybe.bit_length()
        bits, shift = bits[low:high] if high - low < bits.width else bits, shift + low
        if sign < 0:
            self.constant -= mask(bits.width) << shift
            bits = ~bits
        heapq.heappush(self.rows, _Row(ready, shift, next(self._serials), bits))

    def total(self) -> Node:
        """The rows that are ready first are compressed first."""
        self._add(b.flat_literal(self.constant, types.bits(self.width)), 0, 1, 0)
        while len(self.rows) > 2:
            rows = [heapq.heappop(self.rows) for _ in range(3)]
            low, high = min(it.shift for it in rows), max(it.shift + it.bits.width for it in rows)
            x, y, z = (row.within(low, high) for row in rows)
            half, ready = x ^ y, rows[2].ready + self.delay
            # With `z` first, the proof expands `half` before it, and stays small.
            self._add(z ^ half, low, 1, ready)
            self._add(z & half | x & y, low + 1, 1, ready)
        first, *second = [row.within(0, self.width) for row in self.rows] or [
            b.literal(0, self.width)
        ]
        return first + second[0] if second else first


def prefix_adder(node: Node) -> Node:
    """Return an `add`, `sub` or `neg` as Sklansky's network."""
    width, borrows = node.width, node.op != "add"
    x, y = (b.literal(0, width), *node.operands)[-2:]
    y = ~y if borrows else y
    half = x ^ y
    # Bit i of these is about the carry into column i.
    carries = b.concat((x & y)[:-1], b.literal(borrows, 1))
    passes = b.concat(half[:-1], b.literal(0, 1))
    for span in (1 << level for level in range((width - 1).bit_length())):
        carries |= passes & _spread(carries, span, 0)
        passes &= _spread(passes, span, -1)
    return half ^ carries


def _spread(x: Node, span: int, idle: int) -> Node:
    """Fill each odd block of `span` bits with the bit below it, and each even one with `idle`."""
    blocks = [(start, min(span, x.width - start)) for start in range(0, x.width, span)]
    parts = [b.sign_ext(x[at - 1], n) if at & span else b.literal(idle, n) for at, n in blocks]
    return b.concat(*parts[::-1])
