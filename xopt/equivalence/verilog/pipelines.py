"""Follows one call through a pipeline: a module with registers, where a function has none.

The arguments arrive in one cycle, and the result is read `latency` cycles later, with no reset in
between. What the registers held before, and what arrives in the later cycles, is left free.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from xopt.errors import Location, XoptError
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder, transform
from xopt.verilog.constants import folded
from xopt.verilog.module import Module
from xopt.verilog.resets import Resets

_VALID = re.compile("(?<!in)valid|vld", re.IGNORECASE)


def valid_ports(ports: Mapping[str, Node]) -> dict[str, Node]:
    return {name: it for name, it in ports.items() if it.width == 1 and _VALID.search(name)}


class Pipeline:
    """`arguments` and `results` are ports. A module with no register has a latency of 0."""

    def __init__(
        self, module: Module, arguments: Collection[Node], results: Sequence[Node]
    ) -> None:
        self.module = module
        self.nexts = {it.value: it.next for it in module.registers.values()}
        others = {name: it for name, it in module.inputs.items() if it not in arguments}
        self.valid = next(iter(valid_ports(others).values()), None) if self.nexts else None
        self.out_of_reset: dict[Node, Node] = {}
        reset = Resets(module).reset
        if reset and reset.port in others:
            self.out_of_reset[others[reset.port]] = b.literal(reset.active_low, 1)
        elif reset and reset.asynchronous:
            raise XoptError(f"the reset `{reset.port}` cannot be a parameter", module.location)
        self.tied = self.out_of_reset | ({self.valid: b.literal(1, 1)} if self.valid else {})
        """The reset and the valid bit, in the cycle of the call."""
        self.latency = self._fewest_registers(arguments, results)
        self.free: set[Node] = set()
        """A `param` for each register at the start, and for each input in each later cycle."""
        self.unknowns: list[Node] = []
        """A `param` for each `x` in each cycle."""
        self.locations: dict[Node, Location] = {}

    def _fewest_registers(self, sources: Collection[Node], sinks: Sequence[Node]) -> int:
        seen: set[Node] = set()
        depth = 0
        while True:
            seen.update(layer := postorder(sinks, seen))
            sinks = [self.nexts[it] for it in layer if it in self.nexts]
            if not sinks or any(it in sources for it in layer):
                return depth
            depth += 1

    def follow(self, given: Mapping[Node, Node], shown: Sequence[Node], cycles: int) -> list[Node]:
        """Return what the nodes in `shown` are, so many cycles after these inputs are given."""
        known = {it: self.free_like(it) for it in self.nexts} | dict(given)
        located = self.module.locations
        for cycle in range(cycles + 1):
            unknowns = {it: b.param("x", it.type) for it in self.module.unknowns}
            self.unknowns += unknowns.values()
            known |= unknowns | self.out_of_reset
            roots = shown if cycle == cycles else self.nexts.values()
            copies = transform(roots, lambda node: known.get(node) or folded(node))  # noqa: B023
            self.locations |= {copies[it]: at for it, at in located.items() if it in copies}
            if cycle < cycles:
                known = {it: copies[after] for it, after in self.nexts.items()}
                known |= {it: self.free_like(it) for it in self.module.inputs.values()}
        return [copies[it] for it in shown]

    def free_like(self, node: Node) -> Node:
        self.free.add(param := b.param("free", node.type))
        return param
