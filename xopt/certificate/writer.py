"""Writes a certificate as JSON Lines: a header, then nodes and steps, each after those it names."""

import json
from collections.abc import Iterable

from xopt.certificate.reader import FORMAT, VERSION, JsonRecord
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.order import IO
from xopt.ir.package import Package
from xopt.proof import transcript as entries
from xopt.proof.obligation import cut


def write(package: Package, assumptions: Assumptions, transcript: Iterable[entries.Entry]) -> str:
    writer = _Writer()
    header = {"format": FORMAT, "version": VERSION, "top": package.entity().name}
    assumed = {"assume": assumptions.conditions, "assume_asserts": assumptions.asserts}
    writer.add(header | assumed | {"assumptions": assumptions.names(package)})
    for entry in transcript:
        writer.add(writer.record(entry))
    return "".join(writer.lines)


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.numbers: dict[Node, int] = {}

    def add(self, record: JsonRecord) -> None:
        self.lines.append(json.dumps(record, separators=(",", ":")) + "\n")

    def number(self, root: Node) -> int:
        numbers = self.numbers
        for node in postorder([root], numbers):
            numbers[node] = len(numbers)
            attrs = [it.name if isinstance(it, Function) else it for it in node.attrs]
            record: JsonRecord = {
                "node": numbers[node],
                "op": node.op,
                "type": str(node.type),
                "operands": [numbers[it] for it in node.operands],
                "attrs": [hex(*node.attrs)] if node.op == "literal" else attrs,
            }
            if node.op in IO:
                record["turn"] = node.attrs[1].turn
            self.add(record)
        return numbers[root]

    def each(self, nodes: Iterable[Node]) -> list[int]:
        return [self.number(node) for node in nodes]

    def record(self, entry: entries.Entry) -> JsonRecord:
        match entry:
            case entries.Inference():
                return self._inference(entry)
            case entries.Fold(node):
                return {"fold": self.number(node)}
            case entries.Drop(op):
                return {"drop": self.number(op)}
            case entries.Enable(op):
                return {"enable": self.number(op)}
            case entries.Join(node, kept):
                return {"join": self.number(node), "kept": self.each(kept)}
            case entries.Batch(roots, steps):
                return {"roots": self.each(roots), "steps": [self._inference(it) for it in steps]}
            case entries.Assume():
                return {"assume": True}
            case entries.Invariant(equations):
                return {"invariant": [self.each(it) for it in equations]}
            case entries.Open(entity, inlined, bodies, _):
                names = [it.name for it in bodies]
                return {"open": [entity.keyword, entity.name], "inlined": inlined, "bodies": names}
            case entries.Replace(roots):
                return {"replace": self.each(roots)}
            case entries.Recode(cells):
                return {"recode": {name: self._recoding(it) for name, it in cells.items()}}

    def _inference(self, step: entries.Inference) -> JsonRecord:
        variables = dict.fromkeys(cut(step.equal, step.given, step.is_open)[1].values())
        opened = postorder([*step.equal, *(it for pair in step.given for it in pair)], variables)
        return {
            "rule": step.rule,
            "equal": self.each(step.equal),
            "given": [self.each(it) for it in step.given],
            "cut": self.each(variables),
            "opaque": sorted(self.numbers[it] for it in opened if it in step.opaque),
        }

    def _recoding(self, recoding: entries.Recoding) -> JsonRecord:
        parts = {name: self.number(node) for name, node in recoding.parts.items()}
        return {"parts": parts, "decoded": self.number(recoding.decoded)}
