"""Selects, comparators and shifters, each in the form that synthesizes smallest.

Whatever takes more than a line is a function, so that its use reads as one operation.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from xopt.circuits.netlist import OFF, ON, all_of, any_of, choose, unless
from xopt.expansion.core import Core
from xopt.ir import builder as b
from xopt.ir.node import Node

T = TypeVar("T")
FEW_BITS = 4
"""Up to this width, the plain form of an op is no larger than any other."""


def cat(parts: Sequence[Node]) -> Node:
    """Concatenate, the first part in the lowest bits."""
    return b.concat(*reversed(parts))


def resized(x: Node, width: int) -> Node:
    return x[:width] if width <= x.width else b.zero_ext(x, width)


def split(x: Node, width: int) -> list[Node]:
    return [x[low : low + width] for low in range(0, x.width, width)]


def tree(combine: Callable[[T, T], T], values: Sequence[T]) -> T:
    while len(values) > 1:
        pairs = [combine(x, y) for x, y in zip(values[::2], values[1::2], strict=False)]
        values = [*pairs, *values[2 * len(pairs) :]]
    return values[0]


def gated(enable: Node, value: Node) -> Node:
    return b.sign_ext(enable, value.width) & value


def and_or(enables: Sequence[Node], values: Sequence[Node]) -> Node:
    """Return the OR of the values that are enabled."""
    legs: dict[Node, list[Node]] = {}
    for enable, value in zip(enables, values, strict=True):
        legs.setdefault(value, []).append(enable)
    terms = [gated(any_of(*them), value) for value, them in legs.items() if value.value != 0]
    if len(terms) > 3 and values[0].width > 1:  # two legs make one AND-OR-invert gate
        terms = [b.or_(*terms[i : i + 2]) for i in range(0, len(terms), 2)]
    return b.or_(*terms) if terms else values[0]


def case(core: Core, index: Node, arms: Sequence[Node]) -> Node:
    """Return `arms[index]`, or the last arm for a larger index, as a function's `case`."""
    arms = arms[: 1 << min(index.width, 32)]
    if len(arms) <= 2:
        return choose(b.or_reduce(index), arms[-1], arms[0])
    index, *arms = map(core.lower, (index, *arms))
    is_full = len(arms).bit_length() > index.width
    return core.add(b.sel(index, arms) if is_full else b.sel(index, arms[:-1], arms[-1]))


def select(core: Core, index: Node, arms: Sequence[Node]) -> Node:
    """Like `case`, for use outside a function. Icarus leaves an `always @*` at x until it wakes."""
    arms, index = arms[: 1 << min(index.width, 32)], core.lower(index)
    if index.value is not None:
        return arms[min(index.value, len(arms) - 1)]
    if len(arms) <= 2:
        return case(core, index, arms)
    return core.call(
        f"select{len(arms)}x{arms[0].width}",
        "",
        lambda index, *arms: case(core, index, arms),
        {"index": index} | {f"arm{i}": arm for i, arm in enumerate(arms)},
    )


def element(core: Core, items: Node, width: int, index: Node) -> Node:
    """Return an element of a flattened array, or the last one for an index past its end."""
    size = items.width // width
    if index.value is not None:
        low = min(index.value, size - 1) * width
        return items[low : low + width]
    if size <= 2 or (items.op == "concat" and items not in core.names):
        return select(core, index, split(items, width))
    return core.call(
        f"element{size}x{width}",
        "",
        lambda items, index: case(core, index, split(items, width)),
        {"items": items, "index": index},
    )


def reverse(core: Core, x: Node) -> Node:
    def body(value: Node) -> Node:
        return b.concat(*split(value, 1))

    if x.width <= FEW_BITS or (x.op == "concat" and x not in core.names):
        return body(x)
    return core.call(f"reverse{x.width}", "", body, {"v": x})


def encode(core: Core, x: Node) -> Node:
    def body(hot: Node) -> Node:
        places = range((x.width - 1).bit_length())
        masks = (sum(1 << i for i in range(x.width) if i >> place & 1) for place in places)
        return cat([b.or_reduce(hot & it) for it in masks])

    purpose = "The position of the bit that is set; of several, the OR of their positions."
    return core.call(f"encode{x.width}", purpose, body, {"hot": x})


