"""Turns an `if` or a `case` into one select, as a simulator runs it: the first match wins."""

from collections.abc import Sequence
from functools import cached_property, reduce

from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.verilog.logic import Logic
from xopt.verilog.signals import number

Label = Node | str
"""An expression, or a constant's bits, lowest first, in which `-` matches anything."""

_DENSITY = 4
"""A `case` on constants becomes a `sel` if at least one in this many of its arms is needed."""


class CaseDecoder:
    """The decisions of one switch, which all the values that it assigns share."""

    def __init__(self, logic: Logic, selector: Node, cases: Sequence[Sequence[Label]]) -> None:
        self.logic = logic
        self.selector = selector
        self.default = next((i for i, labels in enumerate(cases) if not labels), len(cases))
        self.cases = [[it for it in labels if self._can_match(it)] for labels in cases]
        del self.cases[self.default :]
        self._settled: dict[int, str] = {}
        self._table: dict[int, int] | None = None
        labels = [(label, i) for i, labels in enumerate(self.cases) for label in labels]
        plain = [(number(it), i) for it, i in labels if isinstance(it, str) and "-" not in it]
        if len(plain) == len(labels):
            self._table = dict(reversed(plain))

    def choose(self, arms: Sequence[Node]) -> Node:
        """`arms` has the value after each case, and then the value if none matches."""
        logic, default = self.logic, arms[self.default]
        if self._table is None:
            return self._first_of(list(zip(self.conditions, arms, strict=False)), default)
        table = {key: arms[case] for key, case in sorted(self._table.items())}
        least, most = logic.known(self.selector)
        if len(table) == 1 << (least ^ most).bit_count():  # every value has its label
            default = table[most]
        table = {key: arm for key, arm in table.items() if arm is not default}
        if len(table) > 1 and max(table) < _DENSITY * len(table):
            size = max(table) + 1
            size += size == mask(most.bit_length())  # a default for one value is a plain case
            return logic.select(
                self.selector, [table.get(i, default) for i in range(size)], default
            )
        if table and most == 1:
            return logic.select(self.selector, [table.get(i, default) for i in (0, 1)])
        matches: dict[Node, list[Node]] = {}
        for key, arm in table.items():
            label = logic.literal(key, self.selector.width)
            matches.setdefault(arm, []).append(logic.equal("eq", self.selector, label))
        return self._first_of([(self._any(it), arm) for arm, it in matches.items()], default)

    @cached_property
    def conditions(self) -> list[Node]:
        """Whether each case matches, given that none before it did."""
        return [self._any([self._matches(it) for it in labels]) for labels in self.cases]

    def _can_match(self, label: Label) -> bool:
        if isinstance(label, Node):
            return True
        least, most = self.logic.known(self.selector)
        return not (number(label, "xz") or number(label) & ~most or number(label, "0") & least)

    def _matches(self, label: Label) -> Node:
        """Once `??1` has failed, bit 0 is settled as 0, and so `?10` need only test bit 1."""
        logic, selector = self.logic, self.selector
        if isinstance(label, Node):
            return logic.equal("eq", *((label, selector) if selector.value else (selector, label)))
        tested = {i: bit for i, bit in enumerate(label) if bit != "-"}
        if any(self._settled.get(i, bit) != bit for i, bit in tested.items()):
            return logic.literal(0, 1)
        tested = {i: bit for i, bit in tested.items() if i not in self._settled}
        if not tested:
            return logic.literal(1, 1)
        if len(tested) == 1:
            self._settled |= {i: "10"[int(bit)] for i, bit in tested.items()}
        found = logic.concat([logic.slice(selector, i, 1) for i in tested])
        return logic.equal(
            "eq", found, logic.literal(number("".join(tested.values())), len(tested))
        )

    def _any(self, conditions: Sequence[Node]) -> Node:
        logic = self.logic
        return reduce(lambda x, y: logic.gate("or", x, y), conditions, logic.literal(0, 1))

    def _first_of(self, cases: Sequence[tuple[Node, Node]], default: Node) -> Node:
        live: list[tuple[Node, Node]] = []
        for condition, arm in cases:
            if condition.value == 1:
                default = arm
                break
            if condition.value is None:
                live.append((condition, arm))
        while live and live[-1][1] is default:
            live.pop()
        if len(live) < 2:
            return self.logic.mux(*live[0], default) if live else default
        conditions, arms = zip(*live, strict=True)
        return self.logic.make("priority_sel", self.logic.concat(conditions), *arms, default)
