"""Proves that two circuits agree on every output in every cycle, by induction.

Registers of one name must start equal, and be equal again after any cycle. On the way there, wires
of one name are proved equal from the inputs up, so that each query holds about one operator.
"""

from collections.abc import Mapping

from xopt.circuits.circuit import State
from xopt.ir.node import Node
from xopt.signoff.logic import Logic
from xopt.signoff.prover import GraphProver
from xopt.signoff.timeline import Timeline
from xopt.signoff.traces import Side, Twins
from xopt.signoff.verdict import undecided

_MOST_MISSES = 4
"""After this many wires that are not proved, the wires behind them are not worth asking about."""

Goals = Mapping[str, tuple[Node, Node]]
"""Pairs of nodes of the graph that must be equal, by what messages call them."""


def prove_same(prover: GraphProver, wanted: Logic, given: Logic, what: str) -> None:
    """Both have the same ports. `what` is the given circuit, as messages call it."""
    ours, theirs = wanted.timeline(prover.graph), given.timeline(prover.graph)
    inputs = {port: theirs.at(node) for port, node in given.inputs.items()}
    for port, node in wanted.inputs.items():
        ours.fix(node, 0, inputs[port])
    paired = _paired_registers(wanted, given)
    for register, twin in paired.values():
        ours.fix(register.current, 0, theirs.at(twin.current))
    misses = _merge_wires(prover, wanted, given, ours, theirs)

    pairs = {f"`{port}`": (node, given.outputs[port]) for port, node in wanted.outputs.items()}
    pairs |= {f"the next value of `{name}`": (x.next, y.next) for name, (x, y) in paired.items()}
    for name, ((x, _, _), (y, _, _)) in paired.items():
        cleared = wanted.cleared.get(x, x), given.cleared.get(y, y)
        pairs[f"the asynchronous reset of `{name}`"] = cleared
    goals = {name: (ours.at(x), theirs.at(y)) for name, (x, y) in pairs.items()}
    if not misses:
        goals = {name: pair for name, pair in goals.items() if not prover.equal(*pair, brief=True)}
    wrong_start = next((name for name, (x, y) in paired.items() if x.initial != y.initial), None)
    if not goals and not wrong_start:
        return
    twins = Twins(prover, inputs, wanted.idle, _side(wanted, ours), _side(given, theirs), what)
    twins.simulate()
    failure = wrong_start and f"the initial value of `{wrong_start}` differs"
    if failure := failure or _first_failure(prover, goals):
        twins.search()
        raise undecided(f"in {what}, {failure}, but no input was found that shows it at a port")


def _paired_registers(wanted: Logic, given: Logic) -> dict[str, tuple[State, State]]:
    """A register with no twin may hold anything, so a proof cannot rest on it."""
    observed = set(wanted.observed())
    return {
        name: (register, twin)
        for name, register in wanted.state.items()
        if register.current in observed
        and (twin := given.state.get(name))
        and twin.current.width == register.current.width
    }


def _merge_wires(
    prover: GraphProver, wanted: Logic, given: Logic, ours: Timeline, theirs: Timeline
) -> int:
    """Make one node of each two wires that are proved equal. Return how many were not."""
    twins = {node: given.wires[name] for name, node in wanted.wires.items() if name in given.wires}
    misses = 0
    for node in wanted.observed():
        if node in twins and twins[node].width == node.width and misses < _MOST_MISSES:
            value = theirs.at(twins[node])
            if prover.equal(ours.at(node), value, brief=True):
                ours.fix(node, 0, value)
                prover.cut_at(value)
            else:
                misses += 1
    return misses


def _first_failure(prover: GraphProver, goals: Goals) -> str | None:
    for name, pair in zip(goals, prover.swept([*goals.values()]), strict=True):
        if (outcome := prover.equal(*pair)).status == "refuted":
            return f"{name} differs in some state"
        if not outcome:
            return f"{name} is too hard for the solver and may differ"
    return None


def _side(logic: Logic, timeline: Timeline) -> Side:
    observed = set(logic.observed())
    return Side(
        {port: timeline.graph.flat(timeline.at(node)) for port, node in logic.outputs.items()},
        [
            State(timeline.at(current), timeline.at(after), initial)
            for current, after, initial in logic.state.values()
            if current in observed and current.op == "param"
        ],
    )
