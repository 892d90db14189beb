"""Area and delay of xopt's Verilog over XLS's, in the cells of a library.

`clock` asks for 45% of XLS's delay, but at least 1.5 ns. Its delay is the period over that request.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from designs import DESIGNS, SET_ASIDE, hardware, in_cells, synthesized

MODES = ("balanced", "area", "delay", "clock")


class Ratios(NamedTuple):
    area: float
    delay: float
    guessed_area: float
    """The estimate over the real figure."""
    guessed_delay: float


def ratios(liberty: Path, mode: str, design: Path) -> Ratios:
    theirs, options = in_cells(design, liberty, mode)
    made = hardware(design, options)
    ours = synthesized(made.verilog, options=options)
    return Ratios(
        ours.area / theirs.area,
        ours.delay_ps / (options.clock_period_ps or theirs.delay_ps),
        made.estimate.area / ours.area,
        made.estimate.delay_ps / ours.delay_ps,
    )


def show(name: str, figures: list[float]) -> None:
    print(f"{name:24}", *(f"{it:8.3f}" for it in figures), flush=True)


def measure(liberty: Path, mode: str) -> None:
    print(f"{mode:24}     area    delay  estimate over real")
    table = {}
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(ratios, liberty, mode), DESIGNS)
        for design, found in zip(DESIGNS, results, strict=True):
            table[design] = found
            show(design.name, [*found])
    tuned = [it for it in DESIGNS if it not in SET_ASIDE]
    for name, designs in {"all": DESIGNS, "tuned on": tuned, "set aside": SET_ASIDE}.items():
        columns = list(zip(*(table[it] for it in designs), strict=True))
        show(f"{name}: mean", [geometric_mean(it) for it in columns])
        show(f"{name}: median", [median(it) for it in columns])
    close = sum(all(0.8 <= it <= 1.25 for it in found[2:]) for found in table.values())
    print(f"both estimates within 0.8 to 1.25: {close} of {len(table)}")
    if mode == "clock":
        met = sum(it.delay <= 1.1 for it in table.values())
        print(f"period at most 1.1 times the request: {met} of {len(table)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("liberty", type=Path, help="such as sky130_fd_sc_hd at tt_025C_1v80")
    parser.add_argument("--mode", choices=MODES, action="append", help="default: all")
    args = parser.parse_args()
    for each in args.mode or MODES:
        measure(args.liberty, each)
