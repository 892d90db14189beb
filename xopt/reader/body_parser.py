"""The statements between the braces of a function, proc or block."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from xopt.ir.entities import Declaration, Function, Origin, Place
from xopt.ir.node import Node
from xopt.ir.ops import OPS, REQUIRED, Keyword
from xopt.ir.types import Type
from xopt.reader.declarations import DECLARATIONS, read_declaration
from xopt.reader.scanner import END, Scanner, TokenPlace
from xopt.reader.value_parser import read_type, read_value

_READERS: dict[str, Callable[[Scanner], object]] = {
    "int": Scanner.integer,
    "bool": Scanner.boolean,
    "string": Scanner.string,
    "name": Scanner.name,
}


class BodyParser:
    def __init__(
        self, scanner: Scanner, keyword: str, name: str, functions: Mapping[str, Function]
    ) -> None:
        self.scanner = scanner
        self.keyword = keyword
        self.name = name
        self.functions = functions
        self.scope: dict[str, Node] = {}
        self.origins: dict[Node, Origin] = {}
        self.declarations: list[Declaration] = []
        self.result: Node | None = None

    def define(self, name: str, node: Node, origin: Origin) -> Node:
        if name in self.scope:
            self.scanner.fail(f"`{name}` is already defined", origin.place)
        self.scope[name] = node
        self.origins[node] = origin
        return node

    def read_id(self) -> int:
        place, number = self.scanner.place, self.scanner.integer()
        if number <= 0:
            self.scanner.fail("a node's id must be positive", place)
        return number

    def read_statements(self) -> None:
        scanner = self.scanner
        while not scanner.accept("}"):
            word = scanner.peek()
            if word == END:
                scanner.unexpected(f"the `}}` that closes `{self.name}`")
            elif word in DECLARATIONS and scanner.peek(1) != ":":
                self._check_scope(word, DECLARATIONS[word].scope)
                self.declarations.append(read_declaration(scanner))
            elif word == "ret" and scanner.peek(1) != ":":
                self._check_scope(word, "fn")
                if self.result:
                    scanner.fail(f"`{self.name}` already has a `ret`")
                scanner.take()
                self.result = self._read_node()
            elif word == "next":
                self.read_other_statement()
            else:
                self._read_node()

    def read_other_statement(self) -> None:
        self._read_node()

    def read_other_keyword(self, op: str, given: dict[str, Any]) -> bool:
        return False

    def undefined(self, name: str, place: Place) -> Node:
        self.scanner.fail(f"`{name}` is not defined before this use", place)

    def _check_scope(self, word: str, scope: str | None) -> None:
        if scope not in (None, self.keyword):
            self.scanner.fail(f"`{word}` belongs in a {scope}, not in a {self.keyword}")

    def _read_node(self) -> Node:
        scanner = self.scanner
        place, name = scanner.place, scanner.name()
        scanner.expect(":")
        type_ = read_type(scanner)
        scanner.expect("=")
        op_place, op = scanner.place, self._read_op()
        operands, given = self._read_arguments(op, type_)
        node = self.build(op, operands, given, type_, op_place)
        if op == "param":
            return self._restate_param(name, node, place)
        _, dot, suffix = name.rpartition(".")
        numbered = bool(dot) and suffix.isdigit() and len(suffix) < 19
        number = (int(suffix) if numbered else None) or given.get("id")
        origin = Origin(None if numbered else name, number, given.get("pos", ()), place)
        return self.define(name, node, origin)

    def build(
        self, op: str, operands: list[Node], given: dict[str, Any], type_: Type, place: TokenPlace
    ) -> Node:
        scanner, spec = self.scanner, OPS[op]
        if spec.arity not in (None, len(operands)):
            cause = f"{op} takes {spec.arity} operands, not {len(operands)}"
            scanner.fail(cause, place._replace(token=place.token + 1))
        attrs = []
        for keyword in spec.keywords:
            value = given.get(keyword.name, keyword.default)
            if value is REQUIRED:
                scanner.fail(f"{op} needs `{keyword.name}=`", place)
            if keyword.kind in ("operand", "operands", "optional operand"):
                operands += value or ()
            if keyword.kind not in ("operand", "operands"):
                attrs.append(bool(value) if keyword.kind == "optional operand" else value)
        with scanner.blaming(place):
            return Node(op, operands, tuple(attrs), type_)

    def _restate_param(self, name: str, restated: Node, place: Place) -> Node:
        """XLS writes `ret x: T = param(name=x)` for a function that returns its parameter."""
        param = self.scope.get(restated.name)
        if param is None or param.op != "param" or param.type is not restated.type:
            self.scanner.fail(f"no parameter is `{restated.name}: {restated.type}`", place)
        if self.scope.setdefault(name, param) is not param:
            self.scanner.fail(f"`{name}` is already defined", place)
        return param

    def _read_op(self) -> str:
        op = self.scanner.peek()
        if op not in OPS:
            place, op = self.scanner.place, self.scanner.word()
            hint = "".join(f"; did you mean `{near}`?" for near in get_close_matches(op, OPS, 1))
            self.scanner.fail(f"unknown op `{op}`{hint}", place)
        self._check_scope(op, OPS[op].scope)
        return self.scanner.take()

    def _read_arguments(self, op: str, type_: Type) -> tuple[list[Node], dict[str, Any]]:
        scanner, spec = self.scanner, OPS[op]
        operands: list[Node] = []
        given: dict[str, Any] = {}
        for _ in scanner.items("(", ")"):
            if not given and scanner.peek(1) != "=":
                operands.append(self.read_operand())
                continue
            if scanner.peek() in given:
                scanner.fail(f"`{scanner.peek()}` is given twice")
            if self.read_other_keyword(op, given):
                continue
            keywords = {keyword.name: keyword for keyword in spec.keywords}
            key = scanner.choice(*keywords, "id", "pos")
            scanner.expect("=")
            if key == "id":
                given[key] = self.read_id()
            elif key == "pos":
                given[key] = tuple(self._read_position() for _ in scanner.items("[", "]"))
            else:
                given[key] = self._read_keyword(keywords[key], type_)
        return operands, given

    def _read_keyword(self, keyword: Keyword, type_: Type) -> object:
        scanner = self.scanner
        if keyword.kind == "operands":
            return [self.read_operand() for _ in scanner.items("[", "]")]
        if keyword.kind in ("operand", "optional operand"):
            return [self.read_operand()]
        if keyword.kind == "value":
            return read_value(scanner, type_).bits
        return (
            self._read_callee() if keyword.kind == "function" else _READERS[keyword.kind](scanner)
        )

    def _read_position(self) -> tuple[int, ...]:
        place = self.scanner.place
        numbers = tuple(self.scanner.integer() for _ in self.scanner.items("(", ")"))
        if len(numbers) != 3:
            self.scanner.fail("a position is (file, line, column)", place)
        return numbers

    def read_operand(self) -> Node:
        if self.scanner.peek() not in self.scope:
            place, name = self.scanner.place, self.scanner.name()
            return self.undefined(name, place)
        return self.scope[self.scanner.take()]

    def _read_callee(self) -> Function:
        place, name = self.scanner.place, self.scanner.name()
        if name not in self.functions:
            if name == self.name:
                self.scanner.fail(f"`{name}` calls itself: recursion cannot become hardware", place)
            cause = f"no function `{name}` is defined above: callees come first, so none recurses"
            self.scanner.fail(cause, place)
        return self.functions[name]
