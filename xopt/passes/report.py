"""What an optimization did."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from xopt.ir.package import Package


class Explanation(NamedTuple):
    """What was proved of one select, or why a rewrite of a node was left out."""

    node: str
    where: str | None
    lines: tuple[str, ...]

    def __str__(self) -> str:
        heading = f"{self.where}: {self.node}" if self.where else self.node
        return "\n  ".join([heading, *self.lines])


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
    warnings: tuple[str, ...]

    @property
    def applied(self) -> int:
        return sum(self.rules.values())

    def to_json(self) -> dict[str, Any]:
        return {
            "top": self.package.function().name,
            "nodes": {"before": self.nodes_before, "after": self.nodes_after},
            "rewrites": {
                "applied": self.applied,
                "proved": self.proved,
                "undecided": self.undecided,
                "refuted": self.refuted,
            },
            "folded": self.folded,
            "rules": self.rules,
        }

    def summary(self) -> str:
        proofs = "all proved" if self.proved == self.applied else "NOT proved"
        counts = {"undecided": self.undecided, "refuted": self.refuted}
        left_out = "".join(
            f", {count} {word} and left out" for word, count in counts.items() if count
        )
        return (
            f"{self.package.function().name}: {self.nodes_before} nodes -> {self.nodes_after}; "
            f"{self.applied} rewrites, {proofs}{left_out}"
        )
