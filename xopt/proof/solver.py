"""Decides an obligation by a plan: an ordered list of strategies, the cheapest first."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from xopt.ir.scalar import evaluate
from xopt.proof.algebra import is_identity
from xopt.proof.cases import split, split_shift
from xopt.proof.integers import is_encodable, to_integers
from xopt.proof.obligation import Obligation
from xopt.proof.queries import PROVED as PROVED
from xopt.proof.queries import UNKNOWN, Session, holds_in_shared_context
from xopt.proof.queries import Answer as Answer

GLANCE, QUICK, BRISK, THOROUGH = 50_000, 200_000, 250_000, 5_000_000
"""Budgets in Z3's `rlimit` units, of which a million take about half a second."""
_SHARED_PART = 20
"""In a shared context the count depends on earlier queries. So a query there gets a small part of
the budget, and only a proof counts, which the strategies after it would have found too."""
_AT_ONCE = 10_000
_MOST_BITS_SHARED, _WIDEST_SHARED = 20_000, 64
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

Strategy = Callable[["_Problem"], Answer | None]
"""It gives the final answer, or None to leave the problem to the next."""


def solve(
    obligation: Obligation,
    budget: int,
    deadline: float | None = None,
    plan: Sequence[Strategy] | None = None,
) -> Answer:
    """A budget of 0 is no limit. The default plan is the one that suits the budget."""
    return _Problem(obligation, budget, deadline, _SPLITS).follow(plan or _usual_plan(budget))


def blast(obligation: Obligation, budget: int, deadline: float | None = None) -> Answer:
    """Ask Z3 one plain question, with none of the other ways before it."""
    return solve(obligation, budget, deadline, [_eagerly])


