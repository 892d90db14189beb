"""Gives each field of a tuple, and each element of a small array, a cell of its own.

state: (bits[1], bits[8])   becomes   state_0: bits[1], state_1: bits[8]
"""

import re

from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Block, Proc
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.storage import cells_of, divides, element, memories
from xopt.ir.types import ArrayType
from xopt.passes.state.narrowing import value_of
from xopt.proof.transcript import Recoding


def split_into_fields(entity: Proc | Block) -> dict[str, Recoding]:
    """A memory stays whole. Each cell ends up with one read."""
    cells = cells_of(entity)
    taken = [node.name for node in entity.nodes if node.op.endswith("put_port")]
    unique = Uniquifier([*taken, *(cell.name for cell in cells)])
    whole = memories(entity.nodes)
    fields: dict[tuple[Node, int], Node] = {}
    for node in (it for it in entity.nodes if it.op == "tuple_index"):
        if entity.origins.get(node, UNKNOWN).name:
            fields.setdefault((node.operands[0], node.index), node)

    def split(name: str, value: Node, view: Node | None) -> Recoding:
        type_ = value.type
        if not (type_.width or type_.has_token):
            return Recoding({}, b.flat_literal(0, type_))
        if not divides(type_, whole):
            return Recoding({name: value}, Node("param", (), (name,), type_))
        inner = []
        for i in range(len(type_.elements)):
            named = view and fields.get((view, i))  # the source's own name for the field
            own = named and re.sub(r"__\d+$", "", entity.origins[named].name or "")
            inner.append(split(unique(own or f"{name}_{i}"), element(value, i), named))
        op = "array" if isinstance(type_, ArrayType) else "tuple"
        parts = {part: node for it in inner for part, node in it.parts.items()}
        return Recoding(parts, Node(op, [it.decoded for it in inner], (), type_))

    return {
        cell.name: split(cell.name, value_of(cell), next(iter(cell.reads), None))
        for cell in cells
        if not cell.conditional
    }
