"""Proves a circuit equal to Z3's own meaning of its operation, on every input."""

from collections.abc import Callable, Sequence

import z3

from xopt.ir import builder as b
from xopt.proof.obligation import cut
from xopt.tensor.scalars.algebra import Algebra, Scalar
from xopt.tensor.scalars.circuits import Circuits
from xopt.tensor.scalars.terms import Terms, differ, is_impossible, word
from xopt.tensor.types import Element

Operation = Callable[..., Scalar]
"""Takes an algebra and the operands."""


def is_faithful(
    operation: Operation,
    operands: Sequence[Element],
    result: Element,
    circuits: Algebra | None = None,
    budget: int = 0,
) -> bool | None:
    """Return None if the budget, where 0 is no limit, does not suffice."""
    params = [b.param("x", it.width) for it in operands]
    output, built = b.param("out", result.width), operation(circuits or Circuits(0), *params)
    # The obligation says that the output is the circuit's, and asks for nothing more.
    obligation, variables = cut(
        (b.literal(0, 1), b.literal(1, 1)),
        [(output, built), *((it, it) for it in params)],
        lambda _: True,
    )
    terms = {node: z3.BitVec(f"n{i}", node.width) for i, node in variables.items()}
    wanted = word(result, operation(Terms(0), *(terms[it] for it in params)))
    definition = z3.And(z3.parse_smt2_string(obligation.smtlib()))
    return is_impossible(z3.And(definition, differ(result, terms[output], wanted)), budget)
