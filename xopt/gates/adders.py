"""Adders and comparators, from a plan of their carries."""

from collections.abc import Mapping
from functools import lru_cache
from math import inf
from typing import NamedTuple

from xopt.gates.heap import Rows, half_adder
from xopt.gates.network import FALSE, GateNetwork, Signal, Word
from xopt.gates.prefix import Carry, Plan, Planner, Span, carries


class Chain(NamedTuple):
    """The carries of `x + y`."""

    x: Word
    y: Word
    plan: Plan
    spans: Mapping[Span, Carry]

    def into(self, column: int) -> Signal:
        return self.spans[0, column].generates if column else FALSE


def chain(network: GateNetwork, x: Word, y: Word, plan: Plan) -> Chain:
    spans = carries(network, x, y, plan)
    for (low, high), (generates, propagates) in spans.items():
        columns = f"{high - 1}_{low}" if high - low > 1 else low
        network.named(f"g{columns}", generates)
        network.named(f"p{columns}", propagates)
    return Chain(x, y, plan, spans)


def operands(rows: Rows) -> tuple[Word, Word]:
    """Return the columns that need an adder. A carry into it is one more column below them."""
    below = [rows.carry] * (rows.carry != FALSE)
    return [*below, *rows.x[rows.start :]], [*below, *rows.y[rows.start :]]


def total(network: GateNetwork, rows: Rows, carried: Chain, *, small: bool) -> list[Signal]:
    """Return the sum. A bit whose carry is not in the plan has that of the plain ripple."""
    bits = rows.x[: rows.start]
    for i in range(rows.carry != FALSE, len(carried.x)):
        is_top = i == len(carried.x) - 1
        half = half_adder(network, carried.x[i], carried.y[i], small=small and not is_top)[0]
        bits.append(network.xor(half, carried.into(i)))
    return bits


@lru_cache(256)
def plain_plan(width: int, wanted: range) -> Plan:
    """Return Brent and Kung's network, which is what synthesis builds if left alone."""
    return Planner([0] * width).plan(dict.fromkeys(wanted, inf))


def plain_sum(network: GateNetwork, rows: Rows) -> list[Signal]:
    x, y = operands(rows)
    plan = plain_plan(len(x), range(1, len(x)))
    return total(network, rows, chain(network, x, y, plan), small=False)


def plain_carry(network: GateNetwork, x: Word, y: Word) -> Signal:
    return chain(network, x, y, plain_plan(len(x), range(len(x), len(x) + 1))).into(len(x))
