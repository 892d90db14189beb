"""Each pure op as an Amaranth expression.

Amaranth does not share expressions and recurses on their depth, so whatever is used twice or
chained goes through a wire. Only `Mux` is used for choices: `Switch` becomes an `always` block,
which starts as X in some simulators. A value of no bits is a one-bit 0.
"""

import operator
from collections.abc import Callable, Sequence
from itertools import groupby

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from xopt.interp.scalar import first_partial_product
from xopt.ir.node import Node
from xopt.ir.types import ArrayType, TupleType, dimensions
from xopt.ir.values import mask

NOTHING = Const(0, 1)
_ROW = 16
_LONGEST_CAT = 256
"""Amaranth's simulator overflows its compiler on a few thousand parts."""


class Lowering:
    def __init__(self, module: Module, target: str) -> None:
        self.module = module
        self.target = target

    def lower(self, node: Node, operands: Sequence[Value]) -> Value:
        """Return the node's value, which its signal will cut or extend to the node's width."""
        return LOWERINGS[node.op](self, node, *operands)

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


def _present(node: Node, values: Sequence[Value]) -> list[Value]:
    return [value for it, value in zip(node.operands, values, strict=True) if it.width]


def _elements(x: Value, type_: ArrayType) -> list[Value]:
    width = type_.element.width
    if isinstance(x, Const):
        return [Const(x.value >> i * width & mask(width), width) for i in range(type_.size)]
    return [x[i * width : (i + 1) * width] for i in range(type_.size)]


def _product(node: Node, x: Value, y: Value, width: int) -> Value:
    x, y = x[:width], y[:width]
    return x.as_signed() * y.as_signed() if node.op.startswith("s") else x * y


def _partial_products(it: Lowering, node: Node, x: Value, y: Value) -> Value:
    width = node.width // 2
    first = Const(first_partial_product(width), width)
    return Cat(it.wire(_product(node, x, y, width) - first, width), first)


def _sdiv(it: Lowering, node: Node, x: Value, y: Value) -> Value:
    quotient = it.wire(it.magnitude(x) // it.magnitude(y))
    largest = mask(node.width) >> 1
    by_zero = Mux(x[-1], largest + 1, largest)
    return Mux(y.any(), Mux(x[-1] ^ y[-1], -quotient, quotient), by_zero)


def _smod(it: Lowering, node: Node, x: Value, y: Value) -> Value:
    remainder = it.wire(it.magnitude(x) % it.magnitude(y))
    return Mux(x[-1], -remainder, remainder)


def _bit_slice_update(it: Lowering, node: Node, x: Value, start: Value, update: Value) -> Value:
    width = min(node.operands[2].width, node.width)
    if not width:
        return x
    window = it.wire(it.shift_left(Const(mask(width)), start, node.width), node.width)
    return x & ~window | it.shift_left(update[:width], start, node.width)


def _encode(it: Lowering, node: Node, x: Value) -> Value:
    columns = ([x[i] for i in range(len(x)) if i >> bit & 1] for bit in range(node.width))
    return Cat(*[it.cat(column).any() for column in columns])


def _reverse(it: Lowering, x: Value) -> Value:
    return it.cat([x[i] for i in reversed(range(len(x)))])


def _one_hot(it: Lowering, node: Node, x: Value) -> Value:
    if node.width == 1:
        return Const(1)
    if node.attrs[0]:
        return it.first_set(x)
    found = it.first_set(it.wire(_reverse(it, x)))
    return Cat(_reverse(it, found[:-1]), found[-1])


def _tuple_index(it: Lowering, node: Node, x: Value) -> Value:
    source = node.operands[0].type
    assert isinstance(source, TupleType)
    return x[source.offsets[node.attrs[0]] :][: node.width]


def _array_index(it: Lowering, node: Node, x: Value, *indices: Value) -> Value:
    for level, index in zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True):
        x = it.choose(index, _elements(x, level))
        x = it.wire(x) if level.element is not node.type else x
    return x


def _array_slice(it: Lowering, node: Node, x: Value, start: Value) -> Value:
    (source,) = dimensions(node.operands[0].type, 1)
    elements = _elements(x, source)
    tails = (elements[min(i, source.size - 1) :] for i in range(node.attrs[0]))
    return it.cat([it.choose(start, tail) for tail in tails])


