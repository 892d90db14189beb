"""The distances between sends and receives that the user, a RAM or XLS's scheduler asks for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from xopt.codegen.lists import IoConstraint
from xopt.ir.network import Instance
from xopt.ir.node import Node, postorder
from xopt.ir.order import IO

Tie = tuple[int, int, int]
"""Two positions among a proc's sends and receives, and the least stages from one to the other."""


def constrained(
    instances: Sequence[Instance], constraints: Iterable[IoConstraint], *, local_names: bool = True
) -> list[Tie]:
    """A channel goes by its name in the design, and with `local_names` by that within the proc."""
    ops = [node for node in instances[0].proc.nodes if node.op in IO]
    ends: dict[tuple[str, str], set[int]] = {}
    for i, op in enumerate(ops):
        for name in [op.channel] * local_names + [it.channel(op).name for it in instances]:
            ends.setdefault((op.op, name), set()).add(i)
    ties = []
    for early, late, least, most in constraints:
        for i, j in product(sorted(ends.get(early, ())), sorted(ends.get(late, ()))):
            ties += [(i, j, least)] if i != j and least is not None else []
            ties += [(j, i, -most)] if i != j and most is not None else []
    return ties


def replies_come_later(ops: Sequence[Node]) -> Iterator[Tie]:
    """In XLS, a receive that waits for a send is in a later stage."""
    position = {op: i for i, op in enumerate(ops)}
    for receive in (op for op in ops if op.op == "receive"):
        sources = postorder(
            receive.operands, children=lambda node: () if node.op in IO else node.operands
        )
        yield from ((position[it], position[receive], 1) for it in sources if it.op == "send")
