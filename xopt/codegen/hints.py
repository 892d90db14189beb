"""Where in a netlist the parts of a design ended up.

They tell the proof of the Verilog where to look. It checks each one, so a wrong hint can make the
proof fail, but never succeed. Only `ProcHints.proc` is trusted: the kernel made it from the IR.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xopt.circuits.fifo import Storage, Stream
from xopt.circuits.netlist import Netlist
from xopt.ir.entities import Proc
from xopt.ir.node import Node


class ProcHints(NamedTuple):
    """One instance of a proc. The keys are nodes of `proc`, and the values nodes of the netlist."""

    proc: Proc
    """As it was scheduled, with its slow ops split."""
    stage: Mapping[Node, int]
    fires: Sequence[Node]
    """Whether each stage hands its activation on in this cycle."""
    holds: Sequence[Node]
    """Whether each stage has an activation in it."""
    state: dict[str, Node]
    copies: Mapping[Node, Sequence[Node]]
    """Each node's value in its own stage, and then the registers that carry it to later ones."""
    asks: dict[Node, Node]
    """When a send raises valid, or a receive raises ready."""
    latches: dict[Node, Node]
    """The flag of each op that has one, set once the op is done or its result is frozen."""
    exclusive: Mapping[Node, Sequence[Node]]
    """Each send that needs no flag, since these other ops never happen along with it."""


class Flop(NamedTuple):
    """A buffer between a proc and a FIFO. `inner` is its stream on the FIFO's side."""

    inner: Stream
    storage: Storage


class ChannelHints(NamedTuple):
    """A channel's two ends, and what stores values between them."""

    push: Stream
    pop: Stream
    storage: Storage | None = None
    before: Flop | None = None
    after: Flop | None = None


class LoopHints(NamedTuple):
    """Why the netlist's loops are false: so many rounds settle them, where these hold."""

    rounds: int
    invariants: Sequence[Node]


class NetworkHints(NamedTuple):
    netlist: Netlist
    procs: Mapping[str, ProcHints]
    channels: Mapping[str, ChannelHints]
    loops: LoopHints | None = None
