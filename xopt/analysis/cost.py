"""The area and delay of nodes. `benchmarks/calibrate.py` fits the prices to Yosys."""

import json
from collections.abc import Callable, Mapping, Sequence
from math import log2
from pathlib import Path
from typing import NamedTuple

from xopt.analysis.cells import Cells, cells, row_cells
from xopt.analysis.families import adder_before, family_of, logic_before
from xopt.analysis.transfer import Analysis
from xopt.ir.node import Node

TARGETS = ("asic", "fpga")
PRICES = Path(__file__).with_name("prices.json")
"""For each target and kind of cell, its area and its delay."""
_SUMS = frozenset({"add", "sub"})
_CARRY_CHAINS = _SUMS | {"neg", "ult", "slt"}
_OVERLAP = 0.65
"""The share of an adder's delay that passes beside that of the next."""
_IN_COLUMNS = frozenset({"not", "and", "or", "xor", "concat", "sign_ext", "bit_slice"})


class Arrival(NamedTuple):
    arrival: float
    early: float
    """When a carry chain can start on the value: an adder's low bits come before its high ones."""
    start: float = 0.0
    """For a sum, when its last operand is ready."""
    rows: int = 1
    """For a sum, its operands, counting through the adders that synthesis merges into it."""


AT_ONCE = Arrival(0.0, 0.0)


class CostModel:
    def __init__(
        self, facts: Analysis, target: str, *, builds: bool = False, model: str | None = None
    ) -> None:
        self.target = target
        self._packs = family_of(model).packs if target == "fpga" else None
        self.builds = builds
        """Whether xopt will build the operators, and not synthesis."""
        self.facts = facts
        self._prices: dict[str, list[float]] = json.loads(PRICES.read_text())[target]
        self._costs: dict[Node, tuple[float, float]] = {}

    def cost(self, node: Node) -> tuple[float, float]:
        """Return the area and delay of a node on its own."""
        if node not in self._costs:
            self._costs[node] = self._total(cells(node, self.facts))
        return self._costs[node]

    def price(self, kind: str) -> Sequence[float]:
        return self._prices[kind]

    def area(self, node: Node, shared: Callable[[Node], bool]) -> float:
        if node.op in _SUMS and self.target == "asic":
            inner = [it for it in node.operands if it.op in _SUMS and not shared(it)]
            if len(inner) == 1:
                return self._total(row_cells(node, inner[0], self.facts))[0]
        if self._packs == "after" and adder_before(node, shared):
            return 0.0
        if self._packs == "before" and (logic := logic_before(node, shared)):
            return max(self.cost(node)[0] - self.cost(logic)[0], 0.0)
        return self.cost(node)[0]

    def _total(self, parts: list[Cells]) -> tuple[float, float]:
        area = delay = 0.0
        for kind, amount, levels in parts:
            unit_area, unit_delay = self._prices[kind]
            area += amount * unit_area
            delay += levels * unit_delay
        return max(area, 0.0), delay

    def timing(
        self, node: Node, timings: Mapping[Node, Arrival], shared: Callable[[Node], bool]
    ) -> Arrival:
        """Return when a node is ready, given its operands' timings and which have other users."""
        if not node.operands:
            return AT_ONCE
        delay = self.cost(node)[1]
        inputs = [timings[operand] for operand in node.operands]
        arrival = max(inputs)[0]
        if node.op in _CARRY_CHAINS:
            return self._carry_chain(node, inputs, shared)
        if node.op in ("and", "or") and node.width == 1:
            return self._control_gate(node, inputs)
        if node.op in _IN_COLUMNS and not (node.op == "bit_slice" and node.start > 2):
            return Arrival(arrival + delay, max(it.early for it in inputs) + delay)
        if node.op in ("sel", "one_hot_sel", "priority_sel"):
            decoded = inputs[0].arrival
            if len(inputs) > 3 and node.op != "one_hot_sel":
                width = node.operands[0].width
                decoded += self._prices["gate"][1] * log2(max(width, 2))
            early = max(decoded, *(it.early for it in inputs[1:]))
            return Arrival(max(arrival, decoded) + delay, early + delay)
        return Arrival(arrival + delay, arrival + delay)

    def _carry_chain(
        self, node: Node, inputs: list[Arrival], shared: Callable[[Node], bool]
    ) -> Arrival:
        merges = node.op in _SUMS and self.target == "asic"
        merged = [merges and it.op in _SUMS and not shared(it) for it in node.operands]
        for i, inner in enumerate(node.operands):
            is_chain = merged[i] and node.op == inner.op == "add"
            if is_chain and self.facts(node.operands[1 - i]).high == 1:  # just a carry into it
                total, carry = inputs[i], inputs[1 - i].arrival
                through = min(self.cost(inner)[1], 2 * (node.width - 1))
                arrival = max(total.arrival + 0.5, carry + through)
                return total._replace(arrival=arrival, early=max(total.early, carry + 2))
        operands = list(zip(merged, inputs, strict=True))
        start = max([it.start if joins else it.early for joins, it in operands])
        rows = sum([it.rows if joins else 1 for joins, it in operands])
        delay = self.cost(node)[1]
        if rows > 2:
            delay = self._prices["adder"][1] * log2(2 * max(node.width, 1))
        ready = start + self._prices["compressor"][1] * log2(max(rows, 2) / 2)
        arrival = max(ready + delay, max(inputs).arrival + (delay / 5 if rows <= 2 else 0))
        return Arrival(arrival, arrival - _OVERLAP * delay * (node.width > 1), start, rows)

    def _control_gate(self, node: Node, inputs: list[Arrival]) -> Arrival:
        """Synthesis rebalances a chain of one-bit gates, so what counts is the chain's inputs."""
        level = self._prices["gate"][1]
        chained = [x.op == node.op and x.width == 1 for x in node.operands]
        times = [it.start if link else it.arrival for link, it in zip(chained, inputs, strict=True)]
        latest = max(times)
        balanced = latest + level * log2(sum([2 ** ((time - latest) / level) for time in times]))
        ends = [
            it.arrival + level * (0.1 if link else 1)
            for link, it in zip(chained, inputs, strict=True)
        ]
        return Arrival(max(balanced, *ends), max(balanced, *ends), balanced)
