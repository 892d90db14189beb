"""Single queries to Z3, behind a budget that gives the same answers on every machine."""

import threading
import time
from typing import Any, Literal, NamedTuple

from xopt import interrupts
from xopt.proof.integers import IntegerProblem

_BACKSTOP_SECONDS = 120.0
_LEMMA_BUDGET = 50_000
_QUERIES_PER_CONTEXT = 1000


class Answer(NamedTuple):
    status: Literal["proved", "refuted", "unknown"]
    model: dict[int, int] | None = None
    """For a refutation, the value of each variable that matters, by its index."""


PROVED, UNKNOWN = Answer("proved"), Answer("unknown")


class Session(NamedTuple):
    """`budget` is in Z3's `rlimit` units, which repeat exactly only in a fresh context."""

    budget: int
    deadline: float | None

    def check(self, text: str, method: Literal["rewrite", "lazy", "eager"]) -> Answer:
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
        if (status := self.run(solver)) != "sat":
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
        if problem.carries and any(self.run(setting, *it) == "sat" for it in (at_zero, [])):
            model, brief = setting.model(), self._replace(budget=_LEMMA_BUDGET)
            for variables in (z3.Ints(it, context) for it in problem.carries):
                for term in (sum(variables[:count]) for count in range(len(variables), 0, -1)):
                    lemma = term == model.eval(term, model_completion=True)
                    if brief.run(setting, z3.Not(lemma)) == "unsat":
                        setting.add(lemma)
                        final.add(lemma)
                        break
        return self.run(final) == "unsat"

    def run(self, solver: Any, *assumptions: Any) -> str:
        seconds = _BACKSTOP_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        timeout = max(1, int(min(seconds * 1000, 2**31)))
        solver.set(rlimit=self.budget, timeout=timeout, ctrl_c=not interrupts.are_watched())
        status = str(solver.check(*assumptions))
        if status == "unknown" and "interrupted from keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt
        return status


class _SharedContext:
    def __init__(self) -> None:
        import z3

        self.context = z3.Context()
        self.parser = z3.ParserContext(self.context)
        self.parser.from_string("(push)")
        self.solvers: dict[tuple[str, int], Any] = {}
        self.queries = 0

    def holds(self, text: str, method: Literal["lazy", "eager"], budget: int) -> bool:
        import z3

        context, solver = self.context, self.solvers.pop((method, budget), None)
        if solver is None:
            if method == "lazy":
                solver = z3.SimpleSolver(ctx=context)
            else:
                steps = "simplify", "solve-eqs", "bit-blast", "aig", "sat"
                solver = z3.Then(*steps, ctx=context).solver()
            solver.set(rlimit=budget, ctrl_c=False)
        self.queries += 1
        (failure,) = self.parser.from_string(f"(pop)(push){text}")
        solver.push()
        z3.Z3_solver_assert(context.ref(), solver.solver, failure.as_ast())
        status = z3.Z3_solver_check(context.ref(), solver.solver)
        if status != z3.Z3_L_UNDEF:  # one that was stopped halfway is not relied on again
            solver.pop()
            self.solvers[method, budget] = solver
        return bool(status == z3.Z3_L_FALSE)


_idle = threading.local()


def holds_in_shared_context(text: str, method: Literal["lazy", "eager"], budget: int) -> bool:
    """Most queries take a tenth of the time that making a context does."""
    # It is put back only if no exception has left an assertion in it.
    shared = vars(_idle).pop("context", None) or _SharedContext()
    holds = shared.holds(text, method, budget)
    if shared.queries < _QUERIES_PER_CONTEXT:
        _idle.context = shared
    return holds
