"""Random procs, request/reply rings and networks.

A design is written as one script of what all of its procs do in an activation, with each value
sent before it is received. So it cannot deadlock, and a deadlock is some tool's fault.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from xopt.generate.logic import Dice, declared
from xopt.generate.procs import ProcBody
from xopt.ir.entities import Declaration, Entity, Port, Proc
from xopt.ir.package import Package
from xopt.ir.types import UNIT, Type, tuple_of


@dataclass(eq=False)
class _Channel:
    name: str
    type: Type
    sender: ProcBody | None
    receiver: ProcBody | None
    """None stands for the world outside."""
    kind: str = "streaming"
    initial: list[int] = field(default_factory=list)
    load: int = 0
    """The most values that it may have to hold."""


def random_proc(dice: Dice, size: int) -> Package:
    """Return one proc, whose requests the world outside answers."""
    return _Script(dice, 1, has_servers=False).write(size)


def random_ring(dice: Dice, size: int) -> Package:
    """Return a proc, and the servers that answer its requests."""
    return _Script(dice, 1, has_servers=True).write(size)


def random_network(dice: Dice, size: int) -> Package:
    """Return a few procs that pass values to each other, with or without rings."""
    return _Script(dice, dice.randint(2, 3), has_servers=dice.chance(0.3)).write(size)


class _Script:
    def __init__(self, dice: Dice, count: int, *, has_servers: bool) -> None:
        self.dice, self.has_servers = dice, has_servers
        self.peers = [ProcBody(dice, dice.name("peer") if i else "main") for i in range(count)]
        self.servers: list[ProcBody] = []
        self.channels: list[_Channel] = []
        self.is_timed = dice.chance(0.35)
        """Whether it may have polls and single-value channels."""
        self.is_one_way = count > 1 and not has_servers and dice.chance(0.5)
        """Whether values only go from earlier peers to later ones, so that there is no ring."""
        self._last_steps: list[Callable[[], object]] = []

    def write(self, size: int) -> Package:
        dice, peers = self.dice, self.peers
        self._input(peers[0], always=True)
        for before, after in pairwise(peers):
            self._message(before, after)
        steps: list[Callable[[ProcBody], object]] = [self._input, self._output, self._requests]
        steps += [ProcBody.compute, ProcBody.add_state, ProcBody.add_state, ProcBody.add_monitor]
        steps += [self._pass_on] * 3 * (len(peers) > 1) + [self._feedback] * (not self.is_one_way)
        script = dice.choices(steps, k=dice.randint(0, size // 2))
        if self.has_servers or dice.chance(0.4):
            script.insert(dice.randint(0, len(script)), self._requests)
        for step in script:
            step(dice.choice(peers))
        for last_step in self._last_steps:
            last_step()
        for body in peers:
            body.write_state()
            body.send(self._new(body, None).name, body.summary())
        return self._scoped() if dice.chance(0.8) else self._side_by_side()

    # Steps of the script

    def _input(self, body: ProcBody, *, always: bool = False) -> None:
        dice = self.dice
        if not always and self.is_timed and dice.chance(0.3):
            channel = self._new(None, body, kind="single_value")
            body.receive(channel.name, channel.type)
            return
        types = (dice.word, dice.word, tuple_of(dice.word, dice.word), *[UNIT] * (not always))
        channel = self._old(None, body) or self._new(None, body, dice.choice(types))
        polls = self.is_timed and dice.chance(0.1 if always else 0.6)
        predicate = None if always else body.maybe_flag(0.4)
        body.receive(channel.name, channel.type, predicate, blocking=not polls)

    def _output(self, body: ProcBody) -> None:
        kind = "single_value" if self.is_timed and self.dice.chance(0.2) else "streaming"
        channel = self._old(body, None) or self._new(body, None, kind=kind)
        body.send(channel.name, body.value(), body.maybe_flag(0.6))

    def _requests(self, body: ProcBody) -> None:
        """Send one or two requests, and then take their replies. Operators stand on both sides."""
        dice, pending = self.dice, []
        start, is_ordered = body.token(), dice.chance(0.6)
        for _ in range(dice.randint(1, 2)):
            request, reply = self._service(body)
            predicate = body.maybe_flag(0.35)
            request.load += 1
            reply.load += 1
            sent = body.send(request.name, body.shareable(body.word()), predicate, start)
            pending.append((reply, predicate, sent if is_ordered else start))
        replies = [body.receive(it.name, it.type, *order) for it, *order in pending]
        for word in dice.sample(replies, len(replies)):
            body.add(body.shareable(word))

    def _service(self, client: ProcBody) -> tuple[_Channel, _Channel]:
        """Return the channels to and from a server, which replies once to each request."""
        dice = self.dice
        if not self.has_servers:
            return self._new(client, None), self._new(None, client)
        known = [it for it in self.channels if it.sender is client and it.receiver in self.servers]
        if known and dice.chance(0.4):
            request = dice.choice(known)
            return request, next(it for it in self.channels if it.sender is request.receiver)
        self.servers.append(server := ProcBody(dice, dice.name("server")))
        request, reply = self._new(client, server), self._new(server, client)
        server.receive(request.name, request.type)
        for step in (server.add_state, server.compute, server.add_monitor):
            if dice.chance(0.25):
                step()
        server.write_state()
        server.send(reply.name, server.summary() + server.constant())
        return request, reply

    def _pass_on(self, body: ProcBody) -> None:
        pair = [body, self.dice.choice([it for it in self.peers if it is not body])]
        sender, receiver = sorted(pair, key=self.peers.index) if self.is_one_way else pair
        if not self.is_timed or self.dice.chance(0.4):
            self._message(sender, receiver)
            return
        polls = self.dice.chance(0.6)
        channel = self._new(sender, receiver, kind="streaming" if polls else "single_value")
        channel.load = 4  # a poll may miss, and then values wait
        sender.send(channel.name, sender.value(), sender.maybe_flag(0.5 * polls))
        receiver.receive(channel.name, channel.type, blocking=not polls)

    def _message(self, sender: ProcBody, receiver: ProcBody) -> None:
        """Pass a word. Its lowest bit may say whether another follows."""
        channel = self._new(sender, receiver)
        channel.load += 1
        sender.send(channel.name, word := sender.value())
        got = receiver.receive(channel.name, channel.type)
        if self.dice.chance(0.4):
            channel = channel if self.dice.chance(0.5) else self._new(sender, receiver)
            channel.load += 1
            sender.send(channel.name, sender.value(), word[0])
            receiver.receive(channel.name, channel.type, got[0])

    def _feedback(self, body: ProcBody) -> None:
        """Take a value that an earlier activation sent: the top's own, or another proc's."""
        sender = self.dice.choice([it for it in self.peers if it is not body] or [body])
        channel = self._new(sender, body)
        channel.initial = [body.constant().constant for _ in range(self.dice.randint(1, 2))]
        channel.load = len(channel.initial) + 1
        body.receive(channel.name, channel.type)
        self._last_steps.append(lambda: sender.send(channel.name, sender.value()))

    def _new(
        self,
        sender: ProcBody | None,
        receiver: ProcBody | None,
        type_: Type | None = None,
        kind: str = "streaming",
    ) -> _Channel:
        name = self.dice.name("c" if sender and receiver else "out" if sender else "in")
        self.channels.append(_Channel(name, type_ or self.dice.word, sender, receiver, kind))
        return self.channels[-1]

    def _old(self, sender: ProcBody | None, receiver: ProcBody | None) -> _Channel | None:
        ends = (sender, receiver, "streaming")
        known = [it for it in self.channels if (it.sender, it.receiver, it.kind) == ends]
        return self.dice.choice(known) if known and self.dice.chance(0.5) else None

    # The package

    def _declare(self, channel: _Channel) -> Declaration:
        dice = self.dice
        ops = "receive_only" if not channel.sender else "send_receive"
        ops = ops if channel.receiver else "send_only"
        options = [f"id={self.channels.index(channel)}", f"kind={channel.kind}", f"ops={ops}"]
        if channel.initial:
            options.insert(0, f"initial_values={{{', '.join(map(str, channel.initial))}}}")
        is_fifo = ops == "send_receive" and channel.kind == "streaming"
        if is_fifo and (channel.load > 2 or dice.chance(0.5)):
            options.append(f"fifo_depth={channel.load + dice.choice((0, 0, 1, 3))}")
            # In a ring, these could close a combinational loop.
            flags = ("bypass", "register_push_outputs") if self.is_one_way else ()
            for flag in (*flags, "register_pop_outputs"):
                options += [f"{flag}={dice.choice(('true', 'false'))}"] * dice.chance(0.5)
        return declared(f"chan {channel.name}({channel.type}, {', '.join(options)})")

    def _side_by_side(self) -> Package:
        procs: list[Entity] = [
            Proc(name=it.name, nodes=it.nodes(), state=it.elements, interface=None)
            for it in (*self.peers, *self.servers)
        ]
        return Package("fuzz", procs, procs[0], [self._declare(it) for it in self.channels])

    def _scoped(self) -> Package:
        """The first peer is the top. It declares the channels, and instantiates the others."""
        main, *others = (*self.peers, *self.servers)
        inner = [it for it in self.channels if it.sender and it.receiver]
        declarations = [self._declare(it) for it in inner]
        declarations += [_interface(it, end) for it in inner for end in ("send", "receive")]
        children = []
        for body in others:
            own = [it for it in self.channels if body in (it.sender, it.receiver)]
            if body in self.servers[1:] and self.dice.chance(0.3):
                body = self.servers[0]
            else:
                ends = [(it, "send" if it.sender is body else "receive") for it in own]
                children.append(_proc(body, ends, []))
            arguments = ", ".join([*(it.name for it in own), f"proc={body.name}"])
            declarations.append(declared(f"proc_instantiation {self.dice.name('u')}({arguments})"))
        ends = [(it, "send" if it.sender else "receive") for it in self.channels if it not in inner]
        top = _proc(main, ends, declarations)
        return Package("fuzz", [*children, top], top)


def _interface(channel: _Channel, end: str) -> Declaration:
    return declared(f"chan_interface {channel.name}(direction={end}, kind={channel.kind})")


def _proc(body: ProcBody, ends: list[tuple[_Channel, str]], inner: list[Declaration]) -> Proc:
    return Proc(
        name=body.name,
        nodes=body.nodes(),
        state=body.elements,
        interface=[Port(it.name, it.type, "out" if end == "send" else "in") for it, end in ends],
        declarations=[*(_interface(*it) for it in ends), *inner],
    )
