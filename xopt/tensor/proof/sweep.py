"""Proves a rule on every small example that it fires on, for all values of the elements."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import z3

from xopt.tensor.graph import Op, unplaced
from xopt.tensor.proof import control_examples, element_examples, layout_examples
from xopt.tensor.proof.example import Example
from xopt.tensor.rules import RuleContext, TensorRule
from xopt.tensor.scalars.algebra import UnsupportedError
from xopt.tensor.scalars.terms import Terms, differ, is_impossible
from xopt.tensor.semantics import Datum, Machine
from xopt.tensor.simplifier import propose

_WORK = 1_000_000
_SOLVER_BUDGET = 100_000_000


class Swept(NamedTuple):
    status: Literal["proved", "refuted", "unknown", "never fires"]
    proved: int
    """The examples on which the rule fired and was proven."""
    declined: int
    """The examples of its ops on which it did not fire."""
    culprit: str = ""
    """The example that was not proven."""


@cache
def examples() -> list[Example]:
    families = (*element_examples.FAMILIES, *layout_examples.FAMILIES, *control_examples.FAMILIES)
    return [example for family in families for example in family()]


def verify(rule: TensorRule) -> Swept:
    proved = declined = 0
    for example in examples():
        if rule.ops and example.op.name not in rule.ops:
            continue
        replacement = propose(rule, RuleContext(unused=set(example.unused)), example.op)
        if replacement is None:
            declined += 1
        elif verdict := _is_equal(example, replacement):
            proved += 1
        else:
            return Swept(
                "unknown" if verdict is None else "refuted", proved, declined, _describe(example.op)
            )
    return Swept("proved" if proved else "never fires", proved, declined)


def _is_equal(example: Example, replacement: list[Any]) -> bool | None:
    machine, placed = Machine(Terms(_WORK)), set[Op]()
    ops = unplaced(example.op.results, placed)
    for value in dict.fromkeys(it for op in ops for it in op.inputs()):
        if not value.op:
            machine.values[value] = machine.anything(example.actual.get(value, value.type))
    for op in ops:
        machine.step(op)
    try:
        for op in unplaced(filter(None, replacement), placed):
            machine.step(op)
    except UnsupportedError:
        return False
    pairs = [(old, new) for old, new in zip(example.op.results, replacement, strict=True) if new]
    differences = [
        it for old, new in pairs for it in _differences(machine.get(old), machine.get(new))
    ]
    return is_impossible(z3.Or(differences), _SOLVER_BUDGET)


def _differences(old: Datum, new: Datum) -> Iterator[Any]:
    if isinstance(old, tuple) or isinstance(new, tuple):
        assert isinstance(old, tuple) and isinstance(new, tuple)
        for pair in zip(old, new, strict=True):
            yield from _differences(*pair)
    elif old.shape != new.shape:
        yield z3.BoolVal(True)
    else:
        yield from (
            differ(old.element, *it) for it in zip(old.array.flat, new.array.flat, strict=True)
        )


def _describe(op: Op) -> str:
    operands = (_describe(it.op) if it.op else str(it.type) for it in op.operands)
    attributes = (f"{key} = {it.text}" for key, it in op.attributes.items())
    data = [] if op.data is None else [f"{op.data.tolist()} : {op.result.type}"]
    return f"{op.name}({', '.join([*operands, *attributes, *data])})"
