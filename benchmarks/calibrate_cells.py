"""Fits the timing engine's prices to Yosys on sky130's cells, and writes `xopt/timing/models/`.

Each design that is not set aside is built with and without a clock, and synthesized. The prices
are those with which the estimates come closest. `cells.py` then shows the error on all designs.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from designs import DESIGNS, SET_ASIDE, hardware, in_cells, synthesized

import xopt
from xopt import builder as b
from xopt.gates.network import GateNetwork
from xopt.mapping.estimate import estimate
from xopt.mapping.regions import plain_sketch
from xopt.timing.analysis import Timing
from xopt.timing.liberty import read_cells, read_liberty
from xopt.timing.library import MODELS, Caution, Library, Price

FITTED = {
    "area": ["and", "xor", "mux", "fork", "sizing"],
    "delay": ["and", "xor", "mux", "fanout", "buffer", "chain", "flop"],
}
REFERENCE = {"and": "nand", "chain": "nand", "xor": "xor", "mux": "mux", "flop": "flop"}
"""The cell by which a price scales to another library. For the other kinds, it is the inverter."""
ASAP7_ADDER_PS = 364
"""A 32-bit adder in XLS's delay model of that name."""
ASAP7_FLOP_UM2 = 0.2916
"""DFFHQNx1."""
OUTLIER = 0.12
"""A larger error, as a logarithm, counts for less."""


class Sample(NamedTuple):
    network: GateNetwork
    outputs: list[int]
    area: float
    """Of logic alone."""
    delay: float
    planned: int | None
    """The longest stage that the scheduler saw."""


def sample(liberty: Path, design: Path, mode: str) -> Sample:
    options = in_cells(design, liberty, mode)[1]
    made = hardware(design, options)
    real = synthesized(made.verilog, options=options)
    sketch = plain_sketch(made.elaborated.circuit, made.library)
    logic = real.area - real.flip_flops * made.library.prices["flop"].area
    planned = max((max(it.delays_ps) for it in made.schedules.values()), default=None)
    return Sample(sketch.network, sketch.outputs, logic, real.delay_ps, planned)


def scaled(library: Library, figure: str, logs: np.ndarray) -> Library:
    prices, sizing = dict(library.prices), library.sizing
    for kind, factor in zip(FITTED[figure], np.exp(logs), strict=True):
        if kind == "sizing":
            sizing *= factor
        else:
            prices[kind] = prices[kind]._replace(**{figure: getattr(prices[kind], figure) * factor})
    return replace(library, prices=prices, sizing=sizing)


def errors(library: Library, figure: str, samples: list[Sample]) -> np.ndarray:
    for network in (it.network for it in samples):
        network.times = [library.prices["flop"].delay] * len(network.kinds)  # when inputs are ready
    timings = (Timing(it.network, it.outputs, library) for it in samples)
    guesses = [it.sized_area if figure == "area" else it.delay for it in timings]
    return np.log(guesses) - np.log([getattr(it, figure) for it in samples])


def fit(library: Library, figure: str, samples: list[Sample]) -> Library:
    """Gauss and Newton's method, damped, on the logarithms of the prices."""
    nudges = 0.05 * np.eye(len(FITTED[figure]))
    for _ in range(3):
        now = errors(library, figure, samples)
        moved = [errors(scaled(library, figure, it), figure, samples) for it in nudges]
        slopes = (np.array(moved) - now) / 0.05
        weighted = slopes / np.maximum(abs(now) / OUTLIER, 1)
        step = np.linalg.solve(weighted @ slopes.T + nudges, -weighted @ now)
        library = scaled(library, figure, step)
    print(f"{figure}: median error {np.median(abs(errors(library, figure, samples))):.1%}")
    return library


def caution(samples: list[Sample]) -> Caution:
    """Return the least with which nine designs in ten come within a tenth of the period."""
    planned, real = np.array([(it.planned, it.delay) for it in samples if it.planned]).T
    tried = (Caution(share / 100, ps) for share, ps in product(range(20), range(0, 200, 10)))

    def periods(it: Caution) -> np.ndarray:
        return (planned + it.ps) / (1 - it.share)

    enough = (it for it in tried if np.mean(real <= 1.1 * periods(it)) >= 0.9)
    return min(enough, key=lambda it: np.log(periods(it)).sum())


def write(name: str, model: dict) -> None:
    rounded = json.loads(json.dumps(model), parse_float=lambda it: float(f"{float(it):.3g}"))
    (MODELS / f"{name}.json").write_text(json.dumps(rounded, indent=1) + "\n")


def write_models(library: Library, liberty: Path) -> None:
    common = {"target": "asic", "unit": "um2", "sizing": library.sizing}
    write("sky130", common | {"caution": library.caution, "prices": library.prices})

    x, y = b.param("x", 32), b.param("y", 32)
    speed = ASAP7_ADDER_PS / estimate(xopt.Function("f", [x, y], x + y), library).delay_ps
    size = ASAP7_FLOP_UM2 / library.prices["flop"].area
    shrunk = {kind: Price(it.area * size, it.delay * speed) for kind, it in library.prices.items()}
    shrunk["flop"] = Price(ASAP7_FLOP_UM2, 0)  # as in XLS, this model times logic alone
    write("asap7", common | {"prices": shrunk})

    cells, factors = read_cells(liberty).prices, {}
    for kind, price in library.prices.items():
        cell = REFERENCE.get(kind, "inverter")
        factors[kind] = cell, price.area / cells[cell].area, price.delay / cells[cell].delay
    in_nands = library.caution.share, library.caution.ps / cells["nand"].delay
    write("liberty", {"sizing": library.sizing, "caution": in_nands, "prices": factors})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("liberty", type=Path, help="sky130_fd_sc_hd at tt_025C_1v80")
    path = parser.parse_args().liberty
    jobs = product([path], (it for it in DESIGNS if it not in SET_ASIDE), ("balanced", "clock"))
    with ProcessPoolExecutor() as pool:
        measured = list(pool.map(sample, *zip(*jobs, strict=True)))
    fitted = fit(fit(read_liberty(path), "delay", measured), "area", measured)
    write_models(replace(fitted, caution=caution(measured)), path)
