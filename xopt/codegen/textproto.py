"""Protobuf's text format, in which XLS writes its signatures and other records."""

from collections.abc import Iterator, Sequence

Field = tuple[str, "str | int | Message | None"]
Message = Sequence[Field]
"""Fields in order. A string stands as it is, so text must be quoted. None is left out."""


def textproto(message: Message) -> str:
    return "".join(f"{line}\n" for line in _lines(message))


def _lines(message: Message) -> Iterator[str]:
    for key, value in message:
        if isinstance(value, str | int):
            yield f"{key}: {str(value).lower() if isinstance(value, bool) else value}"
        elif value is not None:
            yield from (f"{key} {{", *(f"  {line}" for line in _lines(value)), "}")
