"""Fits the price of each kind of cell to Yosys, and writes `xopt/analysis/prices.json`."""

import json
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

import numpy as np

import xopt
from xopt import builder as b
from xopt.analysis.cells import cells
from xopt.analysis.cost import PRICES, TARGETS
from xopt.analysis.transfer import Analysis

# For each kind, ops that consist mostly of it and otherwise only of the kinds above it.
SAMPLES = {
    "gate": lambda x, y, z, w: [b.or_reduce(x), b.and_(x, y, z, w), b.decode(x[:4], 16)],
    "xor": lambda x, y, z, w: [b.xor_reduce(x), b.xor(x, y, z, w)],
    "mux": lambda x, y, z, w: [b.sel(z[0], [x, y]), b.shrl(x, y[: (x.width - 1).bit_length()])],
    "leg": lambda x, y, z, w: [b.one_hot_sel(w[:3], [x, y, z]), b.sel(w[:3], [x, y, z, w, ~x], ~y)],
    "incrementer": lambda x, y, z, w: [-x, x + 1],
    "adder": lambda x, y, z, w: [x + y, x - y],
    "comparator": lambda x, y, z, w: [b.ult(x, y), b.slt(x, y)],
    "equality": lambda x, y, z, w: [b.eq(x, y)],
    "compressor": lambda x, y, z, w: [b.umul(x[:16], y[:8], min(x.width, 16) + 8)],
    "divider": lambda x, y, z, w: [b.udiv(x[:12], y[:12])],
}
WIDTHS = (8, 16, 32)
INVERTER = {"asic": [1.0, 0.0], "fpga": [0.0, 0.0]}
"""Mostly absorbed by the gates around it, so it cannot be measured on its own."""


def fit(target: str) -> dict[str, list[float]]:
    prices = {"not": INVERTER[target]}
    for kind, make in SAMPLES.items():
        functions = []
        for width in WIDTHS:
            params = [b.param(name, width) for name in "xyzw"]
            functions += [xopt.Function("f", params, result) for result in make(*params)]
        texts = [xopt.to_verilog(function, target=target) for function in functions]
        with ThreadPoolExecutor() as pool:
            sizes = list(pool.map(lambda text: xopt.synthesize(text, target)[:2], texts))
        estimates = []
        for function, size in zip(functions, sizes, strict=True):
            own, rest = np.zeros(2), np.array(size, float)
            for part in cells(function.result, Analysis()):
                if part.kind == kind:
                    own += part[1:]
                elif part.amount or part.levels:
                    rest -= np.multiply(part[1:], prices[part.kind])
            estimates.append(np.maximum(rest / own, 0.05))
        prices[kind] = [round(geometric_mean(column), 2) for column in zip(*estimates, strict=True)]
        print(target, kind, *prices[kind], flush=True)
    return prices


if __name__ == "__main__":
    PRICES.write_text(json.dumps({target: fit(target) for target in TARGETS}, indent=1) + "\n")
