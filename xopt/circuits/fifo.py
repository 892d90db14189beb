"""A FIFO as registers and logic, with the timing that XLS gives its FIFO instantiations."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xopt.circuits.circuit import Register
from xopt.circuits.netlist import OFF, ON, Netlist, all_of, any_of, choose, unless, zero
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import Type, array_of, bits


class Fifo(NamedTuple):
    depth: int
    bypass: bool
    """Whether a value can leave an empty FIFO in the cycle in which it arrives."""
    register_push_outputs: bool
    """Whether a full FIFO refuses a value even in a cycle in which one leaves."""
    register_pop_outputs: bool = False

    def __str__(self) -> str:
        flags = (f"{key}={str(getattr(self, key)).lower()}" for key in self._fields)
        return f"FIFO with {', '.join(flags)}"

    def with_options(self, options: Mapping[str, Any]) -> "Fifo":
        given = {key: options[key] for key in self._fields if key in options}
        return self._replace(**{"depth": options.get("fifo_depth", self.depth)} | given)


class Stream(NamedTuple):
    """Data moves in each cycle in which `valid` and `ready` are both 1."""

    data: Node
    valid: Node
    ready: Node


class Storage(NamedTuple):
    """A ring buffer: `waiting` values stand in the array `slots`, from `head` up to `tail`."""

    waiting: Node
    head: Node
    tail: Node
    slots: Node


def stream(net: Netlist, name: str, type_: Type) -> Stream:
    return Stream(net.wire(name, type_), net.wire(f"{name}_vld"), net.wire(f"{name}_rdy"))


def connect(
    net: Netlist,
    name: str,
    fifo: Fifo,
    push: Stream,
    pop: Stream,
    initial: Sequence[int] = (),
    *,
    reset: Node | None = None,
    clears: bool = False,
) -> Storage | None:
    """Drive `push.ready`, `pop.valid` and `pop.data`.

    `reset` replaces the circuit's own. With `clears`, reset also clears the stored data.
    """
    depth = max(fifo.depth, len(initial))
    if not depth:
        for wire, value in (pop.data, push.data), (pop.valid, push.valid), (push.ready, pop.ready):
            net.drive(wire, value)
        return None
    net.grow(4 * depth)
    fifo = fifo._replace(depth=depth)
    with net.module(f"fifo{depth}x{push.data.width}", name, f"{name}_", str(fifo)):
        data, valid = net.enter("push_data", push.data), net.enter("push_valid", push.valid)
        push = Stream(data, valid, net.leave("push_ready", push.ready))
        data, valid = net.leave("pop_data", pop.data), net.leave("pop_valid", pop.valid)
        pop = Stream(data, valid, net.enter("pop_ready", pop.ready))
        reset = reset and net.enter("rst", reset)
        return _fill(net, name, fifo, push, pop, initial, reset, clears)


def _fill(
    net: Netlist,
    name: str,
    fifo: Fifo,
    push: Stream,
    pop: Stream,
    initial: Sequence[int],
    reset: Node | None,
    clears: bool,
) -> Storage:
    depth = fifo.depth

    def load(wire: Node, data: Node, enable: Node, start: int) -> None:
        if reset:
            net.add(Register(wire, data, enable, reset, start))
        else:
            net.load(wire, data, enable, start)

    def pointer(role: str, moves: Node, start: int) -> Node:
        at = net.wire(f"{name}_{role}", bits((depth - 1).bit_length()))
        if depth == 1:
            return zero(at.type)
        wraps = OFF if depth.bit_count() == 1 else b.eq(at, depth - 1)
        load(at, choose(wraps, zero(at.type), at + 1), moves, start)
        return at

    count = net.wire(f"{name}_{'count' if depth > 1 else 'full'}", bits(depth.bit_length()))
    occupied, room = (count, ~count) if depth == 1 else (b.or_reduce(count), b.ne(count, depth))
    net.name(occupied, f"{name}_occupied")
    pushes = net.name(all_of(push.valid, push.ready), f"{name}_push")
    pops = net.name(all_of(pop.valid, pop.ready), f"{name}_pop")
    stepped = ~count if depth == 1 else choose(pushes, count + 1, count - 1)
    load(count, stepped, pushes ^ pops, len(initial))
    head, tail = pointer("head", pops, 0), pointer("tail", pushes, len(initial) % depth)

    def store(wire: Node, data: Node, enable: Node, start: Sequence[int]) -> Node:
        if start:
            load(wire, data, enable, sum(it << i * push.data.width for i, it in enumerate(start)))
        else:
            net.load(wire, data, enable, reset=clears)
        return wire

    if depth > 2:  # as one array, it can become a RAM
        slots = net.wire(f"{name}_slots", array_of(push.data.type, depth))
        store(slots, b.array_update(slots, push.data, tail), pushes, initial)
    else:
        turns = [pushes] if depth == 1 else [pushes & ~tail, pushes & tail]
        wires = (net.wire(f"{name}_slot{i}", push.data.type) for i in range(depth))
        slots = b.array(
            *(store(it, push.data, turns[i], initial[i : i + 1]) for i, it in enumerate(wires))
        )
    front = b.array_index(slots, head) if depth > 1 else slots.operands[0]

    valid, leaves = occupied, pop.ready
    if fifo.register_pop_outputs and not fifo.bypass:
        stays = any_of(b.ugt(count, 1), all_of(occupied, unless(pops)))
        valid, leaves = net.wire(f"{name}_shown"), pops
        load(valid, stays, ON, bool(initial))
    elif fifo.bypass and not fifo.register_pop_outputs:
        valid, front = any_of(occupied, push.valid), choose(occupied, front, push.data)
    net.drive(push.ready, any_of(room, OFF if fifo.register_push_outputs else leaves))
    net.drive(pop.valid, valid)
    net.drive(pop.data, front)
    return Storage(count, head, tail, slots)
