"""Area and depth of xopt's Verilog over XLS's, in generic gates or iCE40 LUTs.

Usage: python benchmarks/quality.py [balanced] [area] [delay] [fpga]
"""

import sys
from functools import partial
from pathlib import Path

from designs import hardware, synthesized, tabulate

import xopt

MODES = ("balanced", "area", "delay", "fpga")


def ratios(mode: str, design: Path) -> tuple[float, float]:
    objective, target = ("balanced", mode) if mode == "fpga" else (mode, "asic")
    made = hardware(design, xopt.CodegenOptions(objective=objective), target)
    ours, theirs = (
        synthesized(it, target) for it in (made.verilog, (design / "xls.v").read_text())
    )
    return ours.area / theirs.area, ours.depth / theirs.depth


if __name__ == "__main__":
    if not set(modes := sys.argv[1:] or MODES) <= set(MODES):
        sys.exit(__doc__)
    for each in modes:
        tabulate(f"{each:24}     area    depth", partial(ratios, each))
