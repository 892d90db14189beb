"""The parts of a Yosys netlist: wires, signals made of their bits, and the cells between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple


class Wire(NamedTuple):
    width: int
    direction: str | None = None
    initial: str | None = None
    """Its bits at power-up, lowest first."""
    place: str | None = None
    opens_latch: bool = False


class Chunk(NamedTuple):
    """Some adjacent bits of a wire. A constant is a wire named by its bits, as in `'10x`."""

    wire: str
    low: int
    width: int

    @property
    def bits(self) -> str | None:
        """A constant's bits, lowest first: `0`, `1`, `x`, `z`, or `-` for a `casez` wildcard."""
        return self.wire[1 + self.low : 1 + self.low + self.width] if self.wire[0] == "'" else None


Signal = tuple[Chunk, ...]
"""A concatenation, lowest bits first."""


def constant(bits: str) -> Chunk:
    return Chunk("'" + bits, 0, len(bits))


def constant_bits(signal: Signal) -> str | None:
    parts = [chunk.bits for chunk in signal]
    return None if None in parts else "".join(filter(None, parts))


def number(bits: str, ones: str = "1") -> int:
    """Return the number that has a 1 wherever these bits, lowest first, hold one of `ones`."""
    table = {ord(it): "1" if it in ones else "0" for it in "01xz-m"}
    return int(bits.translate(table)[::-1] or "0", 2)


def width_of(signal: Signal) -> int:
    return signal[0].width if len(signal) == 1 else sum(chunk.width for chunk in signal)


def part_of(signal: Signal, low: int, width: int) -> Signal:
    chunks = []
    for chunk in signal:
        start, end = max(low, 0), min(low + width, chunk.width)
        if start < end:
            chunks.append(Chunk(chunk.wire, chunk.low + start, end - start))
        low -= chunk.width
    return tuple(chunks)


class Statement(NamedTuple):
    """A line of a process: `assign`, `switch`, `case` or `end`."""

    keyword: str
    signals: list[Signal]
    attributes: dict[str, str]


@dataclass(eq=False)
class Switch:
    """An `if` or a `case`. The first case with a label that matches the selector is taken."""

    selector: Signal
    is_full: bool = False
    """Whether `unique`, `priority` or `full_case` promises that a case matches."""
    cases: list[list[Signal]] = field(default_factory=list)
    """The labels of each case. The default has none."""


@dataclass(eq=False, slots=True)
class Cell:
    """One of Yosys's cells, a black box, or a `switch` that chooses among its inputs."""

    type: str
    name: str
    place: str | None
    parameters: dict[str, str] = field(default_factory=dict)
    ports: dict[str, Signal] = field(default_factory=dict)
    switch: Switch | None = None

    def flag(self, parameter: str) -> bool:
        return self.parameters.get(parameter, "0").endswith("1")


def copy(target: Signal, source: Signal, place: str | None, kind: str = "$buf") -> Cell:
    return Cell(kind, "$copy", place, ports={"A": source, "Y": target})
