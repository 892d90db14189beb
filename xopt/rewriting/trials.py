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
    values: list[Lanes] = []
    variables: list[int] = []
    for term, node in zip(terms, obligation.nodes(), strict=True):
        if term.op == "param":
            values.append(_draw(node.width, len(variables)))
            variables.append(len(values) - 1)
        else:
            values.append(lanes.evaluate(node, [values[i] for i in term.operands], _COUNT))
    fails = values[obligation.goal[0]] != values[obligation.goal[1]]
    for x, y in obligation.premises:
        fails &= values[x] == values[y]
    return {i: int(values[i][fails.argmax()]) for i in variables} if fails.any() else None


def _draw(width: int, index: int) -> Lanes:
    words, shifts = _column(index % 97)
    drawn: Lanes = (words & mask(width)) >> shifts % (width + 1)
    return drawn


@cache
def _column(seed: int) -> tuple[Lanes, Lanes]:
    """Return random words, some all ones, and for half of them a shift that makes them small."""
    words, coins = np.frombuffer(Random(seed).randbytes(16 * _COUNT), "<u8").reshape(2, _COUNT)
    return np.where(coins & 14, words, mask(64)).astype(np.uint64), (coins >> 8) * (coins & 1)
