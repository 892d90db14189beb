"""Deep logic that depends on a few bits alone, replaced by a table of its results."""

from xopt.analysis.ledger import Ledger
from xopt.interp import lanes
from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import array_of
from xopt.ir.values import mask
from xopt.passes.search import Search
from xopt.rewriting.forms import is_bits
from xopt.rewriting.step import Step

Signals = tuple[Node, ...]
_WIDEST = (8, 6, 4)
EVALUABLE = PURE - {"gate", "umulp", "smulp"}
_LEAST_NODES = 8


def precompute(search: Search) -> None:
    for widest in _WIDEST:
        for signals, exits in _groups(search.ledger, widest).items():
            cones = {it: postorder([it], signals) for it in exits if search.ledger.is_live(it)}
            deep = [it for it, cone in cones.items() if len(cone) >= _LEAST_NODES]
            steps = [_lookup(it, signals, cones[it]) for it in deep]
            # Logic that several results share goes only if all of them become tables.
            if len(steps) > 1 and search.pays(steps) and search.take(steps):
                continue
            for step in steps:
                search.take_best([[step]])


def _groups(ledger: Ledger, widest: int) -> dict[Signals, list[Node]]:
    """Return the last nodes that depend on no more bits than this, by the signals of those bits."""
    signals_of: dict[Node, Signals] = {}
    for node in ledger.nodes:
        variables = [it for it in node.operands if it.op != "literal"]
        signals = dict.fromkeys(it for each in variables for it in signals_of.get(each, [each]))
        is_known = node.op in EVALUABLE and variables and all(it in signals_of for it in variables)
        if is_known and sum(it.width for it in signals) <= widest:
            signals_of[node] = tuple(sorted(signals, key=ledger.position.__getitem__))
        elif is_bits(node) and 0 < node.width <= widest and node.op != "literal":
            signals_of[node] = (node,)
    groups: dict[Signals, list[Node]] = {}
    for node, own in signals_of.items():
        users = ledger.users[node]
        is_last = not users or any(signals_of.get(it, (it,)) == (it,) for it in users)
        if is_last and node not in own and is_bits(node):
            groups.setdefault(own, []).append(node)
    return groups


def _lookup(node: Node, signals: Signals, cone: list[Node]) -> Step:
    index = b.concat(*signals)
    table = b.literal(_results(signals, cone), array_of(node.type, 1 << index.width))
    return Step("lookup", node, b.array_index(table, index), cone)


def _results(signals: Signals, cone: list[Node]) -> list[int]:
    count, below = 1 << sum(it.width for it in signals), 0
    values: dict[Node, Lanes] = {}
    for signal in reversed(signals):
        fields = (it >> below & mask(signal.width) for it in range(count))
        values[signal], below = lanes.to_lanes(fields, signal.width), below + signal.width
    return list(lanes.Columns(values, count)[cone[-1]].tolist())
