"""The modules of a design: one netlist, cut along the instances that were marked on it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from xopt.circuits.circuit import Circuit, Hierarchy, Instance, rewired
from xopt.circuits.wiring import Wiring
from xopt.ir.entities import Origin
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder


@dataclass(eq=False)
class Scope:
    """An instance of the module `kind`. The names within it start with `prefix`."""

    kind: str
    name: str = ""
    prefix: str = ""
    about: str = ""
    inputs: dict[str, Node] = field(default_factory=dict)
    """Wires that are driven outside. Nothing else from there may be read inside."""
    outputs: dict[str, Node] = field(default_factory=dict)
    """Wires that are driven inside. Nothing else from here may be read outside."""
    port_name: Uniquifier = field(default_factory=Uniquifier)
    registers: list[Node] = field(default_factory=list)
    effects: list[Node] = field(default_factory=list)
    children: list[Scope] = field(default_factory=list)

    def descendants(self) -> Iterator[Scope]:
        for child in self.children:
            yield from (child, *child.descendants())


def hierarchy(net: Wiring, top: Scope, flat: Circuit, copies: Mapping[Node, Node]) -> Hierarchy:
    """`copies` has the node of the flat circuit for each of the netlist's."""
    cutter = _Cutter(net, top, flat, copies)
    return Hierarchy(cutter.module(top, net.inputs, net.outputs), cutter.flat_nodes)


class _Cutter:
    def __init__(self, net: Wiring, top: Scope, flat: Circuit, copies: Mapping[Node, Node]):
        self.net, self.top, self.flat, self.copies = net, top, flat, copies
        self.flat_nodes: dict[Node, Node] = {}
        # An output that one instance uses stays in all, so that they remain one module.
        alike: dict[tuple[str, str], list[Node]] = {}
        for scope in top.descendants():
            for port, wire in scope.outputs.items():
                alike.setdefault((scope.kind, port), []).append(wire)
        ring = {it: [wires[i - 1]] for wires in alike.values() for i, it in enumerate(wires)}
        self.live = set(postorder(copies, children=lambda n: [*net.sources(n), *ring.get(n, ())]))

    def module(
        self, scope: Scope, inputs: Mapping[str, Node], outputs: Mapping[str, Node]
    ) -> Circuit:
        net = self.net
        instances = [*filter(None, map(self._instance, scope.children))]
        leaves = {*inputs.values(), *(it for child in instances for it in child.outputs.values())}
        fed = [it for child in instances for it in child.inputs.values()]
        held = [it for it in scope.registers if it in self.live]
        nodes = net.resolve([*scope.effects, *outputs.values(), *fed, *held], leaves)
        self.flat_nodes |= {new: self.copies[it] for it, new in nodes.items() if it in self.copies}
        outside = {wire.name for wire in scope.outputs.values()}
        origins = {
            new: _local(origin, scope.prefix, outside)
            for old, new in nodes.items()
            if (origin := Origin(old.name) if old is new and old.op == "param" else None)
            or (origin := net.origins.get(old))
        }
        is_clocked = held or scope.effects or any(it.module.clock for it in instances)
        return Circuit(
            name=scope.kind,
            about=scope.about,
            inputs={port: it for port, it in inputs.items() if it in nodes or scope is self.top},
            outputs={port: nodes[it] for port, it in outputs.items()},
            registers=[rewired(net.registers[it], nodes) for it in held],
            effects=[nodes[it] for it in scope.effects],
            instances=[
                it._replace(inputs={port: nodes[wire] for port, wire in it.inputs.items()})
                for it in instances
            ],
            origins=origins,
            stages={nodes[it]: net.stages[it] for it in nodes if it in net.stages},
            clock=self.flat.clock if is_clocked or scope is self.top else None,
        )

    def _instance(self, scope: Scope) -> Instance | None:
        outputs = {port: it for port, it in scope.outputs.items() if it in self.live}
        module = self.module(scope, scope.inputs, outputs)
        if not (outputs or module.effects or module.registers or module.instances):
            return None
        return Instance(scope.name, module, module.inputs, outputs)


def _local(origin: Origin, prefix: str, outside: set[str]) -> Origin:
    """Keep no name that would tell one instance from another."""
    name = origin.name or ""
    is_local = name.startswith(prefix) and (name not in outside or origin.place is not None)
    return origin._replace(name=name.removeprefix(prefix) or None if is_local else None)
