"""When a node's value can reach an output, judged by the selects above it. This is trusted.

The answer errs toward "always": a node counts as observed whenever any of its cubes holds.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import SELECTS
from xopt.proof.obligation import TRUE

_MOST_CUBES = 8
_MOST_ARMS = 5
_MUCH_DEEPER = 3


class ArmTaken(NamedTuple):
    """A select takes one of its arms."""

    selector: Node
    op: str
    arm: int
    is_last: bool

    def predicate(self) -> Node:
        selector, op, arm, is_last = self
        if op == "one_hot_sel":
            return selector[arm]
        if op == "sel":
            return b.uge(selector, arm) if is_last else b.eq(selector, arm)
        return b.eq(selector, 0) if is_last else b.eq(selector[: arm + 1], 1 << arm)


Cube = tuple[ArmTaken, ...]
"""The arms on one path to an output, outermost first."""
ALWAYS: list[Cube] = [()]


def arm_taken(select: Node, arm: int) -> ArmTaken:
    return ArmTaken(select.operands[0], select.op, arm, arm == len(select.operands) - 2)


def condition(cubes: Iterable[Cube]) -> Node:
    return b.or_(~TRUE, *[b.and_(TRUE, *[taken.predicate() for taken in cube]) for cube in cubes])


def observability(roots: Sequence[Node]) -> dict[Node, list[Cube]]:
    """Return each node's cubes."""
    cubes, nodes = dict.fromkeys(roots, ALWAYS), postorder(roots)
    depths: dict[Node, int] = {}
    for node in nodes:
        depths[node] = 1 + max([depths[it] for it in node.operands], default=0)
    for node in reversed(nodes):
        own = cubes[node]
        for position, operand in enumerate(node.operands):
            if cubes.get(operand) is ALWAYS or not operand.operands:
                cubes[operand] = ALWAYS
                continue
            paths = own
            if taken := _arm_into(node, position, depths):
                paths = [cube if taken in cube else (*cube, taken)[-_MOST_ARMS:] for cube in own]
            cubes[operand] = _either(cubes[operand], paths) if operand in cubes else paths
    return cubes


def _arm_into(node: Node, position: int, depths: Mapping[Node, int]) -> ArmTaken | None:
    """A one-bit AND or OR is a select too, and its much shallower operand is the selector."""
    if node.op in SELECTS:
        return arm_taken(node, position - 1) if position else None
    if _is_gate(node):
        operand, other = node.operands[position], node.operands[1 - position]
        if depths[operand] > depths[other] + _MUCH_DEEPER:
            return ArmTaken(other, "sel", int(node.op == "and"), node.op == "and")
    return None


def _is_gate(node: Node) -> bool:
    return node.op in ("and", "or") and node.width == 1 and len(node.operands) == 2


def _either(first: list[Cube], second: list[Cube]) -> list[Cube]:
    if first is second or second is ALWAYS:
        return second
    kept: list[Cube] = []
    for cube in sorted([*first, *second], key=len):
        if not any(all(taken in cube for taken in shorter) for shorter in kept):
            kept.append(cube)
    if len(kept) > _MOST_CUBES:  # keep what each group with one outermost arm has in common
        groups: dict[Cube, Cube] = {}
        for cube in kept:
            groups[cube[:1]] = tuple(it for it in groups.get(cube[:1], cube) if it in cube)
        kept = list(groups.values())
    if len(kept) > _MOST_CUBES:
        kept = [tuple(taken for taken in kept[0] if all(taken in cube for cube in kept))]
    return kept if kept[0] else ALWAYS


class Observability:
    """Checks a batch of steps that each hold only where their node is observed.

    By induction from the inputs, every node keeps its value wherever the old design observed it,
    provided that each step's guard does. The guard does if it reads only nodes that no step of the
    batch can change, and nodes that are observed whenever the replaced one is.
    """

    def __init__(self, roots: Sequence[Node]) -> None:
        self.cubes = observability(roots)
        self._users: dict[Node, list[Node]] = {node: [] for node in self.cubes}
        for node in self.cubes:
            for operand in node.operands:
                self._users[operand].append(node)
        self._changed: set[Node] = set()
        self._relied_on: set[Node] = set()

    def allows(self, guards: Sequence[tuple[Node, Node]]) -> bool:
        """Whether these nodes, each under its guard, may be replaced along with those so far."""
        changed = set(self._downstream(guards))
        relied_on = self._unobserved_reads(guards)
        return not (changed & (relied_on | self._relied_on) or relied_on & self._changed)

    def add(self, guards: Sequence[tuple[Node, Node]]) -> None:
        self._changed.update(self._downstream(guards))
        self._relied_on |= self._unobserved_reads(guards)

    def _downstream(self, guards: Sequence[tuple[Node, Node]]) -> list[Node]:
        return postorder([old for old, _ in guards], self._changed, self._users.__getitem__)

    def _unobserved_reads(self, guards: Sequence[tuple[Node, Node]]) -> set[Node]:
        found: set[Node] = set()
        for old, guard in guards:
            observed = set.intersection(*({it.selector for it in cube} for cube in self.cubes[old]))
            if not _is_gate(old):
                observed.update(old.operands[:1] if old.op in SELECTS else old.operands)
            built = postorder([guard], self.cubes)
            reads = {guard, *(it for node in built for it in node.operands)}.difference(built)
            found |= reads - observed
        return found
