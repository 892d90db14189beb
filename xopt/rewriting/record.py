"""What a run has done, and what its nodes are called."""

from collections import Counter
from collections.abc import Container, Mapping

from xopt.ir.entities import UNKNOWN, Entity, Origin
from xopt.ir.node import Node, postorder
from xopt.proof.transcript import Inference
from xopt.proof.verdict import Verdict
from xopt.rewriting.ancestry import Ancestry
from xopt.rewriting.prover import Prover
from xopt.rewriting.step import Step


class Record:
    def __init__(self) -> None:
        self.applied: Counter[str] = Counter()
        self.proved = 0
        self.folded = 0
        self.rejected: list[tuple[Step, Verdict]] = []
        self.withheld: list[tuple[Step, Verdict]] = []
        """Steps of a built-in pass that it did not submit, having asked first."""
        self.warnings: list[str] = []
        self.history: list[tuple[Step, Inference | None]] | None = None
        """If it is kept, each applied step and what was proved of it."""
        self.trail: list[tuple[Node, Node] | Entity] = []
        """With the history: each node with one that took its place, and each form of the design."""
        self.origins: dict[Node, Origin] = {}
        self.ancestry = Ancestry()

    def adopt(self, design: Entity) -> None:
        """Note a form that the kernel has made, whose nodes may be copies."""
        self.origins.update(design.origins)
        self.ancestry.adopt(design)
        if self.history is not None:
            self.trail.append(design)

    def count(self, rule: str, prover: Prover, times: int = 1) -> None:
        self.applied[rule] += times
        self.proved += 0 if prover.trusting else times

    def add(self, step: Step, prover: Prover) -> None:
        self.count(step.rule, prover)
        if self.history is not None:
            proof = prover.inference(step.rule, step.claim(), step.given(), step.opaque)
            self.history.append((step, None if prover.trusting else proof))
            self.trail.append((step.old, step.new))
        if not (self.origins or self.ancestry.first):  # a preview
            return
        fresh = postorder([step.new], prover.design)
        self.ancestry.rewritten(step, fresh, prover.design)
        if origin := self.origins.get(step.old):
            for node in fresh:
                self.origins.setdefault(node, origin.nameless())

    def inherit(self, old: Node, new: Node, *, is_equal: bool = True) -> None:
        """Pass a source position, and a name if the value is the same, to a node with no better."""
        if self.history is not None and old is not new:
            self.trail.append((old, new))
        origin = self.origins.get(old)
        if origin and new.op != "param":
            current = self.origins.get(new, UNKNOWN)
            if not is_equal:
                self.origins.setdefault(new, origin.nameless())
            elif not current.name and (origin.name or not current.id):
                self.origins[new] = origin

    def copied(self, old: Node, new: Node, *, is_equal: bool = True) -> None:
        """Like `inherit`, for a node that is the same op on new operands."""
        self.inherit(old, new, is_equal=is_equal)
        self.ancestry.copied(old, new)

    def inherit_all(self, copies: Mapping[Node, Node], differing: Container[Node] = ()) -> None:
        """`differing` are the nodes whose copies may have other values."""
        for old, new in copies.items():
            self.copied(old, new, is_equal=old not in differing)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
