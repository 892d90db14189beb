"""Logic that depends on a few bits alone is made anew from its truth table.

    before:  y = x ^ 254 in GF(256)           z = digit < 5 ? digit : digit + 3
    after:   y = table[x]                     z = a few gates, which may ignore digits above 9

Deep logic becomes a table. Tables, decoders and narrow arithmetic become minimized gates.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from xopt.analysis.priced import PricedDesign
from xopt.gates.covers import Minimizer, TooLargeError
from xopt.interp import lanes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.ir.types import array_of
from xopt.ir.values import mask
from xopt.passes.query import NEARBY
from xopt.passes.search import Option, Search
from xopt.rewriting.forms import is_bits
from xopt.rewriting.step import Step

Signals = tuple[Node, ...]
EVALUABLE = PURE - {"gate", "umulp", "smulp"}
_LEAST_NODES = 8
_PLAIN = WIRING | {"literal", "not", "and", "or", "xor", "eq", "or_reduce", "and_reduce", "sel"}
"""Synthesis makes as much of these as a truth table would."""
_WIDEST_SAMPLED, _MOST_MISSED = 5, 6


def precompute(search: Search) -> None:
    """Deep logic that depends on at most 8 bits becomes a table."""
    for widest in (8, 6, 4):
        for signals, exits in _groups(search.priced, widest).items():
            if not any(_take_if_far_better(search, it) for it in _joint(signals, exits)):
                for step in _lookups(signals, exits):
                    _take_if_far_better(search, [step])


def _joint(signals: Signals, exits: Sequence[Node]) -> Iterator[Option]:
    """Logic that several results share goes only as one table, or if all of them become tables."""
    if len(exits) > 1:
        yield from (_lookups(signals, it) for it in (_last_shared(signals, exits), exits))


def _lookups(signals: Signals, nodes: Sequence[Node]) -> Option:
    index, steps = b.concat(*signals), []
    for node in nodes:
        if len(cone := postorder([node], signals)) >= _LEAST_NODES:
            table = b.literal(results(signals, node), array_of(node.type, 1 << index.width))
            steps.append(Step("lookup", node, b.array_index(table, index), cone))
    return steps


def _last_shared(signals: Signals, exits: Sequence[Node]) -> list[Node]:
    """Return the nodes at which the ways to several results part."""
    seen: set[Node] = set()
    shared: dict[Node, None] = {}
    for cone in (postorder([it], signals) for it in exits):
        shared |= dict.fromkeys(it for it in cone if it in seen)
        seen.update(cone)
    inner = {it for node in shared for it in node.operands}
    return [it for it in shared if it not in inner and is_bits(it)]


def minimize(search: Search) -> None:
    """Tables, decoders and arithmetic on at most 8 bits become minimized gates."""
    priced, tried = search.priced, search.samples.tabulated
    for widest in (4, 6, 8):
        for signals, exits in _groups(priced, widest).items():
            is_plain = all(it.op in _PLAIN for it in postorder(exits, signals))
            if is_plain or (*signals, *exits) in tried or not all(map(priced.is_live, exits)):
                continue
            tried.add((*signals, *exits))
            index, known = b.concat(*signals), search.known
            care = everything = mask(1 << index.width)
            if index.width <= _WIDEST_SAMPLED and search.samples.patience["minimize"] > 0:
                care = sum(1 << int(it) for it in np.unique(search.samples(index)))
            known.reset()
            # A proof that the other values never occur is worth its time only if that would pay.
            if _is_far_better(search, option := _minimized(search, signals, exits, care)):
                if care != everything:
                    option = _minimized(search, signals, exits, _possible(search, index, care))
                _take_if_far_better(search, option)


def _is_far_better(search: Search, option: Option) -> bool:
    """Synthesis makes narrow logic far smaller than its price, so a small gain is none."""
    priced, margin = search.priced, 0.0
    for node, rule in {it: step.rule for step in option for it in step.opened}.items():
        is_arithmetic = rule == "minimize" and node.op != "array_index"
        margin += (0.5 if is_arithmetic else 0.3) * priced.model.cost(node)[0]
    return search.price(option) * priced.area < -margin


def _take_if_far_better(search: Search, option: Option) -> bool:
    return _is_far_better(search, option) and search.take(option)


def _possible(search: Search, index: Node, seen: int) -> int:
    """Grow a mask of values until it is proved to hold each one that occurs."""
    everything = mask(1 << index.width)
    for _ in range(_MOST_MISSED):
        is_seen = b.dynamic_bit_slice(b.literal(seen, 1 << index.width), index, 1)
        if verdict := search.known.learns(is_seen, NEARBY):
            return seen
        given = {it: lanes.to_lanes([v.bits], it.width) for it, v in verdict.counterexample.items()}
        missed = lanes.Columns(given, 1, lambda it: lanes.broadcast(0, it.width, 1))[index]
        if (more := seen | 1 << int(missed[0])) in (seen, everything):
            break
        seen = more
    search.samples.patience["minimize"] -= 1
    return everything


def _minimized(search: Search, signals: Signals, exits: Sequence[Node], care: int) -> Option:
    index = b.concat(*signals)
    minimizer = Minimizer([index[i] for i in range(index.width)], care)
    try:
        words = [minimizer.word(results(signals, it), it.width) for it in exits]
    except TooLargeError:
        return ()
    model = search.priced.model
    gates = sum(it.op in ("and", "or", "xor") for it in postorder(words, signals))
    if gates * model.price("gate")[0] > sum(model.cost(it)[0] for it in postorder(exits, signals)):
        return ()  # a full pricing takes longer
    return [
        search.known.step("minimize", node, new, postorder([node], signals))
        for node, new in zip(exits, words, strict=True)
    ]


def signals_by_node(priced: PricedDesign, widest: int) -> dict[Node, Signals]:
    """Return the signals of each node that depends on no more bits than this."""
    signals_of: dict[Node, Signals] = {}
    for node in priced.nodes:
        variables = [it for it in node.operands if it.op != "literal"]
        signals = dict.fromkeys(it for each in variables for it in signals_of.get(each, [each]))
        is_known = node.op in EVALUABLE and variables and all(it in signals_of for it in variables)
        if is_known and sum(it.width for it in signals) <= widest:
            signals_of[node] = tuple(sorted(signals, key=priced.position.__getitem__))
        elif is_bits(node) and 0 < node.width <= widest and node.op != "literal":
            signals_of[node] = (node,)
    return signals_of


def _groups(priced: PricedDesign, widest: int) -> dict[Signals, list[Node]]:
    """Return the last nodes that depend on so few bits, by the signals of those bits."""
    signals_of = signals_by_node(priced, widest)
    groups: dict[Signals, list[Node]] = {}
    for node, own in signals_of.items():
        users = priced.users[node]
        is_last = not users or any(signals_of.get(it, (it,)) == (it,) for it in users)
        if is_last and node not in own and is_bits(node) and priced.is_live(node):
            groups.setdefault(own, []).append(node)
    return groups


def results(signals: Signals, node: Node) -> list[int]:
    """Return the node's value for each value of the signals side by side."""
    count, below = 1 << sum(it.width for it in signals), 0
    values = {}
    for signal in reversed(signals):
        fields = (it >> below & mask(signal.width) for it in range(count))
        values[signal], below = lanes.to_lanes(fields, signal.width), below + signal.width
    return list(lanes.Columns(values, count)[node].tolist())
