"""Positions that are not known until run time, as linear forms over small unknowns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xopt.tensor.scalars.algebra import Algebra, Scalar, selector_type
from xopt.tensor.types import Element, unsigned


@dataclass(frozen=True, eq=False)
class Unknown:
    """A number below `count`."""

    scalar: Scalar
    count: int


class Index:
    """`offset` plus a multiple of each unknown. It is never negative where it is read.

    With `+ - * // %` it stands in for an integer, so one index map serves for both.
    """

    def __init__(self, algebra: Algebra, terms: dict[Unknown, int], offset: int = 0) -> None:
        self.algebra, self.terms, self.offset = algebra, terms, offset
        spans = [factor * (unknown.count - 1) for unknown, factor in terms.items()]
        self.least = offset + sum(it for it in spans if it < 0)
        self.greatest = offset + sum(it for it in spans if it > 0)

    @staticmethod
    def clamped(algebra: Algebra, element: Element, x: Scalar, greatest: int) -> Index | int:
        if (known := algebra.known(x)) is not None:
            return min(max(element.integer(known), 0), greatest)
        if element.is_signed:
            x = algebra.apply("maximum", element, x, 0)
        if greatest < element.greatest:
            x = algebra.apply("minimum", element, x, greatest)
        return _unknown(algebra, element, x, min(greatest, element.greatest) + 1)

    def _with(self, terms: dict[Unknown, int], offset: int) -> Index | int:
        terms = {unknown: factor for unknown, factor in terms.items() if factor}
        return Index(self.algebra, terms, offset) if terms else offset

    def __add__(self, other: Index | int) -> Index | int:
        if isinstance(other, np.ndarray):
            return NotImplemented  # the array adds this to each of its elements
        if not isinstance(other, Index):
            return self._with(self.terms, self.offset + int(other))
        added = {it: factor + self.terms.get(it, 0) for it, factor in other.terms.items()}
        return self._with(self.terms | added, self.offset + other.offset)

    def __mul__(self, by: int) -> Index | int:
        return self._with({it: f * int(by) for it, f in self.terms.items()}, self.offset * int(by))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: int) -> Index | int:
        return self * -1 + other

    def __floordiv__(self, by: int) -> Index | int:
        whole, rest = self._split(by)
        return whole + (
            rest._divided("divide", by, rest.greatest // by + 1)
            if isinstance(rest, Index) and rest.greatest >= by
            else 0
        )

    def __mod__(self, by: int) -> Index | int:
        _, rest = self._split(by)
        return (
            rest._divided("remainder", by, by)
            if isinstance(rest, Index) and rest.greatest >= by
            else rest
        )

    def _split(self, by: int) -> tuple[Index | int, Index | int]:
        """Return `whole` and `rest` such that this is `whole * by + rest`, and `rest` is small."""
        odd = Index(self.algebra, {it: f for it, f in self.terms.items() if f % by}, self.offset)
        carried = odd.least // by
        whole = self._with({it: f // by for it, f in self.terms.items() if not f % by}, carried)
        return whole, odd + -carried * by

    def _divided(self, how: str, by: int, count: int) -> Index | int:
        element = unsigned(self.greatest.bit_length())
        return _unknown(
            self.algebra, element, self.algebra.apply(how, element, self.scalar(element), by), count
        )

    def scalar(self, element: Element) -> Scalar:
        """Return the position as an integer of this type, which wraps."""
        algebra, total = self.algebra, self.offset & element.ones
        for unknown, factor in self.terms.items():
            x = algebra.convert(selector_type(unknown.count), element, unknown.scalar)
            x = algebra.apply("multiply", element, x, abs(factor) & element.ones)
            total = algebra.apply("add" if factor > 0 else "subtract", element, total, x)
        return total

    def look_up(self, element: Element, at: Callable[[int], Scalar]) -> Scalar:
        """Return `at` of this position, by a multiplexer for each unknown."""
        (unknown, factor), *others = self.terms.items()
        self.algebra.spend(unknown.count)
        rests = [self._with(dict(others), self.offset + factor * i) for i in range(unknown.count)]
        cases = [it.look_up(element, at) if isinstance(it, Index) else at(it) for it in rests]
        return self.algebra.choose(element, unknown.scalar, cases)


def _unknown(algebra: Algebra, element: Element, x: Scalar, count: int) -> Index | int:
    if count == 1:
        return 0
    return Index(algebra, {Unknown(algebra.convert(element, selector_type(count), x), count): 1})
