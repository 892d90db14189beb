"""Works out what logic becomes once some of its inputs are tied to constants."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.ir.scalar import evaluate
from xopt.ir.values import mask


def folded(node: Node) -> Node:
    """A `change` for `transform`: return the literal or the mux input that the node must equal."""
    values = [it.constant for it in node.operands if it.op == "literal"]
    if not values or node.op not in PURE:
        return node
    if len(values) == len(node.operands):
        return b.flat_literal(evaluate(node, values), node.type)
    if node.op in ("and", "or") and (dominant := mask(node.width) * (node.op == "or")) in values:
        return b.literal(dominant, node.width)
    if node.op == "sel":
        selector, *arms = node.operands
        if selector.value is not None:
            return arms[min(selector.value, len(arms) - 1)]
        if values == values[:1] * len(arms):
            return arms[0]
    return node
