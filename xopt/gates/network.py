"""A network of one-bit gates.

A signal is an integer: twice the number of its gate, plus one if it is inverted. So `x ^ 1` is
"not x", and inverters cost nothing. Gate 0 is the constant, which makes signal 0 false and 1 true.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf

Signal = int
Word = Sequence[Signal]
"""The lowest bit comes first."""
FALSE, TRUE = 0, 1
LONG_AGO = -1e9
"""When a constant is ready."""


class GateNetwork:
    """Equal gates are made once, and constants are folded. `delays` has one for each kind."""

    def __init__(self, delays: Mapping[str, float]) -> None:
        self.delays = delays
        self.kinds = ["constant"]
        self.inputs: list[tuple[Signal, ...]] = [()]
        self.times = [LONG_AGO]
        """About when each gate is ready. It guides the builders, and ignores fan-out."""
        self.ors: set[int] = set()
        """The AND gates that were asked for as an OR, and so read better as one."""
        self.names: dict[Signal, str] = {}
        self.boxes: dict[int, tuple[float, float]] = {}
        """The area and delay of each gate that stands for a whole piece of hardware."""
        self.drives: dict[int, float] = {}
        """For a box with wires of its own, what driving them takes, however many read it."""
        self._known: dict[str, dict[tuple[Signal, ...], Signal]] = defaultdict(dict)

    def time(self, x: Signal) -> float:
        return self.times[x >> 1]

    def named(self, name: str, x: Signal) -> Signal:
        if self.inputs[x >> 1] and x ^ 1 not in self.names:
            self.names.setdefault(x, name)
        return x

    def input(self, time: float = 0.0) -> Signal:
        return self._add("input", (), time)

    def box(self, inputs: Iterable[Signal], area: float, delay: float) -> Signal:
        inputs = tuple(inputs)
        self.boxes[len(self.kinds)] = area, delay
        return self._add("box", inputs, max(map(self.time, inputs), default=0) + delay)

    def _add(self, kind: str, inputs: tuple[Signal, ...], time: float) -> Signal:
        self.kinds.append(kind)
        self.inputs.append(inputs)
        self.times.append(time)
        return 2 * len(self.kinds) - 2

    def gate(self, kind: str, key: tuple[Signal, ...], inputs: tuple[Signal, ...]) -> Signal:
        """Return the gate as it is. `key` is the same for all orders of the inputs that agree."""
        known = self._known[kind]
        signal = known.get(key)
        if signal is None:
            times, time = self.times, -inf
            for it in inputs:
                if times[it >> 1] > time:
                    time = times[it >> 1]
            # A large design has millions of these, so equal tuples are kept once.
            signal = self._add(kind, key if key == inputs else inputs, time + self.delays[kind])
            known[key] = signal
        return signal

    def and_(self, x: Signal, y: Signal) -> Signal:
        low, high = key = (x, y) if x < y else (y, x)
        if low in (TRUE, high):
            return high
        if low in (FALSE, high ^ 1):
            return FALSE
        return self.gate("and", key, (x, y))

    def or_(self, x: Signal, y: Signal) -> Signal:
        new = len(self.kinds)
        neither = self.and_(x ^ 1, y ^ 1)
        if neither >> 1 == new:
            self.ors.add(new)
        return neither ^ 1

    def xor(self, x: Signal, y: Signal) -> Signal:
        if x <= TRUE or y <= TRUE or x ^ y <= TRUE:
            return x ^ y
        inverted, x, y = (x ^ y) & 1, x & ~1, y & ~1
        return self.gate("xor", (x, y) if x < y else (y, x), (x, y)) ^ inverted

    def mux(self, select: Signal, off: Signal, on: Signal) -> Signal:
        if select & 1:
            select, off, on = select ^ 1, on, off
        if select == FALSE or off == on:
            return off
        if off == on ^ 1:
            return self.xor(select, off)
        if off >> 1 == select >> 1:
            off &= 1
        if on >> 1 == select >> 1:
            on = ~on & 1
        if off <= TRUE:
            return self.or_(select ^ 1, on) if off else self.and_(select, on)
        if on <= TRUE:
            return self.or_(select, off) if on else self.and_(select ^ 1, off)
        return self.gate("mux", (select, off, on), (select, off, on))

    def tree(self, join: Callable[[Signal, Signal], Signal], terms: Word, empty: Signal) -> Signal:
        """Join the two earliest terms, again and again."""
        if len(terms) <= 2:
            return join(*terms) if len(terms) == 2 else terms[0] if terms else empty
        heap = sorted((self.times[it >> 1], i, it) for i, it in enumerate(terms))
        for order in range(len(terms), 2 * len(terms) - 1):
            joined = join(heapq.heappop(heap)[2], heapq.heappop(heap)[2])
            heapq.heappush(heap, (self.times[joined >> 1], order, joined))
        return heap[0][2]

    def all_of(self, terms: Iterable[Signal]) -> Signal:
        return self.tree(self.and_, [*dict.fromkeys(terms)], TRUE)

    def any_of(self, terms: Iterable[Signal]) -> Signal:
        return self.tree(self.or_, [*dict.fromkeys(terms)], FALSE)

    def parity(self, terms: Word) -> Signal:
        return self.tree(self.xor, terms, FALSE)

    def cone(self, outputs: Iterable[Signal]) -> list[int]:
        """Return the gates that these signals depend on, inputs first."""
        seen = {it >> 1 for it in outputs}
        pending = list(seen)
        while pending:
            for signal in self.inputs[pending.pop()]:
                if signal >> 1 not in seen:
                    seen.add(signal >> 1)
                    pending.append(signal >> 1)
        return sorted(seen - {0})

    def copy(self, other: "GateNetwork", outputs: Word, inputs: Mapping[Signal, Signal]) -> Word:
        """Add the logic of another network, with these signals on its inputs."""
        made = {0: FALSE} | {theirs >> 1: ours for theirs, ours in inputs.items()}
        makers: dict[str, Callable[..., Signal]] = {
            "and": self.and_,
            "xor": self.xor,
            "mux": self.mux,
        }
        for gate in other.cone(outputs):
            if gate not in made:
                operands = [made[it >> 1] ^ it & 1 for it in other.inputs[gate]]
                made[gate] = makers[other.kinds[gate]](*operands)
        return [made[it >> 1] ^ it & 1 for it in outputs]


def inverted(word: Word) -> list[Signal]:
    return [it ^ 1 for it in word]


def constant(value: int, width: int) -> list[Signal]:
    return [int(digit) for digit in reversed(f"{value:0{width}b}")][:width]


def resized(word: Word, width: int, *, signed: bool = False) -> list[Signal]:
    return [*word[:width], *[word[-1] if signed and word else FALSE] * (width - len(word))]
