"""Functions that build nodes, one for each op that `Node`'s operators do not cover.

They check types and never simplify. Names follow XLS's, with `_` after a Python keyword.
"""

from collections.abc import Callable, Sequence

from xopt.ir.node import Node
from xopt.ir.package import Function
from xopt.ir.types import Type, bits, tuple_of
from xopt.ir.values import Nested, Value, fit

__all__ = [  # noqa: RUF022 (grouped as in the op table)
    "param", "literal", "identity",
    "and_", "or_", "xor", "nand", "nor", "and_reduce", "or_reduce", "xor_reduce",
    "udiv", "sdiv", "umod", "smod", "umul", "smul", "umulp", "smulp",
    "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "shll", "shrl", "shra",
    "concat", "reverse", "dynamic_bit_slice", "bit_slice_update", "zero_ext", "sign_ext",
    "decode", "encode", "one_hot", "sel", "one_hot_sel", "priority_sel", "gate",
    "tuple_", "tuple_index", "array", "array_index", "array_update", "array_slice", "array_concat",
    "invoke", "map_", "counted_for", "dynamic_counted_for",
    "after_all", "min_delay", "assert_", "trace", "cover",
]  # fmt: skip


def param(name: str, type_: Type | int) -> Node:
    """Return a parameter. A number stands for `bits` of that width."""
    return Node("param", (), (name,), bits(type_) if isinstance(type_, int) else type_)


def literal(value: Value | Nested, type_: Type | int) -> Node:
    """Return a constant, given as for `Value.of`."""
    if isinstance(type_, int) and isinstance(value, int):
        return flat_literal(fit(value, type_), bits(type_))
    type_ = bits(type_) if isinstance(type_, int) else type_
    return flat_literal(Value.of(type_, value).bits, type_)


def flat_literal(value: int, type_: Type) -> Node:
    """Return the constant with these flattened bits, cut to the type's width."""
    return Node("literal", (), (value & ((1 << type_.width) - 1),), type_)


def _unary(op: str) -> Callable[[Node], Node]:
    return lambda x: Node(op, (x,))


def _binary(op: str) -> Callable[[Node, Node], Node]:
    return lambda x, y: Node(op, (x, y))


def _same_type(op: str) -> Callable[[Node, Node | int], Node]:
    return lambda x, y: Node(op, (x, y if isinstance(y, Node) else literal(y, x.width)))


def _variadic(op: str) -> Callable[..., Node]:
    return lambda *operands: Node(op, operands)


def _sized(op: str) -> Callable[[Node, int], Node]:
    return lambda x, width: Node(op, (x,), (width,))


def _product(op: str) -> Callable[[Node, Node, int], Node]:
    return lambda x, y, width: Node(op, (x, y), (), bits(width))


def _partial_product(op: str) -> Callable[[Node, Node, int], Node]:
    return lambda x, y, width: Node(op, (x, y), (), tuple_of(bits(width), bits(width)))


identity, reverse, encode = map(_unary, ("identity", "reverse", "encode"))
and_reduce, or_reduce, xor_reduce = map(_unary, ("and_reduce", "or_reduce", "xor_reduce"))
and_, or_, xor, nand, nor = map(_variadic, ("and", "or", "xor", "nand", "nor"))
udiv, sdiv, umod, smod = map(_same_type, ("udiv", "sdiv", "umod", "smod"))
umul, smul = map(_product, ("umul", "smul"))
umulp, smulp = map(_partial_product, ("umulp", "smulp"))
eq, ne, ult, ule, ugt, uge = map(_same_type, ("eq", "ne", "ult", "ule", "ugt", "uge"))
slt, sle, sgt, sge = map(_same_type, ("slt", "sle", "sgt", "sge"))
shll, shrl, shra, gate = map(_binary, ("shll", "shrl", "shra", "gate"))
zero_ext, sign_ext, decode = map(_sized, ("zero_ext", "sign_ext", "decode"))
concat, tuple_, array = map(_variadic, ("concat", "tuple", "array"))
array_concat, after_all = map(_variadic, ("array_concat", "after_all"))


def dynamic_bit_slice(x: Node, start: Node, width: int) -> Node:
    return Node("dynamic_bit_slice", (x, start), (width,))


def bit_slice_update(x: Node, start: Node, update: Node) -> Node:
    return Node("bit_slice_update", (x, start, update))


def one_hot(x: Node, lsb_prio: bool = True) -> Node:
    return Node("one_hot", (x,), (lsb_prio,))


def sel(selector: Node, cases: Sequence[Node], default: Node | None = None) -> Node:
    arms = cases if default is None else (*cases, default)
    return Node("sel", (selector, *arms), (default is not None,))


def one_hot_sel(selector: Node, cases: Sequence[Node]) -> Node:
    return Node("one_hot_sel", (selector, *cases))


def priority_sel(selector: Node, cases: Sequence[Node], default: Node) -> Node:
    return Node("priority_sel", (selector, *cases, default))


def tuple_index(x: Node, index: int) -> Node:
    return Node("tuple_index", (x,), (index,))


def _indices(indices: Sequence[Node | int]) -> list[Node]:
    return [i if isinstance(i, Node) else literal(i, 32) for i in indices]


def array_index(x: Node, *indices: Node | int) -> Node:
    return Node("array_index", (x, *_indices(indices)), (False,))


def array_update(x: Node, value: Node, *indices: Node | int) -> Node:
    return Node("array_update", (x, value, *_indices(indices)), (False,))


def array_slice(x: Node, start: Node, width: int) -> Node:
    return Node("array_slice", (x, start), (width,))


def invoke(function: Function, *arguments: Node) -> Node:
    return Node("invoke", arguments, (function,))


def map_(function: Function, x: Node) -> Node:
    return Node("map", (x,), (function,))


def counted_for(
    body: Function, initial: Node, trip_count: int, stride: int = 1, invariants: Sequence[Node] = ()
) -> Node:
    return Node("counted_for", (initial, *invariants), (trip_count, stride, body))


def dynamic_counted_for(
    body: Function, initial: Node, trip_count: Node, stride: Node, invariants: Sequence[Node] = ()
) -> Node:
    return Node("dynamic_counted_for", (initial, trip_count, stride, *invariants), (body,))


def min_delay(token: Node, delay: int) -> Node:
    return Node("min_delay", (token,), (delay,))


def assert_(token: Node, condition: Node, message: str, label: str | None = None) -> Node:
    return Node("assert", (token, condition), (message, label))


def trace(token: Node, condition: Node, template: str, *data: Node, verbosity: int = 0) -> Node:
    return Node("trace", (token, condition, *data), (template, verbosity))


def cover(condition: Node, label: str) -> Node:
    return Node("cover", (condition,), (label,))
