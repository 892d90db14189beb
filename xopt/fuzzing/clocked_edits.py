"""Edits that take whole parts out of procs and blocks: channels, state, ports and instances."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from xopt.circuits.netlist import zero
from xopt.errors import XoptError
from xopt.fuzzing.edits import Candidate, Editor
from xopt.ir import builder as b
from xopt.ir.entities import Block, Declaration, Entity, Proc, has_effect, predicate_of
from xopt.ir.network import IO, Network
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.package import Package
from xopt.ir.printer import format_declaration

_STORAGE = ("state_read", "next_value", "register_read", "register_write")
_PINS = ("instantiation_input", "instantiation_output")
_SOURCES = ("input_port", "instantiation_output", "register_read", "state_read")


def _with_child_as_top(package: Package) -> Iterator[Candidate]:
    if isinstance(package.top, Proc | Block):
        for entity in (it for it in package.entities if it is not package.top):
            yield replace(package, top=entity).__str__


def _without_channels(package: Package) -> Iterator[Candidate]:
    """Both ends of a channel go together, since one alone would be left unconnected."""
    with suppress(XoptError):
        network = Network(package, package.proc())
        for channel in network.channels:
            names = {
                (instance.proc.name, name)
                for instance in network.instances
                for name, it in instance.channels.items()
                if it is channel
            }
            yield partial(_without_names, package, names)


def _without_names(package: Package, names: Collection[tuple[str, str]]) -> str:
    """`names` holds each proc that knows the channel, with its own name for it."""
    entities: list[Entity] = []
    for entity in package.entities:
        gone = {name for owner, name in names if owner == entity.name}
        if not isinstance(entity, Proc):
            entities.append(entity)
            continue
        ops = [it for it in entity.nodes if it.op in IO and it.channel in gone]
        declarations = [
            replace(it, arguments=[name for name in it.arguments if name not in gone])
            for it in entity.declarations
            if it.name not in gone
        ]
        ports = entity.interface and [it for it in entity.interface if it.name not in gone]
        proc = replace(entity, declarations=declarations, interface=ports)
        entities.append(_without_ops(proc, ops))
    gone = {name for _, name in names}
    return _text(
        replace(package, channels=[it for it in package.channels if it.name not in gone]), entities
    )


def _without_parts(package: Package) -> Iterator[Candidate]:
    """Drop a state element, a register or an instance, with the ops that name it."""
    for entity in package.entities:
        declared = [it.name for it in entity.declarations if not it.keyword.startswith("chan")]
        state = [it.name for it in entity.state] if isinstance(entity, Proc) else []
        for name in (*declared, *state):
            yield partial(_without_part, package, entity, name)


def _without_part(package: Package, entity: Entity, name: str) -> str:
    ops = [it for it in entity.nodes if it.op in _STORAGE + _PINS and it.name == name]
    edited = replace(entity, declarations=[it for it in entity.declarations if it.name != name])
    if isinstance(edited, Proc):
        edited = replace(edited, state=[it for it in edited.state if it.name != name])
    return _with(package, entity, _without_ops(edited, ops))


def _without_ports(package: Package) -> Iterator[Candidate]:
    for block in (it for it in package.entities if isinstance(it, Block)):
        yield from (partial(_without_port, package, block, it.name) for it in block.ports)


def _without_port(package: Package, block: Block, port: str) -> str:
    entities = []
    for entity in package.entities:
        users = {it.name for it in entity.declarations if it.options.get("block") == block.name}
        pins = [it for it in entity.nodes if it.op in _PINS and it.name in users]
        ops, edited = [it for it in pins if it.port_name == port], entity
        if entity is block:
            ops = [it for it in block.nodes if it.op.endswith("_port") and it.name == port]
            resets = f'port="{port}"'
            edited = replace(
                block,
                ports=[it for it in block.ports if it.name != port],
                inner_attributes=[it for it in block.inner_attributes if resets not in it.text],
            )
        entities.append(_without_ops(edited, ops))
    return _text(package, entities)


def _with_plainer_ops(package: Package) -> Iterator[Candidate]:
    """Drop one send, receive, predicate or enable; or use an input in place of a computed value."""
    for entity in (it for it in package.entities if isinstance(it, Proc | Block)):
        sources = [it for it in entity.nodes if _is_source(it)]
        for node in reversed(entity.nodes):
            others = list(_plainer(node))
            if node.operands and not OPS[node.op].scope and not _is_source(node):
                earlier = [it for it in sources if it.type is node.type and it.serial < node.serial]
                others += earlier[:1] + earlier[1:][-1:]
            yield from (partial(_with_node, package, entity, node, it) for it in others)


def _is_source(node: Node) -> bool:
    return node.op in _SOURCES or (node.op == "tuple_index" and node.operands[0].op == "receive")


def _plainer(op: Node) -> Iterator[Node]:
    if op.op in IO:
        yield _idle(op)
    if op.op in (*IO, "state_read", "next_value") and predicate_of(op):
        attrs = list(op.attrs)
        attrs[op.op not in IO] = False
        yield Node(op.op, op.operands[:-1], tuple(attrs), op.type)
    if op.op == "register_write" and op.has_enable:
        yield Node(op.op, (op.operands[0], *op.operands[2:]), (op.name, False, op.has_reset))


def _with_node(package: Package, entity: Entity, old: Node, new: Node) -> str:
    return _with(package, entity, _replaced(entity, {old: new}))


def _without_options(package: Package) -> Iterator[Candidate]:
    """Such as a FIFO's depth. The parser refuses the text if the option is needed."""
    text = str(package)
    declarations: list[Declaration] = [*package.channels]
    declarations += [it for entity in package.entities for it in entity.declarations]
    for it in declarations:
        for key in it.options:
            fewer = replace(it, options={k: v for k, v in it.options.items() if k != key})
            yield partial(text.replace, format_declaration(it), format_declaration(fewer))


