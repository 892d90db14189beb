"""The typing rules run backward: from an op and its result, to operand types that give it."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import Any

from xopt.errors import XoptError
from xopt.ir.ops import FIXED_ARITY, OPS, SELECTS
from xopt.ir.types import BIT, TOKEN, UNIT, ArrayType, Type, array_of, bits, tuple_of

_REDUCTIONS = frozenset({"and_reduce", "or_reduce", "xor_reduce"})
_COMPARISONS = frozenset({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"})
_OF_ANY_TYPE = SELECTS | {"identity", "gate", "tuple_index", "array_index"}
_WIDEST = 140


class MisfitError(XoptError):
    """This draw cannot be typed. Another may be."""

    def __init__(self) -> None:
        super().__init__("the types do not fit")


class Shapes:
    """Data is `width` bits wide, but for the share `odd` of it. Lists have `arity` items.

    `numbers` are widths and positions worth trying.
    """

    marks = True
    """Whether an index may be marked as in bounds, true or not."""

    def __init__(
        self, random: Random, width: int, arity: int, odd: float, numbers: Sequence[int] = ()
    ) -> None:
        self.random = random
        self.width = width
        self.arity = arity
        self.odd = odd
        self.numbers = [it for it in numbers if 0 <= it <= _WIDEST]

    def type(self, depth: int = 0) -> Type:
        """Return a type of data."""
        if depth > 1 or not self._strays():
            return self._bits()
        return self._array(self.type(depth + 1)) if self._coin() else self._tuple(depth + 1)

    def result(self, op: str) -> Type:
        """Return a type that the op can give."""
        if op in _REDUCTIONS or op in _COMPARISONS:
            return BIT
        if op in _OF_ANY_TYPE:
            return self.type()
        match op:
            case "after_all" | "assert" | "trace" | "min_delay":
                return TOKEN
            case "cover":
                return UNIT
            case "umulp" | "smulp":
                return tuple_of(*[self._bits()] * 2)
            case "tuple":
                return self._tuple(1)
            case "array" | "array_update" | "array_slice" | "array_concat":
                return array_of(self.type(1), self.arity)
            case "encode":
                return bits(max(self._bits().width - 1, 0).bit_length())
            case "one_hot":
                return bits(self._bits().width + 1)
        return self._bits()

    def count(self, op: str, result: Type) -> int:
        """Return a number of operands."""
        if op in ("tuple", "array"):
            return len(result.elements)
        if op in SELECTS:
            return 1 + self.arity + (op == "priority_sel")
        if op in ("array_index", "array_update"):
            indices = self.random.randrange(3) if self._strays() else 1
            return 1 + (op == "array_update") + indices
        arity = OPS[op].arity
        return self.arity if arity is None else arity

    def operands(self, op: str, result: Type, count: int) -> tuple[list[Type], tuple[Any, ...]]:
        """Return operand types and attributes. `Node` refuses them if they give another type."""
        random, width = self.random, result.width
        if count < (OPS[op].arity or 0) or count != FIXED_ARITY.get(op, count):
            raise MisfitError
        if op in _REDUCTIONS or op in _COMPARISONS:
            return [self.type() if op in ("eq", "ne") else self._bits()] * count, ()
        if op.startswith(("array", "tuple")):
            return self._aggregate(op, result, count)
        match op:
            case "umul" | "smul" | "umulp" | "smulp":
                return [self._bits(), self._bits()], ()
            case "shll" | "shrl" | "shra":
                return [result, self._index(width)], ()
            case "concat":
                return [bits(it) for it in self._split(width, count)], ()
            case "bit_slice":
                below, above = self._margin(), self._margin()
                return [bits(below + width + above)], (below, width)
            case "dynamic_bit_slice":
                whole = width + self._margin()
                return [bits(whole), self._index(whole)], (width,)
            case "bit_slice_update":
                return [result, self._index(width), bits(self._part(width + self._strays()))], ()
            case "zero_ext" | "sign_ext":
                return [bits(self._part(width))], (width,)
            case "decode":
                return [self._index(width)], (width,)
            case "encode" if width <= _WIDEST.bit_length():
                fits = max(self.width - 1, 0).bit_length() == width
                return [
                    bits(self.width if fits else random.randint((1 << width >> 1) + 1, 1 << width))
                ], ()
            case "one_hot" if width:
                return [bits(width - 1)], (self._coin(),)
            case "encode" | "one_hot":
                raise MisfitError
            case "sel":
                spare = random.choice((1, 2, 65)) if self._strays() else 0
                selector = max(count - 2, 0).bit_length() + spare
                has_default = count - 1 < 1 << selector or (count > 2 and self._strays())
                return [bits(selector), *[result] * (count - 1)], (has_default,)
            case "one_hot_sel" | "priority_sel":
                return [bits(count - 1 - (op == "priority_sel")), *[result] * (count - 1)], ()
            case "gate":
                return [BIT, result], ()
            case "assert":
                return [TOKEN, BIT], (random.choice("ab"), None)
            case "trace":
                return [TOKEN, BIT, *[self._bits()] * (count - 2)], ("t" + " {}" * (count - 2), 0)
            case "cover":
                return [BIT], (f"c{random.getrandbits(32)}",)
            case "min_delay":
                return [TOKEN], (1,)
        if not OPS[op].pure:
            raise MisfitError
        return [result] * count, ()

    def _aggregate(self, op: str, result: Type, count: int) -> tuple[list[Type], tuple[Any, ...]]:
        if op in ("tuple", "array"):
            if len(result.elements) != count:
                raise MisfitError
            return list(result.elements), ()
        if op == "tuple_index":
            size = self.random.randint(1, 3)
            index = self.random.randrange(size)
            elements = [result if i == index or self._coin() else self._bits() for i in range(size)]
            return [tuple_of(*elements)], (index,)
        if op == "array_index":
            indices: list[Type] = []
            for _ in range(count - 1):
                result = self._array(result)
                indices.insert(0, self._index(len(result.elements)))
            return [result, *indices], (self.marks and self._strays(),)
        if not isinstance(result, ArrayType):
            raise MisfitError
        if op == "array_concat":
            return [array_of(result.element, it or 1) for it in self._split(result.size, count)], ()
        if op == "array_slice":
            source = self._array(result.element)
            return [source, self._index(source.size)], (result.size,)
        element: Type = result
        indices = []
        for _ in range(count - 2):
            if not isinstance(element, ArrayType):
                raise MisfitError
            indices.append(self._index(element.size))
            element = element.element
        return [result, element, *indices], (self.marks and self._strays(),)

    def _coin(self) -> bool:
        return self.random.random() < 0.5

    def _strays(self) -> bool:
        return self.random.random() < self.odd

    def _bits(self) -> Type:
        width = self.width
        others = [1, 1, 2, 3, width // 2, max(width - 1, 0), width + 1, min(2 * width, _WIDEST)]
        return bits(self.random.choice(others + self.numbers) if self._strays() else width)

    def _array(self, element: Type) -> ArrayType:
        return array_of(element, self.random.randint(1, 5) if self._strays() else self.arity)

    def _tuple(self, depth: int) -> Type:
        return tuple_of(*[self.type(depth) for _ in range(self.arity - self._strays())])

    def _index(self, size: int) -> Type:
        """Return a type that just reaches each of `size` places; or a narrower or a wider one."""
        needed = max(size - 1, 1).bit_length()
        others = (needed - 1, needed + 1, needed + 2, self.width, 32, 65)
        return bits(self.random.choice(others) if self._strays() or self._strays() else needed)

    def _part(self, width: int) -> int:
        known = [it for it in self.numbers if it <= width]
        some = self.random.randint(min(1, width), width)
        return self.random.choice([some, some, (width + 1) // 2, min(1, width), *known])

    def _margin(self) -> int:
        return self.random.choice([0, 0, 1, self.random.randint(0, self.width), *self.numbers])

    def _split(self, total: int, count: int) -> list[int]:
        if not count:
            return []
        if total >= count and not self._strays():
            cuts = self.random.sample(range(1, total), count - 1)
        else:
            cuts = [self._part(total) for _ in range(count - 1)]
        return [high - low for low, high in pairwise([0, *sorted(cuts), total])]
