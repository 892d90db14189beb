"""The bits of state that nothing outside can ever observe."""

from collections.abc import Iterator, Sequence

from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.ir.storage import READS, WRITES, Cell, roots_of
from xopt.ir.types import BitsType
from xopt.ir.values import mask
from xopt.passes.shapes import CARRYING

_IN_COLUMNS = frozenset({"identity", "not", "and", "or", "xor", "nand", "nor", "zero_ext"})
Live = dict[Cell, int]
"""The mask of the bits that matter, for each cell that matters at all."""


def live_bits(entity: Entity, cells: Sequence[Cell], *, by_bit: bool) -> tuple[Live, set[Node]]:
    """Follow what the outputs need back through the logic, and through the writes of state.

    Also return the nodes whose values may change once the other bits read as zero.
    """
    observed = [node for node in roots_of(entity) if node.op not in READS + WRITES]
    owner = {read: cell for cell in cells for read in cell.reads}
    demand = {node: mask(node.width) for node in observed}
    pending, live = list(observed), Live()
    while pending:
        node = pending.pop()
        wanted = list(_operands(node, demand[node]) if by_bit else _whole(node.operands))
        if cell := owner.get(node):
            divisible = isinstance(node.type, BitsType) and not cell.conditional
            live[cell] = live.get(cell, 0) | (demand[node] if divisible else mask(node.width))
            wanted += _whole(cell.reads * cell.conditional)
            for write in cell.writes:
                wanted += [(write.operands[0], live[cell]), *_whole(write.operands[1:])]
        for operand, bits in wanted:
            bits &= mask(operand.width)
            if (bits or not operand.width) and demand.get(operand) != demand.get(operand, 0) | bits:
                demand[operand] = demand.get(operand, 0) | bits
                pending.append(operand)
    changing: set[Node] = set()
    for node in (it for it in entity.nodes if demand.get(it) != mask(it.width)):
        is_cut = node in owner and live.get(owner[node]) != mask(node.width)
        if is_cut or not changing.isdisjoint(node.operands):
            changing.add(node)
    return live, changing


def _whole(nodes: Sequence[Node]) -> Iterator[tuple[Node, int]]:
    return ((node, -1) for node in nodes)


def _operands(node: Node, bits: int) -> Iterator[tuple[Node, int]]:
    """Yield each operand, with the mask of its bits on which these bits of the node depend."""
    op, operands = node.op, node.operands
    if op in _IN_COLUMNS or op in CARRYING:
        bits = bits if op in _IN_COLUMNS else mask(bits.bit_length())
        if op == "and" and operands[-1].value is not None:
            bits &= operands[-1].value
        yield from ((operand, bits) for operand in operands)
    elif op in SELECTS and isinstance(node.type, BitsType):
        yield from ((operand, bits if i else -1) for i, operand in enumerate(operands))
    elif op == "bit_slice":
        yield operands[0], bits << node.start
    elif op == "concat":
        for operand in reversed(operands):
            yield operand, bits
            bits >>= operand.width
    else:
        yield from _whole(operands)
