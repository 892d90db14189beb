"""Z3, behind a budget that gives the same answers on every machine."""

import time
from typing import Any, Literal, NamedTuple

from xopt.proof.algebra import is_identity
from xopt.proof.cases import split, split_shift
from xopt.proof.integers import IntegerProblem, is_encodable, to_integers
from xopt.proof.obligation import Obligation

GLANCE, QUICK, BRISK, THOROUGH = 50_000, 200_000, 250_000, 5_000_000
"""Budgets in Z3's `rlimit` units, of which a million take about half a second.

A budget between QUICK and THOROUGH goes to bit-blasting, unless the obligation is small.
"""
_WIDEST_BLASTED = 128
"""`rlimit` bounds neither the time nor the memory of bit-blasting a wider multiplier."""
_LONG_PARITY = 8
"""SAT is hopeless at long chains of XORs, which rewriting cancels at once."""
_MANY_TERMS = 24
"""The lazy solver starts sooner, but beyond this size it is far weaker than bit-blasting."""
_MANY_SELECTS = 6
"""Over the integers each is a product, and `rlimit` hardly counts the work on those."""
_ALGEBRA_TERMS, _TERMS_PER_BIT = 150_000, 20
_SPLITS = 2
"""On how many selectors, one within another, an obligation may be split."""
_BACKSTOP_SECONDS = 120.0


class Answer(NamedTuple):
    status: Literal["proved", "refuted", "unknown"]
    model: dict[int, int] | None = None
    """For a refutation, the value of each variable that matters, by its index."""


PROVED, UNKNOWN = Answer("proved"), Answer("unknown")


def solve(obligation: Obligation, budget: int, deadline: float | None = None) -> Answer:
    """Try ever more expensive ways to decide an obligation. A budget of 0 is no limit."""
    return _climb(obligation, budget, deadline, _SPLITS)


def blast(obligation: Obligation, budget: int, deadline: float | None = None) -> Answer:
    """Ask Z3 one plain question, with none of the other ways before it."""
    if obligation.widest_nonlinear() > _WIDEST_BLASTED:
        return UNKNOWN
    return _Session(budget, deadline).check(obligation.smtlib(), "eager")


