"""The two jobs on a tensor program: simplify it, and lower it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xopt import progress
from xopt.errors import XoptError
from xopt.ir.package import Package
from xopt.tensor.graph import Region
from xopt.tensor.mlir import bindings
from xopt.tensor.mlir.reader import CONSTANTS, read_functions
from xopt.tensor.mlir.writer import write_module
from xopt.tensor.rules import RULES, RuleContext
from xopt.tensor.rules.rule import FOLD_ELEMENT_LIMIT
from xopt.tensor.simplifier import Simplifier

_STRUCTURAL = ("inline", "cse", "dead-code")
_MAKE_TABLES = ("fold-iota", "fold-broadcast", "index-through-layout")
"""Lowering reads an iota or a broadcast as a formula, which these would turn into a table."""


@dataclass(frozen=True)
class Simplified:
    """The result of `simplify_mlir`."""

    text: str
    top: str | None
    ops_before: int
    """Ops other than constants and terminators, in the top and all that it calls."""
    ops_after: int
    rules: dict[str, int]
    """How often each rule was applied. Each is proven on small shapes, not on every use."""

    def to_json(self) -> dict[str, Any]:
        applied = sum(self.rules.values())
        return {
            "top": self.top,
            "nodes": {"before": self.ops_before, "after": self.ops_after},
            "rewrites": {
                "applied": applied,
                "proved": 0,
                "undecided": 0,
                "refuted": 0,
                "by_proven_rules": applied,
            },
            "rules": self.rules,
        }

    def summary(self) -> str:
        return (
            f"{self.top or 'module'}: {self.ops_before} ops -> {self.ops_after}; "
            f"{sum(self.rules.values())} rewrites, by rules proven on small shapes"
        )


@progress.task("simplifying tensors")
def simplify_mlir(
    source: str | bytes,
    top: str | None = None,
    *,
    file: str = "<mlir>",
    fold_element_limit: int = FOLD_ELEMENT_LIMIT,
    fold_floats: bool = True,
) -> Simplified:
    """Fold and simplify every function of a StableHLO or TOSA module, given as text or bytecode.

    No fold writes out more than `fold_element_limit` elements. `file` names the source in errors.
    """
    parsed = bindings.parse(source, file)
    functions = read_functions(parsed)
    top = _pick(functions, top, file) if top or "main" in functions or len(functions) < 2 else None
    roots = [top] if top else list(functions)
    before = _count(functions, roots)
    simplifier = Simplifier(RuleContext(functions, fold_element_limit, fold_floats), RULES)
    for name in functions:
        simplifier.run(name)
    rules = {name: n for name, n in sorted(simplifier.applied.items()) if name not in _STRUCTURAL}
    return Simplified(
        write_module(parsed, functions, top), top, before, _count(functions, roots), rules
    )


def import_mlir(
    source: str | bytes,
    top: str | None = None,
    *,
    file: str = "<mlir>",
    fold_element_limit: int = FOLD_ELEMENT_LIMIT,
    fold_floats: bool = True,
) -> Package:
    """Simplify a function of a module, by default `main` or the only one, and lower it to XLS IR.

    The arguments are those of `simplify_mlir`.
    """
    from xopt.tensor.lowering import lower  # simplifying alone needs no solver

    parsed = bindings.parse(source, file)
    functions = read_functions(parsed)
    top = _pick(functions, top, file)
    rules = [it for it in RULES if it.name not in _MAKE_TABLES]
    Simplifier(RuleContext(functions, fold_element_limit, fold_floats), rules).run(top)
    return lower(functions, top, file, None if file.startswith("<") else Path(file).stem)


def _pick(functions: Mapping[str, Region], top: str | None, file: str) -> str:
    name = top or (next(iter(functions)) if len(functions) == 1 else "main")
    if name not in functions:
        choices = ", ".join(list(functions)[:8])
        advice = f"choose one of {choices} with --top" if choices else "the module has none"
        raise XoptError(f"there is no function `{name}` with a body of one block; {advice}", file)
    return name


def _count(functions: Mapping[str, Region], roots: Iterable[str]) -> int:
    names, count = list(roots), 0
    for name in names:
        for op in functions[name].walk():
            count += op.name not in CONSTANTS
            if op.callee and op.callee in functions and op.callee not in names:
                names.append(op.callee)
    return count
