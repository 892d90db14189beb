"""What each node of the IR is in the finished hardware: its cost, its stages and its Verilog."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from xopt.codegen.hardware import Hardware
from xopt.codegen.identifiers import identifier, unqualified
from xopt.ir.entities import Entity
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.report import matching
from xopt.report.timing import Cost, Times, owners
from xopt.report.verilog_lines import VerilogLines


class PathStep(NamedTuple):
    node: Node | None
    """A node of the IR. Ports, registers and handshakes that xopt adds have none."""
    name: str
    kind: str
    time: int | None


class Realization:
    """`entities` are the parts of the hardware's package, with their calls inlined."""

    def __init__(self, hardware: Hardware, entities: Sequence[Entity], clock: int | None) -> None:
        self.hardware, self.circuit = hardware, hardware.elaborated.circuit
        self.times = Times(self.circuit, hardware._sketch, clock)
        sources = self.circuit.sources
        if (function := hardware.elaborated.scheduled) and not hardware.schedules:
            sources = {it: (function, it) for it in function.nodes}
        forms = {form.name: form for form, _ in sources.values()}
        owner: dict[Node, Node] = {}
        self.stages: dict[Node, set[int]] = defaultdict(set)
        for entity, form in ((it, forms[it.name]) for it in entities if it.name in forms):
            same = matching.by_structure(entity, form) | matching.by_label(entity, form)
            own = owners(form.nodes, {copy: node for node, copy in same.items()})
            schedule = hardware.schedules.get(entity.name)
            for node, stage in schedule.stage.items() if schedule else ():
                if node in own:
                    self.stages[own[node]].add(stage)
            owner |= own
        self._owner = {it: owner[node] for it, (_, node) in sources.items() if node in owner}
        """For a node of the circuit, the node of the IR that it is a part of."""
        self._parts: dict[Node, list[Node]] = defaultdict(list)
        """The other way round. The last part has the node's value."""
        position = {node: i for form in forms.values() for i, node in enumerate(form.nodes)}
        for node in sorted(self._owner, key=lambda it: position[sources[it][1]]):
            self._parts[self._owner[node]].append(node)

    def cost(self, node: Node) -> Cost | None:
        return self.times.cost(self._parts.get(node, ()))

    @cached_property
    def critical_path(self) -> list[PathStep]:
        """It runs from a port or register to another, and ends at the hardware's estimate."""
        hops, circuit = self.times.critical_path(), self.circuit
        if not hops:
            return []
        inputs, labels = set(circuit.inputs.values()), node_names(circuit)
        steps: list[PathStep] = []
        for node, time in hops:
            if owner := self._owner.get(node):
                step = PathStep(owner, "", "", time)
            elif node.op == "param":
                step = PathStep(None, labels[node], "input" if node in inputs else "register", time)
            else:
                step = PathStep(None, "handshakes and control", "added logic", time)
            if steps and steps[-1].node is step.node and steps[-1].name == step.name:
                steps.pop()
            elif not step.node and node.operands and steps and steps[-1].time == time:
                continue  # only wires
            steps.append(step)
        last = hops[-1].node
        ends = [(labels[it.current], "register") for it in circuit.registers if last in it.drivers]
        ends += [(name, "output") for name, it in circuit.outputs.items() if it is last]
        return [*steps, PathStep(None, *ends[0], self.times.delay)] if ends else steps

    def line(self, entity: Entity, node: Node) -> int | None:
        """Return the line of the Verilog that computes a node."""
        if parts := self._parts.get(node):
            return self._lines.get(parts[-1])
        # A port, a channel or a state element has the name of its signal.
        module = self.hardware.name
        if entity.name != self.hardware.top.name:
            module = identifier(f"{module}_{unqualified(entity.name)}")
        names = (identifier(it) for it in node.attrs if isinstance(it, str) and node.op not in PURE)
        return next(filter(None, (self._verilog.find(module, it) for it in names)), None)

    @cached_property
    def _verilog(self) -> VerilogLines:
        return VerilogLines(self.hardware.verilog)

    @cached_property
    def _lines(self) -> Mapping[Node, int]:
        """A node with no wire of its own is written out in the line of what reads it."""
        module, circuit = self.hardware.module, self.circuit
        signals = {it.data: module.names.get(it.current, "") for it in circuit.registers}
        signals |= {
            it: pin.name for port, it in circuit.outputs.items() for pin in module.ports[port]
        }
        signals |= module.names
        found = {node: self._verilog.find(module.name, it) for node, it in signals.items()}
        lines = {node: it for node, it in found.items() if it}
        for node in (it for it in reversed(circuit.nodes) if it in lines):
            lines |= {it: lines[node] for it in node.operands if not found.get(it)}
        return lines
