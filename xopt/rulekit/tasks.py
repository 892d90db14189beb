"""Verifications as tasks that can be sent to a worker, which a rule itself cannot be."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from xopt.analysis.transfer import TRANSFERS
from xopt.rulekit.catalogue import built_in
from xopt.rulekit.loading import Source
from xopt.rulekit.transfers import verify_transfer
from xopt.rulekit.verdicts import Case, Verification
from xopt.rulekit.verify import verify

Task = Callable[[], Verification]


def tasks(
    sources: Sequence[Source], widths: Sequence[int] | None, samples: int
) -> Iterator[tuple[str, Task]]:
    """Yield a name and a task for each rule of the sources; without any, for all of xopt's."""
    for source in sources or [None]:  # type: ignore[list-item]
        for i, rule in enumerate(source.load() if source else built_in()):
            yield rule.name, partial(_verify_rule, source, i, widths, samples)
    if not sources:
        from xopt.tensor.rules import RULES as TENSOR_RULES

        for op in TRANSFERS:
            yield f"facts of {op}", partial(verify_transfer, op, widths=widths, samples=samples)
        for i, tensor_rule in enumerate(TENSOR_RULES):
            yield f"tensor {tensor_rule.name}", partial(_verify_tensor_rule, i)


def perform(task: Task) -> Verification:
    return task()


def _verify_rule(
    source: Source | None, index: int, widths: Sequence[int] | None, samples: int
) -> Verification:
    return verify((source.load() if source else built_in())[index], widths=widths, samples=samples)


def _verify_tensor_rule(index: int) -> Verification:
    from xopt.tensor.proof import sweep
    from xopt.tensor.rules import RULES as TENSOR_RULES

    swept = sweep.verify(TENSOR_RULES[index])
    cases = [Case("on small shapes", None, None, "proved")] * swept.proved
    cases += [Case(swept.culprit, None, None, swept.status)] * bool(swept.culprit)
    name = f"tensor {TENSOR_RULES[index].name}"
    return Verification(name, swept.status, tuple(cases), swept.culprit)
