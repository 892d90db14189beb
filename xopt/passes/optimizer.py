"""Runs the rules and the costed passes on a function, and reports what they did."""

from collections.abc import Callable, Collection, Iterable, Sequence

from xopt import progress
from xopt.analysis.cost import TARGETS, CostModel
from xopt.analysis.ledger import OBJECTIVES, Ledger
from xopt.analysis.transfer import Analysis
from xopt.errors import check_choice
from xopt.ir.inline import inline, unrolled_sizes
from xopt.ir.node import Node, postorder
from xopt.ir.package import UNKNOWN, Function, Package, has_effect
from xopt.passes.bounds import mark_in_bounds
from xopt.passes.costed.lift import explain
from xopt.passes.costed.lift.search import Decision
from xopt.passes.custom import Custom, run_custom
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.query import Query
from xopt.passes.report import Explanation, History, Optimized
from xopt.passes.samples import Samples
from xopt.passes.schedule import ACROSS_TRIPS, COSTED, ENABLING, FOLLOWERS, PHASES
from xopt.passes.search import Search
from xopt.proof.kernel import Kernel
from xopt.proof.prover import Prover
from xopt.proof.store import Store
from xopt.proof.transcript import Outcome

PASSES = ("inline", "fold", "simplify", "state", *COSTED)
_ROUNDS = (0, 1, 3, 6)
"""How often the costed passes may repeat, at each level."""
_PATIENCE = (0, 3, 5, 64)
"""How many wrong guesses a pass may put to the solver, at each level."""
_LARGE = 10_000
"""From half this many nodes, a design gets one round fewer for each doubling."""


