"""A dataflow graph as people read it: named, priced, and with its literals written in place."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import PurePath

from xopt.analysis.cost import TARGETS, CostModel
from xopt.analysis.ledger import Ledger
from xopt.analysis.transfer import Analysis
from xopt.errors import XoptError, check_choice
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.ir.ops import CALLS, OPS, PURE, SELECTS, WIRING
from xopt.ir.package import UNKNOWN, Entity, Function, Origin
from xopt.ir.values import Value

COLOURS = {
    "input": "#cfe8d5", "output": "#f6d9b8", "arithmetic": "#cfe0f7", "choice": "#e6d8f3",
    "logic": "#f5efc4", "wiring": "#eceef1",
}  # fmt: skip
CRITICAL = "#d1342b"
_WIRES = WIRING | {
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
    name: str
    expression: str
    type: str
    kind: str
    """A key of `COLOURS`."""
    operands: tuple[int, ...]
    where: str
    area: float
    arrival: float
    critical: bool

    @property
    def caption(self) -> str:
        return f"{self.expression.partition('(')[0]}: {self.type}"


Graph = Sequence[Vertex]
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
    return shorten(Value(node.type, node.attrs[0]).untyped(), 40)


def expression(node: Node, operands: Sequence[str]) -> str:
    stored = [it for it in OPS[node.op].keywords if it.kind not in ("operand", "operands")]
    keywords = [
        f"{key.name}={getattr(value, 'name', value)}"
        for key, value in zip(stored, node.attrs, strict=True)
        if key.kind != "optional operand" and value != key.default
    ]
    return f"{node.op}({', '.join([*operands, *keywords])})"


def _price(nodes: Sequence[Node], target: str) -> Ledger:
    """Return the cost model's view of these nodes, of which the unused ones are the roots."""
    check_choice("target", target, TARGETS)
    used = {operand for node in nodes for operand in node.operands}
    return Ledger([it for it in nodes if it not in used], CostModel(Analysis(), target), "balanced")


def graph_of(entity: Entity, files: Mapping[int, str], target: str) -> Graph:
    names, ledger = node_names(entity), _price(entity.nodes, target)
    result = entity.result if isinstance(entity, Function) else None
    ends = (
        [result, *entity.effects]
        if isinstance(entity, Function)
        else [it for it in entity.nodes if it.op not in PURE]
    )
    critical, late = set(), ends or list(entity.nodes)
    while late := [it for it in late if it and it.op != "literal"]:
        critical.add(latest := max(late, key=ledger.arrival))
        late = list(latest.operands)
    shown = [node for node in entity.nodes if node.op != "literal" or node is result]
    position = {node: i for i, node in enumerate(shown)}

    def vertex(node: Node) -> Vertex:
        operands = [literal_text(it) if it.op == "literal" else names[it] for it in node.operands]
        return Vertex(
            name=names[node],
            expression=f"literal({literal_text(node)})"
            if node.op == "literal"
            else shorten(expression(node, operands), 400),
            type=shorten(str(node.type), 80),
            kind="output" if node is result else _kind(node),
            operands=tuple(
                dict.fromkeys(position[it] for it in node.operands if it.op != "literal")
            ),
            where=source_of(entity.origins.get(node, UNKNOWN), files),
            area=ledger.model.area(node, ledger.is_shared),
            arrival=ledger.arrival(node),
            critical=node in critical,
        )

    return [vertex(node) for node in shown]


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


def cone(graph: Graph, name: str, depth: int | None = None) -> set[int]:
    """Return a node and what it is computed from, at most `depth` steps back."""
    names = [it.name for it in graph]
    if name not in names:
        advice = "".join(f"; did you mean `{it}`?" for it in get_close_matches(name, names, 1))
        raise XoptError(f"there is no node `{name}`{advice}")
    found = frontier = {names.index(name)}
    for _ in range(len(graph) if depth is None else min(depth, len(graph))):
        frontier = {it for each in frontier for it in graph[each].operands} - found
        found.update(frontier)
    return found


def subgraph(graph: Graph, kept: Collection[int]) -> Graph:
    position = {old: new for new, old in enumerate(sorted(kept))}
    return [
        replace(
            graph[old], operands=tuple(position[it] for it in graph[old].operands if it in position)
        )
        for old in position
    ]
