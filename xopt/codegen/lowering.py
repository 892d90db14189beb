"""Each pure op as an Amaranth expression. A value of no bits is a one-bit 0."""

import operator
from collections.abc import Callable, Sequence

from amaranth.hdl import Cat, Const, Mux, Value

from xopt.codegen.parts import Parts
from xopt.interp.scalar import first_partial_product
from xopt.ir.node import Node
from xopt.ir.types import ArrayType, TupleType, dimensions
from xopt.ir.values import mask

NOTHING = Const(0, 1)


class Lowering(Parts):
    def lower(self, node: Node, operands: Sequence[Value]) -> Value:
        """Return the node's value, which its signal will cut or extend to the node's width."""
        return LOWERINGS[node.op](self, node, *operands)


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
