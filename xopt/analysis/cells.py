"""What hardware each node stands for, counted in cells of a few kinds that have calibrated prices.

Only bits that are not known count: synthesis removes the rest.
"""

from collections.abc import Callable
from math import log2
from typing import NamedTuple

from xopt.analysis.facts import Fact
from xopt.ir.node import Node
from xopt.ir.types import dimensions
from xopt.ir.values import mask
from xopt.ir.values import signed as to_signed


class Cells(NamedTuple):
    kind: str
    amount: float
    levels: float = 0.0
    """Cells of this kind on the longest path."""


Facts = Callable[[Node], Fact]
Counter = Callable[..., list[Cells]]
"""Takes the node, its fact and its operands' facts."""


def cells(node: Node, facts: Facts) -> list[Cells]:
    count = _COUNTERS.get(node.op)
    return count(node, facts(node), *map(facts, node.operands)) if count else []


def row_cells(node: Node, inner: Node, facts: Facts) -> list[Cells]:
    """Synthesis merges an adder that has no other user into the next, as a row of full adders."""
    other = facts(node.operands[node.operands[0] is inner])
    row = _live(other) + other.ones.bit_count() / 3
    bits = [facts(it).high == 1 for it in inner.operands]
    is_carry_in = row <= 1 and (all(bits) or not any(bits))
    return [
        Cells("compressor", 0.05 if is_carry_in else row),
        Cells("not", row * (node.op == "sub")),
    ]


def _live(x: Fact) -> int:
    return x.unknown.bit_count()


def _log(count: float) -> float:
    return log2(count) if count > 1 else 0.0


def _distinct(node: Node, x: Fact) -> int:
    """Return the mask of unknown bits that are not copies of a sign."""
    return x.unknown & mask(node.operands[0].width) if node.op == "sign_ext" else x.unknown


_TIGHT = {"gate": 0.85, "xor": 1.0}
"""A row of gates is quicker than the reductions that the price of a gate is fitted to."""


def _bitwise(kind: str) -> Counter:
    def count(node: Node, result: Fact, *xs: Fact) -> list[Cells]:
        inputs = sum((x.unknown & result.unknown).bit_count() for x in xs)
        variable = sum(x.value is None for x in xs)
        return [Cells(kind, inputs - _live(result), _log(variable) * _TIGHT[kind])]

    return count


def _reduction(kind: str) -> Counter:
    return lambda n, result, x: [Cells(kind, max(_live(x) - 1, 0), _log(_live(x)))]


def _adder(node: Node, result: Fact, x: Fact, y: Fact) -> list[Cells]:
    first, second = node.operands
    inverters = Cells("not", 3 * _live(y) * (node.op == "sub"))
    if node.op == "add":  # no carry starts below the lowest column with two inputs
        both = x.maybe & y.maybe
        columns = (x.maybe | y.maybe) & -(both & -both)
    else:
        columns = result.unknown & -(y.maybe & -y.maybe)
    span, full = columns.bit_count(), (x.unknown & y.unknown & columns).bit_count()
    plain = (_distinct(first, x) & _distinct(second, y) & columns).bit_count()
    span -= plain > 0 and (x.ones | y.ones) & 1  # a column that only makes a carry
    full = (full + plain) // 2  # against copies of a sign, a column is cheaper
    return [
        Cells("adder", full * (0.73 + 0.072 * _log(span)), _log(2 * span) if plain > 1 else 0),
        Cells("incrementer", span - full, 0 if plain > 1 else _log(2 * span)),
        inverters,
    ]


def _comparator(kind: str) -> Counter:
    def count(node: Node, result: Fact, x: Fact, y: Fact) -> list[Cells]:
        both, either = (x.unknown & y.unknown).bit_count(), (x.unknown | y.unknown).bit_count()
        inverter = Cells("not", node.op not in ("eq", "ult", "slt"))
        if not both:
            return [Cells("gate", max(either - 1, 0), _log(either)), inverter]
        return [Cells(kind, both, _log(2 * either)), Cells("gate", either - both), inverter]

    return count


def _multiplier(node: Node, result: Fact, x: Fact, y: Fact) -> list[Cells]:
    width = node.width // 2 if node.op.endswith("p") else node.width
    if x.value is not None or (y.value is None and _live(y) > _live(x)):
        x, y = y, x
    signed = node.op.startswith("s")
    factor = y.maybe
    if y.value is not None:  # it will be recoded, with a digit wherever k and 3k differ
        k = abs(to_signed(y.value, y.width)) if signed else y.value
        factor = (k ^ 3 * k) >> 1
    reach = x.width + 2 if signed and y.value is None else _live(x)
    rows = [min(reach, width - i) for i in range(width) if factor >> i & 1]
    if y.value and len(rows) == 1 and y.value.bit_count() + (signed and y.value >> y.width - 1) > 1:
        return [Cells("incrementer", rows[0], _log(2 * rows[0]))]  # its one digit is negative
    # A token price for the rows that recoding saves, so that recoding pays.
    ones = (to_signed(y.ones, y.width) if signed else y.ones) & mask(width)
    unrecoded = max(ones.bit_count() - len(rows), 0) if y.value is not None else 0
    return [
        Cells("compressor", min(unrecoded, 2) * min(reach, width) / 3),
        Cells("gate", sum(rows) if y.value is None else 0, y.value is None),
        Cells("compressor", sum(rows[2:]), _log(len(rows) / 2)),
        Cells("adder", sum(rows[1:2]), _log(2 * width) if len(rows) > 1 else 0),
    ]


