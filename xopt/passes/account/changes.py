"""Which operators of the input were merged, narrowed or replaced, judged by the result."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from xopt.ir.entities import Origin
from xopt.ir.node import Node
from xopt.rewriting.ancestry import Ancestry, Cause, kind_of, size_of


@dataclass(frozen=True, eq=False)
class OperatorChange:
    """The operators `after` do the work of those `before`."""

    before: list[Node]
    after: list[Node]
    causes: list[Cause]

    @property
    def kind(self) -> str | None:
        old, new = (Counter(map(kind_of, side)) for side in (self.before, self.after))
        if new < old:
            return "merged"
        if new != old:
            return "replaced"
        is_smaller = prod(_widest(self.after)) < prod(_widest(self.before))
        return "narrowed" if is_smaller and len(old) == 1 else None

    @property
    def saving(self) -> int:
        """Roughly, in full adders. It only puts the largest changes first."""
        return sum(map(_weight, self.before)) - sum(map(_weight, self.after))

    def __str__(self) -> str:
        before, after = _counted(self.before), _counted(self.after)
        if self.kind == "narrowed":
            return f"narrowed {before} from {_bits(self.before)} bits to {_bits(self.after)}"
        if self.kind == "replaced":
            return f"replaced {before} by {after}"
        is_one_kind = len({*map(kind_of, self.before)}) == 1
        return f"merged {before} into {len(self.after) if is_one_kind else after}"


def _widest(operators: Sequence[Node]) -> tuple[int, ...]:
    return max(map(size_of, operators), key=prod)


def _bits(operators: Sequence[Node]) -> str:
    return "up to " * (len({*map(size_of, operators)}) > 1) + "x".join(map(str, _widest(operators)))


def _weight(operator: Node) -> int:
    size = prod(size_of(operator))
    return size * size if kind_of(operator) == "divider" else size


def _counted(operators: Sequence[Node]) -> str:
    counts = Counter(map(kind_of, operators))
    *others, last = (f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items())
    return f"{', '.join(others)} and {last}" if others else last


def find_changes(ancestry: Ancestry, origins: Mapping[Node, Origin]) -> list[OperatorChange]:
    """Return the largest first. What befell each iteration of a loop is one change."""
    alike: dict[Hashable, OperatorChange] = {}
    for change in (it for it in _families(ancestry) if it.kind):
        key = change.kind, frozenset(origins.get(it) or it for it in change.before)
        total = alike.setdefault(key, OperatorChange([], [], []))
        total.before.extend(change.before)
        total.after.extend(change.after)
        total.causes.extend(change.causes)
    return sorted((it for it in alike.values() if it.kind), key=lambda it: -it.saving)


def _families(ancestry: Ancestry) -> Iterable[OperatorChange]:
    """Group the operators of both sides by descent. A rewrite that was undone leads nowhere."""
    before, after = (
        {node.serial: node for design in side.values() for node in design.nodes if kind_of(node)}
        for side in (ancestry.first, ancestry.last)
    )
    parents = defaultdict(list)
    for parent, heirs in ancestry.heirs.items():
        for heir in heirs:
            parents[heir].append(parent)
    useful = _reached([it for it in after if it in ancestry.heirs], parents)
    links = {it: [*parents[it], *filter(useful.__contains__, ancestry.heirs[it])] for it in useful}
    placed: set[int] = set()
    for serial in (it for it in before if it in useful and it not in placed):
        family = sorted(_reached([serial], links), key=abs)
        placed.update(family)
        yield OperatorChange(
            [before[it] for it in family if it in before],
            [after[it] for it in family if it in after],
            [ancestry.causes[it] for it in family if it in ancestry.causes],
        )


def _reached(starts: Sequence[int], links: Mapping[int, Sequence[int]]) -> set[int]:
    pending, found = list(starts), set(starts)
    while pending:
        fresh = set(links.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
