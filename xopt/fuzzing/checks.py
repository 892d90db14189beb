"""Runs the checks on one design. Each check sets two independent parts of xopt side by side."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from xopt.fuzzing.blocks import BLOCK_CHECKS, BlockSubject
from xopt.fuzzing.functions import FUNCTION_CHECKS, FunctionSubject
from xopt.fuzzing.procs import PROC_CHECKS, ProcSubject
from xopt.fuzzing.subject import FailedError, Subject
from xopt.ir.package import Package
from xopt.passes.custom import Custom

CHECKS = (
    "printer", "parser", "interpreter", "analysis", "solver", "optimizer", "certificate",
    "equivalence", "hardware", "verilog",
)  # fmt: skip
_BY_KEYWORD: dict[str, tuple[Callable[..., Subject], Mapping[str, Callable[[Any], None]]]] = {
    "fn": (FunctionSubject, FUNCTION_CHECKS),
    "proc": (ProcSubject, PROC_CHECKS),
    "block": (BlockSubject, BLOCK_CHECKS),
}


class Finding(NamedTuple):
    check: str
    cause: str
    """The same words for every failure of this kind."""
    detail: str = ""


def applicable(keyword: str, checks: Sequence[str]) -> list[str]:
    """Return those of the checks that apply to a `fn`, a `proc` or a `block`."""
    return [name for name in checks if name in _BY_KEYWORD[keyword][1]]


def examine(
    package: Package, seed: int, checks: Sequence[str], rules: Sequence[Custom] = ()
) -> Finding | None:
    """Return the first of these checks that the package's top fails."""
    keyword = package.entity().keyword
    create, table = _BY_KEYWORD[keyword]
    subject = create(package, seed, rules)
    for name in applicable(keyword, checks):
        try:
            table[name](subject)
        except FailedError as failure:
            return Finding(name, *failure.args)
        except Exception as error:  # the design is valid, so even an XoptError is a fault
            frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            return Finding(name, f"{type(error).__name__} in {frame.name}", traceback.format_exc())
    return None
