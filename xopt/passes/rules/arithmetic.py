"""Sums, products, quotients and shifts."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask, signed
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import ones_like, resize, trailing_zeros, zero_like, zeros


@rule("add(x, 0)", "neg(neg(x))", "sub(add(x, y), y)", "add(sub(x, y), y)", "sub(y, sub(y, x))")
def cancelled_terms(x: Node) -> Node:
    """All else sums to 0."""
    return x


@rule("sub(x, x)")
def subtract_itself(x: Node) -> Node:
    """x - x is 0."""
    return zero_like(x)


@rule("sub(x, literal(k))")
def subtract_literal(x: Node, k: int) -> Node:
    """As a sum, it can meet other literals."""
    return x + b.flat_literal(-k, x.type)


@rule("sub(0, x)")
def subtract_from_zero(x: Node) -> Node:
    """0 - x is -x."""
    return -x


@rule("add(x, neg(y))")
def add_negation(x: Node, y: Node) -> Node:
    """A subtractor negates for free."""
    return x - y


@rule("sub(x, neg(y))")
def subtract_negation(x: Node, y: Node) -> Node:
    """x - -y is x + y."""
    return x + y


@rule("add(add(x, literal(j)), literal(k))")
def add_literals(x: Node, j: int, k: int) -> Node:
    """One adder serves both."""
    return x + b.flat_literal(j + k, x.type)


@rule("add(x, y)")
def carry_free_add(known: Query, x: Node, y: Node) -> Node | None:
    """No column can hold two ones, so the adder never carries."""
    return x | y if known.disjoint(x, y) else None


@rule("umul|smul(x, factor)")
def multiply_by_power_of_two(node: Node, x: Node, factor: Node) -> Node | None:
    """It is a shift, which is wiring."""
    is_signed = node.op == "smul"
    k = signed(factor.value or 0, factor.width) if is_signed else factor.value or 0
    if abs(k).bit_count() != 1:
        return None
    shifted = b.shll(resize(x, node.width, signed=is_signed), b.literal(k.bit_length() - 1, 32))
    return shifted if k > 0 else -shifted


@rule("add(tuple_index(p@umulp|smulp(x, y)), tuple_index(p))")
def whole_product(node: Node, p: Node, x: Node, y: Node) -> Node | None:
    """The two partial products sum to the product."""
    first, second = node.operands
    return Node(p.op[:-1], [x, y], (), node.type) if first is not second else None


@rule("udiv|umod(x, literal(k))")
def divide_by_power_of_two(node: Node, x: Node, k: int) -> Node | None:
    """The quotient is the high bits, and the remainder the low ones."""
    if k.bit_count() != 1:
        return None
    at = k.bit_length() - 1
    return resize(x[at:] if node.op == "udiv" else x[:at], x.width)


@rule("udiv|umod(x, literal(k))")
def divide_by_odd_part(node: Node, x: Node, k: int) -> Node | None:
    """x / 12 is x / 3 >> 2, which can share a divider with x / 48. x % 12 ends in x's low bits."""
    if (twos := trailing_zeros(k)) <= 0:
        return None
    if node.op == "umod":
        return b.concat(b.umod(x[twos:], k >> twos), x[:twos])
    return resize(b.udiv(x, k >> twos)[twos:], x.width)


@rule("udiv(udiv(x, literal(j)), literal(k))")
def divide_once(x: Node, j: int, k: int) -> Node | None:
    """x / 3 / 5 is x / 15."""
    return b.udiv(x, j * k) if 0 < j * k <= mask(x.width) else None


@rule("udiv|sdiv|umod|smod(x, 0)")
def divide_by_zero(node: Node, x: Node) -> Node:
    """XLS gives the extreme of the dividend's sign, and no remainder."""
    if node.op == "sdiv" and x.width:
        return b.sign_ext(x[-1], x.width) ^ (mask(x.width) >> 1)
    return ones_like(x) if node.op == "udiv" else zero_like(x)


@rule("shll|shrl|shra(x, literal(k))")
def shift_by_literal(node: Node, x: Node, k: int) -> Node:
    """It is wiring."""
    if node.op == "shra":
        return resize(x[min(k, x.width - 1) :], x.width, signed=True)
    k = min(k, x.width)
    return b.concat(x[: x.width - k], zeros(k)) if node.op == "shll" else resize(x[k:], x.width)


@rule("add(not(x), 1)")
def negation_by_hand(x: Node) -> Node:
    """~x + 1 is -x."""
    return -x


@rule("add(shll(1, n), -1)")
def mask_of_low_bits(node: Node, n: Node) -> Node:
    """(1 << n) - 1 needs no subtractor."""
    return ~b.shll(ones_like(node), n)


@rule("sub(literal(k), x)")
def borrow_free_subtract(known: Query, k: int, x: Node) -> Node | None:
    """Every bit that x can have is set in k, so it never borrows."""
    return x ^ k if not known.bits(x).maybe & ~k else None


@rule("add|sub(x, y)")
def one_bit_sum(x: Node, y: Node) -> Node | None:
    """There is no column to carry into."""
    return x ^ y if x.width == 1 else None


@rule("bit_slice(sum_@add|sub(x, y))")
def below_the_first_carry(known: Query, node: Node, sum_: Node, x: Node, y: Node) -> Node | None:
    """Where one operand has only zeros so far, the other passes through."""
    end = node.start + node.width
    for kept, other in [(x, y), (y, x)][: 1 + (sum_.op == "add")]:
        if not known.hint(other).maybe & mask(end):
            known.assume(b.eq(other[:end], 0))
            return kept[node.start : end]
    return None
