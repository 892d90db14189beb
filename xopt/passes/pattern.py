"""Patterns: the left-hand sides of rules.

    add(x, y)                 an op and its operands; a name binds any node, `_` binds none
    sub(x, x)                 a name that stands twice is the same node
    and(x, 0), and(x, -1)     a literal of that value
    add(x, literal(k))        any literal; `k` is its value
    concat(*parts)            the remaining operands
    shll|shrl(x, y)           any of these ops; `any(...)` is any op at all
    not(inner@eq(x, y))       `inner` is the node that matched

A commutative op with two operands matches in both orders.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from xopt.errors import XoptError
from xopt.ir.node import Node
from xopt.ir.ops import OPS, PURE

Bindings = dict[str, Any]
_TOKEN = re.compile(r"-?\d+|[\w|]+|\S")


class Pattern(NamedTuple):
    name: str | None = None
    """What the node is bound to, or for a literal its value."""
    ops: frozenset[str] | None = None
    operands: tuple[Pattern, ...] = ()
    rest: str | None = None
    constant: int | None = None

    def names(self) -> set[str]:
        own = {name for name in (self.name, self.rest) if name}
        return own.union(*(operand.names() for operand in self.operands))

    def orders(self) -> Iterator[Pattern]:
        """Yield the pattern with the operands of commutative ops in each order."""
        swaps = self.ops and len(self.operands) == 2 and all(OPS[op].commutative for op in self.ops)
        for operands in product(*(operand.orders() for operand in self.operands)):
            yield self._replace(operands=operands)
            if swaps:
                yield self._replace(operands=operands[::-1])

    def fits(self, shape: tuple[str, ...]) -> bool:
        """Whether it may match a node whose op and operands' ops are `shape`."""
        count = len(shape) - 1
        return (
            shape[0] in (self.ops or ())
            and (count >= len(self.operands) if self.rest else count == len(self.operands))
            and all(
                op in (it.ops or (op,)) for it, op in zip(self.operands, shape[1:], strict=False)
            )
        )

    def match(self, node: Node, bound: Bindings, opened: list[Node]) -> bool:
        name, ops, operands, rest, constant = self
        value: Any = node
        if ops is not None:
            if node.op not in ops:
                return False
            if node.op == "literal":
                value = node.constant
                if constant is not None and constant not in (value, value - (1 << node.width)):
                    return False
            else:
                spare = len(node.operands) - len(operands)
                if spare < 0 or (spare and not rest):
                    return False
                for i, pattern in enumerate(operands):
                    if not pattern.match(node.operands[i], bound, opened):
                        return False
                if rest:
                    bound[rest] = node.operands[len(operands) :]
                opened.append(node)
        if name is None or (earlier := bound.setdefault(name, value)) is value:
            return True
        return isinstance(earlier, int) and isinstance(value, int) and earlier == value


def parse_pattern(text: str) -> Pattern:
    tokens = ["", *reversed(_TOKEN.findall(text))]

    def fail(cause: str) -> XoptError:
        return XoptError(f"pattern `{text}`: {cause}")

    def accept(token: str) -> bool:
        return tokens[-1] == token and bool(tokens.pop())

    def name() -> str:
        if not tokens[-1].replace("|", "_").isidentifier():
            raise fail(f"expected a name, found `{tokens[-1]}`")
        return tokens.pop()

    def read() -> Pattern:
        if tokens[-1].lstrip("-").isdigit():
            return Pattern(ops=frozenset({"literal"}), constant=int(tokens.pop()))
        word = name()
        if accept("@"):
            return read()._replace(name=word)
        if not accept("("):
            return Pattern(None if word == "_" else word)
        ops = PURE - {"literal"} if word == "any" else frozenset(word.split("|"))
        if unknown := ops - OPS.keys():
            raise fail(f"unknown op `{min(unknown)}`")
        operands, rest = [], None
        while not accept(")"):
            if accept("*"):
                rest = name()
            else:
                operands.append(read())
            if tokens[-1] != ")" and (rest or not accept(",")):
                raise fail("expected `)`")
        if word == "literal":
            return Pattern(operands[0].name if operands else None, ops)
        return Pattern(None, ops, tuple(operands), rest)

    pattern = read()
    if tokens[-1] or pattern.ops is None:
        raise fail("expected one op and its operands")
    return pattern
