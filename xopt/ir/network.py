"""The instances of procs under a top, and the channels that join them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from xopt import limits
from xopt.errors import XoptError
from xopt.ir.entities import Declaration, Proc
from xopt.ir.inline import inline_body
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.order import IO as IO
from xopt.ir.package import Package
from xopt.ir.types import UNIT, Type


@dataclass(eq=False)
class Channel:
    name: str
    type: Type
    options: Mapping[str, Any]
    direction: str | None = None
    """`in` or `out` for a channel at the boundary."""
    users: dict[str, list[Instance]] = field(default_factory=lambda: {op: [] for op in IO})

    @property
    def single_value(self) -> bool:
        return self.options.get("kind") == "single_value"

    @property
    def initial(self) -> list[int]:
        return [value.bits for value in self.options.get("initial_values", ())]


@dataclass(eq=False)
class Instance:
    name: str
    proc: Proc
    """With its calls inlined."""
    channels: Mapping[str, Channel]
    in_line: bool = True
    """Whether its ops may wait for the receives above them. See `order.py`."""

    def channel(self, op: Node) -> Channel:
        return self.channels[op.channel]

    def is_sampling(self, op: Node) -> bool:
        """Whether the op is a receive whose result depends on when it happens."""
        return op.op == "receive" and (not op.blocking or self.channel(op).single_value)


class Network:
    """Procs with `<...>` in their signatures form a tree. Those without all run side by side."""

    def __init__(self, package: Package, top: Proc, *, foreign: bool = False) -> None:
        self.top = top
        self.instances: list[Instance] = []
        self.channels: list[Channel] = []
        self._procs = {it.name: it for it in package.entities if isinstance(it, Proc)}
        self._inlined = cache(lambda proc: inline_body(proc, foreign=foreign))
        self._unique = Uniquifier()
        self._sizes: dict[Proc, int] = {}
        if top.interface is None:
            self._add_side_by_side(package)
        else:
            if self._size(top, 0) > limits.UNROLLED_NODES:
                cause = (
                    f"`{top.name}` flattens to more than {limits.UNROLLED_NODES} nodes"
                    + limits.raised_by("unrolled_nodes")
                )
                raise XoptError(cause, top.locate())
            self._add_tree(top, top.name, "", self._boundary(top))
        self._connect()
        self.has_ring = self._has_ring()
        """Whether some procs may wait on each other."""
        for instance in self.instances:
            instance.in_line = not self.has_ring

    @property
    def inputs(self) -> dict[str, Channel]:
        return {it.name: it for it in self.channels if it.direction == "in"}

    @property
    def outputs(self) -> dict[str, Channel]:
        return {it.name: it for it in self.channels if it.direction == "out"}

    @property
    def timing_dependent(self) -> bool:
        single = any(channel.single_value for channel in self.outputs.values())
        return single or any(it.is_sampling(op) for it in self.instances for op in it.proc.nodes)

    def _declare(self, it: Declaration, prefix: str, direction: str | None = None) -> Channel:
        name = self._unique(prefix + it.name)
        self.channels.append(Channel(name, it.type or UNIT, it.options, direction))
        return self.channels[-1]

    def _add_side_by_side(self, package: Package) -> None:
        directions = {"receive_only": "in", "send_only": "out"}
        channels = {
            it.name: self._declare(it, "", directions.get(it.options["ops"]))
            for it in package.channels
        }
        for proc in (it for it in self._procs.values() if it.interface is None):
            self.instances.append(Instance(proc.name, self._inlined(proc), channels))

    def _boundary(self, top: Proc) -> list[Channel]:
        options = {it.name: it.options for it in top.declarations if it.keyword == "chan_interface"}
        self.channels += [
            Channel(self._unique(name), type_ or UNIT, options[name], direction)
            for name, type_, direction in top.interface or ()
        ]
        return list(self.channels)

    def _children(self, proc: Proc) -> list[tuple[Declaration, Proc]]:
        spawned = (it for it in proc.declarations if it.keyword == "proc_instantiation")
        return [(it, self._procs[it.options["proc"]]) for it in spawned]

    def _size(self, proc: Proc, depth: int) -> int:
        if depth > limits.NESTING:
            raise XoptError(
                f"procs nest at most {limits.NESTING} deep" + limits.raised_by("nesting"),
                proc.locate(),
            )
        if proc not in self._sizes:
            below = sum(self._size(child, depth + 1) for _, child in self._children(proc))
            self._sizes[proc] = 1 + len(self._inlined(proc).nodes) + below
        return self._sizes[proc]

    def _add_tree(self, proc: Proc, name: str, prefix: str, bound: list[Channel]) -> None:
        channels = dict(zip((port.name for port in proc.interface or ()), bound, strict=True))
        for it in (it for it in proc.declarations if it.keyword == "chan"):
            channels[it.name] = self._declare(it, prefix)
        self.instances.append(Instance(name, self._inlined(proc), channels))
        for it, child in self._children(proc):
            path = prefix + it.name
            self._add_tree(child, path, f"{path}.", [channels[name] for name in it.arguments])

    def _connect(self) -> None:
        uses = [(it, op) for it in self.instances for op in it.proc.nodes if op.op in IO]
        names: dict[tuple[Instance, str, Channel], str] = {}
        for instance, op in uses:
            channel, name = instance.channel(op), op.channel
            if (other := names.setdefault((instance, op.op, channel), name)) != name:
                cause = (
                    f"is both `{other}` and `{name}` to `{instance.name}`, which {op.op}s on both"
                )
                raise XoptError(f"channel `{channel.name}` {cause}", instance.proc.locate(op))
            users = channel.users[op.op]
            if instance not in users:
                users.append(instance)
        for instance, op in uses:
            channel = instance.channel(op)
            first, *others = channel.users[op.op]
            opposite = IO[op.op == "send"]
            if others and not (channel.single_value and op.op == "receive"):
                cause = f"has two procs that {op.op} on it, `{first.name}` and `{others[0].name}`"
            elif not (channel.direction or channel.users[opposite] or channel.initial):
                cause = f"is unconnected: `{instance.name}` {op.op}s on it, but no proc {opposite}s"
            else:
                continue
            raise XoptError(f"channel `{channel.name}` {cause}", instance.proc.locate(op))

    def _has_ring(self) -> bool:
        order: TopologicalSorter[Instance] = TopologicalSorter()
        for channel in self.channels:
            for receiver in channel.users["receive"]:
                order.add(receiver, *channel.users["send"])
        try:
            order.prepare()
        except CycleError:
            return True
        return False
