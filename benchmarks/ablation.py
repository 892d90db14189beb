"""What each pass is worth: area and depth after Yosys without it, over those with every pass.

Usage: python benchmarks/ablation.py [balanced | area | delay | fpga] [PASS...]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import prod
from pathlib import Path

from designs import DESIGNS, synthesized

import xopt
from xopt.analysis.priced import OBJECTIVES
from xopt.passes.optimizer import PASSES
from xopt.passes.schedule import COSTED

Ratios = tuple[float, float]
_NOTICEABLE = 1.02


def without_each(mode: str, names: list[str], design: Path) -> dict[str, Ratios]:
    """Only a pass that changed this design is left out."""
    objective, target = ("balanced", mode) if mode == "fpga" else (mode, "asic")
    package = xopt.load(design / "input.ir")
    run = partial(xopt.optimize, package, objective=objective, target=target, prove=False)

    def measure(optimized: xopt.Optimized) -> xopt.Synthesis:
        return synthesized(xopt.to_verilog(optimized.package, target=target), target)

    whole, ratios = run(), {}
    for name in (it for it in names if it in whole._passes):
        found, best = measure(run(passes=[it for it in PASSES if it != name])), measure(whole)
        ratios[name] = found.area / best.area, found.depth / best.depth
    return ratios


if __name__ == "__main__":
    mode, *names = sys.argv[1:] or ["balanced"]
    if mode not in (*OBJECTIVES, "fpga") or not set(names) <= COSTED.keys():
        sys.exit(__doc__)
    names, weight = names or [*COSTED], OBJECTIVES.get(mode, OBJECTIVES["balanced"])
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(without_each, mode, names), DESIGNS))
    print(f"{'without':12}    area   depth  the designs that lose 2% (and those that gain it)")
    for name in names:
        table = {d.name: it[name] for d, it in zip(DESIGNS, results, strict=True) if name in it}
        means = (prod(it[i] for it in table.values()) ** (1 / len(DESIGNS)) for i in (0, 1))
        scores = {design: area * depth**weight for design, (area, depth) in table.items()}
        losers = [f"{d} {it:.2f}" for d, it in scores.items() if it > _NOTICEABLE]
        gainers = [f"({d} {it:.2f})" for d, it in scores.items() if it < 1 / _NOTICEABLE]
        print(f"{name:12}", *(f"{it:7.3f}" for it in means), "", ", ".join(losers + gainers))
