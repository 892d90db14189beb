"""A sum of words, products and bits, built as one heap and one adder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from xopt.gates import adders
from xopt.gates.heap import Heap, Rows, compress
from xopt.gates.network import FALSE, TRUE, GateNetwork, Word
from xopt.gates.prefix import Plan
from xopt.ir.node import Node
from xopt.mapping.carries import best_plan, quick_plan
from xopt.mapping.draft import Demands, Draft
from xopt.mapping.terms import Factor, Reading, SelectedSum, Term

_FEWEST_BOOTH_ROWS = 6


class Style(NamedTuple):
    booth: bool = False
    small: bool = False
    merged: bool = True


class Sum:
    def __init__(self, root: Node, reading: Reading) -> None:
        self.root, self.reading = root, reading
        self.roots = [root]
        self.products = [it for it in _words(reading.terms) if len(it.factors) == 2]

    @property
    def operands(self) -> list[Node]:
        return _operands(self.reading.terms)

    @property
    def kind(self) -> str:
        is_alone = len(self.reading.entered) == 1
        return f"{self.root.op if is_alone else 'sum'}{self.root.width}"

    def drafts(self, demands: Demands) -> Iterator[Draft]:
        sizes = (min(it.node.width for it in term.factors) for term in self.products)
        may_recode = any(it >= _FEWEST_BOOTH_ROWS for it in sizes)
        is_heap = bool(self.products) or len(self.reading.terms) > 2
        recoded, small, merged = (False, True)[: 1 + may_recode], (False, True), (True, False)
        seen = []
        for style in product(recoded, small[: 1 + is_heap], merged[: 2 - is_heap]):
            draft, rows = self._compressed(demands, Style(*style))
            if (rows, draft.network.inputs) not in seen:
                seen.append((rows, [*draft.network.inputs]))
                yield self._added(draft, rows, self._plan(draft, rows))

    def plain(self, demands: Demands) -> Draft:
        draft, rows = self._compressed(demands, Style())
        width = len(adders.operands(rows)[0])
        return self._added(draft, rows, adders.plain_plan(width, range(1, width)))

    def quick(self, demands: Demands) -> Draft:
        draft, rows = self._compressed(demands, Style())
        x, y = adders.operands(rows)
        return self._added(draft, rows, quick_plan(draft.network, (x, y), range(1, len(x))))

    def _compressed(self, demands: Demands, style: Style) -> tuple[Draft, Rows]:
        draft = Draft(demands)
        draft.opened += self.reading.entered
        return draft, _rows(draft, self.reading.terms, self.root.width, style)

    def _plan(self, draft: Draft, rows: Rows) -> Plan:
        demands, operands = draft.demands, adders.operands(rows)
        below = rows.carry != FALSE
        required = demands.required[self.root][rows.start :]
        last = draft.network.delays["xor"]
        due = {i: time - last for i, time in enumerate(required, below) if i}

        def trial(network: GateNetwork, x: Word, y: Word, plan: Plan) -> float:
            own = Rows([*x[below:]], [*y[below:]], x[0] if below else FALSE, 0)
            bits = adders.total(network, own, adders.chain(network, x, y, plan), small=True)
            return demands.judge(network, bits, required)

        return best_plan(demands, draft.network, operands, due, trial) if due else {}

    def _added(self, draft: Draft, rows: Rows, plan: Plan) -> Draft:
        draft.rows = rows
        draft.chains.append(chain := adders.chain(draft.network, *adders.operands(rows), plan))
        draft.results[self.root] = adders.total(draft.network, rows, chain, small=True)
        return draft


def _words(terms: Sequence[Term | SelectedSum]) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Term):
            yield term
        else:
            yield from (it for arm in term.arms for it in _words(arm))


def _operands(terms: Sequence[Term | SelectedSum]) -> list[Node]:
    found: list[Node] = []
    for term in terms:
        if isinstance(term, Term):
            found += [it.node for it in term.factors]
        else:
            found += [term.selector, *(it for arm in term.arms for it in _operands(arm))]
    return found


def _rows(draft: Draft, terms: Sequence[Term | SelectedSum], width: int, style: Style) -> Rows:
    network = draft.network
    heap = Heap(network, width)
    for term in terms:
        if isinstance(term, SelectedSum):
            # Each arm stays as its two rows, so one adder after the select serves both.
            (selector,) = draft.bits(term.selector)
            off, on = (_rows(draft, arm, width, style) for arm in term.arms)
            for pair in (off.x, on.x), (off.y, on.y):
                heap.add(
                    [network.mux(selector, *it) for it in zip(*pair, strict=True)], term.weight
                )
            for rows, chosen in (off, selector ^ 1), (on, selector):
                heap.add([network.and_(chosen, rows.carry)], term.weight << rows.start)
        elif len(term.factors) == 1:
            ((node, signed),) = term.factors
            heap.add(draft.bits(node), term.weight, signed=signed)
        else:
            _add_product(heap, [_trimmed(draft, it) for it in term.factors], term.weight, style)
    return compress(network, heap.columns(merged=style.merged), small=style.small)


class _Operand(NamedTuple):
    bits: Word
    signed: bool
    shift: int


def _trimmed(draft: Draft, factor: Factor) -> _Operand:
    """Leave out zeros at either end, and copies of the sign."""
    bits, signed = list(draft.bits(factor.node)), factor.signed
    while signed and len(bits) > 1 and bits[-1] == bits[-2]:
        bits.pop()
    while bits and bits[-1] == FALSE:
        signed = bool(bits.pop())
    shift = next((i for i, bit in enumerate(bits) if bit != FALSE), 0)
    return _Operand(bits[shift:], signed, shift)


def _add_product(heap: Heap, operands: list[_Operand], weight: int, style: Style) -> None:
    y, x = sorted(operands, key=lambda it: sum(bit > TRUE for bit in it.bits))
    rows, shift = sum(bit > TRUE for bit in y.bits), x.shift + y.shift
    if not rows:
        heap.add(x.bits, weight * bounds(y.bits, y.signed)[0] << shift, signed=x.signed)
        return
    is_recoded = style.booth and rows >= _FEWEST_BOOTH_ROWS and x != y
    add = heap.add_booth if is_recoded else heap.add_product
    add(x.bits, y.bits, weight << shift, (x.signed, y.signed))


def bounds(bits: Word, signed: bool) -> tuple[int, int]:
    """Return the least and the greatest value of a word."""
    weights: Counter[int] = Counter()
    for i, bit in enumerate(bits):
        weight = -1 << i if signed and i == len(bits) - 1 else 1 << i
        weights[FALSE] += weight * (bit & 1)
        weights[bit >> 1] += (bit > TRUE) * (-weight if bit & 1 else weight)
    fixed = weights.pop(FALSE, 0)
    low, high = (fixed + sum(pick(it, 0) for it in weights.values()) for pick in (min, max))
    return low, high
