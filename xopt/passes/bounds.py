"""Marks the array accesses that are proven in bounds, so that XLS can drop their clamps.

before:  array_index(table, i % 5)
after:   array_index(table, i % 5, assumed_in_bounds=true)
"""

from xopt.ir.node import Node, postorder
from xopt.passes.query import Query
from xopt.proof.bounds import limits_of
from xopt.proof.congruence import ACCESSES
from xopt.rewriting.edit import Edit


def mark_in_bounds(edit: Edit, known: Query) -> list[Node]:
    for node in (it for it in postorder(edit.roots) if it.op in ACCESSES):
        limits = limits_of(node)
        known.reset()
        if any(index.op != "literal" for index, _ in limits) and all(
            known.below(index, size) for index, size in limits
        ):
            edit.submit([known.step("in_bounds", node, Node(node.op, node.operands, (True,)))])
    return edit.apply()
