"""Looks for inputs on which two circuits differ at a port. Each find is confirmed by a run."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from xopt.circuits.circuit import State
from xopt.interp.program import Program, affordable_steps
from xopt.interp.stimulus import Stimulus
from xopt.ir.node import Node, postorder
from xopt.proof.solver import THOROUGH
from xopt.signoff.prover import GraphProver
from xopt.signoff.timeline import Timeline
from xopt.signoff.verdict import NotProvedError, refuted

Row = Mapping[Node, int]
_RUNS = 8
_CYCLES_SEARCHED = 32
_RESET_SHARE = 0.01


class Side(NamedTuple):
    """A circuit, in nodes of the graph."""

    outputs: Mapping[str, Node]
    state: Sequence[State]

    def nodes(self) -> list[Node]:
        stored = (node for current, after, _ in self.state for node in (current, after))
        return postorder([*self.outputs.values(), *stored])


class _Running:
    """One side in the interpreter."""

    def __init__(self, side: Side) -> None:
        self.side, self.nodes = side, side.nodes()
        self._program = Program(self.nodes)
        self._steps = self._program.compile(self.nodes)
        self._state: Row = {}

    def restart(self) -> None:
        self._state = {register.current: register.initial for register in self.side.state}

    def cycle(self, row: Row) -> dict[str, int]:
        program = self._program
        for node, value in (*row.items(), *self._state.items()):
            if node in program.slots:
                program[node] = value
        program.run(self._steps)
        self._state = {register.current: program[register.next] for register in self.side.state}
        return {port: program[node] for port, node in self.side.outputs.items()}


class Twins:
    """Two circuits on the same inputs. A difference between them is raised as a refutation."""

    def __init__(
        self,
        prover: GraphProver,
        inputs: Mapping[str, Node],
        idle: Mapping[str, int],
        wanted: Side,
        given: Side,
        what: str,
    ) -> None:
        self.prover, self.what = prover, what
        self.wanted, self.given = _Running(wanted), _Running(given)
        self.inputs = {port: node for port, node in inputs.items() if node.width}
        self.idle = {inputs[port]: value for port, value in idle.items()}
        self.nodes = postorder([*self.wanted.nodes, *self.given.nodes])
        state = {register.current for register in (*wanted.state, *given.state)}
        self.free = [node for node in self.nodes if node.op == "param" and node not in state]
        """The inputs, and the Verilog's `x`s."""
        self.clocked = bool(state)

    def simulate(self) -> None:
        """Each run has its own bias for each one-bit input, so that queues both fill and drain."""
        random, stimulus = Random(0), Stimulus(self.wanted.nodes, seed=0)
        cycles = affordable_steps(_RUNS * len(self.nodes))
        flags = [node for node in self.free if node.width == 1 and self.clocked]
        for run in range(_RUNS if self.clocked else 1):
            shares = {flag: random.choice((0.1, 0.5, 0.9)) for flag in flags}
            resets = _RESET_SHARE * (run % 2)
            shares |= {port: abs(idle - resets) for port, idle in self.idle.items()}
            self._run(
                dict(zip(self.free, row, strict=True))
                | {flag: int(random.random() < share) for flag, share in shares.items()}
                for row in stimulus.rows([node.type for node in self.free], cycles)
            )

    def search(self) -> None:
        """Ask the solver about one cycle after another, until it gives up."""
        prover, sides = self.prover, (self.wanted.side, self.given.side)
        timelines = [Timeline(prover.graph, side.state).start(side.state) for side in sides]
        for cycle in range(_CYCLES_SEARCHED if self.clocked else 1):
            right, found = (
                prover.graph.concat(
                    [timeline.at(side.outputs[port], cycle) for port in sides[0].outputs]
                )
                for side, timeline in zip(sides, timelines, strict=True)
            )
            if self.clocked:
                outcome = prover.holds(prover.graph.op("eq", [right, found], 1), THOROUGH // 2)
            else:
                outcome = prover.equal(right, found)
            if outcome.status == "refuted":
                self._run(
                    {node: outcome.model.get(timelines[0].at(node, at), 0) for node in self.free}
                    for at in range(cycle + 1)
                )
            if not outcome:
                return

    def _run(self, rows: Iterable[Row]) -> None:
        self.wanted.restart()
        self.given.restart()
        seen: list[Row] = []
        for row in rows:
            seen.append(row)
            right, found = self.wanted.cycle(row), self.given.cycle(row)
            for port, value in right.items():
                if found[port] != value:
                    raise self._refutation(port, value, found[port], seen)

    def _refutation(self, port: str, right: int, wrong: int, rows: Sequence[Row]) -> NotProvedError:
        shown = rows if self.clocked else rows[-1:]
        when = f"in cycle {len(rows) - 1} of these inputs" if self.clocked else "on this input"
        has_x = not set(self.free) <= set(self.inputs.values())
        verb = "can be" if has_x else "is"
        return refuted(
            f"{when}, `{port}` {verb} {wrong:#x} in {self.what}, and should be {right:#x}",
            {name: [row.get(node, 0) for row in shown] for name, node in self.inputs.items()},
        )