def _divider(node: Node, result: Fact, x: Fact, y: Fact) -> list[Cells]:
    rows = x.high.bit_length() - max(y.low.bit_length() - 1, 0)
    columns = y.high.bit_length() if y.value is not None else min(y.width, (rows + 1) / 2 + 1)
    share = 0.5 if y.value is not None else 1.0
    signs = Cells("incrementer", 4 * x.width * node.op.startswith("s"))
    return [Cells("divider", share * rows * columns, rows * _log(2 * columns)), signs]


def _shifter(node: Node, result: Fact, x: Fact, by: Fact, *update: Fact) -> list[Cells]:
    stages = [
        1 << i for i in range(min(by.width, (x.width - 1).bit_length())) if by.unknown >> i & 1
    ]
    beyond = (by.unknown >> (x.width - 1).bit_length()).bit_count()
    if x.value is not None:
        return [Cells("gate", 1.7 * _live(result) + beyond, _log(len(stages) + beyond) + 1)]
    # Each stage is only as wide as the bits that can be live there, and that can still be used.
    source = _distinct(node.operands[0], x).bit_count()
    muxes = gates = reach = 0
    if 4 * node.width <= 3 * x.width:  # a narrow window takes its long strides first
        stages.reverse()
    is_filled = node.op == "shll" and node.operands[0].op == "sign_ext"
    for step in stages:
        wanted = node.width + sum(stages) - reach - step
        overlap = max(min(source + reach + step * is_filled, x.width, wanted + step) - step, 0)
        muxes += overlap
        gates += max(min(source + reach + step, x.width, wanted) - overlap, 0)
        reach += step
    gates += beyond and beyond + _live(result)
    muxes += _live(result) * len(update)
    return [Cells("mux", muxes, len(stages) + len(update)), Cells("gate", gates, bool(beyond))]


def _two_way(node: Node, result: Fact, x: Fact, y: Fact) -> list[Cells]:
    first, second = node.operands[1:]
    for plain, other in ((first, second), (second, first)):
        if other.op == "neg" and other.operands[0] is plain:  # the two share their XORs
            return [Cells("gate", _live(result), 1)]
    both, either = (x.unknown & y.unknown).bit_count(), (x.unknown | y.unknown).bit_count()
    return [Cells("mux", both, bool(both)), Cells("gate", either - both, bool(either and not both))]


def _select(node: Node, result: Fact, selector: Fact, *arms: Fact) -> list[Cells]:
    is_and_or = node.op == "one_hot_sel" and any(it.value is not None for it in arms)
    if len(arms) == 2 and not is_and_or:
        any_set = Cells("gate", _live(selector) - 1, _log(_live(selector)))
        return [*_two_way(node, result, *arms), any_set]
    legs = dict(zip(node.operands[1:], arms, strict=True))
    gated = sum(_distinct(*leg).bit_count() for leg in legs.items())
    fixed = sum(
        min(x.ones.bit_count(), (x.zeros & result.unknown).bit_count()) for x in legs.values()
    )
    copies = sum(_live(x) for x in legs.values()) - gated
    decoder = {"one_hot_sel": 0, "sel": 1.5, "priority_sel": 2}[node.op] * len(arms)
    return [
        Cells("leg", gated + copies / 2 + fixed / 2, _log(2 * len(legs))),
        Cells("gate", decoder - 0.6 * min(_live(result), gated)),
    ]


def _array_read(node: Node, result: Fact, x: Fact, *indices: Fact) -> list[Cells]:
    choices = 1
    for level, index in zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True):
        choices *= min(level.size, 1 << min(_live(index), 32))
    if choices == 1:
        return []
    if node.operands[0].op == "literal":
        return [Cells("gate", 0.3 * _live(result) * choices, 1.1 * _log(choices))]
    return [Cells("leg", _live(result) * choices, _log(2 * choices)), Cells("gate", 1.5 * choices)]


def _array_write(node: Node, result: Fact, x: Fact, update: Fact, *indices: Fact) -> list[Cells]:
    address = sum(map(_live, indices))
    return [Cells("mux", x.width, 1), Cells("gate", address, _log(address))] if address else []


_COUNTERS: dict[str, Counter] = {
    "not": lambda n, result, x: [Cells("not", _live(x))],
    **dict.fromkeys(("and", "or", "nand", "nor"), _bitwise("gate")),
    "xor": _bitwise("xor"),
    **dict.fromkeys(("and_reduce", "or_reduce"), _reduction("gate")),
    "xor_reduce": _reduction("xor"),
    "neg": lambda n, result, x: [Cells("incrementer", _live(x), _log(2 * _live(x)))],
    **dict.fromkeys(("add", "sub"), _adder),
    **dict.fromkeys(("eq", "ne"), _comparator("equality")),
    **dict.fromkeys(("ult", "ule", "ugt", "uge"), _comparator("comparator")),
    **dict.fromkeys(("slt", "sle", "sgt", "sge"), _comparator("comparator")),
    **dict.fromkeys(("umul", "smul", "umulp", "smulp"), _multiplier),
    **dict.fromkeys(("udiv", "sdiv", "umod", "smod"), _divider),
    **dict.fromkeys(("shll", "shrl", "shra", "dynamic_bit_slice", "bit_slice_update"), _shifter),
    "decode": lambda n, result, x: [Cells("gate", 1.4 * _live(result) + _live(x), _log(_live(x)))],
    "encode": lambda n, result, x: [Cells("gate", 2 * _live(x), _log(_live(x) / 2))],
    "one_hot": lambda n, result, x: [Cells("gate", 2.5 * _live(x), _log(2 * _live(x)))],
    **dict.fromkeys(("sel", "one_hot_sel", "priority_sel"), _select),
    "gate": lambda n, result, condition, x: [Cells("gate", _live(x), 1)],
    **dict.fromkeys(("array_index", "array_slice"), _array_read),
    "array_update": _array_write,
}
