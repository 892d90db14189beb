"""Values of nodes on many inputs at once. They suggest equalities and refute them, no more."""

from collections.abc import Sequence

import numpy as np

from xopt.interp import lanes
from xopt.ir.node import Node


class SampledValues:
    """Each row has a value for each of `inputs`, which may be any nodes that cut the graph."""

    def __init__(self, inputs: Sequence[Node], rows: Sequence[Sequence[int]]) -> None:
        self.count = len(rows)
        given = {
            node: lanes.to_lanes((row[i] for row in rows), node.width)
            for i, node in enumerate(inputs)
        }
        self.values = lanes.Columns(given, self.count)
        self._signatures: dict[Node, list[int]] = {}

    def first_difference(self, left: Node, right: Node) -> int | None:
        """Return the first row on which two nodes differ."""
        rows = np.flatnonzero(self.values[left] != self.values[right])
        return int(rows[0]) if len(rows) else None

    def signatures(self, node: Node) -> list[int]:
        """Return a number for each bit of the node, whose bit `i` is its value on row `i`."""
        if node not in self._signatures:
            values, size = self.values[node], (node.width + 7) // 8
            if node.width > 64:
                data = b"".join(it.to_bytes(size, "little") for it in values.tolist())
            else:
                data, size = values.astype("<u8").tobytes(), 8
            table = np.frombuffer(data, np.uint8).reshape(self.count, size)
            columns = np.unpackbits(table, axis=1, count=node.width, bitorder="little").T
            packed = np.packbits(columns, axis=1, bitorder="little")
            self._signatures[node] = [int.from_bytes(it.tobytes(), "little") for it in packed]
        return self._signatures[node]
