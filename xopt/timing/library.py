"""What gates cost in a technology. `benchmarks/calibrate.py` fits every figure."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil
from pathlib import Path
from typing import NamedTuple

from xopt.analysis.families import FAMILIES, USUAL, Family
from xopt.errors import XoptError
from xopt.files import PathLike

MODELS = Path(__file__).with_name("models")
_USUAL = {"asic": "asap7", "fpga": USUAL}


class Price(NamedTuple):
    area: float
    delay: float
    """In picoseconds."""


class Caution(NamedTuple):
    """What the scheduler keeps spare of a period, so that nine designs in ten then meet it."""

    share: float
    ps: float

    def aim(self, period: int) -> int:
        return max(int(period * (1 - self.share) - self.ps), 1)

    def period_for(self, delay: int) -> int:
        return ceil((delay + self.ps) / (1 - self.share))


NO_CAUTION = Caution(0, 0)


@dataclass(frozen=True, eq=False)
class Library:
    """The price of each kind of gate, as synthesis will map it:

    `and`, `xor`, `mux`  a gate that drives one other; inverters are counted in
    `fork`               what a signal costs more once it has two readers
    `fanout`             area for each further reader, and delay for each doubling of them
    `buffer`             in a library of cells, the delay for each doubling past 8 loads
    `chain`              the delay of an AND that only extends a run, which synthesis rebalances
    `flop`               one bit of a register, and what registers take of each period

    An FPGA has more kinds, which `timing/fpga.py` lists.
    """

    name: str
    target: str
    unit: str
    """Of area."""
    prices: Mapping[str, Price]
    sizing: float
    """The share by which a gate on the critical path grows."""
    caution: Caution = NO_CAUTION

    @property
    def family(self) -> Family | None:
        return FAMILIES.get(self.name)

    @cached_property
    def delays(self) -> dict[str, float]:
        """The delay of each kind at a usual fan-out, for builders that do not know it yet."""
        usual = self.prices["fanout"].delay / 2 + self.prices["fork"].delay / 2
        return {kind: price.delay + usual for kind, price in self.prices.items()}


@cache
def named_library(name: str, target: str | None = None) -> Library:
    model = json.loads((MODELS / f"{name}.json").read_text())
    prices = {kind: Price(*price) for kind, price in model["prices"].items()}
    figures = model["unit"], prices, model["sizing"], Caution(*model.get("caution", NO_CAUTION))
    return Library(name, target or model["target"], *figures)


def library_for(target: str, model: str | None, liberty: PathLike | None) -> Library:
    """The model `unit` only counts ops for the scheduler, so it has the target's usual prices."""
    if liberty is None:
        return named_library(_USUAL[target] if model in (None, "unit") else model, target)
    if target != "asic":
        raise XoptError(f"--liberty is for an ASIC, and does not go with --target {target}")
    from xopt.timing.liberty import read_liberty  # loads the parser

    return read_liberty(liberty)
