"""A circuit, and what its ports mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xopt import limits
from xopt.circuits.circuit import Circuit
from xopt.codegen.hints import NetworkHints
from xopt.codegen.scheduling.schedule import Schedule
from xopt.errors import XoptError
from xopt.ir.entities import Entity, Function
from xopt.ir.network import Channel
from xopt.ir.ops import CALLS
from xopt.ir.package import Package


class ChannelPorts(NamedTuple):
    channel: Channel
    data: str
    valid: str | None
    ready: str | None
    flop: str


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

    @property
    def qualifiers(self) -> dict[str, str]:
        """For each output that means something only while another is 1, that other."""
        if self.valid_out:
            return {next(iter(self.circuit.outputs)): self.valid_out}
        return {
            it.data: it.valid
            for it in self.channels
            if it.valid in self.circuit.outputs and it.valid
        }


def refuse_long_loops(inlined: Entity) -> None:
    for node in inlined.nodes:
        if node.op in CALLS and node.op != "invoke":
            cause = f"this loop may run more than {limits.DYNAMIC_TRIPS} times, too many to unroll"
            raise XoptError(cause + limits.raised_by("dynamic_trips"), inlined.locate(node))
