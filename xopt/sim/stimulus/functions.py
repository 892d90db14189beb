"""Calls for a function."""

from collections.abc import Sequence

from xopt.circuits.netlist import all_of
from xopt.errors import XoptError
from xopt.interp.interpreter import evaluate, run_batch
from xopt.interp.lanes import Lanes
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function
from xopt.ir.inline import inline
from xopt.ir.node import Node
from xopt.ir.values import Call, Value
from xopt.steering.allowed import allowed_calls, premise_of
from xopt.steering.finder import Finder
from xopt.steering.goals import Goals

_FIRST_LOOK = 256
"""These calls reach most goals, so the others need only run the logic of the rest."""
_VARIANTS = 4
"""Calls made from each of Z3's answers; the arguments that it leaves free are random."""
_LANES_COST = 10
"""Of running one node on a few calls, in a `Finder`'s units."""


class CallStimulus:
    def __init__(self, function: Function, assumptions: Assumptions) -> None:
        self._flat = inline(function, foreign=True)
        self._premise = premise_of(self._flat.effects, assumptions)
        self.goals = Goals([self._flat])
        self.leading = 0
        """So many of the first calls reach all that the others do."""

    def given(self, calls: Sequence[Call]) -> list[Call]:
        """Return those of the user's calls that meet the assumptions."""
        holds = evaluate(Function("premise", self._flat.params, self._premise), calls)
        kept = [call for call, outcome in zip(calls, holds, strict=True) if outcome.value.bits]
        if calls and not kept:
            raise XoptError("none of the given calls meets the assumptions")
        self._watch(kept)
        self.goals.rule_out_constants()
        return kept

    def directed(self, random: Sequence[Call]) -> list[Call]:
        """Return the calls, led by the rarest: hardware may have time for only the first few."""
        goals, params, finder = self.goals, self._flat.params, Finder()
        calls = allowed_calls(params, self._premise, random)
        common = self._watch(calls[:_FIRST_LOOK])
        goals.rule_out_constants()
        rare = self._watch(calls[_FIRST_LOOK:])
        goals.rule_out_by_solver(finder, self._premise)
        goals.start_steering()
        solved: list[Call] = []
        spares: list[Call] = []
        for goal in goals.open:
            if finder.allowance <= 0:
                break
            if not goals.is_open(goal):
                continue
            status, found = finder.find(all_of(goal, self._premise))
            if status == "impossible":
                goals.rule_out(goal)
            elif status == "found":
                chosen = {param: Value(param.type, bits) for param, bits in found.items()}
                variants = [tuple(map(chosen.get, params, call)) for call in calls[-_VARIANTS:]]
                solved.append(variants[0])
                spares += variants[1:]
                self._watch(variants, finder)
        leaders = dict.fromkeys([*solved, *rare, *common])
        self.leading = len(leaders)
        return [*leaders | dict.fromkeys(spares), *calls]

    def _watch(self, calls: Sequence[Call], finder: Finder | None = None) -> list[Call]:
        """Return the calls that are the first to reach some goal, the latest first."""
        if not calls or not (goals := self.goals.open):
            return []
        first: dict[Node, int] = {}

        def watch(node: Node, values: Lanes) -> None:
            if self.goals.is_open(node) and values.any():
                first[node] = int(values.argmax())

        logic = Function("goals", self._flat.params, goals[0], goals)
        run_batch(logic, calls, watch)
        self.goals.reach(first)
        if finder:
            finder.spend(_LANES_COST * len(logic.nodes))
        return [calls[i] for i in sorted(set(first.values()), reverse=True)]
