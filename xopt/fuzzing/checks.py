"""What must hold of any function. Each check sets two independent parts of xopt side by side."""

import re
import shutil
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from xopt.analysis.transfer import Analysis
from xopt.certificate.checker import certify
from xopt.equivalence.functions import check_equivalence
from xopt.errors import XoptError
from xopt.interp import scalar
from xopt.interp.interpreter import evaluate
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir import builder as b
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.package import Function, Package
from xopt.ir.parser import parse
from xopt.ir.values import format_call
from xopt.passes.custom import Custom
from xopt.passes.pipeline import optimize
from xopt.passes.report import Optimized
from xopt.proof.prover import Claim, Prover
from xopt.proof.solver import QUICK
from xopt.sim.functions import simulate
from xopt.sim.simulators import trips_icarus

_CALLS, _CYCLES, _MUTATIONS = 200, 12, 12
_WORDS = re.compile(r'"[^"\n]*"|\w+|\s+|.')
_HOSTILE = (
    "-1",
    "0",
    "99999999999999999999",
    "0x",
    '"',
    "\\",
    "\0",
    "é",
    "()",
    "[]",
    "token",
    "ret",
)


class Finding(NamedTuple):
    check: str
    cause: str
    """The same words for every failure of this kind."""
    detail: str = ""


class _FailedError(Exception):
    pass


def examine(
    package: Package, seed: int, checks: Sequence[str], rules: Sequence[Custom] = ()
) -> Finding | None:
    """Return the first of these checks that the package's top function fails."""
    subject = _Subject(package, seed, rules)
    for name in checks:
        try:
            CHECKS[name](subject)
        except _FailedError as failure:
            return Finding(name, *failure.args)
        except Exception as error:  # the design is valid, so even an XoptError is a fault
            frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            return Finding(name, f"{type(error).__name__} in {frame.name}", traceback.format_exc())
    return None


def options_of(seed: int) -> dict[str, Any]:
    """Return how the design of this seed is optimized."""
    random = Random(f"options {seed}")
    return {
        "objective": random.choice(("balanced", "area", "delay")),
        "target": random.choice(("asic", "asic", "fpga")),
        "level": random.choice((0, 1, 2, 2, 2, 3)),
    }


class _Subject:
    def __init__(self, package: Package, seed: int, rules: Sequence[Custom]) -> None:
        self.package = package
        self.function = package.function()
        self.seed = seed
        self.rules = rules
        self.calls = random_calls(self.function, _CALLS, seed)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return evaluate(self.function, self.calls)

    @cached_property
    def flat(self) -> Function:
        return inline(self.function, foreign=True)

    @cached_property
    def optimized(self) -> Optimized:
        return optimize(self.package, rules=self.rules, certificate=True, **options_of(self.seed))

    @cached_property
    def after(self) -> Package:
        return parse(str(self.optimized.package))

    def values(self, row: int) -> dict[Node, int]:
        """Return the value of each node of `flat`, one op at a time."""
        values = {
            it: value.bits for it, value in zip(self.flat.params, self.calls[row], strict=True)
        }
        for node in self.flat.nodes[len(values) :]:
            operands = [values[it] for it in node.operands]
            values[node] = scalar.evaluate(node, operands) if node.op in PURE else 0
        return values

    def compare(self, what: str, outcomes: Sequence[Outcome]) -> None:
        for call, wanted, found in zip(self.calls, self.outcomes, outcomes, strict=False):
            if difference := first_difference(wanted, found):
                detail = "on `{}`, {} is {} in the interpreter, and not {}"
                raise _FailedError(f"{what} differs", detail.format(format_call(call), *difference))


def _printer(subject: _Subject) -> None:
    again = parse(text := str(subject.package))
    if str(again) != text:
        raise _FailedError("the text changes when it is read and printed")
    subject.compare("the printed function", evaluate(again.function(), subject.calls))


def _parser(subject: _Subject) -> None:
    """Nothing but a diagnostic with a place may come of damaged text."""
    words, random = _WORDS.findall(str(subject.package)), Random(subject.seed)
    for _ in range(_MUTATIONS):
        damaged = list(words)
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(damaged))
            alike = [it for it in words if it[0].isdigit() == damaged[at][0].isdigit()]
            others: tuple[list[str], ...] = (
                [],
                [random.choice(_HOSTILE)],
                [random.choice(alike)],
                damaged[at : at + 9] * 2,
            )
            damaged[at : at + 1] = random.choice(others)
        text = "".join(damaged[: random.choice((None, None, None, at))])
        try:
            str(parse(text))
        except XoptError as error:
            if not error.where:
                raise _FailedError("an error names no place", f"{error}\n{text}") from None
        except Exception as error:
            raise _FailedError(
                f"damaged text raises {type(error).__name__}", f"{error}\n{text}"
            ) from None


