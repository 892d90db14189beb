"""Values. Whatever its type, a value is one integer, laid out as on a Verilog port."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral

from xopt.errors import XoptError
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type

Nested = int | Sequence["Nested"] | None


def mask(width: int) -> int:
    return (1 << width) - 1


def signed(value: int, width: int) -> int:
    """Read `width` bits as two's complement."""
    return value - (1 << width) if width and value >> (width - 1) else value


def binary(value: int, width: int) -> str:
    return f"{value:0{width}b}" if width else ""


def pack(type_: Type, parts: Sequence[int]) -> int:
    """Flatten the elements of a tuple or an array."""
    # Going through text keeps this linear; shifting a growing integer would be quadratic.
    digits = [binary(part, e.width) for part, e in zip(parts, type_.elements, strict=True)]
    return int("".join(digits[::-1] if isinstance(type_, ArrayType) else digits) or "0", 2)


def unpack(type_: Type, flat: int) -> list[int]:
    """Split a tuple or an array into its elements."""
    digits = binary(flat, type_.width)
    parts, start = [], 0
    for element in type_.elements:
        parts.append(int(digits[start : start + element.width] or "0", 2))
        start += element.width
    return parts[::-1] if isinstance(type_, ArrayType) else parts


def fit(number: int, width: int) -> int:
    """Return the bits of a signed or unsigned number, which must fit."""
    if (number.bit_length() if number >= 0 else (~number).bit_length() + 1) > width:
        shown = number if number.bit_length() <= 64 else "the value"
        raise XoptError(f"{shown} does not fit in bits[{width}]")
    return number & mask(width)


@dataclass(frozen=True, slots=True)
class Value:
    """A typed value. `str` writes it as XLS does: `(bits[8]:0x2a, [bits[1]:0x1])`."""

    type: Type
    bits: int

    def __post_init__(self) -> None:
        if self.bits < 0 or self.bits.bit_length() > self.type.width:
            raise XoptError(f"{self.bits:#x} is not a flattened value of {self.type}")

    @staticmethod
    def of(type_: Type, nested: Value | Nested) -> Value:
        """Make a value from integers (signed or not), sequences, and None for a token."""
        if isinstance(nested, Value):
            if nested.type is type_:
                return nested
        elif isinstance(nested, int | Integral):  # numpy's integers too
            if isinstance(type_, BitsType):
                return Value(type_, fit(int(nested), type_.width))
        elif nested is None:
            if type_ is TOKEN:
                return Value(TOKEN, 0)
        elif (
            isinstance(type_, TupleType | ArrayType)
            and isinstance(nested, Sized)
            and len(nested) == len(type_.elements)
        ):
            parts = [Value.of(*pair).bits for pair in zip(type_.elements, nested, strict=True)]
            return Value(type_, pack(type_, parts))
        shown = repr(nested) if isinstance(nested, str) else nested
        raise XoptError(f"{shown} is not a value of type {type_}")

    @property
    def elements(self) -> list[Value]:
        """The elements of a tuple or an array."""
        return list(map(Value, self.type.elements, unpack(self.type, self.bits)))

    def to_python(self) -> Nested:
        """Return unsigned integers within tuples and lists, and None for a token."""
        if isinstance(self.type, BitsType):
            return self.bits
        parts = [element.to_python() for element in self.elements]
        if isinstance(self.type, ArrayType):
            return parts
        return None if self.type is TOKEN else tuple(parts)

    def render(self, leaf: Callable[[Value], str]) -> str:
        """Write the brackets of the value, and leave its bits to `leaf`."""
        if isinstance(self.type, BitsType):
            return leaf(self)
        if self.type is TOKEN:
            return "token"
        inner = ", ".join(element.render(leaf) for element in self.elements)
        return f"[{inner}]" if isinstance(self.type, ArrayType) else f"({inner})"

    def untyped(self) -> str:
        """Write the value as it stands in a `literal`."""
        return self.render(lambda v: str(v.bits) if v.type.width <= 64 else f"{v.bits:#_x}")

    def __str__(self) -> str:
        return self.render(lambda v: f"{v.type}:{v.bits:#_x}")


Call = tuple[Value, ...]
"""The arguments of one call."""


def format_call(call: Sequence[Value]) -> str:
    return "; ".join(map(str, call))


def format_channels(channels: Mapping[str, Sequence[Value]]) -> str:
    """Write streams as XLS's channel files hold them."""
    return "".join(
        f"{name} : {{\n" + "".join(f"  {value}\n" for value in values) + "}\n"
        for name, values in channels.items()
    )
