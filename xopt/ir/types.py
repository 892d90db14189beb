"""Types. They are interned, so equal types are the same object."""

from __future__ import annotations

from functools import cache
from itertools import accumulate

from xopt import limits
from xopt.errors import XoptError


class Type:
    """A type. Its values are `width` bits wide once flattened."""

    __slots__ = ("depth", "has_token", "leaves", "width")

    def __init__(self, width: int, leaves: int = 1, depth: int = 0, has_token: bool = False):
        if max(width, leaves) > limits.TYPE_BITS:
            raise XoptError(
                f"a type is limited to {limits.TYPE_BITS} bits and as many elements"
                + limits.raised_by("type_bits")
            )
        if depth > limits.NESTING:
            raise XoptError(
                f"types nest at most {limits.NESTING} deep" + limits.raised_by("nesting")
            )
        self.width = width
        self.leaves = leaves
        self.depth = depth
        self.has_token = has_token

    @property
    def elements(self) -> tuple[Type, ...]:
        """The types of a tuple's or an array's elements."""
        return ()


class BitsType(Type):
    __slots__ = ()

    def __repr__(self) -> str:
        return f"bits[{self.width}]"

    def __reduce__(self) -> tuple[object, ...]:  # so that it is interned in another process too
        return bits, (self.width,)


class TokenType(Type):
    __slots__ = ()

    def __repr__(self) -> str:
        return "token"

    def __reduce__(self) -> str:
        return "TOKEN"


class TupleType(Type):
    """Flattened with element 0 in the most significant bits."""

    __slots__ = ("_elements", "offsets")

    def __init__(self, elements: tuple[Type, ...]) -> None:
        super().__init__(
            sum(element.width for element in elements),
            sum(element.leaves for element in elements) or 1,
            max((element.depth for element in elements), default=0) + 1,
            any(element.has_token for element in elements),
        )
        self._elements = elements
        self.offsets = [self.width - end for end in accumulate(e.width for e in elements)]

    @property
    def elements(self) -> tuple[Type, ...]:
        return self._elements

    def __repr__(self) -> str:
        return f"({', '.join(map(repr, self.elements))})"

    def __reduce__(self) -> tuple[object, ...]:
        return tuple_of, self.elements


class ArrayType(Type):
    """Flattened with element 0 in the least significant bits."""

    __slots__ = ("element", "size")

    def __init__(self, element: Type, size: int) -> None:
        leaves = element.leaves * size or 1
        super().__init__(element.width * size, leaves, element.depth + 1, element.has_token)
        self.element = element
        self.size = size

    @property
    def elements(self) -> tuple[Type, ...]:
        return (self.element,) * self.size

    def __repr__(self) -> str:
        return f"{self.element}[{self.size}]"

    def __reduce__(self) -> tuple[object, ...]:
        return array_of, (self.element, self.size)


@cache
def bits(width: int, /) -> BitsType:
    """Return the type `bits[width]`."""
    if width < 0:
        raise XoptError(f"a width cannot be negative: {width}")
    return BitsType(int(width))  # `False` is the same key as 0


@cache
def tuple_of(*elements: Type) -> TupleType:
    """Return the type of tuples of these elements."""
    return TupleType(elements)


@cache
def array_of(element: Type, size: int, /) -> ArrayType:
    """Return the type `element[size]`."""
    if size < 0:
        raise XoptError(f"an array's size cannot be negative: {size}")
    return ArrayType(element, size)


def dimensions(type_: Type, count: int) -> list[ArrayType]:
    """Return the array types that `count` indices step through, outermost first."""
    found = []
    for _ in range(count):
        if not isinstance(type_, ArrayType):
            raise XoptError(f"too many indices: {type_} is not an array")
        found.append(type_)
        type_ = type_.element
    return found


TOKEN = TokenType(0, has_token=True)
BIT = bits(1)
UNIT = tuple_of()
