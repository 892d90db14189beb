"""What a foreign function's attribute says of the Verilog behind it."""

import re

from xopt.ir.entities import Function


def foreign_field(function: Function, name: str, pattern: str) -> str | None:
    text = next(it.text for it in function.attributes if it.name == "ffi_proto")
    match = re.search(rf"\b{name}:\s*({pattern})", text)
    return match[1] if match else None


def declared_delay(function: Function) -> int | None:
    delay = foreign_field(function, "delay_ps", r"\d{1,18}")
    return None if delay is None else int(delay)
