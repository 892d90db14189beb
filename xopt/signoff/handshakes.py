"""What the control of a proc's stages owes to the IR, whatever its channels do.

An activation may take many cycles to get through a stage. The rules say that, seen from the
channels, it still does what the IR's activation does at once: each send and receive whose predicate
holds happens once, in order, and all that it sends is computed from what it receives.
"""

from collections.abc import Container, Mapping
from itertools import combinations
from typing import NamedTuple

from xopt.circuits.fifo import Stream
from xopt.circuits.netlist import OFF, ON, all_of, any_of, choose, unless, zero
from xopt.codegen.hints import ChannelHints
from xopt.ir import builder as b
from xopt.ir.network import IO
from xopt.ir.node import Node
from xopt.ir.types import TOKEN
from xopt.signoff.contracts import Contract, implies, same
from xopt.signoff.datapath import Datapath


class Terms(NamedTuple):
    """What the options change in the promise that is proved."""

    ordered: Container[str]
    """The channels on which a send holds back the sends that follow its token."""
    steady: Container[str]
    """The single-value inputs that the user holds still while an output waits."""


def prove_handshakes(
    datapath: Datapath, channels: Mapping[str, ChannelHints], terms: Terms
) -> None:
    contract, hints = Contract(datapath.running, datapath.subject), datapath.hints
    fires, spans = hints.fires, datapath.spans()
    holds = [ON, *(contract.ghost() for _ in fires[1:])]
    for at in range(1, len(fires)):
        contract.load(holds[at], fires[at - 1] | holds[at] & ~fires[at])
        room = ~holds[at] | fires[at]
        contract.require("no activation overwrites another", implies(fires[at - 1], room))
        contract.guesses.append(same(holds[at], hints.holds[at]))
    for first, last in sorted(spans):
        pairs = combinations(holds[first + 1 : last + 1], 2)
        contract.require("activations take turns", unless(any_of(*(x & y for x, y in pairs))))

    stages = []
    for at in range(len(fires)):
        last = max((end for start, end in spans if start == at), default=at)
        may_act = all_of(holds[at], unless(any_of(*holds[at + 1 : last + 1])))
        stage = _Stage(contract, datapath, channels, terms, at, may_act)
        stage.add_rules(is_oldest=all_of(holds[at], unless(any_of(*holds[at + 1 :]))))
        stages.append(stage)

    ends: dict[tuple[str, str], tuple[Stream, list[Node]]] = {}
    for stage in stages:
        for op, acts in stage.acts.items():
            ends.setdefault(_key(op), (stage.end(op), []))[1].append(acts)
    for (side, name), (end, actions) in ends.items():
        if side == "send":
            if not datapath.instance.channels[name].single_value:  # that is always ready
                contract.free.append(end.ready)
            contract.require(f"only its sends drive `{name}`", same(end.valid, any_of(*actions)))
            contract.require(f"an offer on `{name}` stays until taken", contract.offer_stays(end))
            continue
        contract.free += [end.valid, end.data]
        if datapath.instance.channels[name].single_value:
            contract.assumptions.append(implies(contract.previous(end.valid), end.valid))
        else:
            contract.assumptions.append(contract.offer_stays(end))
            taken = same(end.valid & end.ready, any_of(*actions))
            contract.require(f"only its receives take from `{name}`", taken)
    contract.prove()


def _key(op: Node) -> tuple[str, str]:
    return op.op, op.channel