def _interpreter(subject: _Subject) -> None:
    subject.compare("the inlined function", evaluate(subject.flat, subject.calls))
    for row in range(8):
        if subject.values(row)[subject.flat.result] != subject.outcomes[row].value.bits:
            raise _FailedError(
                "one call differs from many at once", format_call(subject.calls[row])
            )


def _analysis(subject: _Subject) -> None:
    facts = Analysis()
    for row in range(24):
        for node, value in subject.values(row).items():
            if not facts(node).admits(value):
                raise _FailedError(f"a fact of {node.op} is false", format_call(subject.calls[row]))


def _solver(subject: _Subject) -> None:
    """Z3 agrees with the interpreter, and no encoding proves two different nodes equal."""
    rows = [subject.values(row) for row in range(8)]
    fixed = set(_fixed(subject.flat))
    nodes = [it for it in subject.flat.nodes if it in fixed and it.width and it.operands]
    prover, random = Prover((), Analysis()), Random(subject.seed)
    for values in rows[:2] if nodes else ():
        literals = {it: b.flat_literal(values[it], it.type) for it in fixed}
        claims = [it.copy(tuple(literals[x] for x in it.operands)) for it in nodes]
        claim = Claim(b.tuple_(*claims), b.tuple_(*[literals[it] for it in nodes]))
        if prover.prove(claim).status == "refuted":
            raise _FailedError("Z3 differs from the interpreter")
    pairs = [(x, y) for x in nodes for y in postorder([x])[-6:] if x.type is y.type]
    pairs = [(x, y) for x, y in pairs if any(values[x] != values[y] for values in rows)]
    for x, y in random.sample(pairs, min(len(pairs), 4)):
        if prover.prove(Claim(x, y), budget=QUICK):
            raise _FailedError("different nodes are proved equal", f"{x} and {y}")


def _fixed(function: Function) -> Iterator[Node]:
    """Yield the nodes that have only one meaning, on operands that do."""
    loose: set[Node] = set()
    for node in function.nodes:
        is_value = node.op in PURE or node.op == "param"
        if (
            not is_value
            or node.op.endswith("mulp")
            or node.type.has_token
            or loose & {*node.operands}
        ):
            loose.add(node)
        else:
            yield node


def _optimizer(subject: _Subject) -> None:
    optimized = subject.optimized
    subject.compare("the optimized function", evaluate(subject.after.function(), subject.calls))
    for warning in optimized.warnings:
        raise _FailedError(warning)
    for explanation in optimized.explanations if optimized.refuted else ():
        if found := re.match(r"left out (\S+): false", explanation.lines[0]):
            raise _FailedError(f"{found[1]} proposes a false step", str(explanation))


def _certificate(subject: _Subject) -> None:
    result = certify(subject.package, subject.after, subject.optimized.certificate or "")
    if result.status == "rejected":
        raise _FailedError("its certificate is rejected", result.detail)


def _equivalence(subject: _Subject) -> None:
    result = check_equivalence(subject.function, subject.after.function(), timeout=1)
    if result.counterexample is not None:
        raise _FailedError(
            "the optimized function is not equivalent", format_call(result.counterexample)
        )


def _hardware(subject: _Subject) -> None:
    is_usable = shutil.which("iverilog") and not trips_icarus(subject.flat.nodes)
    uses_icarus = subject.seed % 4 == 3 and is_usable
    simulator = "icarus" if uses_icarus else "amaranth"
    for what, function in (("input", subject.function), ("output", subject.after.function())):
        outcomes = simulate(function, subject.calls[:_CYCLES], simulator=simulator).outcomes
        subject.compare(f"the hardware of the {what}", outcomes)


CHECKS: dict[str, Callable[[_Subject], None]] = {
    "printer": _printer,
    "parser": _parser,
    "interpreter": _interpreter,
    "analysis": _analysis,
    "solver": _solver,
    "optimizer": _optimizer,
    "certificate": _certificate,
    "equivalence": _equivalence,
    "hardware": _hardware,
}
