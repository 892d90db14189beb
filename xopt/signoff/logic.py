"""One cycle of a circuit, whether it came from codegen or from Verilog."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from xopt.circuits.circuit import Circuit, State
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder
from xopt.signoff.graph import WordGraph
from xopt.signoff.timeline import Timeline


@dataclass
class Logic:
    """Only the names of the ports matter. Those of state and wires say what to compare first."""

    inputs: Mapping[str, Node]
    outputs: Mapping[str, Node]
    state: Mapping[str, State]
    wires: Mapping[str, Node] = field(default_factory=dict)
    drivers: Mapping[Node, Node] = field(default_factory=dict)
    """The value of each `param` that only stands in for another node."""
    cleared: Mapping[Node, Node] = field(default_factory=dict)
    """What each register with an asynchronous reset holds once that has acted, with no clock."""
    idle: Mapping[str, int] = field(default_factory=dict)
    """The value that the reset port has outside of reset."""

    @staticmethod
    def of(circuit: Circuit, names: Mapping[Node, str] | None = None) -> Logic:
        names, unique = names or {}, Uniquifier()
        machine, count = circuit.machine(names), len(circuit.outputs)
        state = {
            unique(names.get(register.current, register.current.name)): register
            for register in machine.state
        }
        return Logic(
            circuit.inputs,
            dict(zip(circuit.outputs, machine.outputs[:count], strict=True)),
            state,
            dict(zip(names.values(), machine.outputs[count:], strict=True)),
            cleared=circuit.cleared(),
            idle={circuit.reset.port: int(circuit.reset.active_low)} if circuit.reset else {},
        )

    def timeline(self, graph: WordGraph) -> Timeline:
        return Timeline(graph, self.state.values(), self.drivers)

    def observed(self) -> list[Node]:
        """Return the nodes that can ever reach an output, each after its operands."""
        sources = {register.current: (register.next,) for register in self.state.values()}
        sources |= {wire: (driver,) for wire, driver in self.drivers.items()}
        reached = postorder(
            self.outputs.values(), children=lambda node: sources.get(node, node.operands)
        )
        return postorder(reached)
