"""Tensor programs: functions of ops, in order, some of which hold regions of more ops."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xopt.errors import Location
from xopt.tensor.types import AnyType, Element, Shape, TensorType

Patterns = NDArray[Any]
"""The elements of a constant as bit patterns. A splat has rank 0, whatever its type's shape.

They are `uint64`, or Python's integers for a wider element."""


@dataclass(frozen=True)
class Attribute:
    text: str
    value: Any = field(default=None, compare=False)
    """A number, a truth value or a flat tuple of them, where the attribute is one of those."""
    handle: Any = field(default=None, compare=False)
    """MLIR's own object, for one that was read."""


@dataclass(eq=False, slots=True)
class Value:
    """A result of `op`, or an argument of a region."""

    type: AnyType
    op: Op | None = None
    name: str | None = None

    @property
    def tensor(self) -> TensorType:
        assert isinstance(self.type, TensorType)
        return self.type

    @property
    def shape(self) -> Shape:
        return self.tensor.shape

    @property
    def element(self) -> Element:
        return self.tensor.element

    @property
    def data(self) -> Patterns | None:
        return self.op.data if self.op else None

    @property
    def splat(self) -> int | None:
        """The bit pattern of a constant whose elements are all equal."""
        return int(self.data) if self.data is not None and not self.data.ndim else None

    def integers(self) -> Shape | None:
        """Return the elements of a small integer constant."""
        if self.data is None:
            return None
        return tuple(
            self.element.integer(int(it)) for it in np.broadcast_to(self.data, self.shape).flat
        )

    def made_by(self, name: str) -> Op | None:
        """Return the op that defines this value, if it is StableHLO's op of that name."""
        return self.op if self.op and self.op.name == f"stablehlo.{name}" else None


class Op:
    """An op. One with a `foreign` handle is carried through as it was read.

    The operands of a foreign op include the outer values that its regions use.
    """

    def __init__(
        self,
        name: str,
        operands: Iterable[Value],
        types: Iterable[AnyType],
        attributes: Mapping[str, Attribute] | None = None,
        regions: Sequence[Region] = (),
        data: Patterns | None = None,
    ) -> None:
        self.name = name
        self.operands = list(operands)
        self.results = [Value(it, self) for it in types]
        self.attributes = attributes or {}
        self.regions = regions
        self.data = data
        self.where: Location | None = None
        self.location: Any = None
        """MLIR's own form of `where`."""
        self.foreign: Any = None

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def callee(self) -> str | None:
        key = {"func.call": "callee", "stablehlo.composite": "decomposition"}.get(self.name)
        return self.attributes[key].value if key else None

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes[name].value if name in self.attributes else default

    def word(self, name: str) -> str | None:
        """Return the case of an enumeration, such as `LT`."""
        match = name in self.attributes and re.search(r"(\w+)\W*$", self.attributes[name].text)
        return match[1] if match else None

    def axes(self, name: str, key: str) -> Shape:
        """Return a field of an attribute of dimension numbers. MLIR leaves out empty ones."""
        match = re.search(rf"\b{key} = (\[.*?\]|\d+)", self.attributes[name].text)
        return tuple(map(int, re.findall(r"\d+", match[1]))) if match else ()

    def copy(self, renamed: dict[Value, Value]) -> Op:
        """Return a deep copy on renamed operands, and add its results to `renamed`."""
        operands = [renamed.get(it, it) for it in self.operands]
        regions = [region.copy(renamed) for region in self.regions]
        op = Op(
            self.name,
            operands,
            [it.type for it in self.results],
            self.attributes,
            regions,
            self.data,
        )
        op.where, op.location, op.foreign = self.where, self.location, self.foreign
        renamed.update(zip(self.results, op.results, strict=True))
        return op

    def inputs(self) -> Iterator[Value]:
        """Yield every use of a value by this op or within it."""
        yield from self.operands
        for region in self.regions:
            yield from region.uses()


@dataclass(eq=False)
class Region:
    """One block. `results` are the operands of its terminator."""

    arguments: list[Value]
    ops: list[Op]
    results: list[Value]
    where: Location | None = None

    def copy(self, renamed: dict[Value, Value]) -> Region:
        """An argument that is in `renamed` already is replaced, and so is an argument no more."""
        fresh = {it: Value(it.type, name=it.name) for it in self.arguments if it not in renamed}
        renamed = renamed | fresh
        ops = [op.copy(renamed) for op in self.ops]
        return Region(list(fresh.values()), ops, [renamed.get(it, it) for it in self.results])

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for region in op.regions:
                yield from region.walk()

    def uses(self) -> Iterator[Value]:
        for op in self.ops:
            yield from op.inputs()
        yield from self.results

    def needs(self, values: Iterable[Value]) -> set[Value]:
        """Return these values and all that they are computed from within the region."""
        needed = set(values)
        for op in reversed(self.ops):
            if not needed.isdisjoint(op.results):
                needed.update(op.inputs())
        return needed


def unplaced(values: Iterable[Value], placed: set[Op]) -> list[Op]:
    """Return the ops behind these values, operands first, and add them to `placed`."""
    order: list[Op] = []
    stack: list[tuple[Op | None, Iterator[Value]]] = [(None, iter(values))]
    while stack:
        op, inputs = stack[-1]
        if below := next((it.op for it in inputs if it.op and it.op not in placed), None):
            placed.add(below)
            placed.update(it for region in below.regions for it in region.walk())
            stack.append((below, below.inputs()))
        else:
            stack.pop()
            order += [op] if op else []
    return order
