"""Two procs or two blocks side by side, as one machine whose outputs come in pairs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from xopt.equivalence.outputs import pair_outputs
from xopt.ir import builder as b
from xopt.ir.circuit import Circuit, State
from xopt.ir.netlist import ON, choose, zero
from xopt.ir.network import IO, Instance
from xopt.ir.node import Node, postorder, substitute
from xopt.ir.ops import EFFECTS
from xopt.ir.package import Function, predicate_of
from xopt.ir.storage import cells_of, divides, element, memories, next_value
from xopt.ir.types import TOKEN, ArrayType, Type
from xopt.ir.values import Value
from xopt.proof.obligation import Equation


class Side(NamedTuple):
    state: Sequence[State]
    outputs: Mapping[object, Node]
    effects: Sequence[Node]


class Product:
    """Its inputs and its words of state are `param` nodes."""

    def __init__(self) -> None:
        self.inputs: dict[object, Node] = {}
        self.state: list[State] = []
        self.pairs: list[Equation] = []
        self.taken: dict[str, list[Node]] = {}
        """For each channel, how many of its inputs each proc takes in a step."""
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
        copies = substitute([*roots, *chain(*self.taken.values())], lambda it: words.get(it, it))
        self.taken = {name: [copies[it] for it in counts] for name, counts in self.taken.items()}
        self.state = [it._replace(next=copies[it.next]) for it in self.state]
        params = [*self.inputs.values(), *(it.current for it in self.state)]
        functions = (
            Function("step", params, copies[result], map(copies.__getitem__, side.effects))
            for side, result in zip((first, second), results, strict=True)
        )
        self.pairs = [pair.sides for pair in pair_outputs(*functions)]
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
        copies = substitute(roots, lambda node: shared.get(node, node))
        shown = [copies[node] for node in machine.outputs]
        state = [it._replace(next=copies[it.next]) for it in machine.state]
        return Side(
            state, dict(zip(circuit.outputs, shown, strict=False)), shown[len(circuit.outputs) :]
        )

    def proc(self, instance: Instance, most_ops: int, ends: Sequence[tuple[str, str]]) -> Side:
        """One activation. On each channel, the k-th receive that happens gets the k-th input.

        Its outputs are how many ops happen on each channel, and the k-th value sent. For the ends
        of channels in `ends`, they include the order of the ops.
        """
        cells = cells_of(instance.proc)
        current = {cell.name: self.variable(cell.initial.type) for cell in cells}
        outputs: dict[object, Node] = {}
        seen: dict[object, int] = {}
        none, tag = b.literal(0, most_ops.bit_length()), len(ends).bit_length()

        def change(node: Node) -> Node:
            if node.op == "state_read":
                return current[node.attrs[0]]
            if node.op not in IO:
                return node
            channel, happens = instance.channel(node), predicate_of(node) or ON
            key = (node.op, channel.name)
            position, seen[key] = outputs.get(key, none), seen.get(key, 0) + 1
            if key in ends:
                log = outputs.get("order", b.literal(0, tag * most_ops))
                outputs["order"] = choose(
                    happens, b.concat(log, b.literal(ends.index(key) + 1, tag))[: log.width], log
                )
            if node.op == "send":
                for k in range(seen[key]):
                    earlier = outputs.get((key, k), zero(channel.type))
                    outputs[key, k] = choose(happens & b.eq(position, k), node.operands[1], earlier)
                outputs[key] = choose(happens, position + 1, position)
                return zero(TOKEN)
            data = [self.input((channel.name, k), channel.type) for k in range(seen[key])]
            if channel.single_value:
                return b.tuple_(
                    zero(TOKEN),
                    choose(happens, data[0], zero(channel.type)),
                    *[happens] * (not node.attrs[2]),
                )
            if not node.attrs[2]:
                there = [self.input((channel.name, k, "valid"), ON.type) for k in range(seen[key])]
                happens &= b.sel(position, there[:-1], there[-1]) if there[1:] else there[0]
            outputs[key] = choose(happens, position + 1, position)
            value = b.sel(position, data[:-1], data[-1]) if data[1:] else data[0]
            return b.tuple_(
                zero(TOKEN),
                choose(happens, value, zero(channel.type)),
                *[happens] * (not node.attrs[2]),
            )

        copies = substitute(instance.proc.nodes, change)
        for channel in instance.channels.values():
            self.taken.setdefault(channel.name, []).append(
                outputs.get(("receive", channel.name), none)
            )
        state = [
            State(
                current[it.name],
                next_value(current[it.name], map(copies.__getitem__, it.writes)),
                it.initial.bits,
            )
            for it in cells
        ]
        return Side(state, outputs, [copies[it] for it in instance.proc.nodes if it.op in EFFECTS])

    def unrolled(self, state: Mapping[Node, Node]) -> Iterator[dict[Node, Node]]:
        """Yield, for one step after another from this state, what each node is in that step."""
        roots = [it for pair in self.pairs for it in pair] + [it.next for it in self.state]
        roots = postorder([*roots, *self.inputs.values(), *chain(*self.taken.values())])
        while True:
            known = {**state, **{it: self.variable(it.type) for it in self.inputs.values()}}
            copies = substitute(roots, lambda node: known.get(node, node))  # noqa: B023
            yield copies
            state = {it.current: copies[it.next] for it in self.state}
