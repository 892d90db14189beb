"""What one call does, whether it ran in the interpreter or as hardware."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from xopt.ir import formats
from xopt.ir.node import Node
from xopt.ir.values import Value


class Event(NamedTuple):
    """An assert that failed or a trace that printed, with its text; or a cover, with its label."""

    kind: Literal["assert", "trace", "cover"]
    text: str


class Outcome(NamedTuple):
    """The result of a call, and the events on the way to it."""

    value: Value
    events: tuple[Event, ...] = ()


def event_of(effect: Node, data: Sequence[int]) -> Event:
    """Describe an effect that fired. `data` holds the values that a trace prints."""
    if effect.op == "trace":
        values = [Value(node.type, x) for node, x in zip(effect.operands[2:], data, strict=True)]
        return Event("trace", formats.fill(effect.text, values))
    return Event("assert" if effect.op == "assert" else "cover", effect.text)


def cover_name(label: str) -> str:
    """Return a cover's label without the suffix that inlining adds to keep it unique."""
    return re.sub(r"(__\d+)+$", "", label)


def first_difference(left: Outcome, right: Outcome) -> tuple[str, str, str] | None:
    """Return what differs, and each side of it.

    Events that no token orders may come in any order, and equal asserts may merge.
    """
    if left.value != right.value:
        return "out", str(left.value), str(right.value)
    for kind in ("assert", "trace", "cover") if left.events != right.events else ():
        sides = [[event.text for event in it.events if event.kind == kind] for it in (left, right)]
        x, y = (
            sorted({*it} if kind == "assert" else map(cover_name, it) if kind == "cover" else it)
            for it in sides
        )
        if x != y:
            return kind, str(x), str(y)
    return None
