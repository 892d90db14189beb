"""Muxes that all depend on one narrow signal become a single choice on that signal.

    before:  y = i == 0 ? a : (i + 1 == 3 ? b : c)
    after:   y = case (i) a, c, b, c

Such choices share their two-way muxes, so reads at `i`, `i + 1` and `i + 2` become one rotator.
"""

from collections.abc import Container, Sequence

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.storage import memories
from xopt.ir.types import Type
from xopt.passes.costed.lookups import EVALUABLE, TruthTables
from xopt.passes.search import Search
from xopt.passes.shapes import reads_ram
from xopt.rewriting.forms import is_bits, sel_of
from xopt.rewriting.step import Step

_WIDEST = 5
_STEERED = ("sel", "priority_sel", "array_index")


def tabulate(search: Search) -> None:
    priced, reader = search.priced, _Reader()
    steered = (it for it in priced.nodes if it.op in _STEERED)
    if not any(len(it.operands) > 3 or it.op == "array_index" or _is_nested(it) for it in steered):
        return
    rams = memories(priced.nodes)
    for node in priced.nodes:
        reader.read(node, rams)
    groups: dict[Node, list[Node]] = {}
    for node, (signal, _) in reader.picks.items():
        if search.is_exit(node, reader.picks):
            groups.setdefault(signal, []).append(node)
    for signal, nodes in groups.items():
        order = range(signal.width)
        trees = (
            [reader.step(it, _tree(signal, reader.picks[it][1], bits)) for it in nodes]
            for bits in (order, order[::-1])
        )
        choice = search.take_best(trees)
        for node in nodes if not (choice and choice.taken) else ():
            search.take_best([[reader.step(node, sel_of(signal, reader.picks[node][1]))]])


def _is_nested(select: Node) -> bool:
    return any(arm.op in _STEERED for arm in select.operands[1:])


def _tree(signal: Node, leaves: Sequence[Node], bits: Sequence[int], base: int = 0) -> Node:
    if not bits:
        return leaves[base]
    return b.sel(
        signal[bits[0]], [_tree(signal, leaves, bits[1:], base | on << bits[0]) for on in (0, 1)]
    )


class _Reader:
    def __init__(self) -> None:
        self.signals: dict[Node, Node] = {}
        """For a function of one narrow signal, that signal."""
        self.picks: dict[Node, tuple[Node, list[Node]]] = {}
        """For a select that such a function steers: the signal, and what each value picks."""
        self.below: dict[Node, Sequence[Node]] = {}
        self._tables: dict[Node, TruthTables] = {}

    def read(self, node: Node, rams: Container[Type]) -> None:
        variables = [it for it in node.operands if it.op != "literal"]
        signals = {self.signals.get(it) for it in variables}
        if node.op in EVALUABLE and len(signals) == 1 and (signal := signals.pop()):
            self.signals[node], self.below[node] = signal, variables
            if node.op in _STEERED and is_bits(node):
                self.picks[node] = signal, [b.literal(it, node.width) for it in self._results(node)]
            return
        if node.op in _STEERED and not node.type.has_token and not reads_ram(node, rams):
            self._read_picks(node)
        is_narrow = is_bits(node) and 1 < node.width <= _WIDEST and node.op != "literal"
        if is_narrow and node not in self.picks:
            self.signals[node] = node
            self._tables[node] = TruthTables((node,))

    def _results(self, node: Node) -> list[int]:
        """Return the node's value at each value of its signal."""
        return self._tables[self.signals[node]](node)

    def _read_picks(self, node: Node) -> None:
        control = node.operands[node.op == "array_index"]
        if control not in self.signals:
            return
        signal, settings = self.signals[control], self._results(control)
        if node.op == "array_index":
            last = len(node.operands[0].type.elements) - 1
            picks = [b.array_index(node.operands[0], min(it, last)) for it in settings]
            self.picks[node], self.below[node] = (signal, picks), [control]
            return
        arms = node.operands[1:]
        steered = [arm for arm in arms if arm in self.picks and self.picks[arm][0] is signal]
        taken = [
            arms[min(it, len(arms) - 1) if node.op == "sel" else (it & -it).bit_length() - 1]
            for it in settings
        ]
        picks = [self.picks[arm][1][i] if arm in steered else arm for i, arm in enumerate(taken)]
        self.picks[node], self.below[node] = (signal, picks), [control, *steered]

    def step(self, node: Node, new: Node) -> Step:
        cone = postorder([node], (), lambda it: self.below.get(it, ()))
        return Step("table", node, new, [it for it in cone if it in self.below])
