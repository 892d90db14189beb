"""The hardware that `build` would make at each of many clock periods, and what each costs."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from xopt import progress
from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.codegen.pipelining import caution_for
from xopt.codegen.scheduling.refusal import RefusalError
from xopt.errors import XoptError
from xopt.flow import implement
from xopt.ir.entities import Block, Function
from xopt.ir.package import Design, Package, as_package
from xopt.mapping.estimate import Estimate
from xopt.reader.parser import parse
from xopt.report.plot import Dot, Panel, plot
from xopt.synthesis import Synthesis, find_yosys, synthesize
from xopt.workers import map_in_parallel

if TYPE_CHECKING:
    from concurrent.futures import Executor

_ANY_PERIOD = 10**12
_UNPROVED = "Nothing was proved for these figures: `build` proves the point that you choose."


@dataclass(frozen=True)
class DesignPoint:
    """What `build` makes of a design at one clock period."""

    clock_period_ps: int
    estimate: Estimate
    stages: int
    """Of the function, or of the proc that has the most."""
    latency: int | None
    """For a function, the cycles from a call to its result."""
    throughput: int
    """The cycles from one activation to the next, in the slowest proc."""
    register_bits: int
    synthesis: Synthesis | None = None
    dominated: bool = False
    """Whether another point is as good in area, delay, stages and throughput, and better in one.
    Of equal points, only the one with the fastest clock is not."""

    @property
    def _cost(self) -> Estimate:
        """Synthesis has the last word, where it gives a delay."""
        real = self.synthesis
        if real is None or real.delay_ps is None:
            return self.estimate
        return Estimate(real.area, real.delay_ps, real.unit)

    def _beats(self, other: DesignPoint) -> bool:
        mine, theirs = ((*it._cost[:2], it.stages, it.throughput) for it in (self, other))
        if mine == theirs:
            return self.clock_period_ps < other.clock_period_ps
        return all(x <= y for x, y in zip(mine, theirs, strict=True))


@dataclass(frozen=True)
class Exploration:
    """The result of `explore`. `str` gives it as a table."""

    top: str
    points: Sequence[DesignPoint]
    """From the slowest clock to the fastest."""
    unmet: Mapping[int, str]
    """For each period that cannot be met, the reason."""
    _file: str = "IN"
    _flags: Sequence[str] = ()
    """The flags of `xopt build` that all points share."""

    def to_json(self) -> dict[str, Any]:
        points = [
            vars(it)
            | {
                "estimate": it.estimate._asdict(),
                "synthesis": it.synthesis and it.synthesis.to_json(),
                "flags": [*self._flags, "--clock-period-ps", str(it.clock_period_ps)],
            }
            for it in self.points
        ]
        unmet = [{"clock_period_ps": period, "reason": it} for period, it in self.unmet.items()]
        return {"top": self.top, "proved": False, "points": points, "unmet": unmet}

    def to_svg(self) -> str:
        """Return plots of area against delay and against latency, above the table."""
        first = self.points[0]
        source = "estimated" if first._cost is first.estimate else "synthesized"
        costs = [(it, it._cost) for it in self.points]

        def dots(xs: Iterable[float]) -> list[Dot]:
            return [
                Dot(x, cost.area, str(number), it.dominated, f"{it.clock_period_ps} ps: {cost}")
                for number, (x, (it, cost)) in enumerate(zip(xs, costs, strict=True), 1)
            ]

        cycles = "pipeline stages" if first.latency is None else "latency (cycles)"
        panels = [
            Panel("slowest path (ps)", dots(cost.delay_ps for _, cost in costs)),
            Panel(cycles, dots(it.stages if it.latency is None else it.latency for it, _ in costs)),
        ]
        return plot(self.top, f"{source} area ({first._cost.unit})", panels, str(self))

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __str__(self) -> str:
        rows = [_cells(number, it) for number, it in enumerate(self.points, 1)]
        headings = [key for key in rows[0] if key != "interval" or self._has_intervals]
        columns = [[key, *(row[key] for row in rows)] for key in headings]
        *figures, remarks = columns
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in figures]
        table = ["  ".join(cells).rstrip() for cells in zip(*padded, remarks, strict=True)]
        command = shlex.join(["xopt", "build", self._file, "-o", "out", *self._flags])
        notes = [*self.unmet.values()]
        notes += [f"To build a point: {command} --clock-period-ps CLOCK", _UNPROVED]
        return "\n".join([*table, "", *notes])

    @property
    def _has_intervals(self) -> bool:
        return any(it.throughput > 1 for it in self.points)


def _cells(number: int, point: DesignPoint) -> dict[str, str]:
    area, delay, unit = point.estimate
    cells = {"#": str(number), "clock ps": str(point.clock_period_ps), "path ps": str(delay)}
    cells |= {"stages": str(point.stages), "interval": str(point.throughput)}
    if point.latency is not None:
        cells["latency"] = str(point.latency)
        cells["latency ps"] = str(point.latency * point.clock_period_ps)
    cells |= {"register bits": str(point.register_bits), f"area {unit}": f"{area:.0f}"}
    if real := point.synthesis:
        cells[f"Yosys {real.unit}"] = str(real.area)
        if real.delay_ps is None:
            cells["Yosys depth"] = f"{real.depth:g}"
        else:
            cells["Yosys ps"] = str(real.delay_ps)
    late = point._cost.delay_ps / point.clock_period_ps - 1
    remarks = ["dominated"] * point.dominated + [f"{late:.0%} over its clock"] * (late >= 0.01)
    return cells | {"": ", ".join(remarks)}


def explore(
    package: Design,
    top: str | None = None,
    *,
    periods: Iterable[int] | None = None,
    points: int = 8,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
    synth: bool = False,
    workers: Executor | None = None,
    **optimizing: Any,
) -> Exploration:
    """Estimate what `build`, given the same options, makes at each clock period in picoseconds.

    Without `periods`, up to `points` of them run from the design in one stage down to the shortest
    period that can be met. They take the place of the period in `options`.

    Nothing is proved or simulated. `synth` runs `synthesize` on each point.
    `workers` is a `worker_pool` to share the points; it is not used with your own `rules`.
    """
    package = as_package(package).with_top(top)
    entity = package.entity()
    if isinstance(entity, Block):
        cause = f"`{entity.name}` is a block, whose registers are fixed; explore a function or proc"
        raise XoptError(cause, entity.locate())
    if options.delay_model == "unit":
        raise XoptError("the delay model `unit` counts ops, so it has no clock period to explore")
    if points < 2:
        raise XoptError("--points must be at least 2: the slowest clock and the fastest")
    if synth:
        find_yosys(options)
    job = _Job(package, target, options, synth, optimizing)
    if periods is None:
        found, wanted = _sweep(job, points)
    else:
        found, wanted = {}, sorted(set(periods), reverse=True)
        if not wanted:
            raise XoptError("there is no clock period to explore")
        # The first runs in this process, where a fault in the design has its line in the file.
        found[wanted[0]] = job.measure(wanted[0])
    wanted = [it for it in wanted if it not in found]
    if workers is None or optimizing.get("rules"):
        workers = None
    else:  # a deep graph cannot be pickled, but its text can
        job = job._replace(design=str(package))
    with progress.task(f"exploring {len(wanted)} more clock periods"):
        found |= zip(wanted, map_in_parallel(workers, job.measure, wanted), strict=True)
    results = sorted(found.items(), reverse=True)
    met = [it for _, it in results if isinstance(it, DesignPoint)]
    unmet = {period: it.cause for period, it in results if isinstance(it, RefusalError)}
    if not met:
        raise XoptError(unmet[max(unmet)], entity.locate())
    marked = [replace(it, dominated=any(other._beats(it) for other in met)) for it in met]
    return Exploration(entity.name, marked, unmet)


class _Estimating(CodegenOptions):
    _is_estimate = True


class _Job(NamedTuple):
    design: Package | str
    target: str
    options: CodegenOptions
    synth: bool
    optimizing: Mapping[str, Any]

    def hardware(self, period: int) -> Hardware:
        options = _Estimating(**vars(replace(self.options, clock_period_ps=period)))
        package = parse(self.design) if isinstance(self.design, str) else self.design
        optimizing = {**self.optimizing, "prove": False}
        return implement(package, self.target, None, options, **optimizing)[1]

    def measure(self, period: int) -> DesignPoint | RefusalError:
        try:
            hardware = self.hardware(period)
        except RefusalError as refusal:
            return refusal
        schedules, real = hardware.schedules.values(), None
        if self.synth:
            real = synthesize(hardware.simulated.text, self.target, options=hardware.options)
        return DesignPoint(
            clock_period_ps=period,
            estimate=hardware.estimate,
            stages=max(it.stages for it in schedules),
            latency=hardware.elaborated.latency if isinstance(hardware.top, Function) else None,
            throughput=max(it.throughput for it in schedules),
            register_bits=sum(it.current.width for it in hardware.elaborated.circuit.registers),
            synthesis=real,
        )


@progress.task("finding the slowest and the fastest clock")
def _sweep(job: _Job, count: int) -> tuple[dict[int, DesignPoint | RefusalError], list[int]]:
    """Return the fastest point, and periods at even ratios from the slowest useful one to that."""
    # With no pressure from the clock, the hardware is smallest. A slower clock would gain nothing.
    relaxed = job.hardware(_ANY_PERIOD)
    needed = max(max(it.delays_ps) for it in relaxed.schedules.values())
    needed = caution_for(relaxed.top, job.options, job.target).period_for(needed)
    slowest = max(-(-needed * 100 // (100 - job.options.clock_margin_percent)), 1)
    # Each refusal names the shortest period of the proc at fault. Another may need a longer one.
    fastest = 1
    while isinstance(point := job.measure(fastest), RefusalError) and fastest < slowest:
        fastest = min(max(point.shortest_period_ps or slowest, fastest + 1), slowest)
    ratios = (step / (count - 1) for step in range(1, count - 1))
    between = {int(float(f"{fastest * (slowest / fastest) ** it:.2g}")) for it in ratios}
    return {fastest: point}, [slowest, *sorted(it for it in between if fastest < it < slowest)]
