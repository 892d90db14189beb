"""Other forms of a design. Many are tried, and only the one that is taken is proved."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from xopt.analysis.transfer import Analysis
from xopt.ir.entities import Entity, Origin
from xopt.ir.node import Node
from xopt.proof.answers import Answers
from xopt.proof.forms import outputs_of, with_outputs
from xopt.proof.kernel import Kernel
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Entry, Open, Replace
from xopt.rewriting.prover import Prover


class Change(NamedTuple):
    table: Mapping[Node, Node]
    """What takes the place of some nodes."""
    prove: Callable[[Prover], bool]
    origins: Mapping[Node, Origin] = {}


class Form(NamedTuple):
    entity: Entity
    source: Form | None = None
    changes: Sequence[Change] = ()

    @staticmethod
    def of(entity: Entity) -> Form:
        """Return the design as the kernel opens it."""
        kernel = Kernel(Answers())
        _take(kernel, Open(entity, inlined=False))
        return Form(kernel.design)

    def changed(self, changes: Sequence[Change]) -> Form:
        if not changes:
            return self
        table = {old: new for change in changes for old, new in change.table.items()}
        roots, origins = outputs_of(self.entity), dict(self.entity.origins)
        copies = substitute(roots, table)
        for change in changes:
            origins |= change.origins
        named = {copies.get(node, node): origin for node, origin in origins.items()}
        entity = with_outputs(self.entity, [copies.get(it, it) for it in roots], named)
        return Form(entity, self, changes)

    def proved(self, answers: Answers) -> Form:
        """Return this form if the kernel accepts it, and otherwise as much of it as it does."""
        kernel = Kernel(answers)
        _take(kernel, Open(self.history[0].entity, inlined=False))
        return self.offer(kernel, prove=True)

    @property
    def history(self) -> list[Form]:
        """The design as it was given, and each form from there to this one."""
        return [*self.source.history, self] if self.source else [self]

    def offer(self, kernel: Kernel, *, prove: bool) -> Form:
        """Make each change in a kernel that has the design open. Return what became of that."""
        last, *later = self.history
        for form in later:
            prover = Prover(set(last.entity.nodes), Analysis(), kernel)
            holding = [change for change in form.changes if not prove or change.prove(prover)]
            last = form if len(holding) == len(form.changes) else last.changed(holding)
            # The gates' own marks are for the Verilog of this very form.
            origins = {node: it._replace(gate=None) for node, it in last.entity.origins.items()}
            _take(kernel, Replace(outputs_of(last.entity), origins))
            if last is not form:
                break
        return last


def _take(kernel: Kernel, entry: Entry) -> None:
    verdict = kernel.take(entry)
    assert verdict, f"changes that were each proved are refused together: {verdict.reason}"
