"""Chooses the form of a function or proc that best meets the request, and schedules it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, cast

from xopt.codegen.options import CodegenOptions
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.bounds import Request
from xopt.codegen.scheduling.problem import UNTIMED, UNTIMED_IN_XLS, Problem
from xopt.codegen.scheduling.refusal import RefusalError, hindrance, refusal
from xopt.codegen.scheduling.schedule import Schedule, schedule
from xopt.codegen.scheduling.ties import Tie
from xopt.codegen.splitting import Refinements, product_note
from xopt.ir.entities import Entity, Kind, Proc
from xopt.mapping.forms import Form
from xopt.mapping.mapper import WEIGHTS, Mapper
from xopt.proof.answers import Answers
from xopt.timing.library import NO_CAUTION, Caution

_WORTH = 1.15
"""Split ops cost area and registers, so the period has to shrink by this factor."""
_DOUBT = 1.25
"""The estimate of a delay is seldom too high by more than this factor."""
_FOR_A_CLOCK = (0.05, 0.5, 3.0)
"""The weights of delay with which operators are built. They do not depend on the period, so a
slower clock can choose from all that a faster one could."""


class Pipeline(NamedTuple):
    problem: Problem
    schedule: Schedule

    @property
    def area(self) -> float:
        return self.problem.area(self.schedule.stage)


def pipeline(
    inlined: Entity,
    options: CodegenOptions,
    target: str,
    ahead: Sequence[tuple[int, int]] = (),
    ties: Sequence[Tie] = (),
) -> Pipeline:
    """Return the best pipeline whose form the kernel accepts."""
    if options.like_xls and options.split_ops:
        with suppress(RefusalError):  # XLS splits no op, so only a clock that needs it does here
            return pipeline(inlined, replace(options, split_ops=False), target, ahead, ties)
    forms, answers = Forms([inlined], options, target, ahead, ties), Answers()
    while True:
        found = forms.best()
        if options._is_estimate:
            return found
        if (proved := found.problem.form.proved(answers)) is found.problem.form:
            notes = filter(None, [found.schedule.note, product_note(found.problem)])
            return found._replace(schedule=replace(found.schedule, note="; ".join(notes) or None))
        forms.withdraw(found.problem, proved)


def with_operators(inlined: Kind, options: CodegenOptions, target: str) -> Kind:
    """Return logic that needs no schedule, with its operators built if they are to be."""
    if not options.builds_operators(target):
        return inlined
    built = Mapper(Form.of(inlined), options.library(target)).build(WEIGHTS[options.objective])
    return cast(Kind, built.proved(Answers()).entity)


def caution_for(design: Entity, options: CodegenOptions, target: str) -> Caution:
    """In real cells, a register's enable and reset are gates at the end of each stage."""
    library = options.library(target)
    if library.target != "asic" or library.caution == NO_CAUTION:
        return library.caution
    has_enable = isinstance(design, Proc) or bool(options.input_valid_signal)
    has_reset = bool(options.reset) and options.reset_data_path and not options.reset_asynchronous
    gates = has_enable * library.delays["mux"] + has_reset * library.delays["and"]
    return library.caution._replace(ps=library.caution.ps + gates)


