"""Small programs for the rules to fire on. Each family also holds the near misses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import product

from xopt.tensor.graph import Op, Value
from xopt.tensor.types import AnyType, Element, Shape, TensorType, element

I8, I32 = element("i8"), element("i32")


@dataclass(frozen=True)
class Example:
    """The op that makes `value`. Each value without an op behind it may be anything."""

    value: Value
    unused: Collection[Value] = ()
    actual: Mapping[Value, AnyType] = field(default_factory=dict)
    """The sizes that inputs of dynamic shape have."""

    @property
    def op(self) -> Op:
        assert self.value.op
        return self.value.op


def anything(shape: Shape, element: Element = I8) -> Value:
    return Value(TensorType(shape, element))


def shapes(rank: int, sizes: Shape = (1, 2, 3)) -> list[Shape]:
    return list(product(sizes, repeat=rank))
