"""Area and delay of xopt's Verilog over XLS's, in the cells of a library.

`clock` asks for 45% of XLS's delay, but at least 1.5 ns. Its delay is the period over that request.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

from designs import hardware, in_cells, synthesized, tabulate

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


def measure(liberty: Path, mode: str) -> None:
    heading = f"{mode:24}     area    delay  estimate over real"
    table = tabulate(heading, partial(ratios, liberty, mode))
    close = sum(all(0.8 <= it <= 1.25 for it in found[2:]) for found in table.values())
    print(f"both estimates within 0.8 to 1.25: {close} of {len(table)}")
    if mode == "clock":
        met = sum(found[1] <= 1.1 for found in table.values())
        print(f"period at most 1.1 times the request: {met} of {len(table)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("liberty", type=Path, help="such as sky130_fd_sc_hd at tt_025C_1v80")
    parser.add_argument("--mode", choices=MODES, action="append", help="default: all")
    args = parser.parse_args()
    for each in args.mode or MODES:
        measure(args.liberty, each)
