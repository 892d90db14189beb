"""The graphs of the report: both sides, linked to each other, the rewrites and the Verilog."""

from collections.abc import Iterator, Sequence
from typing import Any

from xopt.codegen.hardware import Hardware
from xopt.ir.entities import UNKNOWN, Block, Entity, Function, Proc
from xopt.ir.inline import inline, inline_body
from xopt.ir.node import Node
from xopt.passes.account.story import Explanation
from xopt.passes.report import Optimized
from xopt.proof.forms import needed
from xopt.report import layout, rewrites
from xopt.report.graph import Vertex, Vertices, graph_of, literal_text, shorten, subgraph
from xopt.report.lineage import Lineage
from xopt.report.realization import Realization
from xopt.report.timing import clock_of

MOST_VERTICES = 50_000
_MOST_STEPS_LISTED = 100


class _Side:
    def __init__(self, hardware: Hardware, clock: int | None) -> None:
        package = hardware.package
        parts = (it for it in needed(package) if not isinstance(it, Function))
        self.entities = [_flat(it) for it in dict.fromkeys([package.entity(), *parts])]
        self.real = real = Realization(hardware, self.entities, clock)
        critical = {it.node for it in real.critical_path if it.node}
        wholes = [
            graph_of(it, package.files, real.cost, critical, real.stages) for it in self.entities
        ]
        self.totals = [len(it) for it in wholes]
        self.graphs = [_limited(it) for it in wholes]


class Explorer:
    """The page numbers the vertices of all graphs in one run, and links them by those numbers."""

    def __init__(self, optimized: Optimized, before: Hardware, after: Hardware) -> None:
        clock = clock_of(after)
        self._sides = {"before": _Side(before, clock), "after": _Side(after, clock)}
        self._history, self._files = optimized._history, before.package.files
        self._lineage = Lineage(self._history, *(it.entities for it in self._sides.values()))
        self._numbers: dict[str, dict[Node, int]] = {}
        count = 0
        for name, side in self._sides.items():
            nodes = (vertex.node for graph in side.graphs for vertex in graph)
            self._numbers[name] = {node: count + i for i, node in enumerate(nodes)}
            count += sum(map(len, side.graphs))

    def to_json(self) -> dict[str, Any]:
        paths = {
            name: [
                [self._numbers[name].get(it.node) if it.node else None, *it[1:]]
                for it in side.real.critical_path
            ]
            for name, side in self._sides.items()
        }
        return {
            "graphs": [it for name in self._sides for it in self._graphs(name)],
            "paths": paths,
            "rewrites": rewrites.describe(self._history, self._lineage.names, self._files),
        }

    def subjects(self, explanations: Sequence[Explanation]) -> dict[Explanation, int]:
        """Return the vertex of the input that each explanation is about, by its place."""
        side, by_place = self._sides["before"], dict[tuple[str, str | None], int]()
        for entity, graph in zip(side.entities, side.graphs, strict=True):
            for vertex in graph if explanations else ():
                place = entity.origins.get(vertex.node, UNKNOWN).place
                where = str(place.location()) if place else None
                for key in (vertex.name, where), ("", where or ""):
                    by_place.setdefault(key, self._numbers["before"][vertex.node])
        found = {
            it: by_place.get((it.node, it.where), by_place.get(("", it.where)))
            for it in explanations
        }
        return {it: number for it, number in found.items() if number is not None}

    def _graphs(self, name: str) -> Iterator[dict[str, Any]]:
        side = self._sides[name]
        for entity, graph, total in zip(side.entities, side.graphs, side.totals, strict=True):
            placed = zip(graph, layout.place(graph), layout.last_stages(graph), strict=True)
            vertices = [
                [*_described(it), *place, stage, self._links(name, entity, it.node)]
                for it, place, stage in placed
            ]
            schedule = side.real.hardware.schedules.get(entity.name)
            yield {
                "side": name,
                "name": entity.name,
                "total": total,
                "stageCount": schedule.stages if schedule else 0,
                "vertices": vertices,
            }

    def _links(self, side: str, entity: Entity, node: Node) -> dict[str, Any]:
        if side == "after":
            return {"line": self._sides[side].real.line(entity, node)}
        became, steps = self._lineage.fate(node)
        listed = [it for it in steps if it < rewrites.MOST_REWRITES][:_MOST_STEPS_LISTED]
        links: dict[str, Any] = {"steps": listed} if listed else {}
        if became and became.op == "literal":
            links["constant"] = literal_text(became)
        elif became:  # -1 if it is past the limit on vertices
            links["became"] = self._numbers["after"].get(became, -1)
        return links


def _described(vertex: Vertex) -> list[Any]:
    cost = vertex.cost
    return [
        vertex.name,
        vertex.expression,
        shorten(str(vertex.node.type), 80),
        vertex.kind,
        vertex.operands,
        vertex.where,
        cost and [round(cost.area, 1), cost.ready, cost.slack],
        int(vertex.critical),
        vertex.stages,
    ]


def _flat(entity: Entity) -> Entity:
    if isinstance(entity, Function):
        return inline(entity)
    return inline_body(entity) if isinstance(entity, Proc | Block) else entity


def _limited(graph: Vertices) -> Vertices:
    """Of too large a graph, keep the critical path and what is nearest the results."""
    if len(graph) <= MOST_VERTICES:
        return graph
    ranked = sorted((it.critical, i) for i, it in enumerate(graph))
    return subgraph(graph, [i for _, i in ranked[-MOST_VERTICES:]])
