"""The costed passes, and the order in which they run."""

from collections.abc import Callable
from typing import NamedTuple

from xopt.passes.borrow import merge_borrows
from xopt.passes.demand import narrow_to_demand
from xopt.passes.engine import Rule
from xopt.passes.lift.search import Decision, lift_selects
from xopt.passes.parity import rebuild_parities
from xopt.passes.rules import NARROWING, SUM_NARROWING
from xopt.passes.search import Search
from xopt.passes.selects import decode_priorities, hoist_operators, merge_selects, split_selects
from xopt.passes.share import share_operators
from xopt.passes.specialize import specialize
from xopt.passes.sums.search import rebuild_sums, reuse_sums
from xopt.passes.sweep import sweep
from xopt.passes.tables import tabulate
from xopt.passes.trades import trade
from xopt.passes.trees import balance_gates, pair_extrema

COSTED: dict[str, Callable[[Search], list[Decision] | None]] = {
    "extrema": pair_extrema,
    "parity": rebuild_parities,
    "narrow": narrow_to_demand,
    "sweep": sweep,
    "specialize": specialize,
    "tables": tabulate,
    "decode": decode_priorities,
    "trade": trade,
    "hoist": hoist_operators,
    "borrow": merge_borrows,
    "lift": lift_selects,
    "reuse": reuse_sums,
    "sums": rebuild_sums,
    "share": share_operators,
    "merge": merge_selects,
    "split": split_selects,
    "balance": balance_gates,
}

ACROSS_TRIPS = ("sums",)
"""All that runs on a large unrolled design, once the bodies of its loops have had every pass."""
ENABLING = ("extrema", "narrow", "decode")
"""Passes whose gain shows only after later ones."""


class Phase(NamedTuple):
    passes: tuple[str, ...]
    resting: list[Rule]
    """The canonical rules that do not run."""
    least_rounds: int = 1


PHASES = (
    # Before narrowing, the trips of a loop still look alike.
    Phase(("extrema",), NARROWING + SUM_NARROWING, least_rounds=8),
    Phase(
        (
            "narrow",
            "parity",
            "sweep",
            "decode",
            "trade",
            "hoist",
            "share",
            "borrow",
            "lift",
            "reuse",
            "specialize",
        ),
        [],
    ),
    # These come last, since they hide the structure that the others look for.
    Phase(
        ("sums", "tables", "split", "merge", "lift", "split", "narrow", "balance"), SUM_NARROWING
    ),
)
