"""Chains of one gate, rebuilt as trees."""

import heapq
from collections import Counter

from xopt.ir.node import Node
from xopt.passes.search import Search
from xopt.rewriting.step import Step

_GATES = ("and", "or", "xor")


def balance_gates(search: Search) -> None:
    """Join the two earliest operands of a chain of one gate, again and again."""
    ledger = search.ledger

    def is_link(node: Node, op: str) -> bool:
        return node.op == op and not ledger.is_shared(node) and ledger.is_live(node)

    for root in ledger.walk():
        users = ledger.users[root]
        if root.width == 1 and root.op != "xor" and ledger.objective != "delay":
            continue  # synthesis sees to these
        if root.op not in _GATES or (users and is_link(root, users[0].op)):
            continue
        links = [root]
        leaves: list[Node] = []
        for link in links:
            for operand in link.operands:
                (links if is_link(operand, root.op) else leaves).append(operand)
        if len(leaves) < 3:
            continue
        distinct = [it for it, uses in Counter(leaves).items() if root.op != "xor" or uses % 2]
        heap = sorted((ledger.arrival(it), i, it) for i, it in enumerate(distinct or [root & 0]))
        while len(heap) > 1:
            (_, _, x), (time, i, y) = heapq.heappop(heap), heapq.heappop(heap)
            heapq.heappush(heap, (time + 1, i, Node(root.op, [x, y])))
        search.take_best([[Step("balance", root, heap[0][2], links)]])
