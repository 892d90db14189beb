"""The value of any node of a circuit in any cycle, as a formula of its inputs."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache

from xopt.circuits.circuit import State, model
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.ir.types import bits
from xopt.signoff.graph import WordGraph, stored_type

NodeAtCycle = tuple[Node, int]
"""A node, in a cycle."""


class Timeline:
    """It unrolls only what is asked for. Cycle 0 starts from any state, unless values are `fix`ed.

    A wire in `drivers` has its driver's value. A node that is `free` may have any value in every
    cycle, as an input may: what is proved then also holds for the values that it really has.
    """

    def __init__(
        self,
        graph: WordGraph,
        state: Iterable[State] = (),
        drivers: Mapping[Node, Node] | None = None,
        free: Container[Node] = (),
    ) -> None:
        self.graph, self._drivers, self._free = graph, drivers or {}, free
        self._next = {register.current: register.next for register in state}
        self._values: dict[NodeAtCycle, Node] = {}
        self._model = cache(model)

    def fix(self, node: Node, cycle: int, value: Node) -> None:
        """Give a node a value of the graph, before anything that reads it is asked for."""
        self._values[node, cycle] = value

    def start(self, state: Iterable[State]) -> "Timeline":
        """Let these registers hold their initial values in cycle 0."""
        for current, _, initial in state:
            if current not in self._free:
                self.fix(current, 0, self.graph.literal(initial, stored_type(current.type)))
        return self

    def at(self, node: Node, cycle: int = 0) -> Node:
        values, pending = self._values, [(node, cycle)]
        while pending:
            if (moment := pending.pop()) not in values:
                sources = self._sources(*moment)
                if missing := [source for source in sources if source not in values]:
                    pending += [moment, *missing[::-1]]
                else:
                    values[moment] = self._value(*moment, [values[source] for source in sources])
        return values[node, cycle]

    def _is_free(self, node: Node) -> bool:
        return node in self._free and node.op != "literal"

    def _sources(self, node: Node, cycle: int) -> Sequence[NodeAtCycle]:
        if self._is_free(node):
            return ()
        if node in self._drivers:
            return [(self._drivers[node], cycle)]
        if node in self._next:
            return [(self._next[node], cycle - 1)] if cycle else ()
        if node.op == "invoke":
            return [(self._model(node), cycle)]
        if node.op == "sel":
            # With its enable known, a register is followed to its data alone, not to its past.
            selector, *arms = node.operands
            if (selector, cycle) not in self._values:
                return [(selector, cycle)]
            if (choice := self._values[selector, cycle].value) is not None:
                return [(arms[min(choice, len(arms) - 1)], cycle)]
        return [(operand, cycle) for operand in node.operands] if node.op in PURE else ()

    def _value(self, node: Node, cycle: int, sources: Sequence[Node]) -> Node:
        if node.op in PURE and not self._is_free(node):
            chosen = node.op == "sel" and len(sources) == 1
            return sources[0] if chosen else self.graph.apply(node, sources)
        if sources:
            return sources[0]
        if node in self._next:  # timelines share their inputs, but each has its own state
            return self.graph.variable((self, node, cycle), stored_type(node.type))
        return self.graph.variable((node, cycle), bits(node.width))
