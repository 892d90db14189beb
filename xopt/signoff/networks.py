"""Proves that a netlist runs a network of procs: each channel, and each proc, on its own.

Each part may assume of the signals that it reads what their driver is proved to obey.
"""

from collections.abc import Sequence

from xopt.circuits.fifo import Stream
from xopt.circuits.netlist import ON, Netlist
from xopt.codegen.hints import ChannelHints, NetworkHints
from xopt.codegen.interface import ChannelPorts
from xopt.ir.network import Network
from xopt.signoff.channels import prove_channel
from xopt.signoff.contracts import Running
from xopt.signoff.datapath import Datapath
from xopt.signoff.handshakes import prove_handshakes
from xopt.signoff.prover import Prover


def prove_network(
    prover: Prover, network: Network, hints: NetworkHints, ports: Sequence[ChannelPorts]
) -> None:
    running, ends = Running(prover, hints.netlist), dict(hints.channels)
    named = {group.channel.name: group for group in ports}
    for channel in network.channels:
        name = channel.name
        if channel.direction:
            ends[name] = _at_ports(hints.netlist, named[name], ends[name])
        prove_channel(running, channel, ends[name])
    for instance in network.instances:
        datapath = Datapath(running, instance, hints.procs[instance.name])
        datapath.prove()
        prove_handshakes(datapath, ends)


def _at_ports(net: Netlist, ports: ChannelPorts, ends: ChannelHints) -> ChannelHints:
    """The outer end of a channel at the boundary is its ports, whatever the hints say."""
    if ports.channel.direction == "in":
        valid = net.inputs[ports.valid] if ports.valid else ON
        ready = net.outputs[ports.ready] if ports.ready else ends.push.ready
        return ends._replace(push=Stream(net.inputs[ports.data], valid, ready))
    valid = net.outputs[ports.valid] if ports.valid else ends.pop.valid
    ready = net.inputs[ports.ready] if ports.ready else ON
    return ends._replace(pop=Stream(net.outputs[ports.data], valid, ready))
