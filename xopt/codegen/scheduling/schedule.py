"""From a request to a schedule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from xopt import progress
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.problem import Problem
from xopt.ir.node import Node


@dataclass(frozen=True)
class Schedule:
    """The stages of a function or proc. Delays are estimates: on an ASIC, for logic alone."""

    name: str
    delays_ps: tuple[int, ...]
    register_bits: tuple[int, ...]
    """The bits of data that each stage hands to the next."""
    throughput: int
    """The cycles from one activation to the next, when no channel stalls."""
    stage: Mapping[Node, int] = field(repr=False)
    note: str | None = None
    """Why the stages are slower, or more, than the logic would allow."""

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
        notes = [f"  note: {self.note}"] if self.note else []
        return "\n".join([heading, *rows * (self.stages > 1), *notes])


@progress.task("scheduling")
def schedule(problem: Problem, request: bounds.Request) -> Schedule:
    """Return the schedule with the fewest register bits, for a whole request that can be met."""
    stage, stages = bounds.earliest(problem, request), request.stages
    assert stage is not None and stages and request.period is not None
    if stages > 1:
        from xopt.codegen.scheduling.registers import fewest_registers  # loads the LP solver

        high = bounds.latest(problem, request, stages - 1)
        gaps = problem.gaps(request.throughput)
        stage = fewest_registers(problem, gaps, request.period, stage, high)
    return _measure(problem, stage, stages)


def _measure(problem: Problem, stage: bounds.Stages, count: int) -> Schedule:
    delays, bits = [0] * count, [0] * count
    for node, ready in problem.arrivals(stage).items():
        delays[stage[node]] = max(delays[stage[node]], ready)
        for crossed in problem.crossings(stage, node):
            bits[crossed] += node.width
    throughput = 1 + max((stage[end] - stage[start] for start, end in problem.loops), default=0)
    return Schedule(problem.entity.name, tuple(delays), tuple(bits), throughput, stage)
