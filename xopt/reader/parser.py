"""IR text to a verified package. The parser merges and simplifies nothing."""

from typing import Any

from xopt import files
from xopt.ir.entities import (
    Attribute,
    Block,
    Entity,
    Function,
    Origin,
    Place,
    Port,
    Proc,
    StateElement,
)
from xopt.ir.node import Node
from xopt.ir.package import Package
from xopt.ir.types import TOKEN, Type
from xopt.ir.values import Value
from xopt.ir.verifier import verify
from xopt.reader import mistakes, older
from xopt.reader.declarations import misplaced_attribute, read_attributes, read_declaration
from xopt.reader.older import LenientBodyParser
from xopt.reader.scanner import END, Scanner, Source
from xopt.reader.value_parser import read_type, read_value


def parse(text: str, file: str = "<text>") -> Package:
    """Parse and verify IR text. `file` is the name that errors give it."""
    package = _PackageParser(Scanner(Source(text, file))).read()
    verify(package)
    return package


def load(path: files.PathLike) -> Package:
    """Parse and verify an IR file; `-` is standard input."""
    return parse(files.read_text(path), files.display_name(path))


class _PackageParser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.functions: dict[str, Function] = {}

    def read(self) -> Package:
        scanner = self.scanner
        is_ir = scanner.peek() == "package" and scanner.tokens[2:3] != [";"]
        if not is_ir and (advice := mistakes.advice(scanner.source.text, scanner.source.file)):
            scanner.fail(advice)
        scanner.expect("package")
        package = Package(scanner.word(), [], source=scanner.source.file)
        while scanner.peek() != END:
            if scanner.accept("file_number"):
                number = scanner.integer()
                package.files[number] = scanner.raw_string()
            elif scanner.peek() == "chan":
                package.channels.append(read_declaration(scanner))
            else:
                self._add_entity(package)
        return package

    def _add_entity(self, package: Package) -> None:
        scanner = self.scanner
        start, attributes = scanner.place, read_attributes(scanner, "#", "[")
        if scanner.peek() == "top" and package.top:
            scanner.fail(f"`{package.top.name}` is already marked `top`")
        is_top = scanner.accept("top")
        if scanner.peek().startswith("scheduled_"):
            scanner.fail(f"`{scanner.peek()}` is not read: give xopt the IR before scheduling")
        keyword = scanner.choice("fn", "proc", "block")
        if complaint := misplaced_attribute(attributes, keyword):
            scanner.fail(complaint, start)
        place = scanner.place
        body = LenientBodyParser(scanner, keyword, scanner.name(), self.functions)
        body.channels = package.channels
        read = {"fn": self._read_function, "proc": self._read_proc, "block": self._read_block}
        entity: Entity = read[keyword](body, place)
        entity.attributes, entity.declarations = attributes, body.declarations
        package.entities.append(entity)
        if is_top:
            package.top = entity

    def _read_typed_name(self) -> tuple[str, Type]:
        name = self.scanner.name()
        self.scanner.expect(":")
        return name, read_type(self.scanner)

    def _read_optional_id(self, body: LenientBodyParser) -> int | None:
        if not self.scanner.accept("id"):
            return None
        self.scanner.expect("=")
        return body.read_id()

    def _read_function(self, body: LenientBodyParser, place: Place) -> Function:
        scanner = self.scanner
        params = []
        for _ in scanner.items("(", ")"):
            at, (name, type_) = scanner.place, self._read_typed_name()
            origin = Origin(name, self._read_optional_id(body), (), at)
            params.append(body.define(name, Node("param", (), (name,), type_), origin))
        scanner.expect("->")
        returns = read_type(scanner)
        scanner.expect("{")
        body.read_statements()
        if body.result is None:
            scanner.fail(f"`{body.name}` has no `ret`", place)
        if body.result.type is not returns:
            cause = f"`{body.name}` returns {returns}, but its `ret` is {body.result.type}"
            scanner.fail(cause, body.origins[body.result].place)
        self.functions[body.name] = function = Function(
            body.name, params, body.result, body.origins, origins=body.origins, place=place
        )
        return function

    def _read_proc(self, body: LenientBodyParser, place: Place) -> Proc:
        scanner = self.scanner
        interface = None
        options: dict[str, dict[str, Any]] = {}
        if scanner.peek() == "<":
            interface = []
            for _ in scanner.items("<", ">"):
                name, type_ = self._read_typed_name()
                interface.append(
                    Port(name, type_, older.read_direction(scanner, options.setdefault(name, {})))
                )
        body.state = state = self._read_state(body)
        scanner.expect("{")
        body.read_statements()
        body.finish_state()
        if interface is not None:
            body.declarations += older.implied_interfaces(
                interface, options, body.declarations, place
            )
        return Proc(
            name=body.name,
            nodes=list(body.origins),
            origins=body.origins,
            place=place,
            state=state,
            interface=interface,
        )

    def _read_state(self, body: LenientBodyParser) -> list[StateElement]:
        scanner = self.scanner
        place = scanner.place
        elements: list[tuple[str, Type]] = []
        initial: list[Value] = []
        simulated_only: list[str] = []
        for _ in scanner.items("(", ")"):
            if scanner.peek(1) != "=":
                elements.append(self._read_typed_name())
                self._read_optional_id(body)
                continue
            key = scanner.choice("init", "non_synth")
            scanner.expect("=")
            braced = scanner.peek() == "{"
            if (
                key == "init"
                and elements
                and elements[0][1] is TOKEN
                and scanner.peek(braced) != "token"
            ):
                body.token, _ = elements.pop(0)  # older releases began each activation with one
            for _ in scanner.items("{", "}") if braced else [None]:
                if key == "non_synth":
                    simulated_only.append(scanner.choice(*dict(elements)))
                elif len(initial) < len(elements):
                    initial.append(read_value(scanner, elements[len(initial)][1]))
                else:
                    scanner.fail("`init` has more values than the proc has state elements")
        if len(initial) < len(elements):
            scanner.fail(f"`init` has no value for `{elements[len(initial)][0]}`", place)
        return [
            StateElement(name, value, name not in simulated_only)
            for (name, _), value in zip(elements, initial, strict=True)
        ]

    def _read_block(self, body: LenientBodyParser, place: Place) -> Block:
        scanner = self.scanner
        ports = []
        for _ in scanner.items("(", ")"):
            name = scanner.name()
            scanner.expect(":")
            ports.append(Port(name, None if scanner.accept("clock") else read_type(scanner)))
        scanner.expect("{")
        start = scanner.place
        inner: list[Attribute] = read_attributes(scanner, "#", "!", "[")
        if complaint := misplaced_attribute(inner, "block's body"):
            scanner.fail(complaint, start)
        body.read_statements()
        return Block(
            name=body.name,
            nodes=list(body.origins),
            origins=body.origins,
            place=place,
            ports=ports,
            inner_attributes=older.implied_reset(body, place) + inner,
        )
