"""Stimulus that makes each selector zero and multi-hot, where any input can."""

from collections.abc import Sequence

from xopt.analysis.facts import at_most_one_hot
from xopt.analysis.transfer import Analysis
from xopt.interp.interpreter import run_batch
from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.package import Function
from xopt.ir.values import Call
from xopt.proof.obligation import TRUE
from xopt.proof.prover import Claim, Prover
from xopt.proof.solver import QUICK

_SOLVER_NODES = 30_000
"""How many nodes Z3 is shown, over all its queries."""
_VARIANTS = 4
"""Calls made from each of Z3's answers; the arguments that it leaves free are random."""


def selector_corners(function: Function, calls: Sequence[Call]) -> list[Call]:
    """Return calls that reach those corners: from among `calls`, or else found by Z3."""
    flat = inline(function, foreign=True)
    selectors = dict.fromkeys(
        node.operands[0] for node in flat.nodes if node.op in ("one_hot_sel", "priority_sel")
    )
    avoided = [b.or_reduce(s) for s in selectors]
    avoided += [at_most_one_hot(s) for s in selectors if s.width > 1]
    if not avoided or not calls:
        return []
    reached: dict[Node, int] = {}
    goals = set(avoided)

    def watch(node: Node, values: Lanes) -> None:
        if node in goals and not values.all():
            reached[node] = int(values.argmin())

    run_batch(Function(flat.name, flat.params, avoided[0], avoided), calls[:1024], watch)
    solved: list[Call] = []
    prover, allowance = Prover((), Analysis()), _SOLVER_NODES
    for goal in (goal for goal in avoided if goal not in reached):
        if (allowance := allowance - len(postorder([goal]))) < 0:
            break
        if found := prover.prove(Claim(goal, TRUE), budget=QUICK).counterexample:
            solved += [tuple(map(found.get, flat.params, call)) for call in calls[:_VARIANTS]]
    rare_first = sorted(set(reached.values()), reverse=True)
    return solved + [calls[i] for i in rare_first]
