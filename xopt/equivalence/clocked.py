"""Whether two procs or two blocks are equal: by induction, or else by a search for a trace."""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from xopt.circuits.blocks import flatten
from xopt.circuits.circuit import Circuit
from xopt.circuits.netlist import OFF, any_of, choose, zero
from xopt.equivalence.functions import check_equivalence
from xopt.equivalence.steps import Product
from xopt.interp.blocks import evaluate_block
from xopt.interp.inputs import random_inputs
from xopt.interp.outcome import Outcome, first_difference
from xopt.interp.procs import to_values, typed_streams
from xopt.interp.program import Program, affordable_steps
from xopt.interp.streams import Reference, random_streams, reference_difference
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Block, Function
from xopt.ir.interfaces import check_same_interface
from xopt.ir.network import Channel, Instance, Network
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, EFFECTS
from xopt.ir.order import IO
from xopt.ir.package import Design, Package, as_package
from xopt.ir.types import UNIT
from xopt.ir.values import Value, format_channels
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.verdict import Verdict
from xopt.rewriting.invariants import decide_quickly, find_invariant
from xopt.steering.allowed import allowed_inputs, check_possible

Inputs = dict[str, list[Value]]
Products = Iterator[tuple[Hashable, Callable[[], Product]]]
"""How to make each product, after its kind. Those of one kind need only one proof."""
_DEEPEST_INDUCTION = 8