class _Stage:
    def __init__(
        self,
        contract: Contract,
        datapath: Datapath,
        channels: Mapping[str, ChannelHints],
        terms: Terms,
        at: int,
        may_act: Node,
    ) -> None:
        self.contract, self.datapath, self.channels = contract, datapath, channels
        self.terms, self.may_act, self.fires = terms, may_act, datapath.hints.fires[at]
        self.stayed = contract.previous(may_act & ~self.fires)
        """If so, the stage's registers and the state that it reads are as in the cycle before."""
        nodes = [node for node in datapath.nodes if datapath.stage.get(node) == at]
        self.ops = [node for node in nodes if node.op in IO]
        self.needs, self.follows = _receives_needed(nodes), _sends_followed(nodes)
        self.done = {op: contract.ghost() for op in self.ops}
        """Whether the op's value moved in an earlier cycle of this activation."""
        self.happens: dict[Node, Node] = {}
        """Whether the op moves a value in this activation."""
        self.acts: dict[Node, Node] = {}
        """Whether a send offers its value now, or a receive takes one."""
        self.sent: dict[Node, Node] = {}
        """Whether a send to the outside is through."""
        self.right: dict[Node, Node] = {}
        """Whether the result of a receive is now one that the IR allows."""

    def end(self, op: Node) -> Stream:
        ends = self.channels[self.datapath.instance.channel(op).name]
        return ends.push if op.op == "send" else ends.pop

    def add_rules(self, is_oldest: Node) -> None:
        contract, fires = self.contract, self.fires
        contract.require("a stage fires only when it may", implies(fires, self.may_act))
        turns: dict[tuple[str, str], Node] = {}
        for op in self.ops:
            done, turn = self.done[op], turns.get(_key(op), ON)
            self._abstract(op)
            moves = self._add_send(op, turn) if op.op == "send" else self._add_receive(op, turn)
            contract.load(done, (done | moves) & ~fires)
            once = implies(fires, same(done | moves, self.happens[op]))
            contract.require(f"each {op.op} on `{op.channel}` happens once", once)
            turns[_key(op)] = all_of(turn, done | ~self.happens[op])
        fixed = {op: self._add_fixed(op) for op in self.right}
        fed = all_of(is_oldest, *(self.end(op).valid for op in self.right))
        contract.require(
            "it never idles while it has input", implies(fed, any_of(fires, *self.acts.values()))
        )
        self._add_exclusions()
        self._add_guesses(fixed)

    def _result(self, receive: Node) -> Node:
        return self.datapath.value(receive, receive)

    def _steady(self, receives: list[Node]) -> Node:
        return all_of(self.stayed, *(self.contract.unchanged(self._result(op)) for op in receives))

    def _abstract(self, op: Node) -> None:
        """Forget how predicate and data are computed, but for this: same inputs, same value."""
        for operand in (x for x in op.operands if x.width and x in self.datapath.stage):
            wire = self.datapath.value(operand, op)
            if operand.op != "receive":
                self.contract.free.append(wire)
            steady = self._steady(self.needs.get(operand, []))
            self.contract.assumptions.append(implies(steady, self.contract.unchanged(wire)))

    def _is_due(self, op: Node) -> Node:
        return all_of(self.may_act, *(self.right[x] for x in self.needs[op] if x is not op))

    def _add_send(self, op: Node, turn: Node) -> Node:
        end, offers = self.end(op), self.datapath.hints.asks[op]
        self.acts[op], self.happens[op] = offers, self.datapath.predicate(op)
        data = same(end.data, self.datapath.value(op.operands[1], op))
        due = all_of(self._is_due(op), turn, self.happens[op], ~self.done[op])
        self.contract.require(f"a send on `{op.channel}` waits its turn", implies(offers, due))
        self.contract.require(f"`{op.channel}` gets the IR's value", implies(offers, data))
        moves = offers & end.ready
        if self.datapath.instance.channel(op).name in self.terms.ordered:
            self.sent[op] = any_of(~self.happens[op], self.done[op], moves)
        earlier = (self.sent[send] for send in self.follows[op] if send in self.sent)
        self.contract.require("a send follows its token", implies(offers, *earlier))
        return moves

    def _add_receive(self, op: Node, turn: Node) -> Node:
        """A result is right if the channel gives it now, or gave it earlier in this activation."""
        contract, end, result, done = self.contract, self.end(op), self._result(op), self.done[op]
        predicate, blocking = self.datapath.predicate(op), op.blocking
        got = predicate & end.valid
        live = b.tuple_(
            zero(TOKEN), choose(got, end.data, zero(end.data.type)), *[got] * (not blocking)
        )
        if self.datapath.instance.channel(op).single_value:
            happens = takes = OFF
        else:
            happens = predicate if blocking else b.tuple_index(result, 2)
            takes = self.datapath.hints.asks[op] & end.valid
        given = implies(predicate, turn, end.valid if blocking else ON) & same(result, live) & ~done
        was_right = contract.ghost()
        kept = all_of(was_right, self._steady(self.needs[op]), done | ~happens)
        right = self.right[op] = all_of(self._is_due(op), given | kept)
        contract.load(was_right, right)
        self.acts[op], self.happens[op] = takes, happens
        name = op.channel
        contract.require(f"a receive gives what `{name}` holds", implies(self.fires, right))
        contract.require(
            f"a receive on `{name}` waits its turn", implies(takes, right, happens, ~done)
        )
        return takes

    def _add_fixed(self, receive: Node) -> Node:
        """Once anything that a channel has seen depends on a result, that result stays."""
        contract, fixed = self.contract, self.contract.ghost()
        used = any_of(*(self.acts[op] for op in self.ops if receive in self.needs[op]))
        contract.load(fixed, (fixed | used) & ~self.fires)
        if self.datapath.instance.channel(receive).name in self.terms.steady:
            contract.assumptions.append(implies(fixed, contract.unchanged(self.end(receive).data)))
        stays = implies(fixed, self.right[receive], self._steady([receive]))
        contract.require(f"what came from `{receive.channel}` does not change once used", stays)
        return fixed

    def _add_exclusions(self) -> None:
        """Ops need not wait for each other if only one of them can happen."""
        datapath = self.datapath
        for position, op in enumerate(self.ops):
            later = [other for other in self.ops[position + 1 :] if _key(other) == _key(op)]
            for others in (later, datapath.hints.exclusive.get(op)):
                if others and datapath.excludes(op, others):
                    both = datapath.predicate(op) & any_of(*map(datapath.predicate, others))
                    self.contract.assumptions.append(implies(self.may_act, ~both))

    def _add_guesses(self, fixed: Mapping[Node, Node]) -> None:
        """Once an op is under way, the receives before it have results that will stay."""
        guesses, latches = self.contract.guesses, self.datapath.hints.latches
        settled = [self.may_act]
        for op in self.ops:
            done, latch = self.done[op], latches.get(op)
            if op in self.right:
                stays = latch or (OFF if self.datapath.instance.is_sampling(op) else ON)
                settled.append(self.right[op] & implies(self.datapath.predicate(op), stays))
                guesses += [implies(fixed[op], fact) for fact in settled]
            if op in self.right or not latch:
                guesses.append(~done)
            if latch:
                guesses += [implies(latch, fact) for fact in settled]
                guesses.append(same(done, latch & self.happens[op]))
            if latch and op.op == "send":
                guesses.append(implies(latch, self.happens[op]))


def _receives_needed(nodes: list[Node]) -> dict[Node, list[Node]]:
    """Return the receives among a stage's nodes that each node needs, a receive itself included.

    An op also needs what the op before it on the same end of a channel needs.
    """
    needs: dict[Node, list[Node]] = {}
    latest: dict[tuple[str, str], Node] = {}
    for node in nodes:
        sources = [*node.operands]
        if node.op in IO:
            sources.append(latest.get(_key(node), node))
            latest[_key(node)] = node
        found = dict.fromkeys(receive for source in sources for receive in needs.get(source, ()))
        needs[node] = [*found, node] if node.op == "receive" else [*found]
    return needs


def _sends_followed(nodes: list[Node]) -> dict[Node, list[Node]]:
    """Return the sends among a stage's nodes that come before each node in a chain of tokens."""
    follows: dict[Node, list[Node]] = {}
    for node in nodes:
        tokens = (x for x in node.operands if x in follows and x.type.has_token)
        chain = dict.fromkeys(op for token in tokens for op in (*follows[token], token))
        follows[node] = [op for op in chain if op.op == "send"]
    return follows
