"""Picks, for each select, the lift that saves the most area, and records why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.analysis.ledger import Ledger
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.passes.lift.groups import find_groups
from xopt.passes.lift.steps import Lift, plan_lifts
from xopt.passes.query import Query
from xopt.proof.kernel import Kernel, Step

_DEPTH = 5
"""How many operators deep to look. Lifting a slice may pay only for the adder under it."""


class Decision(NamedTuple):
    """What became of one select."""

    select: Node
    blocked: Sequence[Lift]
    chain: Sequence[Lift] = ()
    """The best lift found, followed by lifts of the selects that it makes."""
    growth: float = 0.0
    applied: bool = False


def lift_selects(kernel: Kernel, ledger: Ledger, known: Query) -> list[Decision]:
    """Submit the lifts that pay to the kernel."""
    search = _Search(kernel, ledger, known)
    return [search.decide(node) for node in ledger.nodes if node.op in SELECTS]


def _steps(chain: Sequence[Lift]) -> list[Step]:
    return [lift.step for lift in chain if lift.step]


class _Search:
    def __init__(self, kernel: Kernel, ledger: Ledger, known: Query) -> None:
        self.kernel = kernel
        self.sketch = kernel.sketch()
        self.ledger = ledger
        self.known = known

    def decide(self, select: Node) -> Decision:
        lifts = list(self._lifts(select)) if self.ledger.uses[select] else []
        blocked = [lift for lift in lifts if not lift.step]
        options = []
        for chain in (it for lift in lifts if lift.step for it in self._deepen(lift)):
            new = self.sketch.preview(_steps(chain))
            if new is not select:
                options.append((self.ledger.growth(select, new), chain, new))
        if not options:
            return Decision(select, blocked)
        growth, chain, new = min(options, key=lambda option: option[0])
        applied = growth < 0 and self.kernel.submit(_steps(chain))
        if applied:
            self.ledger.replace(select, new)
        return Decision(select, blocked, chain, growth, applied)

    def _lifts(self, select: Node) -> Iterator[Lift]:
        for group in find_groups(select, self.known.prover, lambda it: self.ledger.uses[it] <= 1):
            yield from plan_lifts(select, group, self.known)

    def _deepen(self, first: Lift) -> Iterator[list[Lift]]:
        """Yield the lift alone, then with each further level of operators that all arms share."""
        chain, level = [first], [first]
        for _ in range(_DEPTH):
            yield chain
            inner = [it for lift in level for it in lift.inner if it.op in SELECTS]
            level = [lift for it in inner if (lift := self._whole_lift(it))]
            if not level:
                break
            chain = chain + level

    def _whole_lift(self, select: Node) -> Lift | None:
        for group in find_groups(select, self.known.prover, lambda _: True):
            if len(group) == len(select.operands) - 1:
                return next((it for it in plan_lifts(select, group, self.known) if it.step), None)
        return None
