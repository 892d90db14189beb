"""Rules that pay only sometimes: the cost model decides."""

import sys

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import array_of, bits
from xopt.ir.values import mask
from xopt.passes.engine import RuleSet, rule, rules_in
from xopt.passes.forms import resize, shifted, spread
from xopt.passes.query import Query
from xopt.passes.search import Search
from xopt.passes.sums.linear import Reader

Nodes = tuple[Node, ...]


def trade(search: Search) -> None:
    rules = RuleSet(rules_in(sys.modules[__name__]), search.known)
    for node in search.ledger.walk():
        search.take_best([step] for step in rules(node))


def _reciprocal(divisor: int, highest: int, *, round_up: bool) -> tuple[int, int]:
    """Return the least m and s for which (x * m) >> s, or ((x + 1) * m) >> s, is x // divisor."""
    for shift in range(highest.bit_length() + divisor.bit_length() + 2):
        factor = -(-(1 << shift) // divisor) if round_up else (1 << shift) // divisor
        error = abs(factor * divisor - (1 << shift))
        if error * (highest + (not round_up)) < (1 << shift) + (not round_up) and error:
            return factor, shift
    raise AssertionError("the shift above is always enough")


def _quotient(known: Query, x: Node, k: int, *, round_up: bool) -> Node | None:
    if k < 3 or k.bit_count() == 1 or x.width > 128:
        return None
    highest = known.hint(x).high
    known.below(x, highest + 1)
    factor, shift = _reciprocal(k, highest, round_up=round_up)
    width = max(((highest + 1) * factor).bit_length(), shift)
    dividend = x if round_up else resize(x, x.width + 1) + 1
    return resize(b.umul(dividend, b.literal(factor, factor.bit_length()), width)[shift:], x.width)


@rule("udiv(x, literal(k))")
def divide_by_reciprocal(known: Query, x: Node, k: int) -> Node | None:
    """Multiply by 1 / k, rounded up, with enough fraction bits to be exact."""
    return _quotient(known, x, k, round_up=True)


@rule("udiv(x, literal(k))")
def divide_by_short_reciprocal(known: Query, x: Node, k: int) -> Node | None:
    """1 / k rounded down often needs far fewer bits, and is exact for x + 1."""
    return _quotient(known, x, k, round_up=False)


@rule("umod(x, literal(k))")
def remainder_from_quotient(known: Query, x: Node, k: int) -> Node | None:
    """x - k * (x / k), in only as many bits as k has."""
    width = (k - 1).bit_length()
    quotient = _quotient(known, x, k, round_up=True)
    return quotient and resize(x[:width] - quotient[:width] * (k & mask(width)), x.width)


@rule("sdiv|smod(x, literal(k))")
def signed_division_by_literal(node: Node, x: Node, k: int) -> Node | None:
    """Divide the magnitude, and restore the sign."""
    if not 1 < k < 1 << x.width - 1:
        return None
    if k.bit_count() == 1 and node.op == "sdiv":
        return b.shra(x + (spread(x[-1], x.width) & k - 1), b.literal(k.bit_length() - 1, 32))
    result = Node(f"u{node.op[1:]}", [b.sel(x[-1], [x, -x]), node.operands[1]])
    return b.sel(x[-1], [result, -result])


@rule("udiv|umod(literal(k), y)")
def literal_dividend(node: Node, k: int, y: Node) -> Node | None:
    """With a small dividend, the results are a short table."""
    if not 0 < k < 64:
        return None
    results = [0, *(k // i if node.op == "udiv" else k % i for i in range(1, k + 2))]
    table = b.literal(results, array_of(bits(k.bit_length()), k + 2))
    found = resize(b.array_index(table, y), y.width)
    return found | spread(b.eq(y, 0), y.width) if node.op == "udiv" else found


@rule("shll|shrl|shra|dynamic_bit_slice(x, by@add(_, literal(_)))")
def shift_by_constant_first(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """The constant part of the amount is wiring."""
    form = Reader(known, lambda _: True).exact(by)
    if len(form.terms) != 1 or form.constant <= 0:
        return None
    ((atom, factor),) = form.terms.items()
    if factor != 1 or atom.signed or not known.below(atom.node, atom.high + 1):
        return None
    first = Node(
        "shrl" if node.op == "dynamic_bit_slice" else node.op,
        [x, b.literal(form.constant, by.width)],
    )
    return Node(node.op, [first, atom.node], node.attrs)


@rule("sub(shll(1, stop), shll(1, start))")
def mask_of_field(known: Query, node: Node, stop: Node, start: Node) -> Node | None:
    """(1 << start + n) - (1 << start) is n ones, shifted."""
    reader = Reader(known, lambda _: True)
    length = reader.exact(stop).plus(reader.exact(start), -1)
    if (
        length.constant
        or list(length.terms.values()) != [1]
        or (atom := next(iter(length.terms))).signed
    ):
        return None
    width = min(atom.high, node.width)
    known.below(atom.node, atom.high + 1)
    return b.shll(resize(~b.shll(b.literal(-1, width), atom.node), node.width), start)


@rule("sel(less@ult|slt(x, y), x, y)", "sel(less@ult|slt(x, y), y, x)")
def mirrored_extremum(node: Node, less: Node, x: Node, y: Node) -> Node:
    """Where x and y are equal either will do, so a minimum and a maximum can share a comparator."""
    return b.sel(less.copy((y, x)), node.operands[:0:-1])


@rule("eq(add(x, y), literal(k))")
def sum_equals_without_carries(x: Node, y: Node, k: int) -> Node:
    """If the sum is k, each column's carry follows from that column alone."""
    carries = x & y | (x | y) & (mask(x.width) ^ k)
    return b.eq(x ^ y ^ k, shifted(carries[:-1], 1))


@rule("eq(and(x, m), and(y, m))")
def compare_under_mask(x: Node, y: Node, m: Node) -> Node:
    """Mask once."""
    return b.eq((x ^ y) & m, 0)


@rule("and|or|xor(first@and|or(x, y), second@and|or(x, z))")
def common_operand(node: Node, first: Node, second: Node, x: Node, y: Node, z: Node) -> Node | None:
    """(x & y) op (x & z) is x & (y op z), and likewise for OR where it distributes."""
    distributes = first.op == second.op and (first.op == "and" or node.op != "xor")
    return Node(first.op, [x, Node(node.op, [y, z])]) if distributes else None


@rule("xor(and(s, x), and(not(s), y))")
def disjoint_xor(node: Node) -> Node:
    """The two can never both be 1, and an OR is cheaper."""
    return b.or_(*node.operands)