def _climb(obligation: Obligation, budget: int, deadline: float | None, splits: int) -> Answer:
    if deadline is not None and time.monotonic() > deadline:
        return UNKNOWN
    quick, full = _Session(min(budget or QUICK, QUICK), deadline), _Session(budget, deadline)
    if _is_table(obligation):
        return _exhaust(obligation)
    is_sum = budget != GLANCE and _is_arithmetic(obligation)
    ops = [term.op for term in obligation.terms]
    is_parity = ops.count("xor") > _LONG_PARITY
    if (is_sum or is_parity) and is_identity(obligation, _algebra_terms(obligation, budget)):
        return PROVED
    is_middling = QUICK < budget < THOROUGH
    is_branchy = (
        is_middling and not obligation.widest_nonlinear() and ops.count("sel") > _MANY_SELECTS
    )
    if (
        is_sum
        and not is_branchy
        and is_encodable(obligation)
        and _Session(max(quick.budget, budget // 5), deadline).holds(to_integers(obligation))
    ):
        return PROVED
    text, widest = obligation.smtlib(), obligation.widest_nonlinear()
    if (is_parity or widest > _WIDEST_BLASTED) and full.check(text, "rewrite") == PROVED:
        return PROVED
    if is_middling and not widest and len(obligation.terms) > _MANY_TERMS:
        return full.check(text, "eager")
    if widest <= _WIDEST_BLASTED:
        answer = quick.check(text, "lazy")
        if answer is not UNKNOWN or 0 < budget <= QUICK:
            return answer
    each = max(budget // 8, QUICK + 1)
    if widest <= _WIDEST_BLASTED and "shll" in ops and not {"add", "sub", "neg"}.isdisjoint(ops):
        # A carry that crosses a shifter is hard to follow, unless the amount is fixed.
        shifts = split_shift(obligation)
        if shifts and all(blast(it, each, deadline) == PROVED for it in shifts):
            return PROVED
    if widest:
        # Only what a product is made of matters, when it moves through a select.
        abstract = obligation.with_opaque_arithmetic().smtlib()
        if (quick if widest <= _WIDEST_BLASTED else full).check(abstract, "lazy") == PROVED:
            return PROVED
        cases = splits and split(obligation, lambda it: quick.check(it.smtlib(), "lazy"))
        if cases and all(_climb(it, each, deadline, splits - 1) == PROVED for it in cases):
            return PROVED
    return full.check(text, "eager") if widest <= _WIDEST_BLASTED else UNKNOWN


def _algebra_terms(obligation: Obligation, budget: int) -> int:
    """A tree of adders takes work in proportion to its size, so a full effort allows for that."""
    bits = sum(term.type.width for term in obligation.terms)
    return max(_ALGEBRA_TERMS, _TERMS_PER_BIT * bits if budget >= THOROUGH else 0)


def _is_table(obligation: Obligation) -> bool:
    """Whether it is much logic on few bits, where search is slower than trying every value."""
    terms = obligation.terms
    variables = [it.type for it in terms if it.op == "param"]
    if len(terms) < 200 or len(variables) != 1 or not 0 < variables[0].width <= 8:
        return False
    return not any(it.opaque or it.op.endswith("mulp") or it.type.has_token for it in terms)


def _exhaust(obligation: Obligation) -> Answer:
    import z3

    context = z3.Context()
    (failure,) = z3.parse_smt2_string(obligation.smtlib(), ctx=context)
    index, term = next(it for it in enumerate(obligation.terms) if it[1].op == "param")
    variable, failure = z3.BitVec(f"n{index}", term.type.width, context), z3.simplify(failure)
    for value in range(1 << term.type.width):
        model = z3.Model(context)
        model.update_value(variable, z3.BitVecVal(value, term.type.width, context))
        if not z3.is_false(outcome := model.eval(failure)):
            return Answer("refuted", {index: value}) if z3.is_true(outcome) else UNKNOWN
    return PROVED


def _is_arithmetic(obligation: Obligation) -> bool:
    terms = obligation.terms
    choices = (it for it in terms if it.op in ("one_hot_sel", "priority_sel") and not it.opaque)
    if any(terms[it.operands[0]].op != "literal" for it in choices):
        return False
    ops = [term.op for term in terms if not term.opaque]
    return obligation.widest_nonlinear() > 0 or ops.count("add") + ops.count("sub") > 2


class _Session(NamedTuple):
    """Each query has a context of its own, since `rlimit` repeats exactly only in a fresh one."""

    budget: int
    deadline: float | None

    def check(self, text: str, method: str) -> Answer:
        import z3  # 0.1 s that commands without proofs do not pay

        context = z3.Context()
        if method == "rewrite":
            by_bit = z3.With("simplify", split_concat_eq=True, ctx=context)
            solver = z3.Then("simplify", "solve-eqs", by_bit, by_bit, ctx=context).solver()
        elif method == "lazy":
            solver = z3.SimpleSolver(ctx=context)
        else:
            solver = z3.SolverFor("QF_UFBV" if "declare-fun" in text else "QF_BV", ctx=context)
        solver.from_string(text)
        if (status := self._run(solver)) != "sat":
            return PROVED if status == "unsat" else UNKNOWN
        model = solver.model()
        constants = (it for it in model.decls() if it.arity() == 0 and it.name()[1:].isdigit())
        values = {int(it.name()[1:]): int(model[it].as_binary_string(), 2) for it in constants}
        return Answer("refuted", values)

    def holds(self, problem: IntegerProblem) -> bool:
        """First prove, one by one, which values never wrap: all at once, that is too hard."""
        import z3

        context = z3.Context()
        expand = z3.With("simplify", som=True, ctx=context)
        final = z3.Then(expand, "solve-eqs", expand, "smt", ctx=context).solver()
        final.from_string(problem.setting + problem.failure)
        setting = z3.SimpleSolver(ctx=context)
        setting.from_string(problem.setting)
        at_zero = [z3.Int(name, context) == 0 for name in problem.inputs]
        if problem.carries and any(self._run(setting, *it) == "sat" for it in (at_zero, [])):
            model, brief = setting.model(), self._replace(budget=GLANCE)
            for variables in (z3.Ints(it, context) for it in problem.carries):
                for term in (sum(variables[:count]) for count in range(len(variables), 0, -1)):
                    lemma = term == model.eval(term, model_completion=True)
                    if brief._run(setting, z3.Not(lemma)) == "unsat":
                        setting.add(lemma)
                        final.add(lemma)
                        break
        return self._run(final) == "unsat"

    def _run(self, solver: Any, *assumptions: Any) -> str:
        seconds = _BACKSTOP_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        solver.set(rlimit=self.budget, timeout=max(1, int(min(seconds * 1000, 2**31))))
        status = str(solver.check(*assumptions))
        if status == "unknown" and "interrupted from keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt
        return status
