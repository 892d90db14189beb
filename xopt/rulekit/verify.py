"""Proves a rule over a sweep of widths and arities, before it meets any design."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from xopt.errors import XoptError
from xopt.generate.designs import random_function
from xopt.generate.mentions import Mentions, mentions
from xopt.ir.node import postorder
from xopt.passes.custom import Custom, GraphPass
from xopt.passes.engine import Rule
from xopt.passes.optimizer import Optimizer
from xopt.proof.answers import Answers
from xopt.proof.verdict import Verdict
from xopt.rulekit.instances import Instance, Sampler
from xopt.rulekit.repair import weakest_conditions
from xopt.rulekit.tables import Picture
from xopt.rulekit.verdicts import Case, Verification
from xopt.rulekit.widths import SAMPLES, Plan, plan

_PATIENCE = 25
"""How much longer to look for an instance, before saying that a rule never fires."""
_NARROW = 4
_Judged = tuple[Instance, Verdict]


def verify(
    rule: Custom, *, widths: Iterable[int] | None = None, samples: int = SAMPLES
) -> Verification:
    """Prove about `samples` instances of a rule at each width; or try a pass on random designs."""
    hints = mentions(rule.action)
    sweep = plan(widths, samples, hints.numbers)
    try:
        if isinstance(rule, GraphPass):
            return _verify_pass(rule, hints, sweep)
        sampler = Sampler(rule, hints, Answers())
        judged = list(_sweep(sampler, sweep))
        if not judged:
            likely = {width: count for width, count in sweep.items() if count == samples}
            judged = list(_sweep(sampler, likely, _PATIENCE))
        return _conclude(sampler, judged, sweep)
    except XoptError as error:
        return Verification(rule.name, "error", detail=str(error))


def _sweep(sampler: Sampler, sweep: Plan, patience: int = 1) -> Iterator[_Judged]:
    """Past the narrow widths, which give the clearest example, one wrong instance is enough."""
    for width, samples in sweep.items():
        for instance in sampler.sample(width, samples, patience):
            yield instance, (verdict := instance.trial.judge(instance.step))
            if width > _NARROW and verdict.status == "refuted":
                break


def _conclude(sampler: Sampler, judged: Sequence[_Judged], sweep: Plan) -> Verification:
    name = sampler.rule.name
    cases = tuple(Case(str(it.picture()), it.width, it.arity, v.status) for it, v in judged)
    if not judged:
        detail = "no well-typed node matches its pattern; check its ops' operands"
        if sampler.matches:
            detail = f"it declined all of {sampler.matches} matches, though granted what it asked"
        return Verification(name, "never fires", detail=detail)
    if not (wrong := [it for it in judged if it[1].status == "refuted"]):
        return Verification.of(name, cases)
    instance, verdict = min(wrong, key=lambda it: _clarity(it[0]))
    if fault := verdict.reason or _hidden_operands(instance):
        return Verification(name, "refuted", cases, f"{instance.picture()}\n{fault}")

    # A condition that is not enough most likely fails where the rule did.
    tried = {n: sweep[n] for n in (instance.width, *range(_NARROW + 1), 8) if n in sweep}

    def confirm(mended: Rule) -> bool:
        with suppress(XoptError):
            again = Sampler(mended, sampler.hints, sampler.answers)
            for patience in (1, _PATIENCE):
                verdicts = (verdict for _, verdict in _sweep(again, tried, patience))
                if (first := next(verdicts, None)) is not None:
                    return bool(first) and all(verdicts)
        return False

    examples = [each for each, _ in judged if each.width <= _NARROW or each.width == instance.width]
    conditions = weakest_conditions(sampler.rule, examples, confirm)
    detail = instance.picture().explain(verdict.counterexample)
    return Verification(name, "refuted", cases, detail, tuple(conditions))


def _hidden_operands(instance: Instance) -> str | None:
    """Say so, if the step is right but its proof sees too little of the design."""
    trial, step = instance[:2]
    picture = instance.picture()
    seen = postorder([step.old], (), lambda it: () if it in picture.names else it.operands)
    if set(picture.variables).difference(seen) and trial.judge(
        step._replace(opened=postorder([step.old]))
    ):
        return "the proof cannot see operands that the pattern does not name; use `known.unfold`"
    return None


def _clarity(instance: Instance) -> tuple[int, ...]:
    """Least for the smallest instance in which each of the pattern's names is a variable."""
    picture = instance.picture()
    named = sum(name.isidentifier() for it, name in instance.names.items() if it in picture.names)
    return not instance.width, -named, instance.width, *picture.size


def _verify_pass(pass_: GraphPass, hints: Mentions, sweep: Plan) -> Verification:
    cases: list[Case] = []
    for width, samples in sweep.items():
        for seed in range(2 * samples):
            function = random_function(
                seed, 4 + seed % 16, [width], hints.ops * (seed % 4 > 0), hints.numbers
            )
            optimizer = Optimizer([], passes=(), custom=[pass_])
            optimizer.improve([function.result], ())
            record = optimizer.record
            statuses = ["proved"] * record.proved + [it.status for _, it in record.rejected]
            cases += [Case(f"a replacement in design {seed}", width, None, it) for it in statuses]
            for step, verdict in (it for it in record.rejected if it[1].status == "refuted"):
                picture = Picture(step, lambda it: it not in verdict.counterexample, {})  # noqa: B023
                detail = verdict.reason or picture.explain(verdict.counterexample)
                return Verification(pass_.name, "refuted", tuple(cases), detail)
    if not cases:
        detail = f"it replaced nothing in {2 * sum(sweep.values())} random designs"
        return Verification(pass_.name, "never fires", detail=detail)
    return Verification.of(pass_.name, cases)
