"""Moves the gates of each built operator into a module of their own, one for each of its stages."""

from collections.abc import Mapping
from dataclasses import replace

from xopt.circuits.circuit import Circuit, Instance, rewired
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Operator, Origin
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node

Group = tuple[Operator, int | None]
_LOGIC = ("and", "or", "xor", "sel")


def with_modules(circuit: Circuit) -> tuple[Circuit, Mapping[Node, Node]]:
    """Return the circuit with an instance for each operator, and what its nodes have become."""
    groups: dict[Group, list[Node]] = {}
    for node in circuit.nodes:
        if gate := circuit.origins.get(node, UNKNOWN).gate:
            groups.setdefault((gate.operator, circuit.stages.get(node)), []).append(node)
    groups = {key: nodes for key, nodes in groups.items() if any(it.op in _LOGIC for it in nodes)}
    if not groups:
        return circuit, {node: node for node in circuit.nodes}
    group_of = {node: key for key, nodes in groups.items() for node in nodes}
    leaving = {*circuit.driven, *(it for stored in circuit.registers for it in stored.drivers)}
    for node in circuit.nodes:
        leaving.update(it for it in node.operands if group_of.get(it) != group_of.get(node))
    copies: dict[Node, Node] = {}
    for node in circuit.nodes:
        if node not in group_of:
            operands = tuple([copies[it] for it in node.operands])
            copies[node] = node if operands == node.operands else node.copy(operands)
        elif node in leaving:
            origin, (operator, _) = circuit.origins[node], group_of[node]
            copies[node] = b.param(origin.name or _wire_name(circuit, node, operator), node.type)
    instances = [
        it._replace(inputs={port: copies[node] for port, node in it.inputs.items()})
        for it in circuit.instances
    ]
    for (operator, stage), nodes in groups.items():
        stages = [at for other, at in groups if other is operator]
        part = f"_part{sorted(it or 0 for it in stages).index(stage or 0) + 1}" * (len(stages) > 1)
        instances.append(_instance(circuit, operator, part, nodes, copies))
    outlined = replace(
        circuit,
        outputs={port: copies[node] for port, node in circuit.outputs.items()},
        registers=[rewired(it, copies) for it in circuit.registers],
        effects=[copies[it] for it in circuit.effects],
        instances=instances,
        origins={copies[node]: it for node, it in circuit.origins.items() if node in copies},
        stages={copies[node]: at for node, at in circuit.stages.items() if node in copies},
        probes={},
    )
    return outlined, copies


def _role(circuit: Circuit, node: Node) -> str | None:
    gate = circuit.origins[node].gate
    return gate and gate.name


def _wire_name(circuit: Circuit, node: Node, operator: Operator) -> str:
    role = _role(circuit, node)
    return operator.name if role == "y" else f"{operator.name}_{role or 'bit'}"


def _instance(
    circuit: Circuit, operator: Operator, part: str, nodes: list[Node], outer: Mapping[Node, Node]
) -> Instance:
    unique, inner = Uniquifier(), dict[Node, Node]()
    inputs: dict[str, Node] = {}
    origins: dict[Node, Origin] = {}
    outputs: dict[str, Node] = {}
    for node in nodes:
        role = _role(circuit, node)
        for operand in (it for it in node.operands if it not in inner):
            if operand.op == "literal":
                inner[operand] = operand
            else:
                port = unique(role if role and node.op == "bit_slice" else "x")
                inputs[port], inner[operand] = operand, b.param(port, operand.type)
        inner[node] = node.copy(tuple([inner[it] for it in node.operands]))
        if node in outer:
            outputs[unique(role or "z")] = node
        elif role and node.op != "bit_slice":
            origins[inner[node]] = Origin(role)
    module = Circuit(
        name=operator.kind + part,
        about=f"Part {part.removeprefix('_part')} of " * bool(part) + operator.about,
        inputs={port: inner[inputs[port]] for port in sorted(inputs)},
        outputs={port: inner[outputs[port]] for port in sorted(outputs)},
        origins=origins,
    )
    return Instance(
        operator.name + part,
        module,
        {port: outer[inputs[port]] for port in sorted(inputs)},
        {port: outer[outputs[port]] for port in sorted(outputs)},
        is_operator=True,
    )
