"""A sentence for each kind of rewrite. A rule's is its docstring."""

from collections.abc import Iterable

from xopt.passes.costed.trades import EXPANSIONS, TRADES
from xopt.passes.custom import Custom
from xopt.passes.rules import RULES

OF_PASSES = {
    "always_enabled": "An op whose condition is always true needs no condition.",
    "blend": "A mux of bitwise functions of two words becomes one gate that the selector programs.",
    "borrow": "A comparison is read from the borrow of a subtraction of the same operands.",
    "bypass": "Where a later iteration runs only if the earlier ones did, their muxes become one.",
    "cancel": "Terms or constant factors cancel across a comparison or a division.",
    "carry_in": "An added bit enters as the carry of an adder, so that the adder can be shared.",
    "dead_state": "Bits of state that never reach an output are dropped.",
    "decode_priority": "A mux gets a one-bit condition for each arm, and loses needless priority.",
    "eliminate": "The least or greatest of many keys is found bit by bit, with no comparators.",
    "fuse_sum": "A sum or comparison adds up an earlier sum's terms, and need not wait for it.",
    "hoist": "An op is applied to each of the few values of its operand, and the mux comes last.",
    "implied_token": "A token that another one already comes after is dropped from an `after_all`.",
    "in_bounds": "An index is always within its array, so the hardware need not clamp it.",
    "known_state": "Bits of state that are constant, or copies of others, lose their flip-flops.",
    "lift": "Arms of a mux that apply the same operator share one: the mux picks its operands.",
    "lookup": "Deep logic that depends on only a few bits becomes a table.",
    "merge_selects": "Nested muxes become one AND-OR mux.",
    "minimize": "Logic of only a few bits becomes fewer gates, made from its truth table.",
    "narrow": "An op computes only the bits that are read.",
    "operator": "A sum, product or comparison is built of gates, shaped by when its bits arrive.",
    "pair_extrema": "A chain of minima or maxima becomes a tree.",
    "regroup": "The early operands of a chain are joined first, so that the late one comes last.",
    "resub": "Logic becomes a cheaper expression of other nodes, equal wherever it matters.",
    "restore": "Logic goes back to an earlier form, which turns out better in gates.",
    "speculate": "What follows a late signal is computed for each of its values, and chosen last.",
    "parity": "XORs are rebuilt as a network that shares common terms.",
    "round": "The guard and sticky bits of a rounding come from the shifter that drops them.",
    "share": "Ops whose results are never needed together share one operator.",
    "sink_mask": "A mux that only zeroes a value moves into the logic before it, which absorbs it.",
    "specialize": "An op is simplified for the only conditions under which its result is used.",
    "split_select": "A mux is split by field, since some fields are the same in several arms.",
    "stages": "A shift is taken apart, to reorder its stages or drop the needless ones.",
    "sum": "Adds, subtractions and products are regrouped into a cheaper sum of the same value.",
    "sweep": "A node is replaced by another that always has the same value.",
    "table": "Muxes that all depend on one narrow signal are rebuilt as a choice on that signal.",
    "useless_io": "A send or receive that never happens needs no logic.",
    "useless_write": "A write to state that never happens is dropped.",
}


def reasons(custom: Iterable[Custom] = ()) -> dict[str, str]:
    rules = (*RULES, *TRADES, *EXPANSIONS, *custom)
    told = {it.name: " ".join(it.reason.split()) or "A rewrite of your own." for it in rules}
    return OF_PASSES | told
