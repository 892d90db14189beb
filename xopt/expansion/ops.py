"""Each op that is not core, in terms of simpler ones."""

from collections.abc import Sequence

from xopt.circuits.netlist import OFF, ON, all_of, choose
from xopt.expansion import parts
from xopt.expansion.core import Core, Expansion
from xopt.expansion.parts import cat, magnitude, resized, select, split
from xopt.expansion.tables import LONGEST_CASE, look_up
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.scalar import first_partial_product
from xopt.ir.types import ArrayType, TupleType, bits, dimensions
from xopt.ir.values import mask

# Wiring


def _bit_slice(core: Core, node: Node, x: Node) -> Node | None:
    """Take the bits from where they come from, but not from behind a name."""
    (start, width), source = node.attrs, x
    while width < source.width and source not in core.names:
        if source.op == "bit_slice":
            start, source = start + source.start, source.operands[0]
        elif source.op == "sign_ext":
            return b.sign_ext(source.operands[0], width)
        elif source.op == "concat":
            part, low = core.part_at(source, start)
            if start + width > low + part.width:
                break
            start, source = start - low, part
        else:
            break
    if width == source.width:
        return source
    return None if source is x else source[start : start + width]


def _concat(core: Core, node: Node, *xs: Node) -> Node | None:
    joined: list[Node] = []
    for x in (it for it in xs if it.width):
        if joined and (both := _joined(core, joined[-1], x)):
            joined[-1] = core.lower(both)
        else:
            joined.append(x)
    if len(joined) == 1:
        return joined[0]
    return b.concat(*joined) if len(joined) < len(xs) else None


def _joined(core: Core, high: Node, low: Node) -> Node | None:
    """Return two neighbours as one, if they are constants, adjacent slices or copies of a bit."""
    if high in core.names or low in core.names:
        return None
    if high.op == low.op == "literal":
        return b.concat(high, low)
    if high.op == low.op == "bit_slice" and high.operands == low.operands:
        start = low.start
        if start + low.width == high.start:
            return low.operands[0][start : start + low.width + high.width]
    bit, other = (it.operands[0] if it.op == "sign_ext" else it for it in (high, low))
    return b.sign_ext(bit, high.width + low.width) if bit is other and bit.width == 1 else None


def _sign_ext(core: Core, node: Node, x: Node) -> Node | None:
    """Only copies of a single bit are core."""
    if x.width == node.width:
        return x
    return None if x.width == 1 else b.concat(b.sign_ext(x[-1], node.width - x.width), x)


def _tuple_index(core: Core, node: Node, x: Node) -> Node:
    source = node.operands[0].type
    assert isinstance(source, TupleType)
    low = source.offsets[node.index]
    return x[low : low + node.width]


# Logic and arithmetic


def _bitwise(core: Core, node: Node, *xs: Node) -> Node | None:
    """Leave out terms that change nothing, of which handshakes have many."""
    neutral, terms = mask(node.width) * (node.op == "and"), dict.fromkeys(xs)
    decisive = neutral ^ mask(node.width)
    if any(x.value == decisive or (x.op == "not" and x.operands[0] in terms) for x in terms):
        return b.literal(decisive, node.width)
    implied = {it for x in terms if x.op == node.op for it in x.operands}
    kept = [x for x in terms if x.value != neutral and x not in implied]
    if len(kept) == 1:
        return kept[0]
    return Node(node.op, kept) if len(kept) < len(xs) else None


def _xor(core: Core, node: Node, *xs: Node) -> Node | None:
    """Synthesis balances a chain of ANDs or ORs, but not one of XORs."""
    return None if len(xs) == 2 else parts.tree(b.xor, xs)


def _reduce(core: Core, node: Node, x: Node) -> Node | None:
    """Write `a | b` for `|{a, b}`."""
    if x.op == "concat" and len(x.operands) == x.width <= 4 and x not in core.names:
        return Node(node.op.removesuffix("_reduce"), x.operands)
    return x if x.width == 1 else None


