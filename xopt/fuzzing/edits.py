"""Edits that make a package smaller, without regard for what it computes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Entity, Function, Origin, has_effect
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS, PURE
from xopt.ir.package import Package
from xopt.proof.substitution import substitute

Item = TypeVar("Item")
Candidate = Callable[[], str]
"""Returns the text of the edited package, which need not be valid."""
Editor = Callable[[Package], Iterator[Candidate]]


def _without_entities(package: Package) -> Iterator[Candidate]:
    spare = [it for it in package.entities if it is not package.top]
    for group in _groups(spare):
        kept = [it for it in package.entities if it not in group]
        yield replace(package, entities=kept).__str__
    for channel in package.channels:
        yield replace(
            package, channels=[it for it in package.channels if it is not channel]
        ).__str__


def _with_inner_result(package: Package) -> Iterator[Candidate]:
    if isinstance(top := package.top, Function):
        yield partial(_rebuilt, package, top)
        yield lambda: str(Package.of(inline(top), package.name))
        yield from (Package.of(it, package.name).__str__ for it in top.with_callees()[:-1])
        for node in [*top.result.operands, *top.nodes[:: len(top.nodes) // 64 + 1]]:
            yield partial(_rebuilt, package, top, result=node)


def _without_effects(package: Package) -> Iterator[Candidate]:
    for entity in package.entities:
        for group in _groups([it for it in _roots(entity) if it.op not in PURE]):
            tokens = {
                it: it.operands[0] for it in group if it.operands and it.operands[0].type is it.type
            }
            yield partial(_rebuilt, package, entity, tokens, group)


def _with_leaves(package: Package) -> Iterator[Candidate]:
    """Replace runs of nodes by new parameters, or by zeros."""
    for entity in package.entities:
        inner = [it for it in reversed(entity.nodes) if it.operands and not OPS[it.op].scope]
        for group in _groups(inner):
            if entity is package.top and isinstance(entity, Function):
                yield partial(_with_params, package, entity, group)
            yield partial(
                _rebuilt, package, entity, {it: b.flat_literal(0, it.type) for it in group}
            )


def _with_operands(package: Package) -> Iterator[Candidate]:
    """Replace a node by one of its operands, or by itself with one operand fewer."""
    for entity in package.entities:
        for node in (it for it in reversed(entity.nodes) if not OPS[it.op].scope):
            for i, operand in enumerate(node.operands):
                if operand.type is node.type:
                    yield partial(_rebuilt, package, entity, {node: operand})
                if OPS[node.op].arity is None and len(node.operands) > 1:
                    yield partial(_without_operand, package, entity, node, i)


def _with_fewer_bits(package: Package) -> Iterator[Candidate]:
    text = str(package)
    for width in sorted({int(it) for it in re.findall(r"bits\[(\d+)\]", text)}, reverse=True):
        for fewer in (it for it in (1, 2, 4, 8) if it < width):
            pattern = rf"(bits\[|width=|new_bit_count=){width}\b"
            ones = re.sub(rf"(bits\[{width}\] = literal\(value=)\w+", r"\g<1>1", text)
            yield from (partial(re.sub, pattern, rf"\g<1>{fewer}", it) for it in (text, ones))
    yield partial(re.sub, r", pos=\[.*?\]|(?m:^file_number .*\n)", "", text)


EDITORS: Sequence[Editor] = (
    _without_entities,
    _with_inner_result,
    _without_effects,
    _with_leaves,
    _with_operands,
    _with_fewer_bits,
)


def _groups(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Yield all the items, then each half, and so on down to each one."""
    size = len(items)
    while size:
        yield from (list(items[start : start + size]) for start in range(0, len(items), size))
        size //= 2


def _roots(entity: Entity) -> list[Node]:
    return [it for it in entity.nodes if has_effect(it) or OPS[it.op].scope not in (None, "fn")]


def _with_params(package: Package, top: Function, nodes: Sequence[Node]) -> str:
    names = (name for i in range(2 * len(top.nodes)) if (name := f"x{i}") not in top.param_names)
    return _rebuilt(package, top, {it: b.param(next(names), it.type) for it in nodes})


def _without_operand(package: Package, entity: Entity, node: Node, index: int) -> str:
    shorter = Node(node.op, node.operands[:index] + node.operands[index + 1 :], node.attrs)
    if isinstance(entity, Function) and node is entity.result:
        return _rebuilt(package, entity, result=shorter)
    return _rebuilt(package, entity, {node: shorter})


def _rebuilt(
    package: Package,
    entity: Entity,
    table: Mapping[Node, Node] | None = None,
    dropped: Collection[Node] = (),
    result: Node | None = None,
) -> str:
    roots = [it for it in _roots(entity) if it not in dropped]
    roots += [result or entity.result] if isinstance(entity, Function) else []
    copies = substitute(roots, table or {})
    roots = [copies.get(it, it) for it in roots]
    origins: dict[Node, Origin] = {
        new: entity.origins.get(old, UNKNOWN) for old, new in copies.items() if new.op != "param"
    }
    origins |= entity.origins
    nodes = postorder(roots)
    if not isinstance(entity, Function):
        return _with_entity(package, entity, replace(entity, nodes=nodes, origins=origins))
    params = (
        entity.params if entity is not package.top else [it for it in nodes if it.op == "param"]
    )
    edited = Function(
        entity.name, params, roots[-1], roots[:-1], origins=origins, attributes=entity.attributes
    )
    return _with_entity(package, entity, edited)


def _with_entity(package: Package, old: Entity, new: Entity) -> str:
    entities = [new if it is old else it for it in package.entities]
    return str(replace(package, entities=entities, top=new if package.top is old else package.top))
