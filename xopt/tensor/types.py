"""The types of tensor programs. `str` gives MLIR's spelling."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

Shape = tuple[int, ...]
DYNAMIC = -1
"""The size of an axis that is not known until run time."""

_EXPONENT_BITS = {
    "f8E5M2": (8, 5),
    "f16": (16, 5),
    "bf16": (16, 8),
    "f32": (32, 8),
    "f64": (64, 11),
}


@dataclass(frozen=True, eq=False)
class Element:
    """An element type, interned by `element`. Its values are held as bit patterns.

    A complex number has its real part in the low half. xopt can move values of the kind `other`,
    but not compute with them; where it does not even know their width, that is 0.
    """

    name: str
    kind: Literal["bool", "signed", "unsigned", "float", "complex", "other"]
    width: int = 0
    exponent_bits: int = 0

    @property
    def is_integer(self) -> bool:
        return self.kind in ("bool", "signed", "unsigned")

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_number(self) -> bool:
        """Whether xopt knows what the bit patterns mean, and so has arithmetic on them."""
        return self.is_integer or self.is_float

    @property
    def is_signed(self) -> bool:
        return self.kind == "signed"

    @property
    def storage(self) -> "Element":
        """The integer type that holds a quantized one. Any other type is its own."""
        match = re.match(r"!quant\.\w+<[iu](\d+)", self.name)
        return element(f"i{match[1]}") if match else self

    @property
    def ones(self) -> int:
        return (1 << self.width) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << self.width - 1

    @property
    def least(self) -> int:
        return -self.sign_bit if self.is_signed else 0

    @property
    def greatest(self) -> int:
        return self.least + self.ones

    @property
    def fraction_bits(self) -> int:
        return self.width - 1 - self.exponent_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def infinity(self) -> int:
        return self.sign_bit - (1 << self.fraction_bits)

    @property
    def nan(self) -> int:
        return self.infinity | 1 << self.fraction_bits - 1

    @property
    def one(self) -> int:
        return self.bias << self.fraction_bits if self.is_float else 1

    def integer(self, pattern: int) -> int:
        """Return the integer that a bit pattern stands for."""
        return pattern - (pattern >> self.width - 1 << self.width) if self.is_signed else pattern

    def __repr__(self) -> str:
        return self.name


@cache
def element(name: str) -> Element:
    """Both dialects read a signless integer as signed."""
    if name == "i1":
        return Element(name, "bool", 1)
    if name == "index":
        return Element(name, "signed", 64)
    if match := re.fullmatch(r"([su]?)i([1-9]\d*)", name):
        return Element(name, "unsigned" if match[1] == "u" else "signed", int(match[2]))
    if name in _EXPONENT_BITS:
        return Element(name, "float", *_EXPONENT_BITS[name])
    if match := re.fullmatch(r"complex<f(32|64)>", name):
        return Element(name, "complex", 2 * int(match[1]))
    # The other floats, such as f8E4M3FN, and quantized types whose scale is the same everywhere.
    match = re.fullmatch(r"f(\d+)\w*|!quant\.uniform<[iu](\d+)[^{]*", name)
    return Element(name, "other", int(match[1] or match[2]) if match else 19 * (name == "tf32"))


def signed(width: int) -> Element:
    return element(f"si{width}" if width == 1 else f"i{width}")


def unsigned(width: int) -> Element:
    return element(f"ui{width}")


BOOL = element("i1")


@dataclass(frozen=True)
class TensorType:
    shape: Shape
    element: Element

    @property
    def is_static(self) -> bool:
        return DYNAMIC not in self.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.is_static else DYNAMIC

    def shaped(self, shape: Shape) -> "TensorType":
        return replace(self, shape=shape)

    def __str__(self) -> str:
        sizes = "".join(f"{'?' if size == DYNAMIC else size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"


@dataclass(frozen=True)
class ShapeType(TensorType):
    """TOSA's list of sizes, which behaves as a tensor of indices."""

    def __str__(self) -> str:
        return f"!tosa.shape<{self.size}>"


@dataclass(frozen=True)
class TupleType:
    members: tuple["AnyType", ...]

    def __str__(self) -> str:
        return f"tuple<{', '.join(map(str, self.members))}>"


@dataclass(frozen=True)
class OpaqueType:
    """A token, or a tensor that is unranked, quantized by axis or has an encoding."""

    text: str

    def __str__(self) -> str:
        return self.text


AnyType = TensorType | TupleType | OpaqueType
