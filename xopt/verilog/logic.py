"""Gates, muxes and comparisons, left out where constants decide them.

slang spells out a range check around every indexed select, and extends every operand to the
width of its expression. Most of that is decided by constant bits, and is dropped here.
"""

from collections.abc import Sequence

from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.verilog.words import Words


class Logic(Words):
    def invert(self, node: Node) -> Node:
        if node.op == "not":
            return node.operands[0]
        *lower, top = self.pieces(node)
        if lower and top.node.op == "literal":  # so that the constant bits stay known
            rest = self.slice(node, 0, node.width - top.width)
            return self.concat([self.invert(rest), self.make("not", top.node)])
        return self.make("not", node)

    def gate(self, op: str, x: Node, y: Node) -> Node:
        """`op` is `and` or `or`."""
        neutral = mask(x.width) if op == "and" else 0
        for one, other in ((x, y), (y, x)):
            if one.value == neutral:
                return other
            if one.value == neutral ^ mask(x.width):
                return one
        return self.make(op, x, y)

    def any(self, node: Node) -> Node:
        node = self.trimmed(node)
        return node if node.width == 1 else self.make("or_reduce", node)

    def mux(self, condition: Node, then: Node, otherwise: Node) -> Node:
        if condition.value == 1 or then is otherwise:
            return then
        if condition.value == 0:
            return otherwise
        if (then.value, otherwise.value) == (mask(then.width), 0):
            return self.resize(condition, then.width, signed=True)
        return self.make("sel", condition, otherwise, then, attrs=(False,))

    def select(self, index: Node, cases: Sequence[Node], default: Node | None = None) -> Node:
        """Return `cases[index]`, or the default past their end."""
        index = self.trimmed(index)
        cases = cases[: 1 << index.width] if index.width < 64 else cases
        if index.value is not None and index.value < len(cases):
            return cases[index.value]
        if default and len(cases).bit_length() <= index.width:
            return self.make("sel", index, *cases, default, attrs=(True,))
        if index.width == 1:
            return self.mux(index, cases[1], cases[0])
        return self.make("sel", index, *cases, attrs=(False,))

    def equal(self, op: str, x: Node, y: Node) -> Node:
        """`op` is `eq` or `ne`."""
        (x_least, x_most), (y_least, y_most) = self.known(x), self.known(y)
        if x_least & ~y_most or y_least & ~x_most:
            return self.literal(op == "ne", 1)
        x, y = self._narrowed(x, y)
        if x.width == 1 and y.value is not None:
            return x if y.value == (op == "eq") else self.invert(x)
        return self.make(op, x, y)

    def compare(self, relation: str, x: Node, y: Node, signed: bool = False) -> Node:
        """`relation` is `lt`, `le`, `gt` or `ge`."""
        ranges = [self._range(it, signed) for it in ((x, y) if relation[0] == "l" else (y, x))]
        (left_least, left_most), (right_least, right_most) = ranges
        slack = relation[1] == "e"
        always, ever = left_most < right_least + slack, left_least < right_most + slack
        if always or not ever:
            return self.literal(always, 1)
        if signed and min(left_least, right_least) < 0:
            return self.make("s" + relation, x, y)
        return self.make("u" + relation, *self._narrowed(x, y))

    def is_negative(self, node: Node) -> Node:
        return self.slice(node, node.width - 1, 1)

    def _range(self, node: Node, signed: bool) -> tuple[int, int]:
        least, most = self.known(node)
        sign = signed << node.width - 1
        return (least & ~sign) - (most & sign), (most & ~sign) - (least & sign)

    def _narrowed(self, x: Node, y: Node) -> tuple[Node, Node]:
        width = max((self.known(x)[1] | self.known(y)[1]).bit_length(), 1)
        return self.slice(x, 0, width), self.slice(y, 0, width)
