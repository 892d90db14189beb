"""A block and all that it instantiates, as one circuit."""

import re
from collections.abc import Mapping
from functools import cache

from xopt import limits
from xopt.circuits import fifo
from xopt.circuits.circuit import Circuit, Register, Reset
from xopt.circuits.netlist import ON, Netlist, any_of, choose, zero
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Block, Declaration, Function
from xopt.ir.inline import inline_body
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS, OPS
from xopt.ir.package import Package
from xopt.ir.types import BIT, UNIT, TupleType, Type


def reset_of(block: Block) -> Reset | None:
    for attribute in block.inner_attributes:
        if attribute.name == "reset":
            fields = dict(re.findall(r'(\w+)="?([\w.]+)', attribute.text))
            flags = (fields.get(key) == "true" for key in ("active_low", "asynchronous"))
            reset = Reset(fields.get("port", ""), *flags)
            inputs = {it.name: it.type for it in block.nodes if it.op == "input_port"}
            if inputs.get(reset.port) is not BIT:
                raise XoptError(f"the reset `{reset.port}` is no input of bits[1]", block.locate())
            return reset
    return None


def flatten(package: Package, top: Block) -> Circuit:
    net = Netlist(top)
    net.reset = reset_of(top)
    net.clock = next((port.name for port in top.ports if port.type is None), None)
    driven = {node.name for node in top.nodes if node.op == "input_port"}
    inputs = {
        it.name: net.input(it.name, it.type) for it in top.ports if it.name in driven and it.type
    }
    flattener = _Flattener(package, net)
    net.grow(flattener.size(top))
    outputs = flattener.block(top, inputs, "")
    net.outputs = {port.name: outputs[port.name] for port in top.ports if port.name in outputs}
    circuit = net.finish()
    if circuit.registers and not circuit.clock:
        cause = f"`{top.name}` has no clock port for the registers of what it instantiates"
        raise XoptError(cause, top.locate())
    return circuit


def _fault(instance: Declaration, cause: str) -> XoptError:
    return XoptError(f"instantiation `{instance.name}` {cause}", instance.locate())


