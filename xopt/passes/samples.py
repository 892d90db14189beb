"""Values that the nodes take on seeded stimulus. They suggest what to try to prove, no more."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from random import Random

import numpy as np

from xopt.interp import lanes
from xopt.interp.lanes import Lanes
from xopt.interp.stimulus import Stimulus
from xopt.ir import scalar
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.ir.values import Value, mask
from xopt.rewriting.forms import fixed_offset

COUNT = 256


class Samples:
    def __init__(self, nodes: Sequence[Node], patience: int) -> None:
        self.patience: dict[str, int] = defaultdict(lambda: patience)
        """How many more wrong guesses each pass may make, before it stops trusting the samples."""
        self.examined: set[Node] = set()
        """The nodes for which resubstitution has made its guesses."""
        self.tabulated: set[tuple[Node, ...]] = set()
        """The inputs and outputs of the logic that `minimize` has tried."""
        self._stimulus, self._random = Stimulus(nodes, seed=0), Random(0)
        self._replaced = cycle(range(COUNT))
        inputs = [node for node in nodes if node.op not in PURE]
        rows = self._stimulus.rows([node.type for node in inputs], COUNT)
        columns = {node: [row[i] for row in rows] for i, node in enumerate(inputs)}
        self._aim(nodes, columns)
        given = {it: lanes.to_lanes(column, it.width) for it, column in columns.items()}
        self._values = lanes.Columns(given, COUNT, self._draw)

    def _aim(self, nodes: Sequence[Node], columns: dict[Node, list[int]]) -> None:
        """Random inputs seldom come near the literals that their fields are compared with."""
        tests: dict[tuple[Node, int], list[tuple[int, int, bool]]] = {}
        for node in nodes:
            if node.op in ("eq", "ult") and (k := node.operands[1].value) is not None:
                source, at = _field(x := node.operands[0])
                if source in columns and x.width > 4:
                    tests.setdefault((source, at + x.width), []).append(
                        (x.width, k, node.op == "ult")
                    )
        for (source, end), choices in tests.items():
            column = columns[source]
            for lane in self._random.sample(range(COUNT), COUNT // 2):
                width, k, is_bound = self._random.choice(choices)
                value = k - (is_bound and self._random.random() < 0.6) & mask(width)
                column[lane] = column[lane] & ~(mask(width) << end - width) | value << end - width

    def __call__(self, node: Node) -> Lanes:
        return self._values[node]

    def _draw(self, node: Node) -> Lanes:
        rows = self._stimulus.rows([node.type], COUNT)
        return lanes.to_lanes((row[0] for row in rows), node.width)

    def learn(self, counterexample: Mapping[Node, Value]) -> bool:
        """Make it one of the samples, if it is in terms of the design's inputs alone."""
        if not counterexample or any(it.op in PURE for it in counterexample):
            return False
        lane, values = next(self._replaced), self._values
        # Operands come first. Only one lane changes, and numpy gains nothing on one.
        for node, column in values.items():
            if node in counterexample:
                column[lane] = counterexample[node].bits
            elif node.op in PURE and node.operands and node.width:
                column[lane] = scalar.evaluate(
                    node, [int(values[it][lane]) for it in node.operands]
                )
        return True

    def signature(self, node: Node) -> object:
        values = self(node)
        return node.type, values.tobytes() if node.width <= 64 else tuple(values.tolist())

    def bits_seen(self, node: Node, where: Lanes | None = None) -> tuple[int, int]:
        """Return the masks of the bits that were ever 1, and of those that always were."""
        values = self(node) if where is None else self(node)[where != 0]
        return int(np.bitwise_or.reduce(values)), int(np.bitwise_and.reduce(values))

    def is_flat(self, node: Node) -> bool:
        ever, always = self.bits_seen(node)
        return ever == always


def _field(node: Node) -> tuple[Node, int]:
    """Return the node of which this one is a fixed part, and the position of its lowest bit."""
    at = 0
    while (offset := fixed_offset(node)) is not None:
        node, at = node.operands[0], at + offset
    return node, at
