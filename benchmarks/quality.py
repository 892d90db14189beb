"""Area and depth of xopt's Verilog over XLS's, after Yosys, on `corpus/designs`.

Usage: python benchmarks/quality.py [balanced] [area] [delay] [fpga]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import xopt

DESIGNS = sorted(Path(__file__).parent.parent.glob("corpus/designs/*"))
MODES = ("balanced", "area", "delay", "fpga")


def ratios(modes: list[str], design: Path) -> list[float]:
    """Return the area and the depth in each mode."""
    package, peer, found = xopt.load(design / "input.ir"), {}, []
    for mode in modes:
        objective, target = ("balanced", mode) if mode == "fpga" else (mode, "asic")
        result = xopt.optimize(package, objective=objective, target=target)
        # As from `xopt opt` and then `xopt codegen`: names steer synthesis, and printing sets them.
        function = xopt.parse(str(result.package)).function()
        ours = xopt.synthesize(xopt.to_verilog(function, target=target), target)
        if target not in peer:
            peer[target] = xopt.synthesize((design / "xls.v").read_text(), target)
        found += [ours.area / peer[target].area, ours.depth / peer[target].depth]
    return found


def row(name: str, figures: list[float]) -> str:
    pairs = zip(figures[::2], figures[1::2], strict=True)
    return " | ".join(["", name, *(f"{area:.2f} / {depth:.2f}" for area, depth in pairs), ""])[1:-1]


if __name__ == "__main__":
    modes = sys.argv[1:] or list(MODES)
    if not set(modes) <= set(MODES):
        sys.exit(__doc__)
    print(f"| Design | {' | '.join(modes)} |\n|{'---|' * (len(modes) + 1)}")
    table = []
    with ProcessPoolExecutor() as pool:
        for design, figures in zip(DESIGNS, pool.map(partial(ratios, modes), DESIGNS), strict=True):
            print(row(f"`{design.name}`", figures), flush=True)
            table.append(figures)
    print(row("**geometric mean**", [geometric_mean(it) for it in zip(*table, strict=True)]))
