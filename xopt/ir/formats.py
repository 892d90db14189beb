"""The format strings of `trace`."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from xopt.errors import XoptError
from xopt.ir.values import Value, signed

_PIECE = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")
_BRACES = {"{{": "{", "}}": "}"}


def _padded(value: Value, bits_per_digit: int, code: str) -> str:
    digits = max(1, -(-value.type.width // bits_per_digit))
    return f"{value.bits:0{digits + (digits - 1) // 4}_{code}}"


# `Decimal` writes integers of any length, which `str` refuses to.
_FIELDS: dict[str, Callable[[Value], str]] = {
    "{}": Value.untyped,
    "{:u}": lambda v: str(Decimal(v.bits)),
    "{:d}": lambda v: str(Decimal(signed(v.bits, v.type.width))),
    "{:x}": lambda v: f"{v.bits:x}",
    "{:0x}": lambda v: _padded(v, 4, "x"),
    "{:#x}": lambda v: f"{v.bits:#_x}",
    "{:b}": lambda v: f"{v.bits:b}",
    "{:0b}": lambda v: _padded(v, 1, "b"),
    "{:#b}": lambda v: f"{v.bits:#_b}",
}


def count_fields(template: str) -> int:
    fields = [piece for piece in _PIECE.findall(template) if piece not in _BRACES]
    for field in fields:
        if field not in _FIELDS:
            raise XoptError(f"`{field}` is not a format; use one of {' '.join(_FIELDS)}")
    return len(fields)


def fill(template: str, values: Sequence[Value]) -> str:
    rest = iter(values)
    return _PIECE.sub(lambda m: _BRACES.get(m[0]) or next(rest).render(_FIELDS[m[0]]), template)


def pieces(template: str) -> list[tuple[str, bool]]:
    """Split a template into its text and its fields, each with whether it is a field."""
    words = re.split(f"({_PIECE.pattern})", template)
    return [(_BRACES.get(word, word), word in _FIELDS) for word in words]
