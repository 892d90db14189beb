"""One proc as a pipeline whose stages stall.

A stage *fires* when all of its sends and receives are through and the next stage has room. Only
then does it take its inputs, write state and pass its values on. Whatever happens sooner is
remembered, so that nothing is sent twice and no offer changes while it waits.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, cast

from xopt.analysis.transfer import Analysis
from xopt.codegen.datapath import Datapath
from xopt.codegen.options import CodegenOptions
from xopt.codegen.pipelining import pipeline
from xopt.codegen.scheduling.schedule import Schedule
from xopt.ir import builder as b
from xopt.ir.fifo import Stream
from xopt.ir.netlist import OFF, ON, Netlist, all_of, any_of, choose, unless, zero
from xopt.ir.network import IO, Channel, Instance
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS
from xopt.ir.package import Proc, predicate_of
from xopt.ir.types import TOKEN
from xopt.proof.prover import Claim, Prover
from xopt.proof.solver import QUICK


class Plan(NamedTuple):
    """What all instances of a proc share."""

    proc: Proc
    """With its slow ops split."""
    schedule: Schedule
    loops: Sequence[tuple[Node, Node]]
    queued: set[Node]
    """The sends and receives that a later one on the same channel may have to wait for."""
    after: Mapping[Node, set[Node]]
    """For each node, the sends of its own stage that its tokens order before it."""


def plan(proc: Proc, options: CodegenOptions, model: str) -> Plan:
    problem, result = pipeline(proc, options, model)
    proc, stage = cast(Proc, problem.entity), result.stage
    after: dict[Node, set[Node]] = {}
    for node in problem.nodes:
        tokens = [
            it for it in problem.operands[node] if stage[it] == stage[node] and it.type.has_token
        ]
        after[node] = {send for it in tokens for send in (*after[it], it) if send.op == "send"}
    ends: dict[tuple[str, str, int], list[Node]] = {}
    for op in (node for node in proc.nodes if node.op in IO):
        ends.setdefault((op.op, op.attrs[1], stage[op]), []).append(op)
    prover, queued = Prover((), Analysis()), set[Node]()
    for one, other in (pair for ops in ends.values() for pair in combinations(ops, 2)):
        both = (predicate_of(one) or ON) & (predicate_of(other) or ON)
        if one not in queued and not prover.prove(Claim(both, OFF), budget=QUICK):
            queued.add(one)
    return Plan(proc, result, problem.loops, queued, after)


class ProcPipeline:
    """`ends` has the streams on which the proc sends and receives. `prompt` says of a channel
    whether its ready is known before the receiver has seen any other offer."""

    def __init__(
        self,
        net: Netlist,
        instance: Instance,
        plan: Plan,
        ends: Callable[[Channel, str], Stream],
        prompt: Callable[[Channel], bool],
        options: CodegenOptions,
        prefix: str,
    ) -> None:
        self.net, self.instance, self.plan, self.ends, self.prompt = (
            net,
            instance,
            plan,
            ends,
            prompt,
        )
        self.prefix = prefix
        self.stage = stage = plan.schedule.stage
        count = plan.schedule.stages
        self.fires = [net.wire(f"{prefix}p{at}_fires") for at in range(count)]
        self.holds = [ON, *(net.wire(f"{prefix}p{at}_valid") for at in range(count - 1))]
        self.datapath = Datapath(net, instance.proc, stage, self.fires, options, prefix)
        self.results: dict[Node, Node] = {}
        """The wire for what each receive gives."""
        self.offers: dict[tuple[Channel, str], list[tuple[Node, Node]]] = {}
        """For each end of a channel, when each op asserts valid or ready, and with what data."""
        self._add_logic()
        ops: list[list[Node]] = [[] for _ in range(count)]
        for op in (node for node in instance.proc.nodes if node.op in IO):
            ops[stage[op]].append(op)
        for at in range(count):
            self._add_control(at, ops[at])
        for (channel, side), offers in self.offers.items():
            self._drive(ends(channel, side), side, offers)

    def _predicate(self, op: Node) -> Node:
        predicate = predicate_of(op)
        return self.datapath.read(predicate, op) if predicate else ON

    def _add_logic(self) -> None:
        net, datapath, proc = self.net, self.datapath, self.instance.proc
        state = {it.name: net.wire(self.prefix + it.name, it.initial.type) for it in proc.state}
        writes: dict[str, list[Node]] = {name: [] for name in state}
        for node in proc.nodes:
            value = zero(node.type)
            if node.op == "state_read":
                value = state[node.attrs[0]]
            elif node.op == "receive":
                name = f"{self.prefix}{node.attrs[1]}_received"
                value = self.results[node] = net.wire(name, node.type)
            elif node.op == "next_value":
                writes[node.attrs[0]].append(node)
            elif node.op in EFFECTS:
                net.add_effect(datapath.copy(node), self.fires[self.stage[node]])
            elif node.width:
                value = datapath.copy(node)
            datapath.define(node, value)
        for element in proc.state:
            data, enable = state[element.name], OFF
            for write in writes[element.name]:
                value, predicate = datapath.read(write.operands[0], write), self._predicate(write)
                data = value if enable is OFF else choose(predicate, value, data)
                enable = any_of(enable, all_of(predicate, self.fires[self.stage[write]]))
            net.load(state[element.name], data, enable, element.initial.bits)

    def _add_control(self, at: int, ops: Sequence[Node]) -> None:
        net, fires, is_last = self.net, self.fires[at], at + 1 == len(self.fires)
        # An activation waits here until the one before it has handed back what both need.
        until = max(
            (self.stage[end] for it, end in self.plan.loops if self.stage[it] == at), default=at
        )
        reached = all_of(self.holds[at], unless(any_of(*self.holds[at + 1 : until + 1])))
        accepted: dict[Node, Node] = {}
        clear: dict[tuple[str, str], Node] = {}
        commits: list[Node] = []
        sampled: list[tuple[Node, int]] = []
        for op in ops:
            channel, predicate = self.instance.channel(op), self._predicate(op)
            end, name = self.ends(channel, op.op), f"{self.prefix}{op.attrs[1]}"
            offers = self.offers.setdefault((channel, op.op), [])
            free = clear.get((op.op, op.attrs[1]), ON)
            earlier = (it for it in accepted if it in self.plan.after[op])
            waits = [accepted[it] for it in earlier if self.prompt(self.instance.channel(it))]
            queued = op in self.plan.queued and not (channel.single_value and op.op == "receive")
            if op.op == "send" or queued:
                alone = is_last and op is ops[-1] and not commits
                done = OFF if alone else net.wire(f"{name}_done")
                offer = all_of(reached, free, *waits, predicate, unless(done))
                polls = op.op == "receive" and not op.attrs[2]
                moves = all_of(offer, end.ready if op.op == "send" else ON if polls else end.valid)
                if not alone:
                    net.load(done, all_of(any_of(done, moves), unless(fires)))
                through = any_of(unless(predicate), done, moves)
                if queued:
                    clear[op.op, op.attrs[1]] = all_of(free, any_of(unless(predicate), done))
                commits.append(offer)
            if op.op == "send":
                accepted[op] = through
                offers.append((offer, self.datapath.read(op.operands[1], op)))
            elif queued:
                self._give(op, self._held(f"{name}_held", self._arrival(op, end), done))
                offers.append((offer, OFF))
                reached = all_of(reached, through)
            else:
                if self.instance.is_sampling(op):
                    sampled.append((op, len(commits)))
                else:
                    self._give(op, self._arrival(op, end))
                    offers.append((all_of(fires, predicate), OFF))
                present = all_of(free, end.valid if op.attrs[2] else ON)
                reached = all_of(reached, any_of(unless(predicate), present))
        for op, later in sampled:
            self._sample(op, any_of(*commits[later:]))
        room = ON if is_last else any_of(unless(self.holds[at + 1]), self.fires[at + 1])
        net.drive(fires, all_of(reached, *accepted.values(), room))
        if at:
            net.load(self.holds[at], any_of(self.fires[at - 1], all_of(self.holds[at], ~fires)))

    def _arrival(self, op: Node, end: Stream) -> Node:
        """Return what a receive would give in this cycle. Data that is not received is zero."""
        got = all_of(self._predicate(op), ON if op.attrs[2] else end.valid)
        parts = [zero(TOKEN), choose(got, end.data, zero(end.data.type))]
        return b.tuple_(*parts, *[got] * (not op.attrs[2]))

    def _held(self, name: str, live: Node, frozen: Node) -> Node:
        held = self.net.load(self.net.wire(name, live.type), live, unless(frozen), reset=False)
        return choose(frozen, held, live)

    def _sample(self, op: Node, used: Node) -> None:
        """Add a receive whose result depends on the cycle. Once `used`, it must not change."""
        net, channel, fires = self.net, self.instance.channel(op), self.fires[self.stage[op]]
        end, name = self.ends(channel, "receive"), f"{self.prefix}{op.attrs[1]}"
        frozen = OFF
        if used.value != 0:
            frozen = net.wire(f"{name}_frozen")
            net.load(frozen, all_of(any_of(frozen, used), ~fires))
        if channel.single_value:
            self._give(op, self._held(f"{name}_held", self._arrival(op, end), frozen))
            return
        # A value that was there stays there until it is taken, so one bit is all there is to hold.
        seen = self._held(f"{name}_seen", end.valid, frozen)
        self._give(op, self._arrival(op, end._replace(valid=seen)))
        self.offers[channel, "receive"].append((all_of(fires, self._predicate(op), seen), OFF))

    def _give(self, op: Node, result: Node) -> None:
        self.net.drive(self.results[op], result)
        if self.instance.is_sampling(op):
            order = f"{self.instance.proc.nodes.index(op):09}"
            taken = all_of(self.fires[self.stage[op]], self._predicate(op))
            key = ("sample", self.instance.name, self.instance.channel(op).name, order)
            self.net.probes[key] = b.tuple_(result, taken)

    def _drive(self, end: Stream, side: str, offers: Sequence[tuple[Node, Node]]) -> None:
        if not offers:
            return
        self.net.drive(
            end.valid if side == "send" else end.ready, any_of(*(it for it, _ in offers))
        )
        if side == "send":
            data = offers[0][1]
            for offer, value in offers[1:]:
                data = choose(offer, value, data)
            self.net.drive(end.data, data)