def less(core: Core, x: Node, y: Node, *, signed: bool) -> Node:
    def flipped(lhs: Node, rhs: Node) -> Node:
        return less(core, *(b.concat(~it[-1], it[:-1]) for it in (lhs, rhs)), signed=False)

    def borrow(lhs: Node, rhs: Node) -> Node:
        wider = lhs.width + 1
        return core.named("difference", resized(lhs, wider) - resized(rhs, wider))[-1]

    operands = {"lhs": x, "rhs": y}
    if x.width == 1:
        return x & ~y if signed else ~x & y
    if signed:
        return core.call(f"signed_less{x.width}", "", flipped, operands)
    body = borrow if core.target == "fpga" else lambda lhs, rhs: _less_tree(core, lhs, rhs)
    return core.call(
        f"less{x.width}", "lhs < rhs, in a form that synthesizes smaller.", body, operands
    )


def _less_tree(core: Core, x: Node, y: Node) -> Node:
    """Bit 0 of `lt` says that x is less within the lowest columns; each step doubles their number.

    This is Ling's form: with `gt` moved up by a column, the first step takes one gate.
    """
    padding = b.literal(0, x.width % 2)
    lt = core.named("lt", b.concat(~x & y, padding))
    gt = core.named("gt", b.concat(x & ~y, padding))
    span = b.literal(1, 32)
    lt, gt = lt | b.shrl(lt, span), gt | b.shll(gt, span)
    for step in range(1, (lt.width - 1).bit_length()):
        span = b.literal(1 << step, 32)
        lt, gt = core.named("lt", lt), core.named("gt", gt)
        lt, gt = b.shrl(lt, span) | lt & ~b.shrl(gt, span), gt | b.shrl(gt, span)
    return (~x[-1] | y[-1]) & core.named("lt", lt)[0]


def below(core: Core, x: Node, limit: int) -> Node:
    """Compare with a constant by its runs of equal bits, from the lowest up."""

    def body(x: Node) -> Node:
        is_below = OFF
        for bit, run in groupby(range(x.width), lambda i: limit >> i & 1):
            field = x[(positions := list(run))[0] : positions[-1] + 1]
            if bit:
                is_below = any_of(unless(b.and_reduce(field)), is_below)
            else:
                is_below = all_of(unless(b.or_reduce(field)), is_below)
        return is_below

    if limit.bit_count() == 1:
        return body(x)
    shown = limit if limit < 1000 else hex(limit)
    purpose = f"x < {shown}, in a form that synthesizes smaller."
    return core.call(f"below_{shown}", purpose, body, {"x": x})


def first_set(core: Core, x: Node) -> Node:
    def body(request: Node) -> Node:
        seen, span = request, 1
        while span < x.width:  # Sklansky's prefix network: shallow, and half of Kogge-Stone's size
            carried = [
                b.sign_ext(seen[i * span - 1] if i % 2 else OFF, block.width)
                for i, block in enumerate(split(seen, span))
            ]
            span *= 2
            seen = core.named("seen", seen | cat(carried))
        return b.concat(ON, request) & ~b.concat(seen, OFF)

    purpose = "The lowest bit that is set; the extra bit on top says that none is."
    return core.call(f"first_set{x.width}", purpose, body, {"request": x})


def window(core: Core, x: Node, start: Node, width: int) -> Node:
    """Shift right by the long strides first, after which fewer bits can reach the result."""

    def body(source: Node, start: Node) -> Node:
        used = min(start.width, (source.width - 1).bit_length())
        for bit in reversed(range(used)):
            reach = min(width + (1 << bit) - 1, source.width)
            moved = choose(start[bit], resized(source[1 << bit :], reach), source[:reach])
            source = core.named(f"by{1 << bit}", moved)
        return choose(b.or_reduce(start[used:]), b.literal(0, width), source)

    if start.value is not None:
        return resized(x[min(start.value, x.width) :], width)
    if width == 1 or 4 * width > 3 * x.width:
        return b.shrl(x, start)[:width]
    purpose = f"The {width} bits of value from bit start up, and zeros past its end."
    return core.call(f"slice{width}of{x.width}", purpose, body, {"value": x, "start": start})


def magnitude(x: Node) -> Node:
    return choose(x[-1], -x, x)
