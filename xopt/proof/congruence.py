"""Which nodes are known to be equal: those said to be, and one op on operands that are."""

from collections.abc import Hashable

from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE

Signature = tuple[Hashable, tuple[int, ...]]
"""An op with its attributes and type, and the classes of its operands."""
ACCESSES = ("array_index", "array_update")


class Use(str):
    """The name of a channel, as one send or receive holds it. It goes along to the op's copies."""

    turn: int
    """How many such ops on the channel come before this one."""

    @staticmethod
    def of(channel: str, turn: int) -> "Use":
        use = Use(channel)
        use.turn = turn
        return use


class Congruence:
    def __init__(self) -> None:
        self._numbers: dict[Node, int] = {}
        self._parents: list[int] = []
        self._table: dict[Signature, int] = {}
        self._users: list[list[tuple[Signature, int]]] = []
        self._callees: dict[Function, int] = {}
        self._bodies: dict[Hashable, int] = {}

    def equal(self, left: Node, right: Node) -> bool:
        return self._class(left) == self._class(right)

    def merge(self, left: Node, right: Node) -> None:
        pending = [(self._class(left), self._class(right))]
        while pending:
            small, large = sorted(map(self._find, pending.pop()), key=lambda i: len(self._users[i]))
            if small != large:
                self._parents[small] = large
                moved, self._users[small] = self._users[small], []
                for (head, operands), user in moved:
                    signature = head, tuple(map(self._find, operands))
                    pending.append((self._table.setdefault(signature, user), user))
                self._users[large] += moved

    def signature(self, node: Node) -> Signature:
        """It holds until the next `merge`."""
        return self._head(node), tuple(map(self._class, node.operands))

    def _head(self, node: Node) -> Hashable:
        if node.op in PURE:  # `assumed_in_bounds` changes no value
            return node.op, node.type, node.op in ACCESSES or node.attrs
        return node.op, node.type, *[self._attribute(it) for it in node.attrs]

    def _whole_head(self, node: Node) -> Hashable:
        return self._head(node), node.op in ACCESSES and node.attrs

    def _attribute(self, value: Hashable) -> Hashable:
        """Two files have each their own callees, so those are compared by what they hold."""
        if not isinstance(value, Function):
            return (value, value.turn) if isinstance(value, Use) else value
        if value not in self._callees:
            at = {node: i for i, node in enumerate(value.nodes)}
            nodes = [(self._whole_head(it), *map(at.get, it.operands)) for it in value.nodes]
            body = (*value.attributes, at[value.result], *nodes)
            self._callees[value] = self._bodies.setdefault(body, len(self._bodies))
        return self._callees[value]

    def _find(self, number: int) -> int:
        parents = self._parents
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    def _class(self, root: Node) -> int:
        numbers = self._numbers
        for node in () if root in numbers else postorder([root], numbers):
            signature = self._head(node), tuple([self._find(numbers[it]) for it in node.operands])
            numbers[node] = number = self._table.setdefault(signature, len(self._parents))
            if number == len(self._parents):
                self._parents.append(number)
                self._users.append([])
                for operand in set(signature[1]):
                    self._users[operand].append((signature, number))
        return self._find(numbers[root])
