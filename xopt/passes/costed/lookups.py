"""Logic that depends on a few bits alone is made anew from its truth table.

    before:  y = x ^ 254 in GF(256)           z = digit < 5 ? digit : digit + 3
    after:   y = table[x]                     z = a few gates, which may ignore digits above 9

Deep logic becomes a table. Tables, decoders and narrow arithmetic become minimized gates.
"""

from collections.abc import Mapping, Sequence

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
from xopt.passes.shapes import operands_of
from xopt.rewriting.forms import is_bits, parts_of
from xopt.rewriting.step import Step

Signals = tuple[Node, ...]
EVALUABLE = PURE - {"gate", "umulp", "smulp"}
_LEAST_NODES = 8
_PLAIN = WIRING | {"literal", "not", "and", "or", "xor", "eq", "or_reduce", "and_reduce", "sel"}
"""Synthesis makes as much of these as a truth table would."""
_WIDEST_SAMPLED, _MOST_MISSED = 5, 6
_TABLE_DOUBT, _GATE_DOUBT = 0.3, 0.5
"""Synthesis makes narrow logic far smaller than its price, so a gain must exceed this share."""


class TruthTables:
    """Gives a node's value for each value of the signals side by side."""

    def __init__(self, signals: Signals) -> None:
        self.signals, self.index = signals, b.concat(*signals)
        every = np.arange(1 << self.index.width, dtype=np.uint64)
        fields = {it: every >> at & mask(it.width) for at, it in parts_of(self.index)}
        self._values = lanes.Columns(fields, len(every))

    def __call__(self, node: Node) -> list[int]:
        return list(self._values[node].tolist())


def value_at(node: Node, given: Mapping[Node, int]) -> int:
    """Inputs that are not given are 0."""
    inputs = {it: lanes.to_lanes([value], it.width) for it, value in given.items()}
    return int(lanes.Columns(inputs, 1, lambda it: lanes.broadcast(0, it.width, 1))[node][0])


def precompute(search: Search) -> None:
    """Deep logic that depends on at most 8 bits becomes a table."""
    for widest in (8, 6, 4):
        for signals, exits in _groups(search.priced, widest).items():
            tables = TruthTables(signals)
            # Logic that several results share goes only as one table, or if all become tables.
            joint = (_last_shared(signals, exits), exits) if len(exits) > 1 else ()
            if not any(_look_up(search, tables, it) for it in joint):
                for node in exits:
                    _look_up(search, tables, [node])


def _look_up(search: Search, tables: TruthTables, nodes: Sequence[Node]) -> bool:
    steps = []
    for node in nodes:
        if len(cone := postorder([node], tables.signals)) >= _LEAST_NODES:
            table = b.literal(tables(node), array_of(node.type, 1 << tables.index.width))
            steps.append(Step("lookup", node, b.array_index(table, tables.index), cone))
    return _is_far_better(search, steps, _TABLE_DOUBT) and search.take(steps)


def _last_shared(signals: Signals, exits: Sequence[Node]) -> list[Node]:
    """Return the nodes at which the ways to several results part."""
    seen: set[Node] = set()
    shared: dict[Node, None] = {}
    for cone in (postorder([it], signals) for it in exits):
        shared |= dict.fromkeys(it for it in cone if it in seen)
        seen.update(cone)
    inner = operands_of(shared)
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
            _minimize(search, TruthTables(signals), exits)


def _minimize(search: Search, tables: TruthTables, exits: Sequence[Node]) -> None:
    index, known, samples = tables.index, search.known, search.samples
    seen = everything = mask(1 << index.width)
    if index.width <= _WIDEST_SAMPLED and samples.patience["minimize"] > 0:
        seen = sum(1 << it for it in set(samples(index).tolist()))
    known.reset()
    option = _minimized(search, tables, exits, seen)
    # A proof that the other values never occur is worth its time only if that would pay.
    if not _is_far_better(search, option, _GATE_DOUBT):
        return
    if seen != everything and (possible := _possible(search, index, seen)) != seen:
        option = _minimized(search, tables, exits, possible)
    if _is_far_better(search, option, _GATE_DOUBT):
        search.take([known.step("minimize", it.old, it.new, it.opened) for it in option])


def _is_far_better(search: Search, option: Option, doubt: float) -> bool:
    """`doubt` applies to what it replaces, except for tables."""
    priced, margin = search.priced, 0.0
    for node in dict.fromkeys(it for step in option for it in step.opened):
        margin += (_TABLE_DOUBT if node.op == "array_index" else doubt) * priced.model.cost(node)[0]
    return search.price(option) * priced.area < -margin


def _possible(search: Search, index: Node, seen: int) -> int:
    """Grow a mask of values until it is proved to hold each one that occurs."""
    everything = mask(1 << index.width)
    for _ in range(_MOST_MISSED):
        is_seen = b.dynamic_bit_slice(b.literal(seen, 1 << index.width), index, 1)
        if verdict := search.known.learns(is_seen, NEARBY):
            return seen
        missed = value_at(index, {it: value.bits for it, value in verdict.counterexample.items()})
        if (more := seen | 1 << missed) in (seen, everything):
            break
        seen = more
    search.samples.patience["minimize"] -= 1
    return everything


def _minimized(search: Search, tables: TruthTables, exits: Sequence[Node], care: int) -> Option:
    signals, index = tables.signals, tables.index
    minimizer = Minimizer([index[i] for i in range(index.width)], care)
    try:
        words = [minimizer.word(tables(it), it.width) for it in exits]
    except TooLargeError:
        return ()
    model = search.priced.model
    gates = sum(it.op in ("and", "or", "xor") for it in postorder(words, signals))
    if gates * model.price("gate")[0] > sum(model.cost(it)[0] for it in postorder(exits, signals)):
        return ()  # a full pricing takes longer
    return [
        Step("minimize", node, new, postorder([node], signals))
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
