"""A select against zero is a row of gates, which the logic under it can often absorb."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.forms import is_bits, spread
from xopt.passes.search import Search
from xopt.proof.kernel import Step

_DEPTH = 4
_ZERO_FROM_ALL = ("concat", "sign_ext", "reverse", "or", "xor")
_ZERO_FROM_FIRST = ("shll", "shrl", "shra", "dynamic_bit_slice")


def sink_masks(search: Search) -> None:
    for node in reversed(search.ledger.nodes):
        if is_bits(node) and search.ledger.is_live(node) and (found := _mask(node)):
            opened: list[Node] = []
            new = _masked(search, *found, opened, _DEPTH)
            if opened:
                search.take_best([[Step("sink_mask", node, new, opened)]])


def _mask(node: Node) -> tuple[Node, Node] | None:
    """Return the value that a node lets through, and when."""
    if node.op == "one_hot_sel" and len(node.operands) == 2:
        return node.operands[1], node.operands[0]
    if node.op == "sel" and node.operands[0].width == 1:
        selector, off, on = node.operands
        return (on, selector) if off.value == 0 else (off, ~selector) if on.value == 0 else None
    return None


def _masked(search: Search, node: Node, enable: Node, opened: list[Node], depth: int) -> Node:
    def inner(operand: Node) -> Node:
        return _masked(search, operand, enable, opened, depth - 1)

    op, operands, ledger = node.op, node.operands, search.ledger
    new = None
    if depth and ledger.is_live(node) and not ledger.is_shared(node):
        if op in _ZERO_FROM_ALL:
            new = node.copy(tuple(map(inner, operands)))
        elif op in _ZERO_FROM_FIRST:
            new = node.copy((inner(operands[0]), operands[1]))
        elif op == "one_hot_sel":
            new = b.one_hot_sel(operands[0] & spread(enable, operands[0].width), operands[1:])
        elif op == "sel" and operands[0].width == 1:
            new = b.one_hot_sel(b.concat(enable & operands[0], enable & ~operands[0]), operands[1:])
    if new is None:
        return b.one_hot_sel(enable, [node])
    opened.append(node)
    return new
