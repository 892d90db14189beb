"""Builds the adder of a linear form."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import combinations
from operator import add
from typing import NamedTuple

from xopt.gates.heap import signed_digits
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.costed.sums.linear import Addend, Linear
from xopt.rewriting.forms import resize, shifted, zeros

Arrival = Callable[[Node], float]
_MOST_PAIRED = 96


class Row(NamedTuple):
    addend: Addend
    shift: int
    sign: int


def rows_of(form: Linear, width: int) -> list[Row]:
    digits = ((addend, *digit) for addend, k in form.terms.items() for digit in signed_digits(k))
    return [Row(*digit) for digit in digits if digit[1] < width]


def needed_width(low: int, high: int) -> tuple[int, bool]:
    """Return the width that holds every value between the bounds, and whether it is signed."""
    if low >= 0:
        return max(high.bit_length(), 1), False
    return max((~low).bit_length(), max(high, 0).bit_length()) + 1, True


def butterflies(nodes: Iterable[Node]) -> set[Node]:
    """Return each x + y and x - y that has the other beside it: synthesis shares their XORs."""
    alike: dict[frozenset[Node], list[Node]] = {}
    for node in nodes:
        if node.op in ("add", "sub"):
            alike.setdefault(frozenset(node.operands), []).append(node)
    return {node for group in alike.values() if len(group) > 1 for node in group}


def _form_of(rows: list[Row], constant: int) -> Linear:
    terms: Counter[Addend] = Counter()
    for addend, shift, sign in rows:
        terms[addend] += sign << shift
    return Linear(dict(terms), constant)


class AdderBuilder:
    def __init__(self, arrival: Arrival, target: str) -> None:
        self.arrival = arrival
        self.merged = target == "asic"
        """Whether synthesis turns a chain of adders into one carry-save tree."""

    def word(self, form: Linear, width: int) -> Node:
        return self.build(rows_of(form, width), form.constant, width)

    def build(self, rows: list[Row], constant: int, width: int) -> Node:
        """Return `width` bits of the sum, computed at the least width that holds it."""
        needed, is_signed = needed_width(*_form_of(rows, constant).bounds())
        inner = min(needed, width)
        rows = [row for row in rows if row.shift < inner]
        low = min((row.shift for row in rows), default=0)
        rows = [row._replace(shift=row.shift - low) for row in rows]
        if len(rows) > 2 and not self.merged:
            total = self._tree(rows, constant >> low, inner - low)
        elif len(rows) + bool(constant & mask(inner)) > 2:
            total = self._carry_save(rows, constant >> low, inner - low)
        else:
            total = self._plain(rows, constant >> low, inner - low)
        total = b.concat(total, b.literal(constant & mask(low), low)) if low else total
        return resize(total, width, signed=is_signed)

    def pair(self, first: Row, second: Row, width: int) -> Row:
        """Return two rows as one, with an adder of its own."""
        shift = min(first.shift, second.shift)
        sign = -1 if first.sign == second.sign == -1 else 1
        rows = [Row(addend, at - shift, s * sign) for addend, at, s in (first, second)]
        low, high = _form_of(rows, 0).bounds()
        needed, is_signed = needed_width(low, high)
        node = self.build(rows, 0, min(needed, width - shift))
        return Row(Addend(node, is_signed, low, high), shift, sign)

    def share_pairs(self, sums: list[list[Row]], width: int, levels: int) -> list[list[Row]]:
        """Add up once each pair of rows that recurs, at several shifts or in several sums."""
        level = dict.fromkeys((row.addend for rows in sums for row in rows), 0)
        while sum(map(len, sums)) <= _MOST_PAIRED:
            sums = [sorted(rows, key=lambda it: (it.addend.node.serial, it.shift)) for rows in sums]
            groups: dict[tuple[Addend, Addend, int, int], list[tuple[int, Row, Row]]] = {}
            for i, rows in enumerate(sums):
                for x, y in combinations([row for row in rows if level[row.addend] < levels], 2):
                    key = x.addend, y.addend, y.shift - x.shift, x.sign * y.sign
                    group = groups.setdefault(key, [])
                    if not any(it[0] == i and (x in it or y in it) for it in group):
                        group.append((i, x, y))
            best = max(groups.items(), key=lambda it: (len(it[1]), -abs(it[0][2])), default=None)
            if best is None or len(best[1]) < 2:
                break
            _, first, second = min(best[1], key=lambda it: it[1].shift)
            shared = self.pair(first, second, width)
            level[shared.addend] = 1 + max(level[first.addend], level[second.addend])
            for i, x, y in best[1]:
                shift, sign = x.shift - first.shift, x.sign * first.sign
                sums[i] = [row for row in sums[i] if row not in (x, y)]
                sums[i].append(Row(shared.addend, shared.shift + shift, shared.sign * sign))
        return sums

    def count_bits(self, rows: list[Row]) -> list[Row]:
        """Replace the one-bit rows of each column by their count."""
        columns: dict[tuple[int, int], list[Row]] = {}
        for row in rows:
            if row.addend.node.width == 1 and not row.addend.signed:
                columns.setdefault(row[1:], []).append(row)
        for place, column in columns.items():
            if len(column) > 3:
                bits = sorted((row.addend.node for row in column), key=self.arrival)
                counted = set(column)
                rows = [row for row in rows if row not in counted]
                rows.append(Row(Addend(_count(bits), False, 0, len(bits)), *place))
        return rows

    def _plain(self, rows: list[Row], constant: int, width: int) -> Node:
        def word(row: Row) -> Node:
            return resize(shifted(row.addend.node, row.shift), width, signed=row.addend.signed)

        rows = sorted(rows, key=lambda row: -row.sign)
        literal = b.literal(constant & mask(width), width)
        if not rows or rows[0].sign < 0:
            return reduce(lambda total, row: total - word(row), rows, literal)
        if len(rows) == 2 and rows[1].sign < 0 and constant == -1:
            return word(rows[0]) + ~word(rows[1])
        total = word(rows[0])
        for row in rows[1:]:
            total = total + word(row) if row.sign > 0 else total - word(row)
        return total + literal if constant & mask(width) else total

    def _carry_save(self, rows: list[Row], constant: int, width: int) -> Node:
        """Make every row unsigned, with its sign and its negation folded into the constant."""
        words: list[list[tuple[int, Node]]] = []
        for addend, shift, sign in sorted(
            rows, key=lambda row: (row.shift, -row.addend.node.width)
        ):
            x = addend.node[: width - shift]
            if addend.signed and shift + x.width < width:
                x = b.concat(~x[-1], x[:-1])
                constant -= sign << shift + x.width - 1
            if sign < 0:
                x = ~x
                constant -= mask(x.width) << shift
            # Rows that do not overlap share a word.
            word = next((it for it in words if it[-1][0] + it[-1][1].width <= shift), None)
            word.append((shift, x)) if word else words.append([(shift, x)])
        operands = sorted((_placed(word, width) for word in words), key=self.arrival)
        total: Node = reduce(add, operands)
        return total + (constant & mask(width)) if constant & mask(width) else total

    def _tree(self, rows: list[Row], constant: int, width: int) -> Node:
        """Add the two earliest and narrowest rows, again and again, each on its own carry chain."""
        while len(rows) > 2:
            rows = sorted(
                rows, key=lambda it: (self.arrival(it.addend.node), it.shift + it.addend.node.width)
            )
            rows = [*rows[2:], self.pair(rows[0], rows[1], width)]
        return self._plain(rows, constant, width)


def _placed(fields: list[tuple[int, Node]], width: int) -> Node:
    parts, end = [], 0
    for start, x in fields:
        parts += [zeros(start - end), x]
        end = start + x.width
    return resize(b.concat(*parts[::-1]), width)


def _count(bits: list[Node]) -> Node:
    """Add up two smaller counts, with the last bit as the carry."""
    if len(bits) <= 1:
        return bits[0] if bits else zeros(1)
    width = len(bits).bit_length()
    half = mask(width - 1)
    x, y = resize(_count(bits[:half]), width), resize(_count(bits[half:-1]), width)
    # With the carry as a column of its own, synthesis keeps the adders apart.
    return (b.concat(x, b.literal(1, 1)) + b.concat(y, bits[-1]))[1:]
