"""What a run has done, and what its nodes are called."""

from collections import Counter
from collections.abc import Mapping

from xopt.ir.entities import UNKNOWN, Entity, Origin
from xopt.ir.node import Node, postorder
from xopt.proof.transcript import Inference
from xopt.proof.verdict import Verdict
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

    def adopt(self, design: Entity) -> None:
        """Note a form that the kernel has made, whose nodes may be copies."""
        self.origins.update(design.origins)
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
        if origin := self.origins.get(step.old):
            for node in postorder([step.new], prover.design):
                self.origins.setdefault(node, Origin(pos=origin.pos, place=origin.place))

    def inherit(self, old: Node, new: Node) -> None:
        """Pass a name and a source position on to a replacement that has no better ones."""
        if self.history is not None and old is not new:
            self.trail.append((old, new))
        origin = self.origins.get(old)
        if origin and new.op != "param":
            current = self.origins.get(new, UNKNOWN)
            if not current.name and (origin.name or not current.id):
                self.origins[new] = origin

    def inherit_all(self, copies: Mapping[Node, Node]) -> None:
        for old, new in copies.items():
            self.inherit(old, new)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
