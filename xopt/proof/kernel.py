"""The only code that changes a design. It searches for nothing, and believes nobody.

It holds a design, and which nodes are known to be equal. Most entries teach it one more equation.
It takes a new form of the design only if the equations show that the outputs are the same, and if
each effect is still there once, in order, and waits for nothing more.

The optimizer drives it as it works; `certify` drives it from a file.
"""

from collections.abc import Callable, Sequence

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Block, Entity, Function, Proc
from xopt.ir.inline import inline, inline_body
from xopt.ir.node import Node
from xopt.ir.ops import FOLDABLE
from xopt.proof import effects, guards, induction, premises, recoding
from xopt.proof import transcript as entries
from xopt.proof.answers import Answers
from xopt.proof.bounds import unproved_marks
from xopt.proof.cells import folded
from xopt.proof.congruence import Congruence
from xopt.proof.forms import with_outputs
from xopt.proof.obligation import TRUE, Equation, cut
from xopt.proof.verdict import PROVED, RefusedError, Verdict, require

UNSATISFIABLE = "no input satisfies the assumptions"


class Kernel:
    """`is_premise` picks the asserts that the user has told xopt to rely on."""

    def __init__(
        self, answers: Answers, is_premise: Callable[[Node], bool] = lambda _: False
    ) -> None:
        self.answers = answers
        self.is_premise = is_premise
        self.transcript: list[entries.Entry] | None = None
        """If it is a list, each accepted entry is added to it."""
        self.forms: dict[Entity, Entity] = {}
        """What each part of the input has become."""
        self._open: Entity | None = None
        self._known = Congruence()
        self._invariant: Sequence[Equation] = ()
        self._premises: Sequence[Node] = ()

    @property
    def design(self) -> Entity:
        """The current form of the part that is open."""
        require(self._open, "no design is open")
        assert self._open
        return self.forms[self._open]

    def knows(self, left: Node, right: Node) -> bool:
        return self._known.equal(left, right)

    def unproved_marks(self, nodes: Sequence[Node]) -> list[Node]:
        return unproved_marks(self.design, nodes, self._known)

    def take(self, entry: entries.Entry) -> Verdict:
        """Check an entry, and act on it only if it is proved."""
        verdict = _attempt(self._take, entry)
        if verdict and self.transcript is not None:
            self.transcript.append(entry)
        return verdict

    def compare(self, form: Entity, other: Entity) -> Verdict:
        """Decide whether two forms with the same ports and state have the same logic."""
        self._forget_conditions()
        return _attempt(self._check_same, effects.numbered(form), effects.numbered(other))

    def _take(self, entry: entries.Entry) -> None:
        known = self._known
        match entry:
            case entries.Inference(rule, equal, given):
                is_founded = all(known.equal(*it) for it in given)
                require(is_founded, f"`{rule}` is given something that no earlier step proves")
                self._prove(entry)
                known.merge(*equal)
            case entries.Fold(node):
                is_fixed = node.op in FOLDABLE and all(it.op == "literal" for it in node.operands)
                require(is_fixed, "this node has no fixed value")
                known.merge(node, folded(node))
            case entries.Drop(op):
                require(effects.never_fires(op, known), "no step proves that this never fires")
                known.merge(op, effects.idle_result(op))
            case entries.Enable(op):
                enable = effects.enable_of(op)
                require(enable and known.equal(enable, TRUE), "no step proves that this is enabled")
                known.merge(op, effects.without_enable(op))
            case entries.Join(node, kept):
                require(effects.implies(kept, node), "an order of tokens would be lost")
                known.merge(node, b.after_all(*kept))
            case entries.Batch(_, steps):
                guards.check_guards(entry, known)
                for step in steps:
                    self._prove(step)
                self._learn(list(guards.kept_values(entry)))
            case entries.Assume():
                self._assume()
            case entries.Invariant(equations):
                design = self._clocked()
                induction.check_invariant(design, equations, self.answers)
                self._invariant = [*self._invariant, *equations]
                self._learn(induction.on_reads(design, equations))
            case entries.Open():
                self._start(entry)
            case entries.Replace():
                self._replace(entry)
            case entries.Recode(cells):
                design = self._clocked()
                invariant = induction.on_reads(design, self._invariant)
                recoding.check_recoding(design, cells, invariant, self.answers)
                self._become(recoding.recoded(design, cells))
                self._forget_conditions()

    def _prove(self, step: entries.Inference) -> None:
        require(step.equal[0].type is step.equal[1].type, "the two sides differ in type")
        obligation, variables = cut(step.equal, step.given, step.is_open, step.opaque)
        answer = self.answers.expect((obligation, step.budget))
        require(Verdict.of(answer, variables), "")

    def _learn(self, equations: Sequence[Equation]) -> None:
        for equation in equations:
            self._known.merge(*equation)

    def _assume(self) -> None:
        asserts = [it for it in self.design.nodes if it.op == "assert" and self.is_premise(it)]
        assumed = b.and_(TRUE, *[it.operands[1] for it in asserts])
        require(not self.answers.all_hold(assumed, [(~TRUE, TRUE)]), UNSATISFIABLE)
        self._premises = asserts
        self._learn([(it.operands[1], TRUE) for it in asserts])

    def _forget_conditions(self) -> None:
        """What rests on no premise or invariant is true of any design, and may stay."""
        if self._premises or self._invariant:
            self._known, self._premises, self._invariant = Congruence(), (), ()

    def _clocked(self) -> Proc | Block:
        design = self.design
        require(isinstance(design, Proc | Block) and not self._premises, "state cannot change here")
        assert isinstance(design, Proc | Block)
        return design

    def _start(self, entry: entries.Open) -> None:
        self._forget_conditions()
        form = entry.entity
        found = {it: self.forms.get(it) for it in entry.bodies}
        bodies = {it: new for it, new in found.items() if isinstance(new, Function)}
        require(len(bodies) == len(found), "a callee has no earlier form")
        if isinstance(form, Proc | Block):
            form = inline_body(form, bodies=bodies)
        elif isinstance(form, Function) and entry.inlined:
            form = inline(form, bodies=bodies, prune=entry.pruned)
        self._open = entry.entity
        self._become(form)

    def _replace(self, entry: entries.Replace) -> None:
        before = self.design
        require(entry.roots or not isinstance(before, Function), "there is no result")
        after = with_outputs(before, entry.roots, entry.origins)
        if self._premises:
            after = premises.with_premises(before, after, entry.roots, self._premises, self.knows)
        self._check_same(before, after)
        self._become(after)
        if self._premises:
            self._forget_conditions()

    def _check_same(self, before: Entity, after: Entity) -> None:
        known = self._known
        if isinstance(before, Function) and isinstance(after, Function):
            same = known.equal(before.result, after.result)
            require(same, "the steps do not lead from the input to the result")
        effects.check_effects(before, after, known)
        unproved = unproved_marks(before, after.nodes, known)
        require(not unproved, "no step proves an index that is marked `assumed_in_bounds`")

    def _become(self, form: Entity) -> None:
        assert self._open
        self.forms[self._open] = effects.numbered(form)


def _attempt(check: Callable[..., None], *arguments: object) -> Verdict:
    try:
        check(*arguments)
    except RefusedError as error:
        return error.verdict
    except XoptError as error:  # an entry that is ill-typed, or forms a cycle
        return Verdict("refuted", reason=error.cause)
    return PROVED
