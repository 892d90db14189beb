"""Equivalence under assumptions, as plain equivalence of two designs that never break them."""

from collections.abc import Sequence

from xopt.circuits.netlist import choose
from xopt.interp.interpreter import evaluate
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.values import Call


class Guard:
    """Passes on a call that meets the premise, and replaces any other with one that does.

    Behind it, a function sees every allowed call and no other.
    """

    def __init__(self, params: Sequence[Node], premise: Node, example: Call) -> None:
        named = set(postorder([premise]))
        self._params = params
        self._arguments = [
            choose(premise, it, b.literal(value, it.type)) if it in named else it
            for it, value in zip(params, example, strict=True)
        ]

    def around(self, function: Function) -> Function:
        return Function(function.name, self._params, b.invoke(function, *self._arguments))

    def passed_on(self, call: Call) -> Call:
        (outcome,) = evaluate(Function("guard", self._params, b.tuple_(*self._arguments)), [call])
        return tuple(outcome.value.elements)
