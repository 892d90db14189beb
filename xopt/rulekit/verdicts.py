"""What verifying a rule found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import indent
from typing import Any, Literal, NamedTuple

from xopt.rulekit.conditions import Condition

Status = Literal["proved", "refuted", "unknown", "never fires", "error"]


class Case(NamedTuple):
    """One instance of a rule, which the solver was asked about for all values of its variables."""

    text: str
    width: int | None
    """None for a rule on tensors."""
    arity: int | None
    status: str


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. It is true only when the rule fired and each instance is proved."""

    name: str
    status: Status
    cases: tuple[Case, ...] = ()
    detail: str = ""
    """The smallest counterexample as a table, or what else went wrong."""
    conditions: tuple[Condition, ...] = ()
    """For a wrong rule: any one of these makes it right, and none implies another."""

    @staticmethod
    def of(name: str, cases: Sequence[Case]) -> "Verification":
        """Sum up cases of which none is refuted."""
        if undecided := [it.text for it in cases if it.status != "proved"]:
            return Verification(name, "unknown", tuple(cases), f"first undecided: {undecided[0]}")
        return Verification(name, "proved" if cases else "never fires", tuple(cases))

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        lists = {key: [it._asdict() for it in vars(self)[key]] for key in ("cases", "conditions")}
        return vars(self) | lists

    def __str__(self) -> str:
        wrong = self._widths("refuted")
        headline = {
            "proved": f"proved {self._coverage('proved')}",
            "unknown": f"UNDECIDED {self._coverage('unknown')}; proved {self._coverage('proved')}",
            "refuted": "WRONG" + f" at widths {_ranges(wrong)}" * bool(wrong),
        }.get(self.status, self.status.upper())
        lines = [self.detail] * bool(self.detail)
        if self.conditions:
            lines.append("it holds if" + " any of these does:" * (len(self.conditions) > 1))
            lines += [f"  {it}" for it in self.conditions]
        return "\n".join([f"{self.name}: {headline}", *(indent(it, "  ") for it in lines)])

    def _widths(self, status: str) -> set[int]:
        cases = (case for case in self.cases if case.status == status)
        return {case.width for case in cases if case.width is not None}

    def _coverage(self, status: str) -> str:
        cases = [it for it in self.cases if it.status == status]
        widths = self._widths(status)
        arities = {case.arity for case in cases if case.arity is not None}
        text = f"in {len(cases)} instance{'s' * (len(cases) != 1)}"
        for word, numbers in (("widths", widths), ("arities", arities)):
            text += f", {word} {_ranges(numbers)}" * bool(numbers)
        return text + " of small shapes" * (bool(cases) and not widths)


def _ranges(numbers: Iterable[int]) -> str:
    """Write 1, 2, 3 and 8 as `1-3 8`."""
    groups = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return " ".join(f"{run[0]}" + f"-{run[-1]}" * (len(run) > 1) for run in runs)