class Forms:
    """The ways to build some equal designs: as words or as gates, and each split ever finer."""

    def __init__(
        self,
        designs: Sequence[Entity],
        options: CodegenOptions,
        target: str,
        ahead: Sequence[tuple[int, int]] = (),
        ties: Sequence[Tie] = (),
    ) -> None:
        self.options, self.target = options, target
        self.library = options.library(target)
        self._problem = partial(
            Problem,
            library=self.library,
            ahead=ahead,
            ties=ties,
            unit=options.delay_model == "unit",
            untimed=UNTIMED_IN_XLS if options.like_xls else UNTIMED,
        )
        self._designs = [Form.of(it) for it in designs]
        self.whole = self._problem(self._designs[0])
        period, throughput = options.clock_period_ps, options.worst_case_throughput
        self.asked = Request(
            1 if options.generator == "combinational" else options.pipeline_stages,
            period and max(period * (100 - options.clock_margin_percent) // 100, 1),
            _own_throughput(designs[0]) if throughput is None else max(throughput, 0),
        )
        period, caution = self.asked.period, caution_for(designs[0], options, target)
        self._aim = self.asked._replace(period=period and caution.aim(period))
        # A cut is put where the model is hopeful. With no cut, it errs to both sides alike.
        uncut = caution._replace(share=0) if target == "asic" else caution
        self._aim_uncut = self.asked._replace(period=period and uncut.aim(period))
        self._may_split = options.split_ops and options.delay_model != "unit"
        self._words = [
            self._refinements(it) for it in (self.whole, *map(self._problem, self._designs[1:]))
        ]

    def _refinements(self, problem: Problem) -> Refinements:
        return Refinements(problem, self._problem, self.asked.period, may_split=self._may_split)

    @cached_property
    def _gates(self) -> list[Refinements]:
        weights = _FOR_A_CLOCK if self.asked.period else [WEIGHTS[self.options.objective]]
        found: dict[tuple[int, float], Problem] = {}
        for mapper in (Mapper(it, self.library) for it in self._designs):
            for problem in (self._problem(mapper.build(it)) for it in weights):
                found.setdefault((problem.longest, problem.logic_area), problem)
        return [self._refinements(it) for it in found.values()]

    def _tiers(self, request: Request) -> Iterator[list[Refinements]]:
        """If operators are to be kept, they are built only where that gains a stage, or speed."""
        builds = self.options.builds_operators(self.target)
        yield self._gates if builds else self._words
        if not builds and self._may_split and self.target == "asic" and request.stages != 1:
            yield self._gates

    def withdraw(self, problem: Problem, proved: Form) -> None:
        """Put what was proved of a form in its place."""
        for each in (it for tier in self._tiers(self.asked) for it in tier):
            if each.withdraw(problem, proved):
                return

    def best(self) -> Pipeline:
        """Take the fewest stages or the shortest period, if one is open, then the least area."""
        request = self.asked
        if not request.period:
            stages = request.stages or bounds.fewest_stages(self.whole, request)
            return self._fastest(request._replace(stages=stages))
        tier, fitting = self._fitting(aim := self._aim_uncut)
        if aim != self._aim and 1 not in fitting.values():
            tier, fitting = self._fitting(aim := self._aim)
        if not fitting:
            return self._nearest(request)
        found = self._smallest(fitting, aim)
        return found if request.stages else self._no_larger(found, tier, fitting)

    def _nearest(self, request: Request) -> Pipeline:
        """With no time to spare, go as fast as the design can.

        One gate and its fan-out may even seem too slow, by less than the model can tell.
        """
        assert request.period
        is_one_gate = self._may_split and not (request.stages or self.whole.loops)
        shortest = min(self._periods(request).values(), default=None)
        if shortest is None or shortest > request.period * (_DOUBT if is_one_gate else 1):
            raise self._refusal(request)
        fastest = request._replace(period=shortest)
        found = self._smallest(self._fitting(fastest)[1], fastest)
        note = f"no stage can be shorter than about {shortest} ps, so the clock may be missed"
        return found._replace(schedule=replace(found.schedule, note=note))

    def _fitting(self, request: Request) -> tuple[list[Refinements], dict[Problem, int]]:
        """Return the forms that need the fewest stages at a period, and their tier."""
        best: tuple[list[Refinements], dict[Problem, int]] = [], {}
        for tier in self._tiers(request):
            found = _with_fewest_stages(tier, request)
            if found and (not best[1] or min(found.values()) < min(best[1].values())):
                best = tier, found
            if found and (request.stages or min(found.values()) == 1):
                break
        return best

    def _smallest(self, fitting: dict[Problem, int], request: Request) -> Pipeline:
        found: list[Pipeline] = []
        for problem in sorted(fitting, key=lambda it: it.logic_area):
            if all(problem.logic_area < it.area for it in found):
                staged = request._replace(stages=fitting[problem])
                found.append(Pipeline(problem, schedule(problem, staged)))
        return min(found, key=lambda it: it.area)

    def _no_larger(
        self, found: Pipeline, tier: list[Refinements], fitting: dict[Problem, int]
    ) -> Pipeline:
        """Saving a stage can cost area, by faster gates or a wider cut. Then it is not saved."""
        fewest, request = found.schedule.stages, self._aim
        while True:
            staged = request._replace(stages=found.schedule.stages)
            shortest = min(bounds.shortest_period(it, staged) or 0 for it in fitting)
            request = request._replace(period=shortest - 1)
            fitting = _with_fewest_stages(tier, request) if shortest > 1 else {}
            fitting = {it: n for it, n in fitting.items() if it.logic_area < found.area}
            if not fitting or (faster := self._smallest(fitting, request)).area >= found.area:
                break
            found = faster
        if found.schedule.stages == fewest:
            return found
        note = f"--pipeline-stages {fewest} also meets this clock, with more area"
        return found._replace(schedule=replace(found.schedule, note=note))

    def _periods(self, request: Request) -> dict[Problem, int]:
        """Return the shortest period of each form that has one, the plainest form first."""
        periods = {}
        for each in (it for tier in self._tiers(request) for it in tier):
            for problem in each:
                if (shortest := bounds.shortest_period(problem, request)) is not None:
                    periods[problem] = shortest
                    if request.stages and shortest * request.stages <= 1.05 * problem.longest:
                        break
                if request.stages == 1:
                    break
        return periods

    def _fastest(self, request: Request) -> Pipeline:
        if not (periods := self._periods(request)):
            raise self._refusal(request)
        problem = next(it for it in periods if periods[it] <= _WORTH * min(periods.values()))
        relaxed = periods[problem] * (100 + self.options.period_relaxation_percent) // 100
        found = schedule(problem, request._replace(period=relaxed))
        return Pipeline(problem, replace(found, note=hindrance([*periods][-1], request)))

    def _refusal(self, request: Request) -> Exception:
        periods = self._periods(request)
        best = min(periods, key=periods.__getitem__, default=self.whole)
        margin = self.options.clock_margin_percent

        def fits(request: Request) -> bool:
            return bool(self._fitting(request)[1] if request.period else self._periods(request))

        return refusal(self.whole, best, self.asked, margin, fits)


def _with_fewest_stages(tier: Sequence[Refinements], request: Request) -> dict[Problem, int]:
    """Return the forms that need the fewest stages. Each is split no finer than that takes."""
    assert request.period
    found: dict[Problem, int] = {}
    for each in tier:
        counts = {}
        for problem in each:
            least = -(-problem.longest // request.period)
            if bounds.earliest(problem, request) is not None:
                counts[problem] = request.stages or bounds.fewest_stages(problem, request) or 1
                if request.stages or counts[problem] <= max(least, 1):
                    break
        if counts:
            coarsest = min(counts, key=counts.__getitem__)
            found[coarsest] = counts[coarsest]
    return {it: count for it, count in found.items() if count == min(found.values())}


def _own_throughput(entity: Entity) -> int:
    found = (re.fullmatch(r"initiation_interval\((\d+)\)", it.text) for it in entity.attributes)
    return next((int(match[1]) for match in found if match), 1)
