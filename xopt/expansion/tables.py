"""Constant tables. Each is defined once, however often it is read."""

from collections.abc import Sequence

from xopt.circuits.netlist import choose
from xopt.expansion.core import Core
from xopt.expansion.parts import and_or, case, resized
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import array_of, bits
from xopt.ir.values import unpack

_ROW = 16
LONGEST_CASE = 7
"""Of a longer `case` of constants Yosys makes a tree of multiplexers, which is a third larger."""


def address_of(index: Node, size: int) -> Node:
    """Return an index, limited to the last element, in just the bits that address the array."""
    width = (size - 1).bit_length()
    if size >> index.width:
        return resized(index, width)
    is_past = b.or_reduce(index[width:]) if size == 1 << width else b.uge(index, size)
    return choose(is_past, b.literal(size - 1, width), index[:width])


def look_up(core: Core, table: Node, width: int, index: Node) -> Node:
    """For an FPGA, a table is a memory. A chip's memory has no initial contents, so it is logic."""
    type_ = array_of(bits(width), table.width // width)
    if core.target == "fpga" and type_.size > _ROW:
        if (table, width) not in core.tables:
            core.tables[table, width] = core.add(b.flat_literal(table.constant, type_))
            core.names[core.tables[table, width]] = core.names.get(table, "lookup")
        return b.array_index(core.tables[table, width], address_of(index, type_.size))

    def body(index: Node) -> Node:
        entries = [b.literal(it, width) for it in unpack(type_, table.constant)]
        return (case if type_.size <= LONGEST_CASE else _by_rows)(core, index, entries)

    address = address_of(index, 1 << (type_.size - 1).bit_length())
    name = core.names.get(table, "lookup")
    return core.call(name, "", body, {"index": address}, key=(table, width))


def _by_rows(core: Core, index: Node, entries: Sequence[Node]) -> Node:
    """Look in each row by the low bits, and then pick the row: the rows share their decoder."""
    column = index[: (_ROW - 1).bit_length()]
    entries = [*entries, *[entries[-1]] * (-len(entries) % (1 << column.width))]
    rows = [
        core.named(f"row{start // _ROW}", _in_row(core, column, entries[start : start + _ROW]))
        for start in range(0, len(entries), _ROW)
    ]
    return case(core, index[column.width :], [*rows, entries[-1]])


def _in_row(core: Core, column: Node, entries: Sequence[Node]) -> Node:
    def body(index: Node, *entries: Node) -> Node:
        return and_or([b.eq(index, i) for i in range(len(entries))], entries)

    purpose = "Picks from a row of a table, in a form that synthesizes smaller than a `case`."
    arguments = {"index": column} | {f"e{i}": entry for i, entry in enumerate(entries)}
    return core.call(f"entry{len(entries)}x{entries[0].width}", purpose, body, arguments)
