"""A circuit, and what its ports mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xopt import limits
from xopt.circuits.circuit import Circuit
from xopt.codegen.hints import NetworkHints
from xopt.codegen.lists import Ram
from xopt.codegen.scheduling.schedule import Schedule
from xopt.errors import XoptError
from xopt.ir.entities import Entity, Function
from xopt.ir.network import Channel
from xopt.ir.node import Node
from xopt.ir.ops import CALLS
from xopt.ir.package import Package
from xopt.ir.types import Type


class ChannelPorts(NamedTuple):
    channel: Channel
    data: str
    valid: str | None
    ready: str | None
    flop: str
    is_wire: bool = False
    """Whether it is a single-value output that does not hold the last value sent."""


class RamPorts(NamedTuple):
    """A port's role is its name without the RAM's, such as `rd_data`."""

    ram: Ram
    types: Mapping[str, Type]
    ports: dict[str, str]
    """The port for each role. A mask of no bits has none."""
    owed: Node | None = None
    """A hint for the proof: the register that counts the reads whose words are not yet taken."""

    def role(self, of_two_ports: str) -> str:
        """Return what this kind of RAM calls a port of a 1R1W RAM."""
        shared = {"rd_addr": "addr", "wr_addr": "addr", "rd_en": "re", "wr_en": "we"}
        return shared.get(of_two_ports, of_two_ports) if self.ram.kind == "1RW" else of_two_ports

    def enables(self, request: str) -> list[str]:
        """Return the roles of the enables that a channel of requests drives."""
        sides = ("wr_en", self.ram.write_request), ("rd_en", self.ram.read_request)
        return [self.role(enable) for enable, channel in sides if channel == request]


@dataclass(frozen=True)
class Elaborated:
    circuit: Circuit
    schedules: Mapping[str, Schedule] = field(default_factory=dict)
    latency: int = 0
    """For a function, the cycles from a call to its result."""
    valid_in: str | None = None
    valid_out: str | None = None
    channels: Sequence[ChannelPorts] = ()
    timing: object = None
    """For procs: two designs that compute the same and agree on this have the same handshakes."""
    hints: NetworkHints | None = None
    """For procs."""
    scheduled: Function | None = None
    """For a function, the form that became hardware: with its operators built, or split."""
    blocks: Package | None = None
    """For a block, the package with its operators built."""
    rams: Sequence[RamPorts] = ()
    notes: Sequence[str] = ()
    caveat: str | None = None
    """How hardware that only serves for a comparison departs from its design."""

    @property
    def handshakes(self) -> set[str]:
        """The valid, ready and enable ports."""
        ports = [self.valid_out, *(port for it in self.channels for port in (it.valid, it.ready))]
        ports += [it.ports[it.role(enable)] for it in self.rams for enable in ("rd_en", "wr_en")]
        return set(filter(None, ports))

    @property
    def steady_inputs(self) -> list[str]:
        """The single-value inputs that no register can freeze while an output waits."""
        if self.circuit.clock:
            return []
        inputs = (it.channel for it in self.channels if it.channel.direction == "in")
        return [channel.name for channel in inputs if channel.single_value]

    @cached_property
    def _qualifiers(self) -> dict[str, list[str]]:
        """For each output that means something only while one of some others is 1, those."""
        if self.valid_out:
            return {next(iter(self.circuit.outputs)): [self.valid_out]}
        found = {it.data: [it.valid] for it in self.channels if it.valid in self.circuit.outputs}
        for ram in self.rams:
            for request, roles in ram.ram.requests.items():
                enables = [ram.ports[role] for role in ram.enables(request)]
                found |= {ram.ports[role]: enables for role in roles if role in ram.ports}
        return {port: [*filter(None, others)] for port, others in found.items()}

    def matters(self, port: str, shown: Mapping[str, int]) -> bool:
        """Whether an output means anything in a cycle in which the ports have these values."""
        return port not in self._qualifiers or any(shown[it] for it in self._qualifiers[port])


def refuse_long_loops(inlined: Entity) -> None:
    for node in inlined.nodes:
        if node.op in CALLS and node.op != "invoke":
            cause = f"this loop may run more than {limits.DYNAMIC_TRIPS} times, too many to unroll"
            raise XoptError(cause + limits.raised_by("dynamic_trips"), inlined.locate(node))
