"""Runs an optimizer with what it needs around it: workers, and a record of its proofs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from xopt.errors import XoptError
from xopt.ir.package import Package
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized
from xopt.proof.answers import Answers, OptimisticAnswers
from xopt.proof.transcript import Entry

if TYPE_CHECKING:
    from concurrent.futures import Executor


def supervise(
    create: Callable[..., Optimizer],
    run: Callable[[Optimizer, Package], Optimized],
    package: Package,
    answers: Answers,
    certificate: bool,
    workers: Executor | None,
) -> Optimized:
    """`package` has its top marked. A run is repeated if it relied on a proof that then failed."""

    def attempt(answers: Answers) -> Optimized:
        optimizer = create(answers=answers)
        if not certificate:
            return run(optimizer, package)
        if not optimizer.prove:
            raise XoptError("a certificate needs the proofs that --no-prove skips")
        from xopt.certificate.writer import write

        transcript: list[Entry] = []
        optimizer.kernel.transcript = transcript
        result = run(optimizer, package)
        return replace(result, certificate=write(package, optimizer.assumptions, transcript))

    result = None
    if workers is not None:
        result = attempt(optimistic := OptimisticAnswers(workers, answers))
        result = result if optimistic.settle() else None
    return replace(result or attempt(answers), _answers=answers)
