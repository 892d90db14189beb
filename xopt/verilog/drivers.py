"""Which cell drives each bit of each wire."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from xopt.verilog.signals import Cell, Chunk, Signal, part_of

COPIES = ("$buf", "earlier")


class Part(NamedTuple):
    """Some adjacent bits of a cell's output. With no cell, they are undriven."""

    cell: Cell | None
    low: int
    width: int


class _Driven(NamedTuple):
    low: int
    part: Part


class Drivers:
    def __init__(self, outputs: list[tuple[Cell, Signal]]) -> None:
        self._driven: dict[str, list[_Driven]] = defaultdict(list)
        for cell, signal in outputs:
            offset = 0
            for wire, low, width in signal:
                self._driven[wire].append(_Driven(low, Part(cell, offset, width)))
                offset += width
        for runs in self._driven.values():
            runs.sort(key=lambda run: run.low)
        self.conflicts = {
            wire: upper.part.cell
            for wire, runs in self._driven.items()
            for lower, upper in pairwise(runs)
            if lower.low + lower.part.width > upper.low
        }
        """Each wire that has two drivers for one bit, with the second of them."""

    def of(self, chunk: Chunk) -> Iterator[Part]:
        """Yield what drives the chunk, lowest bits first."""
        runs = self._driven.get(chunk.wire, [])
        if len(runs) == 1 and (runs[0].low, runs[0].part.width) == (chunk.low, chunk.width):
            yield runs[0].part  # the usual case: a wire with one driver, read as a whole
            return
        position, end = chunk.low, chunk.low + chunk.width
        first = max(bisect_right(runs, position, key=lambda run: run.low) - 1, 0)
        for low, (cell, offset, width) in (runs[i] for i in range(first, len(runs))):
            if low >= end:
                break
            if low > position:
                yield Part(None, 0, low - position)
                position = low
            if (taken := min(end, low + width) - position) > 0:
                yield Part(cell, offset + position - low, taken)
                position += taken
        if position < end:
            yield Part(None, 0, end - position)

    def is_own_value(self, chunk: Chunk, earlier: Cell) -> bool:
        """Whether a variable's value from before an `if` or `case` is that statement's own result.

        That is so when a combinational block does not assign it first. If the old value can get
        through, the variable is a latch.
        """
        pending, seen = [chunk._replace(width=1)], set[Chunk]()
        while pending:
            cell, low, _ = next(self.of(pending.pop()))
            if cell is earlier:
                return True
            if cell and (cell.switch or cell.type in COPIES):
                bits = {part_of(it, low, 1)[0] for port, it in cell.ports.items() if port != "Y"}
                pending += [bit for bit in bits - seen if bit.wire[0] == "$"]
                seen |= bits
        return False
