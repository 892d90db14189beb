"""The order of the passes, from a parsed package to an optimized one."""

from collections.abc import Collection, Iterable, Sequence

from xopt.analysis.cost import CostModel
from xopt.analysis.ledger import Ledger
from xopt.analysis.transfer import Analysis
from xopt.errors import XoptError
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.package import UNKNOWN, Function, Package, has_effect
from xopt.passes.bounds import mark_in_bounds
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.lift import explain
from xopt.passes.lift.search import Decision, lift_selects
from xopt.passes.query import Query
from xopt.passes.report import Explanation, Optimized
from xopt.passes.rules import RULES
from xopt.proof.kernel import Kernel
from xopt.proof.prover import Prover
from xopt.proof.store import Store

PASSES = ("inline", "fold", "simplify", "lift")
_ROUNDS = 8


def optimize(
    package: Package,
    top: str | None = None,
    *,
    prove: bool = True,
    passes: Collection[str] | None = None,
) -> Optimized:
    """Optimize a package's top function. The result holds only it and what it still calls.

    `passes` picks some of `inline`, `fold`, `simplify` and `lift`; equal nodes are always merged
    and dead ones dropped. Without `prove`, the same rewrites are made but not checked.
    """
    return Optimizer(RULES, prove=prove, passes=passes).run(package, top)


class Optimizer:
    def __init__(
        self,
        rules: Iterable[Rule],
        *,
        prove: bool = True,
        passes: Collection[str] | None = None,
    ) -> None:
        self.passes = PASSES if passes is None else passes
        if unknown := [name for name in self.passes if name not in PASSES]:
            raise XoptError(f"there is no pass `{unknown[0]}`; the passes are {', '.join(PASSES)}")
        store, facts = Store(), Analysis()
        self.prover = Prover(store.members, facts, trusting=not prove)
        self.model = CostModel(facts)
        rule_set = RuleSet(rules if "simplify" in self.passes else (), Query(self.prover))
        self.kernel = Kernel(
            store, self.prover if prove else None, rule_set, fold="fold" in self.passes
        )
        self.decisions: list[Decision] = []

    def run(self, package: Package, top: str | None = None) -> Optimized:
        function = package.function(top)
        if "inline" in self.passes:
            function = inline(function)
        self.kernel.origins.update(function.origins)
        params = self.kernel.rebuild(function.params)
        roots = self.improve([*function.effects, function.result])
        if "simplify" in self.passes:
            mark_in_bounds(self.kernel, postorder(roots), Query(self.prover))
            roots = self.kernel.apply(roots)
        result = Function(
            function.name,
            params,
            roots[-1],
            filter(has_effect, roots),
            origins=self.kernel.origins,
            attributes=function.attributes,
            place=function.place,
        )
        result.origins = {n: result.origins[n] for n in result.nodes if n in result.origins}
        optimized = Package.of(result, package.name)
        optimized.files, optimized.source = package.files, package.source
        return self._report(function, optimized)

    def improve(self, roots: Sequence[Node]) -> list[Node]:
        """Return the optimized form of each root."""
        roots = self.kernel.rebuild(roots)
        for round_ in range(_ROUNDS if "lift" in self.passes else 0):
            decisions = lift_selects(self.kernel, Ledger(roots, self.model), Query(self.prover))
            applied = [decision for decision in decisions if decision.applied]
            self.decisions += applied if round_ else decisions
            if not applied:
                break
            roots = self.kernel.rebuild(roots)
        return roots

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

    def _report(self, before: Function, after: Package) -> Optimized:
        tally = self.kernel.tally
        statuses = [verdict.status for _, verdict in tally.rejected]
        return Optimized(
            package=after,
            nodes_before=len(before.nodes),
            nodes_after=len(after.function().nodes),
            rules=dict(sorted(tally.applied.items())),
            proved=tally.proved,
            undecided=statuses.count("unknown"),
            refuted=statuses.count("refuted"),
            folded=tally.folded,
            explanations=tuple(dict.fromkeys(self._explain())),
            warnings=tuple(tally.warnings),
        )
