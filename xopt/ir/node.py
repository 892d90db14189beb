"""Nodes, and walks over the graphs that they form."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from numbers import Integral
from typing import Any, TypeAlias

from xopt.errors import ArgumentError, XoptError
from xopt.ir.ops import FIXED_ARITY, OPS, attribute_positions
from xopt.ir.types import BitsType, Type, bits
from xopt.ir.values import Nested, Value, fit

_serials = count()
Operand: TypeAlias = "Node | Value | Nested"
"""A node, or a constant that stands for a literal."""


class _Identity(int):
    """What `x == y` and `x != y` say of two different nodes. Python can test it like a bool, but
    it is refused as an operand: whoever wrote `enable & (x == y)` meant a comparator."""

    def __repr__(self) -> str:
        return repr(bool(self))


_FALSE, _TRUE = _Identity(False), _Identity(True)


class _NoSuchBitError(XoptError, IndexError):
    """`for bit in node` ends on an IndexError."""


def _attribute(*keywords: str) -> Any:
    """Return a property that reads the attribute which the IR writes as one of these keywords."""
    positions = attribute_positions(*keywords)

    def read(node: Node) -> Any:
        try:
            return node.attrs[positions[node.op]]
        except KeyError:
            raise AttributeError(f"`{node.op}` has no `{keywords[0]}`") from None

    return property(read)


class Node:
    """An immutable, well-typed operation on other nodes. Nodes compare by identity.

    The operators `~ - & | ^ + * << >> < <= > >=` and `x[low:high]` build new nodes, and never
    simplify. They are unsigned. `==` builds nothing: use `builder.eq`.

    Attributes such as `start` are read by name. An op that lacks one raises `AttributeError`.
    """

    __slots__ = ("attrs", "op", "operands", "serial", "type", "width")
    type: Type

    constant: int = _attribute("value")
    """Like `value`, for a node that is known to be a literal."""
    name: str = _attribute("name", "state_element", "register", "instantiation", "channel")
    """Of the parameter, port, state element, register, instance or channel that the op is on."""
    start: int = _attribute("start")
    index: int = _attribute("index")
    slice_size: int = _attribute("width")
    """How many elements an `array_slice` takes."""
    lsb_prio: bool = _attribute("lsb_prio")
    has_default: bool = _attribute("default")
    assumed_in_bounds: bool = _attribute("assumed_in_bounds")
    trip_count: int = _attribute("trip_count")
    stride: int = _attribute("stride")
    delay: int = _attribute("delay")
    text: str = _attribute("message", "format", "label")
    """The message of an assert, the format of a trace, or the label of a cover."""
    label: str | None = _attribute("label")
    verbosity: int = _attribute("verbosity")
    channel: str = _attribute("channel")
    blocking: bool = _attribute("blocking")
    has_enable: bool = _attribute("predicate", "load_enable")
    """Whether the op has a predicate, or a register has a load enable."""
    has_reset: bool = _attribute("reset")
    port_name: str = _attribute("port_name")

    def __init__(
        self,
        op: str,
        operands: Iterable[Node] = (),
        attrs: tuple[Any, ...] = (),
        type_: Type | None = None,
    ) -> None:
        self.op = op
        self.operands = tuple(operands)
        self.attrs = attrs = tuple(attrs)
        if (wanted := FIXED_ARITY.get(op)) not in (None, len(self.operands)):
            raise XoptError(f"{op} takes {wanted} operands, not {len(self.operands)}")
        try:
            self.type = OPS[op].typing([operand.type for operand in self.operands], attrs, type_)
        except XoptError as error:
            raise XoptError(f"{op}: {error.cause}") from None
        except (AttributeError, LookupError, TypeError) as error:
            raise ArgumentError(f"cannot build {op} of {[*self.operands, *attrs]}") from error
        if type_ is not None and type_ is not self.type:
            raise XoptError(f"{op} gives {self.type} here, not {type_}")
        self.width = self.type.width
        self.serial = next(_serials)  # orders nodes the same way on every run

    def copy(self, operands: tuple[Node, ...]) -> Node:
        """Return a new node like this one, on operands that have the types of its own."""
        node = object.__new__(Node)
        node.op = self.op
        node.operands = operands
        node.attrs = self.attrs
        node.type = self.type
        node.width = self.width
        node.serial = next(_serials)
        return node

    @property
    def value(self) -> int | None:
        """The flattened value of a literal, and None for any other node."""
        return self.attrs[0] if self.op == "literal" else None

    # Dictionaries and sets find a node by this hash and by identity, and never call `__eq__`.
    __hash__ = object.__hash__

    def __eq__(self, other: Any) -> Any:
        if other.__class__ is Node or isinstance(other, Node):
            return self is other or _FALSE
        return _refuse_constant(other, "==", "eq")

    def __ne__(self, other: Any) -> Any:
        if other.__class__ is Node or isinstance(other, Node):
            return self is not other and _TRUE
        return _refuse_constant(other, "!=", "ne")

    def __invert__(self) -> Node:
        return Node("not", (self,))

    def __neg__(self) -> Node:
        return Node("neg", (self,))

    def __and__(self, other: Operand) -> Node:
        return Node("and", (self, as_node(other, self.type)))

    def __or__(self, other: Operand) -> Node:
        return Node("or", (self, as_node(other, self.type)))

    def __xor__(self, other: Operand) -> Node:
        return Node("xor", (self, as_node(other, self.type)))

    def __add__(self, other: Operand) -> Node:
        return Node("add", (self, as_node(other, self.type)))

    def __sub__(self, other: Operand) -> Node:
        return Node("sub", (self, as_node(other, self.type)))

    def __rsub__(self, other: Operand) -> Node:
        return Node("sub", (as_node(other, self.type), self))

    def __mul__(self, other: Operand) -> Node:
        return Node("umul", (self, as_node(other, self.type)), (), self.type)

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__

    def __lshift__(self, amount: Operand) -> Node:
        return Node("shll", (self, as_amount(amount)))

    def __rshift__(self, amount: Operand) -> Node:
        return Node("shrl", (self, as_amount(amount)))

    def __rlshift__(self, other: Operand) -> Node:
        return as_node(other) << self

    def __rrshift__(self, other: Operand) -> Node:
        return as_node(other) >> self

    def __lt__(self, other: Operand) -> Node:
        return _Comparison.of("lt", self, other)

    def __le__(self, other: Operand) -> Node:
        return _Comparison.of("le", self, other)

    def __gt__(self, other: Operand) -> Node:
        return _Comparison.of("gt", self, other)

    def __ge__(self, other: Operand) -> Node:
        return _Comparison.of("ge", self, other)

    def __getitem__(self, index: int | slice) -> Node:
        """Return one bit, or bits `low` up to but not including `high`. Bit 0 is the lowest."""
        try:
            positions = range(self.width)[index]
        except IndexError:
            raise _NoSuchBitError(f"{self.type} has no bit {index}") from None
        except (TypeError, ValueError):
            cause = f"`x[...]` takes integers, not {index!r}"
            raise ArgumentError(f"{cause}; see b.dynamic_bit_slice and b.array_index") from None
        if isinstance(positions, int):
            return Node("bit_slice", (self,), (positions, 1))
        if positions.step != 1:
            raise XoptError("a bit slice has no step")
        return Node("bit_slice", (self,), (positions.start, len(positions)))

    def __repr__(self) -> str:
        return f"<{self.op}{list(self.attrs) if self.attrs else ''}: {self.type}>"


class _Comparison(Node):
    """`x < y`. In `if x < y`, `max(x, y)` or `0 < x < 9`, Python would take it as always true."""

    __slots__ = ()

    @staticmethod
    def of(order: str, x: Node, y: Operand) -> Node:
        if isinstance(y, Integral) and y < 0:
            raise XoptError(f"`<` and `>` are unsigned; compare with {y} by b.s{order}")
        return _Comparison(f"u{order}", (x, as_node(y, x.type)))

    def __bool__(self) -> bool:
        # xopt's own code writes `if node` to ask whether there is one.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("xopt."):
            return True
        raise XoptError(
            "a comparison of nodes is hardware, and neither true nor false in Python; "
            "choose with b.sel, and join conditions with `&` and `|`"
        )


def _refuse_constant(other: object, operator: str, op: str) -> Any:
    if isinstance(other, int | float | Value):
        raise XoptError(
            f"`node {operator} {other}` builds no hardware: write b.{op}(node, {other}), "
            f"or `node.value {operator} {other}` to ask about a literal"
        )
    return NotImplemented


def as_node(operand: Operand, type_: Type | None = None) -> Node:
    """Return a node as it is, and a constant as a literal. A plain number needs `type_`."""
    if isinstance(operand, Node):
        return operand
    if type(operand) is int and isinstance(type_, BitsType):
        return Node("literal", (), (fit(operand, type_.width),), type_)
    if isinstance(operand, _Identity):
        raise XoptError("`==` and `!=` ask whether two nodes are the same one: use b.eq or b.ne")
    if not isinstance(operand, Value):
        if type_ is None and isinstance(operand, Integral):
            raise XoptError(
                f"nothing here says how wide {operand} is: write b.literal({operand}, WIDTH)"
            )
        if type_ is None:
            raise ArgumentError(f"expected a node, not {operand!r}")
        operand = Value.of(type_, operand)
    return Node("literal", (), (operand.bits,), operand.type)


def as_amount(operand: Operand, width: int = 1) -> Node:
    """Like `as_node` for a shift or a position. A number gets `width` bits, or all it needs."""
    if isinstance(operand, Node) or not isinstance(operand, int | Integral):
        return as_node(operand)
    if (number := int(operand)) < 0:
        raise XoptError(f"a shift or a position cannot be negative: {number}")
    return as_node(operand, bits(max(number.bit_length(), width)))


def postorder(
    roots: Iterable[Node],
    skip: Container[Node] = (),
    children: Callable[[Node], Sequence[Node]] | None = None,
) -> list[Node]:
    """Return the nodes under `roots`, operands first, stopping short of those in `skip`."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen and node not in skip:
                seen.add(node)
                path.append(node)
                pending.append(iter(children(node) if children else node.operands))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def transform(
    roots: Iterable[Node],
    change: Callable[[Node], Node],
    children: Callable[[Node], Sequence[Node]] | None = None,
) -> dict[Node, Node]:
    """Return what each node under `roots` becomes, when `change` sees it on its new operands."""
    copies: dict[Node, Node] = {}
    for node in postorder(roots, children=children):
        operands = tuple([copies[it] for it in (children(node) if children else node.operands)])
        copies[node] = change(
            node.copy(operands) if operands and operands != node.operands else node
        )
    return copies
