"""Unique names and ids for nodes, as close to their origins as XLS allows."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import NamedTuple

from xopt.ir.entities import UNKNOWN, Entity, Kind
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
        unique, labels = Uniquifier(fixed.values()), {}
        for node in entity.nodes:
            name, number = entity.origins.get(node, UNKNOWN)[:2]
            if number is None or number in used_ids:
                number = last_id = last_id + 1
            used_ids.add(number)
            name = fixed.get(node) or (unique(name) if name else f"{node.op}.{number}")
            labels[node] = Label(name, number)
        tables.append(labels)
    return tables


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
