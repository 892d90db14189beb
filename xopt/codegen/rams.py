"""The ports of a RAM outside of the design, in place of the channels that speak to it.

The RAM cannot stall: it gives a word in the cycle after the read enable. So a buffer keeps the
words that the proc has yet to take, and a read waits until its word is sure to find room there.
"""

from collections.abc import Mapping

from xopt.circuits import fifo
from xopt.circuits.fifo import Fifo, Stream
from xopt.circuits.netlist import ON, all_of, choose
from xopt.codegen.channels import Channels
from xopt.codegen.datapath import handshake
from xopt.codegen.hints import ChannelHints
from xopt.codegen.interface import RamPorts
from xopt.codegen.lists import Ram
from xopt.codegen.scheduling.overtaking import queued
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.network import Channel, Network
from xopt.ir.types import BIT, UNIT, BitsType, TupleType, Type


def add_ram(ram: Ram, network: Network, channels: Channels) -> RamPorts:
    named = {name: _channel(ram, name, network) for name in ram.channels}
    net, made = channels.net, RamPorts(ram, _port_types(ram, named, network), {})
    for role in (role for role, type_ in made.types.items() if type_.width or "mask" not in role):
        made.ports[role] = net.port_name(f"{ram.name}_{role}")
    requests = {name: channels.open(named[name], "send") for name in ram.requests}
    for name, request in requests.items():
        moves = all_of(request.valid, request.ready)
        net.probes["request", name] = b.tuple_(request.data, moves)
        values = {it: b.tuple_index(request.data, i) for i, it in enumerate(ram.requests[name])}
        for enable in made.enables(name):
            asked = all_of(moves, values.get(enable, ON))
            if enable == made.role("rd_en"):
                arrives = net.load(net.wire(f"{ram.name}_rd_valid"), asked)
            values[enable] = handshake(net, asked, channels.options)
        net.outputs |= {made.ports[role]: it for role, it in values.items() if role in made.ports}
        channels.hints[name] = ChannelHints(request, request)

    word = b.tuple_(net.input(made.ports["rd_data"], made.types["rd_data"]))
    push = Stream(word, arrives, net.wire(f"{ram.name}_has_room"))
    pop, depth = channels.open(named[ram.response], "receive"), _depth(named[ram.read_request])
    config, clears = Fifo(depth, True, True), channels.options.reset_data_path
    storage = fifo.connect(net, f"{ram.name}_words", config, push, pop, clears=clears)
    assert storage
    channels.hints[ram.response] = ChannelHints(push, pop, storage)
    # The count of the buffer stays within its module, so the reads under way are counted here.
    owed = net.wire(f"{ram.name}_owed", storage.waiting.type)
    asked, taken = net.registers[arrives].data, all_of(pop.valid, pop.ready)
    net.load(owed, choose(asked, owed + 1, owed - 1), asked ^ taken)
    for name, request in requests.items():
        net.drive(request.ready, b.ne(owed, depth) if name == ram.read_request else ON)

    done = channels.open(named[ram.completion], "receive")
    net.drive(done.data, b.tuple_())
    net.drive(done.valid, ON)
    channels.hints[ram.completion] = ChannelHints(done, done)
    return made._replace(owed=owed)


def _depth(request: Channel) -> int:
    """Room for the reads of two activations: the one that waits, and the one behind it."""
    sends = [
        op
        for instance in request.users["send"]
        for op in instance.proc.nodes
        if op.op == "send" and instance.channel(op) is request
    ]
    return 2 * (1 + len(queued(sends)))


def _fault(ram: Ram, cause: str, network: Network) -> XoptError:
    return XoptError(f"RAM `{ram.name}`: {cause}", network.top.locate())


def _channel(ram: Ram, name: str, network: Network) -> Channel:
    kind, found = ("output", network.outputs) if name in ram.requests else ("input", network.inputs)
    if name not in found:
        cause = f"there is no {kind} channel `{name}`; use {', '.join(found) or 'none'}"
        raise _fault(ram, cause, network)
    if found[name].single_value or found[name].initial:
        raise _fault(ram, f"`{name}` must be a streaming channel that starts empty", network)
    return found[name]


def _port_types(ram: Ram, named: Mapping[str, Channel], network: Network) -> dict[str, Type]:
    types: dict[str, Type] = {}
    for name, roles in (*ram.requests.items(), (ram.response, ("rd_data",))):
        type_ = named[name].type
        fits = isinstance(type_, TupleType) and len(type_.elements) == len(roles)
        if not fits or type_.has_token:
            cause = f"`{name}` must carry a tuple ({', '.join(roles)}), not {type_}"
            raise _fault(ram, cause, network)
        types |= zip(roles, type_.elements, strict=True)
    if ram.kind == "1R1W":
        types |= {"rd_en": BIT, "wr_en": BIT}
    addresses = {type_ for role, type_ in types.items() if role.endswith("addr")}
    faults = {
        f"`{ram.completion}` must carry ()": named[ram.completion].type is not UNIT,
        "its addresses must be bits, of one width": len(addresses) > 1
        or not isinstance(addresses.pop(), BitsType),
        "`we` and `re` must be bits[1]": {types.get("we", BIT), types.get("re", BIT)} != {BIT},
        f"it reads {types['rd_data']}, but writes {types['wr_data']}": types["rd_data"].width
        != types["wr_data"].width,
    }
    for cause in (cause for cause, found in faults.items() if found):
        raise _fault(ram, cause, network)
    return types
