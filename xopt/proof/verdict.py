"""What a check concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from xopt.ir.node import Node
from xopt.ir.values import Value
from xopt.proof.solver import Answer


@dataclass(frozen=True)
class Verdict:
    """True only when proved."""

    status: Literal["proved", "refuted", "unknown"]
    counterexample: dict[Node, Value] = field(default_factory=dict)
    """Values of the nodes at which the obligation was cut."""
    reason: str = ""
    """What is wrong, where a counterexample would not say it."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    @staticmethod
    def of(answer: Answer, variables: Mapping[int, Node]) -> "Verdict":
        status, model = answer
        if model is None:
            return PROVED if status == "proved" else Verdict(status)
        shown = {i: node for i, node in variables.items() if not node.type.has_token}
        return Verdict(status, {n: Value(n.type, model.get(i, 0)) for i, n in shown.items()})


PROVED = Verdict("proved")


class RefusedError(Exception):
    """A check of the kernel has failed."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict.reason)
        self.verdict = verdict


def require(holds: object, reason: str) -> None:
    if not holds:
        failure = holds if isinstance(holds, Verdict) else Verdict("refuted")
        raise RefusedError(replace(failure, reason=reason))
