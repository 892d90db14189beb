"""From a tensor function to a function of XLS IR."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

from xopt import limits, progress
from xopt.errors import Location, XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Function, Origin
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.package import Package
from xopt.ir.spelling import RESERVED
from xopt.ir.types import ArrayType, Type, array_of, bits, tuple_of
from xopt.tensor.graph import Op, Region
from xopt.tensor.scalars.algebra import UnsupportedError
from xopt.tensor.scalars.circuits import Circuits
from xopt.tensor.semantics import MEANINGS, Datum, Machine, Tensor
from xopt.tensor.semantics.machine import WORK_PER_OP
from xopt.tensor.types import AnyType, OpaqueType, TensorType, TupleType


@progress.task("lowering tensors")
def lower(functions: Mapping[str, Region], top: str, file: str, name: str | None = None) -> Package:
    """A tensor becomes nested arrays, a float its bit pattern, and several results a tuple."""
    body, circuits = functions[top], Circuits(limits.UNROLLED_NODES)
    machine = _Tracer(circuits, functions)
    unique = Uniquifier([*RESERVED, "out"])
    try:
        machine.survey(body, {top: 0})
        names = [unique(identifier(it.name, f"arg{i}")) for i, it in enumerate(body.arguments)]
        params = [
            b.param(name, _port(it.type)) for name, it in zip(names, body.arguments, strict=True)
        ]
        arguments = [
            _unpack(circuits, node, it.type)
            for node, it in zip(params, body.arguments, strict=True)
        ]
        results = machine.run(body, arguments)
        result = _pack(circuits, results[0] if len(results) == 1 else tuple(results))
    except UnsupportedError as error:
        culprit = machine.running[-1] if machine.running else None
        what = f"`{culprit.name}`" if culprit else f"`@{top}`"
        raise XoptError(
            f"{what} cannot become hardware: {error}", (culprit or body).where or file
        ) from None
    function = Function(Uniquifier(RESERVED)(identifier(top, "main")), params, result)
    files: dict[str, int] = {}

    def positions(where: Location | None) -> list[tuple[int, int, int]]:
        """XLS counts lines and columns from 0."""
        if not where:
            return []
        return [
            (files.setdefault(where.file, len(files)), where.line - 1, max(where.column - 1, 0))
        ]

    function.origins = {
        node: Origin(id=number, pos=tuple(positions(machine.place_of(node))))
        for number, node in enumerate(function.nodes, 1)
    }
    package = Uniquifier(RESERVED)(identifier(name, function.name))
    paths = {number: re.sub(r'["\\\n]', "/", path) for path, number in files.items()}
    return Package(package, [function], function, files=paths, source=file)


def identifier(name: str | None, otherwise: str) -> str:
    name = re.sub(r"\W+", "_", name or "", flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() else otherwise


class _Tracer(Machine):
    """Notes which op was running as each node was made, and what cannot be lowered."""

    def __init__(self, circuits: Circuits, functions: Mapping[str, Region]) -> None:
        super().__init__(circuits, functions)
        self._serials = [-1]
        self._places: list[Location | None] = [None]

    def survey(self, body: Region, sizes: dict[str, int]) -> int:
        """Count the ops that a function runs, and fail on what is sure to, before any work."""
        count = 0
        for op in body.walk():
            self.running.append(op)
            if op.data is None and op.name not in MEANINGS:
                self.step(op)
            if op.callee and op.callee not in sizes and len(self.running) <= limits.NESTING:
                sizes[op.callee] = 0
                sizes[op.callee] = self.survey(
                    self.functions.get(op.callee, Region([], [], [])), sizes
                )
            count += 1 + sizes.get(op.callee or "", 0)
            if count * WORK_PER_OP > self.algebra.budget:
                self.algebra.spend(count * WORK_PER_OP)
            self.running.pop()
        return count

    def step(self, op: Op) -> list[Any]:
        self._mark(op)
        results = super().step(op)
        self._mark(self.running[-1] if self.running else None)
        return results

    def _mark(self, op: Op | None) -> None:
        self._serials.append(b.literal(0, 0).serial)
        self._places.append(op.where if op else None)

    def place_of(self, node: Node) -> Location | None:
        return self._places[bisect_right(self._serials, node.serial) - 1]


def _port(type_: AnyType) -> Type:
    if isinstance(type_, TupleType):
        return tuple_of(*map(_port, type_.members))
    if isinstance(type_, OpaqueType) or not type_.element.width:
        raise UnsupportedError(f"xopt has no port for {type_}")
    if not type_.is_static:
        raise UnsupportedError(f"the shape of {type_} is not static")
    if not type_.size:
        return tuple_of()  # XLS has no empty arrays
    if type_.size * type_.element.width > limits.HARDWARE_BITS:
        raise UnsupportedError(
            f"{type_} is wider than a port's limit of {limits.HARDWARE_BITS} bits"
        )
    port: Type = bits(type_.element.width)
    for size in reversed(type_.shape):
        port = array_of(port, size)
    return port


def _unpack(circuits: Circuits, node: Node, type_: AnyType) -> Datum:
    if isinstance(type_, TupleType):
        return tuple(
            _unpack(circuits, b.tuple_index(node, i), it) for i, it in enumerate(type_.members)
        )
    assert isinstance(type_, TensorType)
    level = [node] if type_.size else []
    while level and isinstance(array := level[0].type, ArrayType):
        positions = [b.literal(i, 32) for i in range(array.size)]
        level = [b.array_index(it, i) for it in level for i in positions]
    return Tensor.of(
        circuits, type_.element, np.fromiter(level, object, len(level)).reshape(type_.shape)
    )


def _pack(circuits: Circuits, datum: Datum) -> Node:
    if isinstance(datum, tuple):
        return b.tuple_(*(_pack(circuits, it) for it in datum))
    if not _port(TensorType(datum.shape, datum.element)).width:
        return b.tuple_()
    level = [circuits.node(datum.element, it) for it in datum.array.flat]
    for size in reversed(datum.shape):
        level = [b.array(*level[i : i + size]) for i in range(0, len(level), size)]
    return level[0]
