"""Who uses each node, so that a replacement is credited with only the logic that would die."""

from collections import Counter
from collections.abc import Sequence

from xopt.analysis.cost import CostModel
from xopt.ir.node import Node, postorder


class Ledger:
    """A snapshot of a design. A replaced node stays in it, as a free wire to its replacement."""

    def __init__(self, roots: Sequence[Node], model: CostModel) -> None:
        self.model = model
        self.nodes = postorder(roots)
        self.uses = Counter(operand for node in self.nodes for operand in node.operands)
        self.uses.update(roots)
        self._wires: dict[Node, Node] = {}

    def growth(self, old: Node, new: Node) -> float:
        """Return the change in area if `new` replaced `old`."""
        change = self._count([new], +1) + self._count(old.operands, -1) - self.model.area(old)
        self._count(old.operands, +1)
        self._count([new], -1)
        return change

    def replace(self, old: Node, new: Node) -> None:
        self._count([new], +1)
        self._count(old.operands, -1)
        self._wires[old] = new

    def _count(self, nodes: Sequence[Node], step: int) -> float:
        """Add or remove a use of each node. Return the area that came alive, less what died."""
        area, pending = 0.0, list(nodes)
        while pending:
            node = pending.pop()
            self.uses[node] += step
            if self.uses[node] == (step > 0):
                if node in self._wires:
                    pending.append(self._wires[node])
                else:
                    area += self.model.area(node)
                    pending += node.operands
        return area * step
