"""Builds one unit that does the work of any of several ops."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.rewriting.forms import resize, spread

Picker = Callable[[Sequence[Node]], Node]
"""Takes one value for each op, and returns that of the op in use."""
Units = Iterator[list[Node]]
"""For each way to build the unit, the result that it gives for each op."""
KINDS = {
    **dict.fromkeys(("add", "sub", "neg", "ult", "slt"), "adder"),
    **dict.fromkeys(("shll", "shrl", "shra", "dynamic_bit_slice"), "shifter"),
    **dict.fromkeys(("umul", "smul"), "multiplier"),
    **{op: op for op in ("udiv", "sdiv", "umod", "smod")},
}
_ZERO, _ONE = b.literal(0, 1), b.literal(1, 1)


def build_units(nodes: Sequence[Node], mux: Picker) -> Units:
    return _BUILDERS.get(KINDS[nodes[0].op], _same_op)(nodes, mux)


def _resizer(width: int) -> Callable[..., Node]:
    """Return a `resize` that gives equal results as one node, so that `pick` sees them equal."""
    made: dict[tuple[Node, bool], Node] = {}
    return lambda x, signed=False: made.setdefault((x, signed), resize(x, width, signed=signed))


def _swaps(pairs: Sequence[Sequence[Node]], commutes: Sequence[bool]) -> list[bool]:
    """Return which pairs of operands to commute, so that they line up with the others."""
    placed = [pair for pair, free in zip(pairs, commutes, strict=True) if not free]

    def fit(order: Sequence[Node]) -> tuple[int, int]:
        same = sum(any(_core(it[k]) is _core(order[k]) for it in placed) for k in (0, 1))
        return same, order[0].width

    swaps = []
    for pair, free in zip(pairs, commutes, strict=True):
        swaps.append(free and fit(pair[::-1]) > fit(pair))
        placed.append(pair[::-1] if swaps[-1] else pair)
    return swaps


def _core(node: Node) -> Node:
    """Look through an extension."""
    extends = node.op == "concat" and len(node.operands) == 2 and node.operands[0].value == 0
    return node.operands[-1] if extends or node.op == "sign_ext" else node


class _Addition(NamedTuple):
    """An op as the sum of two words, each perhaps inverted, and a carry."""

    words: tuple[Node, ...]
    inverted: tuple[Node, ...]
    carry: Node
    has_carry_column: bool = False

    @staticmethod
    def of(node: Node) -> "_Addition":
        if node.op != "add":
            return _Addition((_ZERO, *node.operands)[-2:], (_ZERO, _ONE), _ONE)
        if all(it.op == "concat" and it.operands[-1].width == 1 for it in node.operands):
            one, carry = sorted(
                (it.operands[-1] for it in node.operands), key=lambda it: not it.value
            )
            if one.value == 1:
                uppers = (it.operands[:-1] for it in node.operands)
                words = tuple(b.concat(*it) if it[1:] else it[0] for it in uppers)
                return _Addition(words, (_ZERO, _ZERO), carry, has_carry_column=True)
        return _Addition(node.operands, (_ZERO, _ZERO), _ZERO)

    def swapped(self) -> "_Addition":
        return self._replace(words=self.words[::-1], inverted=self.inverted[::-1])


def _adder(nodes: Sequence[Node], mux: Picker) -> Units:
    """To line up y - x with x - y takes a second row of XORs, and saves two rows of selects."""
    additions = [_Addition.of(node) for node in nodes]
    pairs = [it.words for it in additions]
    plain = _swaps(pairs, [node.op == "add" for node in nodes])
    lead = next((node for node in nodes if node.op not in ("add", "neg")), None)
    free = _swaps(pairs, [node is not lead for node in nodes])
    for swaps in [plain] if free == plain else [plain, free]:
        lined = [it.swapped() if swap else it for it, swap in zip(additions, swaps, strict=True)]
        yield _add(nodes, lined, mux)


def _add(nodes: Sequence[Node], additions: Sequence[_Addition], mux: Picker) -> list[Node]:
    signs = [node.op == "slt" for node in nodes]
    width = max(
        max(word.width for word in it.words) + (node.op in ("ult", "slt"))
        for node, it in zip(nodes, additions, strict=True)
    )

    def column(side: int) -> Node:
        """Pick the operands' common low bits apart from their extensions, which are cheap."""
        values = list(zip([it.words[side] for it in additions], signs, strict=True))
        low = max(_core(it).width for it, _ in values)
        fit = _resizer(low)
        cores = [_core(it) if _core(it).width == low else fit(it, sign) for it, sign in values]
        tops = [resize(it, width, signed=sign)[low:] for it, sign in values]
        return b.concat(mux(tops), mux(cores))

    x, y = column(0), column(1)
    flips = [mux([it.inverted[side] for it in additions]) for side in (0, 1)]
    carry = mux([it.carry for it in additions])
    if flips == [_ZERO, _ONE] and carry is _ONE:
        total = x - y
    else:
        x, y = x ^ spread(flips[0], width), y ^ spread(flips[1], width)
        total = x + y + resize(carry, width)

    def result(node: Node, addition: _Addition) -> Node:
        if addition.has_carry_column:
            return b.concat(total[: node.width - 1], ~addition.carry)
        return total[-1] if node.op in ("ult", "slt") else total[: node.width]

    return list(map(result, nodes, additions))


def _shifter(nodes: Sequence[Node], mux: Picker) -> Units:
    """A left shift is a right shift between two reversals."""
    width = max(node.operands[0].width for node in nodes)
    fit = _resizer(width)
    amount = _resizer(max(node.operands[1].width for node in nodes))
    by = mux([amount(node.operands[1]) for node in nodes])
    if all(node.op == "shll" for node in nodes):
        moved = b.shll(mux([fit(node.operands[0]) for node in nodes]), by)
        yield [moved[: node.width] for node in nodes]
        return
    data = [b.reverse(it.operands[0]) if it.op == "shll" else it.operands[0] for it in nodes]
    x = mux(
        [
            fit(it, node.op == "shra" and it.width < width)
            for it, node in zip(data, nodes, strict=True)
        ]
    )
    fill = mux([node.operands[0][-1] if node.op == "shra" else _ZERO for node in nodes])
    moved = b.shrl(x, by) if fill is _ZERO else b.shra(b.concat(fill, x), by)
    yield [b.reverse(moved[: it.width]) if it.op == "shll" else moved[: it.width] for it in nodes]


def _multiplier(nodes: Sequence[Node], mux: Picker) -> Units:
    signed = any(node.op == "smul" for node in nodes)
    operands = []
    swaps = _swaps([node.operands for node in nodes], [True] * len(nodes))
    lined = [
        it.operands[::-1] if swap else it.operands for it, swap in zip(nodes, swaps, strict=True)
    ]
    for column in zip(*lined, strict=True):
        pairs = list(zip(column, nodes, strict=True))
        fit = _resizer(max(x.width + (signed and node.op == "umul") for x, node in pairs))
        operands.append(mux([fit(x, node.op == "smul") for x, node in pairs]))
    product = (b.smul if signed else b.umul)(
        operands[0], operands[1], max(it.width for it in nodes)
    )
    yield [product[: node.width] for node in nodes]


def _same_op(nodes: Sequence[Node], mux: Picker) -> Units:
    columns = zip(*[node.operands for node in nodes], strict=True)
    yield [nodes[0].copy(tuple(map(mux, columns)))] * len(nodes)


_BUILDERS = {"adder": _adder, "shifter": _shifter, "multiplier": _multiplier}
