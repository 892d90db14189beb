"""Deep logic that depends on one narrow signal alone, replaced by a table of its results."""

from xopt.interp import lanes
from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import array_of
from xopt.passes.forms import is_bits
from xopt.passes.search import Search
from xopt.rewriting.step import Step

_WIDEST = 8
EVALUABLE = PURE - {"gate", "umulp", "smulp"}
_LEAST_NODES = 8


def precompute(search: Search) -> None:
    ledger = search.ledger
    signal_of: dict[Node, Node] = {}
    for node in ledger.nodes:
        signals = {signal_of.get(it) for it in node.operands if it.op != "literal"}
        if node.op in EVALUABLE and len(signals) == 1 and (signal := signals.pop()):
            signal_of[node] = signal
        elif is_bits(node) and 1 < node.width <= _WIDEST and node.op != "literal":
            signal_of[node] = node
    for node in (it for it in ledger.walk() if it in signal_of):
        signal, users = signal_of[node], ledger.users[node]
        is_exit = not users or any(signal_of.get(user) is not signal for user in users)
        if is_exit and node is not signal and is_bits(node):
            cone = postorder([node], [signal])
            if len(cone) >= _LEAST_NODES:
                table = b.literal(_results(signal, cone), array_of(node.type, 1 << signal.width))
                search.take_best([[Step("lookup", node, b.array_index(table, signal), cone)]])


def _results(signal: Node, cone: list[Node]) -> list[int]:
    count = 1 << signal.width
    values: dict[Node, Lanes] = {signal: lanes.to_lanes(range(count), signal.width)}
    for node in cone:
        values[node] = lanes.evaluate(node, [values[it] for it in node.operands], count)
    return list(values[cone[-1]].tolist())
