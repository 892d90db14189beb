"""The steps that one pass takes on a design. They are applied together."""

from collections import ChainMap
from collections.abc import Sequence
from functools import cached_property

from xopt.ir.node import Node
from xopt.proof.observability import ALWAYS, Observability
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Batch
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.hazards import Cycles, Waits
from xopt.rewriting.rewriter import Rewriter
from xopt.rewriting.step import Step


class Edit:
    """The kernel would refuse a whole design for one cycle or one new wait, so each step is
    screened for those as it comes, and left out alone."""

    def __init__(self, rewriter: Rewriter, roots: Sequence[Node]) -> None:
        self.rewriter = rewriter
        self.roots = roots
        self._steps: list[Step] = []
        self._table: dict[Node, Node] = {}
        self._context: Observability | None = None
        self._cycles = Cycles(rewriter.store.members)

    def observe(self) -> Observability:
        """Take only guarded steps from now on, and return when each node is observed."""
        assert not self._steps
        self._context = Observability(self.roots)
        return self._context

    def screen(self, steps: Sequence[Step]) -> Verdict:
        """Decide whether these steps, if their values are right, may join those so far."""
        table = ChainMap({step.old: step.new for step in steps}, self._table)
        if self._cycles.closed_by(steps, table):
            return Verdict("refuted", reason="a value would be computed from itself")
        if awaited := self._waits.added_by(steps, table):
            return Verdict("refuted", reason=f"an op would come to wait for {awaited}")
        return PROVED

    def submit(self, steps: Sequence[Step]) -> bool:
        """Accept all of these steps or none. A step may replace a node that another introduces."""
        guards = [(step.old, step.guard) for step in steps if step.guard]
        if self._context and not self._context.allows(guards):
            return False
        if not (verdict := self.screen(steps)):
            self.rewriter.record.rejected.append((steps[0], verdict))
            return False
        if not self.rewriter.admit(steps, self._context):
            return False
        if self._context:
            self._context.add(guards)
        self._steps += steps
        self._table.update((step.old, step.new) for step in steps)
        self._cycles.add(steps)
        self._waits.add(steps, self._table)
        return True

    def apply(self) -> list[Node]:
        """Return the roots after the accepted steps."""
        if not self._steps:
            return list(self.roots)
        prover = self.rewriter.prover
        if self._context and prover.kernel:
            proofs = [prover.inference(s.rule, s.claim(), s.given(), s.opaque) for s in self._steps]
            verdict = prover.kernel.take(Batch(self.roots, proofs))
            assert verdict, f"steps that were each proved are refused together: {verdict.reason}"
        copies = substitute(self.roots, self._table)
        # A guarded step keeps a value only where it is used, and so do the nodes that follow it.
        cubes = self._context.cubes if self._context else {}
        differing = {it for it in copies if cubes.get(it, ALWAYS) != ALWAYS}
        self.rewriter.record.inherit_all(copies, differing)
        return [copies.get(root, root) for root in self.roots]

    @cached_property
    def _waits(self) -> Waits:
        return Waits(self.roots)
