"""Replacing some nodes of a design all at once."""

from collections.abc import Collection, Mapping, Sequence

from xopt.ir.node import Node, postorder


def substitute(
    roots: Sequence[Node], table: Mapping[Node, Node], skip: Collection[Node] = ()
) -> dict[Node, Node]:
    """Return the copy of each node under `roots` that changes, operands first."""
    copies: dict[Node, Node] = {}
    for node in postorder(roots, skip, lambda n: (table[n],) if n in table else n.operands):
        # A replacement that contains the node it replaces finds no copy, and keeps the node.
        if node in table:
            copy = copies.get(table[node], table[node])
        else:
            operands = tuple([copies.get(it, it) for it in node.operands])
            copy = node if operands == node.operands else node.copy(operands)
        if copy is not node:
            copies[node] = copy
    return copies
