"""Where two nodes of one graph differ, found without walking what they share."""

import heapq

from xopt.ir.node import Node


def nodes_apart(left: Node, right: Node) -> set[Node]:
    """Return the nodes under only one of the two. Operands are older than their users."""
    sides = {left: 1, right: 2}
    heap = sorted((-node.serial, node) for node in sides)
    found: set[Node] = set()
    waiting = 2  # nodes in the heap that only one side has reached
    while waiting:
        _, node = heapq.heappop(heap)
        if sides[node] != 3:
            waiting -= 1
            found.add(node)
        for operand in node.operands:
            before = sides.get(operand, 0)
            sides[operand] = before | sides[node]
            waiting += (sides[operand] != 3) - (before in (1, 2))
            if not before:
                heapq.heappush(heap, (-operand.serial, operand))
    return found
