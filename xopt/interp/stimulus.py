"""Seeded inputs that mix random values with corner values."""

from collections.abc import Iterable, Sequence
from random import Random

from xopt.ir.node import Node
from xopt.ir.package import Design, as_function
from xopt.ir.types import ArrayType, BitsType, Type, array_of
from xopt.ir.values import Call, Value, mask, pack

_MOST_DRAWN_BITS = 32_768
"""Past these, the elements of an array are plain random: a memory would take minutes to draw."""


def random_calls(function: Design, count: int, seed: int = 0) -> list[Call]:
    """Return `count` calls. The same seed gives the same calls on every machine."""
    function = as_function(function)
    nodes = (node for each in function.with_callees() for node in each.nodes)
    types = [param.type for param in function.params]
    return [tuple(map(Value, types, row)) for row in Stimulus(nodes, seed).rows(types, count)]


class Stimulus:
    """Draws values for a design, whose nodes supply constants worth trying."""

    def __init__(self, nodes: Iterable[Node], seed: int) -> None:
        literals = (it for it in nodes if it.op == "literal" and isinstance(it.type, BitsType))
        self._constants = sorted({node.constant for node in literals}) or [0]
        self._random = Random(seed)

    def rows(self, types: Sequence[Type], count: int) -> list[list[int]]:
        draws = (_Draw(self._random, self._constants) for _ in range(count))
        return [[draw.value(type_) for type_ in types] for draw in draws]


class _Draw:
    """The values of one call. Some calls are all random, some are mostly corners."""

    def __init__(self, random: Random, constants: list[int]) -> None:
        self.random = random
        self.constants = constants
        self.corner_share = random.choice((0.0, 0.3, 0.3, 0.8))
        self.previous = 0

    def value(self, type_: Type) -> int:
        if not self.corner_share or not type_.width:
            return self.random.getrandbits(type_.width)
        if isinstance(type_, ArrayType) and type_.width > _MOST_DRAWN_BITS:
            count = max(_MOST_DRAWN_BITS // type_.element.width, 1)
            if count < type_.size:
                first = array_of(type_.element, count)
                rest = self.random.getrandbits(type_.width - first.width)
                return rest << first.width | self.value(first)
        if not isinstance(type_, BitsType):
            return pack(type_, [self.value(element) for element in type_.elements])
        if self.random.random() < self.corner_share:
            self.previous = self._corner(type_.width) & mask(type_.width)
        else:
            self.previous = self.random.getrandbits(type_.width)
        return self.previous

    def _corner(self, width: int) -> int:
        random = self.random
        match random.randrange(8):
            case 0:
                return 0
            case 1:
                return -1
            case 2:
                return (1 << width - 1) - random.getrandbits(1)
            case 3:
                return (1 << random.randrange(width)) - random.getrandbits(1)
            case 4:  # a small number makes a useful index or shift amount
                return random.getrandbits(random.randint(1, 6))
            case 5:
                return -random.getrandbits(random.randint(1, 6))
            case 6:  # the design's own constants are where its comparisons tip
                constant = random.choice(self.constants) + random.choice((-1, 0, 0, 1))
                return constant << random.choice((0, 0, max(width - constant.bit_length(), 0)))
            case _:
                return self.previous
