"""Chooses the ops that stand in the way of a period, and splits them."""

from collections import Counter

from xopt.analysis.transfer import Analysis
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.problem import TECHNOLOGIES, Problem
from xopt.codegen.splitting.division import DIVISIONS, long_division
from xopt.codegen.splitting.ops import NARROWEST, halved_adder, halved_product, split_op
from xopt.codegen.splitting.sums import SUMS, CarrySave, prefix_adder
from xopt.ir.node import Node, postorder
from xopt.ir.package import Entity
from xopt.proof.answers import Answers
from xopt.proof.forms import outputs_of
from xopt.proof.kernel import Kernel
from xopt.proof.obligation import TRUE
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Entry, Open, Replace
from xopt.rewriting.prover import Claim, Prover

_CRITICAL = 0.6
"""The share of the longest path from which a path counts as critical."""
_SHORTEST_CHAIN = 16


class Splitter:
    """Splits the ops of one design, again and again. A split that is not proved is not made."""

    def __init__(self, entity: Entity, answers: Answers) -> None:
        self._kernel = Kernel(answers)
        self._take(Open(entity, inlined=False))

    @property
    def design(self) -> Entity:
        return self._kernel.design

    def split(self, problem: Problem, period: int, grain: int) -> bool:
        """Split ops slower than `period`, and on critical paths those slower than `grain`.

        On an ASIC, long sums come first and alone: their delay as written says little.
        """
        target, level = TECHNOLOGIES[problem.model]
        prover = Prover(set(self.design.nodes), Analysis(), self._kernel)
        ready = bounds.arrivals(problem, dict.fromkeys(problem.nodes, 0))
        urgent = _urgent(problem, ready, period)
        table = _carry_save(problem, urgent, ready, 2 * level, prover) if target == "asic" else {}
        if not table:
            slow = (node for node in urgent if problem.delay[node] > max(grain, 2 * level))
            table = {node: new for node in slow if (new := _proved_split(node, target, prover))}
        if table:
            roots, origins = outputs_of(self.design), self.design.origins
            copies = substitute(roots, table)
            named = {copies.get(node, node): origin for node, origin in origins.items()}
            self._take(Replace([copies.get(it, it) for it in roots], named))
        return bool(table)

    def _take(self, entry: Entry) -> None:
        verdict = self._kernel.take(entry)
        assert verdict, f"splits that were each proved are refused together: {verdict.reason}"


def _urgent(problem: Problem, ready: dict[Node, int], period: int) -> list[Node]:
    remaining: dict[Node, int] = {}
    for node in reversed(problem.nodes):
        later = (remaining[it] + problem.delay[it] for it in problem.users[node])
        remaining[node] = max(later, default=0)
    critical = _CRITICAL * max(ready.values(), default=0)
    return [
        node
        for node in reversed(problem.nodes)
        if problem.delay[node] > period
        or (problem.delay[node] and ready[node] + remaining[node] >= critical)
    ]


def _carry_save(
    problem: Problem, urgent: list[Node], ready: dict[Node, int], delay: int, prover: Prover
) -> dict[Node, Node]:
    uses = Counter(operand for node in problem.entity.nodes for operand in node.operands)
    uses.update(node.operands[0] for node in problem.last if node.op == "identity")
    table, absorbed = {}, set[Node]()
    for node in (it for it in urgent if it.op in SUMS and it not in absorbed):
        tree = CarrySave(node, prover.facts, ready, lambda it: uses[it] == 1, delay)
        if len(tree.rows) > 2:
            absorbed.update(tree.absorbed)
            total = tree.total()
            if _prove_sum(Claim(node, total, {*tree.absorbed, *tree.wiring}), prover):
                table[node] = total
    return table


def _prove_sum(claim: Claim, prover: Prover) -> bool:
    """Algebra takes no premises, so each operand is given to it with its known zeros masked."""
    is_open = prover.openness(claim)
    sides = claim[:2]
    nodes = postorder(sides, children=lambda it: it.operands if is_open(it) else ())
    masked: dict[Node, Node] = {}
    for leaf in (it for it in nodes if not is_open(it) and prover.facts(it).zeros):
        masked[leaf] = leaf & prover.facts(leaf).maybe
        fact = prover.facts(leaf).predicate(leaf)
        assert fact
        same = Claim(leaf, masked[leaf])
        if not (prover.establish(fact) and prover.teach("known_bits", same, [(fact, TRUE)])):
            return False
    copies: dict[Node, Node] = {}
    for node in nodes:
        is_copied = is_open(node) and node.operands
        operands = tuple([copies[it] for it in node.operands]) if is_copied else ()
        copies[node] = node.copy(operands) if is_copied else masked.get(node, node)
    return bool(prover.teach("carry_save", Claim(copies[claim.left], copies[claim.right])))


def _proved_split(node: Node, target: str, prover: Prover) -> Node | None:
    if node.op in DIVISIONS:
        return long_division(node, prover) if node.width >= NARROWEST else None
    new = _split(node, target)
    return new if new and prover.teach("split", Claim(node, new, [node])) else None


def _split(node: Node, target: str) -> Node | None:
    if node.op in ("umul", "smul"):
        return halved_product(node) if target == "fpga" else None
    if node.op not in SUMS:
        return split_op(node)
    if target == "asic":
        return prefix_adder(node)
    return halved_adder(node) if node.op != "neg" and node.width >= _SHORTEST_CHAIN else None
