"""Reads a certificate of any version into entries for the kernel."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from xopt.errors import XoptError
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function
from xopt.ir.node import Node
from xopt.ir.ops import OPS
from xopt.ir.order import IO
from xopt.ir.package import Package
from xopt.ir.types import Type
from xopt.proof import transcript as entries
from xopt.proof.congruence import Use
from xopt.reader.scanner import END, Scanner, Source
from xopt.reader.value_parser import read_type

FORMAT, VERSION = "xopt certificate", 2
JsonRecord = dict[str, Any]
_JSON_TYPES = {"int": int, "bool": bool, "optional operand": bool}


class DamagedError(Exception):
    """A line of a certificate is not what the format says."""


class Reader:
    """Reads a certificate whose input is `package`."""

    def __init__(self, text: str, file: str, package: Package) -> None:
        self.line = 1
        header, *self._lines = text.lstrip().split("\n")
        try:
            record = json.loads(header)
            is_ours, version = record["format"] == FORMAT, record["version"]
            self.top = record["top"]
            conditions = tuple(map(str, record.get("assume", ())))
            self.assumptions = Assumptions(conditions, bool(record.get("assume_asserts")))
        except (ValueError, TypeError, KeyError, RecursionError):
            is_ours = False
        if not is_ours or not isinstance(self.top, str):
            raise XoptError("not a certificate; `xopt opt --certificate` writes one", f"{file}:1")
        if version not in range(1, VERSION + 1):
            raise XoptError(f"format version {version} needs a newer xopt", f"{file}:1")
        self.line += text.count("\n") - len(self._lines)
        self._entities = {(it.keyword, it.name): it for it in package.entities}
        self._functions = {it.name: it for it in package.entities if isinstance(it, Function)}
        self._nodes: dict[int, Node] = {}
        self._params: dict[tuple[Any, ...], Node] = {}
        self._types: dict[str, Type] = {}

    def __iter__(self) -> Iterator[entries.Entry]:
        """Yield each step, while `line` is its line."""
        for text in self._lines:
            self.line += 1
            try:
                if text.strip() and "node" in (record := json.loads(text)):
                    self._nodes[record["node"]] = self._node(record)
                elif text.strip():
                    yield from self._entries(record)
            except KeyError as error:
                raise DamagedError(f"there is no {error}") from None
            except (
                ValueError,
                TypeError,
                AttributeError,
                IndexError,
                RecursionError,
                XoptError,
            ) as error:
                raise DamagedError(str(error)) from None

    def _each(self, numbers: Iterable[int]) -> list[Node]:
        return [self._nodes[it] for it in numbers]

    def _pair(self, numbers: Iterable[int]) -> tuple[Node, Node]:
        left, right = self._each(numbers)
        if left.type is not right.type:
            raise ValueError(f"{left.type} cannot equal {right.type}")
        return left, right

    def _entries(self, record: JsonRecord) -> list[entries.Entry]:
        if "function" not in record:
            return [self._entry(record)]
        # Version 1 opens a function and replaces it in one line, after all the proofs.
        opened = self._open("fn", record["function"], record)._replace(pruned=False)
        return [opened, entries.Replace(self._each([*record["effects"], record["result"]]))]

    def _entry(self, record: JsonRecord) -> entries.Entry:
        nodes = self._nodes
        match record:
            case {"fold": node}:
                return entries.Fold(nodes[node])
            case {"drop": op}:
                return entries.Drop(nodes[op])
            case {"enable": op}:
                return entries.Enable(nodes[op])
            case {"join": node, "kept": kept}:
                return entries.Join(nodes[node], self._each(kept))
            case {"roots": roots, "steps": steps}:
                return entries.Batch(self._each(roots), list(map(self._inference, steps)))
            case {"assume": True}:
                return entries.Assume()
            case {"invariant": equations}:
                return entries.Invariant(list(map(self._pair, equations)))
            case {"open": [keyword, name]}:
                return self._open(keyword, name, record)
            case {"replace": roots}:
                return entries.Replace(self._each(roots))
            case {"recode": cells}:
                return entries.Recode({name: self._recoding(it) for name, it in cells.items()})
        return self._inference(record)

    def _open(self, keyword: str, name: str, record: JsonRecord) -> entries.Open:
        callees = [self._functions[it] for it in record["bodies"]]
        return entries.Open(self._entities[keyword, name], bool(record["inlined"]), callees)

    def _inference(self, record: JsonRecord) -> entries.Inference:
        cut, opaque = (set(self._each(record[key])) for key in ("cut", "opaque"))
        equal, given = self._pair(record["equal"]), list(map(self._pair, record["given"]))
        rule = str(record["rule"])
        return entries.Inference(rule, equal, given, lambda it: it not in cut, opaque)

    def _recoding(self, record: JsonRecord) -> entries.Recoding:
        parts = {name: self._nodes[number] for name, number in record["parts"].items()}
        return entries.Recoding(parts, self._nodes[record["decoded"]])

    def _node(self, record: JsonRecord) -> Node:
        spec, type_ = OPS[record["op"]], self._type(record["type"])
        stored = [it.kind for it in spec.keywords if it.kind not in ("operand", "operands")]
        attrs = [self._attr(*it, type_) for it in zip(stored, record["attrs"], strict=True)]
        if record["op"] in IO:
            attrs[1] = Use.of(str(attrs[1]), int(record["turn"]))
        node = Node(record["op"], self._each(record["operands"]), tuple(attrs), type_)
        is_param = node.op == "param"
        return self._params.setdefault((node.attrs, node.type), node) if is_param else node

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
