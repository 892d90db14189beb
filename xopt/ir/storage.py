"""The state elements of a proc and the registers of a block, seen alike."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from xopt.ir import builder as b
from xopt.ir.entities import Block, Entity, Proc, has_effect
from xopt.ir.node import Node
from xopt.ir.ops import OPS
from xopt.ir.types import ArrayType, TupleType, Type
from xopt.ir.values import Value

READS, WRITES = ("state_read", "register_read"), ("next_value", "register_write")
_MOST_ELEMENTS = 64
"""A larger array stays whole."""


@dataclass(eq=False)
class Cell:
    """A state element or register. A register without a reset value starts at 0."""

    name: str
    initial: Value
    reads: list[Node] = field(default_factory=list)
    writes: list[Node] = field(default_factory=list)

    @property
    def conditional(self) -> bool:
        """Whether it is read only sometimes, which lets XLS start activations sooner."""
        return any(read.operands and read.operands[0].value != 1 for read in self.reads)


def cells_of(entity: Proc | Block) -> list[Cell]:
    if isinstance(entity, Proc):
        initial = {it.name: it.initial for it in entity.state}
    else:
        registers = (it for it in entity.declarations if it.keyword == "reg")
        initial = {
            it.name: it.options.get("reset_value", Value(it.type, 0)) for it in registers if it.type
        }
    cells = {name: Cell(name, value) for name, value in initial.items()}
    for node in (it for it in entity.nodes if it.op in READS + WRITES):
        cell = cells[node.name]
        (cell.reads if node.op in READS else cell.writes).append(node)
    return list(cells.values())


def roots_of(entity: Entity) -> list[Node]:
    """Return the nodes that are more than logic, in their order."""
    return [node for node in entity.nodes if OPS[node.op].scope or has_effect(node)]


def next_value(current: Node, writes: Iterable[Node]) -> Node:
    """If several writes are enabled at once, which XLS leaves undefined, the last one wins."""
    for write in writes:
        value = write.operands[0]
        current = b.sel(write.operands[1], [current, value]) if write.has_enable else value
    return current


def memories(nodes: Iterable[Node]) -> set[Type]:
    """Return the types of the arrays that are written at an index that is not constant."""
    updates = (node for node in nodes if node.op == "array_update")
    return {node.type for node in updates if any(it.value is None for it in node.operands[2:])}


def divides(type_: Type, whole: Container[Type]) -> bool:
    if isinstance(type_, ArrayType):
        return type_.leaves <= _MOST_ELEMENTS and not type_.has_token and type_ not in whole
    return isinstance(type_, TupleType)


def element(whole: Node, index: int) -> Node:
    is_array = isinstance(whole.type, ArrayType)
    return b.array_index(whole, index) if is_array else b.tuple_index(whole, index)
