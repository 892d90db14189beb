"""How facts pass through each op. Nothing here is trusted: the kernel proves each fact it uses."""

from collections.abc import Callable, Sequence
from functools import reduce

from xopt.analysis.clamps import clamp_of
from xopt.analysis.facts import Fact, anything, either, exactly, fact
from xopt.ir.node import Node, postorder
from xopt.ir.types import BitsType
from xopt.ir.values import binary, mask, signed, unpack

Transfer = Callable[..., Fact]
"""Takes the node and its operands' facts."""


class Analysis:
    """The facts of nodes, worked out when first asked for. Only bits have facts."""

    def __init__(self) -> None:
        self._facts: dict[Node, Fact] = {}

    def __call__(self, node: Node) -> Fact:
        facts = self._facts
        if node not in facts:
            try:
                facts[node] = self._transfer(node)
            except KeyError:  # an operand has no fact yet, which is rare while rewriting
                for each in postorder([node], facts, sources):
                    facts[each] = self._transfer(each)
        return facts[node]

    def seed(self, node: Node, known: Fact) -> None:
        """Give an input its fact, before any node that reads it is asked about."""
        self._facts[node] = known

    def _transfer(self, node: Node) -> Fact:
        transfer = _clamp if clamp_of(node) else TRANSFERS.get(node.op)
        if transfer is None or not node.width or not isinstance(node.type, BitsType):
            return anything(node.width)
        return transfer(node, *[self._facts[source] for source in sources(node)])


def sources(node: Node) -> Sequence[Node]:
    """Return the nodes from whose facts this node's fact follows."""
    if node.op == "array_index" and node.operands[0].op == "array":
        return (*node.operands[0].operands, *node.operands[1:])
    if clamp := clamp_of(node):
        arms = zip(node.operands[1:], clamp.offsets, strict=True)
        return [clamp.x if offset is not None else arm for arm, offset in arms]
    return node.operands


def _clamp(node: Node, *facts: Fact) -> Fact:
    clamp, arms = clamp_of(node), list(facts)
    assert clamp
    for i, offset in enumerate(clamp.offsets):
        if offset is not None:
            x, low, high = facts[i], facts[i].low, facts[i].high
            if low < clamp.limit <= high:
                low, high = (low, clamp.limit - 1) if i == clamp.below else (clamp.limit, high)
            arms[i] = _sum(
                fact(node.width, ~x.maybe, x.ones, low, high), exactly(node.width, offset), 0
            )
    return either(arms)


def _not(x: Fact) -> Fact:
    full = mask(x.width)
    return fact(x.width, x.ones, x.zeros, full - x.high, full - x.low)


def _and(x: Fact, y: Fact) -> Fact:
    high = min(x.high, y.high)
    return fact(x.width, x.zeros | y.zeros, x.ones & y.ones, 0, high, x.sparse or y.sparse)


def _or(x: Fact, y: Fact) -> Fact:
    return fact(x.width, x.zeros & y.zeros, x.ones | y.ones, max(x.low, y.low))


def _xor(x: Fact, y: Fact) -> Fact:
    return fact(x.width, x.zeros & y.zeros | x.ones & y.ones, x.zeros & y.ones | x.ones & y.zeros)


def _wrapped(width: int, low: int, high: int) -> tuple[int, int]:
    """Return the bounds, modulo 2**width, of a value between `low` and `high`."""
    if low >> width == high >> width:
        return low & mask(width), high & mask(width)
    return 0, mask(width)


def _sum(x: Fact, y: Fact, carry: int) -> Fact:
    # A column's carry is known where the least and the greatest sums agree on it.
    least, most = x.ones + y.ones + carry, x.maybe + y.maybe + carry
    unknown = x.unknown | y.unknown | (least ^ most)
    bounds = _wrapped(x.width, x.low + y.low + carry, x.high + y.high + carry)
    return fact(x.width, ~least & ~unknown, least & ~unknown, *bounds)


def _trailing_zeros(x: Fact) -> int:
    return (x.maybe & -x.maybe).bit_length() - 1 if x.maybe else x.width


def signed_bounds(x: Fact) -> tuple[int, int]:
    sign = 1 << x.width >> 1
    if (x.zeros | x.ones) & sign:
        return signed(x.low, x.width), signed(x.high, x.width)
    return signed(x.ones | sign, x.width), x.maybe & ~sign


def _product(node: Node, x: Fact, y: Fact) -> Fact:
    zeros = mask(min(_trailing_zeros(x) + _trailing_zeros(y), node.width))
    if node.op == "smul" and min(signed_bounds(x)[0], signed_bounds(y)[0]) < 0:
        return fact(node.width, zeros)
    return fact(node.width, zeros, 0, *_wrapped(node.width, x.low * y.low, x.high * y.high))


