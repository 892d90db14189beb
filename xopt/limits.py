"""Input past these limits is refused before it can exhaust time, memory or the stack."""

import os
import sys

from xopt.errors import XoptError, check_choice

FILE_BYTES = 64 << 20
TYPE_BITS = 1 << 24
NESTING = 100
UNROLLED_NODES = 2_000_000
DYNAMIC_TRIPS = 1024

ADJUSTABLE = {
    "file_bytes": "the size of one input file",
    "type_bits": "the bits in one value, and its elements",
    "nesting": "the depth of types, calls, procs and blocks within each other",
    "unrolled_nodes": "the nodes of a design once it is inlined, unrolled and flattened",
    "dynamic_trips": "the trips to which a `dynamic_counted_for` is unrolled",
}
_DEEPEST = 2000
"""Deeper types than this would overflow the interpreter's own stack."""

HARDWARE_BITS = 1 << 16
"""Bits in one signal: Amaranth's own limit."""

TICKS = 100_000
"""Ticks that procs run when no number is given and they never come to rest."""

STAGES = 10_000
"""Stages in one pipeline."""


def set_limits(**values: int) -> None:
    """Change limits, in this process and in the workers that it starts later.

    The keywords are `file_bytes`, `type_bits`, `nesting`, `unrolled_nodes` and `dynamic_trips`.
    """
    for name, value in values.items():
        check_choice("limit", name, ADJUSTABLE)
        if name == "nesting":
            if value > _DEEPEST:
                raise XoptError(f"--max-nesting cannot be more than {_DEEPEST}")
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 10 * value))
        globals()[name.upper()] = value
        os.environ[f"XOPT_MAX_{name.upper()}"] = str(value)


def raised_by(name: str) -> str:
    """Return the end of a refusal's message."""
    return f"; --max-{name.replace('_', '-')} raises the limit"


_inherited = {name: os.environ.get(f"XOPT_MAX_{name.upper()}", "") for name in ADJUSTABLE}
set_limits(**{name: int(text) for name, text in _inherited.items() if text.isdecimal()})
