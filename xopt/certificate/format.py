"""Certificates as JSON Lines: a header, then nodes and steps, each after the nodes it names."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from xopt.errors import XoptError
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.package import Function
from xopt.ir.scanner import END, Scanner, Source
from xopt.ir.types import Type
from xopt.ir.value_parser import read_type
from xopt.proof.transcript import Batch, Drop, Entry, Fold, Inference, Outcome

FORMAT, VERSION = "xopt certificate", 1
Record = dict[str, Any]
_JSON_TYPES = {"int": int, "bool": bool, "optional operand": bool}


def write(top: str, entries: Iterable[Entry]) -> str:
    writer = _Writer()
    writer.add({"format": FORMAT, "version": VERSION, "top": top})
    for entry in entries:
        writer.add(writer.record(entry))
    return "".join(writer.lines)


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.numbers: dict[Node, int] = {}

    def add(self, record: Record) -> None:
        self.lines.append(json.dumps(record, separators=(",", ":")) + "\n")

    def number(self, root: Node) -> int:
        numbers = self.numbers
        for node in postorder([root], numbers):
            numbers[node] = len(numbers)
            attrs = [it.name if isinstance(it, Function) else it for it in node.attrs]
            self.add(
                {
                    "node": numbers[node],
                    "op": node.op,
                    "type": str(node.type),
                    "operands": [numbers[it] for it in node.operands],
                    "attrs": [hex(*node.attrs)] if node.op == "literal" else attrs,
                }
            )
        return numbers[root]

    def each(self, nodes: Iterable[Node]) -> list[int]:
        return [self.number(node) for node in nodes]

    def record(self, entry: Entry) -> Record:
        match entry:
            case Inference(rule, equal, given, cut, opaque):
                return {
                    "rule": rule,
                    "equal": self.each(equal),
                    "given": [self.each(it) for it in given],
                    "cut": self.each(cut),
                    "opaque": sorted(self.numbers[it] for it in opaque),
                }
            case Fold(node):
                return {"fold": self.number(node)}
            case Drop(effect):
                return {"drop": self.number(effect)}
            case Batch(roots, steps):
                return {"roots": self.each(roots), "steps": [self.record(it) for it in steps]}
        return entry._asdict() | {
            "result": self.number(entry.result),
            "effects": self.each(entry.effects),
        }


class DamagedError(Exception):
    """A line of a certificate is not what the format says."""


class Reader:
    """Reads a certificate for the package whose functions are `functions`."""

    def __init__(self, text: str, file: str, functions: Mapping[str, Function]) -> None:
        self.line = 1
        header, *self._lines = text.lstrip().split("\n")
        try:
            record = json.loads(header)
            is_ours, version, self.top = (
                record["format"] == FORMAT,
                record["version"],
                record["top"],
            )
        except (ValueError, TypeError, KeyError, RecursionError):
            is_ours = False
        if not is_ours or not isinstance(self.top, str):
            raise XoptError("not a certificate; `xopt opt --certificate` writes one", f"{file}:1")
        if version != VERSION:
            raise XoptError(f"format version {version} needs a newer xopt", f"{file}:1")
        self.line += text.count("\n") - len(self._lines)
        self._functions = functions
        self._nodes: dict[int, Node] = {}
        self._params: dict[tuple[Any, ...], Node] = {}
        self._types: dict[str, Type] = {}

    def __iter__(self) -> Iterator[Entry]:
        """Yield each step, while `line` is its line."""
        for text in self._lines:
            self.line += 1
            try:
                if text.strip() and "node" in (record := json.loads(text)):
                    self._nodes[record["node"]] = self._node(record)
                elif text.strip():
                    yield self._entry(record)
            except KeyError as error:
                raise DamagedError(f"there is no {error}") from None
            except (ValueError, TypeError, IndexError, RecursionError, XoptError) as error:
                raise DamagedError(str(error)) from None

    def param(self, node: Node) -> Node:
        """Return the one parameter that has this name and type."""
        return self._params.setdefault((node.attrs, node.type), node)

    def _each(self, numbers: Iterable[int]) -> list[Node]:
        return [self._nodes[it] for it in numbers]

    def _pair(self, numbers: Iterable[int]) -> tuple[Node, Node]:
        left, right = self._each(numbers)
        if left.type is not right.type:
            raise ValueError(f"{left.type} cannot equal {right.type}")
        return left, right

    def _entry(self, record: Record) -> Entry:
        if "fold" in record:
            return Fold(self._nodes[record["fold"]])
        if "drop" in record:
            return Drop(self._nodes[record["drop"]])
        if "roots" in record:
            return Batch(self._each(record["roots"]), list(map(self._inference, record["steps"])))
        if "function" in record:
            name, *bodies = (
                self._functions[it].name for it in (record["function"], *record["bodies"])
            )
            result, effects = self._nodes[record["result"]], self._each(record["effects"])
            return Outcome(name, bool(record["inlined"]), bodies, result, effects)
        return self._inference(record)

    def _inference(self, record: Record) -> Inference:
        cut, opaque = (set(self._each(record[key])) for key in ("cut", "opaque"))
        given = list(map(self._pair, record["given"]))
        return Inference(str(record["rule"]), self._pair(record["equal"]), given, cut, opaque)

    def _node(self, record: Record) -> Node:
        spec, type_ = OPS[record["op"]], self._type(record["type"])
        stored = [it.kind for it in spec.keywords if it.kind not in ("operand", "operands")]
        attrs = [self._attr(*it, type_) for it in zip(stored, record["attrs"], strict=True)]
        if spec.scope not in (None, "fn"):
            raise ValueError("the op cannot stand in a function")
        node = Node(record["op"], self._each(record["operands"]), tuple(attrs), type_)
        return self.param(node) if node.op == "param" else node

    def _attr(self, kind: str, value: Any, type_: Type) -> object:
        if type(value) is not _JSON_TYPES.get(kind, str) and (kind, value) != ("string", None):
            raise TypeError(f"{json.dumps(value)} is no {kind}")
        if kind == "value" and int(value, 16) >> type_.width:
            raise ValueError(f"{value} is no value of {type_}")
        if kind == "function":
            return self._functions[value]
        return int(value, 16) if kind == "value" else value

    def _type(self, text: str) -> Type:
        if text not in self._types:
            scanner = Scanner(Source(text, "type"))
            self._types[text] = read_type(scanner)
            scanner.expect(END)
        return self._types[text]
