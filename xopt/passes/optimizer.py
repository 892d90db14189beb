"""Runs the rules and the costed passes on a function, and reports what they did."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from xopt.analysis.cost import TARGETS, CostModel
from xopt.analysis.facts import Fact
from xopt.analysis.priced import OBJECTIVES, PricedDesign
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.errors import Location, XoptError, check_choice
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function
from xopt.ir.inline import unrolled_sizes
from xopt.ir.node import Node, postorder
from xopt.ir.package import Package
from xopt.ir.storage import READS
from xopt.mapping.forms import Form
from xopt.mapping.mapper import WEIGHTS, Mapper
from xopt.passes.account.story import Story
from xopt.passes.bounds import mark_in_bounds
from xopt.passes.custom import Custom, run_custom
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.phases import LARGE, ROUNDS, Findings, PhaseRunner
from xopt.passes.query import Query
from xopt.passes.report import History, Optimized
from xopt.passes.schedule import (
    COSTED,
    LOOPS,
    ON_WORDS,
    ONLY_TIMED,
    RETIRED,
    SHAPING,
    SHARING,
    TIMED,
    Phase,
)
from xopt.passes.timed import Goal, TimedDesign, is_worth_timing
from xopt.proof.answers import Answers
from xopt.proof.bounds import without_mark
from xopt.proof.forms import outputs_of, with_forms, with_outputs
from xopt.proof.kernel import Kernel
from xopt.proof.obligation import TRUE
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Assume, Entry, Open, Replace
from xopt.rewriting.edit import Edit
from xopt.rewriting.premises import rely_on
from xopt.rewriting.record import Record
from xopt.rewriting.rewriter import Rewriter
from xopt.rewriting.step import Step
from xopt.rewriting.unchecked import Unchecked

PASSES = ("inline", "fold", "simplify", "state", *COSTED, "carries")


def check_pass(name: str) -> None:
    if name not in RETIRED:
        check_choice("pass", name, PASSES)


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
        options: CodegenOptions = DEFAULTS,
        weight: float | None = None,
        assumptions: Assumptions = Assumptions(),  # noqa: B008
        answers: Answers | None = None,
    ) -> None:
        """`options` describe the hardware to come. `weight` replaces the objective's own."""
        self.passes = PASSES if passes is None else passes
        for name in self.passes:
            check_pass(name)
        check_choice("objective", objective, OBJECTIVES)
        check_choice("target", target, TARGETS)
        check_choice("level", level, range(len(ROUNDS)))
        self.objective, self.level = objective, level
        self.weight = OBJECTIVES[objective] if weight is None else weight
        self.options = replace(options, objective=objective)
        self.library = options.library(target)
        self.custom = custom
        self.rules = [it for it in custom if isinstance(it, Rule)]
        self.rules += rules if "simplify" in self.passes else []
        self.assumptions = assumptions
        self.prove = prove
        self.kernel = (Kernel if prove else Unchecked)(answers or Answers(), assumptions.covers)
        self.record = Record()
        self.record.history = [] if history else None
        self._findings = Findings()
        self._target = target
        self.restart()

    def restart(self, state: Mapping[str, Fact] = {}) -> None:
        """Forget all that rested on premises or invariants, and take these facts of the state."""
        kernel = self.kernel if self.prove else None
        self.rewriter = Rewriter(kernel, self.record, fold="fold" in self.passes)
        self.prover = self.rewriter.prover
        self.prover.answers = self.kernel.answers
        builds = self.options.builds_operators(self._target)
        model = self.options.delay_model
        self.model = CostModel(self.prover.facts, self._target, builds=builds, model=model)
        self._is_assuming = False
        self._active: set[Rule] = set()
        self._findings.earlier = []
        self._use_rules(self.rules)
        for node in self.kernel.design.nodes if state else ():
            if node.op in READS and node.name in state:
                self.prover.seed(node, state[node.name])

    def run(self, package: Package, top: str | None = None) -> Optimized:
        function = package.function(top)
        self._optimize(function, is_top=True)
        self.finish(self.passes)
        size = (
            unrolled_sizes(function)[function] if "inline" in self.passes else len(function.nodes)
        )
        return self.report(size, package.with_top(top))

    @property
    def may_work_on_callees(self) -> bool:
        """Whether a function that is inlined many times may be optimized once, ahead of that."""
        return "inline" in self.passes and self.level < 3

    def optimize_callee(self, function: Function) -> None:
        """Optimize a function that procs will take in as it is."""
        self.restart()
        self._optimize(function, is_top=False)
        self._speed_up(self.passes)

    def passes_after_callees(self) -> list[str]:
        """Return the passes that still pay on a design made of optimized functions."""
        return [it for it in self.passes if it not in COSTED or COSTED[it].across_trips]

    def _optimize(self, function: Function, *, is_top: bool) -> None:
        passes, bodies = self.passes, []
        if self.may_work_on_callees:
            sizes = unrolled_sizes(function)
            if sizes[function] > max(LARGE, 4 * sum(len(it.nodes) for it in sizes)):
                # Most of the search would be the same on every trip, so do it once, on the bodies.
                bodies = [it for it in function.callees if it in sizes and not it.foreign]
                for body in bodies:
                    if body not in self.kernel.forms:
                        self._optimize(body, is_top=False)
                passes = self.passes_after_callees()
        self.take(Open(function, "inline" in self.passes, bodies))
        self.rewriter.load(function.params)
        if is_top and self.has_premises():
            self._simplify(LOOPS)
            self.rewrite_assuming(passes)
            self._simplify(SHAPING)
        else:
            self.rewrite(passes)

    def take(self, entry: Entry) -> None:
        """Hand the kernel an entry that the run cannot do without."""
        if not (verdict := self.kernel.take(entry)):
            raise XoptError(f"the kernel refuses the result: {verdict.reason}", self._where())
        self.record.adopt(self.kernel.design)

    def replace(self, roots: Sequence[Node]) -> None:
        """Make these the design's outputs. A mark that its index has outlived goes."""
        if stale := self.kernel.unproved_marks(postorder(roots)):
            roots = self._substituted(roots, {it: without_mark(it) for it in stale})
        self.take(Replace(roots, self.record.origins))

    def _substituted(self, roots: Sequence[Node], table: Mapping[Node, Node]) -> list[Node]:
        copies = substitute(roots, table)
        self.record.inherit_all(copies)
        return [copies.get(it, it) for it in roots]

    def _outputs(self) -> list[Node]:
        return self.rewriter.load(outputs_of(self.kernel.design))

    def rewrite(self, passes: Collection[str]) -> None:
        self.replace(self.improve(outputs_of(self.kernel.design), passes))

    def has_premises(self) -> bool:
        return any(map(self.assumptions.covers, self.kernel.design.nodes))

    def rewrite_assuming(self, passes: Collection[str], state: Mapping[str, Fact] = {}) -> None:
        """Rewrite with the premises taken as true. The kernel then forgets them, and all state."""
        if not (verdict := self.kernel.take(Assume())):
            raise XoptError(verdict.reason, self._where())
        self.restart(state)
        roots = self._outputs()
        premises = list(filter(self.assumptions.covers, roots))
        # Their logic is no part of the hardware, and the kernel puts it back.
        roots = self._substituted(roots, {it: it.copy((it.operands[0], TRUE)) for it in premises})
        rely_on(self.prover, [it.operands[1] for it in premises], roots)
        self._is_assuming = True
        self.replace(self.improve(roots, passes))
        self.restart()

    def finish(self, passes: Collection[str]) -> None:
        """Take the steps after which no rule could read the design."""
        self._speed_up(passes)
        if "simplify" in self.passes:
            self.replace(mark_in_bounds(Edit(self.rewriter, self._outputs()), Query(self.prover)))
        is_extreme = self.objective != "balanced" and self._target == "asic"
        if "carries" in self.passes and is_extreme and self.level:
            self._build_operators()

    def _speed_up(self, passes: Collection[str]) -> None:
        if self.level < 2 or ONLY_TIMED.isdisjoint(passes):
            return
        roots = self._outputs()
        is_thorough = self.level == 3 or self.model.builds or bool(self.options.clock_period_ps)
        if is_worth_timing(self._priced_in_words(roots), is_thorough=is_thorough):
            self._findings.samples = None
            self.replace(self._run_phase(TIMED, roots, passes))

    def _build_operators(self) -> None:
        """XLS's code generator would leave them to synthesis, so they become gates in the IR."""
        built = Mapper(Form(self.kernel.design), self.library).build(WEIGHTS[self.objective])
        forms = built.offer(self.kernel, prove=self.prove).history
        if count := sum(len(it.changes) for it in forms):
            self.record.count("operator", self.prover, count)

    def _simplify(self, phase: Phase) -> None:
        self._use_rules([*filter(phase.allows, self.rules)])
        self.replace(self.rewriter.rebuild(outputs_of(self.kernel.design)))

    def _where(self) -> Location | None:
        return self.kernel.design.locate()

    def improve(self, roots: Sequence[Node], passes: Collection[str]) -> list[Node]:
        """Return the optimized form of each root."""
        self._findings.samples, self._findings.earlier = None, []
        if self.custom:  # first alone, so that they see the ops as the input spells them
            self._use_rules([it for it in self.custom if isinstance(it, Rule)])
            roots = run_custom(self.custom, self.rewriter, Query(self.prover), roots)
        for phase in ON_WORDS:
            roots = self._run_phase(phase, roots, passes)
        return list(roots)

    def _run_phase(
        self, phase: Phase, roots: Sequence[Node], passes: Collection[str]
    ) -> Sequence[Node]:
        has_passes = self.level and any(it.name in passes for it in phase.passes)
        if not has_passes and phase is not SHARING:  # that one has all the rules, which always run
            return roots
        self._use_rules([*filter(phase.allows, self.rules)])
        if not has_passes:
            return self.rewriter.rebuild(roots)
        pricer = self._priced_in_gates if phase is TIMED else self._priced_in_words
        runner = PhaseRunner(self.rewriter, pricer, self.level, passes, self._findings)
        return runner.run(phase, roots)

    def _use_rules(self, rules: Sequence[Rule]) -> None:
        fewer = set(rules) <= self._active
        self._active = set(rules)
        propose = RuleSet(rules, Query(self.prover))

        def sparing_premises(node: Node) -> Iterable[Step]:
            return () if self.assumptions.covers(node) else propose(node)

        self.rewriter.use_rules(sparing_premises if self._is_assuming else propose, fewer=fewer)

    def _priced_in_words(self, roots: Sequence[Node]) -> PricedDesign:
        return PricedDesign(roots, self.model, self.objective, self.weight)

    def _priced_in_gates(self, roots: Sequence[Node]) -> PricedDesign:
        design = with_outputs(self.kernel.design, roots, {})
        return TimedDesign(design, roots, self.model, self.library, self._timed_goal())

    def _timed_goal(self) -> Goal:
        """With a clock, speed saves stages and their registers, so it is worth more area."""
        if self.options.clock_period_ps:
            return Goal(self.objective, 1 + 2 * self.weight)
        return Goal(self.objective, WEIGHTS[self.objective] if self.model.builds else self.weight)

    def report(self, size_before: int, package: Package) -> Optimized:
        record, after = self.record, with_forms(package, self.kernel.forms)
        statuses = [verdict.status for _, verdict in record.rejected]
        story = Story(record, self._findings.decisions, self.custom)
        return Optimized(
            package=after,
            nodes_before=size_before,
            nodes_after=len(after.entity().nodes),
            rules=dict(sorted(record.applied.items())),
            proved=record.proved,
            undecided=statuses.count("unknown"),
            refuted=statuses.count("refuted"),
            folded=record.folded,
            explanations=tuple(dict.fromkeys(story.explanations())),
            warnings=tuple(record.warnings),
            assumptions=self.assumptions.names(package),
            _story=story,
            _passes=frozenset(self._findings.passes_used),
            _given=package,
            _library=self.library,
            _history=History()
            if record.history is None
            else History(record.history, record.origins, record.trail, self.custom),
        )
