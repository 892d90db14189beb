"""Selects that one narrow signal steers, rebuilt as a table of what each of its values picks.

Two-way selects on single bits of the signal are shared between tables that overlap, so lookups at
neighbouring offsets become one shifter.
"""

from collections.abc import Sequence

from xopt.interp import scalar
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.passes.forms import choose, is_bits
from xopt.passes.search import Search
from xopt.proof.kernel import Step

_WIDEST = 5
_STEERED = ("sel", "priority_sel", "array_index")


def tabulate(search: Search) -> None:
    ledger, reader = search.ledger, _Reader()
    for node in ledger.nodes:
        reader.read(node)
    groups: dict[Node, list[Node]] = {}
    for node, (signal, _) in reader.picks.items():
        if node in ledger.roots or any(user not in reader.picks for user in ledger.users[node]):
            groups.setdefault(signal, []).append(node)
    for signal, nodes in groups.items():
        order = range(signal.width)
        trees = (
            [reader.step(it, _tree(signal, reader.picks[it][1], bits)) for it in nodes]
            for bits in (order, order[::-1])
        )
        choice = search.take_best(trees)
        for node in nodes if not (choice and choice.taken) else ():
            search.take_best([[reader.step(node, choose(signal, reader.picks[node][1]))]])


def _tree(signal: Node, leaves: Sequence[Node], bits: Sequence[int], base: int = 0) -> Node:
    if not bits:
        return leaves[base]
    return b.sel(
        signal[bits[0]], [_tree(signal, leaves, bits[1:], base | on << bits[0]) for on in (0, 1)]
    )


class _Reader:
    def __init__(self) -> None:
        self.values: dict[Node, tuple[Node, list[int]]] = {}
        """For a function of one narrow signal: that signal, and the result at each value."""
        self.picks: dict[Node, tuple[Node, list[Node]]] = {}
        self.opened: dict[Node, list[Node]] = {}

    def read(self, node: Node) -> None:
        variables = [it for it in node.operands if it.op != "literal"]
        if (
            node.op in PURE
            and node.op != "gate"
            and variables
            and all(it in self.values for it in variables)
        ):
            signal = self.values[variables[0]][0]
            if all(self.values[it][0] is signal for it in variables) and not node.op.endswith(
                "mulp"
            ):
                columns = [self._column(it, signal) for it in node.operands]
                self.values[node] = (
                    signal,
                    [scalar.evaluate(node, row) for row in zip(*columns, strict=True)],
                )
                self._open(node, variables)
                if node.op in _STEERED and is_bits(node):
                    self.picks[node] = (
                        signal,
                        [b.literal(it, node.width) for it in self.values[node][1]],
                    )
                return
        if node.op in _STEERED and not node.type.has_token:
            self._read_picks(node)
        if (
            is_bits(node)
            and 1 < node.width <= _WIDEST
            and node.op != "literal"
            and node not in self.picks
        ):
            self.values[node] = node, list(range(1 << node.width))

    def _column(self, node: Node, signal: Node) -> list[int]:
        return (
            [node.attrs[0]] * (1 << signal.width) if node.op == "literal" else self.values[node][1]
        )

    def _open(self, node: Node, below: Sequence[Node]) -> None:
        self.opened[node] = list(
            dict.fromkeys([node, *(n for it in below for n in self.opened.get(it, ()))])
        )

    def _read_picks(self, node: Node) -> None:
        control = node.operands[node.op == "array_index"]
        if control not in self.values:
            return
        signal, settings = self.values[control]
        if node.op == "array_index":
            self.picks[node] = (
                signal,
                [
                    b.array_index(
                        node.operands[0], min(it, len(node.operands[0].type.elements) - 1)
                    )
                    for it in settings
                ],
            )
            self._open(node, [control])
            return
        arms = node.operands[1:]
        steered = [arm for arm in arms if arm in self.picks and self.picks[arm][0] is signal]
        taken = [
            arms[min(it, len(arms) - 1) if node.op == "sel" else (it & -it).bit_length() - 1]
            for it in settings
        ]
        self.picks[node] = (
            signal,
            [self.picks[arm][1][i] if arm in steered else arm for i, arm in enumerate(taken)],
        )
        self._open(node, [control, *steered])

    def step(self, node: Node, new: Node) -> Step:
        return Step("table", node, new, self.opened[node])
