"""Expressions over the cells of a proc or block, in which a `param` stands for a cell."""

from collections.abc import Mapping, Sequence

from xopt.ir import builder as b
from xopt.ir import scalar
from xopt.ir.node import Node, postorder, transform
from xopt.ir.ops import FOLDABLE, PURE
from xopt.proof.bounds import without_mark
from xopt.proof.verdict import require


def filled(expression: Node, cells: Mapping[str, Node]) -> Node:
    """Return the expression with each cell's value in place of the `param` of its name."""

    def fill(node: Node) -> Node:
        if node.op != "param":
            require(node.op in FOLDABLE, f"a {node.op} is no function of the state")
            return without_mark(node)
        value = cells.get(node.name)
        require(value and value.type is node.type, f"cell `{node.name}` cannot be used here")
        return cells[node.name]

    return transform([expression], fill)[expression]


def folded(expression: Node) -> Node:
    """Return the literal that an expression over literals equals."""
    values: dict[Node, int] = {}
    for node in postorder([expression]):
        values[node] = scalar.evaluate(node, [values[it] for it in node.operands])
    return b.flat_literal(values[expression], expression.type)


def replaced(roots: Sequence[Node], leaves: Mapping[Node, Node]) -> list[Node]:
    """Return the roots on other leaves. What a receive or a port gives stays as it is."""
    copies = transform(
        roots, lambda it: leaves.get(it, it), lambda it: it.operands if it.op in PURE else ()
    )
    return [copies[root] for root in roots]
