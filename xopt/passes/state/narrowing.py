"""Keeps only the bits of state that are observed, and that no other bit or constant stands for."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.storage import Cell, Part, Recoding, unchanged
from xopt.ir.types import bits
from xopt.ir.values import Value, mask
from xopt.proof.induction import Invariant, piece

Reads = Mapping[str, Node]


def without_dead_bits(cells: Sequence[Cell], live: Mapping[Cell, int]) -> dict[Cell, Recoding]:
    """What was dead reads as zero."""
    recodings = {}
    for cell in cells:
        if cell not in live:
            recodings[cell] = Recoding([], partial(_zero, cell))
        elif live[cell] != mask(cell.initial.type.width):
            recodings[cell] = Recoding(_parts(cell, live[cell]), partial(_spread, cell, live[cell]))
    return recodings


def without_known_bits(cells: Sequence[Cell], invariant: Invariant) -> dict[Cell, Recoding]:
    """Only the invariant's leaders are stored. The result is empty if there are no others."""
    if not invariant.leaders:
        return {}
    owner = {cell.reads[0]: cell for cell in cells}
    kept = {word: mask(word.width) for word in owner}
    for word, bit in invariant.leaders:
        kept[word] &= 0 if bit is None else ~(1 << bit)

    def decode(word: Node, reads: Reads) -> Node:
        def source(leader: Node, low: int, high: int) -> Node:
            start = (kept[leader] & mask(low)).bit_count()
            return piece(reads[owner[leader].name], start, start + high - low)

        return invariant.rebuilt(word, source)

    return {
        cell: Recoding(_parts(cell, kept[word]), partial(decode, word))
        for word, cell in owner.items()
    }


def _runs(kept: int, width: int) -> list[tuple[bool, int, int]]:
    """Return whether each run of bits is kept, its start and its end, lowest first."""
    runs = ((keep, list(run)) for keep, run in groupby(range(width), lambda i: bool(kept >> i & 1)))
    return [(keep, run[0], run[-1] + 1) for keep, run in runs]


def _parts(cell: Cell, kept: int) -> Sequence[Part]:
    width = cell.initial.type.width
    if kept in (0, mask(width)):
        return unchanged(cell).parts if kept else []
    runs = [(low, high) for keep, low, high in reversed(_runs(kept, width)) if keep]
    initial = 0
    for low, high in runs:
        initial = initial << high - low | cell.initial.bits >> low & mask(high - low)

    def encode(value: Node) -> Node:
        return b.concat(*[value[low:high] for low, high in runs])

    return [Part(cell.name, Value(bits(kept.bit_count()), initial), encode)]


def _zero(cell: Cell, _: Reads) -> Node:
    return b.flat_literal(0, cell.initial.type)


def _spread(cell: Cell, kept: int, reads: Reads) -> Node:
    parts = []
    for keep, low, high in _runs(kept, cell.initial.type.width):
        start = (kept & mask(low)).bit_count()
        parts.append(reads[cell.name][start:][: high - low] if keep else b.literal(0, high - low))
    return b.concat(*parts[::-1])
