"""One proc as a pipeline whose stages stall.

A stage *fires* when all of its sends and receives are through and the next stage has room. Only
then does it take its inputs, write state and pass its values on. Whatever happens sooner is
remembered, so that nothing is sent twice and no offer changes while it waits.
"""

from xopt.circuits.fifo import Stream
from xopt.circuits.netlist import OFF, ON, all_of, any_of, choose, unless, zero
from xopt.codegen.channels import Channels
from xopt.codegen.datapath import Datapath
from xopt.codegen.hints import ProcHints
from xopt.codegen.plan import Plan
from xopt.ir import builder as b
from xopt.ir.entities import predicate_of
from xopt.ir.network import Channel, Instance
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS
from xopt.ir.types import TOKEN


class ProcPipeline:
    def __init__(self, instance: Instance, plan: Plan, channels: Channels, prefix: str) -> None:
        self.instance, self.plan, self.channels, self.prefix = instance, plan, channels, prefix
        self.net = net = channels.net
        count = plan.schedule.stages
        self.fires = [net.wire(f"{prefix}p{at}_fires") for at in range(count)]
        self.holds = [ON, *(net.wire(f"{prefix}p{at}_valid") for at in range(count - 1))]
        """Whether each stage has an activation in it."""
        self.datapath = Datapath(
            net, plan.proc, plan.schedule.stage, self.fires, channels.options, prefix
        )
        self.results: dict[Node, Node] = {}
        """The wire for what each receive gives."""
        self.offers: dict[Channel, list[tuple[Node, Node]]] = {}
        """When each send on a channel is valid, and its data."""
        self.takes: dict[Channel, list[Node]] = {}
        """When each receive on a channel is ready."""
        self.hints = ProcHints(
            plan.proc,
            plan.schedule.stage,
            self.fires,
            self.holds,
            {},
            self.datapath.copies,
            {},
            {},
            plan.exclusive,
        )

    def build(self) -> None:
        net, holds, fires = self.net, self.holds, self.fires
        self._add_logic()
        for at, until in enumerate(self.plan.busy_until):
            may_start = all_of(holds[at], unless(any_of(*holds[at + 1 : until + 1])))
            room = any_of(unless(holds[at + 1]), fires[at + 1]) if fires[at + 1 :] else ON
            net.drive(fires[at], all_of(_Stage(self, at, may_start).through(), room))
            net.stages[net.drivers[fires[at]]] = at
            if at:
                net.load(holds[at], any_of(fires[at - 1], all_of(holds[at], ~fires[at])))
                net.stages[holds[at]] = at - 1
        for channel, takes in self.takes.items():
            net.drive(self.channels.end(channel, "receive").ready, any_of(*takes))
        for channel, offers in self.offers.items():
            end, data = self.channels.end(channel, "send"), offers[0][1]
            for offer, value in offers[1:]:
                data = choose(offer, value, data)
            net.drive(end.valid, any_of(*(offer for offer, _ in offers)))
            net.drive(end.data, data)
        self.datapath.close()

    def predicate(self, op: Node) -> Node:
        predicate = predicate_of(op)
        return self.datapath.read(predicate, op) if predicate else ON

    def _add_logic(self) -> None:
        net, datapath, proc, stage = (
            self.net,
            self.datapath,
            self.plan.proc,
            self.plan.schedule.stage,
        )
        state = {it.name: net.wire(self.prefix + it.name, it.initial.type) for it in proc.state}
        self.hints.state.update(state)
        writes: dict[str, list[Node]] = {name: [] for name in state}
        for node in proc.nodes:
            value = zero(node.type)
            if node.op == "state_read":
                value = state[node.name]
            elif node.op == "receive":
                name = f"{self.prefix}{node.channel}_received"
                value = self.results[node] = net.wire(name, node.type)
            elif node.op == "next_value":
                writes[node.name].append(node)
            elif node.op in EFFECTS:
                net.add_effect(datapath.copy(node), self.fires[stage[node]])
            elif node.width:
                value = datapath.copy(node)
            datapath.define(node, value)
        for element in proc.state:
            data, enable = state[element.name], OFF
            for write in writes[element.name]:
                value, predicate = datapath.read(write.operands[0], write), self.predicate(write)
                data = value if enable is OFF else choose(predicate, value, data)
                enable = any_of(enable, all_of(predicate, self.fires[stage[write]]))
                net.stages[state[element.name]] = stage[write]
            net.load(state[element.name], data, enable, element.initial.bits)


