"""Z3 as a source of inputs, on an allowance that is the same on every machine."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from xopt.circuits.netlist import OFF
from xopt.ir.node import Node
from xopt.proof.obligation import NONLINEAR, Obligation, cut
from xopt.proof.solver import QUICK, Answer, blast

ALLOWANCE = 1_000_000
"""In units of about a microsecond, estimated from the size of each question."""
_QUESTION, _NODE, _BIT, _NO_ANSWER = 12_000, 20, 2, 120_000


class Found(NamedTuple):
    status: Literal["found", "impossible", "unknown"]
    values: dict[Node, int]
    """Of the inputs that matter."""


class Finder:
    def __init__(self, allowance: int = ALLOWANCE, effort: int = QUICK) -> None:
        self.allowance = allowance
        self._effort = effort
        self._answers: dict[Obligation, Answer] = {}

    def spend(self, cost: int) -> bool:
        """Take this from the allowance, and return whether any is left."""
        self.allowance -= cost
        return self.allowance > 0

    def find(self, condition: Node, is_open: Callable[[Node], bool] = bool) -> Found:
        """Look for inputs that make a one-bit node 1. A node that is not open is an input."""
        if condition.value is not None:
            return Found("found" if condition.value else "impossible", {})
        if self.allowance <= 0:
            return Found("unknown", {})
        obligation, variables = cut((condition, OFF), [], is_open)
        self.spend(_NODE * len(obligation.terms))
        if obligation not in self._answers:
            if (cost := _cost(obligation)) > self.allowance // 2 + _QUESTION:
                return Found("unknown", {})  # leave some for the smaller questions
            answer = self._answers[obligation] = blast(obligation, self._effort)
            self.spend(cost + _NO_ANSWER * (answer.status == "unknown"))
        status, model = self._answers[obligation]
        if model is None:
            return Found("impossible" if status == "proved" else "unknown", {})
        return Found("found", {node: model.get(i, 0) for i, node in variables.items()})


def _cost(obligation: Obligation) -> int:
    gates = sum(term.type.width ** (1 + (term.op in NONLINEAR)) for term in obligation.terms)
    return _QUESTION + _BIT * gates
