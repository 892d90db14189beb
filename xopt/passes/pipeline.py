"""From a parsed package to an optimized one."""

from collections.abc import Collection

from xopt.ir.package import Package
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized
from xopt.passes.rules import RULES


def optimize(
    package: Package,
    top: str | None = None,
    *,
    objective: str = "balanced",
    target: str = "asic",
    level: int = 2,
    prove: bool = True,
    passes: Collection[str] | None = None,
) -> Optimized:
    """Optimize a package's top function. The result holds only it and what it still calls.

    `objective` is `balanced`, `area` or `delay`, and `target` is `asic` or `fpga`. `level` runs
    from 0, the canonical rules alone, to 3. `passes` picks some passes by name; equal nodes are
    always merged and dead ones dropped. Without `prove`, the same rewrites are made unchecked.
    """
    optimizer = Optimizer(
        RULES, objective=objective, target=target, level=level, prove=prove, passes=passes
    )
    return optimizer.run(package, top)
