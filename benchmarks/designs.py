"""What the benchmarks of hardware quality share: the designs, and Yosys with a memory."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median

import xopt
from xopt.flow import implement

CORPUS = Path(__file__).parent.parent / "corpus"
DESIGNS = sorted(CORPUS.glob("*designs/*/"), key=lambda it: it.name)
SET_ASIDE = DESIGNS[1::3]
"""Calibration leaves these out, and so should any tuning of the passes."""
_RESULTS = Path(tempfile.gettempdir(), "xopt-synthesis")
_SHARE_OF_DELAY, _SHORTEST_PERIOD_PS = 0.45, 1500


def synthesized(
    verilog: str, target: str = "asic", options: xopt.CodegenOptions | None = None
) -> xopt.Synthesis:
    """Return what `xopt.synthesize` does, from an earlier run if there was one."""
    options = options or xopt.CodegenOptions()
    flow = Path(xopt.__file__).with_name("synthesis.py").read_text()
    cells = options.liberty and (Path(options.liberty).read_text(), options.objective)
    path = _RESULTS / hashlib.sha256(repr((verilog, target, flow, cells)).encode()).hexdigest()
    if not path.exists():
        found = xopt.synthesize(verilog, target, options=options)
        _RESULTS.mkdir(mode=0o700, exist_ok=True)
        path.write_text(json.dumps(found.to_json()))
    figures = json.loads(path.read_text())
    found = xopt.Synthesis(*(figures[it] for it in xopt.Synthesis._fields))
    found.delay_ps = figures["delay_ps"]
    return found


def in_cells(design: Path, liberty: Path, mode: str) -> tuple[xopt.Synthesis, xopt.CodegenOptions]:
    """Return XLS's figures, and xopt's options. The mode is an objective, or `clock`."""
    options = xopt.CodegenOptions(liberty=liberty, objective=mode.replace("clock", "balanced"))
    theirs = synthesized((design / "xls.v").read_text(), options=options)
    if mode == "clock":
        period = max(round(_SHARE_OF_DELAY * theirs.delay_ps), _SHORTEST_PERIOD_PS)
        options = replace(options, clock_period_ps=period, flop_inputs=False, flop_outputs=False)
    return theirs, options


def hardware(design: Path, options: xopt.CodegenOptions, target: str = "asic") -> xopt.Hardware:
    """Return what `xopt build` makes. The optimizer's proofs would not change it."""
    return implement(xopt.load(design / "input.ir"), target, None, options, prove=False)[1]


def tabulate(
    heading: str, measure: Callable[[Path], Sequence[float]]
) -> dict[Path, Sequence[float]]:
    """Print the figures of each design, and then their geometric means and medians."""

    def show(name: str, figures: Iterable[float]) -> None:
        print(f"{name:24}", *(f"{it:8.3f}" for it in figures), flush=True)

    print(heading)
    table = {}
    with ProcessPoolExecutor() as pool:
        for design, figures in zip(DESIGNS, pool.map(measure, DESIGNS), strict=True):
            table[design] = figures
            show(design.name, figures)
    tuned = [it for it in DESIGNS if it not in SET_ASIDE]
    for name, designs in {"all": DESIGNS, "tuned on": tuned, "set aside": SET_ASIDE}.items():
        columns = list(zip(*(table[it] for it in designs), strict=True))
        show(f"{name}: mean", map(geometric_mean, columns))
        show(f"{name}: median", map(median, columns))
    return table
