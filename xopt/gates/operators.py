"""Each core op in gates, about as synthesis builds it if it is left alone."""

from collections.abc import Callable, Sequence
from typing import Any

from xopt.gates.adders import plain_carry, plain_sum
from xopt.gates.heap import Heap, compress
from xopt.gates.network import FALSE, TRUE, GateNetwork, Word, inverted, resized

Builder = Callable[..., Word]
"""Takes the network, the width of the result, the op's attributes, and its operands."""


def _sum(net: GateNetwork, width: int, *terms: tuple[Word, int]) -> Word:
    heap = Heap(net, width)
    for word, weight in terms:
        heap.add(word, weight)
    return plain_sum(net, compress(net, heap.columns(merged=False), small=False))


def _product(signed: bool) -> Builder:
    def build(net: GateNetwork, width: int, _: Any, x: Word, y: Word) -> Word:
        heap = Heap(net, width)
        heap.add_product(x, y, 1, (signed, signed))
        return plain_sum(net, compress(net, heap.columns(merged=True), small=False))

    return build


def _difference(net: GateNetwork, x: Word, y: Word) -> Word:
    return _sum(net, len(x) + 1, (x, 1), (y, -1))


def divide(
    net: GateNetwork,
    x: Word,
    y: Word,
    subtract: Callable[[GateNetwork, Word, Word], Word] = _difference,
) -> tuple[Word, Word]:
    """Return the quotient and the rest, by long division. `subtract` has its borrow on top."""
    digits: list[int] = []
    rest: Word = []
    for bit in reversed(x):
        rest = [bit, *rest]
        *difference, borrow = subtract(net, rest, y[: len(rest)])
        digits.append(net.any_of([borrow, *y[len(rest) :]]) ^ 1)
        rest = mux_tree(net, [digits[-1]], [rest, difference])
        rest = rest[: max((i + 1 for i, it in enumerate(y) if it != FALSE), default=0)]
    return digits[::-1], resized(rest, len(x))


def flip_sign(word: Word) -> Word:
    """Signed words are in the same order as these are unsigned."""
    return [*word[:-1], word[-1] ^ 1]


def _order(op: str) -> Builder:
    def build(net: GateNetwork, width: int, _: Any, *words: Word) -> Word:
        x, y = map(flip_sign, words) if op[0] == "s" else words
        x, y = (y, x) if op[1:] in ("gt", "le") else (x, y)
        return [plain_carry(net, inverted(x), y) ^ (op[2] == "e")]

    return build


def mux_tree(net: GateNetwork, selector: Word, arms: Sequence[Word]) -> Word:
    """Return `arms[selector]`, or the last arm for a larger selector."""
    for bit in selector:
        last = arms[-1]
        arms = [
            [net.mux(bit, *pair) for pair in zip(off, on, strict=True)]
            for off, on in zip(arms[::2], [*arms[1::2], last], strict=False)
        ] + [last] * (len(arms) % 2 == 0)
    return arms[0]


def _shift(op: str) -> Builder:
    def build(net: GateNetwork, width: int, _: Any, x: Word, by: Word) -> Word:
        x, fill = x[::-1] if op == "shll" else x, x[-1] if op == "shra" else FALSE
        used = (width - 1).bit_length()
        for i, bit in enumerate([*by[:used], net.any_of(by[used:])]):
            stride = min(1 << i, width) if i < min(used, len(by)) else width
            moved = [*x[stride:], *[fill] * stride]
            if bit != FALSE:
                x = (
                    moved
                    if bit == TRUE
                    else [net.mux(bit, *it) for it in zip(x, moved, strict=True)]
                )
        return x[::-1] if op == "shll" else x

    return build


def _columns(join: Callable[[GateNetwork, Word], int]) -> Builder:
    return lambda net, n, _, *xs: [join(net, it) for it in zip(*xs, strict=True)]


def _differs(net: GateNetwork, x: Word, y: Word) -> int:
    return net.any_of([net.xor(*pair) for pair in zip(x, y, strict=True)])


OPERATORS: dict[str, Builder] = {
    "identity": lambda net, n, _, x: x,
    "bit_slice": lambda net, n, attrs, x: x[attrs[0] : attrs[0] + n],
    "concat": lambda net, n, _, *xs: [bit for x in reversed(xs) for bit in x],
    "zero_ext": lambda net, n, _, x: resized(x, n),
    "sign_ext": lambda net, n, _, x: resized(x, n, signed=True),
    "reverse": lambda net, n, _, x: x[::-1],
    "not": lambda net, n, _, x: inverted(x),
    "and": _columns(GateNetwork.all_of),
    "or": _columns(GateNetwork.any_of),
    "xor": _columns(GateNetwork.parity),
    "and_reduce": lambda net, n, _, x: [net.all_of(x)],
    "or_reduce": lambda net, n, _, x: [net.any_of(x)],
    "xor_reduce": lambda net, n, _, x: [net.parity(x)],
    "neg": lambda net, n, _, x: _sum(net, n, (x, -1)),
    "add": lambda net, n, _, x, y: _sum(net, n, (x, 1), (y, 1)),
    "sub": lambda net, n, _, x, y: _sum(net, n, (x, 1), (y, -1)),
    "umul": _product(signed=False),
    "smul": _product(signed=True),
    "udiv": lambda net, n, _, x, y: divide(net, x, y)[0],
    "umod": lambda net, n, _, x, y: divide(net, x, y)[1],
    "eq": lambda net, n, _, x, y: [_differs(net, x, y) ^ TRUE],
    "ne": lambda net, n, _, x, y: [_differs(net, x, y)],
    **{sign + it: _order(sign + it) for sign in "us" for it in ("lt", "le", "gt", "ge")},
    **{it: _shift(it) for it in ("shll", "shrl", "shra")},
    "sel": lambda net, n, _, selector, *arms: mux_tree(net, selector, arms),
}
