"""What each pure op means, on one input at a time. Values are flattened Python integers."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

from xopt.ir.node import Node
from xopt.ir.types import ArrayType, TupleType, dimensions
from xopt.ir.values import binary, mask, pack, signed, unpack

Meaning = Callable[..., int]
"""Takes the node and its operands' values. The result may be negative or too wide."""


def evaluate(node: Node, operands: Sequence[int]) -> int:
    return MEANINGS[node.op](node, *operands) & ((1 << node.width) - 1)


def _signed(meaning: Meaning) -> Meaning:
    return lambda n, x, y: meaning(
        n, signed(x, n.operands[0].width), signed(y, n.operands[1].width)
    )


def _sdiv(node: Node, x: int, y: int) -> int:
    if y == 0:
        return (mask(node.width) >> 1) + (x < 0)
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def _smod(node: Node, x: int, y: int) -> int:
    return abs(x) % abs(y) * (-1 if x < 0 else 1) if y else 0


def first_partial_product(width: int) -> int:
    """Return the constant that XLS's interpreter gives as element 0 of `smulp` and `umulp`."""
    low = max(width - 2, 0)
    return (mask(width) >> 1) >> low << low | mask(low) >> max(0, min(low - 1, 2))


def _partial_products(node: Node, x: int, y: int) -> int:
    width = node.width // 2
    first = first_partial_product(width)
    return first << width | (x * y - first) & mask(width)


def _concat(node: Node, *parts: int) -> int:
    flat = 0
    for operand, part in zip(node.operands, parts, strict=True):
        flat = flat << operand.width | part
    return flat


def _overwrite(flat: int, start: int, width: int, update: int) -> int:
    return flat & ~(mask(width) << start) | update << start


def _set_bits(x: int) -> list[int]:
    return [i for i, digit in enumerate(reversed(f"{x:b}")) if digit == "1"]


def _one_hot(node: Node, x: int) -> int:
    if x == 0:
        return 1 << node.width - 1
    return x & -x if node.lsb_prio else 1 << x.bit_length() - 1


def _tuple_index(node: Node, x: int) -> int:
    source = node.operands[0].type
    assert isinstance(source, TupleType)
    return x >> source.offsets[node.index]


def _array_index(node: Node, x: int, *indices: int) -> int:
    levels = zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True)
    return x >> sum(min(index, level.size - 1) * level.element.width for level, index in levels)


def _array_update(node: Node, x: int, update: int, *indices: int) -> int:
    start = 0
    for level, index in zip(dimensions(node.type, len(indices)), indices, strict=True):
        if index >= level.size:
            return x
        start += index * level.element.width
    return _overwrite(x, start, node.operands[1].width, update)


def _array_slice(node: Node, x: int, start: int) -> int:
    elements = unpack(node.operands[0].type, x)
    last = len(elements) - 1
    return pack(node.type, [elements[min(start + i, last)] for i in range(node.slice_size)])


def _array_concat(node: Node, *arrays: int) -> int:
    assert isinstance(node.type, ArrayType)
    pairs = zip(node.operands, arrays, strict=True)
    return pack(node.type, [element for it, flat in pairs for element in unpack(it.type, flat)])


MEANINGS: dict[str, Meaning] = {
    "literal": lambda n: n.constant,
    "identity": lambda n, x: x,
    "not": lambda n, x: ~x,
    "neg": lambda n, x: -x,
    "reverse": lambda n, x: int(binary(x, n.width)[::-1] or "0", 2),
    "and": lambda n, *xs: reduce(operator.and_, xs),
    "or": lambda n, *xs: reduce(operator.or_, xs),
    "xor": lambda n, *xs: reduce(operator.xor, xs),
    "nand": lambda n, *xs: ~reduce(operator.and_, xs),
    "nor": lambda n, *xs: ~reduce(operator.or_, xs),
    "and_reduce": lambda n, x: x == mask(n.operands[0].width),
    "or_reduce": lambda n, x: x != 0,
    "xor_reduce": lambda n, x: x.bit_count(),
    "add": lambda n, x, y: x + y,
    "sub": lambda n, x, y: x - y,
    "udiv": lambda n, x, y: x // y if y else -1,
    "umod": lambda n, x, y: x % y if y else 0,
    "sdiv": _signed(_sdiv),
    "smod": _signed(_smod),
    "umul": lambda n, x, y: x * y,
    "smul": _signed(lambda n, x, y: x * y),
    "umulp": _partial_products,
    "smulp": _signed(_partial_products),
    "eq": lambda n, x, y: x == y,
    "ne": lambda n, x, y: x != y,
    "ult": lambda n, x, y: x < y,
    "ule": lambda n, x, y: x <= y,
    "ugt": lambda n, x, y: x > y,
    "uge": lambda n, x, y: x >= y,
    "slt": _signed(lambda n, x, y: x < y),
    "sle": _signed(lambda n, x, y: x <= y),
    "sgt": _signed(lambda n, x, y: x > y),
    "sge": _signed(lambda n, x, y: x >= y),
    "shll": lambda n, x, by: x << min(by, n.width),
    "shrl": lambda n, x, by: x >> by,
    "shra": lambda n, x, by: signed(x, n.width) >> by,
    "concat": _concat,
    "bit_slice": lambda n, x: x >> n.start,
    "dynamic_bit_slice": lambda n, x, start: x >> start,
    "bit_slice_update": lambda n, x, start, update: _overwrite(
        x, min(start, n.width), n.operands[2].width, update
    ),
    "zero_ext": lambda n, x: x,
    "sign_ext": lambda n, x: signed(x, n.operands[0].width),
    "decode": lambda n, x: 1 << min(x, n.width),
    "encode": lambda n, x: reduce(operator.or_, _set_bits(x), 0),
    "one_hot": _one_hot,
    "sel": lambda n, s, *arms: arms[min(s, len(arms) - 1)],
    "one_hot_sel": lambda n, s, *arms: reduce(operator.or_, [arms[i] for i in _set_bits(s)], 0),
    "priority_sel": lambda n, s, *arms: arms[(s & -s).bit_length() - 1],
    "gate": lambda n, condition, x: x if condition else 0,
    "tuple": _concat,
    "tuple_index": _tuple_index,
    "array": lambda n, *elements: pack(n.type, elements),
    "array_index": _array_index,
    "array_update": _array_update,
    "array_slice": _array_slice,
    "array_concat": _array_concat,
    "after_all": lambda n, *tokens: 0,
}
