"""Terms and constant factors that cancel across a comparison or a division.

    before:  y = base + a == b + base         z = hours * 60 / 12
    after:   y = a == b                       z = hours * 5

Only `==` may wrap around. For the others, the ranges must show that no sum does.
"""

from collections.abc import Iterator
from math import gcd

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.sums.adders import AdderBuilder, rows_of
from xopt.passes.costed.sums.linear import Linear, Reader, assume_bounds, is_sum
from xopt.passes.search import Search
from xopt.rewriting.forms import is_bits, resize, trailing_zeros


def cancel_terms(search: Search) -> None:
    known = search.known
    builder = AdderBuilder(search.ledger.arrival, merged=search.target == "asic")
    for node in search.ledger.walk():
        is_division = node.op in ("udiv", "umod") and node.operands[1].value
        if not (is_division or node.op in ("eq", "ult", "slt")) or not is_bits(node.operands[0]):
            continue
        known.reset()
        reader = Reader(known, lambda _: True)
        x, y = (
            reader.loose(it) if node.op == "eq" else reader.exact(it, node.op == "slt")
            for it in node.operands
        )
        if any(map(is_sum, reader.entered)):
            assume_bounds(known, x, y)
            forms = _Forms(builder, node.operands[0].width)
            if is_division:
                found = forms.divided(node.op, x, y.constant)
            else:
                found = forms.equal(x.plus(y, -1)) if node.op == "eq" else forms.less(x.plus(y, -1))
            search.take_best([known.step("cancel", node, it)] for it in found)


class _Forms:
    def __init__(self, builder: AdderBuilder, width: int) -> None:
        self.builder, self.width = builder, width

    def word(self, form: Linear, width: int) -> Node:
        form = form.modulo(width)
        return self.builder.build(rows_of(form, width), form.constant, width)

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
            width = max(max(high, 0).bit_length(), (~min(low, -1)).bit_length()) + (low < 0) or 1
            yield (b.slt if low < 0 else b.ult)(*[self.word(it, width) for it in sides])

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
