"""How an adder carries: in a ripple where there is time, by a prefix tree where there is none.

Left alone, synthesis builds something in between. An FPGA has carry chains, which these would hide.
"""

import heapq
from collections.abc import Iterator, Sequence

from xopt.analysis.ledger import Ledger
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.forms import resize, shifted, spread
from xopt.passes.search import Option, Search
from xopt.proof.kernel import Step

_SUMS = ("add", "sub")
_NARROWEST, _WIDEST = 6, 128
_MOST_ROWS = 40


def choose_carries(search: Search) -> None:
    ledger = search.ledger
    if search.target != "asic" or ledger.objective == "balanced":
        return
    for node in ledger.walk():
        if node.op in _SUMS and _NARROWEST <= node.width <= _WIDEST:
            search.take_best(_slow(ledger, node) if ledger.weight < 1 else _fast(ledger, node))


def _is_row(ledger: Ledger, node: Node) -> bool:
    """Whether synthesis merges the node into the adder that uses it."""
    users = ledger.users[node]
    return node.op in _SUMS and ledger.uses[node] == len(users) == 1 and users[0].op in _SUMS


def _slow(ledger: Ledger, node: Node) -> Iterator[Option]:
    x, y = node.operands
    if any(_is_row(ledger, it) for it in (node, x, y)):
        return  # a carry-save row is as small already
    carry, chunks = b.literal(node.op == "sub", 1), []
    y = ~y if node.op == "sub" else y
    for at in range(0, node.width, 2):
        width = min(2, node.width - at)
        total = resize(x[at : at + 2], width + 1) + resize(y[at : at + 2], width + 1)
        total += resize(carry, width + 1)
        carry = total[-1]
        chunks.append(total[:-1])
    yield [Step("ripple", node, b.concat(*chunks[::-1]))]


def _fast(ledger: Ledger, node: Node) -> Iterator[Option]:
    if _is_row(ledger, node) or ledger.criticality(node) < 0.005:
        return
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
    bits = [it for it in rows if ledger.model.facts(it).high == 1]
    carry = bits[-1] if bits and len(rows) > 2 else b.literal(0, node.width)
    x, y = _compress(ledger, [it for it in rows if it is not carry])
    total = x + y + resize(carry[0], node.width)
    premises = [b.ult(carry, 2)] if carry.op != "literal" else []
    yield [
        Step("carry_save", node, total, links, premises),
        Step("prefix_adder", total, _prefix_adder(x, y, carry[0]), opaque={x, y}),
    ]


def _compress(ledger: Ledger, rows: Sequence[Node]) -> tuple[Node, Node]:
    """Add the three earliest rows without carrying, again and again."""
    heap = sorted((ledger.arrival(row), i, row) for i, row in enumerate(rows))
    while len(heap) > 2:
        (_, i, x), (_, j, y), (_, _, z) = (heapq.heappop(heap) for _ in range(3))
        half = x ^ y
        for order, row in ((i, half ^ z), (j, shifted((x & y | half & z)[:-1], 1))):
            heapq.heappush(heap, (ledger.arrival(row), order, row))
    return heap[0][2], heap[1][2]


def _prefix_adder(x: Node, y: Node, carry: Node) -> Node:
    return x ^ y ^ _carries(b.concat((x & y)[:-1], carry), shifted((x | y)[:-1], 1))[0]


def _carries(generate: Node, propagate: Node) -> tuple[Node, Node]:
    """Sklansky's tree: return whether the columns up to each make a carry, and pass one on."""
    if generate.width == 1:
        return generate, propagate
    half = 1 << (generate.width - 1).bit_length() - 1
    low_made, low_passed = _carries(generate[:half], propagate[:half])
    made, passed = _carries(generate[half:], propagate[half:])
    made |= passed & spread(low_made[-1], made.width)
    passed &= spread(low_passed[-1], made.width)
    return b.concat(made, low_made), b.concat(passed, low_passed)
