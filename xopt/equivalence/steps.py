"""Two procs or two blocks side by side, as one machine whose outputs come in pairs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from xopt.circuits.circuit import Circuit, State
from xopt.circuits.netlist import OFF, ON, any_of, choose, zero
from xopt.equivalence.outputs import pair_outputs
from xopt.equivalence.transfers import NthTransfer, Transfers, order_differences
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function
from xopt.ir.network import Instance
from xopt.ir.node import Node, postorder, transform
from xopt.ir.ops import EFFECTS
from xopt.ir.order import IO
from xopt.ir.storage import cells_of, divides, element, memories, next_value
from xopt.ir.types import ArrayType, Type
from xopt.ir.values import Value
from xopt.proof.obligation import Equation
from xopt.steering.allowed import premise_of


class Side(NamedTuple):
    state: Sequence[State]
    outputs: Mapping[object, Node]
    effects: Sequence[Node]


class Product:
    """Its inputs and its words of state are `param` nodes."""

    def __init__(self, assumptions: Assumptions) -> None:
        self.assumptions = assumptions
        self.premise = ON
        """Whether a step meets the first design's assumptions. One that does not is skipped."""
        self.inputs: dict[object, Node] = {}
        self.state: list[State] = []
        self.pairs: list[Equation] = []
        self.taken: dict[NthTransfer, Node] = {}
        """Whether either proc takes each input of a channel in a step."""
        self.disorders: dict[str, Node] = {}
        """How the procs might differ in the order of their ops, and whether they do in a step."""
        self._numbers = count()

    def variable(self, type_: Type) -> Node:
        return b.param(f"v{next(self._numbers)}", type_)

    def input(self, key: object, type_: Type) -> Node:
        if key not in self.inputs:
            self.inputs[key] = self.variable(type_)
        return self.inputs[key]

    def join(self, first: Side, second: Side) -> "Product":
        """Split the state as the optimizer does, so that the words of the two can correspond."""
        words: dict[Node, Node] = {}
        one, other = (memories(postorder(it.next for it in side.state)) for side in (first, second))
        for it in (*first.state, *second.state):
            words[it.current] = self._words(
                Value(it.current.type, it.initial), it.next, one & other
            )
        shown = {**first.outputs, **second.outputs}
        results = [
            b.tuple_(*[side.outputs.get(key) or zero(node.type) for key, node in shown.items()])
            for side in (first, second)
        ]
        roots = [*results, *first.effects, *second.effects, *(it.next for it in self.state)]
        roots += [*self.taken.values(), *self.disorders.values()]
        copies = transform(roots, lambda it: words.get(it, it))
        self.taken = {turn: copies[bit] for turn, bit in self.taken.items()}
        self.premise = premise = premise_of(
            map(copies.__getitem__, first.effects), self.assumptions
        )
        self.disorders = {text: premise & copies[bit] for text, bit in self.disorders.items()}
        self.state = [
            it._replace(next=choose(premise, copies[it.next], it.current)) for it in self.state
        ]
        params = [*self.inputs.values(), *(it.current for it in self.state)]
        functions = (
            Function("step", params, copies[result], map(copies.__getitem__, side.effects))
            for side, result in zip((first, second), results, strict=True)
        )
        self.pairs = [(x, choose(premise, y, x)) for _, (x, y) in pair_outputs(*functions)]
        return self

    def _words(self, initial: Value, after: Node, whole: set[Type]) -> Node:
        type_ = initial.type
        if not type_.width:
            return zero(type_)
        if not divides(type_, whole):
            self.state.append(State(self.variable(type_), after, initial.bits))
            return self.state[-1].current
        parts = [self._words(it, element(after, i), whole) for i, it in enumerate(initial.elements)]
        return Node("array" if isinstance(type_, ArrayType) else "tuple", parts, (), type_)

    def block(self, circuit: Circuit) -> Side:
        machine = circuit.machine(circuit.effects)
        shared = {port: self.input(name, port.type) for name, port in circuit.inputs.items()}
        roots = [*machine.outputs, *(it.next for it in machine.state)]
        copies = transform(roots, lambda node: shared.get(node, node))
        shown = [copies[node] for node in machine.outputs]
        state = [it._replace(next=copies[it.next]) for it in machine.state]
        return Side(
            state, dict(zip(circuit.outputs, shown, strict=False)), shown[len(circuit.outputs) :]
        )

    def procs(self, *instances: Instance) -> "Product":
        """Join one activation of each."""
        transfers = [Transfers(instance, self.input) for instance in instances]
        sides = [*map(self._proc, transfers)]
        for turn, takes in (pair for side in transfers for pair in side.taken.items()):
            self.taken[turn] = any_of(self.taken.get(turn, OFF), takes)
        self.disorders = dict(order_differences(*transfers))
        return self.join(*sides)

    def _proc(self, transfers: Transfers) -> Side:
        proc = transfers.instance.proc
        cells = cells_of(proc)
        current = {cell.name: self.variable(cell.initial.type) for cell in cells}

        def change(node: Node) -> Node:
            if node.op in IO:
                return transfers.add(node)
            return current[node.name] if node.op == "state_read" else node

        copies = transform(proc.nodes, change)
        effects = [node for node in proc.nodes if node.op in EFFECTS]
        for effect in effects:
            transfers.add_event(effect, copies[effect])
        state = [
            State(
                current[it.name],
                next_value(current[it.name], map(copies.__getitem__, it.writes)),
                it.initial.bits,
            )
            for it in cells
        ]
        return Side(state, transfers.outputs, [copies[effect] for effect in effects])

    def unrolled(
        self, goals: Sequence[Equation], state: Mapping[Node, Node]
    ) -> Iterator[dict[Node, Node]]:
        """Yield, for one step after another from this state, what each node is in that step."""
        roots = [it for pair in goals for it in pair] + [it.next for it in self.state]
        roots += [*self.inputs.values(), *self.taken.values(), self.premise]
        roots = postorder(roots)
        while True:
            known = {**state, **{it: self.variable(it.type) for it in self.inputs.values()}}
            copies = transform(roots, lambda node: known.get(node, node))  # noqa: B023
            yield copies
            state = {it.current: copies[it.next] for it in self.state}
