"""Unique names and ids for nodes, as close to their origins as XLS allows."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache
from typing import NamedTuple

from xopt.ir.entities import UNKNOWN, Entity, Kind, Origin, Proc
from xopt.ir.node import Node


class Uniquifier:
    """Hands out each name once; later askers get `name__1`, `name__2` and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._copies = dict.fromkeys(taken, 0)

    def __call__(self, wanted: str) -> str:
        name = wanted
        while name in self._copies:
            self._copies[wanted] += 1
            name = f"{wanted}__{self._copies[wanted]}"
        self._copies[name] = 0
        return name


class Label(NamedTuple):
    name: str
    id: int


def label_nodes(*entities: Entity) -> list[dict[Node, Label]]:
    """Label each entity's nodes. Names are unique in an entity, and ids across all of them."""
    last_id = max(
        (e.origins.get(node, UNKNOWN).id or 0 for e in entities for node in e.nodes), default=0
    )
    used_ids: set[int] = set()
    tables = []
    for entity in entities:
        fixed = {
            node: node.name
            for node in entity.nodes
            if node.op in ("param", "input_port", "output_port")
        }
        # XLS lets only a read of a state element have that element's name.
        state = {it.name for it in entity.state} if isinstance(entity, Proc) else set()
        for node in (it for it in entity.nodes if it.op == "state_read"):
            if entity.origins.get(node, UNKNOWN).name == node.name not in fixed.values():
                fixed[node] = node.name
        # A second node of one name gets a suffix, but never one that the author gave to another.
        wanted = {name for it in entity.nodes if (name := entity.origins.get(it, UNKNOWN).name)}
        given, labels = {*fixed.values(), *state}, {}
        unique = Uniquifier([*given, *wanted, *map(_stem, wanted)])
        for node in entity.nodes:
            name, number = entity.origins.get(node, UNKNOWN)[:2]
            if number is None or number in used_ids:
                number = last_id = last_id + 1
            used_ids.add(number)
            name = fixed.get(node) or (unique(_stem(name)) if name and name in given else name)
            given.add(name or "")
            labels[node] = Label(name or f"{node.op}.{number}", number)
        tables.append(labels)
    return tables


def _stem(name: str) -> str:
    return re.sub(r"(?<=.)__\d+$", "", name)


def apart_from(own: Mapping[Node, Origin], inlined: Mapping[Node, Origin]) -> dict[Node, Origin]:
    """Return both. A callee's node gets a suffix if the caller has its name for another node."""
    owners = {it.name: it for it in own.values() if it.name}
    suffixed = cache(Uniquifier(owners))
    renamed = {
        node: it._replace(name=suffixed(it.name))
        for node, it in inlined.items()
        if it.name in owners and it != owners[it.name]
    }
    return {**own, **inlined, **renamed}


def with_labels(entity: Kind, labels: Mapping[Node, Label]) -> Kind:
    origins = dict(entity.origins)
    for node, (name, number) in labels.items():
        origin = origins.get(node, UNKNOWN)
        origins[node] = origin._replace(name=origin.name and name, id=number)
    if origins != entity.origins:
        entity = copy(entity)
        entity.origins = origins
    return entity


def node_names(entity: Entity) -> dict[Node, str]:
    return {node: label.name for node, label in label_nodes(entity)[0].items()}
