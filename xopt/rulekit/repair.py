"""Finds the weakest conditions under which a wrong rule is right."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from random import Random

from xopt.errors import XoptError
from xopt.passes.engine import Rule
from xopt.rulekit.conditions import Condition, both, restricted, vocabulary
from xopt.rulekit.instances import Instance

_MOST_PAIRS = 1000
_ROWS = 48


def weakest_conditions(
    rule: Rule, instances: Sequence[Instance], confirm: Callable[[Rule], bool]
) -> list[Condition]:
    """Return the condition that rules out least, and any other that comes close in another way.

    Simulating these instances ranks the conditions. Whether one is enough is for `confirm` to say.
    """
    samples = [_Sample(it) for it in instances if it.width]
    singles = dict(_admitted(rule, vocabulary(rule), samples))
    wrong = _joined(it.wrong for it in samples)
    helpful = [it for it, rows in singles.items() if wrong & ~rows or not wrong]
    pairs = ((both(x, y), singles[x] & singles[y]) for x, y in combinations(helpful, 2))
    for candidates in (singles.items(), islice(pairs, _MOST_PAIRS)):
        enough = [(it, rows) for it, rows in candidates if rows and not rows & wrong]
        kept: dict[Condition, int] = {}
        for condition, rows in sorted(enough, key=lambda it: -it[1].bit_count())[:12]:
            rivals = (
                rows & ~it and 3 * rows.bit_count() > 2 * it.bit_count() for it in kept.values()
            )
            if all(rivals) and confirm(restricted(rule, condition)):
                kept[condition] = rows
        if kept:
            return list(kept)
    return []


class _Sample:
    """An instance on random rows. A set of rows is a number with a bit for each."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        picture, random = instance.picture(), Random(0)
        self.rows = [
            {it: random.getrandbits(it.width) for it in picture.variables} for _ in range(_ROWS)
        ]
        self.wrong = _as_set(picture.refuting(self.rows))

    def admitted(self, rule: Rule) -> int:
        """Return the rows on which the rule would fire."""
        if step := self.instance.trial.step(rule):
            return _as_set(self.instance._replace(step=step).picture().admitted(self.rows))
        return 0


def _as_set(positions: Iterable[int]) -> int:
    return sum(1 << it for it in positions)


def _joined(sets: Iterable[int]) -> int:
    return sum(rows << _ROWS * i for i, rows in enumerate(sets))


def _admitted(
    rule: Rule, conditions: Iterable[Condition], samples: Sequence[_Sample]
) -> Iterator[tuple[Condition, int]]:
    for condition in conditions:
        with suppress(XoptError):  # it does not apply to operands of some of these types
            changed = restricted(rule, condition)
            yield condition, _joined(it.admitted(changed) for it in samples)
