"""The main job: optimize, generate Verilog, and compare the hardware before and after."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from xopt.codegen.verilog import Hardware
from xopt.ir.package import Package
from xopt.ir.values import Nested, Value
from xopt.passes.pipeline import optimize
from xopt.passes.report import Optimized
from xopt.sim.compare import Comparison, compare_hardware
from xopt.sim.simulate import pick_simulator


@dataclass(frozen=True)
class Built:
    """The result of `build`. Use `verilog` only if `comparison.mismatch` is None."""

    optimized: Optimized
    verilog: str
    comparison: Comparison

    def to_json(self) -> dict[str, Any]:
        return self.optimized.to_json() | {"simulation": self.comparison.to_json()}


def build(
    package: Package,
    top: str | None = None,
    *,
    target: str = "asic",
    module_name: str | None = None,
    calls: Iterable[Sequence[Value | Nested]] | None = None,
    cycles: int | None = None,
    simulator: str = "auto",
    seed: int = 0,
    **options: Any,
) -> Built:
    """Run `optimize`, `to_verilog` and `compare`, whose options these are. It writes no file."""
    before = Hardware(package.function(top), module_name, target)
    pick_simulator(simulator, [before], cycles)  # a missing one is reported before the long part
    optimized = optimize(package, top, target=target, **options)
    after = Hardware(optimized.package.function(), module_name, target)
    comparison = compare_hardware(
        before, after, calls=calls, cycles=cycles, simulator=simulator, seed=seed
    )
    return Built(optimized, after.verilog, comparison)
