"""Procs, and networks of them, written in Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from xopt.arguments import checked
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Declaration, Entity, Port, Proc, StateElement, callee, check_name
from xopt.ir.node import Node, Operand, as_node, postorder
from xopt.ir.ops import CALLS
from xopt.ir.package import Package
from xopt.ir.types import BIT, TOKEN, Type, tuple_of
from xopt.ir.values import Nested, Value
from xopt.ir.verifier import verify


class Channel(NamedTuple):
    """A channel of the proc that is being built."""

    name: str
    type: Type
    ends: tuple[str, ...]
    """What the proc may do on it: `send`, `receive` or both."""
    owner: ProcBuilder


class ProcBuilder:
    """Describes one activation of a proc: what it receives, sends and keeps for the next.

        p = ProcBuilder("accumulate")
        samples, totals = p.input("samples", 8), p.output("totals", 8)
        total = p.state("total", 8)
        updated = total + p.receive(samples)
        p.send(totals, updated)
        p.next(total, updated)
        package = p.build()

    Each send, receive, assert and trace waits for the one written before it. `after=` names
    another token to wait for, such as `start` for none. `when=` is a one-bit condition.
    """

    def __init__(self, name: str) -> None:
        check_name(name)
        self.name = name
        self.start = b.flat_literal(0, TOKEN)
        """The token that waits for nothing."""
        self.token = self.start
        """The token of the latest op."""
        self._ports: list[Port] = []
        self._declarations: list[Declaration] = []
        self._state: dict[Node, StateElement] = {}
        self._ops: list[Node] = []
        self._packages: list[Package] = []
        self._names: set[str] = set()

    def input(self, name: str, type_: Type | int) -> Channel:
        """Add a channel that comes in. A number stands for `bits` of that width."""
        channel = self._add_channel(name, type_, "receive")
        self._ports.append(Port(name, channel.type, "in"))
        return channel

    def output(self, name: str, type_: Type | int) -> Channel:
        """Add a channel that goes out."""
        channel = self._add_channel(name, type_, "send")
        self._ports.append(Port(name, channel.type, "out"))
        return channel

    @checked
    def channel(
        self,
        name: str,
        type_: Type | int,
        *,
        depth: int | None = None,
        initial: Iterable[Value | Nested] = (),
    ) -> Channel:
        """Add a FIFO, to join the procs that this one spawns. It starts with `initial`."""
        if depth is not None and depth < 0:
            raise XoptError(f"the depth of `{name}` cannot be negative")
        options: dict[str, Any] = {}
        if values := [Value.of(b.as_type(type_), value) for value in initial]:
            options["initial_values"] = values
        options |= {"id": len(self._declarations), "kind": "streaming", "ops": "send_receive"}
        options |= {"flow_control": "ready_valid"}
        if depth is not None:
            options["fifo_depth"] = depth
        self._declarations.append(Declaration("chan", name, b.as_type(type_), [], options))
        return self._add_channel(name, type_, "send", "receive")

    def state(self, name: str, type_: Type | int, initial: Value | Nested = 0) -> Node:
        """Add a state element, and return the value that it has in this activation."""
        type_ = b.as_type(type_)
        is_zero = isinstance(initial, int) and not initial  # which stands for any type's zero
        element = StateElement(name, Value(type_, 0) if is_zero else Value.of(type_, initial))
        read = Node("state_read", (), (self._claim(name), False, None), type_)
        self._state[read] = element
        return read

    def next(self, state: Node, value: Operand, *, when: Operand = None) -> None:
        """Give a state element its value for the next activation. Otherwise it keeps its own."""
        if not isinstance(state, Node) or state not in self._state:
            raise XoptError(f"`next` takes a node that `state` of `{self.name}` returned")
        name = self._state[state].name
        operands = (_typed(value, state.type, f"state element `{name}`"), *_condition(when))
        self._ops.append(Node("next_value", operands, (name, when is not None, None)))

    def receive(self, channel: Channel, *, when: Operand = None, after: Node | None = None) -> Node:
        """Wait for a value and return it. Where `when` is 0, it takes nothing and returns 0."""
        return b.tuple_index(self._receive(channel, when, after, blocking=True), 1)

    def try_receive(
        self, channel: Channel, *, when: Operand = None, after: Node | None = None
    ) -> tuple[Node, Node]:
        """Return a value and whether there was one, without waiting."""
        received = self._receive(channel, when, after, blocking=False)
        return b.tuple_index(received, 1), b.tuple_index(received, 2)

    def send(
        self, channel: Channel, value: Operand, *, when: Operand = None, after: Node | None = None
    ) -> None:
        self._check_end(channel, "send")
        data = _typed(value, channel.type, f"channel `{channel.name}`")
        operands = (self._after(after), data, *_condition(when))
        self._add_ordered(Node("send", operands, (when is not None, channel.name)))

    def assert_(self, condition: Operand, message: str, label: str | None = None) -> None:
        self._add_ordered(b.assert_(self.token, condition, message, label))

    def trace(self, template: str, *data: Operand, when: Operand = 1, verbosity: int = 0) -> None:
        self._add_ordered(b.trace(self.token, when, template, *data, verbosity=verbosity))

    def cover(self, condition: Operand, label: str) -> None:
        self._ops.append(b.cover(condition, label))

    @checked
    def spawn(self, child: Package, *channels: Channel, name: str | None = None) -> None:
        """Run an instance of a package's top proc, with these channels on its ports, in order."""
        proc = child.proc()
        if proc.interface is None:
            raise XoptError(f"`{proc.name}` uses global channels, so it cannot be spawned")
        if len(channels) != len(proc.interface):
            raise XoptError(
                f"`{proc.name}` has {len(proc.interface)} channels, not {len(channels)}"
            )
        for channel, port in zip(channels, proc.interface, strict=True):
            self._check_end(channel, "receive" if port.direction == "in" else "send")
            if channel.type is not port.type:
                cause = f"`{port.name}` of `{proc.name}` takes {port.type}, not {channel.type}"
                raise XoptError(cause)
        name = self._claim(name or f"{proc.name}_{len(self._packages)}")
        arguments, options = [channel.name for channel in channels], {"proc": proc.name}
        self._declarations.append(Declaration("proc_instantiation", name, None, arguments, options))
        self._packages.append(child)

    def build(self) -> Package:
        """Return a verified package: this proc as its top, and all that it spawns and calls."""
        nodes = postorder([*self._state, *self._ops])
        known = {*self._state, *self._ops}
        for node in nodes:
            if node.op in ("param", "state_read", "send", "receive") and node not in known:
                cause = f"`{self.name}` uses {node}, which belongs to another function or proc"
                raise XoptError(cause)
        proc = Proc(
            name=self.name,
            nodes=nodes,
            declarations=list(self._declarations),
            state=list(self._state.values()),
            interface=list(self._ports),
        )
        entities: list[Entity] = [it for child in self._packages for it in child.entities]
        entities += [it for node in nodes if node.op in CALLS for it in callee(node).with_callees()]
        package = Package(self.name, [*dict.fromkeys(entities), proc], proc)
        verify(package)
        return package

    def _claim(self, name: str) -> str:
        check_name(name)
        if name in self._names:
            raise XoptError(f"`{self.name}` already has something named `{name}`")
        self._names.add(name)
        return name

    def _add_channel(self, name: str, type_: Type | int, *ends: str) -> Channel:
        channel = Channel(self._claim(name), b.as_type(type_), ends, self)
        for end in ends:
            options = {"direction": end, "kind": "streaming", "flow_control": "ready_valid"}
            self._declarations.append(Declaration("chan_interface", name, None, [], options))
        return channel

    def _check_end(self, channel: Channel, end: str) -> None:
        if not isinstance(channel, Channel) or channel.owner is not self:
            raise XoptError(f"expected a channel of `{self.name}`, not {channel!r}")
        if end not in channel.ends:
            kind = "an input" if end == "send" else "an output"
            raise XoptError(f"`{channel.name}` is {kind} of `{self.name}`: it cannot {end} on it")

    def _after(self, token: Node | None) -> Node:
        return as_node(self.token if token is None else token)

    def _add_ordered(self, op: Node) -> None:
        self._ops.append(op)
        self.token = op if op.type is TOKEN else b.tuple_index(op, 0)

    def _receive(
        self, channel: Channel, when: Operand, after: Node | None, *, blocking: bool
    ) -> Node:
        self._check_end(channel, "receive")
        result = tuple_of(TOKEN, channel.type, *[BIT] * (not blocking))
        operands = (self._after(after), *_condition(when))
        received = Node("receive", operands, (when is not None, channel.name, blocking), result)
        self._add_ordered(received)
        return received

    def __repr__(self) -> str:
        return f"<ProcBuilder {self.name}>"


def _condition(when: Operand) -> Sequence[Node]:
    return () if when is None else (as_node(when, BIT),)


def _typed(value: Operand, type_: Type, what: str) -> Node:
    node = as_node(value, type_)
    if node.type is not type_:
        raise XoptError(f"{what} takes {type_}, not {node.type}")
    return node
