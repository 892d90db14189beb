"""From a request to a schedule."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from xopt import progress
from xopt.codegen.options import CodegenOptions
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.problem import Problem
from xopt.codegen.scheduling.refusal import refusal
from xopt.ir.node import Node
from xopt.ir.package import Entity


@dataclass(frozen=True)
class Schedule:
    """The stages of a function or proc. Delays are the model's estimates for logic alone."""

    name: str
    delays_ps: tuple[int, ...]
    register_bits: tuple[int, ...]
    """The bits of data that each stage hands to the next."""
    throughput: int
    """The cycles from one activation to the next, when no channel stalls."""
    stage: Mapping[Node, int] = field(repr=False)

    @property
    def stages(self) -> int:
        return len(self.delays_ps)

    def to_json(self) -> dict[str, Any]:
        pairs = zip(self.delays_ps, self.register_bits, strict=True)
        return {
            "period_ps": max(self.delays_ps),
            "throughput": self.throughput,
            "stages": [{"delay_ps": delay, "register_bits": bits} for delay, bits in pairs],
        }

    def summary(self) -> str:
        heading = (
            f"{self.name}: {self.stages} stage{'s' * (self.stages > 1)}, {max(self.delays_ps)} ps, "
            f"{sum(self.register_bits)} pipeline register bits"
        ) + f", an activation every {self.throughput} cycles" * (self.throughput > 1)
        pairs = enumerate(zip(self.delays_ps, self.register_bits, strict=True))
        rows = [f"  stage {i}: {delay} ps, {bits} register bits" for i, (delay, bits) in pairs]
        return "\n".join([heading, *rows * (self.stages > 1)])


@progress.task("scheduling")
def schedule(problem: Problem, options: CodegenOptions) -> Schedule:
    """Take the fewest stages or the shortest period, if one is open, then the fewest registers."""
    period = options.clock_period_ps
    throughput = options.worst_case_throughput
    asked = bounds.Request(
        1 if options.generator == "combinational" else options.pipeline_stages,
        period and max(period * (100 - options.clock_margin_percent) // 100, 1),
        _own_throughput(problem.entity) if throughput is None else max(throughput, 0),
    )
    stages = asked.stages or bounds.fewest_stages(problem, asked)
    request = asked._replace(stages=stages)
    if stages and not period and (shortest := bounds.shortest_period(problem, request)):
        request = request._replace(
            period=shortest * (100 + options.period_relaxation_percent) // 100
        )
    if not stages or (stage := bounds.earliest(problem, request)) is None:
        raise refusal(problem, asked, options.clock_margin_percent)
    if stages > 1:
        from xopt.codegen.scheduling.registers import fewest_registers  # loads the LP solver

        high = bounds.latest(problem, request, stages - 1)
        gaps = problem.gaps(request.throughput)
        stage = fewest_registers(problem, gaps, request.period or 0, stage, high)
    return _measure(problem, stage, stages)


def _own_throughput(entity: Entity) -> int:
    found = (re.fullmatch(r"initiation_interval\((\d+)\)", it.text) for it in entity.attributes)
    return next((int(match[1]) for match in found if match), 1)


def _measure(problem: Problem, stage: bounds.Stages, count: int) -> Schedule:
    delays, bits = [0] * count, [0] * count
    for node, ready in bounds.arrivals(problem, stage).items():
        delays[stage[node]] = max(delays[stage[node]], ready)
        for crossed in range(
            stage[node], max(map(stage.__getitem__, problem.readers[node]), default=0)
        ):
            bits[crossed] += node.width
    throughput = 1 + max((stage[end] - stage[start] for start, end in problem.loops), default=0)
    return Schedule(problem.entity.name, tuple(delays), tuple(bits), throughput, stage)
