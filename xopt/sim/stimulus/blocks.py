"""Rows of inputs for a block."""

from collections.abc import Sequence

from xopt.circuits.circuit import Circuit
from xopt.errors import XoptError
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import UNKNOWN
from xopt.ir.node import Node
from xopt.steering.allowed import allowed_rows, premise_of
from xopt.steering.finder import Finder
from xopt.steering.goals import Goals
from xopt.steering.search import AFTERMATH, steered_runs
from xopt.steering.stepper import Row, Stepper


class RowStimulus:
    def __init__(self, circuit: Circuit, assumptions: Assumptions) -> None:
        self._circuit = circuit
        self._premise = premise_of(circuit.effects, assumptions)
        self._resets = [list(circuit.inputs).index(circuit.reset.port)] if circuit.reset else []
        # The selects of a FIFO or of a register's enable are not in the IR text.
        self.goals = Goals([circuit], lambda node: bool(circuit.origins.get(node, UNKNOWN).place))

    def given(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Return the user's rows, up to the first that breaks an assumption."""
        kept = self._watch(rows)
        if rows and not kept:
            raise XoptError("the given inputs break the assumptions in the first cycle")
        self.goals.rule_out_constants()
        return kept

    def directed(self, random: Sequence[Row], cycles: int) -> list[Sequence[Row]]:
        """Return runs from the initial state. Hardware should run the first, for `cycles`."""
        goals, finder = self.goals, Finder()
        plain = self._watch(self._allowed(random, Finder()))
        if random and not plain:
            raise XoptError("no input was found that meets the assumptions in the first cycle")
        goals.rule_out_constants()
        goals.rule_out_by_solver(finder, self._premise)
        goals.start_steering()
        if not goals.open:
            return [plain]

        def row_at(cycle: int) -> Row:
            """The first row has a reset, and the second has none."""
            row = list(random[cycle % len(random)])
            for i in self._resets:
                row[i] = random[min(cycle, 1)][i]
            return row

        runs: list[Sequence[Row]] = []
        for start in steered_runs(self._stepper(goals.open), row_at, finder):
            rest = random[1 : AFTERMATH if runs else max(cycles, AFTERMATH)]
            runs.append(self._watch(self._allowed([*start, *rest], finder)))
        return [*runs, plain]

    def _stepper(self, goals: Sequence[Node]) -> Stepper:
        machine = self._circuit.machine([self._premise, *goals])
        return Stepper(machine._replace(outputs=machine.outputs[-1 - len(goals) :]), self._resets)

    def _allowed(self, rows: Sequence[Row], finder: Finder) -> Sequence[Row]:
        return rows if self._premise.value else allowed_rows(self._stepper([]), rows, finder)

    def _watch(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Take note of the goals that the rows reach, for as long as they meet the assumptions."""
        goals = self.goals.open
        stepper = self._stepper(goals)
        state, left = stepper.start, dict(enumerate(goals, 1))
        for cycle, row in enumerate(rows):
            if not left and self._premise.value:
                break
            state, outputs = stepper.step(state, row)
            if not outputs[0]:
                return rows[:cycle]
            self.goals.reach([left.pop(i) for i in list(left) if outputs[i]])
        return rows
