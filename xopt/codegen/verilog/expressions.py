"""Each core op as a Verilog expression.

Verilog widens operands to fit their context, and one unsigned operand makes all of them unsigned.
Neither can bite here: an expression and its operands have exactly their nodes' widths, and an op
for which that is not enough is never part of a larger expression.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask, signed

BREAK, GAP = "\n", "\t"
"""Spaces at which a long statement is wrapped: at each `BREAK`, and at a `GAP` if it must be."""
_LONGEST_LITERAL = 256
_PRIMARY, _LIST, _UNARY = "primary", "concatenation", "unary"
_CHAINS = {"&": "&", "|": "|", "^": "^", "+": "+-", "-": "+-"}
"""The operators that need no parentheses to the left of each one."""


class Text(NamedTuple):
    code: str
    operator: str = _PRIMARY
    """The outermost one."""
    node: Node | None = None
    """A literal that the code spells, since the best spelling depends on its use."""

    @property
    def flat(self) -> str:
        return self.nested.replace(GAP, " ")

    @property
    def nested(self) -> str:
        """The code as a part of more, which is wrapped at its own operator first."""
        return self.code.replace(BREAK, GAP)

    @property
    def keeps_width(self) -> bool:
        """Whether it has the same value in a wider context, as `a + b` and `~a` do not."""
        return self.operator in (_PRIMARY, _LIST)

    def within(self, *bare: str) -> str:
        """Return the code as an operand: in parentheses, unless its operator is one of `bare`."""
        return self.nested if self.keeps_width or self.operator in bare else f"({self.nested})"


def is_alone(node: Node) -> bool:
    """Whether a node needs a wire, to fix its width or sign, or to keep its guard in one place."""
    if node.op == "umul":
        return any(it.width < node.width for it in node.operands)
    return node.op in ("smul", "shra", "udiv", "umod")


def range_of(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def literal(value: int, width: int) -> str:
    if width > _LONGEST_LITERAL and value >> _LONGEST_LITERAL:
        lows = range(0, width, _LONGEST_LITERAL)[::-1]
        sizes = ((low, min(width - low, _LONGEST_LITERAL)) for low in lows)
        parts = (literal(value >> low & mask(size), size) for low, size in sizes)
        return f"{{{f',{GAP}'.join(parts)}}}"
    if width == 1:
        return f"1'b{value:d}"
    return f"{width}'d{value}" if value < 10 else f"{width}'h{value:x}"


def number(x: Text) -> Text:
    """Spell a small constant in decimal, where it is a quantity rather than a pattern of bits."""
    if x.node and x.node.width > 1 and x.node.constant < 10_000:
        return Text(f"{x.node.width}'d{x.node.constant}")
    return x


def _signed(x: Text, *, may_negate: bool = False) -> Text:
    if not x.node or x.node.width > 64:
        return Text(f"$signed({x.flat})")
    width, value = x.node.width, signed(x.node.constant, x.node.width)
    if value >= 0 or (may_negate and -value < 1 << width - 1):
        return Text(f"{'-' * (value < 0)}{width}'sd{abs(value)}")
    return Text(f"{width}'sh{x.node.constant:x}")


def _prefix(operator: str) -> Callable[..., Text]:
    # In `a & &b` or `a - -b`, parentheses help the reader; `~b` needs none.
    return lambda n, x: Text(operator + x.within(), _UNARY if operator == "~" else "reduction")


def _not(node: Node, x: Text) -> Text:
    if opposite := {"==": "!=", "!=": "=="}.get(x.operator):
        return Text(x.code.replace(BREAK + x.operator, BREAK + opposite), opposite)
    is_reduction = x.operator == "reduction" and x.code[0] in "&|^"
    return Text(f"~{x.code}", "reduction") if is_reduction else _prefix("~")(node, x)


def _infix(operator: str, spell: Callable[[Text], Text] = lambda x: x) -> Callable[..., Text]:
    def write(node: Node, first: Text, *others: Text) -> Text:
        terms = [spell(first).within(_UNARY, *_CHAINS.get(operator, ()))]
        terms += [spell(it).within(_UNARY) for it in others]
        return Text(f"{BREAK}{operator} ".join(terms), operator)

    return write


def _signed_product(node: Node, *factors: Text) -> Text:
    def spell(x: Text) -> Text:
        if x.node and node.width <= 64 and (value := signed(x.node.constant, x.node.width)) < 0:
            return _signed(Text("", node=b.literal(value, node.width)), may_negate=True)
        return _signed(x)

    return _infix("*", spell)(node, *factors)


def _shift(operator: str) -> Callable[..., Text]:
    def write(node: Node, x: Text, by: Text) -> Text:
        shifted = _signed(x) if node.op == "shra" else x
        amount = by.node.constant if by.node else by.within()
        return Text(f"{shifted.within()} {operator} {amount}", operator)

    return write


def _division(operator: str, by_zero: int) -> Callable[..., Text]:
    def write(node: Node, x: Text, y: Text) -> Text:
        result = _infix(operator, number)(node, x, y)
        if y.node:
            return result
        otherwise = literal(by_zero & mask(node.width), node.width)
        return Text(f"|{y.within()}{BREAK}? {result.flat}{BREAK}: {otherwise}", "?")

    return write


def _slice(node: Node, x: Text) -> Text:
    low = node.start
    return Text(f"{x.code}[{f'{low + node.width - 1}:' * (node.width > 1)}{low}]")


def _concat(node: Node, *xs: Text) -> Text:
    parts = (it.code[1:-1] if it.operator == _LIST else it.nested for it in xs)
    return Text(f"{{{f',{GAP}'.join(parts)}}}", _LIST)


def _choice(node: Node, selector: Text, otherwise: Text, then: Text) -> Text:
    condition = selector.within(_UNARY, "reduction", "==", "!=", "<", "<=", ">", ">=")
    first, second = (it.within() if it.operator == "?" else it.nested for it in (then, otherwise))
    return Text(f"{condition}{BREAK}? {first}{BREAK}: {second}", "?")


def call(function: str, *arguments: Text) -> Text:
    """Constants are in hex of full length, so that the rows of a table line up."""
    texts = (
        f"{it.node.width}'h{it.node.constant:0{-(-it.node.width // 4)}x}"
        if it.node and 4 < it.node.width <= 64
        else it.nested
        for it in arguments
    )
    return Text(f"{function}({f',{GAP}'.join(texts)})")


_ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS: dict[str, Callable[..., Text]] = {
    "literal": lambda n: Text(literal(n.constant, n.width), node=n),
    "identity": lambda n, x: x,
    "bit_slice": _slice,
    "concat": _concat,
    "sign_ext": lambda n, x: Text(f"{{{n.width}{{{x.flat}}}}}"),
    "not": _not,
    "neg": _prefix("-"),
    "and": _infix("&"),
    "or": _infix("|"),
    "xor": _infix("^"),
    "and_reduce": _prefix("&"),
    "or_reduce": _prefix("|"),
    "xor_reduce": _prefix("^"),
    "add": _infix("+", number),
    "sub": _infix("-", number),
    "umul": _infix("*", number),
    "smul": _signed_product,
    "udiv": _division("/", -1),
    "umod": _division("%", 0),
    "eq": _infix("=="),
    "ne": _infix("!="),
    **{f"u{name}": _infix(it, number) for name, it in _ORDERS.items()},
    **{
        f"s{name}": _infix(it, lambda x: _signed(x, may_negate=True))
        for name, it in _ORDERS.items()
    },
    "shll": _shift("<<"),
    "shrl": _shift(">>"),
    "shra": _shift(">>>"),
    "sel": _choice,
    "array_index": lambda n, memory, address: Text(f"{memory.code}[{number(address).flat}]"),
}
"""Each core op but calls, and the wide select that is a function's `case`."""

