"""Adders that need fewer bits than they have.

These rules rest while sums are rebuilt: synthesis merges a chain of adders only at one width.
"""

from xopt.ir.node import Node
from xopt.passes.engine import rule
from xopt.passes.forms import resize, shifted
from xopt.passes.query import Query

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


@rule("neg(concat(x, 0))")
def negate_shifted(node: Node, x: Node) -> Node:
    """Trailing zeros stay."""
    return shifted(-x, node.width - x.width)