def _product(core: Core, node: Node, x: Node, y: Node) -> Node | None:
    """An operand may be narrower than the product, but not wider."""
    if not (x.width and y.width):
        return b.literal(0, node.width)
    if max(x.width, y.width) > node.width:
        return Node(node.op, (x[: node.width], y[: node.width]), (), node.type)
    return None


def _partial_products(core: Core, node: Node, x: Node, y: Node) -> Node:
    width = node.width // 2
    first = b.literal(first_partial_product(width), width)
    return b.concat(first, Node(node.op[:-1], (x, y), (), bits(width)) - first)


def _division(core: Core, node: Node, x: Node, y: Node) -> Node | None:
    return b.flat_literal(-(node.op == "udiv"), node.type) if y.value == 0 else None


def _sdiv(core: Core, node: Node, x: Node, y: Node) -> Node:
    quotient, largest = b.udiv(magnitude(x), magnitude(y)), mask(node.width) >> 1
    by_zero = choose(x[-1], b.literal(largest + 1, x.width), b.literal(largest, x.width))
    return choose(b.or_reduce(y), choose(x[-1] ^ y[-1], -quotient, quotient), by_zero)


def _smod(core: Core, node: Node, x: Node, y: Node) -> Node:
    remainder = b.umod(magnitude(x), magnitude(y))
    return choose(x[-1], -remainder, remainder)


def _order(core: Core, node: Node, x: Node, y: Node) -> Node | None:
    """Only a comparison with a constant is core, and only if it can go either way."""
    signed, swapped, inverted = node.op[0] == "s", node.op[1:] in ("gt", "le"), node.op[2] == "e"
    x, y = (y, x) if swapped else (x, y)
    if x.value is None and y.value is None:
        less = parts.less(core, x, y, signed=signed)
    elif not signed and (y.value == 0 or x.value == mask(x.width)):
        less = OFF
    elif not signed and y.value and parts.FEW_BITS < x.width <= 32:
        less = parts.below(core, x, y.value)
    else:
        return None
    return ~less if inverted else less


def _shift(core: Core, node: Node, x: Node, by: Node) -> Node | None:
    """A long amount is cut to the bits that can leave anything of `x`."""
    used = (x.width - 1).bit_length()
    if by.value == 0:
        return x
    if by.width <= used or (by.value is None and node.op != "shll" and by.width <= 32):
        return None
    emptied = b.sign_ext(x[-1] if node.op == "shra" else OFF, x.width)
    return choose(core.lower(b.or_reduce(by[used:])), emptied, Node(node.op, (x, by[:used])))


def _bit_slice_update(core: Core, node: Node, x: Node, start: Node, update: Node) -> Node:
    update = update[: x.width]
    if start.value is not None:
        return cat([x[: start.value], update, x[start.value + update.width :]])[: x.width]
    field = b.shll(b.literal(mask(update.width), x.width), start)
    return x & ~field | b.shll(resized(update, x.width), start)


def _one_hot(core: Core, node: Node, x: Node) -> Node:
    if node.lsb_prio:
        return parts.first_set(core, x)
    found = parts.first_set(core, b.reverse(x))
    return b.concat(found[-1], b.reverse(found[:-1]))


# Choices and arrays


def _sel(core: Core, node: Node, selector: Node, *arms: Node) -> Node | None:
    """A choice of two is core; so is a wider one in a function, which `parts.case` makes."""
    if selector.width == 1 and selector.value is None:
        return b.sel(selector, arms) if node.has_default else None
    if (
        selector.value is None
        and len(arms) > LONGEST_CASE
        and all(it.op == "literal" for it in arms)
    ):
        return look_up(core, core.lower(cat(arms)), node.width, selector)
    return select(core, selector, arms)


