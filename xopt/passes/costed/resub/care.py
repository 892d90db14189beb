"""For each node and each sample, the bits on which an output may depend.

It only steers the search, so it may be wrong: it overlooks paths that meet again.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from xopt.interp.lanes import Lanes
from xopt.ir.node import Node
from xopt.ir.ops import PURE, SELECTS
from xopt.ir.types import TupleType
from xopt.ir.values import mask
from xopt.passes.samples import COUNT, Samples
from xopt.passes.shapes import CARRYING

_SMEAR = np.frompyfunc(lambda bits: mask(bits.bit_length()), 1, 1)


def cared_bits(nodes: Sequence[Node], roots: Sequence[Node], samples: Samples) -> dict[Node, Lanes]:
    """`nodes` has operands first. The masks are Python integers, whatever the width."""
    care = {root: np.full(COUNT, mask(root.width), object) for root in roots}
    for node in reversed(nodes):
        own = care[node] if node.op in PURE else np.ones(COUNT, object)
        for operand, bits in zip(node.operands, _needs(node, own, samples), strict=True):
            needed = (_all_where(own) if bits is None else bits) & mask(operand.width)
            care[operand] = care.get(operand, 0) | needed
    return care


def _all_where(condition: Lanes) -> Lanes:
    return np.where(condition != 0, -1, 0).astype(object)


def _needs(node: Node, own: Lanes, samples: Samples) -> Sequence[Lanes | None]:
    """Return the bits that a node needs of each operand. None stands for all."""
    op, operands = node.op, node.operands

    def value(operand: Node) -> Lanes:
        return samples(operand).astype(object)

    if op in ("not", "xor"):
        return [own] * len(operands)
    if op in ("and", "or") and len(operands) <= 8:
        passes = [value(it) if op == "and" else ~value(it) for it in operands]
        others = ([own, *passes[:i], *passes[i + 1 :]] for i in range(len(operands)))
        return [np.bitwise_and.reduce(it) for it in others]
    if op in CARRYING:
        return [_SMEAR(own)] * len(operands)
    if op in ("concat", "tuple", "array"):
        return [own >> start for start in _starts(node)]
    if op == "bit_slice":
        return [own << node.start]
    if op == "tuple_index" and isinstance(whole := operands[0].type, TupleType):
        return [own << whole.offsets[node.index]]
    if op == "array_index" and len(operands) == 2 and node.width:
        last = operands[0].width // node.width - 1
        return [own << np.minimum(value(operands[1]), last) * node.width, None]
    if op == "array_update" and len(operands) == 3:
        size = operands[1].width
        start = np.minimum(value(operands[2]) * size, node.width)
        return [own & ~(mask(size) << start), own >> start, None]
    if op in SELECTS:
        taken = _taken(node, value(operands[0]))
        is_two_way = op == "sel" and len(operands) == 3
        selector = (
            _all_where(own & (value(operands[1]) ^ value(operands[2]))) if is_two_way else None
        )
        return [selector, *(own & _all_where(it) for it in taken)]
    return [None] * len(operands)


def _starts(node: Node) -> list[int]:
    """An array's first element is in the lowest bits, and a tuple's in the highest."""
    order = 1 if node.op == "array" else -1
    ends = np.cumsum([0, *(it.width for it in node.operands[::order])])
    return list(ends[:-1].tolist()[::order])


def _taken(select: Node, selector: Lanes) -> Iterator[Lanes]:
    last = len(select.operands) - 2
    for arm in range(last + 1):
        if select.op == "one_hot_sel":
            yield selector >> arm & 1
        elif select.op == "sel":
            yield selector >= arm if arm == last else selector == arm
        else:
            yield selector == 0 if arm == last else selector & mask(arm + 1) == 1 << arm
