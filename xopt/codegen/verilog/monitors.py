"""Asserts, traces and covers as Verilog that simulators run and synthesis never sees."""

from collections.abc import Iterator, Mapping

from xopt.codegen.lowering.circuit import signal_width
from xopt.ir import formats
from xopt.ir.node import Node
from xopt.ir.spelling import quote
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type

_CODES = {
    "{}": "%0d", "{:u}": "%0d", "{:d}": "%0d",
    "{:x}": "%0h", "{:0x}": "%h", "{:#x}": "0x%0h",
    "{:b}": "%0b", "{:0b}": "%b", "{:#b}": "0b%0b",
}  # fmt: skip


def monitors(wires: Mapping[Node, str], clock: str | None, verbosity: int) -> list[str]:
    """`wires` has the signal of each effect: whether it fires in bit 0, and then its data."""
    if not clock:
        return _final_asserts(wires)
    counters, actions = [], []
    for effect, wire in wires.items():
        if effect.op == "cover":
            counters.append(f"  integer {wire}$hits;  // cover {quote(effect.text)}")
            counters.append(f"  initial {wire}$hits = 0;")
            action = f"{wire}$hits <= {wire}$hits + 1"
        elif effect.op == "assert":
            action = _error(effect)
        elif effect.verbosity <= verbosity:
            action = f"$display({', '.join(_trace(effect, wire))})"
        else:
            continue
        actions.append(f"    if ({wire}{'[0]' * (signal_width(effect) > 1)}) {action};")
    block = [*counters, f"  always @(posedge {clock}) begin", *actions, "  end"]
    return ["`ifndef SYNTHESIS", *block, "`endif"] if actions else []


def _final_asserts(wires: Mapping[Node, str]) -> list[str]:
    """Without a clock, only a deferred assert is free of glitches, and not every tool has those."""
    asserts = [
        f"  assert final (!{wire}) else {_error(it)};"
        for it, wire in wires.items()
        if it.op == "assert"
    ]
    return ["`ifndef SYNTHESIS", "`ifdef ASSERT_ON", *asserts, "`endif", "`endif"] * bool(asserts)


def _error(effect: Node) -> str:
    return f"$error({_string(effect.text.replace('%', '%%'))})"


def _string(text: str) -> str:
    return quote(text.replace("\r", ""))


def _trace(effect: Node, wire: str) -> list[str]:
    text, arguments = "", []
    data, low = iter(effect.operands[2:]), 1
    for piece, is_field in formats.pieces(effect.text):
        if not is_field:
            text += piece.replace("%", "%%")
            continue
        type_ = next(data).type
        for part in _layout(type_, low):
            if isinstance(part, str):
                text += part
            else:
                text += _CODES[piece]
                bits = f"{wire}[{part[-1]}:{part[0]}]"
                arguments.append(f"$signed({bits})" if piece == "{:d}" else bits)
        low += type_.width
    return [_string(text), *arguments]


def _layout(type_: Type, low: int) -> Iterator[str | range]:
    """Yield a value's punctuation, and the bits of each of its numbers."""
    if isinstance(type_, BitsType):
        yield range(low, low + type_.width) if type_.width else "0"
    elif type_ is TOKEN:
        yield "token"
    else:
        opening, closing = "[]" if isinstance(type_, ArrayType) else "()"
        yield opening
        for i, element in enumerate(type_.elements):
            yield ", " * (i > 0)
            offset = type_.offsets[i] if isinstance(type_, TupleType) else i * element.width
            yield from _layout(element, low + offset)
        yield closing
