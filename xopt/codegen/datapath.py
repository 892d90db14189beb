"""The logic of a scheduled function or proc, with a register wherever a value crosses a stage."""

from collections.abc import Mapping, Sequence

from xopt.circuits.circuit import Reset
from xopt.circuits.netlist import OFF, Netlist, all_of, unless, zero
from xopt.codegen.options import CodegenOptions
from xopt.ir import builder as b
from xopt.ir.entities import Entity, Gate, Operator, Origin
from xopt.ir.naming import label_nodes, with_labels
from xopt.ir.node import Node
from xopt.ir.types import bits


def reset_of(options: CodegenOptions) -> Reset | None:
    if not options.reset:
        return None
    return Reset(options.reset, options.reset_active_low, options.reset_asynchronous)


def handshake(net: Netlist, signal: Node, options: CodegenOptions) -> Node:
    """Return what a valid or ready port shows of its signal."""
    return all_of(signal, unless(net.resetting or OFF)) if options.idle_in_reset else signal


class Datapath:
    """`advances[s]` is 1 when stage `s` hands its values on. A node with no stage is a constant."""

    def __init__(
        self,
        net: Netlist,
        entity: Entity,
        stage: Mapping[Node, int],
        advances: Sequence[Node],
        options: CodegenOptions,
        prefix: str = "",
    ) -> None:
        self.net, self.stage, self.advances = net, stage, advances
        (self._labels,) = label_nodes(entity)
        self.entity = with_labels(entity, self._labels)
        self.prefix = prefix
        self._resets = options.reset_data_path
        self.copies: dict[Node, list[Node]] = {}
        self._bundles: list[tuple[Node, Operator, int, list[Node]]] = []
        self._bundled: dict[tuple[Node, int], Node] = {}
        """The bit of a bundle that carries a gate's value on from a stage."""
        self._add_bundles()

    def _add_bundles(self) -> None:
        """Where a stage ends inside an operator, its loose bits share one register."""
        stage, origins = self.stage, self.entity.origins
        operators = {it: own.gate.operator for it, own in origins.items() if own.gate}
        last: dict[Node, int] = {}
        for node in (it for it in self.entity.nodes if it in operators and it in stage):
            for gate in (it for it in node.operands if operators.get(it) is operators[node]):
                last[gate] = max(last.get(gate, 0), stage[node])
        members: dict[tuple[Operator, int], list[Node]] = {}
        for gate in (it for it in last if it in stage):
            for crossed in range(stage[gate], last[gate]):
                members.setdefault((operators[gate], crossed), []).append(gate)
        for (operator, crossed), gates in members.items():
            wire = self.net.wire(f"{self.prefix}p{crossed}_{operator.name}_bits", bits(len(gates)))
            self.net.stages[wire] = crossed
            self._bundles.append((wire, operator, crossed, gates))
            for i, gate in enumerate(gates):
                self._bundled[gate, crossed] = self._mark(wire[i], operator, "earlier", crossed + 1)

    def _mark(self, node: Node, operator: Operator, role: str, stage: int) -> Node:
        self.net.origins[node], self.net.stages[node] = Origin(gate=Gate(operator, role)), stage
        return node

    def close(self) -> None:
        """Load the bundles, once every node has been copied."""
        for wire, operator, crossed, gates in self._bundles:
            values = [self.copies[it][crossed - self.stage[it]] for it in reversed(gates)]
            data = self._mark(b.concat(*values), operator, "later", crossed)
            self.net.load(wire, data, self.advances[crossed], reset=self._resets)

    def define(self, node: Node, value: Node) -> None:
        self.copies[node] = [value]

    def copy(self, node: Node) -> Node:
        """Return the node on its operands as its own stage sees them."""
        operands = [self.read(operand, node) for operand in node.operands]
        copy = self.net.copy(node, operands, self.entity, self.prefix)
        if node in self.stage:
            self.net.stages[copy] = self.stage[node]
        return copy

    def read(self, node: Node, reader: Node) -> Node:
        copies = self.copies[node]
        if node not in self.stage or self.stage[reader] == self.stage[node]:
            return copies[0]
        if not node.width:
            return zero(node.type)
        for crossed in range(self.stage[node] + len(copies) - 1, self.stage[reader]):
            self.net.grow(1)
            if (node, crossed) in self._bundled:
                copies.append(self._bundled[node, crossed])
                continue
            wire = self.net.wire(f"{self.prefix}p{crossed}_{self._labels[node].name}", node.type)
            self.net.stages[wire] = crossed
            copies.append(
                self.net.load(wire, copies[-1], self.advances[crossed], reset=self._resets)
            )
        return copies[self.stage[reader] - self.stage[node]]