class Optimizer:
    def __init__(
        self,
        rules: Sequence[Rule],
        *,
        objective: str = "balanced",
        target: str = "asic",
        level: int = 2,
        prove: bool = True,
        passes: Collection[str] | None = None,
        custom: Sequence[Custom] = (),
        history: bool = False,
    ) -> None:
        self.passes = PASSES if passes is None else passes
        for name in self.passes:
            check_choice("pass", name, PASSES)
        check_choice("objective", objective, OBJECTIVES)
        check_choice("target", target, TARGETS)
        check_choice("level", level, range(len(_ROUNDS)))
        self.objective, self.level = objective, level
        self.custom = custom
        self.rules = [it for it in custom if isinstance(it, Rule)]
        self.rules += rules if "simplify" in self.passes else []
        store, facts = Store(), Analysis()
        self.prover = Prover(store.members, facts, trusting=not prove)
        self.model = CostModel(facts, target)
        prover = self.prover if prove else None
        self._active = set(self.rules)
        self._bodies: dict[Function, Function] = {}
        self.kernel = Kernel(
            store, prover, RuleSet(self.rules, Query(self.prover)), fold="fold" in self.passes
        )
        self.kernel.tally.history = [] if history else None
        self.decisions: list[Decision] = []
        self._samples: Samples | None = None

    def run(self, package: Package, top: str | None = None) -> Optimized:
        function = package.function(top)
        result = self._optimize(function)
        if "simplify" in self.passes:
            mark_in_bounds(self.kernel, result.nodes, Query(self.prover))
            result = self._with_roots(result, self.kernel.apply([*result.effects, result.result]))
        optimized = Package.of(result, package.name)
        optimized.files, optimized.source = package.files, package.source
        size = (
            unrolled_sizes(function)[function] if "inline" in self.passes else len(function.nodes)
        )
        return self.report(size, optimized)

    def _optimize(self, function: Function) -> Function:
        passes, repetitive = self.passes, False
        if "inline" in passes:
            sizes = unrolled_sizes(function)
            repetitive = sizes[function] > max(_LARGE, 4 * sum(len(it.nodes) for it in sizes))
            if repetitive and self.level < 3:
                # Most of the search would be the same on every trip, so do it once, on the bodies.
                for body in (it for it in function.callees if not it.foreign):
                    self._bodies[body] = self._bodies.get(body) or self._optimize(body)
                passes = [name for name in passes if name not in COSTED or name in ACROSS_TRIPS]
            function = inline(function, bodies=self._bodies if repetitive else None)
        self.kernel.origins.update(function.origins)
        self.kernel.rebuild(function.params)
        roots = self.improve([*function.effects, function.result], passes)
        result = self._with_roots(function, roots)
        self.kernel.note(
            Outcome.of(result, "inline" in self.passes, self._bodies if repetitive else ())
        )
        return result

    def _with_roots(self, function: Function, roots: Sequence[Node]) -> Function:
        origins = self.kernel.origins
        return Function(
            function.name,
            function.params,
            roots[-1],
            filter(has_effect, roots),
            origins={
                it: origins[it] for it in postorder([*function.params, *roots]) if it in origins
            },
            attributes=function.attributes,
            place=function.place,
        )

    def improve(self, roots: Sequence[Node], passes: Collection[str]) -> list[Node]:
        """Return the optimized form of each root."""
        self._samples = None
        if self.custom:  # first alone, so that they see the ops as the input spells them
            self._use_rules([it for it in self.custom if isinstance(it, Rule)])
            roots = run_custom(self.custom, self.kernel, Query(self.prover), roots)
        for phase in PHASES:
            names = [name for name in phase.order.split() if name in passes and self.level]
            if not names and phase.resting:
                continue
            self._use_rules([rule for rule in self.rules if rule not in phase.resting])
            roots = self.kernel.rebuild(roots)
            if names:
                ledger = Ledger(roots, self.model, self.objective)
                rounds = _ROUNDS[self.level] - (2 * len(ledger.nodes) // _LARGE).bit_length()
                rounds = min(max(rounds, phase.least_rounds), phase.most_rounds)
                undo = self._checkpoint(ledger)
                roots = undo(self._repeat(names, ledger, rounds)).roots
        return list(roots)

    def _use_rules(self, rules: Sequence[Rule]) -> None:
        fewer = set(rules) <= self._active
        self._active = set(rules)
        self.kernel.use_rules(RuleSet(rules, Query(self.prover)), fewer=fewer)

    def _ledger(self, roots: Sequence[Node]) -> Ledger:
        return Ledger(self.kernel.rebuild(roots), self.model, self.objective)

    def _repeat(self, names: Sequence[str], ledger: Ledger, rounds: int) -> Ledger:
        """Run the passes in turn, until each has seen the design and left it as it is."""
        settled: dict[str, Ledger] = {}
        for name in list(names) * rounds:
            if self.prover.is_out_of_time:
                break
            if settled.get(name) is not ledger:
                settled[name] = ledger
                with progress.task(f"{name}, on {len(ledger.nodes)} nodes"):
                    ledger = self._run_pass(name, ledger)
                if ledger.roots == settled[name].roots:
                    settled = {n: ledger for n, it in settled.items() if it is settled[name]}
        return ledger

    def _run_pass(self, name: str, ledger: Ledger) -> Ledger:
        undo = self._checkpoint(ledger)
        search = Search(self.kernel, ledger, Query(self.prover), lambda: self._sample(ledger))
        decisions = COSTED[name](search) or []
        self.decisions += [it for it in decisions if it.applied or not self.decisions]
        roots = self.kernel.apply(ledger.roots)
        if not search.changed:
            return ledger
        result = self._ledger(roots)
        for follower in (it for it in FOLLOWERS.get(name, ()) if it in self.passes):
            result = self._run_pass(follower, result)
        return result if name in ENABLING else undo(result)

    def _checkpoint(self, before: Ledger) -> Callable[[Ledger], Ledger]:
        """Return a function that undoes all since now, if the design as a whole got worse."""
        tally, decided = self.kernel.tally, len(self.decisions)
        counts = tally.applied.copy(), tally.proved

        def undo_if_worse(after: Ledger) -> Ledger:
            if after.score <= before.score + 1e-9:
                return after
            tally.applied, tally.proved = counts
            if tally.history:
                del tally.history[tally.applied.total() :]
            undone = self.decisions[decided:]
            self.decisions[decided:] = [it._replace(pays=False, applied=False) for it in undone]
            return self._ledger(before.roots)

        return undo_if_worse

    def _sample(self, ledger: Ledger) -> Samples:
        self._samples = self._samples or Samples(ledger.nodes, _PATIENCE[self.level])
        return self._samples

    def _name(self, node: Node) -> str:
        name, number = self.kernel.origins.get(node, UNKNOWN)[:2]
        if node.op == "param":
            return str(node.attrs[0])
        return name or (f"{node.op}.{number}" if number else node.op)

    def _explanation(self, node: Node, lines: Iterable[str]) -> Explanation:
        place = self.kernel.origins.get(node, UNKNOWN).place
        return Explanation(self._name(node), place and str(place.location()), tuple(lines))

    def _explain(self) -> Iterable[Explanation]:
        for decision in self.decisions:
            yield self._explanation(decision.select, explain.describe(decision, self._name))
        for step, verdict in self.kernel.tally.rejected:
            reason = explain.describe_verdict(verdict, self._name)
            yield self._explanation(step.old, [f"left out {step.rule}: {reason}"])

    def report(self, size_before: int, after: Package) -> Optimized:
        tally = self.kernel.tally
        statuses = [verdict.status for _, verdict in tally.rejected]
        return Optimized(
            package=after,
            nodes_before=size_before,
            nodes_after=len(after.entity().nodes),
            rules=dict(sorted(tally.applied.items())),
            proved=tally.proved,
            undecided=statuses.count("unknown"),
            refuted=statuses.count("refuted"),
            folded=tally.folded,
            explanations=tuple(dict.fromkeys(self._explain())),
            warnings=tuple(tally.warnings),
            _history=History(tally.history, self.kernel.origins) if tally.history else History(),
        )
