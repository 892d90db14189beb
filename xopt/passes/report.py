"""What an optimization did."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from xopt.ir.entities import Entity, Origin
from xopt.ir.node import Node
from xopt.ir.package import Package
from xopt.passes.account.story import Explanation, Story
from xopt.proof.answers import Answers
from xopt.proof.transcript import Inference
from xopt.rewriting.step import Step
from xopt.timing.library import Library

if TYPE_CHECKING:
    from xopt.mapping.estimate import Estimate
    from xopt.passes.custom import Custom

_MOST_CHANGES_LISTED = 5


class History(NamedTuple):
    """Each rewrite in order, with what was proved of it, and where its nodes came from."""

    steps: Sequence[tuple[Step, Inference | None]] = ()
    origins: Mapping[Node, Origin] = {}
    trail: Sequence[tuple[Node, Node] | Entity] = ()
    custom: Sequence[Custom] = ()


class StateReport(NamedTuple):
    bits_before: int
    bits_after: int
    invariants: tuple[str, ...]
    """What induction proved of the state that remains."""

    def to_json(self) -> dict[str, Any]:
        bits = {"before": self.bits_before, "after": self.bits_after}
        return {"bits": bits, "invariants": list(self.invariants)}

    def __str__(self) -> str:
        lines = [f"  proved by induction: {invariant}" for invariant in self.invariants]
        return "\n".join([f"state: {self.bits_before} bits -> {self.bits_after}", *lines])


@dataclass(frozen=True)
class Optimized:
    """The result of `optimize`."""

    package: Package
    nodes_before: int
    """Nodes of the input, with its calls inlined."""
    nodes_after: int
    rules: dict[str, int]
    """How often each rule was applied."""
    proved: int
    undecided: int
    refuted: int
    folded: int
    """Ops on literals that were evaluated. That is their definition, so it is no rewrite."""
    explanations: tuple[Explanation, ...]
    """What `--explain` prints: what became of each mux and operator, and why."""
    warnings: tuple[str, ...]
    state: StateReport | None = None
    """For a proc or block, what became of its state."""
    certificate: str | None = field(default=None, repr=False)
    """If one was asked for, the text that `certify` checks."""
    assumptions: list[str] = field(default_factory=list)
    """The premises of the proofs. The result equals the input only where they hold."""
    _story: Story | None = field(default=None, repr=False, compare=False)
    _passes: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """The costed passes that changed something, if only for a while."""
    _given: Package | None = field(default=None, repr=False, compare=False)
    _library: Library | None = field(default=None, repr=False, compare=False)
    _answers: Answers = field(default_factory=Answers, repr=False, compare=False)
    _history: History = field(default_factory=History, repr=False, compare=False)

    def obligations(self) -> list[str]:
        """Return all that the solver proved, as SMT-LIB scripts whose answer is `unsat`."""
        return self._answers.scripts()

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The area and delay of the logic `before` and `after`, with no pipeline."""
        from xopt.mapping.estimate import estimate_package

        if self._given is None or self._library is None:
            return {}
        sides = {"before": self._given, "after": self.package}
        return {side: estimate_package(it, self._library) for side, it in sides.items()}

    @property
    def changes(self) -> list[str]:
        """The operators that were merged, narrowed or replaced: the largest few, a line each."""
        return self._story.headlines(_MOST_CHANGES_LISTED) if self._story else []

    @property
    def applied(self) -> int:
        return sum(self.rules.values())

    def to_json(self, estimates: Mapping[str, Estimate] | None = None) -> dict[str, Any]:
        """`estimates` take the place of its own."""
        return {
            "top": self.package.entity().name,
            "nodes": {"before": self.nodes_before, "after": self.nodes_after},
            "rewrites": {
                "applied": self.applied,
                "proved": self.proved,
                "undecided": self.undecided,
                "refuted": self.refuted,
            },
            "estimate": {side: it._asdict() for side, it in (estimates or self.estimates).items()},
            "folded": self.folded,
            "rules": self.rules,
            "changes": self._story.to_json() if self._story else [],
            "assumptions": self.assumptions,
        } | ({"state": self.state.to_json()} if self.state else {})

    def summary(self) -> str:
        proofs = "all proved" if self.proved == self.applied else "NOT proved"
        counts = {"undecided": self.undecided, "refuted": self.refuted}
        left_out = "".join(
            f", {count} {word} and left out" for word, count in counts.items() if count
        )
        lines = [*(f"assuming {it}" for it in self.assumptions), *self.changes]
        details = "".join(f"\n  {it}" for it in lines)
        return (
            f"{self.package.entity().name}: {self.nodes_before} nodes -> {self.nodes_after}; "
            f"{self.applied} rewrites, {proofs}{left_out}{details}"
        ) + (f"\n{self.state}" if self.state else "")
