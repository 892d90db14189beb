"""What came of the proof of a design's Verilog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

InputSequence = Mapping[str, Sequence[int]]
"""The value of each input port in each cycle, from the initial state."""
_CYCLES_SHOWN = 32


@dataclass(frozen=True)
class Signoff:
    """The result of `prove_verilog`. It is true only when the Verilog is proved."""

    status: Literal["proved", "refuted", "undecided", "skipped"]
    detail: str
    """What exactly was proved, what differs, or why there is no answer."""
    counterexample: InputSequence = field(default_factory=dict)
    """For a refutation. The summary shows only its last cycles."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def heading(self) -> str:
        decided = {"proved": "Verilog proved", "refuted": "Verilog REFUTED"}
        return decided.get(self.status, f"Verilog NOT proved ({self.status})")

    def summary(self) -> str:
        inputs = [
            f"  {port}: {'..., ' * (len(values) > _CYCLES_SHOWN)}"
            + ", ".join(map(hex, values[-_CYCLES_SHOWN:]))
            for port, values in self.counterexample.items()
        ]
        return "\n".join([f"{self.heading}: {self.detail}", *inputs])


class NotProvedError(Exception):
    """Ends the proof at the first link that fails."""

    def __init__(self, verdict: Signoff) -> None:
        super().__init__(verdict.detail)
        self.verdict = verdict


def undecided(detail: str) -> NotProvedError:
    return NotProvedError(Signoff("undecided", detail))


def refuted(detail: str, counterexample: InputSequence | None = None) -> NotProvedError:
    return NotProvedError(Signoff("refuted", detail, counterexample or {}))
