"""Runs the checks on the designs of many seeds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from xopt.errors import XoptError, check_choice
from xopt.files import PathLike
from xopt.fuzzing.checks import CHECKS, Finding, applicable, examine
from xopt.fuzzing.reducer import reduce
from xopt.fuzzing.subject import options_of
from xopt.generate.blocks import random_blocks
from xopt.generate.designs import random_function
from xopt.generate.expressions import OPERATORS
from xopt.generate.logic import Dice
from xopt.generate.networks import random_network, random_proc, random_ring
from xopt.ir.ops import CALLS, EFFECTS
from xopt.ir.package import Package
from xopt.passes.custom import Custom
from xopt.passes.engine import Rule
from xopt.passes.pattern import Pattern
from xopt.reader.parser import parse
from xopt.rulekit.catalogue import built_in
from xopt.rulekit.loading import Source
from xopt.workers import map_in_parallel

if TYPE_CHECKING:
    from concurrent.futures import Executor

SIZE = 16
_CLOCKED = {
    "proc": random_proc,
    "ring": random_ring,
    "network": random_network,
    "block": random_blocks,
}
KINDS = {"function": "fn", "proc": "proc", "ring": "proc", "network": "proc", "block": "block"}
"""Each kind of design, and what its top is."""
_WIDTHS = ((0, 1, 2, 3), (1, 2, 3, 4, 5), (4, 8), (4, 8), (1, 7, 8, 16), (1, 8, 32), (63, 64, 65))
_ALL = (*OPERATORS, *sorted(CALLS | EFFECTS), "after_all", "min_delay")
_THEMES = (
    (
        "add",
        "add",
        "sub",
        "neg",
        "umul",
        "smul",
        "zero_ext",
        "sign_ext",
        "bit_slice",
        "concat",
        "sel",
    ),
    ("sel", "priority_sel", "one_hot_sel", "one_hot", "decode", "eq", "ult", "add", "sub", "umul"),
    ("and", "or", "xor", "xor", "not", "xor_reduce", "or_reduce", "concat", "bit_slice", "sel"),
    ("shll", "shrl", "shra", "dynamic_bit_slice", "bit_slice", "and", "or", "sel", "ult", "sub"),
    ("array", "array_index", "array_update", "array_slice", "tuple", "tuple_index", "sel", "eq"),
)
"""Ops that the costed passes look for together."""


@dataclass(frozen=True)
class Failure:
    """A design on which two parts of xopt disagree, or one crashes."""

    seed: int
    check: str
    cause: str
    detail: str
    ir: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"options": options_of(self.seed)}


def random_package(
    seed: int, size: int = SIZE, rules: Sequence[Custom] = (), kind: str = "function"
) -> Package:
    """Return a design of about `size` expressions, many of them what some rule matches."""
    own = [it for it in rules if isinstance(it, Rule)]
    if kind in _CLOCKED:
        dice = Dice(f"{kind} {seed}", _patterns(own or built_in()))
        return parse(str(_CLOCKED[kind](dice, size)))
    random = Random(f"design {seed}")
    ops = random.choice((_ALL, _ALL, _ALL, random.sample(_ALL, 6), *_THEMES))
    aimed = random.choice((built_in(), own or built_in())) if ops is _ALL or own else []
    count, widths = random.randint(min(size, 2), size), random.choice(_WIDTHS)
    function = random_function(seed, count, widths, ops, (), _patterns(aimed))
    return Package.of(function, f"fuzz_{seed}")


def _patterns(rules: Iterable[Rule]) -> list[Pattern]:
    return [it for rule in rules for it in rule.patterns[:8]]


def fuzz(
    seeds: Iterable[int],
    *,
    size: int = SIZE,
    kinds: Sequence[str] | None = None,
    checks: Sequence[str] | None = None,
    rules: Iterable[PathLike] = (),
    shrink: bool = True,
    workers: Executor | None = None,
) -> Iterator[Failure | None]:
    """Yield for each seed its failure, or None. `rules` names files or installed rule sets.

    The seeds take turns among the `kinds`: `function`, `proc`, `ring`, `network` and `block`. By
    default that is each kind to which one of the `checks` applies, but with `rules` only functions.
    """
    for name in kinds or ():
        check_choice("kind of design", name, KINDS)
    for name in checks or ():
        check_choice("check", name, CHECKS)
    sources = [Source.find(it) for it in rules]
    checks, asked = list(checks or CHECKS), kinds or (["function"] if sources else list(KINDS))
    kinds = [kind for kind in asked if applicable(KINDS[kind], checks)]
    if not kinds:
        raise XoptError(f"none of these checks applies to a {' or a '.join(asked)}")
    return map_in_parallel(workers, partial(_try, size, kinds, checks, sources, shrink), seeds)


def shrunk(package: Package, seed: int, finding: Finding, rules: Sequence[Custom] = ()) -> Package:
    """Return a small package that fails in the same way."""

    def fails(candidate: Package) -> bool:
        return (examine(candidate, seed, [finding.check], rules) or ())[:2] == finding[:2]

    return reduce(package, fails) if fails(package) else package


def _try(
    size: int,
    kinds: Sequence[str],
    checks: Sequence[str],
    sources: Sequence[Source],
    shrink: bool,
    seed: int,
) -> Failure | None:
    rules = [it for source in sources for it in source.load()]
    package = random_package(seed, size, rules, kinds[seed % len(kinds)])
    if not (finding := examine(package, seed, checks, rules)):
        return None
    if shrink:
        package = shrunk(package, seed, finding, rules)
        finding = examine(package, seed, [finding.check], rules) or finding
    return Failure(seed, *finding, str(package))
