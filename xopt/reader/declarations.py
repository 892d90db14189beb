"""Syntax of what is neither node nor entity: declarations and attributes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from xopt.ir.entities import Attribute, Declaration
from xopt.ir.types import Type
from xopt.ir.values import Value
from xopt.reader.scanner import END, Scanner
from xopt.reader.value_parser import read_type, read_value

Reader = Callable[[Scanner, Type], Any]


def _plain(read: Callable[[Scanner], Any]) -> Reader:
    return lambda scanner, _: read(scanner)


def _one_of(words: str) -> Reader:
    return lambda scanner, _: scanner.choice(*words.split())


def _values(scanner: Scanner, type_: Type) -> list[Value]:
    return [read_value(scanner, type_) for _ in scanner.items("{", "}")]


class _Syntax(NamedTuple):
    scope: str
    typed: bool
    required: tuple[str, ...]
    options: dict[str, Reader]


_NAME, _INTEGER, _BOOLEAN = _plain(Scanner.name), _plain(Scanner.integer), _plain(Scanner.boolean)
_FLOP = _one_of("none flop skid zero_latency")
_CHANNEL = {
    "kind": _one_of("streaming single_value"),
    "flow_control": _one_of("none ready_valid valid_data"),
    "strictness": _one_of(
        "proven_mutually_exclusive runtime_mutually_exclusive total_order runtime_ordered "
        "arbitrary_static_order"
    ),
}
_FIFO = {
    "bypass": _BOOLEAN,
    "register_push_outputs": _BOOLEAN,
    "register_pop_outputs": _BOOLEAN,
    "fifo_wrapper": _NAME,
}
DECLARATIONS = {
    "chan": _Syntax("proc", True, ("id", "kind", "ops"), _CHANNEL | _FIFO | {
        "id": _INTEGER,
        "ops": _one_of("send_only receive_only send_receive"),
        "initial_values": _values,
        "fifo_depth": _INTEGER,
        "metadata": _plain(Scanner.raw_string),
        "input_flop_kind": _FLOP,
        "output_flop_kind": _FLOP,
    }),
    "chan_interface": _Syntax("proc", False, ("direction", "kind"), _CHANNEL | {
        "direction": _one_of("send receive"),
        "flop_kind": _FLOP,
    }),
    "proc_instantiation": _Syntax("proc", False, ("proc",), {"proc": _NAME}),
    "reg": _Syntax("block", True, (), {
        "reset_value": read_value,
        "asynchronous": _BOOLEAN,
        "active_low": _BOOLEAN,
    }),
    "instantiation": _Syntax("block", False, ("kind",), _FIFO | {
        "kind": _one_of("block fifo extern"),
        "block": _NAME,
        "foreign_function": _NAME,
        "data_type": _plain(read_type),
        "depth": _INTEGER,
        "channel": _NAME,
    }),
}  # fmt: skip
_ATTRIBUTES = {
    "fn": ("initiation_interval", "ffi_proto", "non_synth", "fuzz_test"),
    "proc": ("initiation_interval",),
    "block": ("initiation_interval", "signature"),
    "block's body": ("reset", "channel_ports", "provenance"),
}


def read_declaration(scanner: Scanner) -> Declaration:
    place, keyword, name = scanner.place, scanner.take(), scanner.name()
    syntax = DECLARATIONS[keyword]
    type_: Any = None
    arguments, options = [], {}
    for _ in scanner.items("(", ")"):
        if syntax.typed and type_ is None:
            type_ = read_type(scanner)
        elif keyword == "proc_instantiation" and scanner.peek(1) != "=":
            arguments.append(scanner.name())
        else:
            if scanner.peek() in options:
                scanner.fail(f"`{scanner.peek()}` is given twice")
            key = scanner.choice(*syntax.options)
            scanner.expect("=")
            options[key] = syntax.options[key](scanner, type_)
    if syntax.typed and type_ is None:
        scanner.fail(f"{keyword} `{name}` needs a type", place)
    for key in syntax.required:
        if key not in options:
            scanner.fail(f"{keyword} `{name}` needs `{key}=`", place)
    options.pop("metadata", None)  # older releases kept notes on the generated ports there
    return Declaration(keyword, name, type_, arguments, options, place)


def read_attributes(scanner: Scanner, *opening: str) -> list[Attribute]:
    """Read any number of `#[...]` or `#![...]`. Their contents are XLS's business, and are kept."""
    attributes = []
    while scanner.peek() == "#":
        scanner.expect(*opening)
        name = text = scanner.word()
        depth = 0
        while depth or not scanner.accept("]"):
            if scanner.peek() in (END, '"', "#"):
                scanner.unexpected("`]`")
            token = scanner.take()
            depth += (token == "[") - (token == "]")
            apart = text[-1] == "," or (text[-1] not in "([=" and token not in "()[],=")
            text += " " * apart + token
        attributes.append(Attribute(name, text))
    return attributes


def misplaced_attribute(attributes: list[Attribute], owner: str) -> str | None:
    """Return the complaint about the first attribute that `owner` cannot have."""
    for attribute in attributes:
        if attribute.name not in _ATTRIBUTES.get(owner, ()):
            return f"`{attribute.name}` is not an attribute of a {owner}"
    return None
