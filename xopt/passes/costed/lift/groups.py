"""Finds the arms of a select that apply the same operator."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import OPS, PURE
from xopt.passes.query import Query
from xopt.proof.solver import QUICK
from xopt.rewriting.forms import is_bits
from xopt.rewriting.prover import Claim

_LIFTABLE = PURE - {"literal", "gate", "umulp", "smulp", "after_all"}
_ASSOCIATIVE = ("and", "or", "xor")


class Arm(NamedTuple):
    position: int
    node: Node
    view: Node
    """A new node that equals the arm, with its operands lined up with those of its group."""


Group = list[Arm]


def varying(group: Group) -> list[int]:
    """Return the positions of the operands in which the arms differ."""
    columns = zip(*[arm.view.operands for arm in group], strict=True)
    return [i for i, column in enumerate(columns) if len(set(column)) > 1]


def find_groups(select: Node, known: Query, dies: Callable[[Node], bool]) -> Iterator[Group]:
    """Yield the groups worth trying. `dies` says whether an arm has no other user."""
    arms = select.operands[1:]
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for position, arm in enumerate(arms):
        ordered = any(it.type.has_token for it in (arm, *arm.operands))
        if arm.op in _LIFTABLE and arm.operands and not ordered:
            kinds.setdefault(_kind(arm), []).append(position)
    for positions in kinds.values():
        for subset in _subsets(arms, positions, dies):
            group = _align([(i, arms[i]) for i in subset])
            if len({arms[i] for i in subset}) > 1 and varying(group):
                yield group
            if extra := _bare_operands(arms, group, known):
                yield sorted(group + extra, key=lambda arm: arm.position)


def _kind(arm: Node) -> tuple[Any, ...]:
    types = [] if arm.op in _ASSOCIATIVE else [operand.type for operand in arm.operands]
    if OPS[arm.op].commutative:
        types.sort(key=lambda type_: type_.width)
    return arm.op, arm.attrs, *types


def _subsets(
    arms: Sequence[Node], positions: list[int], dies: Callable[[Node], bool]
) -> list[tuple[int, ...]]:
    """Return all the positions, and those left without each kind of arm that may spoil a lift."""
    dying = [i for i in positions if dies(arms[i])]
    variable = [i for i in dying if all(it.op != "literal" for it in arms[i].operands)]
    counts = Counter(it for i in dying for it in dict.fromkeys(arms[i].operands))
    sharing = [[i for i in dying if x in arms[i].operands] for x, _ in counts.most_common(2)]
    return list(dict.fromkeys(tuple(it) for it in (positions, dying, variable, *sharing) if it))


def _align(members: Sequence[tuple[int, Node]]) -> Group:
    """Order the operands of commutative ops so that shared ones stand in the same place."""
    op = members[0][1].op
    counts = Counter(it for _, node in members for it in set(node.operands))
    group = []
    for position, node in members:
        operands = list(node.operands)
        if OPS[op].commutative:
            operands.sort(key=lambda it: (-it.width, -counts[it], it.op == "literal"))
        if op in _ASSOCIATIVE and any(len(it.operands) != 2 for _, it in members):
            shared = sorted(
                (x for x in counts if counts[x] == len(members)), key=lambda x: x.serial
            )
            shared = shared or operands[:1]
            own = [it for it in operands if it not in shared]
            operands = [*shared, Node(op, own) if own else shared[0] if op != "xor" else node & 0]
        group.append(Arm(position, node, node.copy(tuple(operands))))
    return group


def _bare_operands(arms: Sequence[Node], group: Group, known: Query) -> Group:
    """Return the arms that are themselves the shared operand, as that operand with an identity."""
    view, differing = group[0].view, varying(group)
    taken = {arm.position for arm in group}
    extra = []
    for position, arm in enumerate(arms):
        if position in taken or arm not in view.operands:
            continue
        at = view.operands.index(arm)
        others = differing or [i for i in range(len(view.operands)) if i != at]
        if at in others or len(others) != 1 or not is_bits(view.operands[others[0]]):
            continue
        for constant in (0, 1, -1):
            operands = list(view.operands)
            operands[others[0]] = b.flat_literal(constant, operands[others[0]].type)
            padded = view.copy(tuple(operands))
            if known.proves(Claim(arm, padded), budget=QUICK):
                extra.append(Arm(position, arm, padded))
                break
    return extra