@dataclass(frozen=True)
class ClockedEquivalence:
    """The result of `check_clocked_equivalence`. It is true only when they are proved equal."""

    status: Literal["proved", "refuted", "unknown"]
    counterexample: Inputs | None = None
    """Values for each input channel or port, on which the interpreter shows the difference."""
    detail: str = ""
    steps: int = 0
    """When undecided, the activations or cycles from the start that are proved equal."""
    assumptions: tuple[str, ...] = ()
    """Runs were compared only for as long as these hold."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        found = None if self.counterexample is None else format_channels(self.counterexample)
        return {
            "status": self.status,
            "counterexample": found,
            "detail": self.detail,
            "steps": self.steps,
            "assumptions": list(self.assumptions),
        }


def check_clocked_equivalence(
    first: Design,
    second: Design,
    *,
    timeout: float = 60,
    steps: int = 64,
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
) -> ClockedEquivalence:
    """Compare the tops of two packages from their initial state, for all time.

    Blocks must agree on every port in every cycle, and the second may have no new combinational
    path. Procs must agree on what each activation sends and receives, and on what those ops wait
    for. If induction fails, the first `steps` cycles or activations are searched. `assume` and
    `assume_asserts` are as for `check_equivalence`.
    """
    first, second = as_package(first), as_package(second)
    check_same_interface(first, second)
    assumptions = Assumptions.of(assume, assume_asserts)
    result = _check(assumptions.added_to(first), second, assumptions, timeout, steps)
    return replace(result, assumptions=tuple(assumptions.names(first)))


def _check(
    first: Package, second: Package, assumptions: Assumptions, timeout: float, steps: int
) -> ClockedEquivalence:
    deadline = time.monotonic() + timeout
    designs = (_Blocks if isinstance(first.entity(), Block) else _Procs)(assumptions, first, second)
    for count in (4, 32, 256):
        inputs = allowed_inputs(first, assumptions, random_inputs(first, count))
        if (found := designs.refute(inputs)) is not None:
            return found
        if time.monotonic() > deadline:
            break
    if reason := designs.obstacle():
        return ClockedEquivalence("unknown", detail=reason)
    results: list[ClockedEquivalence] = []
    proved: set[Hashable] = set()
    for kind, product in designs.products():
        if kind in proved:
            continue
        if time.monotonic() > deadline:
            results.append(ClockedEquivalence("unknown", detail=f"no answer in {timeout:g} s"))
            break
        results += (own := [*_Search(designs, product(), deadline).results(steps)])
        proved |= {kind} if all(own) else set()
    if isinstance(designs, _Blocks) and (path := designs.new_path()):
        results.append(ClockedEquivalence("unknown", detail=path))
    failures = sorted((it for it in results if not it), key=lambda it: (it.status, it.steps))
    return failures[0] if failures else ClockedEquivalence("proved")


class _Search:
    def __init__(self, designs: "_Blocks | _Procs", product: Product, deadline: float) -> None:
        self.designs, self.product, self.deadline = designs, product, deadline
        self._start = {
            word.current: b.flat_literal(word.initial, word.current.type) for word in product.state
        }

    def decide(self, assumed: Node, equations: Sequence[Equation]) -> Verdict:
        """What Z3 cannot decide at once goes to the checker for functions."""
        if time.monotonic() > self.deadline:
            return Verdict("unknown")
        if (verdict := decide_quickly(assumed, equations)).status != "unknown":
            return verdict
        sides = [b.tuple_(*side) for side in zip(*equations, strict=True)]
        params = [node for node in postorder([assumed, *sides]) if node.op == "param"]
        first, second = (
            Function("step", params, choose(assumed, it, zero(it.type))) for it in sides
        )
        result = check_equivalence(first, second, timeout=(self.deadline - time.monotonic()) / 3)
        return Verdict(result.status, dict(zip(params, result.counterexample or (), strict=False)))

    def results(self, steps: int) -> Iterator[ClockedEquivalence]:
        """Compare the values, and then the order of ops."""
        product = self.product
        invariant = find_invariant(product.state, self.decide)
        assumed, words = invariant.assuming([it.current for it in product.state])
        anywhere = {it.current: word for it, word in zip(product.state, words, strict=True)}
        if product.premise.value != 1:
            check_possible(next(product.unrolled([], self._start))[product.premise])
        yield self._prove(product.pairs, assumed, anywhere, steps)
        if product.disorders:
            never = [(any_of(*product.disorders.values()), OFF)]
            yield self._prove(never, assumed, anywhere, steps)

    def _prove(
        self, goals: Sequence[Equation], assumed: Node, anywhere: Mapping[Node, Node], steps: int
    ) -> ClockedEquivalence:
        """Every state that can be reached is one of `anywhere` in which `assumed` holds."""
        product, history = self.product, []
        later = product.unrolled(goals, anywhere)
        for depth, frame in enumerate(islice(product.unrolled(goals, self._start), steps + 1)):
            # The first `depth` steps agree. If so many in a row always bring one more, all do.
            if depth <= _DEEPEST_INDUCTION:
                pairs = _within(next(later), goals)
                if self.decide(assumed, pairs):
                    return ClockedEquivalence("proved")
                assumed = b.and_(assumed, *[b.eq(*pair) for pair in pairs])
            if depth == steps:
                break
            history.append(frame)
            verdict = self.decide(TRUE, _within(frame, goals))
            if verdict.status == "refuted":
                return self._explain(_evaluated(history, verdict.counterexample))
            if not verdict:
                break
        cause = "the time is up" if time.monotonic() > self.deadline else "induction fails"
        detail = f"the first {depth} {self.designs.unit} are proved equal, but {cause}"
        return ClockedEquivalence("unknown", None, detail, depth)

    def _explain(self, frames: Sequence[Mapping[Node, int]]) -> ClockedEquivalence:
        """The last of these steps differs. That refutes only if the interpreter shows it too."""
        if (found := self.designs.refute(self.designs.trace(self.product, frames))) is not None:
            return found
        depth, disorders = len(frames) - 1, self.product.disorders.items()
        detail = next(
            (f"in activation {depth}, {text}" for text, bit in disorders if frames[-1].get(bit)),
            f"activation {depth} differs, but no stream was seen to",
        )
        return ClockedEquivalence("unknown", None, detail, depth)


def _within(frame: Mapping[Node, Node], goals: Sequence[Equation]) -> list[Equation]:
    return [(frame[x], frame[y]) for x, y in goals]


def _evaluated(
    frames: Sequence[Mapping[Node, Node]], found: Mapping[Node, Value]
) -> list[dict[Node, int]]:
    nodes = postorder(node for frame in frames for node in frame.values())
    program = Program(nodes)
    for node in (it for it in found if it in program.slots):
        program[node] = found[node].bits
    program.run(program.compile(nodes))
    return [{node: program[copy] for node, copy in frame.items()} for frame in frames]


def _long_loop(nodes: Sequence[Node]) -> str | None:
    return next((f"a {it.op} may run too long to unroll" for it in nodes if it.op in CALLS), None)


def _combinational_inputs(circuit: Circuit) -> dict[str, frozenset[str]]:
    """Return the inputs that reach each output through no register."""
    outputs = circuit.machine().outputs
    found = {port: frozenset([name]) for name, port in circuit.inputs.items() if port.width}
    for node in (node for node in postorder(outputs) if node not in found):
        found[node] = frozenset().union(*(found[part] for part in node.operands if node.width))
    return {name: found[node] for name, node in zip(circuit.outputs, outputs, strict=True)}


class _Blocks:
    unit = "cycles"

    def __init__(self, assumptions: Assumptions, *packages: Package) -> None:
        self.assumptions = assumptions
        self.packages = packages
        self.circuits = [flatten(it, it.block()).with_models() for it in packages]

    def obstacle(self) -> str | None:
        return _long_loop([node for circuit in self.circuits for node in circuit.nodes])

    def new_path(self) -> str | None:
        """Describe a combinational path that only the second has, since it could close a loop."""
        first, second = map(_combinational_inputs, self.circuits)
        for port, inputs in second.items():
            if new := inputs - first[port]:
                return f"`{port}` depends combinationally on `{min(new)}` in the second design only"
        return None

    def products(self) -> Products:
        product = Product(self.assumptions)
        yield None, partial(product.join, *map(product.block, self.circuits))

    def trace(self, product: Product, frames: Sequence[Mapping[Node, int]]) -> Inputs:
        ports = product.inputs.items()
        return {str(name): [Value(it.type, frame[it]) for frame in frames] for name, it in ports}

    def refute(self, inputs: Inputs) -> ClockedEquivalence | None:
        cycles = max(map(len, inputs.values()), default=256)
        runs = [evaluate_block(package, inputs, cycles) for package in self.packages]
        for cycle in range(cycles):
            events = [tuple(event for at, event in it.events if at == cycle) for it in runs]
            if self.assumptions.broken_by(events[0]):
                break
            for port in (*runs[0].outputs, None):
                values = [it.outputs[port][cycle] if port else Value(UNIT, 0) for it in runs]
                if difference := first_difference(*map(Outcome, values, events)):
                    what, x, y = difference
                    what = f"`{port}`" if what == "out" else what
                    detail = f"in cycle {cycle}, {what} is {x} in the first, {y} in the second"
                    trace = {name: column[: cycle + 1] for name, column in inputs.items()}
                    return ClockedEquivalence("refuted", trace, detail)
        return None


def _shape(channel: Channel) -> object:
    has_no_ready = channel.options.get("flow_control") == "valid_data"
    return channel.type, channel.single_value, channel.initial, has_no_ready


def _kind(pair: Sequence[Instance]) -> Hashable:
    """Return all that the product of two instances depends on, but for its channels' names."""
    numbers: dict[str, int] = {}
    channels = (it.channel(op) for it in pair for op in it.proc.nodes if op.op in IO)
    wiring = [
        (numbers.setdefault(it.name, len(numbers)), it.type, it.single_value) for it in channels
    ]
    return *[(it.proc, it.in_line) for it in pair], *wiring


