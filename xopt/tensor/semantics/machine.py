"""Runs regions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from xopt import limits
from xopt.tensor.graph import Op, Region, Value
from xopt.tensor.scalars.algebra import Algebra, Scalar, UnsupportedError
from xopt.tensor.semantics.tensors import Tensor, each
from xopt.tensor.types import AnyType, TensorType, TupleType

Datum = Tensor | tuple["Datum", ...]
Meaning = TypeVar("Meaning", bound=Callable[..., Any])

MEANINGS: dict[str, Callable[..., Any]] = {}
"""Each takes the machine, the op and its operands, and returns one datum or a list of them."""
ELEMENTWISE: set[str] = set()
"""The ops whose meanings take operands of any shape, and work on each position alone."""

WORK_PER_OP = 25


def meaning(
    *names: str, dialect: str = "stablehlo", elementwise: bool = False
) -> Callable[[Meaning], Meaning]:
    def register(function: Meaning) -> Meaning:
        for name in names:
            MEANINGS[f"{dialect}.{name}"] = function
            if elementwise:
                ELEMENTWISE.add(f"{dialect}.{name}")
        return function

    return register


class Machine:
    def __init__(self, algebra: Algebra, functions: Mapping[str, Region] | None = None) -> None:
        self.algebra = algebra
        self.functions = functions or {}
        self.values: dict[Value, Datum] = {}
        self.running: list[Op] = []
        """The op that is running and those that hold it. After a failure, the last is at fault."""
        self.path: list[Scalar] = []
        """Bits that are 1 whenever the results of the running op are used."""

    def run(self, region: Region, arguments: Sequence[Datum]) -> list[Any]:
        if len(self.running) > limits.NESTING:
            raise UnsupportedError(f"calls nest at most {limits.NESTING} deep")
        self.values.update(zip(region.arguments, arguments, strict=True))
        for op in region.ops:
            self.step(op)
        return [self.get(it) for it in region.results]

    def step(self, op: Op) -> list[Any]:
        self.running.append(op)
        self.algebra.spend(WORK_PER_OP)
        if op.data is not None:
            results = [self._constant(op)]
        elif op.name in MEANINGS and not op.foreign:
            results = MEANINGS[op.name](self, op, *map(self.get, op.operands))
            results = results if isinstance(results, list) else [results]
        else:
            raise UnsupportedError("xopt has no circuit for it")
        self.values.update(zip(op.results, results, strict=True))
        self.running.pop()
        return results

    def get(self, value: Value) -> Datum:
        if value not in self.values:
            if value.op is None or value.data is None:
                raise UnsupportedError("it uses a value that is not known")
            self.step(value.op)
        return self.values[value]

    def run_each(self, region: Region, *arguments: Tensor) -> list[Tensor]:
        """Run a region that takes scalars at each position of tensors of one shape."""
        shape = max((it.shape for it in arguments), key=len)
        if not shape or all(
            op.name in ELEMENTWISE or (op.data is not None and not op.result.shape)
            for op in region.ops
        ):
            results: list[Tensor] = self.run(region, arguments)
            return [it if it.shape == shape else it.broadcast(shape, ()) for it in results]

        def at(*scalars: Scalar) -> list[Tensor]:
            pairs = zip(arguments, scalars, strict=True)
            return self.run(
                region, [Tensor.full(self.algebra, it.element, (), x) for it, x in pairs]
            )

        rows = each(at, *(it.array for it in arguments))
        return [
            Tensor.of(self.algebra, it.element, each(lambda row, i=i: row[i].array.item(), rows))
            for i, it in enumerate(region.results)
        ]

    def anything(self, type_: AnyType) -> Any:
        """Return a datum of fresh variables."""
        if isinstance(type_, TupleType):
            return tuple(map(self.anything, type_.members))
        assert isinstance(type_, TensorType)
        variables = each(lambda _: self.algebra.variable(type_.element), np.zeros(type_.shape))
        return Tensor.of(self.algebra, type_.element, variables)

    def _constant(self, op: Op) -> Tensor:
        assert op.data is not None
        if op.result.splat is None:
            return Tensor.of(self.algebra, op.result.element, op.data)
        return Tensor.full(self.algebra, op.result.element, op.result.shape, op.result.splat)
