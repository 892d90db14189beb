"""Terms and constant factors that cancel across a comparison or a division.

    before:  y = base + a == b + base         z = hours * 60 / 12
    after:   y = a == b                       z = hours * 5

Only `==` may wrap around. For the others, the ranges must show that no sum does.
"""

from collections.abc import Iterator
from itertools import chain, count
from math import gcd

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.lookups import value_at
from xopt.passes.costed.sums.adders import AdderBuilder, needed_width
from xopt.passes.costed.sums.linear import Linear, Reader, assume_bounds, is_sum
from xopt.passes.search import Option, Search
from xopt.rewriting.forms import is_bits, resize, trailing_zeros, zeros
from xopt.rewriting.step import Step

_MOST_NODES = 40
_RISING = frozenset({"udiv", "bit_slice", "concat"})


def cancel_terms(search: Search) -> None:
    for node in search.priced.walk():
        search.take_best(chain(_cancelled(search, node), _threshold(search, node)))


def _cancelled(search: Search, node: Node) -> Iterator[Option]:
    op, operands, known = node.op, node.operands, search.known
    if op == "bit_slice" and is_sum(whole := operands[0]) and node.start == whole.width - 1 > 0:
        op, operands = "slt", (whole, zeros(whole.width))  # a sign
    is_division = op in ("udiv", "umod") and operands[1].value
    if not (is_division or op in ("eq", "ult", "slt")):
        return
    if not (is_bits(operands[0]) and operands[0].width):
        return
    known.reset()
    looks = count()
    reader = Reader(known, lambda _: next(looks) < _MOST_NODES)
    x, y = (reader.loose(it) if op == "eq" else reader.exact(it, op == "slt") for it in operands)
    if not any(map(is_sum, reader.entered)):
        return
    assume_bounds(known, x, y)
    forms = _Forms(AdderBuilder(search.priced.arrival, search.target), operands[0].width)
    if is_division:
        found = forms.divided(op, x, y.constant)
    else:
        found = (forms.equal if op == "eq" else forms.less)(x.plus(y, -1))
    yield from ([known.step("cancel", node, it)] for it in found)


def _threshold(search: Search, test: Node) -> Iterator[Option]:
    """A test of a quotient of x is a test of x, against the first value at which it flips."""
    path, x = [], test
    while x.op in (("ult", "or_reduce") if x is test else _RISING):
        variable, *others = x.operands[::-1] if x.op == "concat" else x.operands
        if any(it.op != "literal" for it in others):
            break
        path.append(x)
        x = variable
    if not any(it.op == "udiv" for it in path):
        return
    limit, at_zero = 0, value_at(test, {x: 0})
    for bit in reversed(range(x.width)):
        limit |= (value_at(test, {x: limit | 1 << bit}) == at_zero) << bit
    guess = Step("cancel", test, (b.ule if at_zero else b.ugt)(x, limit), path)
    if search.holds(guess):  # a slice may have dropped bits that matter
        yield [guess]


class _Forms:
    def __init__(self, builder: AdderBuilder, width: int) -> None:
        self.builder, self.width = builder, width

    def word(self, form: Linear, width: int) -> Node:
        return self.builder.word(form.modulo(width), width)

    def equal(self, difference: Linear) -> Iterator[Node]:
        """An odd factor can be undone modulo 2**width, and an even one hides the top bits."""
        difference = difference.modulo(self.width)
        factor = gcd(*difference.terms.values()) or 1 << self.width
        twos = trailing_zeros(factor)
        if difference.constant % (1 << twos) or twos == self.width:
            yield b.literal(not difference.constant, 1)
            return
        width = self.width - twos
        constant = (difference.constant >> twos) * pow(factor >> twos, -1, 1 << width)
        for sign in (1, -1):
            left, right = _sides(_scaled_down(difference, factor)._replace(constant=constant), sign)
            yield b.eq(self.word(left, width), self.word(right, width))

    def less(self, difference: Linear) -> Iterator[Node]:
        """k * x + c < 0 exactly where x + floor(c / k) < 0."""
        left, right = _sides(_scaled_down(difference, gcd(*difference.terms.values()) or 1), 1)
        for moved in dict.fromkeys((0, -right.constant)):
            sides = left.offset(moved), right.offset(moved)
            low, *_, high = sorted(bound for it in sides for bound in it.bounds())
            width, is_signed = needed_width(low, high)
            yield (b.slt if is_signed else b.ult)(*[self.word(it, width) for it in sides])

    def divided(self, op: str, x: Linear, k: int) -> Iterator[Node]:
        """Whole multiples of the divisor leave the division, and so do factors common to both."""
        whole = Linear({it: c // k for it, c in x.terms.items() if not c % k})
        rest = x.plus(whole, -k)
        factor = gcd(k, *rest.terms.values())
        low, high = (inner := _scaled_down(rest, factor)).bounds()
        if low < 0 or (factor == 1 and not whole.terms):
            return
        width = max(high, k // factor).bit_length()
        part = resize(
            Node(op, [self.word(inner, width), b.literal(k // factor, width)]), self.width
        )
        if op == "udiv":
            yield self.word(whole, self.width) + part
        else:
            yield part * (factor % (1 << self.width)) + rest.constant % factor


def _scaled_down(form: Linear, factor: int) -> Linear:
    return Linear({it: c // factor for it, c in form.terms.items()}, form.constant // factor)


def _sides(difference: Linear, sign: int) -> tuple[Linear, Linear]:
    """Return x and y of x - y, with no negative terms, and the constant in y."""
    difference = difference.times(sign)
    left = Linear({it: c for it, c in difference.terms.items() if c > 0})
    return left, left.plus(difference, -1)
