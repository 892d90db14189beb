"""Functions that build nodes, one for each op that `Node`'s operators do not cover.

They check types and never simplify. Names follow XLS's, with `_` after a Python keyword.
A number may stand for a node wherever the op or its other operands say how wide it is.
"""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral

from xopt.errors import ArgumentError
from xopt.ir.entities import Function
from xopt.ir.node import Node, Operand, as_amount, as_node
from xopt.ir.types import BIT, Type, bits, dimensions, tuple_of
from xopt.ir.values import Nested, Value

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


def as_type(type_: Type | int) -> Type:
    """Return a type as it is, and for a number `bits` of that width."""
    if isinstance(type_, Type):
        return type_
    if not isinstance(type_, int | Integral):
        raise ArgumentError(f"expected a type or a width, not {type_!r}")
    return bits(type_)


def param(name: str, type_: Type | int) -> Node:
    """Return a parameter. A number stands for `bits` of that width."""
    return Node("param", (), (name,), as_type(type_))


def literal(value: Value | Nested, type_: Type | int) -> Node:
    """Return a constant, given as for `Value.of`."""
    type_ = as_type(type_)
    return as_node(value if type(value) is int else Value.of(type_, value), type_)


def flat_literal(value: int, type_: Type) -> Node:
    """Return the constant with these flattened bits, cut to the type's width."""
    return Node("literal", (), (value & ((1 << type_.width) - 1),), type_)


def _alike(operands: Sequence[Operand]) -> list[Node]:
    """Return operands of one type as nodes. Numbers take the type of the first that has one."""
    for operand in operands:
        if isinstance(operand, (Node, Value)):
            return [it if isinstance(it, Node) else as_node(it, operand.type) for it in operands]
    return [as_node(operand) for operand in operands]


def _listed(operands: Iterable[Operand]) -> list[Operand]:
    if not hasattr(operands, "__iter__"):
        raise ArgumentError(f"expected a list of nodes, not {operands!r}")
    return list(operands)


def _unary(op: str) -> Callable[[Operand], Node]:
    return lambda x: Node(op, (as_node(x),))


def _shift(op: str) -> Callable[[Operand, Operand], Node]:
    return lambda x, y: Node(op, (as_node(x), as_amount(y)))


def _same_type(op: str) -> Callable[[Operand, Operand], Node]:
    return lambda x, y: Node(op, _alike((x, y)))


def _all_same_type(op: str) -> Callable[..., Node]:
    return lambda *operands: Node(op, _alike(operands))


def _any_types(op: str) -> Callable[..., Node]:
    return lambda *operands: Node(op, map(as_node, operands))


def _extension(op: str) -> Callable[[Operand, int], Node]:
    return lambda x, width: Node(op, (as_node(x, as_type(width)),), (width,))


def _product(op: str) -> Callable[[Operand, Operand, int], Node]:
    def product(x: Operand, y: Operand, width: int) -> Node:
        word = as_type(width)  # in which a constant factor means the same, signed or not
        result = tuple_of(word, word) if op.endswith("p") else word
        return Node(op, (as_node(x, word), as_node(y, word)), (), result)

    return product


identity, reverse, encode = map(_unary, ("identity", "reverse", "encode"))
and_reduce, or_reduce, xor_reduce = map(_unary, ("and_reduce", "or_reduce", "xor_reduce"))
and_, or_, xor, nand, nor = map(_all_same_type, ("and", "or", "xor", "nand", "nor"))
udiv, sdiv, umod, smod = map(_same_type, ("udiv", "sdiv", "umod", "smod"))
umul, smul, umulp, smulp = map(_product, ("umul", "smul", "umulp", "smulp"))
eq, ne, ult, ule, ugt, uge = map(_same_type, ("eq", "ne", "ult", "ule", "ugt", "uge"))
slt, sle, sgt, sge = map(_same_type, ("slt", "sle", "sgt", "sge"))
shll, shrl, shra = map(_shift, ("shll", "shrl", "shra"))
zero_ext, sign_ext = map(_extension, ("zero_ext", "sign_ext"))
array = _all_same_type("array")
concat, tuple_ = map(_any_types, ("concat", "tuple"))
array_concat, after_all = map(_any_types, ("array_concat", "after_all"))


def gate(x: Operand, y: Operand) -> Node:
    """Return `y` if the bit `x` is set, and else 0."""
    return Node("gate", (as_node(x, BIT), as_node(y)))


