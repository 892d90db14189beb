"""Channels as hardware: FIFOs between procs, and ports with their flops at the boundary."""

from copy import copy

from xopt.circuits import fifo
from xopt.circuits.fifo import Fifo, Stream
from xopt.circuits.netlist import OFF, ON, Netlist, choose, zero
from xopt.codegen.datapath import handshake
from xopt.codegen.hints import ChannelHints, Flop
from xopt.codegen.interface import ChannelPorts
from xopt.codegen.options import CodegenOptions
from xopt.ir import builder as b
from xopt.ir.network import IO, Channel, Instance
from xopt.ir.types import BIT, TOKEN

_BUFFERS = {
    "none": Fifo(0, bypass=True, register_push_outputs=False),
    "flop": Fifo(1, bypass=False, register_push_outputs=False),
    "skid": Fifo(2, bypass=False, register_push_outputs=True),
    "zero_latency": Fifo(1, bypass=True, register_push_outputs=True),
}


def declared_flop(channel: Channel, side: str) -> str | None:
    """Return the kind of flop that the IR gives one end of a streaming channel, as XLS reads it."""
    for user in channel.users[side]:
        if user.proc.interface is not None:
            kinds = (
                it.options.get("flop_kind", "none")
                for it in user.proc.declarations
                if it.options.get("direction") == side and user.channels.get(it.name) is channel
            )
            return str(next(kinds, "none"))
    kind: str | None = channel.options.get(_key(side), channel.options.get("flop_kind"))
    return kind


def _key(side: str) -> str:
    return "output_flop_kind" if side == "send" else "input_flop_kind"


def own_flop(channel: Channel, side: str) -> str:
    """Return the flop that a channel within the design asks for, in either of the IR's ways."""
    kinds = (declared_flop(channel, side), channel.options.get(_key(side)))
    return next((kind for kind in kinds if kind and kind != "none"), "none")


