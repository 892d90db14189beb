"""What a rule or pass proposes, and the proofs that the kernel needs of it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.proof.bounds import bounds_of, is_marked
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.observability import Observability, condition
from xopt.proof.transcript import Drop
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.prover import Claim, Prover


class Step(NamedTuple):
    """A proposal that `new` replace `old`."""

    rule: str
    old: Node
    new: Node
    opened: Collection[Node] = ()
    """The nodes of the design, besides `old`, whose definitions the proof needs."""
    premises: Sequence[Node] = ()
    """One-bit nodes that are always 1. Each is proved in its turn."""
    lemmas: Sequence[Claim] = ()
    """Equations that are proved first and then assumed."""
    opaque: Collection[Node] = ()
    """Nodes of which the lemmas say all that matters, so that the solver need not expand them."""
    guard: Node | None = None
    """A one-bit node. The step holds only where it is 1, as it is wherever `old` is observed."""

    @property
    def drops_effect(self) -> bool:
        """An effect that never fires goes, and its token passes through."""
        return self.old.op in ("assert", "trace") and self.new is self.old.operands[0]

    def claim(self) -> Claim:
        old = self.old
        if self.drops_effect:
            return Claim(old.operands[1], b.literal(old.op == "assert", 1), self.opened)
        return Claim(old, self.new, (old, *self.opened))

    def given(self) -> list[Equation]:
        guards = [(self.guard, TRUE)] if self.guard else []
        return [(it, TRUE) for it in self.premises] + [it[:2] for it in self.lemmas] + guards


def judge(step: Step, prover: Prover, context: Observability | None = None) -> Verdict:
    """Prove a step to the kernel. One with a guard is only tried here: it counts in its `Batch`."""
    fresh = postorder([step.new], prover.design)
    if fault := _fault(step, fresh, context):
        return Verdict("refuted", reason=fault)
    if prover.trusting:
        return PROVED
    premises = list(step.premises)
    if step.guard and context:
        premises.append(step.guard | ~condition(context.cubes[step.old]))
    verdict, claim, given = PROVED, step.claim(), step.given()
    for premise in premises:
        verdict = verdict and prover.establish(premise)
    for lemma in step.lemmas:
        verdict = verdict and prover.teach("lemma", lemma)
    if step.guard:
        verdict = verdict and prover.prove(claim, given, step.opaque, expected=True)
    else:
        verdict = verdict and prover.teach(step.rule, claim, given, step.opaque)
    for bound in (it for node in fresh if is_marked(node) for it in bounds_of(node)):
        verdict = verdict and _in_bounds(bound, step, prover)
    if verdict and step.drops_effect and prover.kernel:
        verdict = prover.kernel.take(Drop(step.old))
    return verdict


def _fault(step: Step, fresh: Sequence[Node], context: Observability | None) -> str | None:
    """Return what is wrong with a step whatever its values are."""
    old, new = step.old, step.new
    if new.type is not old.type:
        return f"the replacement is {new.type}, not {old.type}"
    if old.op not in PURE and not step.drops_effect:
        return f"no rule may replace a {old.op}"
    for node in (it for it in fresh if it.op not in PURE):
        return f"no rule may add a {node.op}"
    if (step.guard is None) != (context is None):
        return "steps with and without guards cannot go together"
    opens = old.op in WIRING or any(node.op not in WIRING for node in step.opened)
    if step.guard and (opens or step.premises or step.lemmas):
        return "a guarded step may rely only on wiring, which no other step changes"
    return None


def _in_bounds(bound: Node, step: Step, prover: Prover) -> Verdict:
    given = step._replace(guard=None).given()
    verdict = prover.teach("in_bounds", Claim(bound, TRUE, step.claim().opened), given)
    return verdict or replace(verdict, reason="the index marked `assumed_in_bounds` may not be")
