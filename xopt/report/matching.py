"""Finds the nodes of one design in a copy of it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.ir.ops import PURE


def by_structure(one: Entity, other: Entity) -> dict[Node, Node]:
    """Pair the nodes that apply the same op to operands that are paired."""
    shapes: dict[Hashable, int] = {}

    def numbered(entity: Entity) -> dict[Node, int]:
        numbers: dict[Node, int] = {}
        for node in entity.nodes:
            attrs = node.attrs if node.op in PURE else tuple(map(str, node.attrs))
            shape = (node.op, attrs, node.type, *map(numbers.__getitem__, node.operands))
            numbers[node] = shapes.setdefault(shape, len(shapes))
        return numbers

    return _paired(numbered(one), numbered(other))


def by_line(one: Entity, other: Entity) -> dict[Node, Node]:
    """Pair the nodes that have the same op, and the same place in the input or else the same id."""

    def keyed(entity: Entity) -> dict[Node, Hashable]:
        origins = ((it, entity.origins.get(it)) for it in entity.nodes)
        return {
            node: (node.op, it.place or it.id) for node, it in origins if it and (it.place or it.id)
        }

    return _paired(keyed(one), keyed(other))


def by_label(one: Entity, other: Entity) -> dict[Node, Node]:
    """Pair the nodes that have the same id and type, as an op and its built form do."""

    def keyed(entity: Entity) -> dict[Node, Hashable]:
        origins = ((it, entity.origins.get(it)) for it in entity.nodes)
        return {node: (it.id, it.place, node.type) for node, it in origins if it and it.id}

    keys = keyed(one)
    unique = {key: nodes[0] for key, nodes in _groups(keys.items()).items() if len(nodes) == 1}
    return {unique[key]: node for node, key in keyed(other).items() if key in unique}


def _groups(keys: Iterable[tuple[Node, Hashable]]) -> dict[Hashable, list[Node]]:
    groups = defaultdict(list)
    for node, key in keys:
        groups[key].append(node)
    return groups


def _paired(one: Mapping[Node, Hashable], other: Mapping[Node, Hashable]) -> dict[Node, Node]:
    """Nodes that share a key, as the trips of a loop do, are paired in order."""
    theirs = _groups(other.items())
    return {
        node: theirs[key][min(i, len(theirs[key]) - 1)]
        for key, nodes in _groups(one.items()).items()
        if key in theirs
        for i, node in enumerate(nodes)
    }