class Channels:
    """Each channel has a stream into which its sender pushes, and one from which it is popped."""

    def __init__(self, net: Netlist, options: CodegenOptions) -> None:
        self.net, self.options = net, options
        self._ends: dict[tuple[Channel, str], Stream] = {}
        self.buffers: dict[Channel, list[Fifo]] = {}
        """What lies between the two ends of each streaming channel."""
        self.hints: dict[str, ChannelHints] = {}

    def end(self, channel: Channel, side: str) -> Stream:
        return self._ends[channel, side]

    def through_ports(self, instance: Instance) -> "Channels":
        """Return the channels as a proc sees them from within the netlist's current module."""
        inside, net = copy(self), self.net
        inside._ends = {}
        for op in (it for it in instance.proc.nodes if it.op in IO):
            if (end := (instance.channel(op), op.op)) not in inside._ends:
                along, against = (
                    (net.leave, net.enter) if op.op == "send" else (net.enter, net.leave)
                )
                name, (data, valid, ready) = op.channel, self._ends[end]
                inside._ends[end] = Stream(
                    along(name, data), along(f"{name}_vld", valid), against(f"{name}_rdy", ready)
                )
        return inside

    def is_prompt(self, channel: Channel) -> bool:
        """Whether its ready is known before its receiver has seen the sender's other offers."""
        if channel.direction or channel.single_value:
            return True
        return any(it.register_push_outputs and it.depth > 0 for it in self.buffers[channel])

    def is_wire(self, channel: Channel) -> bool:
        """Whether it is a single-value output with no register to hold the last value sent."""
        is_bare = self.options.like_xls or self.options.generator == "combinational"
        return is_bare and channel.single_value and channel.direction == "out"

    def depth(self, channel: Channel) -> int:
        """How many values a streaming channel holds."""
        return sum(it.depth for it in self.buffers.get(channel, ()))

    def open(self, channel: Channel, side: str) -> Stream:
        """Return a stream for a proc to use. It stays idle if none does."""
        end = fifo.stream(self.net, f"{channel.name}_{side}", channel.type)
        if not channel.users[side]:
            idle = (end.data, end.valid) if side == "send" else (end.ready,)
            for wire in idle:
                self.net.drive(wire, zero(wire.type))
        self._ends[channel, side] = end
        return end

    def add_internal(self, channel: Channel, *, in_ring: bool, own_flops: bool) -> None:
        """With `own_flops`, it gets the flops that it asks for around its FIFO."""
        net, like_xls = self.net, self.options.like_xls
        push, pop = self.open(channel, "send"), self.open(channel, "receive")
        if channel.single_value:
            self._hold(channel, push, pop, registered=True)
            return
        # One entry passes a value in every cycle only with a bypass, which could close a ring.
        bypasses = channel.options.get("fifo_depth") == 1 and not in_ring
        config = _BUFFERS["zero_latency" if bypasses else "skid"]
        if like_xls and "fifo_depth" in channel.options:
            config = _BUFFERS["none"]
        self.buffers[channel] = [config := config.with_options(channel.options)]
        before = after = None
        if own_flops:
            kind_of = self._flop_kind if like_xls else own_flop
            before = self._add_flop(channel, "send", kind_of(channel, "send"))
            after = self._add_flop(channel, "receive", kind_of(channel, "receive"))
        inner = before.inner if before else push, after.inner if after else pop
        storage = fifo.connect(net, channel.name, config, *inner, channel.initial)
        self.hints[channel.name] = ChannelHints(push, pop, storage, before, after)

    def _add_flop(self, channel: Channel, side: str, kind: str) -> Flop | None:
        if kind == "none":
            return None
        name, clears = f"{channel.name}_{side}_flop", self.options.reset_data_path
        end, inner = self.end(channel, side), fifo.stream(self.net, name, channel.type)
        push, pop = (end, inner) if side == "send" else (inner, end)
        storage = fifo.connect(self.net, name, _BUFFERS[kind], push, pop, clears=clears)
        assert storage
        self.buffers[channel].append(_BUFFERS[kind])
        return Flop(inner, storage)

    def _hold(self, channel: Channel, push: Stream, pop: Stream, *, registered: bool) -> None:
        """A single-value channel shows the last value that was sent."""
        net, initial = self.net, channel.initial
        last = net.wire(f"{channel.name}_last", channel.type)
        net.load(last, push.data, push.valid, initial[-1] if initial else 0)
        written = ON if initial else net.load(net.wire(f"{channel.name}_written"), ON, push.valid)
        net.drive(push.ready, ON)
        net.drive(pop.valid, written)
        net.drive(pop.data, last if registered else choose(push.valid, push.data, last))
        self.hints[channel.name] = ChannelHints(push, pop)

    def _flop_kind(self, channel: Channel, side: str) -> str:
        options, inward = self.options, side == "receive"
        if options.like_xls:
            own = None if channel.single_value else declared_flop(channel, side)
        else:  # XLS writes `flop_kind=none` on every interface that asks for nothing
            on_interface = channel.options.get("flop_kind", "").replace("none", "")
            own = channel.options.get(_key(side), on_interface)
        if own:
            return own
        wanted = options.flop_inputs if inward else options.flop_outputs
        if channel.single_value:
            wanted &= options.flop_single_value_channels
        if not wanted or options.generator == "combinational":
            return "none"
        if channel.single_value and options.like_xls:
            return "flop"
        kind = options.flop_inputs_kind if inward else options.flop_outputs_kind
        return kind.replace("zerolatency", "zero_latency")

    def add_boundary(self, channel: Channel) -> ChannelPorts:
        net, options = self.net, self.options
        kind = self._flop_kind(channel, "receive" if channel.direction == "in" else "send")
        if channel.single_value:
            return self._add_single_value(channel, kind)
        self.buffers[channel] = [_BUFFERS[kind]]
        data = net.port_name(channel.name + options.streaming_channel_data_suffix)
        valid = net.port_name(channel.name + options.streaming_channel_valid_suffix)
        ready = None
        if channel.options.get("flow_control") != "valid_data":
            ready = net.port_name(channel.name + options.streaming_channel_ready_suffix)
        if channel.direction == "in":
            taken = net.wire(f"{channel.name}_taken")
            push = Stream(net.input(data, channel.type), net.input(valid, BIT), taken)
            pop = self.open(channel, "receive")
            if ready:
                net.outputs[ready] = handshake(net, taken, options)
            else:
                net.probes["ready", channel.name] = taken
                message = f"a value on `{channel.name}` came when the proc could not take it"
                net.add_effect(b.assert_(zero(TOKEN), taken, message), push.valid)
        else:
            push, pop = self.open(channel, "send"), fifo.stream(net, channel.name, channel.type)
            pop = pop._replace(ready=net.input(ready, BIT) if ready else ON)
            net.outputs |= {data: pop.data, valid: handshake(net, pop.valid, options)}
        storage = fifo.connect(
            net,
            channel.name,
            _BUFFERS[kind],
            push,
            pop,
            channel.initial,
            clears=options.reset_data_path,
        )
        self.hints[channel.name] = ChannelHints(push, pop, storage)
        return ChannelPorts(channel, data, valid, ready, kind)

    def _add_single_value(self, channel: Channel, kind: str) -> ChannelPorts:
        net = self.net
        port, flop = net.port_name(channel.name), net.wire(f"{channel.name}_flop", channel.type)
        if channel.direction == "in":
            value = given = net.input(port, channel.type)
            if kind != "none":  # with no reset, it is loaded by the time reset ends
                value = net.load(flop, value, reset=self.options.like_xls)
            pop = self._ends[channel, "receive"] = Stream(value, ON, OFF)
            self.hints[channel.name] = ChannelHints(Stream(given, ON, ON), pop)
        elif self.is_wire(channel):
            push = self.open(channel, "send")
            net.drive(push.ready, ON)
            net.outputs[port] = push.data if kind == "none" else net.load(flop, push.data)
            net.probes["sent", channel.name] = push.valid
            self.hints[channel.name] = ChannelHints(push, push)
        else:
            pop = fifo.stream(net, channel.name, channel.type)
            self._hold(channel, self.open(channel, "send"), pop, registered=kind != "none")
            net.outputs[port] = pop.data
        return ChannelPorts(channel, port, None, None, kind, self.is_wire(channel))
