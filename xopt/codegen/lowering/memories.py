"""Finds the registers that are memories: arrays that are only read and written by index.

In the IR a write makes a new array, and a select chooses among arrays. These are the memory's
*versions*. None of them is built: the one that is stored becomes write ports, and a read of one
becomes a read of the memory with the writes before it forwarded.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from xopt.circuits.circuit import Circuit, Register
from xopt.circuits.netlist import OFF, ON, all_of, unless
from xopt.expansion.parts import resized
from xopt.expansion.tables import address_of
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.types import ArrayType


class Write(NamedTuple):
    enable: Node
    address: Node
    data: Node


def _earlier(node: Node) -> Sequence[Node]:
    """Return the operands of which a node would be a later version."""
    if node.op == "identity" or (node.op == "array_update" and len(node.operands) > 2):
        return node.operands[:1]
    return node.operands[1:] if node.op in ("sel", "priority_sel") else ()


def size_of(array: Node) -> int:
    return array.type.size if isinstance(array.type, ArrayType) else 0


class Memories:
    def __init__(self, circuit: Circuit) -> None:
        arrays = (it.current for it in circuit.registers if size_of(it.current) > 1)
        versions = {array: array for array in arrays}
        self.obstacles: dict[Node, Node] = {}
        """For an array that is written by index and yet no memory, a node that takes it whole."""
        indexed = set()
        for node in circuit.nodes if versions else ():
            sources = {versions.get(it) for it in _earlier(node)}
            others = node.operands
            if len(sources) == 1 and (array := sources.pop()):
                versions[node] = array
                others = node.operands[1:] if node.op == "array_update" else ()
            elif node.op == "array_index" and len(node.operands) > 1:
                others = ()
            if node.op == "array_update" and node in versions:
                indexed |= {versions[node] for it in node.operands[2:3] if it.value is None}
            for whole in (it for it in others if it in versions):
                self.obstacles.setdefault(versions[whole], node)
        for whole in (it for it in circuit.driven if it in versions):
            self.obstacles.setdefault(versions[whole], whole)
        for register in circuit.registers:
            if (source := versions.get(register.data)) is not register.current:
                for array in filter(None, (source, versions.get(register.current))):
                    self.obstacles.setdefault(array, register.data)
        self.obstacles = {array: it for array, it in self.obstacles.items() if array in indexed}
        arrays_left = indexed - self.obstacles.keys()
        self.registers = [it for it in circuit.registers if it.current in arrays_left]
        self.versions = {node: array for node, array in versions.items() if array in arrays_left}


def read(node: Node) -> Node:
    """Return an `array_index` of a version as logic around a read of the memory itself."""
    version, index, *inner = node.operands
    return b.array_index(_entry(version, address_of(index, size_of(version))), *inner)


def _entry(version: Node, address: Node) -> Node:
    entries: dict[Node, Node] = {}
    for node in postorder([version], children=_earlier):
        earlier = [entries[it] for it in _earlier(node)]
        if not earlier:
            entries[node] = b.array_index(node, address)
        elif node.op == "array_update":
            _, value, index, *inner = node.operands
            width = max(index.width, address.width)
            is_hit = b.eq(resized(index, width), resized(address, width))
            written = b.array_update(earlier[0], value, *inner)
            entries[node] = b.sel(is_hit, [earlier[0], written])
        else:
            entries[node] = _chosen(node, earlier)
    return entries[version]


def _chosen(choice: Node, arms: Sequence[Node]) -> Node:
    """Return what a select among versions picks from these arms instead."""
    if all(it is arms[0] for it in arms):
        return arms[0]
    selector = choice.operands[0]
    if choice.op == "sel" and selector.width == 1 and OFF in arms:
        return all_of(selector, arms[1]) if arms[0] is OFF else all_of(unless(selector), arms[0])
    return Node(choice.op, (selector, *arms), choice.attrs)


def writes(register: Register) -> Iterator[Write]:
    """Yield the write ports. Where two hit one entry, the later wins."""
    ports: dict[Node, list[Write]] = {}
    for node in postorder([register.data], children=_earlier):
        arms = [ports[it] for it in _earlier(node)]
        if node.op == "array_update":
            ports[node] = [*arms[0], _write(node)]
        else:
            ports[node] = [_shared(node, rivals) for rivals in zip_longest(*arms)]
    for port in ports[register.data]:
        yield port._replace(enable=all_of(register.enable or ON, port.enable))


def _write(update: Node) -> Write:
    version, value, index, *inner = update.operands
    size = size_of(update)
    if inner:
        value = b.array_update(_entry(version, address_of(index, size)), value, *inner)
    in_bounds = ON if size >> index.width else b.ult(index, size)
    return Write(in_bounds, resized(index, (size - 1).bit_length()), value)


def _shared(choice: Node, rivals: Sequence[Write | None]) -> Write:
    """Writes in different arms of a select never happen together, so they share a port."""
    idle = next(filter(None, rivals))._replace(enable=OFF)
    fields = zip(*(write or idle for write in rivals), strict=True)
    return Write(*(_chosen(choice, arms) for arms in fields))
