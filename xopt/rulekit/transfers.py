"""Proves the analysis of an op: what it says of the result follows from its operands' facts."""

from collections.abc import Iterable
from contextlib import suppress
from random import Random

from xopt.analysis.facts import anything
from xopt.analysis.transfer import sources
from xopt.errors import XoptError
from xopt.generate.expressions import Expressions, Style
from xopt.generate.shapes import Shapes
from xopt.ir.node import Node, postorder
from xopt.passes.pattern import Pattern, parse_pattern
from xopt.proof.answers import Answers
from xopt.proof.obligation import TRUE
from xopt.rewriting.step import Step
from xopt.rulekit.instances import ARITIES, Trial
from xopt.rulekit.tables import Picture
from xopt.rulekit.verdicts import Case, Verification
from xopt.rulekit.widths import SAMPLES, plan

_DEEPER = {
    "sel": (
        "sel(ult(x, literal()), x, _)",
        "sel(ult(x, literal()), add(x, literal()), x)",
        "sel(or_reduce(bit_slice(x)), x, add(x, literal()))",
    ),
    "array_index": ("array_index(array(*elements), _)", "array_index(literal(), _)"),
}
"""What an op's analysis looks for below its operands."""


def verify_transfer(
    op: str, *, widths: Iterable[int] | None = None, samples: int = SAMPLES
) -> Verification:
    name, cases, answers = f"facts of {op}", list[Case](), Answers()
    patterns = [Pattern(ops=frozenset([op]), rest="xs"), *map(parse_pattern, _DEEPER.get(op, ()))]
    for width, count in plan(widths, samples).items():
        random, wanted = Random(f"{op} {width}"), len(cases) + count * len(patterns)
        for draw in range(40 * count * len(patterns)):
            shapes = Shapes(random, width, random.choice(ARITIES), 0.15)
            style = Style(literal=random.choice((0, 0.2)), bounded=0.9)
            trial = None
            with suppress(XoptError):
                root = Expressions(shapes, style).match(patterns[draw % len(patterns)])
                trial = Trial(root, answers)
            if trial and len(cases) < wanted and (step := _claim(trial)):
                verdict = trial.judge(step)
                picture = Picture(step, trial.prover.openness(step.claim()), {})
                cases.append(Case(str(picture), width, None, verdict.status))
                if verdict.status == "refuted":
                    detail = picture.explain(verdict.counterexample)
                    return Verification(name, "refuted", tuple(cases), detail)
    return Verification.of(name, cases)


def _claim(trial: Trial) -> Step | None:
    """Return the step that replaces the predicate of the root's fact by 1."""
    root, facts = trial.root, trial.prover.facts
    if facts(root) is anything(root.width) or not (goal := facts(root).predicate(root)):
        return None
    below: list[Node] = [it for it in sources(root) if it.op != "literal"]
    premises = [predicate for it in below if (predicate := facts(it).predicate(it))]
    return Step("fact", goal, TRUE, postorder([root], below), premises)
