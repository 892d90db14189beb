"""Asserts, traces and covers as Verilog that simulators run and synthesis never sees."""

import re
from collections.abc import Callable, Iterator, Mapping

from xopt.codegen.lists import entries
from xopt.codegen.lowering.circuit import signal_width
from xopt.codegen.options import CodegenOptions
from xopt.errors import XoptError
from xopt.ir import formats
from xopt.ir.node import Node
from xopt.ir.spelling import quote
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type

_CODES = {
    "{}": "%0d", "{:u}": "%0d", "{:d}": "%0d",
    "{:x}": "%0h", "{:0x}": "%h", "{:#x}": "0x%0h",
    "{:b}": "%0b", "{:0b}": "%b", "{:#b}": "0b%0b",
}  # fmt: skip


def monitors(
    wires: Mapping[Node, str],
    signals: Mapping[str, str | None],
    options: CodegenOptions,
    unique: Callable[[str], str],
) -> list[str]:
    """`wires` has the signal of each effect: whether it fires in bit 0, and then its data.

    `signals` has the module's `clk` and `rst`.
    """
    clock, macros = signals["clk"], options.assertion_macro_names
    asserts = {it: wire for it, wire in wires.items() if it.op == "assert"}
    traces = {
        it: wire
        for it, wire in wires.items()
        if it.op == "trace" and it.verbosity <= options.max_trace_verbosity
    }
    covers = {it: wire for it, wire in wires.items() if it.op == "cover"}
    lines = []
    if options.assert_format or not clock:
        # Without a clock, only a deferred assert is free of glitches, and not every tool has those.
        written = [
            _formatted(options.assert_format, it, wire, signals, unique)
            if options.assert_format
            else f"  assert final (!{wire}) else {_error(it)};"
            for it, wire in asserts.items()
        ]
        lines, asserts = _guarded(written, "ASSERT_ON" if macros is None else macros), {}
    if clock:
        guards = dict.fromkeys(asserts, macros or "") | dict.fromkeys(covers, "")
        guards |= dict.fromkeys(traces, options.simulation_macro_name or "")
        lines += _clocked({it: wire for it, wire in wires.items() if it in guards}, guards, clock)
    return _guarded(lines, "!SYNTHESIS")


def _clocked(wires: Mapping[Node, str], guards: Mapping[Node, str], clock: str) -> list[str]:
    counters, actions = [], []
    for effect, wire in wires.items():
        if effect.op == "cover":
            counters.append(f"  integer {wire}$hits;  // cover {quote(effect.text)}")
            counters.append(f"  initial {wire}$hits = 0;")
            action = f"{wire}$hits <= {wire}$hits + 1"
        elif effect.op == "assert":
            action = _error(effect)
        else:
            action = f"$display({', '.join(_trace(effect, wire))})"
        line = f"    if ({wire}{'[0]' * (signal_width(effect) > 1)}) {action};"
        actions += _guarded([line], guards[effect])
    return [*counters, f"  always @(posedge {clock}) begin", *actions, "  end"] if actions else []


def _guarded(lines: list[str], macros: str) -> list[str]:
    for macro in reversed(entries(macros)) if lines else ():
        test = f"`ifndef {macro[1:]}" if macro.startswith("!") else f"`ifdef {macro}"
        lines = [test, *lines, "`endif"]
    return lines


def _formatted(
    template: str,
    effect: Node,
    wire: str,
    signals: Mapping[str, str | None],
    unique: Callable[[str], str],
) -> str:
    """The message is escaped, to stand between the template's own quotes."""
    values = {**signals, "condition": f"(!{wire})", "message": _string(effect.text)[1:-1]}
    if "{label}" in template:
        values["label"] = unique(effect.label or f"{wire}_holds")

    def fill(match: re.Match[str]) -> str:
        if (value := values.get(match[1])) is None:
            raise XoptError(f"--assert-format has {match[0]}, but the module has no such signal")
        return value

    return "  " + re.sub(r"\{(\w+)\}", fill, template)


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
