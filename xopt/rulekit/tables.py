"""A step as text, and its counterexample as a table of every value."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count

import numpy as np

from xopt.interp import lanes
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS, PURE
from xopt.ir.types import BitsType
from xopt.ir.values import Value, binary, mask, signed
from xopt.rewriting.step import Step

Row = Mapping[Node, int]
"""Values of a step's variables. One that is missing is 0."""

_LONGEST_INLINE = 40
_GIVES_SIGNED = frozenset({"smul", "sdiv", "smod", "shra", "sign_ext"})
_READS_SIGNED = _GIVES_SIGNED | {"smulp", "slt", "sle", "sgt", "sge"}


class Picture:
    """A step as its proof sees it: what `is_open` refuses is a variable."""

    def __init__(
        self, step: Step, is_open: Callable[[Node], bool], names: Mapping[Node, str]
    ) -> None:
        self.step = step
        self.sides = step.claim()[:2]

        def children(node: Node) -> tuple[Node, ...]:
            return node.operands if node.op in PURE and is_open(node) else ()

        self.shown = postorder(self.sides, (), children)
        self.nodes = postorder([*self.sides, *step.premises], (), children)
        self.variables = [it for it in self.nodes if it.op not in PURE or not is_open(it)]
        spare = (f"v{i}" for i in count())
        self.names = {it: names.get(it) or next(spare) for it in self.variables}

    @property
    def size(self) -> tuple[int, int, int]:
        """Smaller is easier to read."""
        empty = sum(not it.width for it in self.nodes)
        return empty, len(self.shown), sum(it.width for it in self.nodes)

    def __str__(self) -> str:
        texts = self._texts(inline=400)[1]
        variables = ", ".join(f"{self.names[it]}: {it.type}" for it in self.variables)
        old, new = (texts[it] for it in self.sides)
        return f"{old} -> {new}" + f" for {variables}" * bool(variables)

    def explain(self, counterexample: Mapping[Node, Value]) -> str:
        inputs = {
            it: counterexample[it].bits if it in counterexample else 0 for it in self.variables
        }
        columns = self._evaluate([self._shrink(inputs)])
        values = {node: int(columns[node][0]) for node in (*self.variables, *self.shown)}
        definitions = self._texts(_LONGEST_INLINE)[0]
        marks = dict(zip(self.sides, ("<- before", "<- after"), strict=True))
        inner = [it for it in self.shown if it not in inputs and (it.operands or it in marks)]
        as_signed = {operand for node in self.shown for operand in _signed_operands(node)}
        as_signed.update(node for node in inner if node.op in _GIVES_SIGNED)
        as_signed.update(self.sides if as_signed.intersection(self.sides) else ())
        texts = {node: _value(node, value, node in as_signed) for node, value in values.items()}
        rows = [
            (definitions[node], str(node.type), texts[node], marks.get(node, ""))
            for node in (*self.variables, *inner)
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n  ".join([str(self), *lines])

    def admitted(self, rows: Sequence[Row]) -> list[int]:
        """Return the positions of the rows on which the step's premises hold."""
        return self._given_premises(self._evaluate(rows), np.ones(len(rows), bool))

    def refuting(self, rows: Sequence[Row]) -> list[int]:
        """Return the positions of those among them on which the step is false."""
        values = self._evaluate(rows)
        return self._given_premises(values, values[self.sides[0]] != values[self.sides[1]])

    def _given_premises(self, values: lanes.Columns, wanted: lanes.Lanes) -> list[int]:
        for premise in self.step.premises:
            wanted &= values[premise] != 0
        return [*map(int, np.flatnonzero(wanted))]

    def _texts(self, inline: int) -> tuple[dict[Node, str], dict[Node, str]]:
        """Return each node's definition, and what stands for it within another's."""
        definitions, labels, spare = dict(self.names), dict(self.names), count(1)
        for node in (it for it in self.shown if it not in self.names):
            text = definitions[node] = labels[node] = _expression(node, labels)
            if len(text) > inline and node not in self.sides:
                labels[node] = f"t{next(spare)}"
                definitions[node] = f"{labels[node]} = {text}"
        return definitions, labels

    def _evaluate(self, rows: Sequence[Row]) -> lanes.Columns:
        given = {
            it: lanes.to_lanes((row.get(it, 0) for row in rows), it.width) for it in self.variables
        }
        return lanes.Columns(given, len(rows))

    def _shrink(self, inputs: dict[Node, int]) -> dict[Node, int]:
        """Lower each value for as long as the step stays false."""
        for node in self.variables * 2:
            cleared = (mask(node.width) ^ 1 << i for i in reversed(range(node.width)))
            small = [inputs | {node: it} for it in range(min(inputs[node], 4))]
            if small and (found := self.refuting(small)):
                inputs = small[found[0]]
            for kept in cleared:
                if inputs[node] & ~kept and self.refuting([inputs | {node: inputs[node] & kept}]):
                    inputs[node] &= kept
        return inputs


def _expression(node: Node, labels: Mapping[Node, str]) -> str:
    if node.op == "literal":
        return Value(node.type, node.constant).untyped()
    keywords = [it for it in OPS[node.op].keywords if it.kind not in ("operand", "operands")]
    pairs = zip(keywords, node.attrs, strict=True)
    attrs = [f"{key.name}={value}" for key, value in pairs if value or key.default is not False]
    operands = [labels[operand] for operand in node.operands]
    for i, operand in enumerate(_signed_operands(node)):
        if operand.value is not None and operands[i] == _expression(operand, labels):
            operands[i] = str(signed(operand.value, operand.width))
    return f"{node.op}({', '.join([*operands, *attrs])})"


def _signed_operands(node: Node) -> Sequence[Node]:
    """They come first. A shift's amount is never signed."""
    return node.operands[: 1 if node.op == "shra" else None] if node.op in _READS_SIGNED else ()


def _value(node: Node, value: int, is_signed: bool) -> str:
    if not isinstance(node.type, BitsType):
        return Value(node.type, value).untyped()
    number = signed(value, node.width) if is_signed else value
    if node.width <= 16:
        return f"0b{binary(value, node.width) or 0} = {number}"
    return hex(value) + f" = {number}" * (number < 0)
