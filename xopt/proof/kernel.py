"""The only code that changes a design. Passes propose steps; the kernel proves and applies them.

It takes two things as definitions rather than proving them: an op on equal operands gives an equal
result, and an op on literals gives what the interpreter says.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from xopt.interp import scalar
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.ir.package import UNKNOWN, Origin
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.observability import Context, condition
from xopt.proof.prover import PROVED, Claim, Prover, Verdict
from xopt.proof.store import Store
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Batch, Drop, Entry, Fold, Inference

_FOLDABLE = PURE - {"literal", "umulp", "smulp"}  # the halves of a partial product are not fixed
_STEPS_PER_NODE = 1000
"""Rules that need more steps than this, on average, are growing the design without end."""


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


Proposer = Callable[[Node], Iterable[Step]]


class Tally:
    """What a kernel has done."""

    def __init__(self) -> None:
        self.applied: Counter[str] = Counter()
        self.proved = 0
        self.folded = 0
        self.rejected: list[tuple[Step, Verdict]] = []
        self.warnings: list[str] = []
        self.history: list[tuple[Step, Inference | None]] | None = None
        """If it is kept, each applied step and what was proved of it."""


class Kernel:
    """With `prover` None, every step is taken on trust."""

    def __init__(
        self, store: Store, prover: Prover | None, propose: Proposer, *, fold: bool = True
    ) -> None:
        self.store = store
        self.prover = prover
        self.propose = propose
        self.fold = fold
        self.tally = Tally()
        self.origins: dict[Node, Origin] = {}
        self._normal: dict[Node, Node] = {}
        self._accepted: dict[Node, Node] = {}
        self._context: Context | None = None
        self._batch = Batch((), [])
        self._fuel = 0

    def sketch(self) -> Kernel:
        """Return a kernel that proves nothing, on which a pass can preview its candidates."""
        sketch = Kernel(self.store, None, self.propose, fold=self.fold)
        sketch._normal = dict(self._normal)
        return sketch

    def use_rules(self, propose: Proposer, *, fewer: bool) -> None:
        """With `fewer` rules than before, a node that none rewrote needs no second look."""
        self.propose = propose
        self._normal = {it: it for it, new in self._normal.items() if fewer and it is new}

    def open_context(self, roots: Sequence[Node]) -> Context:
        """Take only guarded steps, on the design under `roots`, until the next `rebuild`."""
        assert not self._accepted
        self._context, self._batch = Context(roots), Batch(list(roots), [])
        return self._context

    def judge(self, step: Step) -> Verdict:
        """Decide whether a step keeps the design's behaviour."""
        old, new = step.old, step.new
        fresh = postorder([new], self.store.members)
        if new.type is not old.type or any(node.op not in PURE for node in fresh):
            return Verdict("refuted")
        # In a batch of guarded steps, only wiring is sure to keep its definition.
        opens = old.op in WIRING or any(node.op not in WIRING for node in step.opened)
        assumes = opens or step.premises or step.lemmas
        if (step.guard is None) != (self._context is None) or (step.guard and assumes):
            return Verdict("refuted")
        if self.prover is None:
            return PROVED
        if old.op not in PURE and not step.drops_effect:
            return Verdict("refuted")
        premises = list(step.premises)
        if step.guard and self._context:
            premises.append(step.guard | ~condition(self._context.cubes[old]))
        verdict = self.prover.prove(step.claim(), step.given(), step.opaque, expected=True)
        for lemma in step.lemmas:
            verdict = verdict and self.prover.prove(lemma, expected=True)
        for premise in premises:
            verdict = verdict and self.prover.establish(premise)
        return verdict

    def submit(self, steps: Sequence[Step]) -> bool:
        """Accept all of these steps or none. The next `rebuild` applies them.

        A later step may replace a node that an earlier one introduces.
        """
        guards = [(step.old, step.guard) for step in steps if step.guard]
        if self._context and not self._context.allows(guards):
            return False
        if not self._admit(steps):
            return False
        if self._context:
            self._context.add(guards)
        self._accepted.update((step.old, step.new) for step in steps)
        return True

    def apply(self, roots: Sequence[Node]) -> list[Node]:
        """Apply the accepted steps under `roots`."""
        if self._context and self._accepted:
            self.note(self._batch)
        accepted, self._accepted, self._context = self._accepted, {}, None
        return self._substitute(roots, accepted) if accepted else list(roots)

    def rebuild(self, roots: Sequence[Node]) -> list[Node]:
        """Apply the accepted steps under `roots`, then the rules until none applies."""
        roots = self.apply(roots)
        self._fuel = _STEPS_PER_NODE * len(postorder(roots, self._normal))
        results = [self._normalize(root) for root in roots]
        self._normal = {old: new for old, new in self._normal.items() if old in self.store.members}
        return results

    def preview(self, node: Node, inner: Sequence[Step] = ()) -> Node:
        """Return what a new node would become, after these steps within it and then the rules."""
        if inner:
            table = {step.old: step.new for step in inner}
            (node,) = self._substitute([node], table, self.store.members)
        self._fuel = _STEPS_PER_NODE * 100
        return self._normalize(node)

    def _admit(self, steps: Sequence[Step]) -> bool:
        for step in steps:
            if not (verdict := self.judge(step)):
                self.tally.rejected.append((step, verdict))
                return False
        for step in steps:
            self.tally.applied[step.rule] += 1
            self.tally.proved += self.prover is not None
            if self.tally.history is not None:
                proved = (
                    self.prover.inference(step.rule, step.claim(), step.given())
                    if self.prover
                    else None
                )
                self.tally.history.append((step, proved))
            if self.prover and self.prover.transcript is not None:
                self._transcribe(self.prover, step)
            if origin := self.origins.get(step.old):
                for node in postorder([step.new], self.store.members):
                    self.origins.setdefault(node, Origin(pos=origin.pos, place=origin.place))
        return True

    def _transcribe(self, prover: Prover, step: Step) -> None:
        for lemma in step.lemmas:
            prover.note("lemma", lemma)
        proof = step.rule, step.claim(), step.given(), step.opaque
        if step.guard:
            self._batch.steps.append(prover.inference(*proof))
        else:
            prover.note(*proof)
        if step.drops_effect:
            self.note(Drop(step.old))

    def note(self, entry: Entry) -> None:
        """Add to the transcript, if one is kept."""
        if self.prover and self.prover.transcript is not None:
            self.prover.transcript.append(entry)

    def _inherit(self, old: Node, new: Node) -> None:
        """Pass a name and a source position on to a replacement that has no better ones."""
        origin = self.origins.get(old)
        if origin and new.op != "param":
            current = self.origins.get(new, UNKNOWN)
            if not current.name and (origin.name or not current.id):
                self.origins[new] = origin

    def _substitute(
        self, roots: Sequence[Node], table: Mapping[Node, Node], skip: Collection[Node] = ()
    ) -> list[Node]:
        copies = substitute(roots, table, skip)
        for node, copy in copies.items():
            self._inherit(node, copy)
        return [copies.get(root, root) for root in roots]

    def _normalize(self, root: Node) -> Node:
        normal, stack = self._normal, [root]
        waiting: dict[Node, tuple[Node, str]] = {}  # a node, what it turned into, and by which rule
        while stack:
            node = stack[-1]
            if node in normal:
                stack.pop()
            elif node in waiting:
                successor, _ = waiting[node]
                if successor not in normal:
                    self._warn_of_cycle(node, waiting)
                normal[node] = result = normal.get(successor, node)
                del waiting[node]
                self._inherit(node, result)
            elif missing := [it for it in node.operands if it not in normal]:
                stack += reversed(missing)
            else:
                member = self.store.intern(node, tuple([normal[it] for it in node.operands]))
                if member is not node:
                    self._inherit(node, member)
                successor, rule = (member, "") if member is not node else self._rewrite(node)
                if successor is node:
                    normal[node] = node
                else:
                    waiting[node] = successor, rule
                    stack.append(successor)
        return normal[root]

    def _rewrite(self, node: Node) -> tuple[Node, str]:
        if self.fold and node.op in _FOLDABLE and all(it.op == "literal" for it in node.operands):
            self.tally.folded += 1
            self.note(Fold(node))
            value = scalar.evaluate(node, [it.attrs[0] for it in node.operands])
            return b.flat_literal(value, node.type), ""
        for step in self.propose(node) if self._fuel > 0 else ():
            if step.old is node and step.new is not node and self._admit([step]):
                self._fuel -= 1
                if not self._fuel:
                    self.tally.warnings.append(f"rewriting does not end; stopped at {step.rule}")
                return step.new, step.rule
        return node, ""

    def _warn_of_cycle(self, start: Node, waiting: Mapping[Node, tuple[Node, str]]) -> None:
        chain = list(waiting)
        rules = [rule for node in chain[chain.index(start) :] if (rule := waiting[node][1])]
        warning = f"rules undo each other: {', '.join(dict.fromkeys(rules))}"
        if warning not in self.tally.warnings:
            self.tally.warnings.append(warning)
