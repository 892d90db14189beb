"""What a schedule must respect: dataflow, delays, and the distances between certain nodes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xopt.analysis.cost import CostModel
from xopt.analysis.transfer import Analysis
from xopt.codegen.foreign import declared_delay
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import EFFECTS, PURE
from xopt.ir.order import IO
from xopt.ir.package import Entity, Function, callee
from xopt.ir.storage import roots_of

TECHNOLOGIES = {"asap7": ("asic", 22), "sky130": ("asic", 50), "ice40": ("fpga", 1300)}
"""The cost model behind each delay model, and the picoseconds in one of its logic levels."""


class Gap(NamedTuple):
    """`late` is at least this many stages after `early`. The number may be negative."""

    early: Node
    late: Node
    stages: int


class Problem:
    """Constants are in no stage. What only asserts and traces need takes no time and no area.

    `ahead` is what `overtakings` says of a proc.
    """

    def __init__(self, entity: Entity, model: str, ahead: Sequence[tuple[int, int]] = ()) -> None:
        self.entity, self.model, self.ahead = entity, model, ahead
        transfers = [node for node in entity.nodes if node.op in IO]
        self.order = [Gap(transfers[i], transfers[j], 0) for i, j in ahead]
        """What keeps rings from deadlock."""
        roots, first, last = roots_of(entity), list[Node](), list[Node]()
        if isinstance(entity, Function):
            first, last = [*entity.params], [*entity.effects, b.identity(entity.result)]
            roots = last
        self.first, self.last = first, last
        """A function's parameters are in the first stage, its effects and result in the last."""
        self.operands: dict[Node, list[Node]] = {}
        pinned = {*first, *last}
        for node in postorder([*first, *roots]):
            operands = [it for it in dict.fromkeys(node.operands) if it in self.operands]
            if operands or node.op not in PURE or node in pinned:
                self.operands[node] = operands
        self.nodes = list(self.operands)
        self.users: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        self.readers: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        """The users that are synthesized, and so need registers to reach them."""
        built = set(postorder([it for it in roots if it.op not in EFFECTS], (), _built_operands))
        for node, operands in self.operands.items():
            for operand in operands:
                self.users[operand].append(node)
                if node in built and node.op not in EFFECTS:
                    self.readers[operand].append(node)
        self.delay = dict.fromkeys(self.nodes, 0) | _delays(
            [*filter(built.__contains__, self.nodes)], model
        )
        self.loops = list(self._loops())
        """Pairs of a node that takes something, and the one that hands it to the next run."""

    def gaps(self, throughput: int) -> list[Gap]:
        """`throughput` is the most cycles between activations, or 0 for any number."""
        gaps = [*self.order, *(Gap(start, end, 0) for start, end in self.loops)]
        gaps += [Gap(end, start, 1 - throughput) for start, end in self.loops if throughput]
        for (op, _), nodes in self._groups().items():
            for one, other in pairwise(nodes):
                gaps += [Gap(one, other, 0)] + [Gap(other, one, 0)] * (op not in IO)
        for node in (it for it in self.nodes if it.op == "min_delay"):
            gaps += [Gap(operand, node, node.attrs[0]) for operand in self.operands[node]]
        return gaps

    def _groups(self) -> dict[tuple[str, str], list[Node]]:
        groups: dict[tuple[str, str], list[Node]] = {}
        for node in self.entity.nodes:
            if node.op in (*IO, "state_read", "next_value"):
                groups.setdefault((node.op, node.attrs[node.op in IO]), []).append(node)
        return groups

    def _loops(self) -> Iterator[tuple[Node, Node]]:
        groups = self._groups()
        for (op, name), nodes in groups.items():
            if op in IO and len(nodes) > 1:
                yield nodes[0], nodes[-1]
            elif op == "state_read" and ("next_value", name) in groups:
                yield nodes[0], groups["next_value", name][0]


def _built_operands(node: Node) -> Sequence[Node]:
    return node.operands[:1] if node.op in EFFECTS else node.operands


def _delays(nodes: Sequence[Node], model: str) -> dict[Node, int]:
    target, picoseconds = TECHNOLOGIES.get(model, ("asic", 0))
    costs = CostModel(Analysis(), target)

    def delay(node: Node) -> int:
        if model == "unit":
            return node.op not in ("param", "state_read", "next_value", "identity")
        if node.op == "invoke" and (declared := declared_delay(callee(node))) is not None:
            return declared
        return round(costs.cost(node)[1] * picoseconds)

    return {node: delay(node) for node in nodes}
