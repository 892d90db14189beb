"""Replays a certificate through the kernel, and compares what comes out with the output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from xopt.certificate.reader import DamagedError, Reader
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Block, Declaration, Entity, Function, Proc
from xopt.ir.package import Design, Package, as_package
from xopt.proof.answers import Answers, Question
from xopt.proof.forms import needed, with_forms
from xopt.proof.kernel import Kernel
from xopt.proof.obligation import Obligation
from xopt.proof.solver import GLANCE, PROVED, THOROUGH, Answer, solve
from xopt.proof.transcript import Batch, Inference
from xopt.proof.verdict import RefusedError, require
from xopt.workers import map_in_parallel

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True)
class Certification:
    """The result of `certify`. It is true only when the certificate holds."""

    status: Literal["proved", "rejected", "unknown"]
    steps: int
    obligations: int
    """How many different questions the steps put to the solver."""
    detail: str = ""
    """Where and why it is rejected or undecided."""
    top: str = ""
    """The function, proc or block of the input that was checked."""
    assumptions: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def certify(
    before: Design,
    after: Design,
    certificate: str,
    *,
    top: str | None = None,
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
    file: str = "<certificate>",
    workers: Executor | None = None,
) -> Certification:
    """Check that the certificate's steps lead from the top of `before` to that of `after`.

    A certificate that rests on assumptions holds only if they are given here too.
    """
    before, after = as_package(before), as_package(after)
    assumptions = Assumptions.of(assume, assume_asserts)
    before = assumptions.added_to(before.with_top(top))
    reader = Reader(certificate, file, before)
    owed = _Owed()
    kernel, steps = Kernel(owed, assumptions.covers), 0

    def result(status: Literal["proved", "rejected", "unknown"], detail: str = "") -> Certification:
        names = assumptions.names(before)
        count = len(owed.places) + len(owed.known)
        return Certification(status, steps, count, detail, before.entity().name, names)

    try:
        _check_header(reader, before.entity(), assumptions)
        for entry in reader:
            first = entry.steps[0] if isinstance(entry, Batch) and entry.steps else entry
            owed.place = reader.line, first.rule if isinstance(first, Inference) else ""
            require(verdict := kernel.take(entry), verdict.reason)
            steps += len(entry.steps) if isinstance(entry, Batch) else 1
        reader.line = 0
        _check_output(kernel, with_forms(before, kernel.forms), after)
    except (DamagedError, RefusedError) as error:
        where = f"{file}:{reader.line}" if reader.line else file
        is_undecided = isinstance(error, RefusedError) and error.verdict.status == "unknown"
        doubt = "the solver cannot rule out that " * is_undecided
        return result("unknown" if is_undecided else "rejected", f"{where}: {doubt}{error}")
    found = result("proved")
    statuses = map_in_parallel(workers, _decide, owed.places)
    for (line, rule), status in zip(owed.places.values(), statuses, strict=True):
        if status == "refuted":
            return result("rejected", f"{file}:{line}: this step of `{rule}` is false")
        if status == "unknown" and found:
            detail = f"{file}:{line}: the solver cannot decide this step of `{rule}`"
            found = result("unknown", detail)
    return found


class _Owed(Answers):
    """Puts off the proofs of equations, so that they can be shared among workers at the end."""

    def __init__(self) -> None:
        super().__init__()
        self.place = 0, ""
        self.places: dict[Obligation, tuple[int, str]] = {}
        """The line and the rule that first needed each obligation."""

    def expect(self, question: Question) -> Answer:
        self.places.setdefault(question[0], self.place)
        return PROVED


def _decide(obligation: Obligation) -> str:
    status = solve(obligation, GLANCE).status
    return solve(obligation, 4 * THOROUGH).status if status == "unknown" else status


def _check_header(reader: Reader, top: Entity, given: Assumptions) -> None:
    advice = "name another top with --top"
    require(reader.top == top.name, f"it is for `{reader.top}`, not `{top.name}`; {advice}")
    for condition in reader.assumptions.conditions:
        require(condition in given.conditions, f"it assumes `{condition}`; pass that to --assume")
    is_granted = given.asserts or not reader.assumptions.asserts
    require(is_granted, "it assumes the design's asserts; pass --assume-asserts")


def _check_output(kernel: Kernel, expected: Package, after: Package) -> None:
    top = expected.entity()
    parts = {(it.keyword, it.name): it for it in after.entities}
    final = after.top or parts.get((top.keyword, top.name))
    is_same = final and (final.keyword, final.name) == (top.keyword, top.name)
    require(is_same, f"the output's top is not the {top.keyword} `{top.name}`")
    ours, theirs = needed(expected), needed(replace(after, top=final))
    found = {(it.keyword, it.name): it for it in theirs}
    require({(it.keyword, it.name) for it in ours} == found.keys(), "the output has other parts")
    channels = [_declared(it.channels) for it in (expected, after)]
    require(not channels[0] or channels[0] == channels[1], "the output has other channels")
    for form in ours:
        other, where = found[form.keyword, form.name], f"in the output's `{form.name}`"
        require(_heading(form) == _heading(other), f"{where}, the ports or the state differ")
        require(verdict := kernel.compare(form, other), f"{where}, {verdict.reason}")


def _heading(entity: Entity) -> list[object]:
    """Return all that an entity says beside its nodes."""
    heading: list[object] = [list(entity.attributes), _declared(entity.declarations)]
    if isinstance(entity, Function):
        heading += [(it.attrs, it.type) for it in entity.params]
    elif isinstance(entity, Proc):
        heading += entity.state, entity.interface
    elif isinstance(entity, Block):
        heading += entity.ports, entity.inner_attributes
    return heading


def _declared(declarations: Sequence[Declaration]) -> list[object]:
    return [(it.keyword, it.name, it.type, it.arguments, it.options) for it in declarations]
