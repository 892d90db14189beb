"""A design's area and delay, and what replacing some of its nodes would do to them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import exp, log

from xopt.analysis.cost import Arrival, CostModel
from xopt.ir.node import Node, postorder

OBJECTIVES = {"balanced": 0.4, "area": 0.002, "delay": 4.0}
"""What is minimized is area times delay to this power."""
_RISK = 0.04
"""Growth in a kind of op is marked up by this share: synthesis often finds small gains itself."""
_SOFTNESS = 0.06
"""Paths within about this share of the longest count as critical too."""


class PricedDesign:
    """A snapshot of a design. A replaced node stays in it, as a free wire to its replacement."""

    counts_gates = False

    def __init__(
        self, roots: Sequence[Node], model: CostModel, objective: str, weight: float | None = None
    ) -> None:
        self.roots = roots
        self.model = model
        self.objective = objective
        self.weight = OBJECTIVES[objective] if weight is None else weight
        self.nodes = postorder(roots)
        self.uses = Counter([operand for node in self.nodes for operand in node.operands])
        self.uses.update(roots)
        self.timings: dict[Node, Arrival] = {}
        for node in self.nodes:
            self.timings[node] = model.timing(node, self.timings, self.is_shared)
        self._areas = {node: model.area(node, self.is_shared) for node in self.nodes}
        self.area = 1 + sum(self._areas.values())
        self.delay = 1 + max((self.timings[root].arrival for root in roots), default=0)
        self.score = log(self.area) + self.weight * log(self.delay)
        self._wires: dict[Node, Node] = {}

    def is_shared(self, node: Node) -> bool:
        return self.uses[node] > 1

    def is_live(self, node: Node) -> bool:
        return self.uses[node] > 0 and node not in self._wires

    def arrival(self, node: Node) -> float:
        for each in postorder([node], self.timings) if node not in self.timings else ():
            self.timings[each] = self.model.timing(each, self.timings, self.is_shared)
        return self.timings[node].arrival

    def walk(self) -> Iterator[Node]:
        """Yield the live nodes, operands first, with timings that reflect earlier replacements."""
        for node in self.nodes:
            if self.is_live(node):
                if self._wires:
                    self.timings[node] = self.model.timing(node, self.timings, self.is_shared)
                yield node

    @cached_property
    def users(self) -> dict[Node, list[Node]]:
        """The users of each node, as they were when the snapshot was taken."""
        users: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for operand in node.operands:
                users[operand].append(node)
        return users

    @cached_property
    def position(self) -> dict[Node, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    def depends(self, node: Node, sources: Sequence[Node]) -> bool:
        """Whether any of `sources` is the node or lies in its cone."""
        floor = min(self.position[source] for source in sources)
        return any(it in sources for it in self.cone_above(node, floor))

    def cone_above(self, node: Node, floor: int) -> list[Node]:
        """Return the node's cone, without what lies under the nodes up to position `floor`."""
        position = self.position
        return postorder(
            [node], (), lambda n: n.operands if position.get(n, floor + 1) > floor else ()
        )

    @cached_property
    def _paths(self) -> tuple[dict[Node, float], dict[Node, float]]:
        """For each node, its longest path to an output, and its share of the critical paths."""
        tail, share = dict.fromkeys(self.nodes, 0.0), dict.fromkeys(self.nodes, 0.0)
        timings, softness = self.timings, min(max(1.5, _SOFTNESS * self.delay), 8.0)

        def spread(operands: Sequence[Node], arrival: float, after: float, flow: float) -> None:
            latest = max([timings[it].arrival for it in operands])
            weights = [exp((timings[it].arrival - latest) / softness) for it in operands]
            after, flow = after + max(arrival - latest, 0), flow / sum(weights)
            for operand, weight in zip(operands, weights, strict=True):
                share[operand] += flow * weight
                tail[operand] = max(tail[operand], after)

        spread(self.roots, 0, 0, 1)
        for node in reversed(self.nodes):
            if node.operands:
                spread(node.operands, timings[node].arrival, tail[node], share[node])
        return tail, share

    def freed_by(self, node: Node) -> list[Node]:
        """Return the node, and the logic that only it needs."""
        below = self._count(node.operands, -1)
        self._count(node.operands, +1)
        return [it for it in (node, *below) if self._areas[it] > 0]

    def criticality(self, node: Node) -> float:
        return self._paths[1].get(node, 0.0)

    def price(self, replacements: Mapping[Node, Node]) -> float:
        """Return about how much the score would grow."""
        tail, share = self._paths
        change = self._swap(replacements) / self.area
        longest = gain = 0.0
        for old, new in replacements.items():
            before = self.timings[old].arrival
            later = self.arrival(new) - before
            slack = max(self.delay - 1 - before - tail.get(old, 0.0), 0.0)
            # Parallel lanes share the blame for one longer path, and the credit for a shorter one.
            blame = share.get(old, 0.0) if slack < 2 else max(share.get(old, 0.0), 0.5)
            longest = max(longest, blame * (later - slack))
            gain += share.get(old, 0.0) * min(later, 0)
        for old, new in reversed(list(replacements.items())):
            del self._wires[old]
            if self.uses[old]:
                self._count(old.operands, +1)
                self._count([new], -1)
        return log(max(1 + change, 1e-3)) + self.weight * (longest + gain) / self.delay

    def replace(self, replacements: Mapping[Node, Node]) -> None:
        tail = self._paths[0]
        self._swap(replacements)
        for old, new in replacements.items():
            self.delay = max(self.delay, 1 + self.arrival(new) + tail.get(old, 0.0))
            self.timings[old] = self.timings[new]

    def _swap(self, replacements: Mapping[Node, Node]) -> float:
        """Turn each old node into a wire, and return the change in area."""
        born: list[Node] = []
        died: list[Node] = []
        for old, new in replacements.items():
            if self.uses[old]:
                born += self._count([new], +1)
                died += [old, *self._count(old.operands, -1)]
            self._wires[old] = new
        self._areas.update((node, self.model.area(node, self.is_shared)) for node in born)
        changes: dict[tuple[str, int], float] = defaultdict(float)
        for sign, nodes in ((1, born), (-1, died)):
            for node in nodes:
                changes[node.op, node.width] += sign * self._areas[node]
        return sum(it * (1 + _RISK * (it > 0)) for it in changes.values())

    def _count(self, nodes: Sequence[Node], step: int) -> list[Node]:
        """Add or remove a use of each node. Return the nodes that came alive, or died."""
        changed, pending, uses = [], list(nodes), self.uses
        while pending:
            node = pending.pop()
            uses[node] += step
            if uses[node] == (step > 0):
                if node in self._wires:
                    pending.append(self._wires[node])
                else:
                    changed.append(node)
                    pending += node.operands
        return changed
