"""Adders that need fewer bits than they have.

These rules rest while sums are rebuilt: synthesis merges a chain of adders only at one width.
"""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import resize, shifted, trailing_zeros

Nodes = tuple[Node, ...]


@rule("add|sub|neg(*xs)")
def narrow_sum(known: Query, node: Node, xs: Nodes) -> Node | None:
    """It needs only the bits of its largest value, or one more than its widest operand has."""
    width = known.hint(node).high.bit_length()
    if 0 < width < node.width and known.below(node, 1 << width):
        return resize(Node(node.op, [x[:width] for x in xs]), node.width)
    if node.op != "add" and (width := 1 + max(map(known.unsigned_width, xs))) < node.width:
        return resize(Node(node.op, [x[:width] for x in xs]), node.width, signed=True)
    known.reset()
    if (width := 1 + max(map(known.signed_width, xs))) < node.width:
        return resize(Node(node.op, [x[:width] for x in xs]), node.width, signed=True)
    return None


@rule("add|sub(x, y)")
def sum_of_shifted(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """Columns that are zero in both stay zero."""
    low = trailing_zeros(known.hint(x).maybe | known.hint(y).maybe)
    if low <= 0:
        return None
    known.assume(b.eq(x[:low] | y[:low], 0))
    return shifted(Node(node.op, [x[low:], y[low:]]), low)


@rule("neg(concat(x, 0))")
def negate_shifted(node: Node, x: Node) -> Node:
    """Trailing zeros stay."""
    return shifted(-x, node.width - x.width)
