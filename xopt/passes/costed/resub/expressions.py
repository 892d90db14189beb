"""Finds small expressions that take given values, from the top op down.

If a term is 1 wherever the target is, then the target is `term & rest`, and the rest is free
wherever the term is 0. Each such step leaves an easier problem of the same kind.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.rewriting.forms import resize

Values = Callable[[Node], Lanes]
_BRANCHES = 2
"""How many ways of taking off the top op are followed, of each kind."""
_MOST_COMPARED = 6


class Terms:
    """What an expression of one width can be made of: words, their wiring and their tests."""

    def __init__(self, width: int, words: Sequence[Node], values: Values) -> None:
        self.width, self.ones = width, np.uint64(mask(width))
        plain = [*_fitted(words, width), *(_tests(words) if width == 1 else ())]
        self.nodes = plain + [~it for it in plain]
        table = np.array([values(it) for it in plain], np.uint64)
        self.table = np.concatenate([table, table ^ self.ones])
        self.selectors = [(it, values(it) != 0) for it in words if it.width == 1 < width]

    def search(self, target: Lanes, care: Lanes, ops: int) -> Iterator[Node]:
        """Yield expressions that equal the target on the bits of `care`, with at most `ops` ops."""
        high, low = (int(np.bitwise_or.reduce(it & care)) for it in (target, ~target))
        if not high & low:
            yield b.literal(high, self.width)
            return
        wrong = (self.table ^ target) & care
        if len(matches := np.flatnonzero(~wrong.any(1))) or not ops:
            yield from (self.nodes[it] for it in matches[: 2 * _BRANCHES])
            return
        for rest, rest_care, join in self._steps(target, care, wrong):
            yield from map(join, islice(self.search(rest, rest_care, ops - 1), _BRANCHES))
        yield from islice(self._arithmetic(target, care), _BRANCHES)

    def _steps(
        self, target: Lanes, care: Lanes, wrong: Lanes
    ) -> Iterator[tuple[Lanes, Lanes, Callable[[Node], Node]]]:
        for op, fixed, open_ in ("and", target, self.table), ("or", ~target, ~self.table):
            fits = np.flatnonzero(~(wrong & fixed).any(1))
            left = np.bitwise_count(open_[fits] & care).sum(1)
            for _, i in sorted(zip(left, fits, strict=True))[:_BRANCHES]:
                if (open_[i] & care != care).any():
                    yield target, care & open_[i], _joining(op, self.nodes[i])
        found = 0
        for selector, is_on in self.selectors:
            for on, lanes in enumerate((~is_on, is_on)):
                fits = np.flatnonzero(~wrong[:, lanes].any(1))
                if len(fits) and care[lanes].any() and (found := found + 1) <= _BRANCHES:
                    yield target, care * ~lanes, _choosing(selector, on, self.nodes[fits[0]])

    def _arithmetic(self, target: Lanes, care: Lanes) -> Iterator[Node]:
        """These ops rule out no term, so all pairs are tried: first on a few samples."""
        few = np.flatnonzero(care)[:12]
        ops = {"xor": np.bitwise_xor} | (
            {"add": np.add, "sub": np.subtract} if self.width > 1 else {}
        )
        half, sample = len(self.nodes) // 2, self.table[:, few]
        for op, apply in ops.items():
            wrong = (apply(sample[:half, None], sample) ^ target[few]) & care[few]
            for i, j in np.argwhere(~wrong.any(2))[:50]:
                if not ((apply(self.table[i], self.table[j]) ^ target) & care).any():
                    yield Node(op, [self.nodes[i], self.nodes[j]])


def _joining(op: str, term: Node) -> Callable[[Node], Node]:
    return lambda rest: Node(op, [term, rest])


def _choosing(selector: Node, on: int, term: Node) -> Callable[[Node], Node]:
    return lambda rest: b.sel(selector, [rest, term] if on else [term, rest])


def _fitted(words: Sequence[Node], width: int) -> Iterator[Node]:
    yield b.literal(1, width)
    for word in words:
        yield resize(word, width)
        if word.width > width:
            yield word[-width:]
        elif word.width < width:
            yield b.sign_ext(word, width)


def _tests(words: Sequence[Node]) -> Iterator[Node]:
    wide = [it for it in words if it.width > 1][: 2 * _MOST_COMPARED]
    for word in wide:
        yield from (b.or_reduce(word), b.and_reduce(word))
    pairs = (it for it in combinations(wide, 2) if it[0].width == it[1].width)
    for x, y in islice(pairs, _MOST_COMPARED):
        yield from (b.eq(x, y), b.ult(x, y), b.ult(y, x), b.slt(x, y), b.slt(y, x))
