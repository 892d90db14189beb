"""Interned nodes: equal ops on equal operands are one node, which is all that CSE takes."""

from collections.abc import Container, Iterable
from typing import Any

from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE


class Store:
    def __init__(self) -> None:
        self.members: set[Node] = set()
        self._table: dict[tuple[Any, ...], Node] = {}

    def intern(self, node: Node, operands: tuple[Node, ...]) -> Node:
        """Return the member that does what `node` does, on these operands, which are members."""
        if node.op in PURE:
            key = (node.op, operands, node.attrs, node.type)
            member = self._table.get(key)
            if member is None:
                member = self._table[key] = node.copy(operands)
        elif not operands or (node in self.members and operands == node.operands):
            member = node
        else:
            member = node.copy(operands)
        self.members.add(member)
        return member

    def load(self, roots: Iterable[Node], skip: Container[Node] = ()) -> dict[Node, Node]:
        """Return the member for each node under `roots`, stopping at the members in `skip`."""
        members: dict[Node, Node] = {}
        for node in postorder(roots, skip):
            members[node] = self.intern(node, tuple([members.get(it, it) for it in node.operands]))
        return members
