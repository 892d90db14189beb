"""Finds proofs of equations and predicates about the nodes of one design."""

import time
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from typing import NamedTuple

from xopt.analysis.facts import Fact, anything
from xopt.analysis.transfer import Analysis, sources
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.proof.answers import Answers
from xopt.proof.kernel import Kernel
from xopt.proof.obligation import TRUE, Equation, cut
from xopt.proof.solver import GLANCE, THOROUGH, Answer
from xopt.proof.transcript import Inference
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.trials import find_counterexample

CONES = (0, 24, 100, 1500)
"""How many of a predicate's nodes the solver sees, on each attempt."""
_PREMISE_CONE = 300


class Claim(NamedTuple):
    """Two nodes are equal. The solver sees new nodes, literals and `opened`, except for `cut`."""

    left: Node
    right: Node
    opened: Collection[Node] = ()
    cut: Collection[Node] = ()


class Prover:
    """`design` holds the design's own nodes, as opposed to new ones that a claim is built from.

    What it proves, it teaches to `kernel`, which relies on nothing else. With `trusting`, the
    facts of the analysis are used without proof.
    """

    def __init__(
        self,
        design: Container[Node],
        facts: Analysis,
        kernel: Kernel | None = None,
        *,
        trusting: bool = False,
    ) -> None:
        self.design = design
        self.facts = facts
        self.kernel = kernel
        self.trusting = trusting
        self.answers = kernel.answers if kernel else Answers()
        self._established: set[Node] = set()
        self._justified: dict[Node, bool] = {}
        self._premises: list[tuple[Node, list[Node], set[Node]]] = []
        """Each with the nodes of it that the solver sees, and all the nodes that it speaks of."""
        self._seeded: set[Node] = set()

    @property
    def deadline(self) -> float | None:
        return self.answers.deadline

    @deadline.setter
    def deadline(self, deadline: float | None) -> None:
        self.answers.deadline = deadline

    @property
    def is_out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def assume(self, conditions: Iterable[Node], cone: int = _PREMISE_CONE) -> None:
        """Use these one-bit nodes in proofs. The kernel must know that they are 1."""
        for condition in conditions:
            opened, frontier = self._cone(condition, cone)
            self._premises.append((condition, opened, {*opened, *frontier}))

    def seed(self, node: Node, known: Fact) -> None:
        """Give a node a fact that follows from the premises, or that the kernel knows."""
        self.facts.seed(node, known)
        self._seeded.add(node)

    def premises_on(self, nodes: Sequence[Node]) -> tuple[list[Equation], list[Node]]:
        """Return the premises that speak of these nodes, and what the solver must see of them."""
        related = [it for it in self._premises if not it[2].isdisjoint(nodes)]
        return [(it[0], TRUE) for it in related], [node for it in related for node in it[1]]

    def prove(
        self,
        claim: Claim,
        given: Sequence[Equation] = (),
        opaque: Container[Node] = (),
        budget: int = THOROUGH,
        *,
        expected: bool = False,
    ) -> Verdict:
        """Ask whether the claim follows from `given`. The kernel learns nothing from this."""
        obligation, variables = cut(claim[:2], given, self.openness(claim), opaque)
        question, answers = (obligation, budget), self.answers
        is_new_guess = budget != THOROUGH and question not in answers.known
        if is_new_guess and (model := find_counterexample(obligation)) is not None:
            answers.known[question] = Answer("refuted", model)
        return Verdict.of((answers.expect if expected else answers.ask)(question), variables)

    def teach(
        self,
        rule: str,
        claim: Claim,
        given: Sequence[Equation] = (),
        opaque: Collection[Node] = (),
        budget: int = THOROUGH,
    ) -> Verdict:
        """Prove a claim to the kernel, which must know all that is `given`."""
        if self.kernel is None:
            return self.prove(claim, given, opaque, budget, expected=True)
        return self.kernel.take(self.inference(rule, claim, given, opaque)._replace(budget=budget))

    def inference(
        self, rule: str, claim: Claim, given: Sequence[Equation], opaque: Collection[Node]
    ) -> Inference:
        return Inference(rule, claim[:2], tuple(given), self.openness(claim), opaque)

    def establish(
        self, predicate: Node, cones: Sequence[int] | None = None, effort: int = GLANCE
    ) -> Verdict:
        """Prove that a one-bit node is always 1, from ever more of its cone and the facts below.

        With `cones`, it only spends `effort` on cones of those sizes.
        """
        if predicate in self._established:
            return PROVED
        verdict = Verdict("unknown")
        for budget in (GLANCE, THOROUGH) if cones is None else (effort,):
            undecided = False
            for size in CONES if cones is None else cones:
                opened, frontier = self._cone(predicate, size)
                premises, theirs = self.premises_on([*opened, *frontier])
                claim = Claim(predicate, TRUE, [*opened, *theirs])
                given = self._facts_of(frontier) + premises
                if verdict := self.prove(claim, given, budget=budget):
                    is_proved = self.trusting or (
                        all(map(self._justify, frontier))
                        and self.teach("premise", claim, given, budget=budget)
                    )
                    if not is_proved:
                        return Verdict("unknown")
                    self._established.add(predicate)
                    return verdict
                undecided = verdict.status == "unknown"
                if undecided or not any(node.op in PURE for node in frontier):
                    break
            if not undecided:
                break
        return verdict

    def openness(self, claim: Claim) -> Callable[[Node], bool]:
        """Return the test for whether the solver sees a node's definition."""
        design, opened, closed = self.design, set(claim.opened), set(claim.cut)
        return lambda n: n not in closed and (n in opened or n.op == "literal" or n not in design)

    def _cone(self, root: Node, size: int) -> tuple[list[Node], list[Node]]:
        """Return the `size` nodes of the design that are nearest the root, and those just below."""
        opened: list[Node] = []
        frontier, queue, seen = [], deque([root]), {root}
        while queue:
            node = queue.popleft()
            if node.op == "literal":
                continue
            if node.op not in PURE or (node in self.design and len(opened) >= size):
                frontier.append(node)
                continue
            if node in self.design:
                opened.append(node)
            for operand in node.operands:
                if operand not in seen:
                    seen.add(operand)
                    queue.append(operand)
        return opened, frontier

    def _facts_of(self, nodes: Iterable[Node]) -> list[Equation]:
        predicates = (self.facts(node).predicate(node) for node in nodes if node.op != "literal")
        return [(predicate, TRUE) for predicate in predicates if predicate]

    def _needs_proof(self, node: Node) -> bool:
        return node.op != "literal" and self.facts(node) is not anything(node.width)

    def _justify(self, root: Node) -> bool:
        """Prove a node's fact by induction: it follows from its operands' facts, and so on down."""
        done, stack = self._justified, [root]
        while stack:
            node = stack.pop()
            if node in done or not self._needs_proof(node):
                continue
            if node in self._seeded:
                done[node] = self._justify_seed(node)
                continue
            below = [it for it in sources(node) if self._needs_proof(it)]
            if missing := [it for it in below if it not in done]:
                stack += [node, *missing]
                continue
            ((predicate, _),) = self._facts_of([node])
            opened = postorder([node], set(sources(node)))
            claim, facts = Claim(predicate, TRUE, opened), self._facts_of(below)
            done[node] = all(map(done.get, below)) and bool(self.teach("fact", claim, facts))
        return done.get(root, True)

    def _justify_seed(self, node: Node) -> bool:
        ((predicate, _),) = self._facts_of([node])
        if self.kernel and self.kernel.knows(predicate, TRUE):
            return True
        premises, opened = self.premises_on([node])
        return bool(self.teach("fact", Claim(predicate, TRUE, opened), premises))
