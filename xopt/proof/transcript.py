"""What a run has proved, in order. A certificate is this, written down."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xopt.ir.node import Node
from xopt.ir.package import Function
from xopt.proof.obligation import Equation


class Inference(NamedTuple):
    """`equal` follows from `given`, whatever the values of the nodes in `cut`."""

    rule: str
    equal: Equation
    given: Sequence[Equation]
    cut: Collection[Node]
    opaque: Collection[Node]


class Fold(NamedTuple):
    """An op on literals is the literal that the interpreter gives."""

    node: Node


class Drop(NamedTuple):
    """An assert or trace that never fires is its token."""

    effect: Node


class Batch(NamedTuple):
    """The roots keep their values under these steps. Each is given one equation: its guard is 1."""

    roots: Sequence[Node]
    steps: list[Inference]


class Outcome(NamedTuple):
    """A function equals another. The first may be inlined, with `bodies` as found earlier."""

    function: str
    inlined: bool
    bodies: Sequence[str]
    result: Node
    effects: Sequence[Node]

    @staticmethod
    def of(new: Function, inlined: bool, bodies: Collection[Function]) -> "Outcome":
        return Outcome(new.name, inlined, [it.name for it in bodies], new.result, new.effects)


Entry = Inference | Fold | Drop | Batch | Outcome
