"""Z3, behind a budget that gives the same answers on every machine."""

import time
from typing import Any, Literal, NamedTuple

from xopt.proof.obligation import Obligation

QUICK, THOROUGH = 200_000, 5_000_000
"""Budgets in Z3's `rlimit` units, of which a million take about half a second."""
_WIDEST_BLASTED = 128
"""`rlimit` bounds neither the time nor the memory of bit-blasting a wider multiplier."""
_BACKSTOP_SECONDS = 120.0


class Answer(NamedTuple):
    status: Literal["proved", "refuted", "unknown"]
    model: dict[int, int] | None = None
    """For a refutation, the value of each variable that matters, by its index."""


UNKNOWN = Answer("unknown")


def solve(obligation: Obligation, budget: int, deadline: float | None = None) -> Answer:
    """Try ever more expensive ways to decide an obligation. A budget of 0 is no limit."""
    text = obligation.smtlib()
    if obligation.widest_nonlinear() > _WIDEST_BLASTED:
        if _check(text, "rewrite", budget, deadline).status == "proved":
            return Answer("proved")
        answer = _check(obligation.with_opaque_arithmetic().smtlib(), "lazy", budget, deadline)
        return answer if answer.status == "proved" else UNKNOWN
    answer = _check(text, "lazy", min(budget or QUICK, QUICK), deadline)
    if answer is UNKNOWN and budget != QUICK:
        answer = _check(text, "eager", budget, deadline)
    return answer


def _check(text: str, method: str, budget: int, deadline: float | None) -> Answer:
    seconds = _BACKSTOP_SECONDS if deadline is None else deadline - time.monotonic()
    if seconds <= 0:
        return UNKNOWN
    import z3  # 0.1 s that commands without proofs do not pay

    context = z3.Context()  # `rlimit` repeats exactly only in a fresh context
    solver: Any
    if method == "rewrite":
        solver = z3.Then("simplify", "propagate-values", "solve-eqs", ctx=context).solver()
    elif method == "lazy":
        solver = z3.SimpleSolver(ctx=context)
    else:
        solver = z3.SolverFor("QF_UFBV" if "declare-fun" in text else "QF_BV", ctx=context)
    solver.set(rlimit=budget, timeout=max(1, int(min(seconds * 1000, 2**31))), ctrl_c=True)
    solver.from_string(text)
    status = solver.check()
    if status == z3.unsat:
        return Answer("proved")
    if status != z3.sat:
        if "interrupted from keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt
        return UNKNOWN
    model = solver.model()
    constants = (it for it in model.decls() if it.arity() == 0 and it.name()[1:].isdigit())
    return Answer(
        "refuted", {int(it.name()[1:]): int(model[it].as_binary_string(), 2) for it in constants}
    )
