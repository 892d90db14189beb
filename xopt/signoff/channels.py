"""What the hardware of a channel owes to its two ends."""

from collections.abc import Sequence

from xopt.circuits.fifo import Storage, Stream
from xopt.circuits.netlist import OFF, ON, all_of, any_of, choose, unless
from xopt.codegen.hints import ChannelHints
from xopt.ir import builder as b
from xopt.ir.network import Channel
from xopt.ir.node import Node, postorder
from xopt.ir.types import BIT, bits, dimensions
from xopt.signoff.contracts import Contract, Running, implies, same


def prove_channel(
    running: Running, channel: Channel, ends: ChannelHints, *, is_wire: bool = False
) -> None:
    """Queues in a row are a queue, so the flops around a FIFO are proved one by one."""
    subject, (push, pop, storage, before, after) = f"channel `{channel.name}`", ends
    contract = Contract(running, subject)
    push, pop = before.inner if before else push, after.inner if after else pop
    contract.free += [push.data, pop.ready]
    if channel.users["send"] or channel.direction == "in" or before:
        contract.free.append(push.valid)
    if not (channel.users["send"] or channel.direction == "in"):
        contract.require("nothing is sent on it", unless(ends.push.valid))
    if is_wire:
        late = same(pop.data, contract.previous(push.data)) | ~contract.previous(ON)
        shows = same(pop.data, push.data) | late
        contract.require("it shows each value, at most a cycle late", shows & push.ready)
    elif channel.single_value:
        _single_value(contract, channel, ends)
    elif storage:
        _queue(contract, push, pop, storage, channel.initial, _declared_room(channel))
    else:
        pairs = zip(push, pop, strict=True)
        contract.require("its ends are wired together", all_of(*(same(*pair) for pair in pairs)))
        contract.require("it has room for its values", OFF if _declared_room(channel) else ON)
    contract.prove()
    if before:
        prove_buffer(running, subject, ends.push, push, before.storage)
    if after:
        prove_buffer(running, subject, pop, ends.pop, after.storage)


def prove_buffer(
    running: Running, subject: str, push: Stream, pop: Stream, storage: Storage
) -> None:
    contract = Contract(running, subject)
    contract.free += [push.data, push.valid, pop.ready]
    _queue(contract, push, pop, storage)
    contract.prove()


def _declared_room(channel: Channel) -> int:
    """At the boundary, the FIFO that a channel asks for is outside of the design."""
    depth: int = 0 if channel.direction else channel.options.get("fifo_depth", 0)
    return max(depth, len(channel.initial))


def _queue(
    contract: Contract,
    push: Stream,
    pop: Stream,
    storage: Storage,
    initial: Sequence[int] = (),
    least_room: int = 0,
) -> None:
    """Follow any one value through the queue, and count those ahead of it.

    That every value leaves in its turn is then a claim of one size, whatever the depth.
    """
    type_ = push.data.type
    depth = dimensions(storage.slots.type, 1)[0].size
    number = bits(max(depth, len(initial)).bit_length() + 1)
    pushes, pops = push.valid & push.ready, pop.valid & pop.ready
    more, fewer = (b.zero_ext(bit, number.width) for bit in (pushes, pops))
    count = contract.ghost(number)
    contract.load(count, count + more - fewer, len(initial))
    empty = b.eq(count, 0)

    # The value is one that arrives, or in the first cycle one of the initial ones.
    chosen, which = b.param("chosen", BIT), b.param("which", number)
    was_followed, was_ahead, kept = map(contract.ghost, (BIT, number, type_))
    followed, ahead, value = was_followed, was_ahead, kept
    if initial:
        first = ~contract.previous(ON)
        values = b.array(*[b.flat_literal(word, type_) for word in initial])
        followed = choose(first, b.ult(which, len(initial)), followed)
        ahead = choose(first, which, ahead)
        value = choose(first, b.array_index(values, which), value)
    at_front = followed & b.eq(ahead, 0)
    arrives = chosen & pushes & ~(empty & pops)
    contract.load(was_followed, choose(followed, ~(at_front & pops), arrives))
    contract.load(was_ahead, choose(followed, ahead, count) - fewer)
    contract.load(kept, choose(followed, value, push.data))

    require = contract.require
    require("values leave in order", implies(at_front & pop.valid, same(pop.data, value)))
    require(
        "it offers only what was sent",
        implies(empty & pop.valid, pushes, same(pop.data, push.data)),
    )
    require("an offer stays until it is taken", contract.offer_stays(pop))
    require("it offers what it holds", implies(contract.previous(~empty & ~pops), pop.valid))
    room = max(depth, least_room)
    fits = ON if room >> number.width else b.ult(count, room)
    require("it takes a value whenever it has room", implies(fits, push.ready))

    head, tail = (b.zero_ext(end, number.width) for end in (storage.head, storage.tail))

    def behind_head(distance: Node) -> Node:
        slot = head + distance
        return choose(b.ult(slot, depth), slot, slot - depth)

    stored = b.array_index(storage.slots, behind_head(ahead))
    contract.guesses += [
        implies(pop.valid, ~empty),
        b.eq(b.zero_ext(storage.waiting, number.width), count),
        b.ule(count, depth) & b.ult(head, depth) & b.eq(tail, behind_head(count)),
        implies(followed, b.ult(ahead, count), same(stored, value)),
    ]


def _single_value(contract: Contract, channel: Channel, ends: ChannelHints) -> None:
    push, pop, initial = ends.push, ends.pop, channel.initial
    if channel.direction == "in":
        first, before = ~contract.previous(ON), contract.previous(push.data)
        recent = any_of(same(pop.data, push.data), same(pop.data, before), first)
        contract.require("it shows the port's value, at most a cycle late", recent & pop.valid)
        return
    last, written = contract.ghost(channel.type), contract.ghost()
    latest = choose(push.valid, push.data, last)
    contract.load(last, latest, initial[-1] if initial else 0)
    contract.load(written, written | push.valid, bool(initial))
    contract.require("it takes every value", push.ready)
    contract.require("it shows the last value", same(pop.data, last) | same(pop.data, latest))
    contract.require("it is valid once it has a value", b.eq(pop.valid, written))
    net = contract.running.net

    def sources(node: Node) -> Sequence[Node]:
        return [net.drivers[node]] if node in net.drivers else node.operands

    for node in postorder([pop.data], contract.free, sources):
        if node in net.registers and node.type is channel.type:
            contract.guesses.append(same(node, last))
