"""Ways of reading the graph that several passes share."""

from collections.abc import Container, Iterable, Mapping

from xopt.ir.node import Node
from xopt.ir.storage import READS
from xopt.ir.types import Type

CARRYING = frozenset({"add", "sub", "neg", "umul", "smul"})
"""Each bit of the result depends only on the operands' bits at or below it."""


def operands_of(nodes: Iterable[Node]) -> set[Node]:
    return {operand for node in nodes for operand in node.operands}


def within(root: Node, depth: int) -> set[Node]:
    """Return the node, and what lies at most so many ops below it."""
    near = {root}
    for _ in range(depth):
        near |= operands_of(near)
    return near


def swapped(node: Node, table: Mapping[Node, Node]) -> Node:
    """Return a copy in which the table has replaced some operands."""
    return node.copy(tuple([table.get(it, it) for it in node.operands]))


def is_two_way(node: Node) -> bool:
    return node.op == "sel" and node.operands[0].width == 1


def reads_ram(node: Node, rams: Container[Type]) -> bool:
    """Each copy of such an op would need a port of its own, and turn the RAM into flip-flops."""
    return any(it.op in READS and it.type in rams for it in node.operands)
