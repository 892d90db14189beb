"""The table of ops: syntax, typing and traits. Each semantics is written elsewhere, on its own."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from xopt.ir import typing_rules as types

Kind = Literal[
    "int", "bool", "string", "name", "function", "value", "operand", "operands", "optional operand"
]
REQUIRED = object()


class Keyword(NamedTuple):
    """A `name=...` argument, in the order in which XLS prints them.

    Operands follow the positional ones in `Node.operands`. Everything else is an entry of
    `Node.attrs`, as is a flag for each optional operand that says whether it is there.
    """

    name: str
    kind: Kind
    default: object = REQUIRED
    always_printed: bool = False


@dataclass(frozen=True, slots=True)
class Op:
    arity: int | None
    """The number of positional operands, or None for any number."""
    typing: types.TypingRule
    keywords: tuple[Keyword, ...] = ()
    commutative: bool = False
    pure: bool = True
    """Whether the node is nothing but a function of its operands."""
    scope: Literal["fn", "proc", "block"] | None = None
    """The only kind of entity that may hold it, if there is one."""


def _optional(name: str) -> Keyword:
    return Keyword(name, "optional operand", False)


_WIDTH = Keyword("width", "int")
_NEW_WIDTH = Keyword("new_bit_count", "int")
_CASES = Keyword("cases", "operands")
_INDICES = (Keyword("indices", "operands"), Keyword("assumed_in_bounds", "bool", False))
_CALLEE = Keyword("to_apply", "function")
_BODY = (Keyword("body", "function"), Keyword("invariant_args", "operands", ()))
_TRIPS = (Keyword("trip_count", "int"), Keyword("stride", "int", 1, always_printed=True))
_TRACED = (Keyword("format", "string"), Keyword("data_operands", "operands"))
_LABEL = Keyword("label", "string", None)
_PREDICATE = _optional("predicate")
_CHANNEL = (_PREDICATE, Keyword("channel", "name"))
_STATE = Keyword("state_element", "name")
_PORT = (Keyword("name", "name"), Keyword("sv_type", "string", None))
_REGISTER = Keyword("register", "name")
_INSTANCE_PORT = (Keyword("instantiation", "name"), Keyword("port_name", "name"))


def _stateful(
    scope: Literal["proc", "block"], arity: int, typing: types.TypingRule, *keywords: Keyword
) -> Op:
    return Op(arity, typing, keywords, pure=False, scope=scope)


def _each(names: str, op: Op) -> dict[str, Op]:
    return dict.fromkeys(names.split(), op)


OPS: dict[str, Op] = {
    "param": Op(0, types.declared, (Keyword("name", "name"),), pure=False, scope="fn"),
    "literal": Op(0, types.declared, (Keyword("value", "value"),)),
    "identity": Op(1, types.identity),
    # Logic and arithmetic
    **_each("not neg reverse", Op(1, types.same_bits)),
    **_each("and or xor nand nor", Op(None, types.same_bits, commutative=True)),
    **_each("and_reduce or_reduce xor_reduce", Op(1, types.bit_of_bits)),
    "add": Op(2, types.same_bits, commutative=True),
    **_each("sub udiv sdiv umod smod", Op(2, types.same_bits)),
    **_each("umul smul", Op(2, types.product, commutative=True)),
    **_each("umulp smulp", Op(2, types.partial_product)),
    **_each("eq ne", Op(2, types.equality, commutative=True)),
    **_each("ult ule ugt uge slt sle sgt sge", Op(2, types.bit_of_bits)),
    **_each("shll shrl shra", Op(2, types.first_of_bits)),
    # Bit vectors
    "concat": Op(None, types.concat),
    "bit_slice": Op(1, types.bit_slice, (Keyword("start", "int"), _WIDTH)),
    "dynamic_bit_slice": Op(2, types.bit_slice, (_WIDTH,)),
    "bit_slice_update": Op(3, types.first_of_bits),
    "zero_ext": Op(1, types.zero_ext, (_NEW_WIDTH,)),
    "sign_ext": Op(1, types.sign_ext, (_NEW_WIDTH,)),
    "decode": Op(1, types.decode, (_WIDTH,)),
    "encode": Op(1, types.encode),
    "one_hot": Op(1, types.one_hot, (Keyword("lsb_prio", "bool"),)),
    # Choices
    "sel": Op(1, types.sel, (_CASES, _optional("default"))),
    "one_hot_sel": Op(1, types.one_hot_sel, (_CASES,)),
    "priority_sel": Op(1, types.priority_sel, (_CASES, Keyword("default", "operand"))),
    "gate": Op(2, types.gate),
    # Tuples and arrays
    "tuple": Op(None, types.tuple_),
    "tuple_index": Op(1, types.tuple_index, (Keyword("index", "int"),)),
    "array": Op(None, types.array),
    "array_index": Op(1, types.array_index, _INDICES),
    "array_update": Op(2, types.array_update, _INDICES),
    "array_slice": Op(2, types.array_slice, (_WIDTH,)),
    "array_concat": Op(None, types.array_concat),
    # Calls: their callee may have effects
    "invoke": Op(None, types.invoke, (_CALLEE,), pure=False),
    "map": Op(1, types.map_, (_CALLEE,), pure=False),
    "counted_for": Op(1, types.counted_for, _TRIPS + _BODY, pure=False),
    "dynamic_counted_for": Op(3, types.dynamic_counted_for, _BODY, pure=False),
    # Order and effects
    "after_all": Op(None, types.tokens),
    "min_delay": Op(1, types.min_delay, (Keyword("delay", "int"),), pure=False),
    "assert": Op(2, types.assert_, (Keyword("message", "string"), _LABEL), pure=False),
    "trace": Op(2, types.trace, (*_TRACED, Keyword("verbosity", "int", 0)), pure=False),
    "cover": Op(1, types.cover, (Keyword("label", "string"),), pure=False),
    # Procs
    "send": _stateful("proc", 2, types.send, *_CHANNEL),
    "receive": _stateful("proc", 1, types.receive, *_CHANNEL, Keyword("blocking", "bool", True)),
    "state_read": _stateful("proc", 0, types.state_read, _STATE, _PREDICATE, _LABEL),
    "next_value": _stateful(
        "proc", 0, types.write, _STATE, Keyword("value", "operand"), _PREDICATE, _LABEL
    ),
    # Blocks
    "input_port": _stateful("block", 0, types.declared, *_PORT),
    "output_port": _stateful("block", 1, types.write, *_PORT),
    "register_read": _stateful("block", 0, types.declared, _REGISTER),
    "register_write": _stateful(
        "block", 1, types.write, _REGISTER, _optional("load_enable"), _optional("reset")
    ),
    "instantiation_input": _stateful("block", 1, types.write, *_INSTANCE_PORT),
    "instantiation_output": _stateful("block", 0, types.declared, *_INSTANCE_PORT),
}


def attribute_positions(*keywords: str) -> dict[str, int]:
    """Return, for each op that has one of these keywords, where in `Node.attrs` the first is."""
    positions: dict[str, int] = {}
    for name, op in OPS.items():
        stored = (it.name for it in op.keywords if it.kind not in ("operand", "operands"))
        for position in (i for i, it in enumerate(stored) if it in keywords):
            positions.setdefault(name, position)
    return positions


CALLS = frozenset({"invoke", "map", "counted_for", "dynamic_counted_for"})
EFFECTS = frozenset({"assert", "trace", "cover"})
SELECTS = frozenset({"sel", "one_hot_sel", "priority_sel"})
WIRING = frozenset({"concat", "bit_slice", "sign_ext", "reverse"})
PURE = frozenset(name for name, op in OPS.items() if op.pure)
FOLDABLE = PURE - {"umulp", "smulp"}  # the halves of a partial product are not fixed
FIXED_ARITY = {
    name: op.arity
    for name, op in OPS.items()
    if op.arity is not None and not any("operand" in it.kind for it in op.keywords)
}
"""The number of operands, for the ops that always take as many."""
