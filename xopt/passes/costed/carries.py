"""How an adder carries: in a ripple where there is time, by a tree of selects where there is none.

Left alone, synthesis builds something in between. An FPGA has carry chains, which these would hide.
"""

import heapq
from collections.abc import Callable, Sequence

from xopt.analysis.ledger import Ledger
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.sums.adders import butterflies
from xopt.passes.forms import resize, shifted, zero_like
from xopt.passes.search import Option, Search
from xopt.rewriting.step import Step

_SUMS = ("add", "sub")
_NARROWEST, _WIDEST = 6, 128
_MOST_ROWS = 40
_CRITICAL = 0.005
"""The least share of the critical paths for which speed is worth trying."""


def choose_carries(search: Search) -> None:
    ledger = search.ledger
    if search.target != "asic" or ledger.objective == "balanced":
        return
    is_fast = ledger.objective == "delay"
    small_already = butterflies(ledger.nodes)
    for node in ledger.walk():
        if ledger.criticality(node) < _CRITICAL if is_fast else node in small_already:
            continue
        if node.op in _SUMS and _NARROWEST <= node.width <= _WIDEST and not _is_row(ledger, node):
            search.take_best([_rebuilt(ledger, node, _select_adder if is_fast else _ripple_adder)])
        elif is_fast and node.op in ("ult", "slt"):
            x, y = node.operands
            if y.op != "literal" and 2 < x.width <= _WIDEST:
                search.take_best([[Step("comparator", node, _select_comparator(node))]])


def _is_row(ledger: Ledger, node: Node) -> bool:
    """Whether synthesis merges the node into the adder that uses it."""
    users = ledger.users[node]
    return node.op in _SUMS and ledger.uses[node] == len(users) == 1 and users[0].op in _SUMS


def _rebuilt(ledger: Ledger, node: Node, adder: Callable[[Node, Node, Node], Node]) -> Option:
    """Compress the whole sum to two words and a carry, and add those."""
    links: list[Node] = []
    rows, ones = [], 0
    pending = [(node, False)]
    while pending:
        each, negative = pending.pop()
        if each is node or (_is_row(ledger, each) and len(links) < _MOST_ROWS):
            links.append(each)
            x, y = each.operands
            pending += [(y, negative != (each.op == "sub")), (x, negative)]
        else:
            rows.append(~each if negative else each)
            ones += negative
    rows += [b.flat_literal(ones, node.type)] * (ones > 0)
    bits = [it for it in rows if it.value == 1 or _is_extended_bit(it)]
    carry = rows.pop(rows.index(bits[-1])) if bits and len(rows) > 2 else zero_like(node)
    x, y = _compress(ledger, rows)
    total = x + y + resize(carry[0], node.width)
    return [
        Step("carry_save", node, total, [*links, carry]),
        Step("adder", total, adder(x, y, carry[0]), opaque={x, y}),
    ]


def _is_extended_bit(node: Node) -> bool:
    parts = node.operands if node.op == "concat" else ()
    return len(parts) == 2 and parts[0].value == 0 and parts[1].width == 1


def _compress(ledger: Ledger, rows: Sequence[Node]) -> tuple[Node, Node]:
    """Add the three earliest rows without carrying, again and again."""
    heap = sorted((ledger.arrival(row), i, row) for i, row in enumerate(rows))
    while len(heap) > 2:
        (_, i, x), (_, j, y), (_, _, z) = (heapq.heappop(heap) for _ in range(3))
        half, first = _half_adder(ledger, x, y)
        total, second = _half_adder(ledger, half, z)
        for order, row in ((i, total), (j, shifted((first | second)[:-1], 1))):
            heapq.heappush(heap, (ledger.arrival(row), order, row))
    return heap[0][2], heap[1][2]


def _half_adder(ledger: Ledger, x: Node, y: Node) -> tuple[Node, Node]:
    """Given the AND, an XOR is smaller as two more gates, but slower."""
    both = x & y
    return x ^ y if ledger.objective == "delay" else (x | y) & ~both, both


def _ripple_adder(x: Node, y: Node, carry: Node) -> Node:
    chunks = []
    for at in range(0, x.width, 2):
        width = min(2, x.width - at) + 1
        total = resize(x[at : at + 2], width) + resize(y[at : at + 2], width) + resize(carry, width)
        carry = total[-1]
        chunks.append(total[:-1])
    return b.concat(*chunks[::-1])


def _select_adder(x: Node, y: Node, carry: Node) -> Node:
    unless, given = b.concat((x & y)[:-1], carry), b.concat((x | y)[:-1], carry)
    return x ^ y ^ _carries(unless, given)[0]


def _carries(unless: Node, given: Node) -> tuple[Node, Node]:
    """Turn each column's carry, without and with one into it, into that with one into them all."""
    if unless.width == 1:
        return unless, given
    half = 1 << (unless.width - 1).bit_length() - 1
    lows, highs = _carries(unless[:half], given[:half]), _carries(unless[half:], given[half:])
    first, second = (b.concat(b.sel(low[-1], highs), low) for low in lows)
    return first, second


def _select_comparator(node: Node) -> Node:
    """The highest half in which the operands differ decides."""
    x, y = node.operands
    differs = x ^ y

    def compare(low: int, high: int) -> tuple[Node, Node]:
        if high - low == 1:
            smaller, larger = (y, x) if node.op == "slt" and high == x.width else (x, y)
            return differs[low], larger[low] if low else larger[0] & ~smaller[0]
        middle = low + (1 << (high - low - 1).bit_length() - 1)
        (any_low, by_low), (any_high, by_high) = compare(low, middle), compare(middle, high)
        return any_low | any_high, b.sel(any_high, [by_low, by_high])

    return compare(0, x.width)[1]
