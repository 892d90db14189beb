"""Whole functions, grown one expression at a time."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from xopt.errors import XoptError
from xopt.generate.expressions import OPERATORS, Expressions, Style
from xopt.generate.shapes import Shapes
from xopt.ir import builder as b
from xopt.ir.entities import Function, has_effect
from xopt.ir.node import Node, postorder
from xopt.ir.types import BIT, TOKEN, Type, array_of, bits
from xopt.passes.pattern import Pattern

_CALLS = ("invoke", "map", "counted_for", "dynamic_counted_for")


def random_function(
    seed: int,
    size: int,
    widths: Sequence[int],
    ops: Sequence[str] = (),
    numbers: Sequence[int] = (),
    patterns: Sequence[Pattern] = (),
) -> Function:
    """Return a function of `size` expressions, whose result holds each that nothing else uses.

    An expression is one of `ops`, by default the pure ones, or as often one of `patterns`.
    """
    grower = _Grower(Random(seed), widths, ops or OPERATORS, numbers, patterns)
    made = grower.grow(size)
    used = {it for node in postorder(made) for it in node.operands}
    result = b.tuple_(*[it for it in made if it not in used and not it.type.has_token])
    return grower.function("f", result, made)


class _Grower(Expressions):
    def __init__(
        self,
        random: Random,
        widths: Sequence[int],
        ops: Sequence[str],
        numbers: Sequence[int] = (),
        patterns: Sequence[Pattern] = (),
    ) -> None:
        pure = [op for op in ops if op in OPERATORS]
        super().__init__(Shapes(random, 0, 2, 0), Style(), pure, numbers)
        self.shapes.marks = False
        self.widths = widths
        self.roots = ops
        self.patterns = patterns

    def grow(self, size: int) -> list[Node]:
        random, made = self.random, list[Node]()
        for _ in range(20 * size):
            if len(made) == size:
                break
            if not made or random.random() < 0.15:
                self.shapes.width = random.choice(self.widths)
            self.shapes.arity = random.choice((1, 2, 2, 2, 3, 4))
            self.shapes.odd = random.choice((0, 0.1, 0.3))
            style = Style.draw(random)
            self.style = Style(
                style.literal / 2, random.choice((0.7, 1.5)), *(it / 2 for it in style[2:])
            )
            with suppress(XoptError):
                made.append(node := self._expression())
                self.pool.setdefault(node.type, []).append(node)
        return made

    def function(self, name: str, result: Node, made: Sequence[Node]) -> Function:
        keep = [it for it in postorder(made) if has_effect(it) or it.type is TOKEN]
        live = set(postorder([result, *keep]))
        return Function(name, [it for it in self.params if it in live], result, keep)

    def _expression(self) -> Node:
        if self.patterns and self.random.random() < 0.5:
            return self.match(self.random.choice(self.patterns))
        op = self.random.choice(self.roots)
        if op in _CALLS:
            return self._call(op)
        if op == "trace":
            return self.match(
                Pattern(None, frozenset([op]), (Pattern(),) * self.random.randint(2, 4))
            )
        return self.match(Pattern(ops=frozenset([op]), rest="operands"))

    def _call(self, op: str) -> Node:
        random, data = self.random, self.shapes.type()
        if op == "map":
            return b.map_(self._callee([data]), self.operand(array_of(data, random.randint(1, 3))))
        x, y = self.operand(data), self.operand(random.choice((data, BIT)))
        if op == "invoke":
            return b.invoke(self._callee([y.type, data]), y, x)
        body = self._callee([bits(4), y.type, data], order=(0, 2, 1))
        if op == "counted_for":
            return b.counted_for(body, x, random.randrange(5), random.randint(1, 3), [y])
        return b.dynamic_counted_for(body, x, self.operand(bits(2)), self.operand(bits(3)), [y])

    def _callee(self, types: Sequence[Type], order: Sequence[int] = ()) -> Function:
        """Return a function whose result has the last of these types."""
        ops = [op for op in self.roots if op not in _CALLS]
        inner = Body(self.random, [types[-1].width % 66], ops, self.numbers, self.patterns)
        inner.params = [b.param(f"a{i}", type_) for i, type_ in enumerate(types)]
        for param in inner.params:
            inner.pool.setdefault(param.type, []).append(param)
        made = inner.grow(self.random.randint(1, 4))
        params = [inner.params[i] for i in order or range(len(types))]
        keep = [it for it in postorder(made) if has_effect(it)]
        name = f"g{self.random.getrandbits(32)}"
        return Function(name, params, inner.pool[types[-1]][-1], keep)


class Body(_Grower):
    """It has only the parameters that it is given."""

    def _param(self, type_: Type) -> Node:
        source = self.random.choice(self.params)
        if source.type is type_:
            return source
        if source.type.depth or type_.depth or type_.has_token:
            return self.literal(type_)
        return b.zero_ext(source, max(source.width, type_.width))[: type_.width]