class _Problem:
    def __init__(
        self, obligation: Obligation, budget: int, deadline: float | None, splits: int
    ) -> None:
        self.obligation, self.budget = obligation, budget
        self.deadline, self.splits = deadline, splits
        self.quick = Session(min(budget or QUICK, QUICK), deadline)
        self.full = Session(budget, deadline)
        self.case_budget = max(budget // 8, QUICK + 1)
        self.shared_budget = (budget or THOROUGH) // _SHARED_PART or 1
        self.ops = Counter(term.op for term in obligation.terms)
        self.bits = sum(term.type.width for term in obligation.terms)
        self.widest = obligation.widest_nonlinear()
        self.can_blast = self.widest <= _WIDEST_BLASTED
        self.is_parity = self.ops["xor"] > _LONG_PARITY

    def follow(self, plan: Sequence[Strategy]) -> Answer:
        for strategy in plan:
            if self.deadline is not None and time.monotonic() > self.deadline:
                break
            if answer := strategy(self):
                return answer
        return UNKNOWN

    @cached_property
    def text(self) -> str:
        return self.obligation.smtlib()

    @cached_property
    def is_arithmetic(self) -> bool:
        terms = self.obligation.terms
        choices = (it for it in terms if it.op in ("one_hot_sel", "priority_sel") and not it.opaque)
        if any(terms[it.operands[0]].op != "literal" for it in choices):
            return False
        return self.widest > 0 or sum(it.op in ("add", "sub") and not it.opaque for it in terms) > 2


def _proved_if(holds: object) -> Answer | None:
    return PROVED if holds else None


def _by_every_value(problem: _Problem) -> Answer | None:
    """For much logic on few bits, search is slower than trying them all."""
    terms, (left, right), premises = problem.obligation
    variables = [i for i, it in enumerate(terms) if it.op == "param"]
    if len(terms) < 200 or len(variables) != 1 or not 0 < terms[variables[0]].type.width <= 8:
        return None
    if any(it.opaque or it.op.endswith("mulp") or it.type.has_token for it in terms):
        return None
    nodes = problem.obligation.nodes()
    for value in range(1 << nodes[variables[0]].width):
        values: list[int] = []
        for term, node in zip(terms, nodes, strict=True):
            operands = [values[i] for i in term.operands]
            values.append(value if term.op == "param" else evaluate(node, operands))
        if values[left] != values[right] and all(values[x] == values[y] for x, y in premises):
            return Answer("refuted", {variables[0]: value})
    return PROVED


def _by_algebra(problem: _Problem) -> Answer | None:
    """A tree of adders takes work in proportion to its size, so a full budget allows for that."""
    terms = max(_ALGEBRA_TERMS, _TERMS_PER_BIT * problem.bits * (problem.budget >= THOROUGH))
    suits = problem.is_parity or problem.is_arithmetic
    return _proved_if(suits and is_identity(problem.obligation, terms))


def _parity_by_algebra(problem: _Problem) -> Answer | None:
    return _by_algebra(problem) if problem.is_parity else None


def _at_once(problem: _Problem) -> Answer | None:
    suits = problem.bits <= _MOST_BITS_SHARED and problem.widest <= _WIDEST_SHARED
    budget = min(problem.shared_budget, _AT_ONCE)
    return _proved_if(suits and holds_in_shared_context(problem.text, "lazy", budget))


def _as_gates(problem: _Problem) -> Answer | None:
    suits = problem.bits <= _MOST_BITS_SHARED and not problem.widest
    suits = suits and "declare-fun" not in problem.text
    return _proved_if(
        suits and holds_in_shared_context(problem.text, "eager", problem.shared_budget)
    )


def _over_integers(problem: _Problem) -> Answer | None:
    session = Session(max(problem.quick.budget, problem.budget // 5), problem.deadline)
    suits = problem.is_arithmetic and is_encodable(problem.obligation)
    return _proved_if(suits and session.holds(to_integers(problem.obligation)))


def _over_integers_if_few_selects(problem: _Problem) -> Answer | None:
    is_branchy = not problem.widest and problem.ops["sel"] > _MANY_SELECTS
    return None if is_branchy else _over_integers(problem)


def _by_rewriting(problem: _Problem) -> Answer | None:
    suits = problem.is_parity or not problem.can_blast
    return _proved_if(suits and problem.full.check(problem.text, "rewrite") == PROVED)


def _lazily_or_not_at_all(problem: _Problem) -> Answer | None:
    return problem.quick.check(problem.text, "lazy") if problem.can_blast else None


def _lazily(problem: _Problem) -> Answer | None:
    answer = _lazily_or_not_at_all(problem)
    return None if answer is UNKNOWN else answer


def _by_shift_amounts(problem: _Problem) -> Answer | None:
    """A carry that crosses a shifter is hard to follow, unless the amount is fixed."""
    ops, budget = problem.ops, problem.case_budget
    suits = problem.can_blast and ops["shll"] and (ops["add"] or ops["sub"] or ops["neg"])
    cases = suits and split_shift(problem.obligation)
    return _proved_if(cases and all(blast(it, budget, problem.deadline) == PROVED for it in cases))


def _with_opaque_products(problem: _Problem) -> Answer | None:
    """Only what a product is made of matters, when it moves through a select."""
    if not problem.widest:
        return None
    session = problem.quick if problem.can_blast else problem.full
    text = problem.obligation.with_opaque_arithmetic().smtlib()
    return _proved_if(session.check(text, "lazy") == PROVED)


def _by_selector_values(problem: _Problem) -> Answer | None:
    if not (problem.widest and problem.splits):
        return None
    cases = split(problem.obligation, lambda it: problem.quick.check(it.smtlib(), "lazy"))
    budget, splits = problem.case_budget, problem.splits - 1
    parts = (_Problem(it, budget, problem.deadline, splits) for it in cases or ())
    return _proved_if(cases and all(it.follow(_usual_plan(budget)) == PROVED for it in parts))


def _eagerly(problem: _Problem) -> Answer | None:
    return problem.full.check(problem.text, "eager") if problem.can_blast else None


def _eagerly_if_large(problem: _Problem) -> Answer | None:
    is_large = not problem.widest and len(problem.obligation.terms) > _MANY_TERMS
    return _eagerly(problem) if is_large else None


_ON_PRODUCTS = (_with_opaque_products, _by_selector_values)
_BRIEFLY = (_by_rewriting, _lazily_or_not_at_all, *_ON_PRODUCTS)
_PATIENTLY = (_lazily, _by_shift_amounts, *_ON_PRODUCTS, _eagerly)
_EASILY = (_by_every_value, _by_algebra, _at_once)

FOR_A_GUESS = (_by_every_value, _parity_by_algebra, _at_once, *_BRIEFLY)
FOR_A_FEW_WORDS = (*_EASILY, _over_integers, *_BRIEFLY)
FOR_MUCH_LOGIC = (
    *_EASILY, _over_integers_if_few_selects, _by_rewriting, _eagerly_if_large, *_PATIENTLY,
)  # fmt: skip
FOR_ANYTHING = (*_EASILY, _over_integers, _by_rewriting, _as_gates, *_PATIENTLY)


def _usual_plan(budget: int) -> Sequence[Strategy]:
    if not 0 < budget < THOROUGH:
        return FOR_ANYTHING
    if budget > QUICK:
        return FOR_MUCH_LOGIC
    return FOR_A_GUESS if budget == GLANCE else FOR_A_FEW_WORDS
