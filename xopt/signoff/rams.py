"""What the ports of a RAM owe to its channels: each request goes out, and no answer is lost."""

from collections.abc import Mapping

from xopt.circuits.netlist import ON, all_of, unless
from xopt.codegen.hints import ChannelHints
from xopt.codegen.interface import RamPorts
from xopt.ir import builder as b
from xopt.ir.network import Network
from xopt.ir.types import dimensions
from xopt.signoff.channels import prove_buffer
from xopt.signoff.contracts import Contract, Running, implies, same
from xopt.signoff.verdict import undecided


def prove_ram(
    running: Running, network: Network, made: RamPorts, ends: Mapping[str, ChannelHints]
) -> None:
    ram, net, subject = made.ram, running.net, f"RAM `{made.ram.name}`"
    contract, (push, pop, storage, *_) = Contract(running, subject), ends[ram.response]
    if not storage or not made.owed:
        raise undecided(f"for {subject}, there is no buffer for its words")
    prove_buffer(running, subject, push, pop, storage)
    contract.free.append(pop.ready)
    for name, roles in ram.requests.items():
        request = ends[name].push
        if network.outputs[name].users["send"]:
            contract.free += [request.data, request.valid]
        else:
            contract.require(f"nothing is sent on `{name}`", unless(request.valid))
        wanted = {role: b.tuple_index(request.data, i) for i, role in enumerate(roles)}
        for role in made.enables(name):
            wanted[role] = all_of(request.valid, request.ready, wanted.get(role, ON))
        for role in (role for role, value in wanted.items() if value.width):
            port = made.ports[role]
            contract.require(f"`{port}` is the request's", same(net.outputs[port], wanted[role]))
        is_idle = ~pop.valid if name == ram.read_request else ON
        contract.require(
            f"it takes a request on `{name}` when idle", implies(is_idle, request.ready)
        )
    was_read = contract.previous(net.outputs[made.ports[made.role("rd_en")]])
    word = same(push.data, net.inputs[made.ports["rd_data"]])
    contract.require("each word is taken a cycle after its read", same(push.valid, was_read) & word)
    contract.require("each word finds room", implies(push.valid, push.ready))
    contract.require("each write completes", ends[ram.completion].pop.valid)

    width, depth = storage.waiting.width + 1, dimensions(storage.slots.type, 1)[0].size
    owed, waiting, arriving = (
        b.zero_ext(it, width) for it in (made.owed, storage.waiting, push.valid)
    )
    contract.guesses.append(b.eq(owed, waiting + arriving) & b.ule(owed, depth))
    contract.prove()
