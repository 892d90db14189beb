"""Pure ops on many inputs at once, one input to a lane of a numpy array.

Values of up to 64 bits are `uint64` and have kernels here. Wider ones are Python integers in object
arrays. Joining and taking them apart has kernels too; the rest, and rare ops, go lane by lane
through the scalar meaning.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xopt.ir import scalar
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import dimensions
from xopt.ir.values import mask

Lanes = NDArray[Any]
Vectorized = Callable[..., Any]
_ZERO, _ONE = np.uint64(0), np.uint64(1)


def _dtype(width: int) -> type:
    return np.uint64 if width <= 64 else object


def to_lanes(values: Iterable[int], width: int) -> Lanes:
    return np.array(list(values), _dtype(width))


def broadcast(value: int, width: int, count: int) -> Lanes:
    return np.full(count, value, _dtype(width))


def evaluate(node: Node, operands: Sequence[Lanes], count: int) -> Lanes:
    if not operands or not node.width:
        value = scalar.evaluate(node, ()) if node.width else 0
        return broadcast(value, node.width, count)
    kernel = _KERNELS.get(node.op)
    if kernel and node.width <= 64 and all(it.width <= 64 for it in node.operands):
        result: Lanes = kernel(node, *operands).astype(np.uint64, copy=False)
        return result & np.uint64(mask(node.width))
    if kernel := _WIDE_KERNELS.get(node.op):
        wide: Lanes | None = kernel(node, *operands)
        if wide is not None:
            return wide
    rows = zip(*[lanes.tolist() for lanes in operands], strict=True)
    return to_lanes([scalar.evaluate(node, row) for row in rows], node.width)


class Columns(dict[Node, Lanes]):
    """The values of nodes on `count` inputs. Given those of the inputs, it computes the rest.

    `draw` gives values to a node that is not pure, and has none yet.
    """

    def __init__(
        self, given: Mapping[Node, Lanes], count: int, draw: Callable[[Node], Lanes] | None = None
    ) -> None:
        super().__init__(given)
        self.count = count
        self._draw = draw

    def __missing__(self, root: Node) -> Lanes:
        for node in postorder([root], self):
            if self._draw and node.op not in PURE:
                self[node] = self._draw(node)
            else:
                self[node] = evaluate(node, [self[it] for it in node.operands], self.count)
        return self[root]


def _signed(x: Lanes, width: int) -> Lanes:
    sign = np.uint64(1 << width >> 1)
    return ((x ^ sign) - sign).view(np.int64)


def _both_signed(function: Vectorized) -> Vectorized:
    return lambda n, x, y: function(
        _signed(x, n.operands[0].width), _signed(y, n.operands[1].width)
    )


def _concat(operands: Iterable[Node], parts: Iterable[Lanes]) -> Any:
    flat: Any = _ZERO
    for operand, part in zip(operands, parts, strict=True):
        flat = flat << np.uint64(operand.width) | part
    return flat


def _bit(x: Lanes, position: int) -> Lanes:
    return x >> np.uint64(position) & _ONE


def _sel(node: Node, selector: Lanes, *arms: Lanes) -> Lanes:
    chosen = np.minimum(selector, len(arms) - 1).astype(np.intp)
    return np.stack(arms)[chosen, np.arange(len(selector))]


def _priority_sel(node: Node, selector: Lanes, *arms: Lanes) -> Lanes:
    below_lowest = np.bitwise_count((selector & -selector) - _ONE)
    return _sel(node, below_lowest, *arms)


def _array_index(node: Node, x: Lanes, *indices: Lanes) -> Lanes:
    for level, index in zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True):
        x = x >> np.minimum(index, level.size - 1) * np.uint64(level.element.width)
    return x


# numpy defines a shift by 64 or more as 0, or as the sign, which is what XLS wants too.
_KERNELS: dict[str, Vectorized] = {
    "identity": lambda n, x: x,
    "not": lambda n, x: ~x,
    "neg": lambda n, x: -x,
    "and": lambda n, *xs: reduce(operator.and_, xs),
    "or": lambda n, *xs: reduce(operator.or_, xs),
    "xor": lambda n, *xs: reduce(operator.xor, xs),
    "nand": lambda n, *xs: ~reduce(operator.and_, xs),
    "nor": lambda n, *xs: ~reduce(operator.or_, xs),
    "and_reduce": lambda n, x: x == np.uint64(mask(n.operands[0].width)),
    "or_reduce": lambda n, x: x != _ZERO,
    "xor_reduce": lambda n, x: np.bitwise_count(x),
    "add": lambda n, x, y: x + y,
    "sub": lambda n, x, y: x - y,
    "udiv": lambda n, x, y: np.where(y, x // np.maximum(y, _ONE), ~_ZERO),
    "umod": lambda n, x, y: x % np.maximum(y, _ONE),
    "umul": lambda n, x, y: x * y,
    "smul": _both_signed(operator.mul),
    "eq": lambda n, x, y: x == y,
    "ne": lambda n, x, y: x != y,
    "ult": lambda n, x, y: x < y,
    "ule": lambda n, x, y: x <= y,
    "ugt": lambda n, x, y: x > y,
    "uge": lambda n, x, y: x >= y,
    "slt": _both_signed(operator.lt),
    "sle": _both_signed(operator.le),
    "sgt": _both_signed(operator.gt),
    "sge": _both_signed(operator.ge),
    "shll": lambda n, x, by: x << by,
    "shrl": lambda n, x, by: x >> by,
    "shra": lambda n, x, by: _signed(x, n.width) >> np.minimum(by, 63).astype(np.int64),
    "concat": lambda n, *parts: _concat(n.operands, parts),
    "bit_slice": lambda n, x: x >> np.uint64(n.start),
    "dynamic_bit_slice": lambda n, x, start: x >> start,
    "zero_ext": lambda n, x: x,
    "sign_ext": lambda n, x: _signed(x, n.operands[0].width),
    "decode": lambda n, x: _ONE << x,
    "sel": _sel,
    "one_hot_sel": lambda n, s, *arms: reduce(
        operator.or_, [_bit(s, i) * arm for i, arm in enumerate(arms)]
    ),
    "priority_sel": _priority_sel,
    "gate": lambda n, condition, x: condition * x,
    "tuple": lambda n, *parts: _concat(n.operands, parts),
    "tuple_index": lambda n, x: x >> np.uint64(n.operands[0].type.offsets[n.index]),
    "array": lambda n, *parts: _concat(n.operands, parts[::-1]),
    "array_index": _array_index,
}


def _joined(operands: Sequence[Node], parts: Sequence[Lanes]) -> Lanes | None:
    """The first part is the lowest. They are put into 64-bit limbs, and those read as bytes."""
    if any(it.width > 64 for it in operands):
        return None
    width = sum(it.width for it in operands)
    limbs, low = np.zeros((width // 64 + 2, len(parts[0])), "<u8"), 0
    for operand, part in zip(operands, parts, strict=True):
        limb, shift = divmod(low, 64)
        limbs[limb] |= part << np.uint64(shift)
        if shift + operand.width > 64:
            limbs[limb + 1] |= part >> np.uint64(64 - shift)
        low += operand.width
    return to_lanes((int.from_bytes(it.tobytes(), "little") for it in limbs.T), width)


def _bits_from(node: Node, x: Lanes, start: Lanes | int) -> Lanes:
    bits: Lanes = (x.astype(object, copy=False) >> start) & mask(node.width)
    return bits.astype(_dtype(node.width), copy=False)


def _wide_array_index(node: Node, x: Lanes, *indices: Lanes) -> Lanes:
    levels = zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True)
    starts = (np.minimum(i, it.size - 1).astype(object) * it.element.width for it, i in levels)
    return _bits_from(node, x, sum(starts))


_WIDE_KERNELS: dict[str, Vectorized] = {
    "concat": lambda n, *parts: _joined(n.operands[::-1], parts[::-1]),
    "tuple": lambda n, *parts: _joined(n.operands[::-1], parts[::-1]),
    "array": lambda n, *parts: _joined(n.operands, parts),
    "bit_slice": lambda n, x: _bits_from(n, x, n.start),
    "tuple_index": lambda n, x: _bits_from(n, x, n.operands[0].type.offsets[n.index]),
    "array_index": _wide_array_index,
}
