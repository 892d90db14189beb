"""Small logic from truth tables with don't-cares: two-level covers, factored into gates.

A truth table is an integer whose bit i is the result for the inputs i.
"""

from collections import Counter
from collections.abc import Sequence

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask

Cube = tuple[tuple[int, int], ...]
"""Inputs, each with the value that it must have."""
_MOST_LITERALS = 90
"""A function with a larger cover has no structure to find, and is better left a table."""


class TooLargeError(Exception):
    pass


class Minimizer:
    """Builds functions of the same inputs, which share their gates. Only `care` has to be right."""

    def __init__(self, inputs: Sequence[Node], care: int) -> None:
        self.inputs, self.care = inputs, care
        rows = range(1 << len(inputs))
        self.all = mask(len(rows))
        self.tables = [sum(1 << row for row in rows if row >> i & 1) for i in range(len(inputs))]
        self.made = {0: b.literal(0, 1), **dict(zip(self.tables, inputs, strict=True))}

    def word(self, values: Sequence[int], width: int) -> Node:
        """Return a node that has these values, one for each value of the inputs."""
        ones = (sum((it >> i & 1) << row for row, it in enumerate(values)) for i in range(width))
        return b.concat(*[self._build(it & self.care, ~it & self.care)[1] for it in ones][::-1])

    def _build(self, on: int, off: int) -> tuple[int, Node]:
        """Return a function that is 1 on `on` and 0 on `off`, and its gate."""
        for table, node in self.made.items():
            if not on & ~table | off & table:
                return table, node
            if not on & table | off & ~table:
                return table ^ self.all, ~node
        cubes, opposite = self.cover(on, off)[0], self.cover(off, on)[0]
        size = min(_literals(cubes), _literals(opposite))
        if size > _MOST_LITERALS:
            raise TooLargeError
        if found := self._with_xor(on, off, size):
            table, node = found
        elif size < _literals(cubes):
            table, node = self._factor(opposite, off, on)
            table, node = table ^ self.all, ~node
        else:
            table, node = self._factor(cubes, on, off)
        self.made[table] = node
        return table, node

    def _with_xor(self, on: int, off: int, size: int) -> tuple[int, Node] | None:
        for i, flips in enumerate(self.tables):
            (on0, on1), (off0, off1) = self._halves(on, i), self._halves(off, i)
            rest_on, rest_off = on0 | off1, off0 | on1
            if not rest_on & rest_off and _literals(self.cover(rest_on, rest_off)[0]) + 2 < size:
                table, node = self._build(rest_on, rest_off)
                return table ^ flips, node ^ self.inputs[i]
        return None

    def _factor(self, cubes: Sequence[Cube], on: int, off: int) -> tuple[int, Node]:
        """Take out the commonest literal: the result is `literal & quotient | rest`."""
        (literal, _), *_ = Counter(it for cube in cubes for it in cube).most_common()
        i, value = literal
        others = 0
        for cube in (it for it in cubes if literal not in it):
            others |= self._where(cube)
        table, node = self._build(self._halves(on & ~others, i)[value], self._halves(off, i)[value])
        table &= self._where((literal,))
        node &= self.inputs[i] if value else ~self.inputs[i]
        self.made.setdefault(table, node)
        rest_table, rest = self._build(on & ~table, off)
        return table | rest_table, node | rest

    def cover(self, on: int, off: int, below: int | None = None) -> tuple[list[Cube], int]:
        """Return cubes of which none can go or grow, and their OR: Minato and Morreale's ISOP."""
        if not on or not off:
            return ([()], self.all) if on else ([], 0)
        i = (len(self.inputs) if below is None else below) - 1
        (on0, on1), (off0, off1) = self._halves(on, i), self._halves(off, i)
        if (on0, off0) == (on1, off1):
            return self.cover(on, off, i)
        low, low_table = self.cover(on0 & off1, off0, i)
        high, high_table = self.cover(on1 & off0, off1, i)
        both, table = self.cover(on0 & ~low_table | on1 & ~high_table, off0 | off1, i)
        cubes = [(*cube, (i, value)) for value, part in enumerate((low, high)) for cube in part]
        return cubes + both, table | low_table & ~self.tables[i] | high_table & self.tables[i]

    def _halves(self, table: int, i: int) -> tuple[int, int]:
        """Return the function with an input held at 0, and at 1."""
        low, high = table & ~self.tables[i], table & self.tables[i]
        return low | low << (1 << i), high | high >> (1 << i)

    def _where(self, cube: Cube) -> int:
        table = self.all
        for i, value in cube:
            table &= self.tables[i] if value else ~self.tables[i]
        return table


def _literals(cubes: Sequence[Cube]) -> int:
    return sum(map(len, cubes))
