"""Looks for a counterexample by evaluation, which is many times quicker than starting Z3."""

from functools import cache
from random import Random

import numpy as np

from xopt.interp import lanes
from xopt.interp.lanes import Lanes
from xopt.ir.values import mask
from xopt.proof.obligation import Obligation

_COUNT = 512


def find_counterexample(obligation: Obligation) -> dict[int, int] | None:
    """Return a value for each variable, by its index. None shows nothing."""
    terms = obligation.terms
    if any(it.opaque or it.type.has_token or it.op.endswith("mulp") for it in terms):
        return None
    if any(it.type.width > 64 for it in terms):
        return None
    nodes = obligation.nodes()
    variables = {i: it for i, it in enumerate(nodes) if it.op == "param"}
    drawn = {it: _draw(it.width, n) for n, it in enumerate(variables.values())}
    values = lanes.Columns(drawn, _COUNT)
    fails = values[nodes[obligation.goal[0]]] != values[nodes[obligation.goal[1]]]
    for x, y in obligation.premises:
        fails &= values[nodes[x]] == values[nodes[y]]
    if not fails.any():
        return None
    return {i: int(values[it][fails.argmax()]) for i, it in variables.items()}


def _draw(width: int, index: int) -> Lanes:
    words, shifts = _column(index % 97)
    drawn: Lanes = (words & mask(width)) >> shifts % (width + 1)
    return drawn


@cache
def _column(seed: int) -> tuple[Lanes, Lanes]:
    """Return random words, some all ones, and for half of them a shift that makes them small."""
    words, coins = np.frombuffer(Random(seed).randbytes(16 * _COUNT), "<u8").reshape(2, _COUNT)
    return np.where(coins & 14, words, mask(64)).astype(np.uint64), (coins >> 8) * (coins & 1)
