"""What all instances of a proc share: its schedule, and which of its ops wait for which."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from xopt.analysis.transfer import Analysis
from xopt.codegen.options import CodegenOptions
from xopt.codegen.pipelining import pipeline
from xopt.codegen.scheduling.schedule import Schedule
from xopt.ir.netlist import OFF, ON
from xopt.ir.network import IO, Instance
from xopt.ir.node import Node
from xopt.ir.package import Proc, predicate_of
from xopt.proof.prover import Claim, Prover
from xopt.proof.solver import QUICK


class Plan(NamedTuple):
    proc: Proc
    """With its slow ops split."""
    schedule: Schedule
    ops: Sequence[Sequence[Node]]
    """The sends and receives of each stage, in order."""
    busy_until: Sequence[int]
    """For each stage, the last one that must be empty before it may start: the activation there
    has yet to write state, or to use a channel, that this stage needs."""
    queued: set[Node]
    """The ops that a later one of their stage, on the same channel, may have to wait for."""
    after: Mapping[Node, set[Node]]
    """For each node, the sends of its own stage that its tokens order before it."""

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


def plan(proc: Proc, options: CodegenOptions, model: str) -> Plan:
    problem, schedule = pipeline(proc, options, model)
    proc, stage = cast(Proc, problem.entity), schedule.stage
    ops: list[list[Node]] = [[] for _ in range(schedule.stages)]
    for op in (node for node in proc.nodes if node.op in IO):
        ops[stage[op]].append(op)
    busy_until = list(range(schedule.stages))
    for start, end in problem.loops:
        busy_until[stage[start]] = max(busy_until[stage[start]], stage[end])
    after: dict[Node, set[Node]] = {}
    for node in problem.nodes:
        tokens = [
            it for it in problem.operands[node] if stage[it] == stage[node] and it.type.has_token
        ]
        after[node] = {send for it in tokens for send in (*after[it], it) if send.op == "send"}
    return Plan(proc, schedule, ops, busy_until, {op for it in ops for op in _queued(it)}, after)


def _queued(ops: Sequence[Node]) -> list[Node]:
    """Return the ops that are not proved to exclude all later ones on their channel."""
    prover, queued = Prover((), Analysis()), []
    later: dict[tuple[str, str], Node] = {}
    for op in reversed(ops):
        end, happens = (op.op, op.attrs[1]), predicate_of(op) or ON
        if end in later and not prover.prove(Claim(happens & later[end], OFF), budget=QUICK):
            queued.append(op)
        later[end] = happens | later[end] if end in later else happens
    return queued
