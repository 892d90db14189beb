"""Turns premises such as `x < 100` into the facts that the analysis works with."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from xopt.analysis.facts import Fact, either, exactly, fact
from xopt.analysis.transfer import Analysis
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.types import BitsType
from xopt.ir.values import mask
from xopt.proof.obligation import TRUE
from xopt.proof.solver import QUICK
from xopt.rewriting.prover import Claim, Prover

_MOST_NODES, _MOST_QUESTIONS = 200, 80


def rely_on(prover: Prover, conditions: Sequence[Node], roots: Sequence[Node]) -> None:
    """Give the prover these premises, and a fact for each node that they share with the design."""
    prover.assume(conditions)
    used, plain = set(postorder(roots)), Analysis()
    nodes = postorder(conditions)
    constants = {it.value for it in nodes if it.value and isinstance(it.type, BitsType)}
    limits = sorted({0, 1, *(n + step for n in constants for step in (-1, 0, 1))})
    shared = (it for it in reversed(nodes) if it in used and isinstance(it.type, BitsType))
    for node in [it for it in shared if it.width and it.value is None][:_MOST_NODES]:
        found = _strongest(prover, node, limits)
        if found and either([found, plain(node)]) != found:
            prover.seed(node, found)


def _strongest(prover: Prover, node: Node, limits: Sequence[int]) -> Fact | None:
    """Start with one value that the node can take, and widen that by each counterexample."""
    probe, known = b.param("probe", node.type), None
    goal: Node | None = ~TRUE
    for _ in range(_MOST_QUESTIONS):
        if goal is None:
            return None
        premises, opened = prover.premises_on([node])
        verdict = prover.prove(Claim(goal, TRUE, opened), [*premises, (probe, node)], budget=QUICK)
        if verdict.status != "refuted":
            return known if verdict else None
        known = _widened(known, exactly(node.width, verdict.counterexample[probe].bits), limits)
        goal = known.predicate(node)
    return None


def _widened(known: Fact | None, seen: Fact, limits: Sequence[int]) -> Fact:
    """A range that grows goes on to the next of the premises' own numbers."""
    if known is None:
        return seen
    width, zeros, ones, low, high, sparse = either([known, seen])
    if seen.low < known.low:
        low = limits[bisect_right(limits, low) - 1]
    if seen.high > known.high:
        high = min(limits[bisect_left(limits, high) :], default=mask(width))
    return fact(width, zeros, ones, low, high, sparse)
