"""A function, proc or block as DOT, for Graphviz, or as SVG, which needs no other program."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from xopt.analysis.cost import TARGETS
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.errors import XoptError, check_choice
from xopt.ir import builder as b
from xopt.ir.entities import Block, Entity, Function, Proc
from xopt.ir.inline import inline
from xopt.ir.liveness import live_nodes
from xopt.ir.naming import node_names
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, PURE
from xopt.ir.package import Package
from xopt.mapping.regions import plain_sketch
from xopt.proof.substitution import substitute
from xopt.report import graph as graphs
from xopt.report import layout
from xopt.report.graph import COLOURS, CRITICAL, Vertex, Vertices, critical_operand, shorten
from xopt.report.templates import printable, render
from xopt.report.timing import Cost, Times, owners
from xopt.timing.library import Library


def to_dot(
    design: Entity | Package,
    *,
    cone: str | None = None,
    depth: int | None = None,
    critical_path: bool = False,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> str:
    """Return the dataflow graph of an entity, or of a package's top, with its critical path in red.

    `cone` keeps the named node and what it is computed from, at most `depth` steps back, and
    `critical_path` keeps that path alone. Each node shows when it is ready, with no pipeline, in
    the library that `target` and `options` choose.
    """
    library = _library(target, options)
    name, graph = _chosen(design, cone, depth, critical_path, library)
    lines = [
        f"digraph {_quoted(name)} {{",
        "  rankdir=LR",
        '  node [shape=box, style="filled,rounded"]',
    ]
    red = f'color="{CRITICAL}", penwidth=2'
    for i, it in enumerate(graph):
        style = [
            f"label={_quoted(it.name, shorten(it.caption, 80), _ready(it))}",
            f"tooltip={_quoted(_tooltip(it, library))}",
            f'fillcolor="{COLOURS[it.kind]}"',
        ]
        lines.append(f"  n{i} [{', '.join(style + [red] * it.critical)}]")
        lines += [
            f"  n{j} -> n{i}" + f" [{red}]" * (j == critical_operand(graph, it))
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
    options: CodegenOptions = DEFAULTS,
) -> str:
    """Like `to_dot`, but laid out and drawn."""
    library = _library(target, options)
    name, graph = _chosen(design, cone, depth, critical_path, library)
    places = layout.place(graph)
    wires = [
        (layout.route(places, source, i, it.operands), source == critical_operand(graph, it))
        for i, it in enumerate(graph)
        for source in it.operands
    ]
    return render(
        "graph.svg",
        name=name,
        boxes=[
            (it, place.column * layout.PITCH, place.y, _ready(it), _tooltip(it, library))
            for it, place in zip(graph, places, strict=True)
        ],
        wires=sorted(wires, key=lambda it: it[1]),
        width=max((it.column for it in places), default=0) * layout.PITCH + layout.WIDTH,
        height=max((y for it in places for y in (it.y, *it.lanes)), default=0) + layout.HEIGHT // 2,
        layout=layout,
        colours=COLOURS,
        critical=CRITICAL,
        shorten=shorten,
    )


def _library(target: str, options: CodegenOptions) -> Library:
    check_choice("target", target, TARGETS)
    return options.library(target)


def _ready(vertex: Vertex) -> str:
    return f"{vertex.cost.ready} ps" if vertex.cost and vertex.kind != "input" else ""


def _tooltip(vertex: Vertex, library: Library) -> str:
    cost = vertex.cost
    lines = [f"{vertex.name}: {shorten(str(vertex.node.type), 80)} = {vertex.expression}"]
    if cost:
        lines.append(
            f"{cost.area:.1f} {library.unit}, ready at {cost.ready} ps, slack {cost.slack}"
        )
    return "\n".join([*lines, vertex.where]).strip()


def _chosen(
    design: Entity | Package, cone: str | None, depth: int | None, only_path: bool, library: Library
) -> tuple[str, Vertices]:
    if depth is not None and cone is None:
        raise XoptError("a depth is counted from a node; name one as the cone")
    entity, files = (design.entity(), design.files) if isinstance(design, Package) else (design, {})
    root = None
    if cone is not None:
        entity, root = _find(cone, entity, design.entities if isinstance(design, Package) else [])
    graph = graphs.graph_of(entity, files, *_timed(entity, library), also=root)
    within = range(len(graph)) if root is None else graphs.cone(graph, root, depth)
    kept = [it for it in within if graph[it].critical or not only_path]
    if not kept:
        cause = f"`{entity.name}` has no {'logic, so no critical path' if graph else 'nodes'}"
        if root and any(it.critical for it in graph):
            cause = f"the critical path does not pass through the cone of `{cone}`"
        raise XoptError(f"the picture would be empty: {cause}", entity.locate(root))
    return entity.name, graphs.subgraph(graph, kept)


def _find(name: str, top: Entity, others: Sequence[Entity]) -> tuple[Entity, Node]:
    """Look in the top, and then in all else that the file holds."""
    named = {
        entity: {label: node for node, label in node_names(entity).items()}
        for entity in (top, *others)
    }
    holders = [it for it in named if name in named[it]]
    if not holders:
        close = get_close_matches(name, [it for names in named.values() for it in names], 1)
        advice = "".join(f"; did you mean `{it}`?" for it in close)
        raise XoptError(f"there is no node `{name}`{advice}")
    if holders[0] is not top and len(holders) > 1:
        listed = shorten(", ".join(f"`{it.name}`" for it in holders), 200)
        raise XoptError(f"there is a node `{name}` in each of {listed}; choose one with --top")
    return holders[0], named[holders[0]][name]


def _timed(entity: Entity, library: Library) -> tuple[Callable[[Node], Cost | None], set[Node]]:
    """Return the cost of each node, and the critical path. A call costs what its body does."""
    try:
        flat, copies = _inlined(entity)
    except XoptError:  # too large to unroll, but not to draw
        return lambda _: None, set()
    times = Times(flat, plain_sketch(flat, library))
    owner, parts = (
        owners(flat.nodes, {copies[it]: it for it in reversed(copies)}),
        defaultdict(list),
    )
    for node in (it for it in flat.nodes if it in owner):
        parts[owner[node]].append(node)
    path = {owner[it] for it, _ in times.critical_path() if it in owner}
    # The path also passes each call that only hands a value on, and ends at the op that takes it.
    on_path = {copies[it] for it in path}
    path |= {it for it in entity.nodes if copies[it] in on_path}
    last = next((it for it in reversed(entity.nodes) if it in path), None)
    ends = (it for it in entity.nodes if it.op not in PURE and any(x is last for x in it.operands))
    if not isinstance(entity, Function) and (end := next(ends, None)):
        path.add(end)
    return lambda it: times.cost(parts.get(it) or [copies[it]]), path


def _inlined(entity: Entity) -> tuple[Entity, dict[Node, Node]]:
    """Return the entity with its calls inlined, and what each of its nodes is there."""
    if not any(it.op in CALLS for it in entity.nodes):
        return entity, {it: it for it in entity.nodes}
    params = entity.params if isinstance(entity, Function) else []
    live = {it for it, _ in live_nodes(entity)} if isinstance(entity, Function) else {*entity.nodes}
    dead = {
        it: b.flat_literal(0, it.type) for it in entity.nodes if it.op in CALLS and it not in live
    }
    kept = substitute(entity.nodes, dead)
    nodes = [kept.get(it, it) for it in entity.nodes]
    every = inline(Function("nodes", params, b.tuple_(*nodes))).result.operands
    copies = dict(zip(entity.nodes, every, strict=True))
    if isinstance(entity, Function):
        return Function(entity.name, params, copies[entity.result], every), copies
    assert isinstance(entity, Proc | Block)
    return replace(entity, nodes=postorder(every)), copies


def _quoted(*lines: str) -> str:
    text = printable("\n".join(filter(None, lines)))
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;").replace("\n", "\\n") + '"'
