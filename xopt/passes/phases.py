"""Runs the costed passes of one phase in rounds, and undoes what makes the design worse."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from xopt import progress
from xopt.analysis.priced import PricedDesign
from xopt.ir.node import Node
from xopt.passes.costed.lift.search import Decision
from xopt.passes.query import Query
from xopt.passes.samples import Samples
from xopt.passes.schedule import Pass, Phase
from xopt.passes.search import Search
from xopt.rewriting.rewriter import Rewriter

Pricer = Callable[[Sequence[Node]], PricedDesign]
ROUNDS = (0, 1, 3, 6)
"""How often the costed passes may repeat, at each level."""
_PATIENCE = (0, 3, 5, 64)
"""How many wrong guesses a pass may put to the solver, at each level."""
_MOST_RETRIED = 2000
"""On more nodes, a pass that found nothing is not tried again in its phase."""
LARGE = 10_000
"""From half this many nodes, a design gets one round fewer for each doubling."""


@dataclass
class Findings:
    """What a phase leaves for the later ones, and for the report."""

    samples: Samples | None = None
    earlier: list[Sequence[Node]] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    passes_used: set[str] = field(default_factory=set)


@dataclass
class PhaseRunner:
    rewriter: Rewriter
    pricer: Pricer
    level: int
    enabled: Collection[str]
    findings: Findings

    def run(self, phase: Phase, roots: Sequence[Node]) -> Sequence[Node]:
        priced = self._priced(roots)
        rounds = ROUNDS[self.level] - (2 * len(priced.nodes) // LARGE).bit_length()
        rounds = min(max(rounds, phase.least_rounds), phase.most_rounds)
        if phase.is_kept and priced.roots not in self.findings.earlier:
            self.findings.earlier.append(priced.roots)
        undo_if_worse = self._checkpoint(priced)
        passes = [it for it in phase.passes if it.name in self.enabled]
        return undo_if_worse(self._repeat(passes * rounds, priced)).roots

    def _priced(self, roots: Sequence[Node]) -> PricedDesign:
        return self.pricer(self.rewriter.rebuild(roots))

    def _repeat(self, passes: Sequence[Pass], priced: PricedDesign) -> PricedDesign:
        """Run the passes in turn, except those that have left this same design as it is."""
        settled: set[str] = set()
        idle: set[str] = set()
        for each in passes:
            if self.rewriter.prover.is_out_of_time:
                break
            if each.name in settled or each.name in idle:
                continue
            before = priced.roots
            with progress.task(f"{each.name}, on {len(priced.nodes)} nodes"):
                priced = self._run_pass(each, priced)
            if priced.roots != before:
                settled.clear()
            else:
                (idle if len(priced.nodes) > _MOST_RETRIED else settled).add(each.name)
        return priced

    def _run_pass(self, each: Pass, priced: PricedDesign) -> PricedDesign:
        rewriter, findings = self.rewriter, self.findings
        undo_if_worse = self._checkpoint(priced)
        search = Search(
            rewriter, priced, Query(rewriter.prover), lambda: self._sample(priced), findings.earlier
        )
        findings.decisions += [it for it in each.run(search) or () if it.chain or it.blocked]
        roots = search.edit.apply()
        if not search.changed:
            return priced
        findings.passes_used.add(each.name)
        result = self._priced(roots)
        for follower in (it for it in each.then if it.name in self.enabled):
            result = self._run_pass(follower, result)
        return result if each.pays_later else undo_if_worse(result)

    def _checkpoint(self, before: PricedDesign) -> Callable[[PricedDesign], PricedDesign]:
        """Return a function that undoes all since now, if the design as a whole got worse."""
        record, decisions = self.rewriter.record, self.findings.decisions
        counts, decided = (record.applied.copy(), record.proved), len(decisions)
        steps, mux_rules = len(record.history or ()), len(record.ancestry.mux_rules)

        def undo_if_worse(after: PricedDesign) -> PricedDesign:
            if after.score <= before.score + 1e-9:
                return after
            record.applied, record.proved = counts
            if record.history:
                del record.history[steps:]
            del record.ancestry.mux_rules[mux_rules:]
            undone = decisions[decided:]
            decisions[decided:] = [it._replace(pays=False, applied=False) for it in undone]
            return self._priced(before.roots)

        return undo_if_worse

    def _sample(self, priced: PricedDesign) -> Samples:
        findings = self.findings
        findings.samples = findings.samples or Samples(priced.nodes, _PATIENCE[self.level])
        return findings.samples
