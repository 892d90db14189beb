"""Nodes, and walks over the graphs that they form."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from typing import Any

from xopt.errors import XoptError
from xopt.ir.ops import FIXED_ARITY, OPS
from xopt.ir.types import Type
from xopt.ir.values import fit

_serials = count()


class Node:
    """An immutable, well-typed operation on other nodes. Nodes compare by identity.

    The operators `~ - & | ^ + *` and `x[low:high]` build new nodes, and never simplify.
    """

    __slots__ = ("attrs", "op", "operands", "serial", "type", "width")
    type: Type

    def __init__(
        self,
        op: str,
        operands: Iterable[Node] = (),
        attrs: tuple[Any, ...] = (),
        type_: Type | None = None,
    ) -> None:
        self.op = op
        self.operands = tuple(operands)
        self.attrs = attrs = tuple(attrs)
        if (wanted := FIXED_ARITY.get(op)) not in (None, len(self.operands)):
            raise XoptError(f"{op} takes {wanted} operands, not {len(self.operands)}")
        try:
            self.type = OPS[op].typing([operand.type for operand in self.operands], attrs, type_)
        except XoptError as error:
            raise XoptError(f"{op}: {error.cause}") from None
        if type_ is not None and type_ is not self.type:
            raise XoptError(f"{op} gives {self.type} here, not {type_}")
        self.width = self.type.width
        self.serial = next(_serials)  # orders nodes the same way on every run

    def copy(self, operands: tuple[Node, ...]) -> Node:
        """Return a new node like this one, on operands that have the types of its own."""
        node = object.__new__(Node)
        node.op = self.op
        node.operands = operands
        node.attrs = self.attrs
        node.type = self.type
        node.width = self.width
        node.serial = next(_serials)
        return node

    @property
    def value(self) -> int | None:
        """The flattened value of a literal, and None for any other node."""
        return self.attrs[0] if self.op == "literal" else None

    def _like(self, other: Node | int) -> Node:
        if isinstance(other, Node):
            return other
        return Node("literal", (), (fit(other, self.width),), self.type)

    def __invert__(self) -> Node:
        return Node("not", (self,))

    def __neg__(self) -> Node:
        return Node("neg", (self,))

    def __and__(self, other: Node | int) -> Node:
        return Node("and", (self, self._like(other)))

    def __or__(self, other: Node | int) -> Node:
        return Node("or", (self, self._like(other)))

    def __xor__(self, other: Node | int) -> Node:
        return Node("xor", (self, self._like(other)))

    def __add__(self, other: Node | int) -> Node:
        return Node("add", (self, self._like(other)))

    def __sub__(self, other: Node | int) -> Node:
        return Node("sub", (self, self._like(other)))

    def __mul__(self, other: Node | int) -> Node:
        return Node("umul", (self, self._like(other)), (), self.type)

    def __getitem__(self, index: int | slice) -> Node:
        """Return one bit, or bits `low` up to but not including `high`. Bit 0 is the lowest."""
        positions = range(self.width)[index]
        if isinstance(positions, int):
            return Node("bit_slice", (self,), (positions, 1))
        if positions.step != 1:
            raise XoptError("a bit slice has no step")
        return Node("bit_slice", (self,), (positions.start, len(positions)))

    def __repr__(self) -> str:
        return f"<{self.op}{list(self.attrs) if self.attrs else ''}: {self.type}>"


def postorder(
    roots: Iterable[Node],
    skip: Container[Node] = (),
    children: Callable[[Node], Sequence[Node]] | None = None,
) -> list[Node]:
    """Return the nodes under `roots`, operands first, stopping short of those in `skip`."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen and node not in skip:
                seen.add(node)
                path.append(node)
                pending.append(iter(children(node) if children else node.operands))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def substitute(
    roots: Iterable[Node],
    change: Callable[[Node], Node],
    children: Callable[[Node], Sequence[Node]] | None = None,
) -> dict[Node, Node]:
    """Return what each node under `roots` becomes, when `change` sees it on its new operands."""
    copies: dict[Node, Node] = {}
    for node in postorder(roots, children=children):
        operands = tuple([copies[it] for it in (children(node) if children else node.operands)])
        copies[node] = change(
            node.copy(operands) if operands and operands != node.operands else node
        )
    return copies
