"""Each op computes only the bits that are read.

before:  y = (a * b)[7:0]
after:   y = a[7:0] * b[7:0], in 8 bits
"""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.passes.search import Search
from xopt.passes.shapes import CARRYING
from xopt.rewriting.forms import is_bits, parts_of, resize, sliced
from xopt.rewriting.step import Step

_IN_COLUMNS = SELECTS | {"and", "or", "xor", "not"}
_FROM_BELOW = CARRYING | {"shll", "decode"}


def narrow_to_demand(search: Search) -> None:
    """Walk from the outputs down, noting which nodes are read whole and which in slices."""
    slices: dict[Node, list[Node]] = {}
    whole = set(search.priced.roots)

    def read(node: Node) -> None:
        """Note what a node, old or new, reads of the design."""
        for operand in node.operands:
            if operand not in search.members:
                read(operand)
            elif node.op == "bit_slice" and node.width < operand.width:
                slices.setdefault(operand, []).append(node)
            else:
                whole.add(operand)

    for node in reversed(search.priced.nodes):
        readers = slices.get(node, ())
        found = None
        if readers and node not in whole and is_bits(node):
            low = min(it.start for it in readers)
            found = narrowed(node, low, max(it.start + it.width for it in readers))
        if found:
            low, new = found
            steps = [
                Step("narrow", it, new[it.start - low :][: it.width], [node]) for it in readers
            ]
            if search.edit.submit(steps):
                search.changed = True
                read(new)
                continue
        read(node)


def narrowed(node: Node, low: int, high: int) -> tuple[int, Node] | None:
    """Return a node that holds those bits of this one, and the position of its lowest bit."""
    op, operands = node.op, node.operands
    if op in _FROM_BELOW:
        low = 0
    if high - low == node.width:
        return None
    if op in _IN_COLUMNS:
        return low, sliced(node, low, high)
    if op == "decode":
        return 0, b.decode(operands[0], high)
    if op == "shll":
        return 0, b.shll(operands[0][:high], operands[1])
    if op in _FROM_BELOW:
        return 0, Node(op, [it[:high] for it in operands], (), node[:high].type)
    if op in ("shrl", "dynamic_bit_slice"):
        return low, b.dynamic_bit_slice(operands[0][low:], operands[1], high - low)
    if op == "bit_slice":
        return low, b.identity(operands[0][node.start + low : node.start + high])
    if op == "sign_ext":
        start = min(low, operands[0].width - 1)
        return low, b.identity(resize(operands[0][start:high], high - low, signed=True))
    if op == "concat":
        pieces = [
            part[max(low - at, 0) : high - at]
            for at, part in parts_of(node)
            if at < high and low < at + part.width
        ]
        return low, b.concat(*pieces[::-1])
    return None
