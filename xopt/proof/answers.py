"""The solver's answers, each worked out once: here, or ahead of need by other processes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.proof.obligation import TRUE, Equation, Obligation, cut
from xopt.proof.solver import PROVED, QUICK, Answer, solve
from xopt.proof.verdict import Verdict

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Question = tuple[Obligation, int]
"""An obligation and a budget, which together fix the answer."""
STATE_BUDGET = 5 * QUICK
_BATCH = 32


def as_one(claims: Sequence[Equation]) -> Equation:
    """Return an equation that holds exactly where all of these do."""
    if len(claims) == 1:
        return claims[0]
    return b.and_(TRUE, *[b.eq(*claim) for claim in claims]), TRUE


class Answers:
    def __init__(self, proved_before: Callable[[Question], bool] = lambda _: False) -> None:
        self.known: dict[Question, Answer] = {}
        self.proved_before = proved_before
        self.deadline: float | None = None
        """A time on the monotonic clock after which every new question is left unknown."""

    def recall(self, question: Question) -> Answer | None:
        answer = self.known.get(question)
        if answer is None and self.proved_before(question):
            answer = self.known[question] = PROVED
        return answer

    def ask(self, question: Question) -> Answer:
        answer = self.recall(question)
        if answer is None:
            answer = self.known[question] = solve(*question, self.deadline)
        return answer

    def all_hold(self, assumed: Node, claims: Sequence[Equation]) -> Verdict:
        """Decide whether the claims hold wherever a bit is 1, from all the logic under them."""
        if len(claims) > 1 and not any(left.type.has_token for left, _ in claims):
            verdict = self.all_hold(assumed, [as_one(claims)])
            if verdict.status != "unknown":
                return verdict
        for claim in claims:
            obligation, variables = cut(claim, [(assumed, TRUE)], lambda _: True)
            if not (verdict := Verdict.of(self.ask((obligation, STATE_BUDGET)), variables)):
                return verdict
        return Verdict("proved")

    def scripts(self) -> list[str]:
        """Return each proved obligation as an SMT-LIB script, whose answer is `unsat`."""
        proved = {it.smtlib() for (it, _), answer in self.known.items() if answer == PROVED}
        start = "(set-logic QF_UFBV)\n(set-info :status unsat)\n"
        return [f"{start}{text}\n(check-sat)\n" for text in sorted(proved)]

    def expect(self, question: Question) -> Answer:
        """Ask a question whose answer is nearly always "proved"."""
        return self.ask(question)


class OptimisticAnswers(Answers):
    """Answers "proved" to what is expected, and has workers check that meanwhile.

    A run that used it counts only if `settle` then returns True. It was then told exactly what
    `Answers` would have told it, so its result does not depend on the workers.
    """

    def __init__(self, workers: Executor, answers: Answers) -> None:
        super().__init__(answers.proved_before)
        self.known = answers.known
        self._workers = workers
        self._assumed: dict[Question, None] = {}
        self._batch: list[Question] = []
        self._sent: list[tuple[list[Question], Future[list[Answer]]]] = []

    def expect(self, question: Question) -> Answer:
        if question not in self._assumed and not self.recall(question):
            self._assumed[question] = None
            self._batch.append(question)
            if len(self._batch) == _BATCH:
                self._send()
        return self.known.get(question, PROVED)

    def settle(self) -> bool:
        """Wait for the workers, and return whether all that was assumed is proved."""
        self._send()
        for questions, future in self._sent:
            self.known.update(zip(questions, future.result(), strict=True))
        return all(self.known[question] == PROVED for question in self._assumed)

    def _send(self) -> None:
        batch, self._batch = self._batch, []
        self._sent.append((batch, self._workers.submit(_solve_all, batch)))


def _solve_all(questions: Sequence[Question]) -> list[Answer]:
    return [solve(*question) for question in questions]
