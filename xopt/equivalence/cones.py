"""Decides whether two nodes of one graph are equal, from as little of the graph as will do."""

from collections.abc import Collection, Iterator

from xopt.equivalence.exhaustion import exhaust
from xopt.equivalence.simulation import SampledValues
from xopt.equivalence.wires import TRACED
from xopt.interp.stimulus import Stimulus
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.proof.obligation import NONLINEAR
from xopt.proof.solver import BRISK, THOROUGH
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.apart import nodes_apart
from xopt.rewriting.prover import Claim, Prover

_NEAR = (1, 2, 3, 5)
"""The depths at which to cut, before showing all that is under only one side."""
_TRIAL_ROWS = 48
_AT_ONCE = 1_000_000
_VALUES_PER_UNIT = 40
"""How many values of nodes take as long as one unit of the solver's budget."""


def decide(prover: Prover, left: Node, right: Node, budget: int) -> Verdict:
    """A refutation holds values of the graph's own inputs."""
    if left is right:
        return PROVED
    apart = nodes_apart(left, right)
    for opened, is_whole in _cones(left, right, apart):
        if not is_whole and _fails_on_trial(left, right, opened):
            continue
        # What both sides multiply alike cannot be what tells them apart.
        shared = {node for node in opened if node.op in NONLINEAR and node not in apart}
        verdict = _ask(prover, Claim(left, right, opened), shared, budget, budget or THOROUGH)
        if verdict.status == "refuted" and is_whole and shared:
            verdict = _ask(prover, Claim(left, right, opened), (), budget, budget or THOROUGH)
        if verdict.status != "refuted":
            break
    return verdict


def decide_whole(prover: Prover, left: Node, right: Node) -> Verdict:
    """Ask once, briefly, about all that lies under the two."""
    opened = {node for node in postorder([left, right]) if node.op in PURE}
    return _ask(prover, Claim(left, right, opened), (), BRISK, THOROUGH)


def _ask(
    prover: Prover, claim: Claim, opaque: Collection[Node], budget: int, patience: int
) -> Verdict:
    """Try every value if that is quicker than any query; or within `patience`, if a query fails."""
    if prover.is_out_of_time:
        return Verdict("unknown")
    verdict = exhaust(*claim[:3], _AT_ONCE)
    if verdict is None:
        verdict = prover.prove(claim, opaque=opaque, budget=budget)
    if verdict.status == "unknown" and not prover.is_out_of_time:
        tried = exhaust(*claim[:3], _VALUES_PER_UNIT * min(patience, THOROUGH))
        return verdict if tried is None else tried
    return verdict


def _cones(left: Node, right: Node, apart: set[Node]) -> Iterator[tuple[set[Node], bool]]:
    """Yield ever larger sets of nodes to show the solver, and whether nothing lies below."""
    opened: set[Node] = set()
    frontier = _open([left, right], opened, ())
    for level in range(1, _NEAR[-1] + 1):
        frontier = _open(frontier, opened, apart.intersection(frontier))
        if level in _NEAR and len(apart) > 2 * len(opened) and frontier:
            yield opened, False
    frontier = _open(frontier, opened, apart)
    levels = 1
    while frontier:
        yield opened, False
        for _ in range(levels):
            frontier = _open(frontier, opened, set(frontier))
        levels *= 2
    yield opened, True


def _open(roots: list[Node], opened: set[Node], wanted: Collection[Node]) -> list[Node]:
    """Open the wanted nodes and all wiring under `roots`, and return the logic below them."""

    def opens(node: Node) -> bool:
        return node.op in TRACED or node in wanted

    reached = postorder(roots, opened, lambda node: node.operands if opens(node) else ())
    opened.update(node for node in reached if opens(node) and node.op in PURE)
    return [node for node in reached if not opens(node) and node.op in PURE]


def _fails_on_trial(left: Node, right: Node, opened: set[Node]) -> bool:
    """Whether random values at the cut tell the two apart, which spares a query.

    The prover's own trials take no value over 64 bits, and do not aim at the design's constants.
    """
    nodes = postorder([left, right], (), lambda node: node.operands if node in opened else ())
    inputs = [node for node in nodes if node not in opened]
    rows = Stimulus(nodes, seed=0).rows([node.type for node in inputs], _TRIAL_ROWS)
    return SampledValues(inputs, rows).first_difference(left, right) is not None
