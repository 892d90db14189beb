"""From a parsed package to an optimized one."""

from collections.abc import Collection
from typing import Any

from xopt.ir.package import Function, Package
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized
from xopt.passes.rules import RULES
from xopt.passes.state.entities import optimize_clocked


def optimize(
    package: Package,
    top: str | None = None,
    *,
    objective: str = "balanced",
    target: str = "asic",
    level: int = 2,
    prove: bool = True,
    passes: Collection[str] | None = None,
    **more: Any,
) -> Optimized:
    """Optimize a package's top. The result holds only it and what it still needs.

    `objective` is `balanced`, `area` or `delay`, and `target` is `asic` or `fpga`. `level` runs
    from 0, the canonical rules alone, to 3. `passes` picks some passes by name; equal nodes are
    always merged and dead ones dropped. Without `prove`, the same rewrites are made unchecked.
    """
    optimizer = Optimizer(
        RULES, objective=objective, target=target, level=level, prove=prove, passes=passes, **more
    )
    if isinstance(package.entity(top), Function):
        return optimizer.run(package, top)
    return optimize_clocked(optimizer, package.with_top(top))
