"""Sorts a module's wires, registers and memories into its pipeline's stages."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from xopt.circuits.circuit import Register
from xopt.codegen.lowering.circuit import Lowered, Memory
from xopt.ir.node import Node


class Layout:
    """What has no stage of its own, such as handshake logic, goes to the first that needs it."""

    def __init__(self, lowered: Lowered, wires: Collection[Node]) -> None:
        given = lowered.stages
        last = max(given.values(), default=0)
        self.registers: dict[int, list[Register]] = defaultdict(list)
        self.memories: dict[int, list[Memory]] = defaultdict(list)
        self.wires: dict[int, list[Node]] = defaultdict(list)
        needed: dict[Node, int] = {}

        def need(nodes: Iterable[Node], at: int) -> None:
            for node in nodes:
                needed[node] = min(at, needed.get(node, at))

        for register in lowered.registers:
            self.registers[at := given.get(register.current, last)].append(register)
            need(register.drivers, at)
        for memory in (it for it in lowered.memories if it.writes):
            self.memories[at := given.get(memory.array, last)].append(memory)
            need(memory.drivers, at)
        stage: dict[Node, int] = {}
        for node in reversed(lowered.nodes):
            first_use = needed.get(node, last)
            stage[node] = given.get(node, first_use) if node in wires else first_use
            need(lowered.operands.get(node, node.operands), stage[node])
        for node in wires:
            self.wires[stage[node]].append(node)
        self.stages = sorted({*self.wires, *self.registers, *self.memories})
        self.early = {it for it in wires if needed.get(it, last) < stage[it]}
        """What is read above the place that drives it, and so is declared at the top."""
        if len(self.stages) == 1:
            self.early |= {it.current for it in lowered.registers}
            return
        for at, loaded in self.registers.items():
            self.early |= {it.current for it in loaded if needed.get(it.current, last) <= at}
            if at == last:  # only outputs can follow
                self.early -= {it.current for it in loaded if it.current not in needed}
