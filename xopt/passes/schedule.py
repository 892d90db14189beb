"""The costed passes, and the order in which they run."""

from collections.abc import Callable
from typing import NamedTuple

from xopt.passes.blend import blend_arms
from xopt.passes.borrow import merge_borrows
from xopt.passes.bypass import bypass_selects
from xopt.passes.carries import choose_carries
from xopt.passes.demand import narrow_to_demand
from xopt.passes.engine import Rule
from xopt.passes.extrema import eliminate, pair_extrema
from xopt.passes.lift.search import Decision, lift_selects
from xopt.passes.lookups import precompute
from xopt.passes.masks import sink_masks
from xopt.passes.parity.search import rebuild_parities, select_differences
from xopt.passes.rules import NARROWING, SUM_NARROWING
from xopt.passes.search import Search
from xopt.passes.selects import decode_priorities, hoist_operators, merge_selects, split_selects
from xopt.passes.share.search import absorb_carries, share_operators
from xopt.passes.shifts import fuse_rounding, split_shifters
from xopt.passes.specialize import specialize
from xopt.passes.sums.search import rebuild_sums, reuse_sums
from xopt.passes.sweep import reuse_comparisons, sweep
from xopt.passes.tables import tabulate
from xopt.passes.trades import expand, trade
from xopt.passes.trees import balance_gates

COSTED: dict[str, Callable[[Search], list[Decision] | None]] = {
    "extrema": pair_extrema,
    "lookup": precompute,
    "blend": blend_arms,
    "carry": absorb_carries,
    "round": fuse_rounding,
    "stages": split_shifters,
    "parity": rebuild_parities,
    "narrow": narrow_to_demand,
    "sweep": sweep,
    "specialize": specialize,
    "tables": tabulate,
    "decode": decode_priorities,
    "trade": trade,
    "expand": expand,
    "masks": sink_masks,
    "carries": choose_carries,
    "eliminate": eliminate,
    "bypass": bypass_selects,
    "comparisons": reuse_comparisons,
    "differences": select_differences,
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
FOLLOWERS = {
    "bypass": ("merge", "parity"),
    "differences": ("parity",),
    "carry": ("share",),
    "stages": ("specialize", "specialize", "narrow"),
}
"""Passes that only prepare for these others, and are undone unless the whole sequence gains."""


class Phase(NamedTuple):
    order: str
    """The names of its passes."""
    resting: list[Rule]
    """The canonical rules that do not run."""
    least_rounds: int = 1
    most_rounds: int = 8


PHASES = (
    # Before narrowing, the trips of a loop still look alike.
    Phase("lookup parity differences eliminate bypass", NARROWING + SUM_NARROWING, most_rounds=1),
    Phase("extrema", NARROWING + SUM_NARROWING, least_rounds=8),
    Phase(
        "narrow sweep hoist decode trade comparisons borrow carry share blend lift masks "
        "reuse specialize round",
        [],
    ),
    # These come last, since they hide the structure that the others look for.
    Phase("sums tables split merge lift split stages expand masks narrow balance", SUM_NARROWING),
    Phase("carries", SUM_NARROWING, most_rounds=1),
)
