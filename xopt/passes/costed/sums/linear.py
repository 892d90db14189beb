"""Reads nodes as weighted sums of addends, over the integers."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xopt.analysis.transfer import signed_bounds
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask, signed
from xopt.passes.query import Query
from xopt.passes.shapes import CARRYING, is_two_way
from xopt.rewriting.forms import parts_of, spread

_MOST_NODES = 400
_DEEPEST = 100


class Addend(NamedTuple):
    node: Node
    signed: bool
    low: int
    high: int


class Linear(NamedTuple):
    terms: dict[Addend, int]
    constant: int = 0

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        terms = dict(self.terms)
        for addend, coefficient in other.terms.items():
            terms[addend] = terms.get(addend, 0) + factor * coefficient
        return Linear(
            {a: k for a, k in terms.items() if k}, self.constant + factor * other.constant
        )

    def times(self, factor: int) -> Linear:
        return ZERO.plus(self, factor)

    def offset(self, constant: int) -> Linear:
        return Linear(self.terms, self.constant + constant)

    def modulo(self, width: int) -> Linear:
        """Return the congruent form with the smallest coefficients."""
        terms = {addend: signed(k & mask(width), width) for addend, k in self.terms.items()}
        return Linear(
            {a: k for a, k in terms.items() if k}, signed(self.constant & mask(width), width)
        )

    def bounds(self) -> tuple[int, int]:
        ends = [sorted((k * addend.low, k * addend.high)) for addend, k in self.terms.items()]
        return self.constant + sum(it[0] for it in ends), self.constant + sum(it[1] for it in ends)


ZERO = Linear({})


def is_sum(node: Node) -> bool:
    if node.op in ("umul", "smul"):
        return node.operands[1].op == "literal"
    return node.op in ("add", "sub", "neg")


def assume_bounds(known: Query, *forms: Linear) -> None:
    """Note what the widths of these sums rest on."""
    for addend in (it for form in forms for it in form.terms):
        if predicate := known.hint(addend.node).predicate(addend.node):
            known.assume(predicate)


class Reader:
    """Looks into the adders that `may_enter` allows, and through wiring. `known` notes the way."""

    def __init__(self, known: Query, may_enter: Callable[[Node], bool]) -> None:
        self.known = known
        self.may_enter = may_enter
        self.entered: list[Node] = []
        self._depth = 0
        self._memo: dict[tuple[Node, bool | None], Linear] = {}

    def addend(self, node: Node, is_signed: bool = False) -> Linear:
        fact = self.known.hint(node)
        is_signed = is_signed and bool(fact.high >> node.width - 1)
        low, high = signed_bounds(fact) if is_signed else (fact.low, fact.high)
        return Linear({Addend(node, is_signed, low, high): 1})

    def exact(self, node: Node, is_signed: bool = False) -> Linear:
        """Return a form that equals the node's value."""
        if (node, is_signed) not in self._memo:
            form = self.loose(node).modulo(node.width)
            bias = 1 << node.width - 1 if is_signed else 0
            low, high = (bound + bias >> node.width for bound in form.bounds())
            exact = (
                form.offset(-(low << node.width)) if low == high else self.addend(node, is_signed)
            )
            self._memo[node, is_signed] = exact
        return self._memo[node, is_signed]

    def loose(self, node: Node) -> Linear:
        """Return a form that equals the node's value modulo 2**width."""
        if node.value is not None:
            return Linear({}, node.value)
        if (node, None) not in self._memo:
            self._depth += 1
            within_limits = len(self._memo) < _MOST_NODES and self._depth < _DEEPEST
            form = self._expand(node) if within_limits else None
            self._depth -= 1
            if form is not None:
                self.known.unfold(node)
                self.entered.append(node)
            self._memo[node, None] = self.addend(node) if form is None else form
        return self._memo[node, None]

    def _expand(self, node: Node) -> Linear | None:
        op, operands = node.op, node.operands
        if op == "sign_ext":
            return self.exact(operands[0], is_signed=True)
        if op == "not":
            return self.loose(operands[0]).times(-1).offset(-1)
        if op == "concat":
            return self._concat(node)
        if op == "bit_slice" and not node.start and operands[0].op not in CARRYING:
            return self.addend(operands[0])
        if not self.may_enter(node):
            return None
        if op in ("add", "sub"):
            return self.loose(operands[0]).plus(self.loose(operands[1]), 1 if op == "add" else -1)
        if op == "neg":
            return self.loose(operands[0]).times(-1)
        if is_sum(node):
            x, factor = operands
            form = self.loose(x) if x.width >= node.width else self.exact(x, op == "smul")
            return form.times(
                signed(factor.constant, factor.width) if op == "smul" else factor.constant
            )
        if (
            op == "bit_slice"
            and not node.start
            and is_sum(operands[0])
            and self.may_enter(operands[0])
        ):
            return self.loose(operands[0])
        return self._optional_negation(node) if is_two_way(node) else None

    def _concat(self, node: Node) -> Linear | None:
        variable = [part for part in node.operands if part.op != "literal"]
        if len(variable) > 1 and not (len(variable) == 2 and variable[0].op == "sign_ext"):
            return None
        form = ZERO
        for at, part in parts_of(node):
            is_top = at + part.width == node.width
            form = form.plus(self.loose(part) if is_top else self.exact(part), 1 << at)
        return form

    def _optional_negation(self, node: Node) -> Linear | None:
        """Within a sum, `s ? -x : x` is an XOR and a carry-in."""
        s, x, y = node.operands
        if x.op == "neg" and x.operands[0] is y:
            s, x, y = ~s, y, x
        if y.op != "neg" or y.operands[0] is not x or not self.may_enter(y):
            return None
        self.known.unfold(y)
        width = self.known.unsigned_width(x)
        flipped = x[:width] ^ spread(s, width)
        if width < x.width:
            return self.addend(b.concat(s, flipped), is_signed=True).plus(self.addend(s))
        return self.addend(flipped).plus(self.addend(s))
