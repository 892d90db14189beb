"""The main job: optimize, generate Verilog, and compare the hardware before and after."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.codegen.scheduling.schedule import Schedule
from xopt.interp.procs import Streams
from xopt.ir.package import Package
from xopt.passes.pipeline import optimize
from xopt.passes.report import Optimized
from xopt.sim.compare import baseline, compare_hardware
from xopt.sim.functions import Calls
from xopt.sim.results import Comparison
from xopt.sim.simulators import pick_simulator


@dataclass(frozen=True)
class Built:
    """The result of `build`. Use `verilog` only if `comparison.mismatch` is None."""

    optimized: Optimized
    hardware: Hardware
    comparison: Comparison
    original: Hardware
    """The hardware of the design as it was given, with as many stages."""

    @property
    def verilog(self) -> str:
        return self.hardware.verilog

    @property
    def schedules(self) -> Mapping[str, Schedule]:
        return self.hardware.schedules

    def to_json(self) -> dict[str, Any]:
        more = {"hardware": self.hardware.to_json(), "simulation": self.comparison.to_json()}
        return self.optimized.to_json() | more


def build(
    package: Package,
    top: str | None = None,
    *,
    target: str = "asic",
    module_name: str | None = None,
    options: CodegenOptions = DEFAULTS,
    calls: Calls | None = None,
    inputs: Streams | None = None,
    cycles: int | None = None,
    simulator: str = "auto",
    seed: int = 0,
    **optimizing: Any,
) -> Built:
    """Run `optimize`, `to_verilog` and `compare`, whose options these are. It writes no file."""
    package = package.with_top(top)
    pick_simulator(simulator, [], cycles)  # a missing one is reported before the long part
    optimized = optimize(package, target=target, **optimizing)
    after = Hardware(optimized.package, module_name, target=target, options=options)
    before = baseline(package, after)
    stimulus: dict[str, Any] = {"calls": calls, "inputs": inputs, "cycles": cycles, "seed": seed}
    comparison = compare_hardware(before, after, simulator=simulator, same_ticks=True, **stimulus)
    return Built(optimized, after, comparison, before)
