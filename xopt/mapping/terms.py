"""Reads a sum as its terms, through the sums, products and selects that only it uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.rewriting.forms import parts_of

SUMS = frozenset({"add", "sub", "neg", "umul", "smul"})
_SIGNS = {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}
_THROUGH = ("concat", "zero_ext", "sign_ext", "not", "bit_slice")
_DEEPEST = 60
_ONE = b.literal(1, 1)


class Factor(NamedTuple):
    node: Node
    signed: bool


class Term(NamedTuple):
    """A word, or the product of two, times a weight."""

    weight: int
    factors: tuple[Factor, ...]


class SelectedSum(NamedTuple):
    """One of two sums, times a weight."""

    weight: int
    selector: Node
    arms: tuple[list[Term | SelectedSum], ...]


class Reading(NamedTuple):
    """An integer, and bounds on it."""

    terms: list[Term | SelectedSum]
    low: int
    high: int
    entered: list[Node]

    def times(self, factor: int) -> Reading:
        terms = [it._replace(weight=it.weight * factor) for it in self.terms]
        low, high = sorted((self.low * factor, self.high * factor))
        return Reading(terms, low, high, self.entered)


def _total(parts: list[Reading], entered: list[Node]) -> Reading:
    terms = [term for it in parts for term in it.terms]
    entered = entered + [node for it in parts for node in it.entered]
    return Reading(terms, sum(it.low for it in parts), sum(it.high for it in parts), entered)


def _constant(value: int) -> Reading:
    return Reading([Term(value, (Factor(_ONE, False),))] * bool(value), value, value, [])


class Reader:
    """`may_enter` says which nodes can be dissolved, and `bounds` what a word's wiring allows.

    It looks through a narrower sum only where the widths show that it cannot wrap, since the
    proof is by algebra and takes no premises.
    """

    def __init__(
        self, may_enter: Callable[[Node], bool], bounds: Callable[[Factor], tuple[int, int]]
    ) -> None:
        self.may_enter, self.bounds = may_enter, bounds

    def read(self, root: Node, depth: int = 0, *, may_choose: bool = True) -> Reading:
        """Return an integer that equals a sum, product or wiring modulo 2**width."""
        op, operands = root.op, root.operands

        def loose(node: Node) -> Reading:
            is_open = depth < _DEEPEST and self._holds_sum(node, may_choose)
            return (
                self.read(node, depth + 1, may_choose=may_choose) if is_open else self._word(node)
            )

        if op in _SIGNS:
            parts, entered, pending = [], [], [(root, 1)]
            while pending:
                node, sign = pending.pop()
                if node is root or (node.op in _SIGNS and self.may_enter(node)):
                    entered.append(node)
                    signs = (sign * it for it in _SIGNS[node.op])
                    pending += reversed([*zip(node.operands, signs, strict=True)])
                else:
                    parts.append(loose(node).times(sign))
        elif op in SUMS:
            return self._product(root)
        elif op == "sel":
            arms = [loose(it) for it in operands[1:]]
            choice = SelectedSum(1, operands[0], tuple(it.terms for it in arms))
            return _total(arms, [root])._replace(terms=[choice])
        elif op == "concat":
            *low, (start, top) = parts_of(root)
            parts = [self._exact(it, False, depth).times(1 << at) for at, it in low]
            parts.append(loose(top).times(1 << start))
        elif op == "not":
            parts = [loose(*operands).times(-1), _constant(-1)]
        elif op == "bit_slice":
            parts = [loose(*operands)]
        else:
            parts = [self._exact(operands[0], op == "sign_ext", depth)]
        return _total(parts, entered if op in _SIGNS else [root])

    def _holds_sum(self, root: Node, may_choose: bool) -> bool:
        pending = [root]
        for node in filter(self.may_enter, pending):
            if node.op in SUMS:
                return True
            if node.op == "sel":
                pending += node.operands[1:] * may_choose
            elif node.op in _THROUGH and not (node.op == "bit_slice" and node.start):
                pending += node.operands
        return False

    def _exact(self, node: Node, signed: bool, depth: int) -> Reading:
        if depth < _DEEPEST and self._holds_sum(node, may_choose=False):
            reading = self.read(node, depth + 1, may_choose=False)
            bias = 1 << node.width >> 1 if signed else 0
            low, high = (it + bias >> node.width for it in (reading.low, reading.high))
            if low == high:
                return _total([reading, _constant(-low << node.width)], [])
        return self._word(node, signed)

    def _word(self, node: Node, signed: bool | None = None) -> Reading:
        """Where the sign makes no difference, take the reading with the tighter bounds."""
        factors = [Factor(node, it) for it in (False, True) if signed in (None, it)]
        readings = [Reading([Term(1, (it,))], *self.bounds(it), []) for it in factors]
        return min(readings, key=lambda it: (it.high - it.low, abs(it.low)))

    def _product(self, node: Node) -> Reading:
        x, y = (
            self._word(it, None if it.width >= node.width else node.op == "smul")
            for it in node.operands
        )
        ends = [i * j for i in (x.low, x.high) for j in (y.low, y.high)]
        factors = [it for term in (*x.terms, *y.terms) if isinstance(term, Term) for it in term[1]]
        return Reading([Term(1, tuple(factors))], min(ends), max(ends), [node])
