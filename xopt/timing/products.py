"""A product for an FPGA as a sum of smaller ones: DSP tiles, halves, or rows of gates."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xopt.analysis.families import Dsp
from xopt.circuits.netlist import choose
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.timing.library import Library

PRODUCTS = ("umul", "smul")
_FEW_ROWS = 4


class Split(NamedTuple):
    new: Node
    opened: Sequence[Node]
    """The extensions of the factors, which the proof has to see through."""


class _Number(NamedTuple):
    """The value of some bits, times 2**shift."""

    bits: Node
    signed: bool
    shift: int = 0
    is_negated: bool = False

    def plain(self) -> "_Number":
        if not self.is_negated:
            return self
        return _Number(-self.resized(self.bits.width + 1), True, self.shift)

    def resized(self, width: int) -> Node:
        if width <= self.bits.width:
            return _slice(self.bits, 0, width)
        return (b.sign_ext if self.signed else b.zero_ext)(self.bits, width)

    def width(self, signed: bool) -> int:
        """Return the bits that it takes among signed numbers, or among unsigned ones."""
        return self.bits.width + (signed and not self.signed)

    def pieces(self, cuts: Sequence[int]) -> Iterator["_Number"]:
        for low, high in pairwise([*cuts, self.bits.width]):
            is_signed = self.signed and high == self.bits.width
            yield _Number(_slice(self.bits, low, high), is_signed, self.shift + low)


def fits_one_dsp(node: Node, library: Library) -> bool:
    cuts = _tiles(node, library) if node.op in PRODUCTS else None
    return cuts is not None and len(cuts[0]) == len(cuts[1]) == 1


def split_product(node: Node, library: Library) -> Split | None:
    """Cut a product at the edges of its DSP blocks, or halve it if it is in LUTs anyway."""
    if cuts := _tiles(node, library):
        assert library.family
        return None if fits_one_dsp(node, library) else _by_parts(node, *cuts, library.family.dsp)
    rows = _factors(node)[1].bits.width
    if rows > _FEW_ROWS:
        return _by_parts(node, [0], [0, rows // 2])
    return in_rows(node) if rows > 1 else None


def in_rows(node: Node) -> Split:
    """Synthesis puts even a narrow `*` in a DSP block, so a product in LUTs must have none."""
    return _by_parts(node, [0], range(_factors(node)[1].bits.width))


def _tiles(node: Node, library: Library) -> tuple[range, range] | None:
    dsp = library.family and library.family.dsp
    x, y = (it.bits.width for it in _factors(node)[:2])
    if dsp and dsp.takes(x, y, node.width):
        return dsp.cuts(x, y, signed=node.op == "smul")
    return None


def _factors(node: Node) -> tuple[_Number, _Number, list[Node]]:
    """Return the wider factor and the narrower, without their extensions, and those extensions."""
    found, opened = [], []
    for bits in node.operands:
        signed = node.op == "smul"
        while bits.operands and bits.width > 1:
            is_padded = (
                bits.op == "concat" and len(bits.operands) == 2 and bits.operands[0].value == 0
            )
            if not (is_padded or bits.op == "zero_ext" or (bits.op == "sign_ext" and signed)):
                break
            opened.append(bits)
            signed &= bits.op == "sign_ext" or bits.operands[-1].width == bits.width
            bits = bits.operands[-1]
        found.append(_Number(_slice(bits, 0, min(bits.width, node.width)), signed))
    y, x = sorted(found, key=lambda it: it.bits.width)
    return x, y, opened


def _slice(x: Node, low: int, high: int) -> Node:
    if x.value is not None:
        return b.literal(x.value >> low & (1 << high - low) - 1, high - low)
    return x if high - low == x.width else x[low:high]


def _by_parts(
    node: Node, x_cuts: Sequence[int], y_cuts: Sequence[int], dsp: Dsp | None = None
) -> Split:
    x, y, opened = _factors(node)
    terms = [
        _product(one, other, node.width - one.shift - other.shift, dsp)
        for one in x.pieces(x_cuts)
        for other in y.pieces(y_cuts)
        if one.shift + other.shift < node.width and 0 not in (one.bits.value, other.bits.value)
    ]
    terms.sort(key=lambda it: it.shift)
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        terms = [*(_sum(*it, node.width) for it in pairs), *terms[len(terms) // 2 * 2 :]]
    if not terms:
        return Split(b.literal(0, node.width), opened)
    total = terms[0].plain().resized(node.width - terms[0].shift)
    return Split(b.concat(total, b.literal(0, terms[0].shift)) if terms[0].shift else total, opened)


def _product(x: _Number, y: _Number, room: int, dsp: Dsp | None) -> _Number:
    """Only the lowest `room` bits are wanted."""
    shift, signed = x.shift + y.shift, x.signed or y.signed
    width = min(x.bits.width + y.bits.width, room)
    if y.bits.width == 1:
        row = x.resized(min(x.bits.width, room))
        return _Number(choose(y.bits, row, b.literal(0, row.width)), x.signed, shift, y.signed)
    widths = x.width(signed), y.width(signed)
    if dsp and x.signed != y.signed and max(map(len, dsp.cuts(*widths, signed=True))) > 1:
        # There is no room for a zero on top of the unsigned factor, so the sign gets its own row.
        x, y = (x, y) if x.signed else (y, x)
        rest, sign = x.pieces([0, x.bits.width - 1])
        low = _product(rest, y, room, dsp)
        if room < x.bits.width:
            return low
        return _sum(low, _product(y, sign, room - rest.bits.width, dsp), shift + room)
    multiply = b.smul if signed else b.umul
    return _Number(multiply(x.resized(widths[0]), y.resized(widths[1]), width), signed, shift)


def _sum(low: _Number, high: _Number, limit: int) -> _Number:
    """The bits of `low` that lie below `high` pass the adder by. Only `limit` bits are wanted."""
    low = low.plain()
    apart, signed = high.shift - low.shift, low.signed or high.signed
    whole = low._replace(bits=low.resized(max(low.bits.width, apart + 1)))
    upper = whole._replace(bits=_slice(whole.bits, apart, whole.bits.width))
    width = min(max(upper.width(signed), high.width(signed)) + 1, limit - high.shift)
    total = Node("sub" if high.is_negated else "add", [upper.resized(width), high.resized(width)])
    bits = b.concat(total, _slice(whole.bits, 0, apart)) if apart else total
    return _Number(bits, signed or high.is_negated, low.shift)
