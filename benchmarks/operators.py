"""The CPU time to build large operators of gates, and to prove them and their Verilog."""

import os
from functools import reduce
from operator import add

import xopt
from xopt import builder as b


def sum_of_products(count: int, width: int) -> xopt.Function:
    xs, ys = ([b.param(f"{name}{i}", width) for i in range(count)] for name in "xy")
    total = 2 * width + (count - 1).bit_length()
    products = (b.sign_ext(b.smul(x, y, 2 * width), total) for x, y in zip(xs, ys, strict=True))
    return xopt.Function("f", [*xs, *ys], reduce(add, products))


CASES = {"32 x 32 bits": (1, 32), "80 products of 8 x 8 bits": (80, 8)}

if __name__ == "__main__":
    for name, size in CASES.items():
        seconds = {}
        for operators in ("keep", "build"):
            start, options = sum(os.times()[:4]), xopt.CodegenOptions(operators=operators)
            built = xopt.build(sum_of_products(*size), options=options, cycles=1)
            seconds[operators] = sum(os.times()[:4]) - start
        is_built = " * " not in "".join(it.split("//")[0] for it in built.verilog.splitlines())
        print(
            f"{name}: {seconds['build']:.0f} s, against {seconds['keep']:.0f} s as words;",
            f"{'in gates' if is_built else 'left as words'}, Verilog {built.proof.status}",
        )
