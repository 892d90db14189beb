# amaranth: UnusedElaboratable=no
"""The component that users get. Beside its flat ports, it offers them as layouts and streams."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from amaranth.hdl import Cat, Module, ShapeLike, Signal, Value, unsigned
from amaranth.lib import data, stream, wiring

from xopt.circuits.circuit import Circuit
from xopt.codegen.component import CircuitComponent, member_name
from xopt.codegen.identifiers import identifier
from xopt.codegen.interface import ChannelPorts
from xopt.errors import XoptError
from xopt.ir.naming import Uniquifier
from xopt.ir.types import ArrayType, TupleType, Type


def layout_of(type_: Type) -> ShapeLike:
    """Return the shape in which `value[i]` is element `i` of a tuple or an array."""
    if isinstance(type_, ArrayType):
        return data.ArrayLayout(layout_of(type_.element), type_.size)
    if isinstance(type_, TupleType):
        fields = map(data.Field, map(layout_of, type_.elements), type_.offsets)
        return data.FlexibleLayout(type_.width, dict(enumerate(fields)))
    return unsigned(type_.width)


class DesignComponent(CircuitComponent):
    """`views` and `streams` are other names for the members, so the signature does not list them.

    A port that is called `views` or `streams` keeps its name, and these then end in `_`.
    """

    def __init__(
        self, circuit: Circuit, channels: Sequence[ChannelPorts], target: str, *, split: bool
    ) -> None:
        super().__init__(circuit, target, split=split, standalone=False)
        self.ir_ports = {**circuit.inputs, **circuit.outputs}
        self.ir_wires: list[Any] = []
        """Assignments between a stream's payload and the members that it is split into."""
        members = {id(getattr(self, name)): name for name in self.signature.members}
        unique, ports = Uniquifier(self.signature.members), {}
        for port in self.ir_ports:
            whole = members.get(id(self.ir_value(port)))
            ports[whole or unique(member_name(identifier(port)))] = port
        ends = {it.channel.name: it for it in channels}
        lookups = {
            "views": _Lookup("port", ports, lambda name: self.ir_view(ports[name])),
            "streams": _Lookup("channel", ends, lambda name: self.ir_stream(ends[name])),
        }
        for name, lookup in lookups.items():
            while hasattr(self, name):
                name += "_"
            setattr(self, name, lookup)

    def ir_value(self, port: str) -> Value:
        pins = [self.ir_pins[pin.name] for pin in self.ir_pinout.packed([port])]
        return pins[0] if len(pins) == 1 else Cat(pins)

    def ir_view(self, port: str, value: Value | None = None) -> Any:
        layout = layout_of(self.ir_ports[port].type)
        value = self.ir_value(port) if value is None else value
        return data.View(layout, value) if isinstance(layout, data.Layout) else value

    def ir_stream(self, ports: ChannelPorts) -> Any:
        is_input, payload = ports.channel.direction == "in", self.ir_value(ports.data)
        if not isinstance(payload, Signal):  # `wiring.connect` takes nothing else
            parts, payload = payload, Signal(len(payload), name=f"{identifier(ports.data)}_payload")
            self.ir_wires.append(parts.eq(payload) if is_input else payload.eq(parts))
        signature = stream.Signature(
            layout_of(ports.channel.type),
            always_valid=ports.valid is None,
            always_ready=ports.ready is None,
        )
        interface = signature.create()
        interface.payload = self.ir_view(ports.data, payload)
        if ports.valid:
            interface.valid = self.ir_value(ports.valid)
        if ports.ready:
            interface.ready = self.ir_value(ports.ready)
        return wiring.flipped(interface) if is_input else interface

    def elaborate(self, platform: Any) -> Module:
        module = super().elaborate(platform)
        module.d.comb += self.ir_wires
        return module


class _NoSuchNameError(XoptError, KeyError):
    __str__ = XoptError.__str__  # a KeyError would put it in quotes


class _Lookup(Mapping[str, Any]):
    """Makes each value on first use, so that a stream that nobody takes drives no member."""

    def __init__(self, what: str, names: Iterable[str], make: Callable[[str], Any]) -> None:
        self._what, self._names, self._make = what, list(names), cache(make)

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            choices = ", ".join(self._names) or "none"
            raise _NoSuchNameError(f"there is no {self._what} `{name}`; the design has {choices}")
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
