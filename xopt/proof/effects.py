"""What equal values do not guarantee: each op happens once, in order, and waits for no more."""

from collections import Counter
from collections.abc import Hashable, Sequence

from xopt.ir import builder as b
from xopt.ir.entities import Entity, Function, Proc, predicate_of
from xopt.ir.node import Node, postorder, transform
from xopt.ir.order import IO, waits
from xopt.ir.storage import READS, WRITES, roots_of
from xopt.proof.congruence import Congruence, Use
from xopt.proof.forms import outputs_of, with_copies
from xopt.proof.obligation import TRUE
from xopt.proof.verdict import require

PREDICATED = (*IO, "next_value")
STATE_OPS = READS + WRITES
"""State carries a value to the next activation, so within one nothing waits for these."""
_PASS_TOKEN = (*IO, "assert", "trace", "min_delay")


def numbered(entity: Entity) -> Entity:
    """Number the ops on each channel, since two receives that look alike give different values."""
    counts: Counter[Hashable] = Counter()

    def number(node: Node) -> Node:
        if node.op not in IO:
            return node
        predicated, channel, *rest = node.attrs
        use = Use.of(channel, counts[_target(node)])
        counts[_target(node)] += 1
        if isinstance(channel, Use) and channel.turn == use.turn:
            return node
        return Node(node.op, node.operands, (predicated, use, *rest), node.type)

    if not isinstance(entity, Proc):
        return entity
    return with_copies(entity, transform(outputs_of(entity), number))


def never_fires(op: Node, known: Congruence) -> bool:
    if op.op == "assert":
        return known.equal(op.operands[1], TRUE)
    bit = op.operands[1] if op.op == "trace" else op.op in PREDICATED and predicate_of(op)
    return bool(bit and (known.equal(bit, b.literal(0, 1)) or known.equal(~bit, TRUE)))


def idle_result(op: Node) -> Node:
    """Return what an op gives when it does not fire."""
    if op.op == "next_value":
        return b.flat_literal(0, op.type)
    zeros = [b.flat_literal(0, it) for it in op.type.elements[1:]]
    return b.tuple_(op.operands[0], *zeros) if op.op == "receive" else op.operands[0]


def enable_of(op: Node) -> Node | None:
    """Return the predicate of a send, receive or `next_value`, or a register's load enable."""
    if op.op == "register_write":
        return op.operands[1] if op.has_enable else None
    return predicate_of(op) if op.op in PREDICATED else None


def without_enable(op: Node) -> Node:
    operands, attrs = list(op.operands), list(op.attrs)
    del operands[1 if op.op == "register_write" else -1]
    attrs[op.op not in IO] = False
    return Node(op.op, operands, tuple(attrs), op.type)


def earlier_tokens(node: Node) -> Sequence[Node]:
    """Return the nodes that a token certainly comes straight after."""
    if node.op == "after_all":
        return node.operands
    of_receive = node.op == "tuple_index" and node.operands[0].op == "receive" and not node.index
    return node.operands[:1] if of_receive or node.op in _PASS_TOKEN else ()


def implies(kept: Sequence[Node], join: Node) -> bool:
    """Whether waiting for some of an `after_all`'s tokens is waiting for all of them."""
    before = postorder(kept, children=earlier_tokens)
    return join.op == "after_all" and set(kept) <= set(join.operands) <= set(before)


def describe(op: Node) -> str:
    names = {"instantiation_input": 2, "instantiation_output": 2, "invoke": 0}.get(op.op, 1)
    words = op.attrs[1:2] if op.op in IO else op.attrs[:names]
    name = ".".join(it for it in words if isinstance(it, str))
    return f"the {op.op} `{name}`" if name else f"the {op.op}"


def _target(op: Node) -> Hashable:
    """Ops with one target act on the same channel, cell or port."""
    return op.op, op.name


def check_effects(before: Entity, after: Entity, known: Congruence) -> None:
    old, new = (it.effects if isinstance(it, Function) else roots_of(it) for it in (before, after))
    partner = _pair_up(old, new, known)
    if isinstance(before, Function):  # all its inputs are there at once, so nothing waits
        return
    targets = [{_target(it) for it in ops if it.op in IO + WRITES} for ops in (old, new)]
    require(targets[1] <= targets[0], "it uses another channel or cell")
    channels = [{_target(it) for it in ops if it.op in IO} for ops in (old, new)]
    require(channels[0] == channels[1], "a channel is left without its op")
    latest: dict[Hashable, int] = {}
    for j, i in sorted(partner.items()):
        if new[j].op in IO + WRITES:
            # Hardware may wait for the receives above an op, so all I/O keeps one order.
            line = IO if new[j].op in IO else _target(new[j])
            require(latest.get(line, -1) < i, f"{describe(new[j])} is out of order")
            latest[line] = i
    waited, waiting = waits(old), waits(new)
    bound = {j: i for j, i in partner.items() if new[j].op not in STATE_OPS}
    for j, i in bound.items():
        for other in _ones(waiting[j]):
            if other in bound and not waited[i] >> bound[other] & 1:
                require(False, f"{describe(new[j])} comes to wait for {describe(new[other])}")


def _pair_up(old: Sequence[Node], new: Sequence[Node], known: Congruence) -> dict[int, int]:
    """Return, for each new op that can fire, the old op that does the same. Both are positions."""

    def action(op: Node) -> Hashable:
        enable = enable_of(op)
        return known.signature(without_enable(op) if enable and known.equal(enable, TRUE) else op)

    unpaired: dict[Hashable, list[int]] = {}
    for i, op in reversed(list(enumerate(old))):
        if not never_fires(op, known):
            unpaired.setdefault(action(op), []).append(i)
    partner = {}
    for j, op in enumerate(new):
        if not never_fires(op, known):
            alike = unpaired.get(action(op), [])
            require(alike, f"{describe(op)} is new, repeated, or not proved to be the same")
            partner[j] = alike.pop()
    for i in (i for left in unpaired.values() for i in left):
        require(False, f"{describe(old[i])} is lost")
    return partner


def _ones(mask: int) -> list[int]:
    return [i for i, digit in enumerate(reversed(f"{mask:b}")) if digit == "1"] if mask else []
