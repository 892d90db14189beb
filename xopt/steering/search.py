"""Finds inputs that take a clocked design from its initial state to goals, one by one."""

from collections.abc import Callable, Iterable, Iterator

from xopt.circuits.netlist import ON, all_of, any_of
from xopt.ir.node import Node
from xopt.steering.finder import Finder
from xopt.steering.stepper import UNROLLING_COST, Row, Stepper, Unrolling

_DEPTHS = (2, 4, 8, 16, 32)
"""How many steps Z3 may take to get from one goal to the next."""
_MOST_RUNS = 4
AFTERMATH = 64
"""Random steps that should follow a steered run, in which a fault can come to light."""
RowAt = Callable[[int], Row]


def steered_runs(stepper: Stepper, row_at: RowAt, finder: Finder) -> Iterator[list[Row]]:
    """The stepper's first output has to stay 1, and each of the others is a goal.

    `row_at` gives a step's random inputs. One run may not do, since a goal may be a dead end.
    """
    left = list(range(1, len(stepper.outputs)))
    for _ in range(_MOST_RUNS):
        run: list[Row] = []
        state, count = stepper.start, len(left) + 1
        while 0 < len(left) < count:
            count = len(left)
            for row in _to_a_goal(stepper, state, row_at, len(run), left, finder):
                state, outputs = stepper.step(state, row)
                run.append(row)
                left = [goal for goal in left if not outputs[goal]]
                if len(left) < count:
                    break
        if not run:
            return
        yield run


def _to_a_goal(
    stepper: Stepper, state: Row, row_at: RowAt, first: int, goals: list[int], finder: Finder
) -> Iterable[Row]:
    """Return rows, from step `first` on, in which some goal is reached; or none."""
    unrolling, allowed, steps = Unrolling(stepper, state), ON, 0
    for depth in _DEPTHS:
        if not finder.spend(UNROLLING_COST * (depth - steps) * len(stepper.nodes)):
            break
        chances: dict[int, list[Node]] = {goal: [] for goal in goals}
        for step in range(steps, depth):
            outputs = unrolling.step(row_at(first + step))
            allowed = all_of(allowed, outputs[0])
            for goal in goals:
                chances[goal].append(all_of(allowed, outputs[goal]))
        steps, each = depth, [any_of(*by_step) for by_step in chances.values()]
        found = finder.find(any_of(*each))
        if found.status == "unknown" and len(each) > 1:  # one hard goal must not hide the others
            found = next((one for one in map(finder.find, each) if one.status == "found"), found)
        if found.status == "found":
            return unrolling.rows(found.values)
    return ()
