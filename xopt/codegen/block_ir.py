"""A design's hardware as IR: one block, with the ports of the Verilog and nothing instantiated."""

from dataclasses import replace

from xopt.circuits.circuit import Circuit
from xopt.codegen.hardware import Hardware
from xopt.codegen.identifiers import identifier
from xopt.ir.entities import UNKNOWN, Attribute, Block, Declaration, Entity, Origin, Port, callee
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder, transform
from xopt.ir.package import Package
from xopt.ir.spelling import RESERVED
from xopt.ir.values import Value


def block_ir(hardware: Hardware) -> Package:
    """A block is its own hardware. Ports stay whole, whatever `--split-tuple-ports` says."""
    if isinstance(hardware.top, Block):
        return hardware.package
    block = _block(hardware.elaborated.circuit, _name(hardware.name))
    calls = (callee(node) for node in block.nodes if node.op == "invoke")
    functions: dict[Entity, None] = {it: None for call in calls for it in call.with_callees()}
    return replace(hardware.package, entities=[*functions, block], top=block, channels=[])


def _name(wanted: str) -> str:
    return (name := identifier(wanted)) + "_" * (name in RESERVED)


def _block(circuit: Circuit, name: str) -> Block:
    unique = Uniquifier()
    ports = [Port(unique(_name(circuit.clock)), None)] if circuit.clock else []
    leaves: dict[Node, Node] = {}
    for port, node in circuit.inputs.items():
        ports.append(Port(unique(_name(port)), node.type))
        leaves[node] = Node("input_port", (), (ports[-1].name, None), node.type)
    outputs = sorted(circuit.outputs, key=lambda port: port != circuit.listed_first)
    driven = {unique(_name(port)): circuit.outputs[port] for port in outputs}
    ports += [Port(port, node.type) for port, node in driven.items()]
    declarations = []
    for it in circuit.registers:
        options = {"reset_value": Value(it.current.type, it.initial)} if it.reset else {}
        register = unique(_name(it.current.name))
        declarations.append(Declaration("reg", register, it.current.type, [], options))
        leaves[it.current] = Node("register_read", (), (register,), it.current.type)

    copies = transform(circuit.nodes, lambda node: leaves.get(node, node))
    reset = circuit.reset and copies[circuit.inputs[circuit.reset.port]]
    roots = [*leaves.values(), *(copies[effect] for effect in circuit.effects)]
    for it in circuit.registers:
        operands = filter(
            None, [copies[it.data], it.enable and copies[it.enable], it.reset and reset]
        )
        attrs = (leaves[it.current].name, bool(it.enable), bool(it.reset))
        roots.append(Node("register_write", tuple(operands), attrs))
    roots += [Node("output_port", (copies[it],), (port, None)) for port, it in driven.items()]

    origins = {}
    for node, copy in copies.items():
        origin = circuit.origins.get(node, UNKNOWN)
        label = copy.name if node in leaves else origin.name and unique(_name(origin.name))
        origins[copy] = Origin(label, pos=origin.pos)
    attributes = []
    if circuit.reset and reset:
        _, active_low, asynchronous = (str(it).lower() for it in circuit.reset)
        text = f'reset(port="{reset.name}", asynchronous={asynchronous}, active_low={active_low})'
        attributes.append(Attribute("reset", text))
    return Block(
        name=name,
        nodes=postorder(roots),
        origins=origins,
        declarations=declarations,
        ports=ports,
        inner_attributes=attributes,
    )
