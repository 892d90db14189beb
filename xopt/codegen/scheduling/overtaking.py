"""The sends and receives that must be able to go ahead of each other, or a ring could deadlock.

An activation leaves a stage only when all of the stage's ops are through. So if a request is in a
later stage than the receive of its reply, it is never sent. The rule that prevents this: an op
that could go ahead of another in a single stage is never put in a later stage than that one.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from xopt.analysis.transfer import Analysis
from xopt.circuits.netlist import OFF, ON, any_of
from xopt.codegen.channels import Channels
from xopt.ir.entities import predicate_of
from xopt.ir.network import Channel, Instance
from xopt.ir.node import Node
from xopt.ir.order import IO, waits
from xopt.ir.tokens import trace_tokens
from xopt.proof.solver import QUICK
from xopt.rewriting.prover import Claim, Prover

_MOST_QUESTIONS = 16
"""For how many other ops Z3 is asked, one by one, whether an op excludes them."""


def overtakings(instances: Sequence[Instance], channels: Channels) -> list[tuple[int, int]]:
    """Return pairs of an op, and one that may keep the proc waiting until the first is through.

    Both are positions among the sends and receives of the proc that the instances share.
    """
    ops = [node for node in instances[0].proc.nodes if node.op in IO]
    # Any other receive takes its value only at the end of the activation, so it frees no one.
    receives = queued([op for op in ops if op.op == "receive"])
    movers = [i for i, op in enumerate(ops) if op.op == "send" or op in receives]
    blockers: dict[int, set[int]] = {i: set() for i in movers}
    for instance in instances:
        for mover, blocker in _hazards(instance, ops, movers, channels):
            blockers[mover].add(blocker)
    prover, pairs = Prover((), Analysis()), []
    for i, found in blockers.items():
        others = {j: _happens(ops[j]) for j in sorted(found)}
        if others and not _exclude(prover, _happens(ops[i]), any_of(*others.values())):
            pairs += [
                (i, j)
                for j, other in others.items()
                if len(others) > _MOST_QUESTIONS or not _exclude(prover, _happens(ops[i]), other)
            ]
    return pairs


def queued(ops: Sequence[Node]) -> list[Node]:
    """Return the ops that are not proved to exclude all later ones on their channel."""
    prover, found = Prover((), Analysis()), []
    later: dict[tuple[str, str], Node] = {}
    for op in reversed(ops):
        end, happens = (op.op, op.channel), _happens(op)
        if end in later and not _exclude(prover, happens, later[end]):
            found.append(op)
        later[end] = happens | later[end] if end in later else happens
    return found


def excludes_all(op: Node, others: Sequence[Node]) -> bool:
    return _exclude(Prover((), Analysis()), _happens(op), any_of(*map(_happens, others)))


def _happens(op: Node) -> Node:
    return predicate_of(op) or ON


def _exclude(prover: Prover, one: Node, other: Node) -> bool:
    both_always = one is ON and other is ON
    return not both_always and bool(prover.prove(Claim(one & other, OFF), budget=QUICK))


def _hazards(
    instance: Instance, ops: Sequence[Node], movers: Sequence[int], channels: Channels
) -> Iterator[tuple[int, int]]:
    """Yield the pairs of `overtakings` for one instance, whatever their predicates."""
    waited, tokens = waits(ops), trace_tokens(instance.proc)
    neighbours = cache(lambda channel, side: _neighbours(instance, channel, side))

    def are_joined(*pair: Node) -> bool:
        one, other = (neighbours(instance.channel(op), op.op) for op in pair)
        return not one.isdisjoint(other)

    for j, blocker in enumerate(ops):
        channel = instance.channel(blocker)
        if not _can_block(blocker, channel):
            continue
        sends = sum(it.op == "send" and instance.channel(it) is channel for it in ops)
        for i in movers:
            mover = ops[i]
            if (mover.op, instance.channel(mover)) == (blocker.op, channel):
                continue  # they keep their order
            if mover.op == "receive" and instance.channel(mover).single_value:
                continue  # it takes nothing
            if instance.in_line and blocker.op == "receive" and j < i:
                continue  # it waits for that in a single stage too
            if not waited[i] >> j & 1:
                # The outside takes the values of one activation without waiting for the next.
                has_room = blocker.op == "send" and channels.depth(channel) >= sends
                is_hazard = not has_room or are_joined(mover, blocker)
            else:
                # Within a stage, a send that is not prompt is offered along with those after it.
                is_delayed = tokens[mover.operands[0]][0].get(blocker, 0) > 0
                is_together = blocker.op == "send" and not channels.is_prompt(channel)
                is_hazard = is_together and not is_delayed and are_joined(mover, blocker)
            if is_hazard:
                yield i, j


def _can_block(op: Node, channel: Channel) -> bool:
    if op.op == "receive":
        always_there = channel.single_value and (channel.direction or channel.initial)
        return op.blocking and not always_there
    has_no_ready = channel.direction and channel.options.get("flow_control") == "valid_data"
    return not (channel.single_value or has_no_ready)


def _neighbours(instance: Instance, channel: Channel, side: str) -> set[Instance]:
    """Return the procs at the channel's other end, and all joined to them, but not through ours."""
    found = set(channel.users[IO[side == "send"]])
    pending = [it for it in found if it is not instance]
    while pending:
        proc = pending.pop()
        for users in (it.users["send"] + it.users["receive"] for it in proc.channels.values()):
            if proc in users:
                new = {*users} - found - {instance}
                found |= new
                pending += new
    return found
