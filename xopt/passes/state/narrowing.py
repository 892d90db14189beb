"""Keeps only the bits of state that are observed, and that no other bit or constant stands for."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.storage import Cell
from xopt.ir.types import bits
from xopt.ir.values import mask
from xopt.proof.transcript import Recoding
from xopt.rewriting.invariants import Invariant, piece


def value_of(cell: Cell) -> Node:
    """Return the node that stands for the cell, in what the kernel is told of state."""
    return Node("param", (), (cell.name,), cell.initial.type)


def without_dead_bits(cells: Sequence[Cell], live: Mapping[Cell, int]) -> dict[str, Recoding]:
    """What was dead reads as zero."""
    recodings = {}
    for cell in cells:
        if cell not in live or live[cell] != mask(cell.initial.type.width):
            kept = live.get(cell, 0)
            recodings[cell.name] = Recoding(_parts(cell, kept), _padded(cell, kept))
    return recodings


def without_known_bits(cells: Sequence[Cell], invariant: Invariant) -> dict[str, Recoding]:
    """Only the invariant's leaders are stored. The result is empty if there are no others."""
    if not invariant.leaders:
        return {}
    owner = {cell.reads[0]: cell for cell in cells}
    kept = {word: mask(word.width) for word in owner}
    for word, bit in invariant.leaders:
        kept[word] &= 0 if bit is None else ~(1 << bit)

    def source(leader: Node, low: int, high: int) -> Node:
        start = (kept[leader] & mask(low)).bit_count()
        return piece(_narrowed(owner[leader], kept[leader]), start, start + high - low)

    return {
        cell.name: Recoding(_parts(cell, kept[word]), invariant.rebuilt(word, source))
        for word, cell in owner.items()
    }


def _runs(kept: int, width: int) -> list[tuple[bool, int, int]]:
    """Return whether each run of bits is kept, its start and its end, lowest first."""
    runs = ((keep, list(run)) for keep, run in groupby(range(width), lambda i: bool(kept >> i & 1)))
    return [(keep, run[0], run[-1] + 1) for keep, run in runs]


def _parts(cell: Cell, kept: int) -> dict[str, Node]:
    value = value_of(cell)
    if kept in (0, mask(value.width)):
        return {cell.name: value} if kept else {}
    runs = [value[low:high] for keep, low, high in reversed(_runs(kept, value.width)) if keep]
    return {cell.name: b.concat(*runs)}


def _narrowed(cell: Cell, kept: int) -> Node:
    """Return the node that stands for the new cell."""
    is_whole = kept == mask(cell.initial.type.width)
    return value_of(cell) if is_whole else Node("param", (), (cell.name,), bits(kept.bit_count()))


def _padded(cell: Cell, kept: int) -> Node:
    if not kept:
        return b.flat_literal(0, cell.initial.type)
    stored, parts = _narrowed(cell, kept), []
    for keep, low, high in _runs(kept, cell.initial.type.width):
        start = (kept & mask(low)).bit_count()
        parts.append(stored[start:][: high - low] if keep else b.literal(0, high - low))
    return b.concat(*parts[::-1])