_COLUMNS, _HANGING = 100, "    "


def statement(code: str, indent: int, comment: str = "") -> str:
    """Return the code indented, and wrapped if it is too long for one line."""
    lines = [code.replace(BREAK, " ").replace(GAP, " ")]
    if indent + len(code) > _COLUMNS:
        room = _COLUMNS - indent - len(_HANGING)
        lines = [line for piece in code.split(BREAK) for line in _filled(piece, room)]
    margin = " " * indent
    return margin + f"\n{margin}{_HANGING}".join(lines) + (comment and f"  // {comment}")


def _filled(code: str, room: int) -> list[str]:
    """Wrap outside of brackets if that is enough, so that each term stays on one line."""
    if len(code) <= room or GAP not in code:
        return [code.replace(GAP, " ")]
    gaps: dict[int, list[int]] = {}
    depth = 0
    for mark in re.finditer(rf"[][(){{}}{GAP}]", code):
        if mark[0] == GAP:
            gaps.setdefault(depth, []).append(mark.start())
        else:
            depth += 1 if mark[0] in "([{" else -1
    lines: list[str] = []
    for start, end in pairwise([-1, *gaps[min(gaps)], len(code)]):
        first, *rest = _filled(code[start + 1 : end], room)
        if lines and not rest and len(lines[-1]) + len(first) < room:
            lines[-1] += f" {first}"
        else:
            lines += [first, *rest]
    return lines
