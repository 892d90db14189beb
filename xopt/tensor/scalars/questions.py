"""Whether a bit of a circuit can ever be 1: this bounds loops and allows trees."""

from functools import cache

import numpy as np

from xopt.equivalence.exhaustion import exhaust
from xopt.interp import lanes
from xopt.interp.stimulus import random_calls
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.node import Node
from xopt.ir.types import Type
from xopt.proof.obligation import cut
from xopt.proof.queries import Session

_SAMPLES = 256
_FEW_BITS = 16
"""So few bits of input are tried in full, which is quicker than search through many dividers."""
_LARGEST_BLASTED = 2_000_000
"""Gates. The solver's budget does not count the work of making them."""
_QUADRATIC = ("umul", "smul", "udiv", "sdiv", "umod", "smod")


def is_never_set(bit: Node, budget: int) -> bool | None:
    """Return True if that is proven, False if an input sets it, and None if undecided."""
    obligation, _ = cut((bit, b.literal(0, 1)), (), lambda it: not _is_input(it))
    nodes = obligation.nodes()
    inputs, root = [it for it in nodes if it.op == "param"], nodes[obligation.goal[0]]
    drawn = {it: np.roll(_samples(it.type), i * i) for i, it in enumerate(inputs)}
    if lanes.Columns(drawn, _SAMPLES)[root].any():
        return False
    if sum(it.width for it in inputs) <= _FEW_BITS:
        zero = nodes[obligation.goal[1]]
        if (verdict := exhaust(root, zero, set(nodes).difference(inputs))) is not None:
            return bool(verdict)
    if sum(it.width ** (1 + (it.op in _QUADRATIC)) for it in nodes) > _LARGEST_BLASTED:
        return None
    status = Session(budget, None).check(obligation.smtlib(), "eager").status
    return {"proved": True, "refuted": False}.get(status)


def _is_input(node: Node) -> bool:
    """An element of a parameter stands for itself, whatever else the parameter holds."""
    while node.op in ("array_index", "tuple_index") and all(
        it.op == "literal" for it in node.operands[1:]
    ):
        node = node.operands[0]
    return node.op == "param"


@cache
def _samples(type_: Type) -> lanes.Lanes:
    x = b.param("x", type_)
    return lanes.to_lanes(
        (it.bits for (it,) in random_calls(Function("f", [x], x), _SAMPLES)), type_.width
    )
