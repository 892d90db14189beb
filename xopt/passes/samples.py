"""Values that the nodes take on seeded stimulus. They suggest what to try to prove, no more."""

from collections.abc import Sequence

import numpy as np

from xopt.interp import lanes
from xopt.interp.lanes import Lanes
from xopt.interp.stimulus import Stimulus
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE

_COUNT = 256


class Samples:
    def __init__(self, nodes: Sequence[Node]) -> None:
        inputs = [node for node in nodes if node.op not in PURE]
        rows = Stimulus(nodes, seed=0).rows([node.type for node in inputs], _COUNT)
        self._values = {
            node: lanes.to_lanes((row[i] for row in rows), node.width)
            for i, node in enumerate(inputs)
        }

    def __call__(self, node: Node) -> Lanes:
        values = self._values
        for each in postorder([node], values):
            values[each] = lanes.evaluate(each, [values[it] for it in each.operands], _COUNT)
        return values[node]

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
