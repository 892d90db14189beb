"""What all instances of a proc share: its schedule, and which of its ops wait for which."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from xopt.codegen.channels import Channels
from xopt.codegen.pipelining import pipeline
from xopt.codegen.scheduling.overtaking import overtakings, queued
from xopt.codegen.scheduling.schedule import Schedule
from xopt.ir.entities import Proc
from xopt.ir.network import Instance
from xopt.ir.node import Node
from xopt.ir.order import IO, waits


class Plan(NamedTuple):
    proc: Proc
    """With its operators built, and its slow ops split."""
    schedule: Schedule
    ops: Sequence[Sequence[Node]]
    """The sends and receives of each stage, in order."""
    busy_until: Sequence[int]
    """For each stage, the last one that must be empty before it may start: the activation there
    has yet to write state, or to use a channel, that this stage needs."""
    queued: set[Node]
    """The ops that must be through before their stage fires, to make way on their channel."""
    after: Mapping[Node, set[Node]]
    """For each send and receive, those of its own stage that it waits for."""
    overtaking: set[Node]
    """The ops that may be through while another one of their stage still waits."""

    def timing(self, instance: Instance) -> object:
        """Return all that decides, beside the values, in which cycle each handshake happens."""
        position = {op: i for ops in self.ops for i, op in enumerate(ops)}
        return self.busy_until, [
            [
                (
                    op.op,
                    instance.channel(op).name,
                    op in self.queued,
                    {*map(position.get, self.after[op])},
                )
                for op in ops
            ]
            for ops in self.ops
        ]


def plan(instances: Sequence[Instance], channels: Channels, target: str) -> Plan:
    """Plan the proc that these are the instances of."""
    # Without a register to note that it is through, a send cannot go ahead of a receive.
    has_no_clock = channels.options.generator == "combinational"
    in_line = has_no_clock or instances[0].in_line
    ahead = [] if has_no_clock else overtakings(instances, channels)
    problem, schedule = pipeline(instances[0].proc, channels.options, target, ahead)
    proc, stage = cast(Proc, problem.entity), schedule.stage
    ops: list[list[Node]] = [[] for _ in range(schedule.stages)]
    after: dict[Node, set[Node]] = {}
    transfers = [node for node in proc.nodes if node.op in IO]
    position = {op: i for i, op in enumerate(transfers)}
    for op, mask in zip(transfers, waits(transfers), strict=True):
        after[op] = {
            it
            for it in ops[stage[op]]
            if mask >> position[it] & 1 or (in_line and it.op == "receive")
        }
        ops[stage[op]].append(op)
    busy_until = list(range(schedule.stages))
    for start, end in problem.loops:
        busy_until[stage[start]] = max(busy_until[stage[start]], stage[end])
    overtaking = {op for op, other, _ in problem.order if stage[op] == stage[other]}
    early = {op for op in overtaking if op.op == "receive"}.union(*map(queued, ops))
    return Plan(proc, schedule, ops, busy_until, early, after, overtaking)
