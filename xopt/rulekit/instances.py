"""Instances of a rule: small designs on which it fires, each with the step that it proposes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from random import Random
from typing import Any, Literal, NamedTuple

from xopt.analysis.transfer import Analysis
from xopt.errors import XoptError
from xopt.generate.expressions import Expressions, Style
from xopt.generate.mentions import Mentions
from xopt.generate.shapes import Shapes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS, SELECTS
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.pattern import Pattern, parse_pattern
from xopt.passes.query import Query
from xopt.proof.answers import Answers
from xopt.proof.obligation import TRUE, Obligation, cut
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.prover import Claim, Prover
from xopt.rewriting.record import Record
from xopt.rewriting.rewriter import Rewriter
from xopt.rewriting.step import Step, judge
from xopt.rulekit.tables import Picture

Grants = Literal["all", "plausible", "none"]
ARITIES = (2, 3, 1, 4)
_DRAWS_PER_SAMPLE = 40


class _Credulous(Prover):
    """Grants the conditions that a rule asks for. The rule is then proved where they hold."""

    grants: Grants = "all"

    def establish(self, predicate: Node, *_: Any, **__: Any) -> Verdict:
        plausible = self.grants == "plausible" and self.facts(predicate).value != 0
        return PROVED if plausible or self.grants == "all" else Verdict("unknown")


class _Assuming(Query):
    def below(self, node: Node, bound: int) -> bool:
        return super().below(node, bound) or (bound > 0 and bool(self.always(b.ult(node, bound))))

    def disjoint(self, x: Node, y: Node) -> bool:
        return super().disjoint(x, y) or bool(self.always(b.eq(x & y, 0)))


class Trial:
    """A design of one expression, in which a rule may assume whatever it asks."""

    def __init__(self, root: Node, answers: Answers) -> None:
        rewriter = Rewriter(None, Record(), fold=False)
        (self.root,) = rewriter.load([root])
        self.prover = _Credulous(rewriter.store.members, Analysis())
        self.prover.answers = answers

    def step(self, rule: Rule, grants: Grants = "all") -> Step | None:
        self.prover.grants = grants
        steps = RuleSet([rule], _Assuming(self.prover))(self.root)
        return next((step for step in steps if step.new is not step.old), None)

    def obligation(self, step: Step) -> Obligation:
        claim = step.claim()
        return cut(claim[:2], step.given(), self.prover.openness(claim), step.opaque)[0]

    def is_vacuous(self, step: Step) -> bool:
        """Whether the step's conditions contradict each other."""
        absurd = Claim(~TRUE, TRUE, step.claim().opened)
        return bool(step.premises and self.prover.prove(absurd, step.given()))

    def judge(self, step: Step) -> Verdict:
        self.prover.grants = "all"
        return judge(step, self.prover)


class Instance(NamedTuple):
    trial: Trial
    step: Step
    width: int
    arity: int | None
    """The length of the pattern's list of operands, if it has one."""
    names: dict[Node, str]

    def picture(self) -> Picture:
        return Picture(self.step, self.trial.prover.openness(self.step.claim()), self.names)


class Sampler:
    """Finds instances that differ in what the solver is asked."""

    def __init__(self, rule: Rule, hints: Mentions, answers: Answers) -> None:
        self.rule = rule
        self.hints = hints
        self.answers = answers
        self.matches = 0
        self._seen: set[Obligation] = set()

    def sample(self, width: int, samples: int, patience: int = 1) -> Iterator[Instance]:
        """Yield about `samples` instances, shared among the rule's patterns, ops and arities."""
        variants = [it for text in self.rule.texts for it in _variants(parse_pattern(text))]
        quota = -(-samples // len(variants))
        for number, (pattern, op, arities) in enumerate(variants):
            random = Random(f"{width} {number} {patience}")
            roots = self._roots(pattern, op, width, arities, random)
            found = repeats = 0
            for root, arity, grants in islice(roots, _DRAWS_PER_SAMPLE * quota * patience):
                if found >= quota or repeats >= 6 * quota:
                    break
                for instance in (
                    self._instances(root, pattern, width, arity, grants) if root else ()
                ):
                    found, repeats = found + bool(instance), repeats + (not instance)
                    if instance:
                        yield instance

    def _roots(
        self, pattern: Pattern, op: str | None, width: int, arities: Sequence[int], random: Random
    ) -> Iterator[tuple[Node | None, int, Grants]]:
        for draw, arity in enumerate(cycle(arities)):
            is_plain = draw < len(arities)
            odd = 0 if is_plain else random.choice((0, 0.15, 0.4))
            shapes = Shapes(random, width, arity, odd, self.hints.numbers)
            style = Style() if is_plain else Style.draw(random)
            root: Node | None = None
            with suppress(XoptError):
                root = Expressions(shapes, style, *self.hints).match(pattern, op)
            yield root, arity, "plausible" if is_plain or random.random() < 0.7 else "none"

    def _instances(
        self, root: Node, pattern: Pattern, width: int, arity: int, grants: Grants
    ) -> Iterator[Instance | None]:
        """Yield None for an instance that is like an earlier one."""
        trial = Trial(root, self.answers)
        bound: dict[str, Any] = {}
        opened: list[Node] = []
        if not pattern.match(trial.root, bound, opened):
            return
        self.matches += 1
        widths = {it.width for node in opened for it in (node, *node.operands)}
        widths.update(it.width for node in opened for it in node.type.elements)
        constant = [it.op == "literal" for it in trial.root.operands]
        if width not in widths or (all(constant) and constant and OPS[root.op].pure):
            return  # an op on literals is folded before any rule sees it
        if step := trial.step(self.rule, grants):
            key = trial.obligation(step)
            if key in self._seen or trial.is_vacuous(step):
                yield None
                return
            self._seen.add(key)
            yield Instance(trial, step, width, _arity(pattern, trial.root), _names(bound, step))


def _variants(pattern: Pattern) -> Iterator[tuple[Pattern, str | None, Sequence[int]]]:
    ops = sorted(pattern.ops or ())
    for op in ops if len(ops) <= 8 else [None]:
        if pattern.rest and op and _takes_a_list(op):
            yield from ((pattern, op, [arity]) for arity in ARITIES)
        else:
            yield pattern, op, ARITIES


def _takes_a_list(op: str) -> bool:
    return op in SELECTS or OPS[op].arity is None


def _arity(pattern: Pattern, root: Node) -> int | None:
    count = len(root.operands) - (root.op in SELECTS) - (root.op == "priority_sel")
    return count if pattern.rest and _takes_a_list(root.op) else None


def _names(bound: dict[str, Any], step: Step) -> dict[Node, str]:
    names: dict[Node, str] = {}
    for name, value in bound.items():
        if isinstance(value, Node):
            names.setdefault(value, name)
        elif isinstance(value, tuple):
            names = {it: f"{name}[{i}]" for i, it in enumerate(value)} | names
    for node in postorder([step.old]):
        if node.op == "literal":
            names.pop(node, None)
    return names
