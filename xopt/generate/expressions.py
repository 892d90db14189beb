"""Nodes that match a pattern, on operands of the kinds that rules look for."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from xopt.errors import XoptError
from xopt.generate.shapes import MisfitError, Shapes
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import OPS, PURE
from xopt.ir.types import BitsType, Type
from xopt.ir.values import mask
from xopt.passes.pattern import Pattern

OPERATORS = sorted(PURE - {"literal", "after_all"})
_COMMON = ("concat", "bit_slice", "sign_ext", "not", "sel", "add", "and", "or", "xor")


class Style(NamedTuple):
    """How often an operand is each of these, tried in order. Otherwise it is a new parameter."""

    literal: float = 0
    repeated: float = 0
    sibling: float = 0
    """The op of an earlier operand, on some other operands."""
    bounded: float = 0
    """A node of whose bits or range something is known."""
    nested: float = 0

    @staticmethod
    def draw(random: Random) -> "Style":
        if random.random() < 0.15:  # arms that apply one op, as a lift needs
            return Style(sibling=1, nested=1)
        return Style(*(random.choice((0, 0, 0.15, 0.5, 0.9 if i else 0.3)) for i in range(5)))


class Expressions:
    """`ops` and `numbers` are what the rule's code mentions, and so may be looking for."""

    def __init__(
        self, shapes: Shapes, style: Style, ops: Sequence[str] = (), numbers: Sequence[int] = ()
    ) -> None:
        self.shapes = shapes
        self.random = shapes.random
        self.style = style
        self.ops = ops
        self.numbers = numbers
        self.params: list[Node] = []
        self.pool: dict[Type, list[Node]] = {}
        """The nodes that may be used again."""

    def match(self, pattern: Pattern, op: str | None = None) -> Node:
        """Return a node of the pattern. An `XoptError` means that only another draw may fit."""
        op = op or self.random.choice(sorted(pattern.ops or ()))
        return self._match(pattern._replace(ops=frozenset([op])), self.shapes.result(op), {}, 0)

    def operand(self, type_: Type, depth: int = 0) -> Node:
        node = None
        with suppress(XoptError):
            node = self._special(type_, depth)
        node = node or self._param(type_)
        self.pool.setdefault(type_, []).append(node)
        return node

    def literal(self, type_: Type) -> Node:
        random, width = self.random, type_.width
        bit, other = (1 << random.randrange(width or 1) for _ in range(2))
        named = random.choice(self.numbers or [2])
        corners = (
            0,
            0,
            1,
            -1,
            -1,
            bit,
            bit - 1,
            -bit,
            bit + other,
            1 << width >> 1,
            mask(width) >> 1,
        )
        others = (random.getrandbits(width), random.randint(0, 9), random.randint(0, 70), named)
        return b.flat_literal(random.choice(corners if random.random() < 0.55 else others), type_)

    def _match(self, pattern: Pattern, type_: Type, bound: dict[str, Node], depth: int) -> Node:
        if pattern.name in bound:
            node = bound[pattern.name]
        elif pattern.ops is None:
            node = self.operand(type_, depth)
        elif (op := self.random.choice(sorted(pattern.ops))) == "literal":
            fixed = pattern.constant
            node = self.literal(type_) if fixed is None else b.flat_literal(fixed, type_)
        else:
            parts = list(pattern.operands)
            parts += [Pattern()] * (
                self.shapes.count(op, type_) - len(parts) if pattern.rest else 0
            )
            types, attrs = self.shapes.operands(op, type_, len(parts))
            operands = [self._match(*it, bound, depth) for it in zip(parts, types, strict=True)]
            node = Node(op, operands, attrs, type_)
        if node.type is not type_:
            raise MisfitError
        if pattern.name:
            bound[pattern.name] = node
        return node

    def _param(self, type_: Type) -> Node:
        self.params.append(b.param(f"p{len(self.params)}", type_))
        return self.params[-1]

    def _special(self, type_: Type, depth: int) -> Node | None:
        random, style, earlier = self.random, self.style, self.pool.get(type_, [])[-4:]
        if random.random() < style.literal * (1 + depth):
            return self.literal(type_)
        if earlier and random.random() < style.repeated / (1 + (len(earlier) > 1)):
            return random.choice(earlier)
        if earlier and earlier[-1].operands and depth < 2 and random.random() < style.sibling:
            operands = list(earlier[-1].operands)
            i = random.choice([-1, -1, random.randrange(len(operands))])
            operands[i] = self.operand(operands[i].type, 2)
            return earlier[-1].copy(tuple(operands))
        if isinstance(type_, BitsType) and type_.width and random.random() < style.bounded:
            return self._bounded(type_)
        if random.random() < style.nested / (1 + 2 * depth) and depth < 3:
            ops = random.choice([self.ops, self.ops, self.ops, _COMMON, OPERATORS]) or _COMMON
            pattern = Pattern(ops=frozenset([op := random.choice(ops)]), rest="operands")
            if OPS[op].commutative and random.random() < 0.7:
                pattern = Pattern(None, pattern.ops, (Pattern(), Pattern()))
            return self._match(pattern, type_, {}, depth + 1)
        return None

    def _bounded(self, type_: Type) -> Node:
        x, width = self._param(type_), type_.width
        low = self.random.randint(1, max(width // self.random.choice((1, 2)), 1))
        match self.random.randrange(9):
            case 0:
                return x & self.literal(type_)
            case 1:
                return x & self.literal(type_) | self.literal(type_)
            case 2 | 3:
                return b.concat(b.literal(0, width - low), x[:low])
            case 4:
                return b.concat(x[low:], b.literal(0, low))
            case 5:
                return b.sign_ext(x[:low], width)
            case 6:
                return b.decode(x[: width.bit_length()], width)
            case 7:
                return b.one_hot(x[1:])
        return b.umod(x, self.literal(type_)) + self.literal(type_)
