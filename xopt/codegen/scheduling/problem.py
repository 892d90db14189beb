"""What a schedule must respect: dataflow, delays, and the distances between certain nodes."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from xopt.codegen.scheduling.ties import Tie
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.ops import EFFECTS, PURE
from xopt.ir.order import IO
from xopt.ir.storage import roots_of
from xopt.mapping.forms import Form
from xopt.timing.library import Library
from xopt.timing.sketch import Sketch, built_operands
from xopt.timing.words import Delays, node_delays

UNTIMED = ("param", "state_read", "next_value", "identity")
"""What takes no time even in the `unit` model."""
UNTIMED_IN_XLS = ("param", "state_read", "next_value", "after_all", "min_delay")
_UNRELATED = -(10**9)


class Gap(NamedTuple):
    """`late` is at least this many stages after `early`. The number may be negative."""

    early: Node
    late: Node
    stages: int


class Problem:
    """Constants are in no stage. What only asserts and traces need takes no time and no area.

    `ahead` is what `overtakings` says of a proc, and `ties` are the distances that are asked for.
    With `unit`, each op but the `untimed` takes a picosecond.
    """

    def __init__(
        self,
        form: Form,
        library: Library,
        ahead: Sequence[tuple[int, int]] = (),
        ties: Sequence[Tie] = (),
        *,
        unit: bool = False,
        untimed: Container[str] = UNTIMED,
    ) -> None:
        self.form, self.library = form, library
        self.entity = entity = form.entity
        transfers = [node for node in entity.nodes if node.op in IO]
        self.order = [Gap(transfers[i], transfers[j], 0) for i, j in ahead]
        """What keeps rings from deadlock."""
        self.ties = [Gap(transfers[i], transfers[j], stages) for i, j, stages in ties]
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
        built = set(postorder([it for it in roots if it.op not in EFFECTS], (), built_operands))
        for node, operands in self.operands.items():
            for operand in operands:
                self.users[operand].append(node)
                if node in built and node.op not in EFFECTS:
                    self.readers[operand].append(node)
        sketch = Sketch(entity, library)
        timed = {} if unit else node_delays(sketch)
        self.delay: dict[Node, int] = {}
        """The time that a node takes at the start of a stage."""
        self.after: dict[Node, dict[Node, int]] = {}
        """For each of its operands, how much later than that the node is ready, in one stage."""
        for node, operands in self.operands.items():
            steps = int(unit and node in built and node.op not in untimed)
            alone, after = timed.get(node) or Delays(steps, dict.fromkeys(operands, steps))
            self.delay[node] = alone
            self.after[node] = {it: after.get(it, _UNRELATED) for it in operands}
        self.longest = max(self.arrivals(dict.fromkeys(self.nodes, 0)).values(), default=0)
        self.bits = {it: it.width if unit else sketch.stored_bits(it) for it in self.nodes}
        """The flip-flops that synthesis keeps of a register for each node."""
        self.free = sketch.fabric.registers if sketch.fabric else {}
        """How many of a node's registers cost nothing, since a DSP block has them."""
        self.logic_area = sketch.timing.area
        self.loops = list(self._loops())
        """Pairs of a node that takes something, and the one that hands it to the next run."""

    def arrivals(self, stage: Mapping[Node, int]) -> dict[Node, int]:
        """Return when each node is ready, counted from the start of its stage."""
        ready: dict[Node, int] = {}
        for node, after in self.after.items():
            same = (ready[it] + delay for it, delay in after.items() if stage[it] == stage[node])
            ready[node] = max([self.delay[node], *same])
        return ready

    def crossings(self, stage: Mapping[Node, int], node: Node) -> range:
        """Return the stages that hand the node on to the next."""
        return range(stage[node], max(map(stage.__getitem__, self.readers[node]), default=0))

    def area(self, stage: Mapping[Node, int]) -> float:
        flops = sum(
            bits * len(self.crossings(stage, it)[self.free.get(it, 0) :])
            for it, bits in self.bits.items()
        )
        return self.logic_area + flops * self.library.prices["flop"].area

    def gaps(self, throughput: int) -> list[Gap]:
        """`throughput` is the most cycles between activations, or 0 for any number."""
        gaps = [*self.order, *self.ties, *(Gap(start, end, 0) for start, end in self.loops)]
        gaps += [Gap(end, start, 1 - throughput) for start, end in self.loops if throughput]
        for (op, _), nodes in self._groups().items():
            for one, other in pairwise(nodes):
                gaps += [Gap(one, other, 0)] + [Gap(other, one, 0)] * (op not in IO)
        for node in (it for it in self.nodes if it.op == "min_delay"):
            gaps += [Gap(operand, node, node.delay) for operand in self.operands[node]]
        return gaps

    def _groups(self) -> dict[tuple[str, str], list[Node]]:
        groups: dict[tuple[str, str], list[Node]] = {}
        for node in self.entity.nodes:
            if node.op in (*IO, "state_read", "next_value"):
                groups.setdefault((node.op, node.name), []).append(node)
        return groups

    def _loops(self) -> Iterator[tuple[Node, Node]]:
        groups = self._groups()
        for (op, name), nodes in groups.items():
            if op in IO and len(nodes) > 1:
                yield nodes[0], nodes[-1]
            elif op == "state_read" and ("next_value", name) in groups:
                yield nodes[0], groups["next_value", name][0]