class _Flattener:
    def __init__(self, package: Package, net: Netlist) -> None:
        self.net = net
        self.blocks = {it.name: it for it in package.entities if isinstance(it, Block)}
        self.functions = {it.name: it for it in package.entities if isinstance(it, Function)}
        self.inlined = cache(inline_body)
        self._sizes: dict[Block, int] = {}

    def size(self, block: Block, depth: int = 0) -> int:
        """Count the instances within, so that a vast hierarchy is refused before it is built."""
        if depth > limits.NESTING:
            raise XoptError(
                f"blocks nest at most {limits.NESTING} deep" + limits.raised_by("nesting"),
                block.locate(),
            )
        if block not in self._sizes:
            names = [it.options["block"] for it in block.declarations if "block" in it.options]
            self._sizes[block] = sum(1 + self.size(self.blocks[it], depth + 1) for it in names)
        return self._sizes[block]

    def block(self, block: Block, inputs: Mapping[str, Node], prefix: str) -> dict[str, Node]:
        """Add one instance of the block, and return its outputs."""
        net, block = self.net, self.inlined(block)
        reset = reset_of(block) or Reset("")
        declared = [it for it in block.declarations if it.keyword == "reg" and it.type]
        reads = {it.name: net.wire(prefix + it.name, it.type or UNIT) for it in declared}
        writes: dict[str, list[Node]] = {name: [] for name in reads}
        fed: dict[str, dict[str, Node]] = {}
        taken: dict[str, dict[str, Node]] = {}
        outputs: dict[str, Node] = {}
        values: dict[Node, Node] = {}
        for node in block.nodes:
            operands = [values[operand] for operand in node.operands]
            value = zero(node.type)
            match node.op:
                case "input_port":
                    value = inputs[node.name]
                case "output_port":
                    outputs[node.name] = operands[0]
                case "register_read":
                    value = reads[node.name]
                case "register_write":
                    writes[node.name].append(node.copy(tuple(operands)))
                case "instantiation_input":
                    fed.setdefault(node.name, {})[node.port_name] = operands[0]
                case "instantiation_output":
                    wire = net.wire(f"{prefix}{node.name}.{node.port_name}", node.type)
                    value = taken.setdefault(node.name, {}).setdefault(node.port_name, wire)
                case op if op in EFFECTS:
                    net.add_effect(net.copy(node, operands, block, prefix), ON)
                case op if not OPS[op].scope:
                    value = net.copy(node, operands, block, prefix)
            values[node] = value
        for it in declared:
            net.add(_register(it, reads[it.name], writes[it.name], reset))
        for it in (it for it in block.declarations if it.keyword == "instantiation"):
            build = {"block": self._child, "fifo": self._fifo, "extern": self._extern}
            pins = _Pins(it, fed.get(it.name, {}))
            results = build[it.options["kind"]](it, pins, f"{prefix}{it.name}__")
            for port, wire in taken.get(it.name, {}).items():
                if port not in results or results[port].type is not wire.type:
                    raise _fault(it, f"has no output `{port}` of {wire.type}")
                net.drive(wire, results[port])
        return outputs

    def _child(self, instance: Declaration, pins: "_Pins", prefix: str) -> dict[str, Node]:
        child = self.blocks[instance.options["block"]]
        net, ports = self.net, (node for node in child.nodes if node.op == "input_port")
        fed = {it.name: pins.get(it.name, it.type) for it in ports}
        with net.module(child.name, prefix.removesuffix("__"), prefix, f"block {child.name}"):
            inputs = {port: net.enter(port, value) for port, value in fed.items()}
            outputs = self.block(child, inputs, prefix)
            for port, value in outputs.items():
                outputs[port] = net.leave(port, net.wire(prefix + port, value.type))
                net.drive(outputs[port], value)
        return outputs

    def _fifo(self, instance: Declaration, pins: "_Pins", prefix: str) -> dict[str, Node]:
        net, type_ = self.net, instance.options["data_type"]
        push = fifo.stream(net, f"{prefix}push", type_)._replace(
            data=pins.get("push_data", type_), valid=pins.get("push_valid", BIT)
        )
        pop = fifo.stream(net, f"{prefix}pop", type_)._replace(ready=pins.get("pop_ready", BIT))
        config = fifo.Fifo(0, True, False).with_options(instance.options)
        reset = pins.get("rst", BIT)
        reset = ~reset if net.reset and net.reset.active_low else reset
        fifo.connect(net, prefix.removesuffix("__"), config, push, pop, reset=reset)
        return {"push_ready": push.ready, "pop_valid": pop.valid, "pop_data": pop.data}

    def _extern(self, instance: Declaration, pins: "_Pins", prefix: str) -> dict[str, Node]:
        function = self.functions[instance.options["foreign_function"]]
        arguments = [pins.get(param.name, param.type) for param in function.params]
        return parts("return", self.net.name(b.invoke(function, *arguments), prefix + "return"))


def parts(name: str, node: Node) -> dict[str, Node]:
    """Return a value and the elements of its tuples, named as XLS names an extern's ports."""
    found = {name: node}
    for i in range(len(node.type.elements) if isinstance(node.type, TupleType) else 0):
        found |= parts(f"{name}.{i}", b.tuple_index(node, i))
    return found


class _Pins:
    """What a block feeds to one of its instantiations."""

    def __init__(self, instance: Declaration, fed: Mapping[str, Node]) -> None:
        self.instance = instance
        self.fed = fed

    def get(self, port: str, type_: Type) -> Node:
        if port in self.fed:
            if (given := self.fed[port].type) is not type_:
                raise _fault(self.instance, f"needs {type_} on `{port}`, not {given}")
            return self.fed[port]
        if not type_.width:
            return zero(type_)
        if isinstance(type_, TupleType) and any(it.startswith(f"{port}.") for it in self.fed):
            return b.tuple_(*[self.get(f"{port}.{i}", it) for i, it in enumerate(type_.elements)])
        raise _fault(self.instance, f"has nothing connected to its input `{port}`")


def _register(declared: Declaration, current: Node, writes: list[Node], reset: Reset) -> Register:
    """Only one write may be enabled in a cycle. If several are, the last one wins."""
    data, enables, resetting = current, list[Node](), None
    for write in writes:
        _, has_enable, has_reset = write.attrs
        enable = write.operands[1] if has_enable else ON
        data = choose(enable, write.operands[0], data) if enables else write.operands[0]
        enables.append(enable)
        if has_reset:
            resetting = ~write.operands[-1] if reset.active_low else write.operands[-1]
    enable = any_of(*enables)
    initial = declared.options["reset_value"].bits if "reset_value" in declared.options else 0
    asynchronous = reset.asynchronous and resetting is not None
    return Register(
        current, data, None if enable.value else enable, resetting, initial, asynchronous
    )
