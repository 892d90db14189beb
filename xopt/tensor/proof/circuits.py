"""Proves a circuit equal to Z3's own meaning of its operation, on every input."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import z3

from xopt.ir import builder as b
from xopt.proof.obligation import cut
from xopt.tensor.scalars.algebra import Scalar
from xopt.tensor.scalars.circuits import Circuits
from xopt.tensor.scalars.terms import Terms, differ, is_impossible, word
from xopt.tensor.types import Element

Operation = Callable[..., Scalar]
"""Takes an algebra and the operands."""


def is_faithful(
    operation: Operation, operands: Sequence[Element], result: Element, *, by_cases: bool = False
) -> bool | None:
    """`by_cases` splits each float by the leading run of its magnitude, which a product needs.

    Z3 normalizes before it multiplies and the circuit does so after. In each case the shift is
    known, and the two multipliers are alike.
    """
    params = [b.param("x", it.width) for it in operands]
    output, built = b.param("out", result.width), operation(Circuits(0), *params)
    # With a goal that never holds, the obligation only says that the output is the circuit's.
    premises = [(output, built), *((it, it) for it in params)]
    obligation, variables = cut((b.literal(0, 1), b.literal(1, 1)), premises, lambda _: True)
    terms = {node: z3.BitVec(f"n{i}", node.width) for i, node in variables.items()}
    inputs = [terms[it] for it in params]
    wanted = word(result, operation(Terms(0), *inputs))
    wrong = z3.And(
        *z3.parse_smt2_string(obligation.smtlib()), differ(result, terms[output], wanted)
    )
    cases = [
        list(_cases(*it)) if by_cases else [it[1]] for it in zip(operands, inputs, strict=True)
    ]
    for x, options in zip(inputs, cases, strict=True):
        assert is_impossible(z3.And([x != it for it in options])), "the cases cover every input"
    for case in product(*cases):
        if not (verdict := is_impossible(z3.substitute(wrong, *zip(inputs, case, strict=True)), 0)):
            return verdict
    return True


def _cases(form: Element, x: Any) -> Iterator[Any]:
    size = form.width - 1
    zeros = ["0" * count + "1" for count in range(1, size)]
    ones = ["1" * count + "0" for count in range(1, form.exponent_bits)]
    for prefix in (*zeros, "0" * size, *ones, "1" * form.exponent_bits):
        rest = [z3.Extract(size - len(prefix) - 1, 0, x)] if len(prefix) < size else []
        yield z3.Concat(z3.Extract(size, size, x), z3.BitVecVal(int(prefix, 2), len(prefix)), *rest)
