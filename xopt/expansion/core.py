"""The core ops, and the rewriting of any other node into them.

A core node is a vector of at least one bit, so tuples and arrays have become slices and
concatenations. The one exception is the array that `array_index` reads, which is a memory.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.scalar import evaluate
from xopt.ir.types import bits

NOTHING = b.literal(0, 0)
"""What every value of no bits becomes. No core node has it as an operand."""

Expansion = Callable[..., Node | None]
"""Takes the `Core`, a node, and its operands as core nodes. Returns an equal node, built of
simpler ops that need not be core yet; or None if the node is core as it is."""


class Heading(NamedTuple):
    """What a function is called, and a comment that says what it does."""

    name: str
    purpose: str


class Core:
    """Equal core nodes are one object, and constants are folded."""

    def __init__(self, expansions: Mapping[str, Expansion], target: str) -> None:
        self.expansions, self.target = expansions, target
        self.values: dict[Node, Node] = {}
        """The core node that each node became."""
        self.names: dict[Node, str] = {}
        """The nodes that have a name, which they keep as a wire."""
        self.functions: dict[Function, Heading] = {}
        """The functions that core nodes call, callees first."""
        self.tables: dict[tuple[Node, int], Node] = {}
        """The memory for a constant, by the width of its entries."""
        self.made: list[Node] = []
        self._interned: dict[Hashable, Node] = {}
        self._defined: dict[Hashable, Function] = {}
        self._offsets: dict[Node, list[int]] = {}

    def lower(self, root: Node) -> Node:
        for node in postorder([root], skip=self.values):
            self.values[node] = self._lower(node, [self.values[it] for it in node.operands])
        return self.values[root]

    def _lower(self, node: Node, operands: list[Node]) -> Node:
        if not node.width:
            return NOTHING
        if node.op == "param":
            return self.add(b.param(node.name, node.width))
        if node.op in PURE and all(it.op == "literal" for it in operands):
            value = evaluate(node, [it.constant for it in operands])
            return self._intern("literal", [], (value,), node.width)
        expand = self.expansions.get(node.op)
        if simpler := expand and expand(self, node, *operands):
            return self.lower(simpler)
        return self._intern(node.op, operands, node.attrs, node.width)

    def _intern(self, op: str, operands: list[Node], attrs: tuple[Any, ...], width: int) -> Node:
        key = (op, *operands, attrs, width)
        if key not in self._interned:
            self._interned[key] = self.add(Node(op, operands, attrs, bits(width)))
        return self._interned[key]

    def add(self, node: Node) -> Node:
        """Take a node as core, as it is."""
        self.values[node] = node
        self.made.append(node)
        return node

    def named(self, name: str, node: Node) -> Node:
        value = self.lower(node)
        if value.operands:
            self.names.setdefault(value, name)
        return value

    def call(
        self,
        name: str,
        purpose: str,
        body: Callable[..., Node],
        arguments: Mapping[str, Node],
        key: Hashable = None,
    ) -> Node:
        """Call a function that is defined once for each name, `key` and widths of its arguments."""
        key = (name, key, *(it.width for it in arguments.values()))
        if key not in self._defined:
            params = [self.add(b.param(word, it.width)) for word, it in arguments.items()]
            self._defined[key] = function = Function("part", params, self.lower(body(*params)))
            self.functions[function] = Heading(name, purpose)
        return b.invoke(self._defined[key], *arguments.values())

    def part_at(self, concat: Node, bit: int) -> tuple[Node, int]:
        """Return the operand of a concatenation that holds this bit, and where it starts."""
        if concat not in self._offsets:
            self._offsets[concat] = [0, *accumulate(it.width for it in reversed(concat.operands))]
        position = bisect_right(self._offsets[concat], bit) - 1
        return concat.operands[-1 - position], self._offsets[concat][position]
