"""A dataflow graph as people read it: named, priced, and with its literals written in place."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from xopt.ir.entities import UNKNOWN, Entity, Function, Origin
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.ir.ops import CALLS, OPS, PURE, SELECTS, WIRING
from xopt.ir.types import BitsType
from xopt.ir.values import Value
from xopt.report.timing import Cost

COLOURS = {
    "input": "#cfe8d5", "output": "#f6d9b8", "arithmetic": "#cfe0f7", "choice": "#e6d8f3",
    "logic": "#f5efc4", "wiring": "#eceef1",
}  # fmt: skip
CRITICAL = "#d1342b"
_WIRES = WIRING | {
    "literal",
    "identity",
    "zero_ext",
    "tuple",
    "tuple_index",
    "array",
    "array_concat",
    "after_all",
}
_INPUTS = {"param", "input_port", "receive", "state_read", "register_read", "instantiation_output"}
_LOGIC = {"not", "and", "or", "xor", "nand", "nor", "and_reduce", "or_reduce", "xor_reduce"}
_CHOICES = SELECTS | {"gate", "array_index", "array_update", "array_slice"}


@dataclass(frozen=True)
class Vertex:
    node: Node
    name: str
    expression: str
    kind: str
    """A key of `COLOURS`."""
    operands: tuple[int, ...]
    where: str
    cost: Cost | None
    """None if it has no gates of its own: it is merged into its user, or only asserts need it."""
    critical: bool
    stages: Sequence[int] = ()
    """Those of a pipeline that compute it, in order."""

    @property
    def caption(self) -> str:
        type_ = self.node.type
        return f"{self.node.op} {f'{type_.width}b' if isinstance(type_, BitsType) else type_}"


Vertices = Sequence[Vertex]
"""Operands come first."""


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def source_of(origin: Origin, files: Mapping[int, str]) -> str:
    """Return the position in the source, which XLS counts from 0, or else that in the IR."""
    for file, line, column in origin.pos:
        if file in files:
            return f"{PurePath(files[file]).name}:{line + 1}:{column + 1}"
    return PurePath(str(origin.place.location())).name if origin.place else ""


def literal_text(node: Node) -> str:
    if node.width > 256:  # not worth formatting, only to be cut short
        return f"{node.type}:…"
    return shorten(Value(node.type, node.constant).untyped(), 40)


def expression(node: Node, operands: Sequence[str]) -> str:
    stored = [it for it in OPS[node.op].keywords if it.kind not in ("operand", "operands")]
    keywords = [
        f"{key.name}={getattr(value, 'name', value)}"
        for key, value in zip(stored, node.attrs, strict=True)
        if key.kind != "optional operand" and value != key.default
    ]
    return f"{node.op}({', '.join([*operands, *keywords])})"


def graph_of(
    entity: Entity,
    files: Mapping[int, str],
    cost: Callable[[Node], Cost | None],
    critical: Collection[Node],
    stages: Mapping[Node, Collection[int]] = {},
    also: Node | None = None,
) -> Vertices:
    """A literal is written into its users. It is a vertex only as the result, or as `also`."""
    names = node_names(entity)
    result = entity.result if isinstance(entity, Function) else None
    shown = [it for it in entity.nodes if it.op != "literal" or it is result or it is also]
    position = {node: i for i, node in enumerate(shown)}

    def vertex(node: Node) -> Vertex:
        operands = [literal_text(it) if it.op == "literal" else names[it] for it in node.operands]
        text = expression(node, operands) if node.op != "literal" else literal_text(node)
        return Vertex(
            node=node,
            name=names[node],
            expression=f"literal({text})" if node.op == "literal" else shorten(text, 400),
            kind="output" if node is result else _kind(node),
            operands=tuple(dict.fromkeys(position[it] for it in node.operands if it in position)),
            where=source_of(entity.origins.get(node, UNKNOWN), files),
            cost=cost(node),
            critical=node in critical,
            stages=sorted(stages.get(node, ())),
        )

    return [vertex(node) for node in shown]


def critical_operand(graph: Vertices, vertex: Vertex) -> int | None:
    """Return the operand by which the critical path comes in: the last that is on it."""
    return max(
        (it for it in vertex.operands if vertex.critical and graph[it].critical), default=None
    )


def _kind(node: Node) -> str:
    if node.op in _INPUTS:
        return "input"
    if node.op not in PURE and node.op not in CALLS:
        return "output"
    if node.op in _WIRES or (
        node.op == "array_index" and all(it.op == "literal" for it in node.operands[1:])
    ):
        return "wiring"
    return "choice" if node.op in _CHOICES else "logic" if node.op in _LOGIC else "arithmetic"


def cone(graph: Vertices, node: Node, depth: int | None = None) -> set[int]:
    """Return a node and what it is computed from, at most `depth` steps back."""
    found = frontier = {i for i, it in enumerate(graph) if it.node is node}
    for _ in range(len(graph) if depth is None else min(depth, len(graph))):
        frontier = {it for each in frontier for it in graph[each].operands} - found
        found.update(frontier)
    return found


def subgraph(graph: Vertices, kept: Collection[int]) -> Vertices:
    position = {old: new for new, old in enumerate(sorted(kept))}
    return [
        replace(
            graph[old], operands=tuple(position[it] for it in graph[old].operands if it in position)
        )
        for old in position
    ]
