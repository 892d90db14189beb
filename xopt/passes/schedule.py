"""The costed passes, and the order in which they run."""

from collections.abc import Callable
from typing import NamedTuple

from xopt.passes.costed.blend import blend_arms
from xopt.passes.costed.borrow import merge_borrows
from xopt.passes.costed.bypass import bypass_selects
from xopt.passes.costed.demand import narrow_to_demand
from xopt.passes.costed.extrema import eliminate, pair_extrema
from xopt.passes.costed.hoist import hoist_operators
from xopt.passes.costed.late import speed_up
from xopt.passes.costed.lift.search import Decision, lift_selects
from xopt.passes.costed.lookups import precompute
from xopt.passes.costed.masks import sink_masks
from xopt.passes.costed.parity.search import rebuild_parities, select_differences
from xopt.passes.costed.resub.search import resubstitute, share_comparisons
from xopt.passes.costed.selects import decode_priorities, merge_selects, split_selects
from xopt.passes.costed.share.search import absorb_carries, share_operators
from xopt.passes.costed.shifts import fuse_rounding, split_shifters
from xopt.passes.costed.specialize import specialize
from xopt.passes.costed.sums.search import rebuild_sums, reuse_sums
from xopt.passes.costed.sweep import sweep
from xopt.passes.costed.tables import tabulate
from xopt.passes.costed.trades import expand, trade
from xopt.passes.costed.trees import balance_gates
from xopt.passes.engine import Rule
from xopt.passes.rules import NARROWING, SUM_NARROWING
from xopt.passes.search import Search

COSTED: dict[str, Callable[[Search], list[Decision] | None]] = {
    "lookup": precompute,
    "parity": rebuild_parities,
    "differences": select_differences,
    "eliminate": eliminate,
    "bypass": bypass_selects,
    "extrema": pair_extrema,
    "narrow": narrow_to_demand,
    "sweep": sweep,
    "resub": resubstitute,
    "hoist": hoist_operators,
    "decode": decode_priorities,
    "trade": trade,
    "comparisons": share_comparisons,
    "borrow": merge_borrows,
    "carry": absorb_carries,
    "share": share_operators,
    "blend": blend_arms,
    "lift": lift_selects,
    "masks": sink_masks,
    "reuse": reuse_sums,
    "specialize": specialize,
    "round": fuse_rounding,
    "sums": rebuild_sums,
    "tables": tabulate,
    "split": split_selects,
    "merge": merge_selects,
    "stages": split_shifters,
    "expand": expand,
    "balance": balance_gates,
    "late": speed_up,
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
    Phase(
        "sums tables split merge lift split stages expand masks narrow balance",
        SUM_NARROWING,
        most_rounds=2,
    ),
)
TIMED = Phase("resub late trade parity merge lift tables", SUM_NARROWING, least_rounds=5)
"""The last phase prices changes in gates, which is slower, and knows when each bit is ready."""
