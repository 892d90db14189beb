"""Division by literals, and of them."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import array_of, bits
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import resize, spread, zero_like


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


@rule("bit_slice(udiv(x, literal(k)))")
def shift_before_dividing(node: Node, x: Node, k: int) -> Node | None:
    """If the low bits of the quotient are not read, those of the dividend do not matter."""
    rest = x[node.start :]
    return b.udiv(rest, k)[: node.width] if node.start and 0 < k <= mask(rest.width) else None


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
    if quotient is None:
        return None
    # In one piece, Z3 finds the proof too hard.
    known.assume(b.eq(b.umod(x, k), x - quotient * k))
    return resize(x[:width] - quotient[:width] * (k & mask(width)), x.width)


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


@rule("sdiv|smod(sign_ext(x), y)")
def narrow_signed_division(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """One bit more than the operands holds any quotient but that of a division by zero."""
    width = max(x.width + 1, known.signed_width(y))
    if width >= node.width:
        return None
    narrow = b.sign_ext(Node(node.op, [b.sign_ext(x, width), y[:width]]), node.width)
    return b.sel(b.or_reduce(y), [node.copy((node.operands[0], zero_like(y))), narrow])
