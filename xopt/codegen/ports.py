"""The names of a circuit's ports in Verilog."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xopt.circuits.circuit import Circuit
from xopt.codegen.identifiers import identifier
from xopt.ir.naming import Uniquifier
from xopt.ir.types import TupleType, Type


class Pin(NamedTuple):
    name: str
    width: int


class Pinout:
    """With `split`, each element of a tuple has a pin of its own."""

    def __init__(self, circuit: Circuit, *, split: bool) -> None:
        unique = Uniquifier()
        self.clock = circuit.clock and unique(identifier(circuit.clock))
        self.ports: dict[str, list[Pin]] = {}
        """The pins of each port, most significant first: none, one, or a tuple's elements."""
        for port, node in (*circuit.outputs.items(), *circuit.inputs.items()):
            parts = _parts(port, node.type, split)
            self.ports[port] = [Pin(unique(identifier(it)), width) for it, width in parts if width]
        self.inputs = [pin for port in circuit.inputs for pin in self.ports[port]]
        outputs = sorted(circuit.outputs, key=lambda port: port != circuit.listed_first)
        self.outputs = [pin for port in outputs for pin in self.ports[port]]

    def packed(self, ports: Iterable[str]) -> list[Pin]:
        """Return the pins in the order in which one number holds these ports, lowest first."""
        return [pin for port in ports for pin in reversed(self.ports[port])]

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.clock]), *(it.name for it in (*self.inputs, *self.outputs))]


def _parts(name: str, type_: Type, split: bool) -> Iterator[tuple[str, int]]:
    if split and isinstance(type_, TupleType):
        for i, element in enumerate(type_.elements):
            yield from _parts(f"{name}_{i}", element, split)
    else:
        yield name, type_.width
