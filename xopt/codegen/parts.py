"""Selects, comparators and shifters in Amaranth, each in the form that synthesizes smallest.

Amaranth does not share expressions and recurses on their depth, so whatever is used twice or
chained goes through a wire. Only `Mux` is used for choices: `Switch` becomes an `always` block,
which starts as X in some simulators.
"""

import operator
from collections.abc import Callable, Sequence
from itertools import groupby

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from xopt.ir.values import mask

_ROW = 16
_LONGEST_CAT = 256
"""Amaranth's simulator overflows its compiler on a few thousand parts."""


class Parts:
    def __init__(self, module: Module, target: str) -> None:
        self.module = module
        self.target = target

    def wire(self, value: Value, width: int | None = None) -> Value:
        signal = Signal(width or len(value), name="")
        self.module.d.comb += signal.eq(value)
        return signal

    def cat(self, parts: Sequence[Value]) -> Value:
        """Concatenate, the first part in the lowest bits."""
        while len(parts) > _LONGEST_CAT:
            starts = range(0, len(parts), _LONGEST_CAT)
            parts = [self.wire(Cat(*parts[i : i + _LONGEST_CAT])) for i in starts]
        return Cat(*parts)

    def tree(self, combine: Callable[[Value, Value], Value], values: Sequence[Value]) -> Value:
        while len(values) > 1:
            pairs = [combine(x, y) for x, y in zip(values[::2], values[1::2], strict=False)]
            values = [*pairs, *values[2 * len(pairs) :]]
        return values[0]

    def choose(self, index: Value, choices: Sequence[Value]) -> Value:
        """Return `choices[index]`, or the last of them for a larger index."""
        if isinstance(index, Const):
            return choices[min(index.value, len(choices) - 1)]
        level = list(choices[: 1 << min(len(index), 32)])
        if len(level) > _ROW and all(isinstance(it, Const) for it in level):
            return self.table(index, level)
        if len(level) > 2 and self.target == "asic":
            # A leg of an AND-OR tree is two thirds of a multiplexer, and the decoder is shared.
            hits = [self.wire(index == i) for i in range(len(level) - 1)]
            return self.any_of([*hits, self.wire(index >= len(hits))], level)
        last, used = level[-1], (len(level) - 1).bit_length()
        level += [last] * ((1 << used) - len(level))
        for bit in index[:used]:
            pairs = zip(level[::2], level[1::2], strict=True)
            level = [x if x is y else self.wire(Mux(bit, y, x)) for x, y in pairs]
        return Mux(index[used:].any(), last, level[0]) if used < len(index) else level[0]

    def table(self, index: Value, entries: Sequence[Value]) -> Value:
        """Look up a row of entries by the low bits and then pick the row: a third less logic."""
        low = (_ROW - 1).bit_length()
        rows = [entries[i : i + _ROW] for i in range(0, len(entries), _ROW)]
        if len(rows) < 1 << len(index) - low:
            rows.append(entries[-1:])
        return self.choose(index[low:], [self.wire(self.choose(index[:low], it)) for it in rows])

    def any_of(self, enables: Sequence[Value], values: Sequence[Value]) -> Value:
        legs: dict[int, tuple[Value, list[Value]]] = {}
        for enable, value in zip(enables, values, strict=True):
            legs.setdefault(id(value), (value, []))[1].append(enable)
        masked = [Mux(self.tree(operator.or_, any_), value, 0) for value, any_ in legs.values()]
        return self.tree(operator.or_, masked)

    def less(self, x: Value, y: Value, *, signed: bool) -> Value:
        """Yosys makes a larger comparator of `<` than of a tree, or of a carry chain's borrow."""
        if isinstance(y, Const) and not signed and y.value > 0 and len(x) <= 32:
            return self.below(x, y.value)
        if isinstance(x, Const) or isinstance(y, Const):
            return x.as_signed() < y.as_signed() if signed else x < y
        if signed:
            x, y = Cat(x[:-1], ~x[-1]), Cat(y[:-1], ~y[-1])
        if self.target == "fpga":
            return (x - y)[len(x)]
        below, not_above = self.wire(~x & y), self.wire(~x | y)
        if len(x) == 1:
            return below
        # Ling's trick: with each column's `not_above` moved up by one, pairs join with one gate.
        passes, odd = self.wire(Cat(1, not_above[:-1])), len(x) % 2
        below = self.wire(Cat(below[:odd], below[odd::2] | below[odd + 1 :: 2]))
        passes = self.wire(Cat(passes[:odd], passes[odd::2] & passes[odd + 1 :: 2]))
        while pairs := len(below) // 2:
            low, high, rest = slice(0, 2 * pairs, 2), slice(1, None, 2), slice(2 * pairs, None)
            through = self.wire(passes[high])
            below = self.wire(Cat(below[high] | through & below[low], below[rest]))
            passes = self.wire(Cat(through & passes[low], passes[rest]))
        return not_above[-1] & below

    def below(self, x: Value, limit: int) -> Value:
        """Compare with a literal by its runs of equal bits, from the lowest up."""
        less: Value = Const(0)
        for bit, run in groupby(range(len(x)), lambda i: limit >> i & 1):
            field = x[(positions := list(run))[0] : positions[-1] + 1]
            less = ~field.all() | less if bit else ~field.any() & less
        return less

    def first_set(self, x: Value) -> Value:
        """Return the lowest set bit of `x`, and above it a bit that is set if there is none."""
        seen = [x[i] for i in range(len(x))]
        span = 1
        while span < len(x):  # Sklansky's prefix network: shallow, and half of Kogge-Stone's size
            for start in range(span, len(x), 2 * span):
                block = seen[start : start + span]
                merged = self.wire(self.cat(block) | Mux(seen[start - 1], mask(len(block)), 0))
                seen[start : start + span] = merged
            span *= 2
        return self.wire(Cat(x, 1) & ~Cat(0, self.cat(seen)))

    def shift_left(self, x: Value, by: Value, width: int) -> Value:
        # `x << by` is 2 ** len(by) bits wider than `x`.
        used = min(len(by), (width - 1).bit_length())
        shifted = x << by[:used] if used else x
        return Mux(by[used:].any(), 0, shifted) if used < len(by) else shifted

    def window(self, x: Value, start: Value, width: int) -> Value:
        """Shift right by the long strides first, after which fewer bits can reach the result."""
        used = min(len(start), (len(x) - 1).bit_length())
        if 4 * width > 3 * len(x):
            return x >> start
        for bit in reversed(range(used)):
            reach = min(width + (1 << bit) - 1, len(x))
            x = self.wire(Mux(start[bit], x[1 << bit :], x), reach)
        return Mux(start[used:].any(), 0, x) if used < len(start) else x

    def magnitude(self, x: Value) -> Value:
        return self.wire(Mux(x[-1], -x, x), len(x))
