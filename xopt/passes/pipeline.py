"""From a parsed package to an optimized one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from xopt import progress
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.files import PathLike
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Function, Proc
from xopt.ir.package import Design, Package, as_package
from xopt.passes.custom import Custom
from xopt.passes.optimizer import PASSES, Optimizer
from xopt.passes.report import Optimized
from xopt.passes.rules import RULES
from xopt.passes.runs import supervise
from xopt.rewriting.cache import cached_answers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@progress.task("optimizing")
def optimize(
    package: Design,
    top: str | None = None,
    *,
    objective: str = "balanced",
    target: str = "asic",
    level: int = 2,
    prove: bool = True,
    passes: Collection[str] | None = None,
    rules: Iterable[Custom] = (),
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
    certificate: bool = False,
    workers: Executor | None = None,
    proof_cache: PathLike | None = None,
    options: CodegenOptions = DEFAULTS,
    **more: Any,
) -> Optimized:
    """Optimize a package's top. The result holds only it and what it still needs.

    `objective` is `balanced`, `area` or `delay`, and `target` is `asic` or `fpga`. `level` runs
    from 0, the canonical rules alone, to 3. `passes` picks some passes by name; equal nodes are
    always merged and dead ones dropped. Without `prove`, the same rewrites are made unchecked.
    `rules` are your own rules and passes, and `workers` is a `worker_pool` to share the proofs.
    `proof_cache` is a folder that keeps proofs from one run to the next.
    `assume` has conditions on the inputs, such as `x < 100`, and `assume_asserts` adds the design's
    own asserts. The proofs rely on those, and each stays in the result as an assert.
    `options` say what hardware the result is meant for: its library, clock and operators.
    """
    package = as_package(package)
    more |= {"objective": objective, "target": target, "level": level, "passes": passes}
    options = more["options"] = replace(options, objective=objective)
    assumptions = Assumptions.of(assume, assume_asserts)
    package = assumptions.added_to(package.with_top(top))
    if assumptions.asserts and isinstance(package.entity(), Proc):
        from xopt.steering.allowed import check_first_activation

        check_first_activation(package, assumptions)
    create = partial(
        Optimizer, RULES, prove=prove, custom=list(rules), assumptions=assumptions, **more
    )
    with cached_answers(proof_cache) as answers:
        if level > 1 and (options.clock_period_ps or options.builds_operators(target)):
            from xopt.passes.alternatives import best_weight

            words = [it for it in (PASSES if passes is None else passes) if it != "carries"]
            trial = partial(create, prove=False, passes=words, history=False, answers=answers)
            weight = best_weight(
                lambda it: _run(trial(weight=it), package).package, options, target
            )
            create = partial(create, weight=weight)
        return supervise(create, _run, package, answers, certificate, workers)


def _run(optimizer: Optimizer, package: Package) -> Optimized:
    if isinstance(package.entity(), Function):
        return optimizer.run(package)
    from xopt.passes.state.entities import optimize_clocked  # functions start sooner without

    return optimize_clocked(optimizer, package)
