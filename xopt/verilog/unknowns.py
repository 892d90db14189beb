"""Gives each `x` a value, as a synthesis tool would.

A mux input that is all `x` takes the value of a neighbouring input. Any other `x` is 0.
"""

from collections.abc import Iterable

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import WIRING
from xopt.verilog.module import Module


def live_unknowns(module: Module) -> list[Node]:
    """Return each `x` that has a path to an output."""
    live = module.cone(module.outputs.values())
    return [it for it in module.unknowns if it in live]


class Chooser:
    """A `change` for `transform`."""

    def __init__(self, unknowns: Iterable[Node]) -> None:
        self._unknowns = set(unknowns)
        self._all_x: set[Node] = set()

    def __call__(self, node: Node) -> Node:
        is_mux = node.op in ("sel", "priority_sel")
        inputs = node.operands[is_mux:]
        defined = [it for it in inputs if it not in self._all_x]
        if node in self._unknowns or (not defined and (is_mux or node.op in WIRING)):
            self._all_x.add(zero := b.flat_literal(0, node.type))
            return zero
        if not is_mux or len(defined) == len(inputs):
            return node
        if len(set(defined)) == 1:
            return defined[0]
        arms, last = [], defined[0]
        for arm in inputs:
            arms.append(last := last if arm in self._all_x else arm)
        return node.copy((node.operands[0], *arms))
