"""The costed passes, and the order in which they run."""

from __future__ import annotations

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
from xopt.passes.costed.lookups import minimize, precompute
from xopt.passes.costed.masks import sink_masks
from xopt.passes.costed.parity.search import rebuild_parities
from xopt.passes.costed.restore import restore_regions
from xopt.passes.costed.resub.search import resubstitute, share_comparisons
from xopt.passes.costed.selects import decode_priorities, merge_selects, split_selects
from xopt.passes.costed.share.search import absorb_carries, share_operators
from xopt.passes.costed.shifts import fuse_rounding, split_shifters
from xopt.passes.costed.specialize import specialize
from xopt.passes.costed.sums.cancel import cancel_terms
from xopt.passes.costed.sums.search import rebuild_sums, reuse_sums
from xopt.passes.costed.sweep import sweep
from xopt.passes.costed.tables import tabulate
from xopt.passes.costed.trades import expand, trade
from xopt.passes.engine import Rule
from xopt.passes.rules import NARROWING, SUM_NARROWING
from xopt.passes.search import Search


class Pass(NamedTuple):
    name: str
    run: Callable[[Search], list[Decision] | None]
    then: tuple[Pass, ...] = ()
    """It only prepares for these, and is undone unless the whole sequence gains."""
    pays_later: bool = False
    """Its gain shows only after later passes, so it is judged with its whole phase."""
    across_trips: bool = False
    """It runs on a large unrolled design too, once the loops' bodies have had every pass."""


class Phase(NamedTuple):
    passes: tuple[Pass, ...]
    narrows_words: bool = True
    narrows_sums: bool = True
    least_rounds: int = 1
    most_rounds: int = 8
    is_kept: bool = False
    """The design that it starts from remains an alternative, region by region."""

    def allows(self, rule: Rule) -> bool:
        """Whether a canonical rule runs between the passes."""
        if rule in NARROWING:
            return self.narrows_words
        return self.narrows_sums or rule not in SUM_NARROWING


CANCEL = Pass("cancel", cancel_terms)
HOIST = Pass("hoist", hoist_operators)
LIFT = Pass("lift", lift_selects)
MASKS = Pass("masks", sink_masks)
MERGE = Pass("merge", merge_selects)
NARROW = Pass("narrow", narrow_to_demand, pays_later=True)
PARITY = Pass("parity", rebuild_parities)
SHARE = Pass("share", share_operators)
SPECIALIZE = Pass("specialize", specialize)
SPLIT = Pass("split", split_selects)
TABLES = Pass("tables", tabulate)
TRADE = Pass("trade", trade)

# Before narrowing, the iterations of a loop still look alike.
LOOPS = Phase(
    (
        Pass("lookup", precompute),
        PARITY,
        Pass("eliminate", eliminate),
        Pass("bypass", bypass_selects, then=(MERGE, PARITY)),
    ),
    narrows_words=False,
    narrows_sums=False,
    most_rounds=1,
    is_kept=True,
)
EXTREMA = Phase(
    (Pass("extrema", pair_extrema, pays_later=True),),
    narrows_words=False,
    narrows_sums=False,
    least_rounds=8,
)
SHARING = Phase((
    NARROW,
    Pass("sweep", sweep),
    CANCEL,
    TRADE,
    HOIST,
    Pass("decode", decode_priorities, pays_later=True),
    Pass("comparisons", share_comparisons),
    Pass("borrow", merge_borrows),
    Pass("carry", absorb_carries, then=(SHARE,)),
    SHARE,
    Pass("blend", blend_arms),
    LIFT,
    MASKS,
    Pass("reuse", reuse_sums),
    SPECIALIZE,
    Pass("round", fuse_rounding),
), is_kept=True)  # fmt: skip
# These come after, since they hide the structure that the others look for.
SHAPING = Phase(
    (
        Pass("sums", rebuild_sums, across_trips=True),
        TABLES,
        HOIST,
        SPLIT,
        MERGE,
        LIFT,
        SPLIT,
        Pass("stages", split_shifters, then=(SPECIALIZE, SPECIALIZE, NARROW)),
        TRADE,
        Pass("expand", expand),
        MASKS,
        NARROW,
        Pass("minimize", minimize),
    ),
    narrows_sums=False,
    most_rounds=2,
    is_kept=True,
)
ON_WORDS = (LOOPS, EXTREMA, SHARING, SHAPING)
# The last phase prices changes in gates, which is slower, and knows when each bit is ready.
TIMED = Phase(
    (
        Pass("restore", restore_regions),
        Pass("resub", resubstitute),
        CANCEL,
        Pass("late", speed_up),
        TRADE,
        PARITY,
        MERGE,
        LIFT,
        TABLES,
    ),
    narrows_sums=False,
    least_rounds=5,
)
COSTED = {it.name: it for phase in (*ON_WORDS, TIMED) for it in phase.passes}
ONLY_TIMED = COSTED.keys() - {it.name for phase in ON_WORDS for it in phase.passes}
"""The timed phase runs only for the sake of these."""
RETIRED = ("balance", "differences")
"""Names that are still accepted, and do nothing. `late` does the work of `balance`."""
