"""Gives a module and a block, or two modules, one interface, matching ports by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from xopt.circuits.blocks import reset_of
from xopt.equivalence.verilog.effects import without_effect
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Block, Entity, Port
from xopt.ir.inline import inline_body
from xopt.ir.interfaces import boundary
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder, transform
from xopt.ir.package import Package
from xopt.ir.storage import roots_of
from xopt.ir.types import Type
from xopt.verilog.blocks import to_package
from xopt.verilog.module import Module
from xopt.verilog.ports import find_port, from_bits, to_bits

Side = Package | Module


def reset_port(sides: Sequence[Side]) -> str | None:
    """Return the name of the IR's reset, which the Verilog's has too."""
    reset = next((reset_of(it.block()) for it in sides if isinstance(it, Package)), None)
    return reset.port if reset else None


def as_blocks(
    sides: Sequence[Side], *, free_x: bool, keep_asserts: bool
) -> tuple[list[Package], set[str]]:
    """Return two blocks with the same ports, and the names of the inputs that stand for an `x`.

    Only the first keeps its asserts, if any does.
    """
    packages = [
        it
        if isinstance(it, Package)
        else to_package(it, keep_unknowns=free_x, reset_port=reset_port(sides))
        for it in sides
    ]
    unique = Uniquifier(port.name for it in packages for port in it.block().ports)
    unknowns = [
        {port.name: Port(unique("x"), port.type) for port in package.block().ports[len(it.ports) :]}
        if isinstance(it, Module)
        else {}
        for it, package in zip(sides, packages, strict=True)
    ]
    lead = int(isinstance(sides[1], Package))  # whose names and types are used
    matches = list(unknowns)
    matches[lead], matches[1 - lead] = _match(
        packages[lead], packages[1 - lead], unknowns[lead], unknowns[1 - lead]
    )
    inputs = {
        matched[name]: None
        for package, matched in zip(packages, matches, strict=True)
        for name in boundary(package, "in")
        if name in matched
    }
    changes = [partial(without_effect, keep_asserts=it) for it in (keep_asserts, False)]
    blocks = [_with_ports(*it, inputs) for it in zip(packages, changes, matches, strict=True)]
    return blocks, {port.name for it in unknowns for port in it.values()}


def _match(
    lead: Package, other: Package, lead_x: Mapping[str, Port], other_x: Mapping[str, Port]
) -> tuple[dict[str, Port], dict[str, Port]]:
    """Return the common port for each port of each side. An unread input need not have one."""
    mine, theirs = dict(lead_x), dict(other_x)
    for direction in ("in", "out"):
        left = {name: it for name, it in boundary(other, direction).items() if name not in theirs}
        for name, type_ in boundary(lead, direction).items():
            if name in mine or not type_.width:
                continue
            if found := find_port(name, left):
                if (width := left.pop(found).width) != type_.width:
                    cause = (
                        f"`{found}` has {width} bits here, and {type_.width} in the other design"
                    )
                    raise XoptError(cause, other.block().locate())
                theirs[found] = Port(name, type_)
            elif direction == "out" or _reads(lead.block(), name):
                raise _missing(other.block(), direction, name)
            mine[name] = Port(name, type_)
        for name in (it for it in left if direction == "out" or _reads(other.block(), it)):
            raise _missing(lead.block(), direction, name)
    return mine, theirs


def _missing(block: Entity, direction: str, name: str) -> XoptError:
    cause = f"`{block.name}` has no {direction}put `{name}`, which the other design has"
    return XoptError(cause, block.locate())


def _reads(block: Block, port: str) -> bool:
    operands = (operand for node in block.nodes for operand in node.operands)
    return any(it.op == "input_port" and it.name == port for it in operands)


def _with_ports(
    package: Package,
    change: Callable[[Node], Node],
    ports: Mapping[str, Port],
    inputs: Collection[Port],
) -> Package:
    """Return the package with these ports on its top, and with `change` made to all other nodes."""
    top = package.block()
    nodes = {it.name: Node("input_port", (), (it.name, None), it.type) for it in inputs}

    def rewire(node: Node) -> Node:
        if node.op == "input_port":
            port = ports.get(node.name)
            return _as(nodes[port.name], node.type) if port else b.flat_literal(0, node.type)
        if node.op == "output_port":
            if not (port := ports.get(node.name)) or not port.type:
                return b.tuple_()
            return Node(node.op, [_as(node.operands[0], port.type)], (port.name, None))
        return change(node)

    entities: list[Entity] = []
    for entity in package.entities:
        if isinstance(entity, Block):
            block = inline_body(entity, foreign=True)
            roots = roots_of(block)
            copies = transform(roots, rewire if entity is top else change)
            kept = [*(nodes.values() if entity is top else ()), *(copies[it] for it in roots)]
            block = replace(block, nodes=postorder(kept))
            if entity is top:
                clock = [it for it in top.ports if not it.type]
                outputs = [it for it in ports.values() if it.name not in nodes]
                block = replace(block, ports=[*clock, *inputs, *outputs])
                package = replace(package, top=block)
            entity = block
        entities.append(entity)
    return replace(package, entities=entities)


def _as(value: Node, type_: Type) -> Node:
    return value if value.type is type_ else from_bits(to_bits(value), type_)
