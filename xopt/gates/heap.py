"""A heap of bits: any sum of words, products and counts, as bits that each have a weight.

Full adders then take three bits of a column and give back two, until two rows are left.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from xopt.gates.network import FALSE, TRUE, GateNetwork, Signal, Word, resized


class Rows(NamedTuple):
    """Two words and a carry, which goes into column `start`. Below that, `y` is zero."""

    x: list[Signal]
    y: list[Signal]
    carry: Signal
    start: int


def signed_digits(number: int) -> Iterator[tuple[int, int]]:
    """Yield the position and sign of each digit of the form with the fewest."""
    if number > 0 and number.bit_count() <= 2:  # as few, and with no subtraction
        yield from ((i, 1) for i in range(number.bit_length()) if number >> i & 1)
        return
    position = 0
    while number:
        if number & 1:
            yield position, (digit := 2 - (number & 3))
            number -= digit
        number >>= 1
        position += 1


class Heap:
    """A sum modulo 2**width."""

    def __init__(self, network: GateNetwork, width: int) -> None:
        self.network, self.width = network, width
        self.terms: list[tuple[Signal, int]] = []

    def add(self, word: Word, weight: int = 1, *, signed: bool = False) -> None:
        top = len(word) - 1 if signed else None
        self.terms += [(it, (-weight if i == top else weight) << i) for i, it in enumerate(word)]

    def add_product(self, x: Word, y: Word, weight: int, signs: tuple[bool, bool]) -> None:
        """A row for each bit of `y`. In a square, each AND comes twice and so is made once."""
        for i, bit in enumerate(y[: self.width]):
            row = [self.network.and_(it, bit) for it in x[: self.width - i]]
            for j, product in enumerate(row):
                self.network.named(f"pp{i}_{j}", product)
            is_sign = signs[1] and i == len(y) - 1
            signed = signs[0] and len(row) == len(x)
            self.add(row, (-weight if is_sign else weight) << i, signed=signed)

    def add_booth(self, x: Word, y: Word, weight: int, signs: tuple[bool, bool]) -> None:
        """Booth's digits of `y` run from -2 to 2, so there are half the rows: x or 2x, negated."""
        net = self.network
        x = resized(x, len(x) + 1 + (not signs[0]), signed=signs[0])
        y = [FALSE, *resized(y, (len(y) + 2 - signs[1]) // 2 * 2, signed=signs[1])]
        for i in range(0, min(len(y) - 1, self.width), 2):
            low, middle, minus = y[i : i + 3]
            once = net.named(f"once{i}", net.xor(low, middle))
            twice = net.mux(minus, net.and_(low, middle), net.and_(low ^ 1, middle ^ 1))
            net.named(f"twice{i}", twice)
            # With the XOR before the select, neighbouring bits share it.
            flipped = [net.xor(it, minus) for it in x[: self.width - i]]
            row = [net.and_(once, x[0])]
            for shifted, plain in pairwise(flipped):
                row.append(net.or_(net.and_(once, plain), net.and_(twice, shifted)))
            for j, (flip, bit) in enumerate(zip(flipped, row, strict=True)):
                net.named(f"flip{i}_{j}", flip)
                net.named(f"pp{i}_{j}", bit)
            self.add(row, weight << i, signed=len(row) == len(x))
            # The 1 that completes a negation has already been added to the lowest bit.
            carry = net.and_(minus, net.or_(twice, net.and_(once, x[0] ^ 1)))
            self.add([carry], weight << i + 1)

    def columns(self, *, merged: bool) -> list[list[Signal]]:
        """If `merged`, a bit that comes several times, as a sign does, is one term."""
        terms, constant = self.terms, 0
        if merged:
            weights: Counter[Signal] = Counter()
            for signal, weight in terms:
                weights[signal & ~1] += -weight if signal & 1 else weight
                constant += weight * (signal & 1)
            terms = list(weights.items())
        columns: list[list[Signal]] = [[] for _ in range(self.width)]
        half = 1 << self.width >> 1
        for signal, weight in terms:
            if signal <= TRUE:
                constant += weight * signal
                continue
            for position, sign in signed_digits(half - (half - weight) % (2 * half)):
                if position < self.width:  # -b is ~b - 1
                    columns[position].append(signal ^ (sign < 0))
                    constant -= (sign < 0) << position
        for position, column in enumerate(columns):
            column += [TRUE] * (constant >> position & 1)
        return columns


def half_adder(network: GateNetwork, x: Signal, y: Signal, *, small: bool) -> tuple[Signal, Signal]:
    """Given the AND, an XOR is smaller as two more gates, but slower."""
    both = network.and_(x, y)
    if small and min(x, y, x ^ y) > TRUE:
        return network.and_(network.or_(x, y), both ^ 1), both
    return network.xor(x, y), both


def compress(network: GateNetwork, columns: list[list[Signal]], *, small: bool) -> Rows:
    """Add the three earliest bits of a column, again and again, from the lowest column up."""
    rows = Rows([], [], FALSE, len(columns))
    carries: list[Signal] = []
    for place, column in enumerate(columns):
        heap = sorted((network.time(it), i, it) for i, it in enumerate([*column, *carries]))
        has_carry_in = place < rows.start and len(heap) % 2 == 1
        carries, is_top = [], place == len(columns) - 1
        for order in range(len(heap), 2 * len(heap)):
            if len(heap) <= 2 + has_carry_in:
                break
            # A half adder evens out the count. It comes first, on the bits that have time.
            takes_three = (len(heap) + has_carry_in) % 2 == 0
            x, y = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
            name, is_small = f"{place}_{len(carries)}", small and not is_top
            total, carry = half_adder(network, x, y, small=is_small)
            if takes_three:
                # With the third bit as first operand, the proof by algebra stays small.
                z = heapq.heappop(heap)[2]
                total, late = half_adder(
                    network, z, network.named(f"h{name}", total), small=is_small
                )
                if is_small:
                    network.named(f"u{name}", carry)
                    network.named(f"v{name}", late)
                carry = network.or_(late, carry)
            heapq.heappush(heap, (network.time(total), order, network.named(f"s{name}", total)))
            carries.append(network.named(f"c{name}", carry))
        carries = [it for it in carries if it != FALSE]
        bits = [it[2] for it in sorted(heap)]
        if len(bits) > 1 and place < rows.start:
            rows = rows._replace(start=place, carry=bits.pop() if has_carry_in else FALSE)
        rows.x.append(bits.pop() if bits else FALSE)
        rows.y.append(bits.pop() if bits else FALSE)
    return rows
