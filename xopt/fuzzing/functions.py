"""What must hold of any function."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

from xopt.analysis.transfer import Analysis
from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.equivalence.functions import check_equivalence
from xopt.fuzzing.subject import COMMON_CHECKS, FailedError, Subject, random_pipeline
from xopt.fuzzing.verilog import check_back_ends
from xopt.interp.blocks import random_rows
from xopt.interp.interpreter import evaluate
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir import builder as b
from xopt.ir import scalar
from xopt.ir.entities import Function
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.package import Package
from xopt.ir.values import format_call
from xopt.passes.custom import Custom
from xopt.proof.solver import QUICK
from xopt.rewriting.prover import Claim, Prover
from xopt.sim.functions import simulate
from xopt.sim.simulators import interpret

_CALLS, _CYCLES = 200, 12


class FunctionSubject(Subject):
    def __init__(self, package: Package, seed: int, rules: Sequence[Custom]) -> None:
        super().__init__(package, seed, rules)
        self.function = package.function()
        self.calls = random_calls(self.function, _CALLS, seed)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return evaluate(self.function, self.calls)

    @cached_property
    def flat(self) -> Function:
        return inline(self.function, foreign=True)

    def check_same(self, what: str, other: Package) -> None:
        self.compare(f"the {what} function", evaluate(other.function(), self.calls))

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
                raise FailedError(f"{what} differs", detail.format(format_call(call), *difference))


def _interpreter(subject: FunctionSubject) -> None:
    subject.compare("the inlined function", evaluate(subject.flat, subject.calls))
    for row in range(8):
        if subject.values(row)[subject.flat.result] != subject.outcomes[row].value.bits:
            raise FailedError("one call differs from many at once", format_call(subject.calls[row]))


def _analysis(subject: FunctionSubject) -> None:
    facts = Analysis()
    for row in range(24):
        for node, value in subject.values(row).items():
            if not facts(node).admits(value):
                raise FailedError(f"a fact of {node.op} is false", format_call(subject.calls[row]))


def _solver(subject: FunctionSubject) -> None:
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
            raise FailedError("Z3 differs from the interpreter")
    pairs = [(x, y) for x in nodes for y in postorder([x])[-6:] if x.type is y.type]
    pairs = [(x, y) for x, y in pairs if any(values[x] != values[y] for values in rows)]
    for x, y in random.sample(pairs, min(len(pairs), 4)):
        if prover.prove(Claim(x, y), budget=QUICK):
            raise FailedError("different nodes are proved equal", f"{x} and {y}")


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


def _equivalence(subject: FunctionSubject) -> None:
    result = check_equivalence(subject.function, subject.after.function(), timeout=1)
    if result.counterexample is not None:
        raise FailedError(
            "the optimized function is not equivalent", format_call(result.counterexample)
        )


def _hardware(subject: FunctionSubject) -> None:
    for what, package in (("input", subject.package), ("output", subject.after)):
        options = _codegen_options(Random(f"{what} {subject.seed}"))
        calls = subject.calls[:_CYCLES]
        result = simulate(package.function(), calls, simulator="amaranth", options=options)
        subject.compare(f"the hardware of the {what}", result.outcomes)


def _verilog(subject: FunctionSubject) -> None:
    options = _codegen_options(Random(f"verilog {subject.seed}"))
    hardware = Hardware(subject.either, target=subject.target, options=options)
    rows = random_rows(hardware.module.circuit, _CYCLES, subject.seed)
    check_back_ends(hardware, interpret(hardware, rows))


def _codegen_options(random: Random) -> CodegenOptions:
    if random.random() < 0.5:
        return DEFAULTS
    has_valid = random.random() < 0.5
    return replace(
        random_pipeline(random, random.randint(1, 4)),
        input_valid_signal="in_valid" if has_valid else None,
        output_valid_signal="out_valid" if has_valid else None,
    )


FUNCTION_CHECKS: dict[str, Callable[[FunctionSubject], None]] = {
    **COMMON_CHECKS,
    "interpreter": _interpreter,
    "analysis": _analysis,
    "solver": _solver,
    "equivalence": _equivalence,
    "hardware": _hardware,
    "verilog": _verilog,
}
