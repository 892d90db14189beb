"""Replacing some nodes of a design all at once."""

from collections.abc import Container, Mapping, Sequence

from xopt.errors import XoptError
from xopt.ir.node import Node, postorder


class CycleError(XoptError):
    def __init__(self) -> None:
        super().__init__("a value would be computed from itself")


def substitute(
    roots: Sequence[Node], table: Mapping[Node, Node], skip: Container[Node] = ()
) -> dict[Node, Node]:
    """Return the copy of each node under `roots` that changes, operands first.

    Nodes within replacements are replaced too, so a table can form a cycle. That is an error:
    to cut it, some nodes would have to be there twice, and one of them may be a send.
    """

    def sources(node: Node) -> Sequence[Node]:
        return (table[node],) if node in table else node.operands

    copies: dict[Node, Node] = {}
    for node in postorder(roots, skip, sources):
        try:
            new = tuple([it if it in skip else copies[it] for it in sources(node)])
        except KeyError:
            raise CycleError from None
        copies[node] = new[0] if node in table else node if new == node.operands else node.copy(new)
    return {node: copy for node, copy in copies.items() if copy is not node}