def _udiv(node: Node, x: Fact, y: Fact) -> Fact:
    return fact(x.width, 0, 0, x.low // y.high, x.high // y.low) if y.low else anything(x.width)


def _truth(always: object, never: object) -> Fact:
    return exactly(1, 1) if always else exactly(1, 0) if never else anything(1)


def _eq(node: Node, x: Fact, y: Fact) -> Fact:
    if not isinstance(node.operands[0].type, BitsType):
        return anything(1)
    apart = x.ones & y.zeros or x.zeros & y.ones or x.high < y.low or y.high < x.low
    return _truth(x.value is not None and x.value == y.value, apart)


def _less(x: tuple[int, int], y: tuple[int, int]) -> Fact:
    return _truth(x[1] < y[0], x[0] >= y[1])


def _concat(node: Node, *parts: Fact) -> Fact:
    zeros = ones = low = high = 0
    for part in parts:
        zeros = zeros << part.width | part.zeros
        ones = ones << part.width | part.ones
        low = low << part.width | part.low
        high = high << part.width | part.high
    live = [part for part in parts if part.high]
    return fact(node.width, zeros, ones, low, high, len(live) == 1 and live[0].sparse)


def _slice(x: Fact, start: int, width: int) -> Fact:
    bounds = _wrapped(width, x.low >> start, x.high >> start)
    return fact(width, ~(x.maybe >> start), x.ones >> start, *bounds, x.sparse)


def _sign_ext(node: Node, x: Fact) -> Fact:
    low, high = (signed(bound, x.width) & mask(node.width) for bound in (x.low, x.high))
    return fact(node.width, signed(x.zeros, x.width), signed(x.ones, x.width), low, high)


def _shll(node: Node, x: Fact, by: Fact) -> Fact:
    zeros = mask(min(_trailing_zeros(x) + by.low, x.width))
    return fact(x.width, zeros, 0, 0, x.high << min(by.high, x.width), x.sparse)


def _shrl(node: Node, x: Fact, by: Fact) -> Fact:
    bounds = _wrapped(node.width, x.low >> by.high, x.high >> by.low)
    return fact(node.width, 0, 0, *bounds, x.sparse)


def _decode(node: Node, x: Fact) -> Fact:
    reachable = mask(min(x.high + 1, node.width)) & ~mask(min(x.low, node.width))
    return fact(node.width, ~reachable, 0, int(x.high < node.width), None, True)


def _encode(node: Node, x: Fact) -> Fact:
    if not (x.sparse and x.maybe):
        return anything(node.width)
    return fact(node.width, 0, 0, _trailing_zeros(x) if x.low else 0, x.maybe.bit_length() - 1)


def _one_hot(node: Node, x: Fact) -> Fact:
    none_set = 0 if x.low else 1 << x.width
    return fact(node.width, ~(x.maybe | none_set), 0, 1, None, True)


def _reverse(node: Node, x: Fact) -> Fact:
    zeros, ones = (int(binary(it, x.width)[::-1], 2) for it in (x.zeros, x.ones))
    return fact(x.width, zeros, ones, min(x.low, 1), None, x.sparse)


def _sel(node: Node, selector: Fact, *arms: Fact) -> Fact:
    last = len(arms) - 1
    return either(list(arms[min(selector.low, last) : min(selector.high, last) + 1]))


def _one_hot_sel(node: Node, selector: Fact, *arms: Fact) -> Fact:
    found = either([*arms] if selector.low else [*arms, exactly(node.width, 0)])
    return found if selector.sparse else fact(node.width, found.zeros, found.ones, found.low)


def _array_index(node: Node, *facts: Fact) -> Fact:
    array = node.operands[0]
    if len(node.operands) != 2:
        return anything(node.width)
    if array.value is not None:
        elements = [exactly(node.width, it) for it in set(unpack(array.type, array.value))]
        return either(elements)
    return _sel(node, facts[-1], *facts[:-1]) if array.op == "array" else anything(node.width)


# Ops that the rules rewrite into others need no entry. Nor does `gate`, which must not fold away.
TRANSFERS: dict[str, Transfer] = {
    "literal": lambda n: exactly(n.width, n.constant),
    "not": lambda n, x: _not(x),
    "and": lambda n, *xs: reduce(_and, xs),
    "or": lambda n, *xs: reduce(_or, xs),
    "xor": lambda n, *xs: reduce(_xor, xs),
    "and_reduce": lambda n, x: _truth(x.low == mask(x.width), x.high < mask(x.width)),
    "or_reduce": lambda n, x: _truth(x.low, not x.high),
    "add": lambda n, x, y: _sum(x, y, 0),
    "sub": lambda n, x, y: _sum(x, _not(y), 1),
    "neg": lambda n, x: _sum(exactly(x.width, 0), _not(x), 1),
    "umul": _product,
    "smul": _product,
    "udiv": _udiv,
    "umod": lambda n, x, y: fact(n.width, 0, 0, 0, min(x.high, max(y.high - 1, 0))),
    "eq": _eq,
    "ult": lambda n, x, y: _less((x.low, x.high), (y.low, y.high)),
    "slt": lambda n, x, y: _less(signed_bounds(x), signed_bounds(y)),
    "shll": _shll,
    "shrl": _shrl,
    "dynamic_bit_slice": _shrl,
    "concat": _concat,
    "bit_slice": lambda n, x: _slice(x, n.start, n.width),
    "zero_ext": lambda n, x: fact(n.width, ~x.maybe, x.ones, x.low, x.high, x.sparse),
    "sign_ext": _sign_ext,
    "reverse": _reverse,
    "decode": _decode,
    "encode": _encode,
    "one_hot": _one_hot,
    "sel": _sel,
    "priority_sel": lambda n, selector, *arms: either(list(arms)),
    "one_hot_sel": _one_hot_sel,
    "array_index": _array_index,
}
