"""Two procs or two blocks side by side, as one machine whose outputs come in pairs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from xopt.equivalence.outputs import pair_outputs
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.circuit import Circuit, State
from xopt.ir.netlist import ON, choose, zero
from xopt.ir.network import IO, Channel, Instance
from xopt.ir.node import Node, postorder, substitute
from xopt.ir.ops import EFFECTS
from xopt.ir.package import Function, predicate_of
from xopt.ir.storage import cells_of, divides, element, memories, next_value
from xopt.ir.types import BIT, TOKEN, ArrayType, Type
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
        self.premise = premise = premise_of(
            map(copies.__getitem__, first.effects), self.assumptions
        )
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
        copies = substitute(roots, lambda node: shared.get(node, node))
        shown = [copies[node] for node in machine.outputs]
        state = [it._replace(next=copies[it.next]) for it in machine.state]
        return Side(
            state, dict(zip(circuit.outputs, shown, strict=False)), shown[len(circuit.outputs) :]
        )

    def proc(self, instance: Instance, most_ops: int, ends: Sequence[tuple[str, str]]) -> Side:
        """One activation. For the ends of channels in `ends`, the order of the ops counts too."""
        cells = cells_of(instance.proc)
        current = {cell.name: self.variable(cell.initial.type) for cell in cells}
        ledger = _Transfers(self, most_ops, ends)

        def change(node: Node) -> Node:
            if node.op in IO:
                return ledger.add(node, instance.channel(node))
            return current[node.attrs[0]] if node.op == "state_read" else node

        copies, outputs = substitute(instance.proc.nodes, change), ledger.outputs
        for name in (channel.name for channel in instance.channels.values()):
            self.taken.setdefault(name, []).append(ledger.count(("receive", name)))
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
        roots = postorder(
            [*roots, self.premise, *self.inputs.values(), *chain(*self.taken.values())]
        )
        while True:
            known = {**state, **{it: self.variable(it.type) for it in self.inputs.values()}}
            copies = substitute(roots, lambda node: known.get(node, node))  # noqa: B023
            yield copies
            state = {it.current: copies[it.next] for it in self.state}


class _Transfers:
    """The sends and receives of one activation.

    On each channel, the k-th receive that happens gets the k-th input. The outputs are how many
    ops happen on each channel, and the k-th value sent.
    """

    def __init__(self, product: Product, most_ops: int, ends: Sequence[tuple[str, str]]) -> None:
        self.product, self.most_ops, self.ends = product, most_ops, ends
        self.outputs: dict[object, Node] = {}
        self._ops: Counter[tuple[str, str]] = Counter()

    def count(self, end: tuple[str, str]) -> Node:
        return self.outputs.get(end) or b.literal(0, self.most_ops.bit_length())

    def add(self, op: Node, channel: Channel) -> Node:
        """Return the op's result."""
        end, happens, outputs = (op.op, channel.name), predicate_of(op) or ON, self.outputs
        position, nothing = self.count(end), zero(channel.type)
        self._ops[end] += 1
        if end in self.ends:
            tag = b.literal(self.ends.index(end) + 1, len(self.ends).bit_length())
            log = outputs.get("order") or b.literal(0, tag.width * self.most_ops)
            outputs["order"] = choose(happens, b.concat(log, tag)[: log.width], log)
        if op.op == "send":
            for k in range(self._ops[end]):
                is_kth = happens & b.eq(position, k)
                outputs[end, k] = choose(is_kth, op.operands[1], outputs.get((end, k), nothing))
            outputs[end] = choose(happens, position + 1, position)
            return zero(TOKEN)

        def offered(type_: Type, *role: str) -> Node:
            *inputs, last = (
                self.product.input((channel.name, k, *role), type_) for k in range(self._ops[end])
            )
            return b.sel(position, inputs, last) if inputs else last

        if not channel.single_value:
            happens = happens if op.attrs[2] else happens & offered(BIT, "valid")
            outputs[end] = choose(happens, position + 1, position)
        data = choose(happens, offered(channel.type), nothing)
        return b.tuple_(zero(TOKEN), data, *[happens] * (not op.attrs[2]))
