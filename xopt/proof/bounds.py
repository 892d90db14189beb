"""`assumed_in_bounds` changes no value in xopt, but XLS drops the clamp of a marked access."""

from collections.abc import Iterable

from xopt.ir import builder as b
from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.ir.types import dimensions
from xopt.proof.congruence import ACCESSES, Congruence
from xopt.proof.obligation import TRUE


def is_marked(node: Node) -> bool:
    return node.op in ACCESSES and node.assumed_in_bounds


def without_mark(node: Node) -> Node:
    return Node(node.op, node.operands, (False,)) if is_marked(node) else node


def limits_of(access: Node) -> list[tuple[Node, int]]:
    """Return each index with the size of its dimension."""
    indices = access.operands[1 + (access.op == "array_update") :]
    levels = dimensions(access.operands[0].type, len(indices))
    return [(index, level.size) for index, level in zip(indices, levels, strict=True)]


def bounds_of(access: Node) -> list[Node]:
    """Return the one-bit nodes that are all 1 when the access is in bounds."""
    return [b.ult(index, size) for index, size in limits_of(access) if not size >> index.width]


def unproved_marks(before: Entity, nodes: Iterable[Node], known: Congruence) -> list[Node]:
    """Return the marked accesses that were not marked before, and are not proved in bounds."""
    promised = {known.signature(node) for node in before.nodes if is_marked(node)}
    return [
        node
        for node in filter(is_marked, nodes)
        if known.signature(node) not in promised
        and not all(known.equal(it, TRUE) for it in bounds_of(node))
    ]