class _Procs:
    """Two networks are compared proc by proc, so they must have the same shape."""

    unit = "activations"

    def __init__(self, assumptions: Assumptions, *packages: Package) -> None:
        self.assumptions = assumptions
        self.networks = [Network(it, it.proc(), foreign=True) for it in packages]
        self.active = [
            [
                it
                for it in network.instances
                if any(node.op in (*IO, *EFFECTS) for node in it.proc.nodes)
            ]
            or network.instances[:1]
            for network in self.networks
        ]

    def obstacle(self) -> str | None:
        shapes = [
            (len(active), {channel.name: _shape(channel) for channel in network.channels})
            for network, active in zip(self.networks, self.active, strict=True)
        ]
        if shapes[0] != shapes[1]:
            return "the networks have different procs or channels, and no stream was seen to differ"
        return _long_loop([node for side in self.active for it in side for node in it.proc.nodes])

    def products(self) -> Products:
        for pair in zip(*self.active, strict=True):
            yield _kind(pair), partial(Product(self.assumptions).procs, *pair)

    def trace(self, product: Product, frames: Sequence[Mapping[Node, int]]) -> Inputs:
        streams: dict[str, list[int]] = {name: [] for name in self.networks[0].inputs}
        for frame in frames:
            for turn, takes in sorted(product.taken.items()):
                if frame[takes] and turn.end.channel in streams:
                    streams[turn.end.channel].append(frame[product.inputs[turn]])
        return to_values(self.networks[0], streams)

    def refute(self, inputs: Inputs) -> ClockedEquivalence | None:
        network = self.networks[0]
        flat, spare = typed_streams(network, inputs), random_streams(network, 16, 1)
        ticks = affordable_steps(sum(len(it.proc.nodes) for it in network.instances))
        runs = [Reference(it, flat, spare, ticks) for it in self.networks]
        found = reference_difference(*runs)
        if found is None or not found.certain or self.assumptions.broken_by(runs[0].events):
            return None
        what = (
            f"value {found.position} of `{found.channel}`"
            if found.channel in network.outputs
            else found.channel
        )
        return ClockedEquivalence(
            "refuted", inputs, "{} is {} in the first, {} in the second".format(what, *found.values)
        )
