"""Asserts, traces and covers as Verilog that simulators run and synthesis never sees."""

from collections.abc import Iterator

from xopt.codegen.component import CircuitComponent
from xopt.ir import formats
from xopt.ir.node import Node
from xopt.ir.scanner import quote
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type

_CODES = {
    "{}": "%0d", "{:u}": "%0d", "{:d}": "%0d",
    "{:x}": "%0h", "{:0x}": "%h", "{:#x}": "0x%0h",
    "{:b}": "%0b", "{:0b}": "%b", "{:#b}": "0b%0b",
}  # fmt: skip


def monitors(component: CircuitComponent, verbosity: int) -> str:
    """Without a clock, no moment is free of glitches, so the conditions stay plain wires."""
    effects = component.ir_circuit.effects
    effects = [it for it in effects if it.op != "trace" or it.attrs[1] <= verbosity]
    if not effects or not component.ir_domain:
        return ""
    lines = []
    for effect in effects:
        wire = component.ir_signals[effect]
        if effect.op == "cover":
            lines.append(f"integer {wire.name}$hits = 0; // cover {quote(effect.attrs[0])}")
            action = f"{wire.name}$hits <= {wire.name}$hits + 1"
        elif effect.op == "assert":
            action = f"$error({_string(effect.attrs[0].replace('%', '%%'))})"
        else:
            action = f"$display({', '.join(_trace(effect, wire.name))})"
        fires = wire.name + "[0]" * (len(wire) > 1)
        lines.append(f"always @(posedge {component.ir_domain.clk.name}) if ({fires}) {action};")
    return "`ifndef SYNTHESIS\n" + "".join(f"  {line}\n" for line in lines) + "`endif\n"


def _string(text: str) -> str:
    return quote(text.replace("\r", ""))


def _trace(effect: Node, wire: str) -> list[str]:
    text, arguments = "", []
    data, low = iter(effect.operands[2:]), 1
    for piece, is_field in formats.pieces(effect.attrs[0]):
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
