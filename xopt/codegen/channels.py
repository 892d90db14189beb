"""Channels as hardware: FIFOs between procs, and ports with their flops at the boundary."""

from copy import copy

from xopt.circuits import fifo
from xopt.circuits.fifo import Fifo, Stream
from xopt.circuits.netlist import OFF, ON, Netlist, choose, zero
from xopt.codegen.datapath import handshake
from xopt.codegen.hints import ChannelHints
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


class Channels:
    """Each channel has a stream into which its sender pushes, and one from which it is popped."""

    def __init__(self, net: Netlist, options: CodegenOptions) -> None:
        self.net, self.options = net, options
        self._ends: dict[tuple[Channel, str], Stream] = {}
        self._buffers: dict[Channel, Fifo] = {}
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
        return self._buffers[channel].register_push_outputs and self.depth(channel) > 0

    def depth(self, channel: Channel) -> int:
        """How many values a streaming channel holds."""
        return self._buffers[channel].depth

    def _open(self, channel: Channel, side: str) -> Stream:
        """Return a stream for a proc to use. It stays idle if none does."""
        end = fifo.stream(self.net, f"{channel.name}_{side}", channel.type)
        if not channel.users[side]:
            idle = (end.data, end.valid) if side == "send" else (end.ready,)
            for wire in idle:
                self.net.drive(wire, zero(wire.type))
        self._ends[channel, side] = end
        return end

    def add_internal(self, channel: Channel, *, in_ring: bool) -> None:
        push, pop = self._open(channel, "send"), self._open(channel, "receive")
        if channel.single_value:
            self._hold(channel, push, pop, registered=True)
            return
        # One entry passes a value in every cycle only with a bypass, which could close a ring.
        bypasses = channel.options.get("fifo_depth") == 1 and not in_ring
        config = _BUFFERS["zero_latency" if bypasses else "skid"].with_options(channel.options)
        self._buffers[channel] = config
        storage = fifo.connect(self.net, channel.name, config, push, pop, channel.initial)
        self.hints[channel.name] = ChannelHints(push, pop, storage)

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

    def _flop_kind(self, channel: Channel) -> str:
        options, inward = self.options, channel.direction == "in"
        key = "input_flop_kind" if inward else "output_flop_kind"
        # XLS writes `flop_kind=none` on every interface that asks for nothing.
        if own := channel.options.get(
            key, channel.options.get("flop_kind", "").replace("none", "")
        ):
            return str(own)
        wanted = options.flop_inputs if inward else options.flop_outputs
        if channel.single_value:
            wanted &= options.flop_single_value_channels
        if not wanted or options.generator == "combinational":
            return "none"
        kind = options.flop_inputs_kind if inward else options.flop_outputs_kind
        return kind.replace("zerolatency", "zero_latency")

    def add_boundary(self, channel: Channel) -> ChannelPorts:
        net, options, kind = self.net, self.options, self._flop_kind(channel)
        if channel.single_value:
            return self._add_single_value(channel, kind)
        self._buffers[channel] = _BUFFERS[kind]
        data = net.port_name(channel.name + options.streaming_channel_data_suffix)
        valid = net.port_name(channel.name + options.streaming_channel_valid_suffix)
        ready = None
        if channel.options.get("flow_control") != "valid_data":
            ready = net.port_name(channel.name + options.streaming_channel_ready_suffix)
        if channel.direction == "in":
            taken = net.wire(f"{channel.name}_taken")
            push = Stream(net.input(data, channel.type), net.input(valid, BIT), taken)
            pop = self._open(channel, "receive")
            if ready:
                net.outputs[ready] = handshake(net, taken, options)
            else:
                net.probes["ready", channel.name] = taken
                message = f"a value on `{channel.name}` came when the proc could not take it"
                net.add_effect(b.assert_(zero(TOKEN), taken, message), push.valid)
        else:
            push, pop = self._open(channel, "send"), fifo.stream(net, channel.name, channel.type)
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
        port = net.port_name(channel.name)
        if channel.direction == "in":
            value = given = net.input(port, channel.type)
            if kind != "none":  # it has no reset, so that it is loaded by the time reset ends
                value = net.load(net.wire(f"{channel.name}_flop", channel.type), value, reset=False)
            pop = self._ends[channel, "receive"] = Stream(value, ON, OFF)
            self.hints[channel.name] = ChannelHints(Stream(given, ON, ON), pop)
        else:
            pop = fifo.stream(net, channel.name, channel.type)
            self._hold(channel, self._open(channel, "send"), pop, registered=kind != "none")
            net.outputs[port] = pop.data
        return ChannelPorts(channel, port, None, None, kind)
