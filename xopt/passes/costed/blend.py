"""Arms that are bitwise functions of the same two words become one programmable gate.

    before:  y = case (op) a & b, a | b, a ^ b
    after:   y[i] = truth[{a[i], b[i]}], where truth = case (op) 4'b1000, 4'b1110, 4'b0110

The mux then picks four bits, and not whole words.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_, xor

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import SELECTS
from xopt.ir.values import mask
from xopt.passes.costed.selects import Leg, any_of, flattenings
from xopt.passes.search import Option, Search
from xopt.proof.obligation import TRUE
from xopt.rewriting.forms import spread

_GATES = {"and": and_, "or": or_, "xor": xor}
_BITWISE = {*_GATES, "not"}
_NARROWEST = 4


def blend_arms(search: Search) -> None:
    for node in search.outputs_first():
        has_gate = node.op in SELECTS and any(arm.op in _GATES for arm in node.operands[1:])
        if has_gate and node.width >= _NARROWEST:
            search.take_best(_options(search, node))


def _options(search: Search, select: Node) -> Iterator[Option]:
    for legs, _ in flattenings(search, select):
        gates = [value for _, value in legs if value.op in _GATES]
        pairs = Counter(words for value in gates if len(words := _words(value)) == 2)
        for x, y in (pair for it, _ in pairs.most_common(1) for pair in (it, it[::-1])):
            tables = [_truth_table(value, x, y) for _, value in legs]
            members = [(leg, it) for leg, it in zip(legs, tables, strict=True) if it is not None]
            if len(members) > 1:
                rows = [[when for (when, _), it in members if it >> row & 1] for row in range(4)]
                new = _gate(x, y, rows)
                if others := [leg for leg, it in zip(legs, tables, strict=True) if it is None]:
                    new |= any_of(others)
                opened = [it for (_, value), _ in members for it in postorder([value], (x, y))]
                yield [search.known.step("blend", select, new, opened)]


def _words(gate: Node) -> tuple[Node, ...]:
    """Return the inputs of a gate, looking through inverters."""
    words = {it.operands[0] if it.op == "not" else it for it in gate.operands}
    return tuple(sorted(words, key=lambda it: it.serial))


def _truth_table(node: Node, x: Node, y: Node, depth: int = 3) -> int | None:
    """Return the node's result for x = i and y = j in bit 2 * i + j, if that is all it reads."""
    if node is x or node is y:
        return 0b1100 if node is x else 0b1010
    if node.value in (0, mask(node.width)):
        return 0b1111 if node.value else 0
    if node.op not in _BITWISE or not depth:
        return None
    tables = [_truth_table(it, x, y, depth - 1) for it in node.operands]
    known = [it for it in tables if it is not None]
    if len(known) < len(tables):
        return None
    return known[0] ^ 0b1111 if node.op == "not" else int(reduce(_GATES[node.op], known))


def _gate(x: Node, y: Node, rows: list[list[Node]]) -> Node:
    """Each row lists the conditions under which that row of the truth table is 1."""

    def half(low: list[Node], high: list[Node]) -> Node:
        off, on = b.or_(~TRUE, *low), b.or_(~TRUE, *high)
        legs: list[Leg] = [(off, ~y), (on, y)]
        return spread(on, x.width) if low == high else any_of(legs)

    return x & half(*rows[2:]) | ~x & half(*rows[:2])
