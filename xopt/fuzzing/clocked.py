"""The checks that procs and blocks have in common."""

from xopt.circuits.wiring import CombinationalLoop
from xopt.equivalence.clocked import check_clocked_equivalence
from xopt.fuzzing.subject import FailedError, Subject
from xopt.ir.values import format_channels


def check_equivalent(subject: Subject) -> None:
    result = check_clocked_equivalence(subject.package, subject.after, timeout=1, steps=4)
    if result.status == "refuted":
        detail = f"{result.detail}\n{format_channels(result.counterexample or {})}"
        raise FailedError("the optimized design is not equivalent", detail)


def looped(what: str, loop: CombinationalLoop) -> FailedError:
    return FailedError(f"{what} has a combinational loop", loop.cause)