def _priority_sel(core: Core, node: Node, selector: Node, *arms: Node) -> Node:
    if selector.value is not None:
        return arms[(selector.value & -selector.value).bit_length() - 1]
    if selector.width == 1:
        return choose(selector, *arms)
    return parts.and_or(split(parts.first_set(core, selector), 1), arms)


def _array_index(core: Core, node: Node, x: Node, *indices: Node) -> Node | None:
    if isinstance(x.type, ArrayType):
        return None
    for level, index in zip(dimensions(node.operands[0].type, len(indices)), indices, strict=True):
        is_table = x.value is not None and index.value is None and level.size > 2
        x = core.lower(
            (look_up if is_table else parts.element)(core, x, level.element.width, index)
        )
    return x


def _array_slice(core: Core, node: Node, x: Node, start: Node) -> Node:
    elements = split(x, node.width // node.slice_size)
    if start.value is not None:
        last = len(elements) - 1
        return cat([elements[min(start.value + i, last)] for i in range(node.slice_size)])
    padded = elements + elements[-1:] * node.slice_size
    return cat([select(core, start, padded[i : i + len(elements)]) for i in range(node.slice_size)])


def _array_update(core: Core, node: Node, x: Node, update: Node, *indices: Node) -> Node:
    paths: Sequence[tuple[int, Node]] = [(0, ON)]  # where each element starts; when it is hit
    for level, index in zip(dimensions(node.type, len(indices)), indices, strict=True):
        if index.value is not None:
            tests = {index.value: ON} if index.value < level.size else {}
        else:
            reachable = range(min(level.size, 1 << min(index.width, 32)))
            tests = {i: b.eq(index, i) for i in reachable}
        step = level.element.width
        paths = [(at + i * step, all_of(hit, tests[i])) for at, hit in paths for i in tests]
    pieces, end = [], 0
    for at, hit in paths:
        pieces += [x[end:at], choose(hit, update, x[at : at + update.width])]
        end = at + update.width
    return cat([*pieces, x[end:]])


def _each(names: str, expansion: Expansion) -> dict[str, Expansion]:
    return dict.fromkeys(names.split(), expansion)


EXPANSIONS: dict[str, Expansion] = {
    "identity": lambda core, n, x: x,
    "bit_slice": _bit_slice,
    "concat": _concat,
    "zero_ext": lambda core, n, x: b.concat(b.literal(0, n.width - x.width), x),
    "sign_ext": _sign_ext,
    "reverse": lambda core, n, x: parts.reverse(core, x),
    "tuple": lambda core, n, *xs: b.concat(*xs),
    "tuple_index": _tuple_index,
    **_each("array array_concat", lambda core, n, *xs: cat(xs)),
    "not": lambda core, n, x: x.operands[0] if x.op == "not" and x not in core.names else None,
    **_each("and or", _bitwise),
    "xor": _xor,
    **_each("nand nor", lambda core, n, *xs: ~Node(n.op[1:], xs)),
    **_each("and_reduce or_reduce xor_reduce", _reduce),
    **_each("umul smul", _product),
    **_each("umulp smulp", _partial_products),
    **_each("udiv umod", _division),
    "sdiv": _sdiv,
    "smod": _smod,
    **_each("ult ule ugt uge slt sle sgt sge", _order),
    **_each("shll shrl shra", _shift),
    "dynamic_bit_slice": lambda core, n, x, start: parts.window(core, x, start, n.width),
    "bit_slice_update": _bit_slice_update,
    "decode": lambda core, n, x: b.shll(b.literal(1, n.width), x),
    "encode": lambda core, n, x: parts.encode(core, x),
    "one_hot": _one_hot,
    "sel": _sel,
    "one_hot_sel": lambda core, n, selector, *arms: parts.and_or(split(selector, 1), arms),
    "priority_sel": _priority_sel,
    "gate": lambda core, n, condition, x: parts.gated(condition, x),
    "array_index": _array_index,
    "array_slice": _array_slice,
    "array_update": _array_update,
}
