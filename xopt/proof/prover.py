"""Proves equations and predicates about the nodes of one design."""

import time
from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xopt.analysis.facts import Fact, anything
from xopt.analysis.transfer import Analysis, sources
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.values import Value
from xopt.proof.answers import Answers
from xopt.proof.obligation import TRUE, Equation, cut
from xopt.proof.solver import GLANCE, THOROUGH
from xopt.proof.transcript import Entry, Inference

CONES = (0, 24, 100, 1500)
"""How many of a predicate's nodes the solver sees, on each attempt."""


@dataclass(frozen=True)
class Verdict:
    """True only when proved."""

    status: Literal["proved", "refuted", "unknown"]
    counterexample: dict[Node, Value] = field(default_factory=dict)
    """Values of the nodes at which the obligation was cut."""

    def __bool__(self) -> bool:
        return self.status == "proved"


PROVED = Verdict("proved")


class Claim(NamedTuple):
    """Two nodes are equal. The solver sees new nodes, literals and `opened`, except for `cut`."""

    left: Node
    right: Node
    opened: Collection[Node] = ()
    cut: Collection[Node] = ()


class Prover:
    """`design` holds the design's own nodes, as opposed to new ones that a claim is built from.

    With `trusting`, the facts of the analysis are used without proof.
    """

    def __init__(self, design: Container[Node], facts: Analysis, *, trusting: bool = False) -> None:
        self.design = design
        self.facts = facts
        self.trusting = trusting
        self.deadline: float | None = None
        """A time on the monotonic clock after which every new question is left unknown."""
        self.answers = Answers()
        self.transcript: list[Entry] | None = None
        """If it is a list, all that the kernel's steps rest on is added to it."""
        self._established: set[Node] = set()
        self._justified: dict[Node, bool] = {}

    @property
    def is_out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def grant(self, input_: Node, invariant: Fact) -> None:
        """Rely on a fact of an input, such as a state's invariant, that the caller has proved."""
        self.facts.seed(input_, invariant)
        self._justified[input_] = True

    def prove(
        self,
        claim: Claim,
        given: Sequence[Equation] = (),
        opaque: Container[Node] = (),
        budget: int = THOROUGH,
        *,
        expected: bool = False,
    ) -> Verdict:
        """Prove that the claim follows from `given`, which the caller must have proved."""
        obligation, variables = cut(claim[:2], given, self.openness(claim), opaque)
        ask = self.answers.expect if expected else self.answers.ask
        status, model = ask((obligation, budget), self.deadline)
        if model is None:
            return Verdict(status)
        shown = {i: node for i, node in variables.items() if not node.type.has_token}
        return Verdict(status, {n: Value(n.type, model.get(i, 0)) for i, n in shown.items()})

    def inference(
        self, rule: str, claim: Claim, given: Sequence[Equation] = (), opaque: Container[Node] = ()
    ) -> Inference:
        """Return what `prove` shows of these, in a form that does not depend on the design."""
        variables = dict.fromkeys(cut(claim[:2], given, self.openness(claim))[1].values())
        opened = postorder([*claim[:2], *(it for pair in given for it in pair)], variables)
        return Inference(rule, claim[:2], given, variables, [it for it in opened if it in opaque])

    def note(
        self, rule: str, claim: Claim, given: Sequence[Equation] = (), opaque: Container[Node] = ()
    ) -> None:
        """Add a proved claim to the transcript. What it is given must be there already."""
        if self.transcript is not None:
            self.transcript.append(self.inference(rule, claim, given, opaque))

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
                claim, facts = Claim(predicate, TRUE, opened), self._facts_of(frontier)
                if verdict := self.prove(claim, facts, budget=budget):
                    if not (self.trusting or all(map(self._justify, frontier))):
                        return Verdict("unknown")
                    self._established.add(predicate)
                    self.note("premise", claim, facts)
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
            below = [it for it in sources(node) if self._needs_proof(it)]
            if missing := [it for it in below if it not in done]:
                stack += [node, *missing]
                continue
            ((predicate, _),) = self._facts_of([node])
            opened = postorder([node], set(sources(node)))
            claim, facts = Claim(predicate, TRUE, opened), self._facts_of(below)
            done[node] = all(map(done.get, below)) and bool(self.prove(claim, facts, expected=True))
            if done[node]:
                self.note("fact", claim, facts)
        return done.get(root, True)
