"""Nodes as a list of steps on Python integers, for designs that run one cycle after another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter

from xopt.circuits.circuit import Circuit
from xopt.interp.interpreter import evaluate
from xopt.interp.outcome import Event, event_of
from xopt.ir import builder as b
from xopt.ir.entities import Function, condition_of
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, EFFECTS
from xopt.ir.scalar import MEANINGS, Meaning
from xopt.ir.values import Value, mask


class Instruction:
    """Computes one node. It remembers its last operands and result, since most seldom change."""

    __slots__ = ("is_pure", "meaning", "node", "ones", "operands", "read", "result", "slot")

    def __init__(self, node: Node, meaning: Meaning, slots: Mapping[Node, int]) -> None:
        self.node, self.meaning, self.slot = node, meaning, slots[node]
        self.ones, self.is_pure = mask(node.width), node.op in MEANINGS
        self.read = _reader([slots[operand] for operand in node.operands])
        self.operands: Sequence[int] | None = None
        self.result = 0


def _reader(slots: Sequence[int]) -> Callable[[list[int]], Sequence[int]]:
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def affordable_steps(nodes: int) -> int:
    """Return how many cycles or ticks of a design take about a second."""
    return max(32, min(2048, 1_000_000 // (nodes + 1)))


class Program:
    """Each node has a slot in `values`. Effects that fire are appended to `events`."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.slots = {node: i for i, node in enumerate(nodes)}
        self.values = [node.value or 0 for node in nodes]
        self.events: list[Event] = []

    def compile(self, nodes: Iterable[Node]) -> list[Instruction]:
        """Return the steps of those nodes that are not literals, ports, state or channels."""
        steps: list[Instruction] = []
        for node in nodes:
            meaning = MEANINGS.get(node.op)
            meaning = self._effect if node.op in EFFECTS else meaning
            meaning = self._call if node.op in CALLS else meaning
            if meaning and node.op != "literal":
                steps.append(Instruction(node, meaning, self.slots))
        return steps

    def run(self, steps: Sequence[Instruction]) -> None:
        values = self.values
        for step in steps:
            if (operands := step.read(values)) != step.operands:
                step.result = step.meaning(step.node, *operands) & step.ones
                if step.is_pure:  # an effect fires each time
                    step.operands = operands
            values[step.slot] = step.result

    def __getitem__(self, node: Node) -> int:
        return self.values[self.slots[node]]

    def __setitem__(self, node: Node, value: int) -> None:
        self.values[self.slots[node]] = value

    def _effect(self, node: Node, *operands: int) -> int:
        position, firing = condition_of(node)
        if operands[position] == firing:
            self.events.append(event_of(node, operands[2:]))
        return 0

    def _call(self, node: Node, *operands: int) -> int:
        """Run a loop that is too long to unroll."""
        params = [b.param(f"p{i}", operand.type) for i, operand in enumerate(node.operands)]
        call = [Value(param.type, value) for param, value in zip(params, operands, strict=True)]
        (outcome,) = evaluate(Function("loop", params, node.copy(tuple(params))), [call])
        self.events += outcome.events
        return outcome.value.bits


class Clockwork:
    """A circuit, cycle by cycle."""

    def __init__(self, circuit: Circuit) -> None:
        machine = circuit.machine([*circuit.probes.values(), *circuit.effects])
        state = [node for it in machine.state for node in (it.current, it.next)]
        nodes = postorder([*machine.inputs, *machine.outputs, *state])
        self._program = program = Program(nodes)
        self._steps = program.compile(nodes)
        shown = machine.outputs[: len(circuit.outputs) + len(circuit.probes)]
        self._written = [program.slots[it] for it in (*machine.inputs, *state[::2])]
        self._shown = [program.slots[it] for it in shown]
        self._next = [program.slots[it] for it in state[1::2]]
        self.state = [it.initial for it in machine.state]

    def cycle(self, inputs: Sequence[int]) -> tuple[list[int], tuple[Event, ...]]:
        """Return the outputs and then the probes, before the clock's edge, and the events."""
        program, values = self._program, self._program.values
        for slot, value in zip(self._written, (*inputs, *self.state), strict=True):
            values[slot] = value
        program.events = []
        program.run(self._steps)
        self.state = [values[slot] for slot in self._next]
        return [values[slot] for slot in self._shown], tuple(program.events)
