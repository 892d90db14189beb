"""Picks, for each select, the lift that pays best, and records why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.ir.node import Node
from xopt.ir.ops import SELECTS, WIRING
from xopt.passes.costed.lift.groups import Group, find_groups
from xopt.passes.costed.lift.steps import Lift, plan_lifts
from xopt.passes.search import Search
from xopt.passes.shapes import operands_of
from xopt.rewriting.forms import wiring_under

_BREADTH = 4
_DEPTH = 5
"""How many operators deep to look. Lifting a slice may pay only for the adder under it."""


class Decision(NamedTuple):
    """What became of one select."""

    select: Node
    blocked: Sequence[Lift]
    chain: Sequence[Lift] = ()
    """The best lift found, followed by lifts of the selects that it makes."""
    pays: bool = False
    applied: bool = False


def lift_selects(search: Search) -> list[Decision]:
    """Arms of a mux that apply the same operator share one."""
    lifter = _Lifter(search)
    return [lifter.decide(node) for node in search.priced.walk() if node.op in SELECTS]


class _Lifter:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.priced = search.priced
        self.known = search.known

    def decide(self, select: Node) -> Decision:
        lifts = list(self._lifts(select))
        blocked = [lift for lift in lifts if not lift.step]
        safe = [lift for lift in lifts if lift.step]
        chains = [chain for lift in safe if self._frees(lift) for chain in self._deepen(lift)]
        options = [[lift.step for lift in chain if lift.step] for chain in chains]
        if choice := self.search.take_best(options):
            chain = next(c for c, it in zip(chains, options, strict=True) if it is choice.option)
            return Decision(select, blocked, chain, choice.pays, choice.taken)
        return Decision(select, blocked, safe[:1])

    def _frees(self, lift: Lift) -> bool:
        """Whether some arm has no other user, without which a lift can only add logic."""
        counts = Counter(arm.node for arm in lift.group)
        return any(self.priced.uses[node] <= count for node, count in counts.items())

    def _lifts(self, select: Node) -> Iterator[Lift]:
        for group in find_groups(select, self.known, lambda it: self.priced.uses[it] <= 1):
            if self._reaches_logic(group):
                yield from plan_lifts(select, group, self.known)

    def _reaches_logic(self, group: Group) -> bool:
        """Wiring is worth lifting only on the way to an operator that several arms have."""
        if group[0].view.op not in WIRING:
            return True
        under = operands_of(wiring_under(arm.node for arm in group))
        ops = Counter(
            it.op for it in under if it.op not in WIRING and self.priced.model.cost(it)[0]
        )
        return max(ops.values(), default=0) > 1

    def _deepen(self, first: Lift) -> Iterator[list[Lift]]:
        """Yield the lift alone, then with each further level of operators that all arms share."""
        chain, level = [first], [first]
        for _ in range(_DEPTH):
            yield chain
            dying = (lift for lift in level if self._frees(lift) and len(lift.inner) <= _BREADTH)
            inner = [it for lift in dying for it in lift.inner if it.op in SELECTS]
            level = [lift for it in inner if (lift := self._whole_lift(it))]
            if not level:
                break
            chain = chain + level

    def _whole_lift(self, select: Node) -> Lift | None:
        for group in find_groups(select, self.known, lambda _: True):
            if len(group) == len(select.operands) - 1:
                return next((it for it in plan_lifts(select, group, self.known) if it.step), None)
        return None
