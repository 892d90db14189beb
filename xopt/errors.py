"""The error that users see."""

from collections.abc import Collection
from typing import NamedTuple


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class XoptError(Exception):
    """Bad input or usage. `where` is the place or the file at fault, when there is one."""

    def __init__(self, cause: str, where: Location | str | None = None) -> None:
        super().__init__(f"{where}: {cause}" if where else cause)
        self.cause = cause
        self.where = where

    def __reduce__(self) -> tuple[object, ...]:  # so that it keeps its place when a worker sends it
        return type(self), (self.cause, self.where)


class ArgumentError(XoptError, TypeError):
    """An argument of the wrong kind, given from Python."""


def check_choice(what: str, given: object, choices: Collection[object]) -> None:
    if given not in choices:
        raise XoptError(f"there is no {what} `{given}`; use one of {', '.join(map(str, choices))}")
