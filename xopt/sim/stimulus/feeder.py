"""A network's hardware as a machine whose inputs are the values offered on its channels."""

from collections.abc import Sequence

from xopt.circuits.circuit import Machine, State
from xopt.circuits.netlist import OFF, ON, choose, unless
from xopt.codegen.interface import Elaborated
from xopt.interp.streams import Flat
from xopt.ir import builder as b
from xopt.ir.node import Node, transform
from xopt.ir.types import BIT
from xopt.steering.stepper import Row, Stepper


class Feeder:
    """Every input is always valid, every output is always ready, and there is no reset.

    With `holds_offers`, a value stays until it is taken, as a handshake demands. Without, it can
    still be chosen in the cycle that takes it, which is when an assert would object to it.
    """

    def __init__(self, design: Elaborated, watched: Sequence[Node], *, holds_offers: bool) -> None:
        circuit = design.circuit
        self._sources = [ports for ports in design.channels if ports.channel.direction == "in"]
        taken = [
            circuit.outputs.get(source.ready or "")
            or circuit.probes.get(("ready", source.channel.name), OFF)
            for source in self._sources
        ]
        machine = circuit.machine([*watched, *taken])
        outputs = machine.outputs[len(circuit.outputs) :]
        driven = dict.fromkeys(machine.inputs, ON)
        if circuit.reset:
            driven[circuit.inputs[circuit.reset.port]] = ON if circuit.reset.active_low else OFF
        offers = [b.param(source.channel.name, source.channel.type) for source in self._sources]
        state, counted = list(machine.state), []
        for source, offer, is_taken in zip(
            self._sources, offers, outputs[len(watched) :], strict=True
        ):
            data = offer
            if holds_offers or source.channel.single_value:
                waiting, kept = b.param("waiting", BIT), b.param("kept", offer.type)
                data = choose(waiting, kept, offer)
                state += [State(waiting, unless(is_taken), 0), State(kept, data, 0)]
                is_taken = ~waiting
            driven[circuit.inputs[source.data]] = data
            counted.append(is_taken)
        roots = [*outputs, *counted, *(word.next for word in state)]
        copies = transform(roots, lambda node: driven.get(node, node))
        state = [word._replace(next=copies[word.next]) for word in state]
        self.stepper = Stepper(
            Machine(offers, state, [copies[node] for node in outputs[: len(watched)]])
        )
        """Its outputs are the watched nodes."""
        self._counter = Stepper(Machine(offers, state, [copies[node] for node in counted]))

    def row(self, streams: Flat, cycle: int) -> Row:
        """Return offers for a cycle, drawn from these streams."""
        columns = (streams[source.channel.name] or [0] for source in self._sources)
        return [column[cycle % len(column)] for column in columns]

    def streams(self, rows: Sequence[Row]) -> dict[str, list[int]]:
        """Return the values that pass on each channel when these are offered."""
        streams: dict[str, list[int]] = {source.channel.name: [] for source in self._sources}
        state = self._counter.start
        for row in rows:
            state, counted = self._counter.step(state, row)
            for stream, value, counts in zip(streams.values(), row, counted, strict=True):
                stream += [value] * counts
        return streams
