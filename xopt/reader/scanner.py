"""Tokens of IR text, and the small phrases that every part of the grammar uses."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, NoReturn

from xopt.errors import Location, XoptError
from xopt.ir.entities import Place
from xopt.ir.spelling import NAME, RESERVED

_NUMBER = re.compile(r"-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|(0|[1-9][0-9]*))")
_TOKEN = re.compile(
    rf'''(?:\s++|//[^\n]*+)*+
    ({NAME.pattern}|-?[0-9]\w*|->|"""(?:\\.|(?!""").)*+"""|"(?:\\.|[^"\\\n])*+"|`[^`\n]*`|.|\Z)''',
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = re.compile(r"""(?:[^\\]|\\[abfnrtv\\'"]|\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{2})*+""")
END = ""


class Source:
    """Some text, which starts on line `line` of a file."""

    def __init__(self, text: str, file: str, line: int = 1) -> None:
        self.text = text
        self.file = file
        self.line = line

    @cached_property
    def positions(self) -> list[tuple[int, int]]:
        """The line and column of each token. Only messages need them, so they are found late."""
        found, line, line_start, previous = [], self.line, 0, 0
        for match in _TOKEN.finditer(self.text):
            start = match.start(1) if match[1] else match.start()
            if newlines := self.text.count("\n", previous, start):
                line += newlines
                line_start = self.text.rfind("\n", previous, start) + 1
            found.append((line, start - line_start + 1))
            previous = start
        return found


class TokenPlace(NamedTuple):
    source: Source
    token: int

    def location(self) -> Location:
        return Location(self.source.file, *self.source.positions[self.token])


class Scanner:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens: list[str] = [*_TOKEN.findall(source.text), END]
        self.index = 0

    @property
    def place(self) -> TokenPlace:
        return TokenPlace(self.source, self.index)

    def fail(self, cause: str, place: Place | None = None) -> NoReturn:
        raise XoptError(cause, (place or self.place).location())

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.peek()
        shown = token[:40] if token.isprintable() else ascii(token[:40])
        found = {END: "the end", '"': "a string that is not closed"}.get(token, f"`{shown}`")
        self.fail(f"expected {wanted}, found {found}")

    @contextmanager
    def blaming(self, place: Place) -> Iterator[None]:
        """Give errors that have no location this one."""
        try:
            yield
        except XoptError as error:
            raise XoptError(error.cause, error.where or place.location()) from None

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.index + ahead]

    def take(self) -> str:
        self.index += 1
        return self.tokens[self.index - 1]

    def accept(self, token: str) -> bool:
        if self.tokens[self.index] != token:
            return False
        self.index += 1
        return True

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                self.unexpected(f"`{token}`" if token else "the end")

    def choice(self, *options: str) -> str:
        if self.peek() not in options:
            self.unexpected(f"one of {', '.join(options)}")
        return self.take()

    def word(self) -> str:
        if not NAME.match(self.peek()):
            self.unexpected("a name")
        return self.take()

    def name(self) -> str:
        if self.peek() in RESERVED:
            self.fail(f"expected a name, found the reserved word `{self.peek()}`")
        return self.word()

    def number(self) -> int:
        text = {"true": "1", "false": "0"}.get(self.peek(), self.peek().replace("_", ""))
        if not (match := _NUMBER.fullmatch(text)) or self.peek().startswith("_"):
            self.unexpected("a number")
        self.index += 1
        # `int` refuses a decimal of more than 4300 digits; `Decimal` does not.
        return int(Decimal(text)) if match[1] and len(text) > 4000 else int(text, 0)

    def integer(self) -> int:
        place, number = self.place, self.number()
        if number.bit_length() > 63:
            self.fail("this number must fit in 64 bits", place)
        return number

    def boolean(self) -> bool:
        return self.choice("true", "false", "1", "0") in ("true", "1")

    def raw_string(self) -> str:
        """Read a string and keep its escapes as they are."""
        token = self.peek()
        if len(token) < 2 or token[0] != '"':
            self.unexpected("a string")
        self.index += 1
        return token[3:-3] if token.startswith('"""') else token[1:-1]

    def string(self) -> str:
        place, raw = self.place, self.raw_string()
        if not _ESCAPES.fullmatch(raw):
            self.fail("this string has an unknown escape", place)
        return codecs.escape_decode(raw.encode())[0].decode(errors="surrogateescape")

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Yield once for each item of a bracketed list; the caller reads the item."""
        self.expect(opening)
        while not self.accept(closing):
            yield
            if not self.accept(",") and self.peek() != closing:
                self.unexpected(f"`,` or `{closing}`")
