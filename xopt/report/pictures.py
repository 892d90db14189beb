"""A function, proc or block as DOT, for Graphviz, or as SVG, which needs no other program."""

import re

from xopt.errors import XoptError
from xopt.ir.package import Entity, Package
from xopt.report import graph as graphs
from xopt.report.graph import COLOURS, CRITICAL, Graph, shorten
from xopt.report.layout import place
from xopt.report.templates import printable, render


def to_dot(
    design: Entity | Package,
    *,
    cone: str | None = None,
    depth: int | None = None,
    critical_path: bool = False,
    target: str = "asic",
) -> str:
    """Return the dataflow graph of an entity, or of a package's top, with its critical path in red.

    `cone` keeps the named node and what it is computed from, at most `depth` steps back, and
    `critical_path` keeps that path alone. Delays are estimates for `target`.
    """
    name, graph = _chosen(design, cone, depth, critical_path, target)
    lines = [
        f"digraph {_quoted(name)} {{",
        "  rankdir=LR",
        '  node [shape=box, style="filled,rounded"]',
    ]
    red = f'color="{CRITICAL}", penwidth=2'
    for i, it in enumerate(graph):
        style = [
            f"label={_quoted(it.name, it.caption)}",
            f"tooltip={_quoted(it.expression, it.where)}",
            f'fillcolor="{COLOURS[it.kind]}"',
        ]
        lines.append(f"  n{i} [{', '.join(style + [red] * it.critical)}]")
        lines += [
            f"  n{j} -> n{i}" + f" [{red}]" * (it.critical and graph[j].critical)
            for j in it.operands
        ]
    return "\n".join([*lines, "}\n"])


def to_svg(
    design: Entity | Package,
    *,
    cone: str | None = None,
    depth: int | None = None,
    critical_path: bool = False,
    target: str = "asic",
) -> str:
    """Like `to_dot`, but laid out and drawn."""
    name, graph = _chosen(design, cone, depth, critical_path, target)
    corners = [(10 + 190 * column, 10 + round(48 * row)) for column, row in place(graph)]
    return render(
        "graph.svg",
        name=name,
        graph=graph,
        corners=corners,
        colours=COLOURS,
        critical=CRITICAL,
        shorten=shorten,
    )


def _chosen(
    design: Entity | Package, cone: str | None, depth: int | None, critical_path: bool, target: str
) -> tuple[str, Graph]:
    entity, files = (design.entity(), design.files) if isinstance(design, Package) else (design, {})
    if depth is not None and cone is None:
        raise XoptError("a depth is counted from a node; name one as the cone")
    graph = graphs.graph_of(entity, files, target)
    kept = range(len(graph)) if cone is None else graphs.cone(graph, cone, depth)
    return entity.name, graphs.subgraph(
        graph, [it for it in kept if graph[it].critical or not critical_path]
    )


def _quoted(*lines: str) -> str:
    text = printable("\n".join(filter(None, lines)))
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;").replace("\n", "\\n") + '"'