def _array_update(it: Lowering, node: Node, x: Value, update: Value, *indices: Value) -> Value:
    width = node.operands[1].width
    paths: list[tuple[int, list[Value]]] = [(0, [])]  # where each element starts; when it is hit
    for level, index in zip(dimensions(node.type, len(indices)), indices, strict=True):
        if isinstance(index, Const):
            tests = {index.value: []} if index.value < level.size else dict[int, list[Value]]()
        else:
            reachable = range(min(level.size, 1 << min(len(index), 32)))
            tests = {i: [it.wire(index == i)] for i in reachable}
        step = level.element.width
        paths = [(at + i * step, [*hit, *tests[i]]) for at, hit in paths for i in tests]
    parts, end = [], 0
    for at, hit in paths:
        element = Mux(it.tree(operator.and_, hit), update, x[at : at + width]) if hit else update
        parts += [x[end:at], element]
        end = at + width
    return it.cat([part for part in (*parts, x[end:]) if len(part)])


def _order(op: str) -> Callable[..., Value]:
    signed, swapped, inverted = op[0] == "s", op[1:] in ("gt", "le"), op[2] == "e"

    def lower(it: Lowering, node: Node, x: Value, y: Value) -> Value:
        less = it.less(y, x, signed=signed) if swapped else it.less(x, y, signed=signed)
        return ~less if inverted else less

    return lower


LOWERINGS: dict[str, Callable[..., Value]] = {
    "literal": lambda it, n: Const(n.attrs[0], n.width),
    "identity": lambda it, n, x: x,
    "not": lambda it, n, x: ~x,
    "neg": lambda it, n, x: -x,
    "reverse": lambda it, n, x: _reverse(it, x),
    "and": lambda it, n, *xs: it.tree(operator.and_, xs),
    "or": lambda it, n, *xs: it.tree(operator.or_, xs),
    "xor": lambda it, n, *xs: it.tree(operator.xor, xs),
    "nand": lambda it, n, *xs: ~it.tree(operator.and_, xs),
    "nor": lambda it, n, *xs: ~it.tree(operator.or_, xs),
    "and_reduce": lambda it, n, x: x.all() if n.operands[0].width else Const(1),
    "or_reduce": lambda it, n, x: x.any(),
    "xor_reduce": lambda it, n, x: x.xor(),
    "add": lambda it, n, x, y: x + y,
    "sub": lambda it, n, x, y: x - y,
    "udiv": lambda it, n, x, y: Mux(y.any(), x // y, mask(n.width)),
    "umod": lambda it, n, x, y: x % y,  # Amaranth's remainder by zero is 0, like XLS's
    "sdiv": _sdiv,
    "smod": _smod,
    **dict.fromkeys(("umul", "smul"), lambda it, n, x, y: _product(n, x, y, n.width)),
    **dict.fromkeys(("umulp", "smulp"), _partial_products),
    "eq": lambda it, n, x, y: x == y,
    "ne": lambda it, n, x, y: x != y,
    **{op: _order(op) for op in ("ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")},
    "shll": lambda it, n, x, by: it.shift_left(x, by, n.width),
    "shrl": lambda it, n, x, by: x >> by,
    "shra": lambda it, n, x, by: x.as_signed() >> by,
    "concat": lambda it, n, *xs: it.cat(_present(n, xs)[::-1]),
    "bit_slice": lambda it, n, x: x[n.attrs[0] : n.attrs[0] + n.width],
    "dynamic_bit_slice": lambda it, n, x, start: it.window(x, start, n.width),
    "bit_slice_update": _bit_slice_update,
    "zero_ext": lambda it, n, x: x,
    "sign_ext": lambda it, n, x: x.as_signed(),
    "decode": lambda it, n, x: it.shift_left(Const(1), x, n.width),
    "encode": _encode,
    "one_hot": _one_hot,
    "sel": lambda it, n, s, *arms: it.choose(s, arms),
    "one_hot_sel": lambda it, n, s, *arms: it.any_of(list(s), arms),
    "priority_sel": lambda it, n, s, *arms: it.any_of(list(it.first_set(s)), arms),
    "gate": lambda it, n, condition, x: Mux(condition, x, 0),
    "tuple": lambda it, n, *xs: it.cat(_present(n, xs)[::-1]),
    "tuple_index": _tuple_index,
    "array": lambda it, n, *xs: it.cat(xs),
    "array_index": _array_index,
    "array_update": _array_update,
    "array_slice": _array_slice,
    "array_concat": lambda it, n, *xs: it.cat(_present(n, xs)),
    "after_all": lambda it, n, *tokens: NOTHING,
}
