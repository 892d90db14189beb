"""Conditions on inputs, such as `a != 0 && b[3:0] <= 9`, as nodes.

Arithmetic is exact: a sum is as wide as it needs to be, so `a + b < 256` means what it says.
"""

import ast
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import ArrayType, BitsType, bits
from xopt.ir.values import signed

# Python's `not` binds more loosely than Verilog's `!`, and `await` as tightly.
_IN_PYTHON = {"&&": " and ", "||": " or ", "!": " await "}
_ORDERS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_BITWISE = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_SYNTAX = (
    "a condition is made of inputs, numbers such as 100 or 0x64, x[7:4], x[0], t.0, comparisons, "
    "`in`, && || !, & | ^ ~ + - * / % << >>, signed(x), one_hot(x), at_most_one_hot(x) and "
    "all(... for e in array)"
)


def parse_condition(text: str, inputs: Mapping[str, Node]) -> Node:
    """Return a one-bit node that is 1 where the condition holds."""
    # Inputs get aliases, since `in` and `x.1` are names in XLS IR but not in Python.
    aliases = {name: f"_input_{i}" for i, name in enumerate(inputs)}
    names = "|".join(map(re.escape, sorted(inputs, key=len, reverse=True))) or "(?!)"
    source = re.sub(rf"(?<![\w.])({names})(?!\w)", lambda it: aliases[it[0]], text)
    source = re.sub(r"&&|\|\||!(?!=)", lambda it: _IN_PYTHON[it[0]], source)
    source = re.sub(r"\.(\d+)", r"[\1]", source)
    scope = {aliases[name]: _Term(node) for name, node in inputs.items()}
    try:
        if "#" in source:  # Python would drop the rest as a comment
            raise XoptError(_SYNTAX)
        return _Reader(scope, list(inputs)).truth(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise XoptError(_SYNTAX) from None
    except (RecursionError, MemoryError):
        raise XoptError("it nests too deeply; split it into several") from None


class _Term(NamedTuple):
    node: Node
    is_signed: bool = False

    @property
    def constant(self) -> int | None:
        value = self.node.value
        return signed(value, self.node.width) if value and self.is_signed else value

    def extended(self, width: int) -> Node:
        if self.constant is not None:
            return b.flat_literal(self.constant, bits(width))
        extend = b.sign_ext if self.is_signed else b.zero_ext
        return self.node if width == self.node.width else extend(self.node, width)


def _constant(value: int) -> _Term:
    return _Term(b.literal(value, max(1, value.bit_length() + (value < 0))), value < 0)


def _aligned(x: _Term, y: _Term, spare: int = 0) -> tuple[Node, Node, bool]:
    """Return both at a width that holds either, plus `spare` bits, and whether that is signed."""
    is_signed = x.is_signed or y.is_signed
    width = max(it.node.width + (is_signed and not it.is_signed) for it in (x, y)) + spare
    return x.extended(width), y.extended(width), is_signed


def _arithmetic(op: ast.operator, x: _Term, y: _Term) -> _Term:
    match op:
        case ast.Add() | ast.Sub():
            left, right, is_signed = _aligned(x, y, spare=1)
            if isinstance(op, ast.Add):
                return _Term(left + right, is_signed)
            return _Term(left - right, True)
        case ast.Mult():
            left, right, is_signed = _aligned(x, y, spare=min(x.node.width, y.node.width))
            return _Term(left * right, is_signed)
        case ast.BitAnd() | ast.BitOr() | ast.BitXor():
            left, right, is_signed = _aligned(x, y)
            return _Term(Node(_BITWISE[type(op)], (left, right)), is_signed)
        case ast.Div() | ast.Mod():
            left, right, is_signed = _aligned(x, y)
            if is_signed:
                raise XoptError("/ and % take numbers that cannot be negative")
            return _Term((b.udiv if isinstance(op, ast.Div) else b.umod)(left, right))
        case ast.LShift() if y.constant is not None and y.constant >= 0:
            return x._replace(node=b.concat(x.node, b.flat_literal(0, bits(y.constant))))
        case ast.RShift() if not y.is_signed:
            return x._replace(node=(b.shra if x.is_signed else b.shrl)(x.node, y.node))
        case ast.LShift() | ast.RShift():
            raise XoptError("a shift cannot be negative, and << takes a constant")
    raise XoptError(_SYNTAX)


def _comparison(op: ast.cmpop, x: _Term, y: _Term) -> Node:
    for one, other in ((x, y), (y, x)):
        # `-5 <= x <= 5` would quietly assume that x is never negative.
        if (one.constant or 0) < 0 and not other.is_signed and other.constant is None:
            raise XoptError(f"inputs are unsigned; to compare x with {one.constant}, use signed(x)")
    left, right, is_signed = _aligned(x, y)
    if isinstance(op, ast.Eq | ast.NotEq):
        return (b.eq if isinstance(op, ast.Eq) else b.ne)(left, right)
    if type(op) not in _ORDERS:
        raise XoptError(_SYNTAX)
    return Node(("s" if is_signed else "u") + _ORDERS[type(op)], (left, right))


def _element(node: Node, index: int) -> Node:
    is_bits = isinstance(node.type, BitsType)
    if not 0 <= index < (node.width if is_bits else len(node.type.elements)):
        raise XoptError(f"{node.type} has no {'bit' if is_bits else 'element'} {index}")
    if is_bits:
        return node[index]
    return (b.array_index if isinstance(node.type, ArrayType) else b.tuple_index)(node, index)


def _joined(op: str, terms: list[Node]) -> Node:
    if not terms:
        raise XoptError("there is nothing to choose from or to loop over")
    return terms[0] if len(terms) == 1 else Node(op, terms)


class _Reader(NamedTuple):
    scope: Mapping[str, _Term]
    inputs: list[str]

    def truth(self, tree: ast.expr) -> Node:
        node = self.number(tree).node
        return node if node.width == 1 else b.ne(node, 0)

    def number(self, tree: ast.expr) -> _Term:
        term = self.term(tree)
        if not isinstance(term.node.type, BitsType) or not term.node.width:
            raise XoptError(f"{term.node.type} is not a number; pick an element, as in x[0]")
        return term

    def position(self, tree: ast.expr) -> int:
        if (index := self.number(tree).constant) is None:
            raise XoptError("an index must be a plain number")
        return index

    def term(self, tree: ast.expr) -> _Term:
        match tree:
            case ast.Constant(int(value)):
                return _constant(int(value))
            case ast.Name(name) if name in self.scope:
                return self.scope[name]
            case ast.Name(name):
                choices = ", ".join(self.inputs[:8]) + ", ..." * (len(self.inputs) > 8)
                raise XoptError(f"there is no input `{name}`; the inputs are: {choices or 'none'}")
            case ast.Subscript(whole, ast.Slice(ast.expr() as first, ast.expr() as last, None)):
                node, high, low = self.number(whole).node, self.position(first), self.position(last)
                if not 0 <= low <= high < node.width:
                    cause = f"{node.type} has no bits [{high}:{low}]"
                    raise XoptError(f"{cause}; write [high:low] as in Verilog, with both included")
                return _Term(node[low : high + 1])
            case ast.Subscript(whole, index):
                return _Term(_element(self.term(whole).node, self.position(index)))
            case ast.Await(operand) | ast.UnaryOp(ast.Not(), operand):
                return _Term(~self.truth(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                if (term := self.number(operand)).constant is not None:
                    return _constant(~term.constant)  # so that `x & ~3` keeps the high bits of x
                return term._replace(node=~term.node)
            case ast.UnaryOp(ast.USub(), operand):
                if (term := self.number(operand)).constant is not None:
                    return _constant(-term.constant)
                return _arithmetic(ast.Sub(), _constant(0), term)
            case ast.BinOp(left, op, right):
                return _arithmetic(op, self.number(left), self.number(right))
            case ast.BoolOp(op, operands):
                word = "and" if isinstance(op, ast.And) else "or"
                return _Term(_joined(word, [self.truth(it) for it in operands]))
            case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items)]):
                term = self.number(left)
                tests = [_comparison(ast.Eq(), term, self.number(it)) for it in items]
                return _Term(_joined("or", tests))
            case ast.Compare(left, ops, others):
                pairs = pairwise(self.number(it) for it in (left, *others))
                tests = [_comparison(op, *pair) for op, pair in zip(ops, pairs, strict=True)]
                return _Term(_joined("and", tests))
            case ast.Call(ast.Name(name), [argument], []):
                return self.call(name, argument)
        raise XoptError(_SYNTAX)

    def call(self, name: str, argument: ast.expr) -> _Term:
        match name, argument:
            case "all", ast.GeneratorExp(body, [ast.comprehension(ast.Name(each), source, [])]):
                whole = self.term(source).node
                elements = (_element(whole, i) for i in range(len(whole.type.elements)))
                readers = (self._replace(scope={**self.scope, each: _Term(it)}) for it in elements)
                return _Term(_joined("and", [reader.truth(body) for reader in readers]))
            case "signed", _:
                return self.number(argument)._replace(is_signed=True)
            case "one_hot" | "at_most_one_hot", _:
                node = self.number(argument).node
                no_second = b.eq(node & (node - 1), 0)
                return _Term(no_second & b.ne(node, 0) if name == "one_hot" else no_second)
        raise XoptError(_SYNTAX)
