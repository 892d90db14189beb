"""Runs a block, cycle by cycle."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xopt.circuits.blocks import flatten
from xopt.circuits.circuit import Circuit
from xopt.errors import XoptError
from xopt.interp.procs import Moment, Streams
from xopt.interp.program import Clockwork
from xopt.interp.stimulus import Stimulus
from xopt.ir.package import Design, as_package
from xopt.ir.values import Value, format_channels


@dataclass(frozen=True)
class BlockRun:
    """What each output port showed in each cycle. `str` writes it as a channel file."""

    outputs: dict[str, list[Value]]
    events: tuple[Moment, ...]

    def __str__(self) -> str:
        return format_channels(self.outputs)


def evaluate_block(package: Design, inputs: Streams, cycles: int | None = None) -> BlockRun:
    """Run the top block on a value a cycle for each input port.

    Registers start at their reset values, or else at 0. A port keeps its last value, and a reset
    that is not given stays inactive.
    """
    package = as_package(package)
    circuit = flatten(package, package.block()).with_models()
    clockwork = Clockwork(circuit)
    results = [clockwork.cycle(row) for row in port_rows(circuit, inputs, cycles)]
    moments = [Moment(i, event) for i, (_, events) in enumerate(results) for event in events]
    return block_run(circuit, [outputs for outputs, _ in results], moments)


def block_run(
    circuit: Circuit, rows: Sequence[Sequence[int]], events: Iterable[Moment]
) -> BlockRun:
    ports = enumerate(circuit.outputs.items())
    outputs = {name: [Value(node.type, row[i]) for row in rows] for i, (name, node) in ports}
    return BlockRun(outputs, tuple(events))


def port_rows(circuit: Circuit, inputs: Streams, cycles: int | None) -> list[list[int]]:
    columns: dict[str, list[int]] = {}
    for name, values in inputs.items():
        if name not in circuit.inputs:
            raise XoptError(f"there is no input port `{name}`; use {', '.join(circuit.inputs)}")
        columns[name] = [Value.of(circuit.inputs[name].type, value).bits for value in values]
    count = max(map(len, columns.values()), default=1) if cycles is None else cycles
    idle: Mapping[str, int] = {it.port: it.active_low for it in [circuit.reset] if it}
    for name, port in circuit.inputs.items():
        if not columns.get(name):
            if port.width and name not in idle and count:
                raise XoptError(f"there is no value for the input port `{name}`")
            columns[name] = [int(idle.get(name, 0))]
    ordered = [columns[name] for name in circuit.inputs]
    return [[column[min(i, len(column) - 1)] for column in ordered] for i in range(count)]


def random_rows(circuit: Circuit, count: int, seed: int) -> list[list[int]]:
    """Return generated inputs for `count` cycles. Reset comes first, and again ever more rarely."""
    rows = Stimulus(circuit.nodes, seed).rows([it.type for it in circuit.inputs.values()], count)
    if reset := circuit.reset:
        position = list(circuit.inputs).index(reset.port)
        pulses = {0, *(7 * 4**i for i in range(count.bit_length()))}
        for cycle, row in enumerate(rows):
            row[position] = int((cycle in pulses) != reset.active_low)
    return rows
