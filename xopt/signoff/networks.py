"""Proves that a netlist runs a network of procs: each channel, and each proc, on its own.

Each part may assume of the signals that it reads what their driver is proved to obey.
"""

from itertools import islice

from xopt.circuits.fifo import Stream
from xopt.circuits.loops import rounds
from xopt.circuits.netlist import ON, Netlist
from xopt.codegen.hints import ChannelHints, LoopHints
from xopt.codegen.interface import ChannelPorts, Elaborated
from xopt.ir import builder as b
from xopt.ir.network import Network
from xopt.signoff.channels import prove_channel
from xopt.signoff.contracts import Contract, Running, same
from xopt.signoff.datapath import Datapath
from xopt.signoff.handshakes import Terms, prove_handshakes
from xopt.signoff.prover import GraphProver
from xopt.signoff.rams import prove_ram


def prove_network(
    prover: GraphProver, network: Network, made: Elaborated, *, like_xls: bool
) -> None:
    hints = made.hints
    assert hints
    net, ends = hints.netlist, dict(hints.channels)
    if net.unrolled:
        _prove_loops(Running(prover, net), hints.loops or LoopHints(1, ()))
    running = Running(prover, net)
    named = {group.channel.name: group for group in made.channels}
    of_rams = {name for it in made.rams for name in it.ram.channels}
    for channel in (it for it in network.channels if it.name not in of_rams):
        name, is_wire = channel.name, False
        if channel.direction:
            ends[name], is_wire = _at_ports(net, named[name], ends[name]), named[name].is_wire
        prove_channel(running, channel, ends[name], is_wire=is_wire)
    for ram in made.rams:
        prove_ram(running, network, ram, ends)
    wires = {name for name, ports in named.items() if ports.is_wire}
    terms = Terms(() if like_xls else network.outputs.keys() - wires, made.steady_inputs)
    for instance in network.instances:
        datapath = Datapath(running, instance, hints.procs[instance.name])
        datapath.prove()
        prove_handshakes(datapath, ends, terms)


def _prove_loops(running: Running, hints: LoopHints) -> None:
    """The other proofs speak of the loops, so the unrolled logic must be their one solution."""
    net, contract = running.net, Contract(running, "a ring of channels")
    running.drivers |= net.unrolled
    anything = {wire: b.param("start", wire.type) for wire in net.unrolled}
    *_, settled = islice(rounds(net, anything), max(hints.rounds, 1))
    for wire, value in settled.items():
        contract.require("no state closes its loop", same(wire, value))
    contract.guesses += hints.invariants
    contract.prove()


def _at_ports(net: Netlist, ports: ChannelPorts, ends: ChannelHints) -> ChannelHints:
    """The outer end of a channel at the boundary is its ports, whatever the hints say."""
    if ports.channel.direction == "in":
        valid = net.inputs[ports.valid] if ports.valid else ON
        ready = net.outputs[ports.ready] if ports.ready else ends.push.ready
        return ends._replace(push=Stream(net.inputs[ports.data], valid, ready))
    valid = net.outputs[ports.valid] if ports.valid else ends.pop.valid
    ready = net.inputs[ports.ready] if ports.ready else ON
    return ends._replace(pop=Stream(net.outputs[ports.data], valid, ready))
