"""Turns a Verilog module into an XLS block."""

from contextlib import suppress
from typing import NamedTuple

from xopt.errors import Location, XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Attribute, Block, Declaration, Origin, Place, Port
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder, transform
from xopt.ir.package import Package
from xopt.ir.types import Type
from xopt.ir.values import Value
from xopt.ir.verifier import verify
from xopt.verilog.module import Check, Module, Register
from xopt.verilog.ports import ir_name
from xopt.verilog.resets import Resets
from xopt.verilog.unknowns import Chooser


def to_package(
    module: Module, *, keep_unknowns: bool = False, reset_port: str | None = None
) -> Package:
    """With `keep_unknowns`, each `x` is an input port, after the module's own."""
    refuse_instances(module)
    builder = _Builder(module, Resets(module, reset_port), keep_unknowns)
    block = builder.block()
    files = {number: name for name, number in builder.files.items()}
    source = module.location.file if module.location else None
    package = Package(block.name, [block], block, files=files, source=source)
    verify(package)
    return package


def refuse_instances(module: Module) -> None:
    for name, instance in module.instances.items():
        cause = f"`{name}` is an instance of the black box `{instance.module}`; give its source"
        raise XoptError(cause, instance.location)


class _VerilogPlace(NamedTuple):
    """Makes an error in the block point at the Verilog."""

    where: Location

    def location(self) -> Location:
        return self.where


def place_of(location: Location | None) -> Place:
    return _VerilogPlace(location or Location("<verilog>", 1, 1))


class _Builder:
    def __init__(self, module: Module, resets: Resets, keep_unknowns: bool) -> None:
        self.module = module
        self.resets = resets
        self.reset = resets.reset
        self.files: dict[str, int] = {}
        self.unique = Uniquifier()
        self.port_names = {name: self.unique(ir_name(name)) for name in module.ports}
        self.declarations: list[Declaration] = []
        self.sources = {it: _input(self.port_names[name], it) for name, it in module.inputs.items()}
        """The block's node for each of the module's `param` nodes."""
        self.offsets: dict[Node, Node] = {}
        """The initial contents of the memory that each array is a version of."""
        self.names: dict[Node, str] = {}
        self.choose = Chooser(module.unknowns)
        self.keep_unknowns = keep_unknowns

    def block(self) -> Block:
        module = self.module
        roots = [
            Node("output_port", [node], (self.port_names[name], None))
            for name, node in module.outputs.items()
        ]
        roots += [effect_of(check) for check in module.checks]
        live = module.cone(roots)
        roots += [self._register(it) for it in module.registers.values() if it.value in live]
        ports = [Port(self.port_names[name], self._type_of(name)) for name in module.ports]
        inputs = [*module.inputs.values()]
        for unknown in (it for it in module.unknowns if self.keep_unknowns and it in live):
            ports.append(Port(self.unique("x"), unknown.type))
            self.sources[unknown] = _input(ports[-1].name, unknown)
            inputs.append(unknown)
        self._name_wires()
        copies = transform([*inputs, *roots], self._change)
        nodes = postorder(copies[it] for it in (*inputs, *roots))
        return Block(
            name=ir_name(module.name),
            nodes=nodes,
            origins=self._origins(copies),
            declarations=self.declarations,
            place=place_of(module.location),
            ports=ports,
            inner_attributes=self._reset_attribute(),
        )

    def _type_of(self, port: str) -> Type | None:
        node = self.module.inputs.get(port) or self.module.outputs.get(port)
        return node.type if node else None

    def _reset_attribute(self) -> list[Attribute]:
        if not self.reset:
            return []
        port, active_low, asynchronous = self.reset
        kind = f"asynchronous={asynchronous}, active_low={active_low}".lower()
        return [Attribute("reset", f'reset(port="{self.port_names[port]}", {kind})')]

    def _register(self, register: Register) -> Node:
        """Declare the register, and return its write.

        Without a reset, a block's register starts at 0. One that has to start at another value
        therefore holds its contents XOR that value.
        """
        value = register.value
        data, enable, reset_value = self.resets.write_of(register)
        name = ir_name(value.name)
        name = self.unique(f"{name}_q" if name in self.port_names.values() else name)
        options = {} if reset_value is None else {"reset_value": Value(value.type, reset_value)}
        place = place_of(self.module.locations.get(value) or self.module.location)
        self.declarations.append(Declaration("reg", name, value.type, [], options, place))
        self.sources[value] = read = Node("register_read", (), (name,), value.type)
        self.names[value] = name
        if reset_value is None and register.initial:
            initial = b.flat_literal(register.initial, value.type)
            if value.type.depth:
                self.offsets[read] = initial
            else:
                self.sources[value], data = read ^ initial, data ^ initial
        reset = self.module.inputs[self.reset.port] if self.reset and options else None
        operands = [it for it in (data, enable, reset) if it]
        return Node("register_write", operands, (name, bool(enable), bool(reset)))

    def _change(self, node: Node) -> Node:
        if node in self.sources:
            return self.sources[node]
        node = self.choose(node)
        initial = next((self.offsets[it] for it in node.operands if it in self.offsets), None)
        if initial and node.op == "array_index":
            return node ^ b.array_index(initial, node.operands[1])
        if initial and node.op == "array_update":
            array, word, index = node.operands
            node = node.copy((array, word ^ b.array_index(initial, index), index))
        if initial and node.type is initial.type:
            self.offsets[node] = initial
        return node

    def _name_wires(self) -> None:
        """A value takes the name that it has highest in the hierarchy."""
        wires = self.module.wires
        for name in sorted(wires, key=lambda name: name.count(".")):
            if name not in self.port_names:
                with suppress(XoptError):  # a latch or a loop that nothing reads
                    self.names.setdefault(wires[name], ir_name(name))

    def _origins(self, copies: dict[Node, Node]) -> dict[Node, Origin]:
        origins: dict[Node, Origin] = {}
        for node, copy in copies.items():
            origin = Origin(self.names.get(node) if copy.op != "literal" else None)
            if location := self.module.locations.get(node):
                file = self.files.setdefault(location.file, len(self.files))
                pos = (file, location.line - 1, location.column - 1)  # XLS counts from 0
                origin = origin._replace(pos=(pos,), place=place_of(location))
            origins.setdefault(copy, origin)
        return origins


def _input(name: str, like: Node) -> Node:
    return Node("input_port", (), (name, None), like.type)


def effect_of(check: Check) -> Node:
    label = ir_name(check.label) if check.label else None
    line = check.location.line if check.location else 0
    if check.kind == "cover":
        return b.cover(check.enabled & check.condition, label or f"line_{line}")
    message = f"{check.kind} {check.label or f'on line {line}'} failed"
    return b.assert_(b.after_all(), ~check.enabled | check.condition, message, label)
