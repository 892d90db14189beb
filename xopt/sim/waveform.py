"""Ports as a VCD file, with one time step for each cycle."""

import io
from collections.abc import Mapping, Sequence

from vcd.writer import VCDWriter

from xopt.codegen.verilog import Hardware
from xopt.interp.outcome import Outcome
from xopt.ir.values import Call


def to_vcd(calls: Sequence[Call], designs: Mapping[str, tuple[Hardware, list[Outcome]]]) -> str:
    """Each design has a scope with its ports, and `assert$failed` if it has any assert."""
    text = io.StringIO()
    with VCDWriter(text, timescale="1 ns", date="") as writer:
        traces = []
        for scope, (hardware, outcomes) in designs.items():
            component = hardware.component
            ports = [(it.name, len(it)) for it in (*component.ir_inputs, *component.ir_outputs)]
            rows = [
                [value.bits for value in (*call, outcome.value) if value.type.width]
                + [any(event.kind == "assert" for event in outcome.events)]
                for call, outcome in zip(calls, outcomes, strict=True)
            ]
            if any(effect.op == "assert" for effect in component.ir_function.effects):
                ports.append(("assert$failed", 1))  # no port can have a `$`
            wires = [writer.register_var(scope, name, "wire", width) for name, width in ports]
            traces.append((wires, rows))
        for cycle in range(len(calls)):
            for wires, rows in traces:
                for wire, value in zip(wires, rows[cycle], strict=False):
                    writer.change(wire, cycle, value)
        writer.close(len(calls))
    return text.getvalue()
