"""Types and values in text: within IR, and as the arguments of calls."""

from collections.abc import Mapping

from xopt import limits
from xopt.errors import XoptError
from xopt.ir.entities import Function
from xopt.ir.package import Design, as_function
from xopt.ir.types import TOKEN, ArrayType, BitsType, Type, array_of, bits, tuple_of
from xopt.ir.values import Call, Value, fit, pack
from xopt.reader.scanner import END, Scanner, Source


def _check_depth(scanner: Scanner, depth: int) -> None:
    if depth > limits.NESTING:
        scanner.fail(f"types nest at most {limits.NESTING} deep" + limits.raised_by("nesting"))


def _bracketed(scanner: Scanner) -> int:
    scanner.expect("[")
    number = scanner.integer()
    scanner.expect("]")
    return number


def read_type(scanner: Scanner, depth: int = 0) -> Type:
    _check_depth(scanner, depth)
    type_: Type
    with scanner.blaming(scanner.place):
        if scanner.accept("bits"):
            type_ = bits(_bracketed(scanner))
        elif scanner.accept("token"):
            type_ = TOKEN
        elif scanner.peek() == "(":
            type_ = tuple_of(*[read_type(scanner, depth + 1) for _ in scanner.items("(", ")")])
        else:
            scanner.unexpected("a type")
        while scanner.peek() == "[":
            type_ = array_of(type_, _bracketed(scanner))
    return type_


def read_value(scanner: Scanner, type_: Type) -> Value:
    """Read a value of a known type. Its bits may state their type, as in `bits[8]:3`, or not."""
    place = scanner.place
    if type_ is TOKEN:
        scanner.expect("token")
        return Value(TOKEN, 0)
    if isinstance(type_, BitsType):
        if scanner.accept("bits"):
            if (width := _bracketed(scanner)) != type_.width:
                scanner.fail(f"expected a value of {type_}, found one of bits[{width}]", place)
            scanner.expect(":")
        with scanner.blaming(place):
            return Value(type_, fit(scanner.number(), type_.width))
    opening, closing = "[]" if isinstance(type_, ArrayType) else "()"
    if scanner.peek() != opening:
        scanner.unexpected(f"a value of {type_}")
    elements, parts = type_.elements, list[int]()
    for _ in scanner.items(opening, closing):
        if len(parts) == len(elements):
            scanner.fail(f"too many elements for {type_}")
        parts.append(read_value(scanner, elements[len(parts)]).bits)
    if len(parts) < len(elements):
        scanner.fail(f"too few elements for {type_}: {len(parts)}", place)
    return Value(type_, pack(type_, parts))


def _read_typed_value(scanner: Scanner, depth: int = 0) -> Value:
    _check_depth(scanner, depth)
    if scanner.peek() not in ("(", "["):
        type_ = read_type(scanner)
        if type_ is not TOKEN:
            scanner.expect(":")
        return Value(TOKEN, 0) if type_ is TOKEN else read_value(scanner, type_)
    with scanner.blaming(scanner.place):
        brackets = "()" if scanner.peek() == "(" else "[]"
        parts = [_read_typed_value(scanner, depth + 1) for _ in scanner.items(*brackets)]
        types = [part.type for part in parts]
        if brackets == "[]" and len(set(types)) != 1:
            raise XoptError("an array needs one or more elements, all of one type")
        type_ = tuple_of(*types) if brackets == "()" else array_of(types[0], len(types))
        return Value(type_, pack(type_, [part.bits for part in parts]))


def parse_value(text: str) -> Value:
    """Parse a typed value such as `(bits[8]:0x2a, [bits[1]:0, bits[1]:1])`."""
    scanner = Scanner(Source(text, "<value>"))
    value = _read_typed_value(scanner)
    scanner.expect(END)
    return value


def _read_call(scanner: Scanner, function: Function) -> Call:
    arguments: list[Value] = []
    wrong_count = f"`{function.name}` takes {len(function.params)} arguments, separated by `;`"
    for param in function.params:
        if (arguments and not scanner.accept(";")) or scanner.peek() == END:
            scanner.fail(f"no value for `{param.name}`: {wrong_count}")
        try:
            arguments.append(read_value(scanner, param.type))
        except XoptError as error:
            raise XoptError(f"argument `{param.name}`: {error.cause}", error.where) from None
    scanner.accept(";")
    if scanner.peek() != END:
        scanner.fail(f"too many values: {wrong_count}")
    return tuple(arguments)


def parse_call(text: str, function: Function, file: str = "<input>") -> Call:
    """Parse the arguments of one call, separated by `;`."""
    return _read_call(Scanner(Source(text, file)), function)


def parse_calls(text: str, function: Design, file: str = "<input>") -> list[Call]:
    """Parse one call a line, skipping blank lines and `//` comments."""
    function = as_function(function)
    lines = (Scanner(Source(line, file, n)) for n, line in enumerate(text.split("\n"), 1))
    return [_read_call(scanner, function) for scanner in lines if scanner.peek() != END]


def parse_values(text: str, type_: Type, file: str = "<input>") -> list[Value]:
    """Parse any number of values of one type."""
    return _read_values(Scanner(Source(text, file)), type_, END)


def _read_values(scanner: Scanner, type_: Type, closing: str) -> list[Value]:
    values = []
    while not scanner.accept(closing):
        values.append(read_value(scanner, type_))
    return values


def parse_channels(
    text: str, types: Mapping[str, Type], file: str = "<input>"
) -> dict[str, list[Value]]:
    """Parse blocks of the form `NAME : { VALUE ... }`. `types` has the names that may appear."""
    scanner = Scanner(Source(text, file))
    channels: dict[str, list[Value]] = {}
    while scanner.peek() != END:
        place, name = scanner.place, scanner.word()
        if name not in types:
            scanner.fail(
                f"there is no channel `{name}` here; use {', '.join(types) or 'none'}", place
            )
        if name in channels:
            scanner.fail(f"`{name}` is given twice", place)
        scanner.expect(":", "{")
        channels[name] = _read_values(scanner, types[name], "}")
    return channels