CLOCKED_EDITORS: Sequence[Editor] = (
    _with_child_as_top,
    _without_channels,
    _without_parts,
    _without_ports,
    _with_plainer_ops,
    _without_options,
)


def _idle(op: Node) -> Node:
    """Return what stands in for an op that is gone: zeros, and the token that it was given."""
    if op.op == "receive":
        return b.tuple_(op.operands[0], *map(zero, op.type.elements[1:]))
    return op.operands[0] if op.op == "send" else zero(op.type)


def _without_ops(entity: Entity, ops: Collection[Node]) -> Entity:
    return _replaced(entity, {it: _idle(it) for it in ops}) if ops else entity


def _replaced(entity: Entity, table: Mapping[Node, Node]) -> Entity:
    """Return the entity with these nodes replaced, and without what is then unused."""
    roots = [it for it in entity.nodes if OPS[it.op].scope or has_effect(it)]
    copies: dict[Node, Node] = {}
    for node in postorder(roots, children=lambda it: (table[it],) if it in table else it.operands):
        if node in table:
            copies[node] = copies[table[node]]
        elif node.op == "tuple_index" and (whole := copies[node.operands[0]]).op == "tuple":
            copies[node] = whole.operands[node.index]
        else:
            copies[node] = node.copy(tuple(copies[it] for it in node.operands))
    kept = [it for it in map(copies.__getitem__, roots) if OPS[it.op].scope or has_effect(it)]
    origins = {
        new: entity.origins[old] for old, new in reversed(copies.items()) if old in entity.origins
    }
    return replace(entity, nodes=postorder(kept), origins=origins)


def _with(package: Package, old: Entity, new: Entity) -> str:
    return _text(package, [new if it is old else it for it in package.entities])


def _text(package: Package, entities: list[Entity]) -> str:
    """`entities` stand for those of the package, one for one."""
    top = package.top and entities[package.entities.index(package.top)]
    return str(replace(package, entities=entities, top=top))
