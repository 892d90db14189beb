"""The operations on single elements from which every tensor op is built."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from xopt.tensor.types import BOOL, Element, unsigned

Scalar = Any
"""An `int` for a known bit pattern, and otherwise whatever the algebra computes with."""

COMPARISONS = ("EQ", "LT", "LE")
ROUNDINGS = ("floor", "ceil", "round_nearest_even", "round_nearest_afz")


class UnsupportedError(Exception):
    """Raised with what stands in the way of evaluating an op."""


class Algebra(ABC):
    """Operations have StableHLO's names. Where it leaves a value open, they give XLA's."""

    float_price = 1
    """The work in one operation on floats, where one on integers is 1."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._spent = 0

    def spend(self, work: int) -> None:
        """Call this before the work, so that too much of it is refused at once."""
        self._spent += work
        if self._spent > self.budget:
            raise UnsupportedError(f"the design grows past the limit of {self.budget} nodes")

    @abstractmethod
    def apply(self, name: str, element: Element, *operands: Scalar) -> Scalar:
        """Operands and result have one type, except that a comparison gives a bit."""

    @abstractmethod
    def convert(self, source: Element, target: Element, x: Scalar) -> Scalar: ...

    @abstractmethod
    def pick(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        """The selector, which is not known, is as narrow as it can be and is in range."""

    def choose(self, element: Element, selector: Scalar, cases: Sequence[Scalar]) -> Scalar:
        if isinstance(selector, int):
            return cases[selector]
        first = cases[0]
        if all(same(first, it) for it in cases):
            return first
        if len(cases) > 2 and all(isinstance(it, int) for it in cases):
            raw, step = unsigned(element.width), (cases[1] - first) & element.ones
            if all(it == (first + i * step) & element.ones for i, it in enumerate(cases)):
                position = self.convert(selector_type(len(cases)), raw, selector)
                return self.apply("add", raw, self.apply("multiply", raw, position, step), first)
        return self.pick(element, selector, cases)

    def known(self, x: Scalar) -> int | None:
        return x if isinstance(x, int) else None

    def variable(self, element: Element) -> Scalar:
        """Return a scalar that may be anything, to ask `never` about."""
        raise UnsupportedError("numbers have no variables")

    def never(self, bit: Scalar, *, quickly: bool = False) -> bool | None:
        """Return True if the bit is proven 0 for all inputs, and None if that is undecided."""
        return self.known(bit) == 0

    def every(self, bits: Sequence[Scalar]) -> Scalar:
        result: Scalar = 1
        for bit in bits:
            result = self.apply("and", BOOL, result, bit)
        return result


def same(x: Scalar, y: Scalar) -> bool:
    return x is y or (isinstance(x, int) and isinstance(y, int) and x == y)


def selector_type(cases: int) -> Element:
    return unsigned(max(1, (cases - 1).bit_length()))
