"""What a module's ports showed, cycle by cycle."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vcd.writer import VCDWriter

from xopt.codegen.identifiers import identifier
from xopt.interp.outcome import Event
from xopt.ir.naming import Uniquifier


class Trace(NamedTuple):
    """Each row has the inputs and then the outputs, just before the clock's rising edge."""

    ports: dict[str, int]
    """The width of each port."""
    rows: Sequence[Sequence[int]]
    events: Sequence[tuple[Event, ...]]

    def column(self, port: str) -> list[int]:
        position = list(self.ports).index(port)
        return [row[position] for row in self.rows]


def to_vcd(traces: Mapping[str, Trace]) -> str:
    """A time step is a cycle. Each design has a scope, with `assert$failed` if an assert fired."""
    text = io.StringIO()
    with VCDWriter(text, timescale="1 ns", date="") as writer:
        signals = []
        for scope, trace in traces.items():
            unique = Uniquifier()
            columns = [
                (unique(identifier(it)), n, trace.column(it)) for it, n in trace.ports.items() if n
            ]
            failed = [int(any(it.kind == "assert" for it in events)) for events in trace.events]
            columns += [("assert$failed", 1, failed)] * any(failed)  # no port can have a `$`
            signals += [
                (writer.register_var(scope, it, "wire", n), values) for it, n, values in columns
            ]
        cycles = max(len(trace.rows) for trace in traces.values())
        for cycle in range(cycles):
            for wire, values in signals:
                if cycle < len(values):
                    writer.change(wire, cycle, values[cycle])
        writer.close(cycles)
    return text.getvalue()
