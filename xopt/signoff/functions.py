"""Proves that a circuit computes a function, at once or after a fixed number of cycles.

The output in cycle `latency` is unrolled back to the inputs, from any state. It can equal the
function of cycle 0's arguments only if every path holds that many registers.
"""

from collections.abc import Sequence
from typing import NamedTuple

from xopt.ir.entities import Function
from xopt.ir.node import Node
from xopt.signoff.logic import Logic
from xopt.signoff.prover import GraphProver
from xopt.signoff.timeline import Timeline
from xopt.signoff.verdict import refuted, undecided


class Calling(NamedTuple):
    """The ports through which a circuit is called."""

    arguments: Sequence[str]
    result: str
    latency: int = 0
    valid_in: str | None = None
    valid_out: str | None = None


def prove_function(prover: GraphProver, function: Function, logic: Logic, calling: Calling) -> None:
    graph, latency, name = prover.graph, calling.latency, calling.result
    call, source = _one_call(prover, logic, calling), Timeline(graph)
    for param, port in zip(function.params, calling.arguments, strict=True):
        source.fix(param, 0, call.at(logic.inputs[port]))
    right = source.at(function.result)
    if not prover.equal(right, call.at(logic.outputs[name], latency)):
        _refute_first_call(prover, logic, calling, right)
        raise undecided(f"`{name}` is not proved to be the result after {latency} cycles")
    _prove_valid(prover, logic, calling)


def _one_call(prover: GraphProver, logic: Logic, calling: Calling) -> Timeline:
    """Return the cycles from a valid call to its result, with no reset among them."""
    timeline = _out_of_reset(prover, logic, range(calling.latency + 1))
    if calling.valid_in:
        timeline.fix(logic.inputs[calling.valid_in], 0, prover.graph.literal(1, 1))
    return timeline


def _refute_first_call(prover: GraphProver, logic: Logic, calling: Calling, right: Node) -> None:
    """Unlike a call from any state, this one is sure to be possible."""
    call, latency = _one_call(prover, logic, calling).start(logic.state.values()), calling.latency
    found = prover.graph.flat(call.at(logic.outputs[calling.result], latency))
    outcome = prover.equal(right, found)
    wanted, wrong = outcome.values([right, found])
    if wanted != wrong:
        raise refuted(
            f"in cycle {latency} of these inputs, `{calling.result}` is {wrong:#x}, "
            f"and should be {wanted:#x}",
            {
                port: outcome.values([call.at(node, cycle) for cycle in range(latency + 1)])
                for port, node in logic.inputs.items()
            },
        )


def _prove_valid(prover: GraphProver, logic: Logic, calling: Calling) -> None:
    """Valid comes out `latency` cycles after it went in, and is low until then."""
    if not calling.valid_in or not calling.valid_out:
        return
    latency, name, literal = calling.latency, calling.valid_out, prover.graph.literal
    valid_in, valid_out = logic.inputs[calling.valid_in], logic.outputs[name]

    def prove_low(timeline: Timeline, cycles: range, event: str) -> None:
        if not all(prover.equal(timeline.at(valid_out, at), literal(0, 1)) for at in cycles):
            raise undecided(f"`{name}` is not proved to be low after {event}")

    running = _out_of_reset(prover, logic, range(latency + 1))
    if not prover.equal(running.at(valid_out, latency), running.at(valid_in)):
        raise undecided(f"`{name}` is not proved to be `{calling.valid_in}`, {latency} cycles late")
    cycles = range(latency)
    prove_low(_out_of_reset(prover, logic, cycles).start(logic.state.values()), cycles, "the start")
    for port, idle in logic.idle.items():
        timeline = _out_of_reset(prover, logic, cycles := range(1, latency + 1))
        timeline.fix(logic.inputs[port], 0, literal(1 - idle, 1))
        prove_low(timeline, cycles, "a reset")


def _out_of_reset(prover: GraphProver, logic: Logic, cycles: range) -> Timeline:
    timeline = logic.timeline(prover.graph)
    for port, idle in logic.idle.items():
        for cycle in cycles:
            timeline.fix(logic.inputs[port], cycle, prover.graph.literal(idle, 1))
    return timeline
