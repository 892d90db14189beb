"""Finds the steps that are right in value, and still close a cycle or add a wait."""

from bisect import insort
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from xopt.ir.entities import has_effect
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.order import waits
from xopt.proof.effects import STATE_OPS, describe
from xopt.proof.substitution import CycleError, substitute
from xopt.rewriting.step import Step

Table = Mapping[Node, Node]
"""The replacements so far, with the ones in question."""
_ANYTHING = -1


class Cycles:
    """Operands are older than their users, so a cycle needs a step that reads something younger
    than the node it replaces. Few steps do, and the search keeps to the ages that those span."""

    def __init__(self, design: Container[Node]) -> None:
        self._design = design
        self._spans: list[tuple[int, int]] = []

    def closed_by(self, steps: Sequence[Step], table: Table) -> bool:
        floor = min((self._age(step.old) for step in steps), default=0)
        for low, high in reversed(self._spans):
            if low < floor <= high:
                floor = low
        try:
            substitute([step.old for step in steps], table, _Older(floor, self._design))
        except CycleError:
            return True
        return False

    def add(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if (low := self._age(step.old)) < (high := self._age(step.new)):
                insort(self._spans, (low, high))

    def _age(self, node: Node) -> int:
        """A new node counts as the youngest node of the design that it reads."""
        read = [node, *(it for new in postorder([node], self._design) for it in new.operands)]
        return max((it.serial for it in read if it in self._design), default=0)


@dataclass
class _Older:
    floor: int
    design: Container[Node]

    def __contains__(self, node: object) -> bool:
        return isinstance(node, Node) and node.serial < self.floor and node in self.design


class Waits:
    """Which ops each node may come to depend on: those that all ops above it wait for already."""

    def __init__(self, roots: Sequence[Node]) -> None:
        is_clocked = any(OPS[it.op].scope in ("proc", "block") for it in roots)
        nodes = postorder(roots) if is_clocked else []
        ops = [it for it in nodes if OPS[it.op].scope or has_effect(it)]
        bound = [(i, op) for i, op in enumerate(ops) if op.op not in STATE_OPS]
        self._bit = {op: 1 << i for i, op in bound}
        waited = dict(zip(ops, waits(ops), strict=True))
        self._allowed: dict[Node, int] = {}
        for node in reversed(nodes):
            mask = waited[node] if node in self._bit else self._allowed.get(node, _ANYTHING)
            for operand in node.operands:
                self._allowed[operand] = self._allowed.get(operand, _ANYTHING) & mask

    def added_by(self, steps: Sequence[Step], table: Table) -> str | None:
        """Name an op that another would come to wait for."""
        for node, mask in self._narrowed(steps, table).items():
            if self._bit.get(node, 0) & ~mask:
                return describe(node)
        return None

    def add(self, steps: Sequence[Step], table: Table) -> None:
        self._allowed.update(self._narrowed(steps, table))

    def _narrowed(self, steps: Sequence[Step], table: Table) -> dict[Node, int]:
        """Pass what each replaced node is allowed down through its replacement."""
        narrowed: dict[Node, int] = {}
        pending = [(step.new, self._allowed.get(step.old, _ANYTHING)) for step in steps]
        while pending:
            node, mask = pending.pop()
            allowed = narrowed.get(node, self._allowed.get(node, _ANYTHING))
            if allowed & ~mask:
                narrowed[node] = allowed & mask
                below = [table[node]] if node in table else node.operands
                pending += [(it, mask) for it in below if node not in self._bit]
        return narrowed