def decode(x: Operand, width: int) -> Node:
    return Node("decode", (as_amount(x, (as_type(width).width - 1).bit_length()),), (width,))


def dynamic_bit_slice(x: Operand, start: Operand, width: int) -> Node:
    return Node("dynamic_bit_slice", (as_node(x), as_amount(start)), (width,))


def bit_slice_update(x: Operand, start: Operand, update: Operand) -> Node:
    return Node("bit_slice_update", (as_node(x), as_amount(start), as_node(update)))


def one_hot(x: Operand, lsb_prio: bool = True) -> Node:
    return Node("one_hot", (as_node(x),), (lsb_prio,))


def sel(selector: Operand, cases: Sequence[Operand], default: Operand = None) -> Node:
    arms = _alike(_listed(cases) + [default] * (default is not None))
    chooser = as_amount(selector, (len(arms) - 1).bit_length())
    return Node("sel", (chooser, *arms), (default is not None,))


def one_hot_sel(selector: Operand, cases: Sequence[Operand]) -> Node:
    arms = _alike(_listed(cases))
    return Node("one_hot_sel", (as_node(selector, bits(len(arms))), *arms))


def priority_sel(selector: Operand, cases: Sequence[Operand], default: Operand) -> Node:
    arms = _alike([*_listed(cases), default])
    return Node("priority_sel", (as_node(selector, bits(len(arms) - 1)), *arms))


def tuple_index(x: Operand, index: int) -> Node:
    return Node("tuple_index", (as_node(x),), (index,))


def _indices(indices: Sequence[Operand]) -> list[Node]:
    return [as_node(index, bits(32)) for index in indices]


def array_index(x: Operand, *indices: Operand) -> Node:
    return Node("array_index", (as_node(x), *_indices(indices)), (False,))


def array_update(x: Operand, value: Operand, *indices: Operand) -> Node:
    x = as_node(x)
    if not isinstance(value, Node):
        value = as_node(value, dimensions(x.type, len(indices))[-1].element if indices else x.type)
    return Node("array_update", (x, value, *_indices(indices)), (False,))


def array_slice(x: Operand, start: Operand, width: int) -> Node:
    return Node("array_slice", (as_node(x), as_amount(start)), (width,))


def _params(function: Function) -> Sequence[Node]:
    if not isinstance(function, Function):
        raise ArgumentError(f"expected a Function to call, not {type(function).__name__}")
    return function.params


def _arguments(params: Sequence[Node], arguments: Sequence[Operand]) -> list[Node]:
    """Numbers take the types of the parameters. The op's own typing counts the arguments."""
    types = iter([param.type for param in params])
    return [as_node(argument, next(types, None)) for argument in arguments]


def invoke(function: Function, *arguments: Operand) -> Node:
    return Node("invoke", _arguments(_params(function), arguments), (function,))


def map_(function: Function, x: Operand) -> Node:
    return Node("map", (as_node(x),), (function,))


def counted_for(
    body: Function,
    initial: Operand,
    trip_count: int,
    stride: int = 1,
    invariants: Sequence[Operand] = (),
) -> Node:
    operands = _arguments(_params(body)[1:], [initial, *_listed(invariants)])
    return Node("counted_for", operands, (trip_count, stride, body))


def dynamic_counted_for(
    body: Function,
    initial: Operand,
    trip_count: Operand,
    stride: Operand,
    invariants: Sequence[Operand] = (),
) -> Node:
    first, *others = _arguments(_params(body)[1:], [initial, *_listed(invariants)])
    (step,) = _arguments(body.params, [stride])  # it is signed, and may be as wide as the index
    return Node("dynamic_counted_for", (first, as_amount(trip_count), step, *others), (body,))


def min_delay(token: Node, delay: int) -> Node:
    return Node("min_delay", (as_node(token),), (delay,))


def assert_(token: Node, condition: Operand, message: str, label: str | None = None) -> Node:
    return Node("assert", (as_node(token), as_node(condition, BIT)), (message, label))


def trace(
    token: Node, condition: Operand, template: str, *data: Operand, verbosity: int = 0
) -> Node:
    operands = (as_node(token), as_node(condition, BIT), *map(as_node, data))
    return Node("trace", operands, (template, verbosity))


def cover(condition: Operand, label: str) -> Node:
    return Node("cover", (as_node(condition, BIT),), (label,))
