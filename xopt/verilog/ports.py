"""Verilog's names and flat ports, seen as the IR's names and types."""

import re
from collections.abc import Collection

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.spelling import RESERVED
from xopt.ir.storage import element
from xopt.ir.types import ArrayType, TupleType, Type


def ir_name(name: str) -> str:
    """`cpu.regs[3]` becomes `cpu__regs_3`, and a word that the IR reserves gets a `_` after it."""
    name = re.sub(r"\W", "_", name.replace(".", "__").replace("]", ""), flags=re.ASCII)
    return "_" * name[:1].isdigit() + name + "_" * (name in RESERVED)


def find_port(name: str, ports: Collection[str]) -> str | None:
    """Verilog writes `a.b` as `a_b`, and either language puts a `_` after its own keywords."""
    word = re.sub(r"\W", "_", name)
    spellings = (name, word, f"{word}_", word.removesuffix("_"))
    return next((it for it in spellings if it in ports), None)


def to_bits(value: Node) -> Node:
    """Return the value as it is on a port."""
    if not value.width:
        return b.literal(0, 0)
    if not value.type.depth:
        return value
    parts = [to_bits(element(value, i)) for i in range(len(value.type.elements))]
    return b.concat(*(parts[::-1] if isinstance(value.type, ArrayType) else parts))


def from_bits(flat: Node, type_: Type) -> Node:
    if not type_.width:
        return b.flat_literal(0, type_)
    if isinstance(type_, ArrayType):
        op, starts = "array", [i * type_.element.width for i in range(type_.size)]
    elif isinstance(type_, TupleType):
        op, starts = "tuple", type_.offsets
    else:
        return flat
    fields = zip(starts, type_.elements, strict=True)
    return Node(op, [from_bits(flat[low : low + it.width], it) for low, it in fields])
