"""What all instances of a proc share: its schedule, and which of its ops wait for which."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from xopt.codegen.channels import Channels
from xopt.codegen.lists import parse_io_constraints, parse_rams
from xopt.codegen.options import CodegenOptions
from xopt.codegen.pipelining import pipeline
from xopt.codegen.scheduling.overtaking import excludes_all, overtakings, queued
from xopt.codegen.scheduling.schedule import Schedule
from xopt.codegen.scheduling.ties import Tie, constrained, replies_come_later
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
    exclusive: Mapping[Node, Sequence[Node]]
    """Without a clock: the sends that no op can keep waiting, and the ops that they exclude."""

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
    options = channels.options
    has_no_clock = options.generator == "combinational"
    ahead = [] if has_no_clock or options.like_xls else overtakings(instances, channels)
    problem, schedule = pipeline(
        instances[0].proc, options, target, *_order(instances, ahead, options)
    )
    proc, stage = cast(Proc, problem.entity), schedule.stage
    transfers = [node for node in proc.nodes if node.op in IO]
    ops: list[list[Node]] = [[] for _ in range(schedule.stages)]
    after: dict[Node, set[Node]] = {}
    position = {op: i for i, op in enumerate(transfers)}
    in_line = has_no_clock or instances[0].in_line
    for op, mask in zip(transfers, waits(transfers), strict=True):
        after[op] = {
            it
            for it in ops[stage[op]]
            if mask >> position[it] & 1 or (in_line and it.op == "receive")
        }
        ops[stage[op]].append(op)
    for together in ops if options.like_xls else ():
        _receive_first(together, after)
    wires = {op for op in transfers if any(channels.is_wire(it.channel(op)) for it in instances)}
    exclusive = _exclusive([op for op in ops[0] if op not in wires], after) if has_no_clock else {}
    busy_until = list(range(schedule.stages))
    for start, end in problem.loops:
        busy_until[stage[start]] = max(busy_until[stage[start]], stage[end])
    overtaking = {transfers[i] for i, j in ahead if stage[transfers[i]] == stage[transfers[j]]}
    early = {op for op in overtaking if op.op == "receive"}.union(*map(queued, ops))
    return Plan(proc, schedule, ops, busy_until, early, after, overtaking, exclusive)


def _order(
    instances: Sequence[Instance], ahead: Sequence[tuple[int, int]], options: CodegenOptions
) -> tuple[list[tuple[int, int]], list[Tie]]:
    """Return the pairs of `ahead` that the schedule must keep, and the distances asked for.

    What the user asks for comes first, and a RAM that only this proc speaks to needs no help.
    """
    rams = (it for ram in parse_rams(options.ram_configurations) for it in ram.constraints)
    of_rams = constrained(instances, rams, local_names=False)
    asked = constrained(instances, parse_io_constraints(options.io_constraints))
    free, pinned = ({op for tie in ties for op in tie[:2]} for ties in (of_rams, asked))
    kept = [pair for pair in ahead if free.isdisjoint(pair) and not pinned.issuperset(pair)]
    if options.like_xls and options.generator != "combinational":
        asked += replies_come_later([op for op in instances[0].proc.nodes if op.op in IO])
    return kept, of_rams + asked


def _receive_first(ops: list[Node], after: dict[Node, set[Node]]) -> None:
    """In XLS, a send waits for all receives of its stage, and for none of its sends."""
    ops.sort(key=lambda op: any(it.op == "send" for it in (op, *after[op])))
    for i, op in enumerate(ops):
        if op.op == "send":
            after[op] = {it for it in ops[:i] if it.op == "receive"}


def _exclusive(ops: Sequence[Node], after: dict[Node, set[Node]]) -> dict[Node, list[Node]]:
    found = {}
    for send in (op for op in ops if op.op == "send"):
        receives = {op for op in after[send] if op.op == "receive"}
        others = [op for op in ops if op is not send and op not in receives]
        if not others or excludes_all(send, others):
            found[send], after[send] = others, receives
    return found