class _Stage:
    """The handshakes of one stage. A receive only looks at its channel until the stage fires."""

    def __init__(self, pipeline: ProcPipeline, at: int, may_start: Node) -> None:
        self.pipeline, self.net, self.instance = pipeline, pipeline.net, pipeline.instance
        self.at, self.ops, self.fires = at, pipeline.plan.ops[at], pipeline.fires[at]
        self.is_last = at + 1 == len(pipeline.fires)
        self.may_start, self.after = may_start, pipeline.plan.after
        self.passed: dict[Node, Node] = {}
        """Whether each send so far is through, and each receive has its data."""
        self.free: dict[tuple[str, str], Node] = {}
        """Whether the ops so far on an end of a channel were through before this cycle."""
        self.commits: dict[Node, Node] = {}
        """Whether each op so far that cannot be taken back is under way."""

    def through(self) -> Node:
        """Add each op in turn, and return whether all of them are through."""
        sampling = []
        for op in self.ops:
            if op.op == "send":
                self._add_send(op)
            elif op in self.pipeline.plan.queued and not self.instance.channel(op).single_value:
                self._add_early_receive(op)
            else:
                present = all_of(self._free(op), self._end(op).valid if op.blocking else ON)
                self.passed[op] = any_of(unless(self.pipeline.predicate(op)), present)
                if self.instance.is_sampling(op):
                    sampling.append((op, len(self.commits)))
                else:
                    self._give(op, self._arrival(op, self._end(op).valid), self.fires)
        for op, count in sampling:
            later = [it for it in [*self.commits][count:] if self.after[op] <= self.after[it]]
            used = any_of(*map(self.commits.__getitem__, later))
            self._add_sample(op, all_of(self.passed[op], used))
        return all_of(self.may_start, *self.passed.values())

    def _is_due(self, op: Node) -> Node:
        """Return whether all that the op waits for has passed."""

        def holds_back(other: Node) -> bool:
            # Valid must not depend on its own ready, or on one that may depend on it in turn.
            channel = self.instance.channel(other)
            is_own = op.op == "send" and channel is self.instance.channel(op)
            return other.op == "receive" or (
                self.pipeline.channels.is_prompt(channel) and not is_own
            )

        earlier = [self.passed[it] for it in self.passed if it in self.after[op] and holds_back(it)]
        return all_of(self.may_start, *earlier, self._free(op))

    def _end(self, op: Node) -> Stream:
        return self.pipeline.channels.end(self.instance.channel(op), op.op)

    def _free(self, op: Node) -> Node:
        return self.free.get((op.op, op.channel), ON)

    def _wire(self, op: Node, role: str, like: Node = ON) -> Node:
        wire = self.net.wire(f"{self.pipeline.prefix}{op.channel}_{role}", like.type)
        self.net.stages[wire] = self.at
        return wire

    def _attempt(self, op: Node, answer: Node) -> tuple[Node, Node, Node]:
        """Return when an op asks for its handshake, when it is through, and when it was already."""
        pipeline, predicate = self.pipeline, self.pipeline.predicate(op)
        is_final = self.is_last and op is self.ops[-1] and op not in pipeline.plan.overtaking
        fires_at_once = (is_final and not self.commits) or op in pipeline.plan.exclusive
        done = OFF if fires_at_once else self._wire(op, "done")
        asks = all_of(self._is_due(op), predicate, unless(done))
        over = any_of(done, all_of(asks, answer))
        if not fires_at_once:
            self.net.name(over, f"{pipeline.prefix}{op.channel}_through")
            self.net.load(done, all_of(over, ~self.fires))
            pipeline.hints.latches[op] = done
        if op in pipeline.plan.queued:
            self.free[op.op, op.channel] = all_of(self._free(op), any_of(unless(predicate), done))
        self.commits[op] = asks
        return asks, any_of(unless(predicate), over), done

    def _add_send(self, op: Node) -> None:
        pipeline = self.pipeline
        if pipeline.channels.is_wire(self.instance.channel(op)) and self._is_only(op):
            asks, self.passed[op] = all_of(self.fires, pipeline.predicate(op)), ON
        else:
            asks, self.passed[op], _ = self._attempt(op, self._end(op).ready)
        data = self.pipeline.datapath.read(op.operands[1], op)
        self.pipeline.offers.setdefault(self.instance.channel(op), []).append((asks, data))
        self.pipeline.hints.asks[op] = asks

    def _is_only(self, op: Node) -> bool:
        """Whether the op shares no activation of this stage with another on its end."""
        queued = self.pipeline.plan.queued
        return not any(it.op == op.op and it.channel == op.channel for it in queued)

    def _add_early_receive(self, op: Node) -> None:
        """Take the value and keep it, so that the next receive can see the one behind it."""
        valid = self._end(op).valid
        asks, self.passed[op], done = self._attempt(op, valid if op.blocking else ON)
        self._give(op, self._held(op, self._arrival(op, valid), done), asks)

    def _add_sample(self, op: Node, used: Node) -> None:
        """Add a receive whose result depends on the cycle. Once `used`, it must not change."""
        frozen, valid = OFF, self._end(op).valid
        channel, options = self.instance.channel(op), self.pipeline.channels.options
        # With no clock, it is for the user to hold a single-value input still.
        if used.value != 0 and not (channel.single_value and options.generator == "combinational"):
            frozen = self.pipeline.hints.latches[op] = self._wire(op, "frozen")
            self.net.load(frozen, all_of(any_of(frozen, used), ~self.fires))
        if channel.single_value:
            self._give(op, self._held(op, self._arrival(op, valid), frozen), OFF)
        else:  # a value that was there stays until it is taken, so one bit is all there is to hold
            seen = self._held(op, valid, frozen)
            self._give(op, self._arrival(op, seen), all_of(self.fires, seen))

    def _arrival(self, op: Node, valid: Node) -> Node:
        """Return what a receive gives in this cycle. Data that is not received is zero."""
        got, data = (
            all_of(self.pipeline.predicate(op), ON if op.blocking else valid),
            self._end(op).data,
        )
        return b.tuple_(zero(TOKEN), choose(got, data, zero(data.type)), *[got] * (not op.blocking))

    def _held(self, op: Node, live: Node, frozen: Node) -> Node:
        held = self.net.load(self._wire(op, "held", live), live, unless(frozen), reset=False)
        return choose(frozen, held, live)

    def _give(self, op: Node, result: Node, takes: Node) -> None:
        pipeline, channel, predicate = (
            self.pipeline,
            self.instance.channel(op),
            self.pipeline.predicate(op),
        )
        self.net.drive(pipeline.results[op], result)
        if not channel.single_value:
            pipeline.hints.asks[op] = all_of(takes, predicate)
            pipeline.takes.setdefault(channel, []).append(pipeline.hints.asks[op])
        if self.instance.is_sampling(op):
            key = (
                "sample",
                self.instance.name,
                channel.name,
                f"{[*pipeline.results].index(op):09}",
            )
            self.net.probes[key] = b.tuple_(result, all_of(self.fires, predicate))
