"""Marks the array accesses that are proven in bounds, so that XLS can drop their clamps."""

from collections.abc import Iterable

from xopt.ir.node import Node
from xopt.ir.types import dimensions
from xopt.passes.query import Query
from xopt.proof.kernel import Kernel


def mark_in_bounds(kernel: Kernel, nodes: Iterable[Node], known: Query) -> None:
    for node in nodes:
        if node.op in ("array_index", "array_update"):
            indices = node.operands[1 + (node.op == "array_update") :]
            levels = dimensions(node.operands[0].type, len(indices))
            known.reset()
            if any(index.op != "literal" for index in indices) and all(
                known.below(index, level.size) for index, level in zip(indices, levels, strict=True)
            ):
                # The mark changes no value. What the kernel has to prove is the step's premises.
                marked = Node(node.op, node.operands, (True,))
                kernel.submit([known.step("in_bounds", node, marked)])
