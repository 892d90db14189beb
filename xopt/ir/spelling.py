"""How names and strings are spelled in IR text."""

import re

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
RESERVED = frozenset({
    "active_inputs_valid", "active_outputs_ready", "bits", "block", "chan", "chan_interface",
    "clock", "controlled_stage", "false", "file_number", "fn", "instantiation", "next", "package",
    "proc", "proc_instantiation", "reg", "ret", "scheduled_block", "scheduled_fn",
    "scheduled_proc", "source", "stage", "token", "top", "true",
})  # fmt: skip


def is_identifier(word: str) -> bool:
    return word not in RESERVED and NAME.fullmatch(word) is not None


def quote(text: str) -> str:
    """Write a string with C's escapes."""
    short = {9: "\\t", 10: "\\n", 13: "\\r", 34: '\\"', 92: "\\\\"}
    data = text.encode(errors="surrogateescape")
    body = "".join(short.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in data)
    return f'"{body}"'
