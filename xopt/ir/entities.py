"""What a package holds: functions, procs, blocks and channels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import xopt
from xopt import limits
from xopt.errors import ArgumentError, Location, XoptError
from xopt.ir.node import Node, as_node, postorder
from xopt.ir.ops import CALLS, EFFECTS
from xopt.ir.spelling import RESERVED, is_identifier
from xopt.ir.types import Type
from xopt.ir.values import Value


class Place(Protocol):
    """A place in a file. Its line and column are found only when a message needs them."""

    def location(self) -> Location: ...


@dataclass(frozen=True, eq=False)
class Operator:
    """An adder, a multiplier or the like that is built of gates. It becomes a Verilog module."""

    kind: str
    name: str
    about: str


class Gate(NamedTuple):
    """A node's part in an operator."""

    operator: Operator
    name: str | None
    """Within the operator. A bit of an operand has the name of that port."""


class Origin(NamedTuple):
    """Where a node came from. It follows the node through rewrites."""

    name: str | None = None
    """The name that the author chose; None for one like `add.7`."""
    id: int | None = None
    pos: tuple[tuple[int, int, int], ...] = ()
    """XLS's source positions: file number, line, column."""
    place: Place | None = None
    """Its place in the IR text."""
    gate: Gate | None = None

    def nameless(self) -> Origin:
        """Return the origin of a node that comes from the same line, but has another value."""
        return Origin(pos=self.pos, place=self.place)


UNKNOWN = Origin()
_MOST_NODES_DRAWN = 1000


class Attribute(NamedTuple):
    """A `#[name(...)]`, kept as written."""

    name: str
    text: str


@dataclass
class Declaration:
    """A channel, channel interface, register or instantiation: `keyword name(..., key=value)`."""

    keyword: str
    name: str
    type: Type | None
    arguments: list[str]
    options: dict[str, Any]
    place: Place | None = None

    def locate(self) -> Location | None:
        return self.place.location() if self.place else None


class Port(NamedTuple):
    """A port of a block, whose clock has no type, or a channel in a proc's signature."""

    name: str
    type: Type | None
    direction: str | None = None


class StateElement(NamedTuple):
    name: str
    initial: Value
    synthesizable: bool = True


@dataclass(eq=False, kw_only=True, repr=False)
class Entity:
    """What functions, procs and blocks share: nodes, listed operands first."""

    keyword: ClassVar[str]
    name: str
    nodes: list[Node]
    origins: Mapping[Node, Origin] = field(default_factory=dict)
    attributes: Sequence[Attribute] = ()
    declarations: Sequence[Declaration] = ()
    place: Place | None = None

    def locate(self, node: Node | None = None) -> Location | None:
        """Return where a node, or else the entity itself, stands in the IR text."""
        place = (node and self.origins.get(node, UNKNOWN).place) or self.place
        return place.location() if place else None

    def __repr__(self) -> str:
        return f"<{self.keyword} {self.name}>"

    def _repr_svg_(self) -> str | None:
        return picture(self, self)


Kind = TypeVar("Kind", bound=Entity)


class Function(Entity):
    """A function of `params`. It holds the nodes under `result` and under each of `keep`.

    List asserts, traces and covers in `keep` when the result does not depend on them.
    """

    keyword = "fn"

    def __init__(
        self,
        name: str,
        params: Sequence[Node],
        result: Node,
        keep: Iterable[Node] = (),
        *,
        origins: Mapping[Node, Origin] | None = None,
        attributes: Sequence[Attribute] = (),
        place: Place | None = None,
    ) -> None:
        result = as_node(result)
        try:
            if isinstance(params, Node) or isinstance(keep, Node):  # these would yield their bits
                raise TypeError
            nodes = postorder([*params, *keep, result])
        except (AttributeError, TypeError):
            raise ArgumentError(f"`params` and `keep` of `{name}` must be lists of nodes") from None
        super().__init__(
            name=name, nodes=nodes, origins=origins or {}, attributes=attributes, place=place
        )
        self.params = tuple(params)
        self.result = result
        if [node for node in nodes if node.op == "param"] != list(params):
            raise XoptError(f"`{name}` must list each parameter that it uses, once")
        for word in (name, *self.param_names):
            check_name(word)
        if len(set(self.param_names)) < len(params):
            raise XoptError(f"two parameters of `{name}` have the same name")
        self.callees = list(dict.fromkeys(callee(node) for node in nodes if node.op in CALLS))
        self.call_depth: int = max((other.call_depth + 1 for other in self.callees), default=0)
        if self.call_depth > limits.NESTING:
            raise XoptError(
                f"calls nest at most {limits.NESTING} deep" + limits.raised_by("nesting"),
                self.locate(),
            )
        self.effects: list[Node] = [node for node in nodes if has_effect(node)]

    @property
    def param_names(self) -> list[str]:
        return [param.name for param in self.params]

    @property
    def foreign(self) -> bool:
        """Whether the function stands for the user's own Verilog."""
        return any(attribute.name == "ffi_proto" for attribute in self.attributes)

    def with_callees(self) -> list[Function]:
        """Return all that the function calls, callees first, and then itself."""
        order: dict[Function, None] = {}

        def visit(function: Function) -> None:
            if function not in order:
                for other in function.callees:
                    visit(other)
                order[function] = None

        visit(self)
        return list(order)


def check_name(word: str) -> None:
    if not (isinstance(word, str) and is_identifier(word)):
        reason = ", where it is a keyword" * (str(word) in RESERVED)
        raise XoptError(f"`{word}` cannot be a name in XLS IR{reason}")


def check_same_signature(first: Function, second: Function) -> None:
    one, other = (
        f"({', '.join(str(param.type) for param in it.params)}) -> {it.result.type}"
        for it in (first, second)
    )
    if one != other:
        cause = f"`{second.name}` is {other}, so it cannot be compared with `{first.name}`, {one}"
        raise XoptError(cause, second.locate())


def callee(call: Node) -> Function:
    function: Function = call.attrs[-1]
    return function


def has_effect(node: Node) -> bool:
    return node.op in EFFECTS or (node.op in CALLS and bool(callee(node).effects))


def condition_of(effect: Node) -> tuple[int, int]:
    """Return which operand is the effect's condition, and the value on which it fires."""
    return int(effect.op != "cover"), int(effect.op != "assert")


def predicate_of(node: Node) -> Node | None:
    """Return the predicate of a send, receive, `state_read` or `next_value`, if it has one."""
    return node.operands[-1] if node.has_enable else None


@dataclass(eq=False, kw_only=True, repr=False)
class Proc(Entity):
    keyword = "proc"
    state: list[StateElement]
    interface: list[Port] | None
    """The channels of its signature; None where it uses the package's channels."""


@dataclass(eq=False, kw_only=True, repr=False)
class Block(Entity):
    keyword = "block"
    ports: list[Port]
    inner_attributes: list[Attribute]


def picture(design: Any, top: Entity) -> str:
    """What Jupyter shows. Of a large graph, that is only the critical path."""
    return xopt.to_svg(design, critical_path=len(top.nodes) > _MOST_NODES_DRAWN)
