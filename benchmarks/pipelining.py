"""What pipelining gains: logic depth after Yosys, or with --ice40 frequency after nextpnr."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from fpga_tools import measure

import xopt

DESIGNS = Path(__file__).parent.parent / "corpus" / "designs"
BARE = {"flop_inputs": False, "flop_outputs": False}


def depths() -> None:
    """Four stages over the combinational module, with ops left whole and with ops split."""
    rows = []
    print(f"{'':20} {'whole: depth, area':>20} {'split: depth, area':>20}")
    for path in sorted(DESIGNS.glob("*/input.ir")):
        package = xopt.optimize(xopt.load(path)).package
        flat, row = xopt.synthesize(xopt.to_verilog(package)), []
        for split in (False, True):
            options = xopt.CodegenOptions(pipeline_stages=4, split_ops=split, **BARE)
            piped = xopt.synthesize(xopt.to_verilog(package, options=options))
            row += piped.depth / flat.depth, piped.area / flat.area
        rows.append(row)
        print(f"{path.parent.name:20}", *(f"{ratio:10.2f}" for ratio in row), flush=True)
    means = map(geometric_mean, zip(*rows, strict=True))
    print(f"{'geometric mean':20}", *(f"{mean:10.2f}" for mean in means))


def frequencies(name: str) -> None:
    """Place and route on an iCE40 HX8K. Inputs and outputs are registered in every case."""
    given = xopt.load(DESIGNS / name / "input.ir")
    optimized = xopt.optimize(given, target="fpga").package
    cases = [("as given", given, 1), *(("optimized", optimized, n) for n in (1, 2, 4, 8))]
    for label, package, stages in cases:
        options = xopt.CodegenOptions(pipeline_stages=stages)
        hardware = xopt.Hardware(package, "top", target="fpga", options=options)
        real, (schedule,) = (
            measure("ice40", {"top": hardware.verilog})["top"],
            hardware.schedules.values(),
        )
        print(
            f"{label:10} {stages} stages {1e6 / real.period_ps:6.1f} MHz {real.luts:5} LUTs,",
            f"{1e6 / max(schedule.delays_ps):6.1f} MHz by the model",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ice40", metavar="DESIGN", help="a folder of corpus/designs")
    if design := parser.parse_args().ice40:
        frequencies(design)
    else:
        depths()
