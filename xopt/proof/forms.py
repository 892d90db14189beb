"""Building the next form of a function, proc or block, and the package that holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xopt.ir.entities import Entity, Function, Origin, Proc, callee, has_effect
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, OPS
from xopt.ir.package import Package
from xopt.ir.storage import roots_of

_REFERENCES = {"proc": "proc", "block": "block", "foreign_function": "fn"}


def outputs_of(entity: Entity) -> list[Node]:
    """Return the nodes for whose sake all the others are there."""
    return [*entity.effects, entity.result] if isinstance(entity, Function) else roots_of(entity)


def with_outputs(entity: Entity, roots: Sequence[Node], origins: Mapping[Node, Origin]) -> Entity:
    """An op that was dropped has become its token or a literal, which is no output."""
    if not isinstance(entity, Function):
        nodes = postorder(it for it in roots if OPS[it.op].scope or has_effect(it))
        return replace(entity, nodes=nodes, origins=_of(nodes, origins))
    nodes = postorder(roots)
    used = {(it.attrs, it.type): it for it in nodes if it.op == "param"}
    params = [used.get((it.attrs, it.type), it) for it in entity.params]
    return Function(
        entity.name,
        params,
        roots[-1],
        filter(has_effect, roots),
        origins=_of([*params, *nodes], origins),
        attributes=entity.attributes,
        place=entity.place,
    )


def _of(nodes: Sequence[Node], origins: Mapping[Node, Origin]) -> dict[Node, Origin]:
    return {node: origins[node] for node in nodes if node in origins}


def with_copies(entity: Entity, copies: Mapping[Node, Node]) -> Entity:
    """Return the entity made of these copies of its nodes. A copy keeps its original's name."""
    named = {copies[old]: it for old, it in entity.origins.items() if old in copies}
    roots = [copies.get(it, it) for it in outputs_of(entity)]
    return with_outputs(entity, roots, {**named, **entity.origins})


def needed(package: Package) -> list[Entity]:
    """Return the top and what it instantiates; for a proc without `<...>`, all that run with it."""
    top = package.entity()
    if isinstance(top, Proc) and top.interface is None:
        return [it for it in package.entities if isinstance(it, Proc) and it.interface is None]
    wanted, found = {(top.keyword, top.name)}, []
    for entity in reversed(package.entities):
        if (entity.keyword, entity.name) in wanted:
            found.append(entity)
            for options in (it.options for it in entity.declarations):
                wanted |= {
                    (kind, options[key]) for key, kind in _REFERENCES.items() if key in options
                }
    return found[::-1]


def with_forms(package: Package, forms: Mapping[Entity, Entity]) -> Package:
    """Return the package with each part in its new form, and only what the top still needs."""
    parts = {it: forms.get(it, it) for it in needed(package)}
    top = parts[package.entity()]
    if isinstance(top, Function):
        return replace(package, entities=list(top.with_callees()), top=top, channels=[])
    called = [it for it in parts if isinstance(it, Function)]
    called += [callee(node) for it in parts.values() for node in it.nodes if node.op in CALLS]
    functions = {function for it in called for function in it.with_callees()}
    entities = [parts.get(it, it) for it in package.entities if it in parts or it in functions]
    shares_channels = any(
        (isinstance(it, Proc) and it.interface is None)
        or any("channel" in declaration.options for declaration in it.declarations)
        for it in entities
    )
    channels = package.channels if shares_channels else []
    return replace(package, entities=entities, top=top, channels=channels)
