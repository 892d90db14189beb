"""Flat synchronous logic: the form in which every design becomes hardware."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Entity, callee
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder, transform


class Register(NamedTuple):
    """`current` is a `param`. It starts at `initial`, and returns there while `reset` is 1."""

    current: Node
    data: Node
    enable: Node | None = None
    reset: Node | None = None
    initial: int = 0
    asynchronous: bool = False

    @property
    def drivers(self) -> list[Node]:
        return [node for node in (self.data, self.enable, self.reset) if node]

    def held_in_reset(self, value: Node) -> Node:
        initial = b.flat_literal(self.initial, value.type)
        return b.sel(self.reset, [value, initial]) if self.reset else value

    def next(self) -> Node:
        loaded = b.sel(self.enable, [self.current, self.data]) if self.enable else self.data
        return self.held_in_reset(loaded)


class Reset(NamedTuple):
    port: str
    active_low: bool = False
    asynchronous: bool = False


class State(NamedTuple):
    current: Node
    next: Node
    initial: int


class Machine(NamedTuple):
    """One step of a design as pure logic: from inputs and state to outputs and the next state."""

    inputs: Sequence[Node]
    state: Sequence[State]
    outputs: Sequence[Node]


class Instance(NamedTuple):
    """A module within another. Its `outputs` are `param` nodes of the outer one."""

    name: str
    module: Circuit
    inputs: Mapping[str, Node]
    outputs: Mapping[str, Node]
    is_operator: bool = False
    """Whether it is plain logic, which can stand among the wires in the order of the data."""


class Hierarchy(NamedTuple):
    top: Circuit
    flat: Mapping[Node, Node]
    """For a node of any of the modules, the same value in the flat circuit."""


@dataclass(eq=False, kw_only=True, repr=False)
class Circuit(Entity):
    """Inputs and registers are `param` nodes. Its effects happen at the clock's rising edge."""

    keyword = "circuit"
    nodes: list[Node] = field(init=False)
    inputs: dict[str, Node]
    outputs: dict[str, Node]
    registers: Sequence[Register] = ()
    effects: Sequence[Node] = ()
    probes: Mapping[tuple[str, ...], Node] = field(default_factory=dict)
    """Values that a testbench may watch. They are no part of the hardware."""
    clock: str | None = None
    reset: Reset | None = None
    stages: Mapping[Node, int] = field(default_factory=dict)
    """The pipeline stage that computes a node, or that loads a register."""
    sources: Mapping[Node, tuple[Entity, Node]] = field(default_factory=dict)
    """For a node that is a copy, the function, proc or block and the node that it copies."""
    hierarchy: Callable[[], Hierarchy] | None = None
    """For a circuit that was flattened, makes the same design as modules."""
    instances: Sequence[Instance] = ()
    """Only such a module has any."""
    listed_first: str | None = None
    """An output that stands before the others in the module's header."""
    about: str = ""
    """What such a module is, for its reader."""

    def __post_init__(self) -> None:
        state = [it for register in self.registers for it in (register.current, *register.drivers)]
        self.nodes = postorder([*self.inputs.values(), *self.effects, *self.driven, *state])

    @property
    def driven(self) -> list[Node]:
        """What leaves through a port: the outputs, and the inputs of instances."""
        fed = (it for instance in self.instances for it in instance.inputs.values())
        return [*self.outputs.values(), *fed]

    def cleared(self) -> dict[Node, Node]:
        """Return what each register with an asynchronous reset shows within the cycle."""
        return {r.current: r.held_in_reset(r.current) for r in self.registers if r.asynchronous}

    def machine(self, watched: Iterable[Node] = ()) -> Machine:
        """The outputs are the ports, and then the `watched` nodes."""
        nexts = [register.next() for register in self.registers]
        roots = [*nexts, *self.outputs.values(), *watched]
        cleared = self.cleared()
        copies = transform(roots, lambda node: cleared.get(node, node))
        state = [
            State(register.current, copies[after], register.initial)
            for register, after in zip(self.registers, nexts, strict=True)
        ]
        return Machine([*self.inputs.values()], state, [copies[it] for it in roots[len(state) :]])

    def with_models(self) -> Circuit:
        """Return the circuit with each foreign function's body in place of the user's Verilog."""
        copies = transform([*self.nodes, *self.probes.values()], model)
        return replace(
            self,
            outputs={name: copies[node] for name, node in self.outputs.items()},
            registers=[rewired(register, copies) for register in self.registers],
            effects=[copies[effect] for effect in self.effects],
            probes={key: copies[node] for key, node in self.probes.items()},
            origins={copies[node]: it for node, it in self.origins.items() if node in copies},
            stages={},
            hierarchy=None,
        )


def rewired(register: Register, copies: Mapping[Node, Node]) -> Register:
    enable, reset = (it and copies[it] for it in (register.enable, register.reset))
    return register._replace(data=copies[register.data], enable=enable, reset=reset)


def model(node: Node) -> Node:
    """Return a foreign function's body in place of a call to it. Any other node stays."""
    if node.op != "invoke":
        return node
    body = inline(callee(node), foreign=True)
    if body.effects:
        cause = f"`{body.name}` is a foreign function, so its asserts and traces cannot be built"
        raise XoptError(cause, body.locate())
    arguments = dict(zip(body.params, node.operands, strict=True))
    return transform([body.result], lambda it: arguments.get(it, it))[body.result]
