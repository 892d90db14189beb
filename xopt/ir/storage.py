"""The state elements of a proc and the registers of a block, seen alike."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, cast

from xopt.ir import builder as b
from xopt.ir.blocks import reset_of
from xopt.ir.circuit import State
from xopt.ir.inline import Body
from xopt.ir.naming import Uniquifier
from xopt.ir.netlist import ON, choose
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.package import UNKNOWN, Block, Entity, Origin, Proc, StateElement, has_effect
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
        cell = cells[node.attrs[0]]
        (cell.reads if node.op in READS else cell.writes).append(node)
    return list(cells.values())


def roots_of(entity: Entity) -> list[Node]:
    """Return the nodes that are more than logic, in their order."""
    return [node for node in entity.nodes if OPS[node.op].scope or has_effect(node)]


def next_value(current: Node, writes: Iterable[Node]) -> Node:
    """If several writes are enabled at once, which XLS leaves undefined, the last one wins."""
    for write in writes:
        current = choose(write.operands[1] if write.attrs[1] else ON, write.operands[0], current)
    return current


def state_of(entity: Proc | Block, cell: Cell) -> State:
    """The cell must have one read."""
    (current,) = cell.reads
    reset = reset_of(entity) if isinstance(entity, Block) else None
    value = next_value(current, cell.writes)
    for write in (it for it in cell.writes[-1:] if it.op == "register_write" and it.attrs[2]):
        resetting = ~write.operands[-1] if reset and reset.active_low else write.operands[-1]
        value = choose(resetting, b.flat_literal(cell.initial.bits, value.type), value)
    return State(current, value, cell.initial.bits)


class Part(NamedTuple):
    """A new cell, which holds a function of what an old one held."""

    name: str
    initial: Value
    encode: Callable[[Node], Node]


class Recoding(NamedTuple):
    parts: Sequence[Part]
    decode: Callable[[Mapping[str, Node]], Node]
    """Returns the old value, given the read of each new cell by its name."""


def unchanged(cell: Cell) -> Recoding:
    return Recoding([Part(cell.name, cell.initial, lambda it: it)], lambda reads: reads[cell.name])


def recode(
    entity: Body, recodings: Mapping[Cell, Recoding], adopt: Callable[[Node], Node] = lambda it: it
) -> Body:
    """Replace cells by their parts, each with one new read, which goes through `adopt`."""
    origins, reads = dict(entity.origins), dict[str, Node]()
    for cell, recoding in recodings.items():
        label = next((it.attrs[2] for it in cell.reads if it.op == "state_read"), None)
        for name, initial, _ in recoding.parts:
            op, attrs = (
                (READS[0], (name, False, label))
                if isinstance(entity, Proc)
                else (READS[1], (name,))
            )
            reads[name] = adopt(Node(op, (), attrs, initial.type))
            origin = origins.get(cell.reads[0], UNKNOWN) if cell.reads else UNKNOWN
            origins[reads[name]] = Origin(name, pos=origin.pos, place=origin.place)
    copies: dict[Node, Node] = {}
    for cell, recoding in recodings.items():
        copies |= dict.fromkeys(cell.reads, recoding.decode(reads))
    for node in (it for it in entity.nodes if it not in copies):
        operands = tuple([copies[operand] for operand in node.operands])
        copies[node] = node if operands == node.operands else node.copy(operands)
        if node in origins:
            origins[copies[node]] = origins[node]
    changed = {cell.name: recoding.parts for cell, recoding in recodings.items()}
    roots = list(reads.values())
    for old in roots_of(entity):
        node = copies[old]
        if old.op not in READS + WRITES or old.attrs[0] not in changed:
            roots.append(node)
        elif old.op in WRITES:
            for name, _, encode in changed[node.attrs[0]]:
                operands = (encode(node.operands[0]), *node.operands[1:])
                roots.append(Node(node.op, operands, (name, *node.attrs[1:])))
                origins[roots[-1]] = origins.get(old, UNKNOWN)
    return _declared(replace(entity, nodes=postorder(roots), origins=origins), changed)


def _declared(entity: Body, changed: Mapping[str, Sequence[Part]]) -> Body:
    if isinstance(entity, Proc):
        state = [
            StateElement(name, initial, it.synthesizable)
            for it in entity.state
            for name, initial, *_ in changed.get(it.name, [it])
        ]
        return cast(Body, replace(cast(Proc, entity), state=state))
    declarations = []
    for it in entity.declarations:
        if it.keyword != "reg" or it.name not in changed:
            declarations.append(it)
            continue
        for name, initial, _ in changed[it.name]:
            options = dict.fromkeys(it.options, initial)
            declarations.append(replace(it, name=name, type=initial.type, options=options))
    return replace(entity, declarations=declarations)


def split(entity: Body, cells: Sequence[Cell]) -> Body:
    """Give each element of these cells' tuples and small arrays a cell, unless it is a memory."""
    taken = [node.attrs[0] for node in entity.nodes if node.op.endswith("put_port")]
    unique = Uniquifier([*taken, *(cell.name for cell in cells_of(entity))])
    whole = memories(entity.nodes)
    fields: dict[tuple[Node, int], Node] = {}
    for node in (it for it in entity.nodes if it.op == "tuple_index"):
        if entity.origins.get(node, UNKNOWN).name:
            fields.setdefault((node.operands[0], node.attrs[0]), node)

    def recoding(
        name: str, value: Value, view: Node | None, encode: Callable[[Node], Node]
    ) -> Recoding:
        type_ = value.type
        if not (type_.width or type_.has_token):
            return Recoding([], lambda _: b.flat_literal(0, type_))
        if not divides(type_, whole):
            return Recoding([Part(name, value, encode)], lambda reads: reads[name])
        inner = []
        for i, element in enumerate(value.elements):
            named = view and fields.get((view, i))  # the source's own name for the field
            wanted = (
                named and re.sub(r"__\d+$", "", entity.origins[named].name or "")
            ) or f"{name}_{i}"
            inner.append(recoding(unique(wanted), element, named, partial(_element, encode, i)))
        op = "array" if isinstance(type_, ArrayType) else "tuple"
        parts = [part for it in inner for part in it.parts]
        return Recoding(
            parts, lambda reads: Node(op, [it.decode(reads) for it in inner], (), type_)
        )

    return recode(
        entity,
        {
            it: recoding(it.name, it.initial, next(iter(it.reads), None), lambda x: x)
            for it in cells
        },
    )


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


def _element(encode: Callable[[Node], Node], index: int, value: Node) -> Node:
    return element(encode(value), index)
