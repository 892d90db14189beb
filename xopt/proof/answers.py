"""The solver's answers, each worked out once: here, or ahead of need by other processes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xopt.proof.obligation import Obligation
from xopt.proof.solver import PROVED, THOROUGH, Answer, solve
from xopt.proof.trials import find_counterexample

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Question = tuple[Obligation, int]
"""An obligation and a budget, which together fix the answer."""
_BATCH = 8


class Answers:
    def __init__(self) -> None:
        self.known: dict[Question, Answer] = {}

    def ask(self, question: Question, deadline: float | None) -> Answer:
        answer = self.known.get(question)
        if answer is None and question[1] != THOROUGH:  # a guess, and most guesses are wrong
            model = find_counterexample(question[0])
            if model is not None:
                answer = self.known[question] = Answer("refuted", model)
        if answer is None:
            answer = self.known[question] = solve(*question, deadline)
        return answer

    def scripts(self) -> list[str]:
        """Return each proved obligation as an SMT-LIB script, whose answer is `unsat`."""
        proved = {it.smtlib() for (it, _), answer in self.known.items() if answer == PROVED}
        start = "(set-logic QF_UFBV)\n(set-info :status unsat)\n"
        return [f"{start}{text}\n(check-sat)\n" for text in sorted(proved)]

    def expect(self, question: Question, deadline: float | None) -> Answer:
        """Ask a question whose answer is nearly always "proved"."""
        return self.ask(question, deadline)


class Wager(Answers):
    """Answers "proved" to what is expected, and has workers check that meanwhile.

    A run that used it counts only if `settle` then returns True. It was then told exactly what
    `Answers` would have told it, so its result does not depend on the workers.
    """

    def __init__(self, workers: Executor, answers: Answers) -> None:
        self.known = answers.known
        self._workers = workers
        self._assumed: dict[Question, None] = {}
        self._batch: list[Question] = []
        self._sent: list[tuple[list[Question], Future[list[Answer]]]] = []

    def expect(self, question: Question, deadline: float | None) -> Answer:
        if question not in self.known and question not in self._assumed:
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
