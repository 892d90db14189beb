"""Obligations as identities between polynomials in bits. This is trusted.

Every variable is 0 or 1. A gate defines its output as a polynomial in its inputs. A sum or a
product defines its lowest bit as its value less its other bits, which cancel wherever the result
is read as a word. Two sides are equal if their difference vanishes once the definitions are
substituted, latest first. What remains otherwise says nothing: this never refutes.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import count
from typing import NamedTuple

from xopt.ir.node import Node, postorder
from xopt.ir.types import BitsType
from xopt.proof.obligation import Obligation

Monomial = frozenset[int]
"""Variables that have a definition count up from 0, and free ones down from -1."""
Polynomial = dict[Monomial, int]
_UNIT: Monomial = frozenset()
_ZERO: Polynomial = {}
_ONE: Polynomial = {_UNIT: 1}


class _TooLargeError(Exception):
    pass


def is_identity(obligation: Obligation, work: int) -> bool:
    """Whether the goal holds, premises aside. It gives up after handling `work` terms."""
    nodes = obligation.nodes()
    left, right = (nodes[i] for i in obligation.goal)
    if not isinstance(left.type, BitsType):
        return False
    free = {node for node, term in zip(nodes, obligation.terms, strict=True) if term.opaque}
    ring = _Ring(work)
    try:
        for node in postorder([left, right]):
            ring.enter(node, "" if node in free else node.op)
        pairs = zip(ring.bits[left], ring.bits[right], strict=True)
        differences = [_combine([(x, 1), (y, -1)]) for x, y in pairs]
        if any(node.op in _RING for node in nodes):
            return ring.vanishes(_weighted(differences), left.width)
        return all(ring.vanishes(difference, 1) for difference in differences)
    except _TooLargeError:
        return False


def _combine(parts: Iterable[tuple[Polynomial, int]]) -> Polynomial:
    total: Polynomial = {}
    for polynomial, factor in parts:
        for monomial, k in polynomial.items():
            total[monomial] = total.get(monomial, 0) + k * factor
    return {monomial: k for monomial, k in total.items() if k}


def _weighted(bits: Sequence[Polynomial], signed: bool = False) -> Polynomial:
    top = len(bits) - 1 if signed else None
    return _combine((bit, -1 << i if i == top else 1 << i) for i, bit in enumerate(bits))


def _invert(bit: Polynomial) -> Polynomial:
    return _combine([(_ONE, 1), (bit, -1)])


class _Word(NamedTuple):
    """An integer, and bounds on it."""

    value: Polynomial
    low: int
    high: int

    @staticmethod
    def of(bits: Sequence[Polynomial], signed: bool) -> _Word:
        value = _weighted(bits, signed)
        constant, ks = value.get(_UNIT, 0), [k for monomial, k in value.items() if monomial]
        low, high = (constant + sum(pick(k, 0) for k in ks) for pick in (min, max))
        return _Word(value, low, high)

    def plus(self, other: _Word, factor: int = 1) -> _Word:
        low, high = sorted((other.low * factor, other.high * factor))
        value = _combine([(self.value, 1), (other.value, factor)])
        return _Word(value, self.low + low, self.high + high)

    def within(self, width: int, signed: bool) -> _Word | None:
        """Return the value of its low bits, if that is a fixed distance away."""
        bias = 1 << width >> 1 if signed else 0
        low, high = self.low + bias >> width, self.high + bias >> width
        return self.plus(_Word(_ONE, 1, 1), -low << width) if low == high else None


_NOTHING = _Word(_ZERO, 0, 0)
_RING = frozenset({"add", "sub", "neg", "umul", "smul"})


class _Ring:
    def __init__(self, work: int) -> None:
        self.work = work
        self.bits: dict[Node, list[Polynomial]] = {}
        self.words: dict[Node, _Word] = {}
        """Integers that equal their nodes modulo 2**width, where the bits bound them less well."""
        self.definitions: list[Polynomial] = []
        self.free = count(-1, -1)

    def enter(self, node: Node, op: str) -> None:
        """Give a node its bits, lowest first. An op that is not understood is a free value."""
        if isinstance(node.type, BitsType):
            self._spend(node.width)
            bits = self._arithmetic(node) if op in _RING else self._logic(node, op)
            self.bits[node] = self._variables(node.width) if bits is None else bits

    def vanishes(self, polynomial: Polynomial, width: int) -> bool:
        """Whether the polynomial is always a multiple of 2**width."""
        full = (1 << width) - 1
        buckets: dict[int, Polynomial] = {-1: {}}  # by each term's latest defined variable
        latest: list[int] = []
        while True:
            for monomial, k in polynomial.items():
                if k & full:
                    if (top := max(-1, -1, *monomial)) not in buckets:
                        buckets[top] = {}
                        heapq.heappush(latest, -top)
                    buckets[top][monomial] = buckets[top].get(monomial, 0) + k & full
            if not latest:
                return not any(buckets[-1].values())
            top = -heapq.heappop(latest)
            rest = {monomial - {top}: k for monomial, k in buckets.pop(top).items() if k}
            polynomial = self._times(rest, self.definitions[top])

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise _TooLargeError

    def _times(self, x: Polynomial, y: Polynomial) -> Polynomial:
        self._spend(len(x) * len(y))
        product: Polynomial = {}
        for one, j in x.items():
            for other, k in y.items():
                monomial = one | other
                product[monomial] = product.get(monomial, 0) + j * k
        return product

    def _variables(self, width: int) -> list[Polynomial]:
        return [{frozenset([next(self.free)]): 1} for _ in range(width)]

    def _define(self, bit: Polynomial) -> Polynomial:
        if sum(map(len, bit)) <= 1:
            return bit
        self.definitions.append(bit)
        return {frozenset([len(self.definitions) - 1]): 1}

    def _gate(self, op: str, bits: Iterable[Polynomial]) -> Polynomial:
        each, both = {"and": (0, 1), "or": (1, -1), "xor": (1, -2)}[op]

        def join(x: Polynomial, y: Polynomial) -> Polynomial:
            return self._define(_combine([(x, each), (y, each), (self._times(x, y), both)]))

        return reduce(join, bits, _ONE if op == "and" else _ZERO)

    def _mux(self, s: Polynomial, off: list[Polynomial], on: list[Polynomial]) -> list[Polynomial]:
        return [
            self._define(_combine([(x, 1), (self._times(s, y), 1), (self._times(s, x), -1)]))
            for x, y in zip(off, on, strict=True)
        ]

    def _logic(self, node: Node, op: str) -> list[Polynomial] | None:
        if any(it not in self.bits for it in node.operands):
            return None
        operands = [self.bits[it] for it in node.operands]
        x, arms = operands[0] if operands else [], operands[1:]
        match op:
            case "literal":
                return [_ONE if node.constant >> i & 1 else _ZERO for i in range(node.width)]
            case "bit_slice":
                if not node.start:
                    self.words[node] = self._loose(node.operands[0])
                return x[node.start : node.start + node.width]
            case "reverse":
                return x[::-1]
            case "concat":
                self.words[node] = self._concat(node.operands)
                return [bit for part in reversed(operands) for bit in part]
            case "zero_ext" | "sign_ext":
                self.words[node] = self._exact(node.operands[0], op == "sign_ext")
                return x + [x[-1] if op == "sign_ext" else _ZERO] * (node.width - len(x))
            case "not":
                self.words[node] = _Word({_UNIT: -1}, -1, -1).plus(self._loose(*node.operands), -1)
                return [_invert(bit) for bit in x]
            case "and" | "or" | "xor":
                return [self._gate(op, column) for column in zip(*operands, strict=True)]
            case "xor_reduce":
                return [self._gate("xor", x)]
            case "sel" if len(x) <= 4:
                arms += arms[-1:] * ((1 << len(x)) - len(arms))
                for s in x:
                    arms = [self._mux(s, *arms[i : i + 2]) for i in range(0, len(arms), 2)]
                return arms[0]
            case "priority_sel":
                result = arms.pop()
                for s, arm in zip(x[::-1], arms[::-1], strict=True):
                    result = self._mux(s, result, arm)
                return result
            case "one_hot_sel":
                return [
                    self._gate("or", [self._gate("and", it) for it in zip(x, column, strict=True)])
                    for column in zip(*arms, strict=True)
                ]
        return None

    def _exact(self, node: Node, signed: bool) -> _Word:
        fitted = self.words[node].within(node.width, signed) if node in self.words else None
        return fitted or _Word.of(self.bits[node], signed)

    def _loose(self, node: Node) -> _Word:
        """Return the integer with the tightest bounds that equals the node modulo 2**width."""
        word = self.words.get(node)
        if word and word.high - word.low < (1 << node.width) - 1:
            return word
        readings = (_Word.of(self.bits[node], signed) for signed in (False, True))
        return min(readings, key=lambda it: (it.high - it.low, abs(it.low)))

    def _concat(self, parts: Sequence[Node]) -> _Word:
        word = self._loose(parts[0]) if parts else _NOTHING
        for part in parts[1:]:
            word = self._exact(part, signed=False).plus(word, 1 << part.width)
        return word

    def _arithmetic(self, node: Node) -> list[Polynomial]:
        x, y = (
            self._loose(it) if it.width >= node.width else self._exact(it, node.op == "smul")
            for it in (node.operands[0], node.operands[-1])
        )
        if node.op in ("umul", "smul"):
            ends = [i * j for i in x[1:] for j in y[1:]]
            word = _Word(self._times(x.value, y.value), min(ends), max(ends))
        else:
            word = (_NOTHING if node.op == "neg" else x).plus(y, 1 if node.op == "add" else -1)
        word = word.within(node.width, False) or word.within(node.width, True) or word
        signed = word.low < 0
        size = max(max(word.high, 0).bit_length(), max(~word.low, 0).bit_length()) + signed
        bits = self._digits(word.value, size, signed)
        self.words[node] = word._replace(value=_weighted(bits, signed))
        return (bits + [bits[-1] if signed else _ZERO] * node.width)[: node.width]

    def _digits(self, value: Polynomial, size: int, signed: bool) -> list[Polynomial]:
        """Return the bits of an integer that fits in `size` of them."""
        bits: list[Polynomial] = []
        while len(bits) < size:
            self._spend(len(value))
            odd = {monomial: 1 for monomial, k in value.items() if k & 1}
            if sum(map(len, odd)) > 1:
                # This column adds several bits, so it is the one to define by all the others.
                above = self._variables(size - len(bits) - 1)
                rest = _combine([(value, 1), (_weighted(above, signed), -2)])
                lowest = _combine([(rest, -1 if signed and not above else 1)])
                return [*bits, self._define(lowest), *above]
            bits.append(_invert(odd | {_UNIT: 0}) if _UNIT in odd else odd)
            value = {m: k >> 1 for m, k in _combine([(value, 1), (bits[-1], -1)]).items()}
        return bits
