"""Turns the `if` and `case` statements of an `always` block into cells.

Each switch gives one `switch` cell for each run of bits that it assigns. The cell's input `0` is
the value after the first case, `1` after the second, and so on; `else` is the value from before.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from xopt.verilog.signals import (
    Cell,
    Chunk,
    Signal,
    Statement,
    Switch,
    Wire,
    constant,
    copy,
    part_of,
)

Values = dict[Chunk, Signal]


@dataclass
class _Open:
    """A switch whose `end` has not come yet."""

    switch: Switch
    place: str | None
    before: Values = field(default_factory=dict)
    assigned: list[Values] = field(default_factory=list)
    """What each case has assigned."""


def lower_process(name: str, statements: Iterable[Statement], wires: dict[str, Wire]) -> list[Cell]:
    """Return the process's cells, and add the wires between them to `wires`."""
    flat = list(_without_plain_blocks(statements))
    process = _Process(name, wires, flat)
    for keyword, signals, attributes in flat:
        match keyword:
            case "assign":
                process.assign(*signals)
            case "switch":
                switch = Switch(signals[0], "full_case" in attributes)
                process.open.append(_Open(switch, attributes.get("src")))
            case "case":
                process.next_case(signals)
            case "end":
                process.end_switch()
    return process.cells + [copy((run,), value, None) for run, value in process.values.items()]


def _without_plain_blocks(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Drop each `switch { }`. Its one case is always taken, and only puts statements in order."""
    real: list[bool] = []
    for statement in statements:
        if statement.keyword == "switch":
            real.append(bool(statement.signals[0]))
        if statement.keyword == "assign" or real[-1]:
            yield statement
        if statement.keyword == "end":
            real.pop()


class _Process:
    def __init__(self, name: str, wires: dict[str, Wire], statements: list[Statement]) -> None:
        self.name = name
        self.wires = wires
        self.cells: list[Cell] = []
        self.values: Values = {}
        self.open: list[_Open] = []
        edges: dict[str, set[int]] = defaultdict(set)
        for chunk in (c for it in statements if it.keyword == "assign" for c in it.signals[0]):
            edges[chunk.wire] |= {chunk.low, chunk.low + chunk.width}
        self.edges = {wire: sorted(found) for wire, found in edges.items()}

    def assign(self, target: Signal, source: Signal) -> None:
        offset = 0
        for chunk in target:
            edges = self.edges[chunk.wire]
            first, last = (bisect_left(edges, chunk.low + it) for it in (0, chunk.width))
            for low, high in pairwise(edges[first : last + 1]):
                run, value = Chunk(chunk.wire, low, high - low), part_of(source, offset, high - low)
                if run not in self.values and any(it.wire[0] == "\\" for it in value):
                    value = self._add(copy((), value, None, "earlier"), run.width)
                self._set(run, value)
                offset += run.width

    def next_case(self, labels: list[Signal]) -> None:
        innermost = self.open[-1]
        for run in innermost.assigned[-1] if innermost.assigned else ():
            self.values[run] = innermost.before[run]
        innermost.switch.cases.append(labels)
        innermost.assigned.append({})

    def end_switch(self) -> None:
        ended = self.open.pop()
        for run, before in ended.before.items():
            arms = {str(i): case.get(run, before) for i, case in enumerate(ended.assigned)}
            # A `full_case` promises a match, so the lack of one is no reason for a latch.
            promised = ended.switch.is_full and self.wires[run.wire].opens_latch
            arms["else"] = arms["0"] if promised else before
            cell = Cell("switch", self.name, ended.place, {}, arms, ended.switch)
            self.values[run] = before
            self._set(run, self._add(cell, run.width))

    def _set(self, run: Chunk, value: Signal) -> None:
        if self.open:
            innermost = self.open[-1]
            if run not in innermost.before:
                innermost.before[run] = self.values.get(run) or (constant("x" * run.width),)
            innermost.assigned[-1][run] = value
        self.values[run] = value

    def _add(self, cell: Cell, width: int) -> Signal:
        """Add the cell, with a new wire on its output."""
        name = f"{self.name}.{len(self.cells)}"
        self.wires[name] = Wire(width)
        cell.ports["Y"] = (Chunk(name, 0, width),)
        self.cells.append(cell)
        return cell.ports["Y"]
