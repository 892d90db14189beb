"""Builds an int8 dense layer with constant weights, and prints the CPU time and peak memory.

Usage: python benchmarks/dense_layer.py [INPUTS OUTPUTS] [flags of `xopt build`]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def layer(inputs: int, outputs: int) -> str:
    """Return what JAX exports for `clip((x @ w + bias) * 181 >> 19, -128, 127)`."""
    rng = np.random.default_rng(0)
    weights, bias = rng.integers(-127, 128, (inputs, outputs)), rng.integers(-999, 999, outputs)
    x, w = f"tensor<{inputs}xi8>", f"tensor<{inputs}x{outputs}xi8>"
    wide, y = f"tensor<{outputs}xi32>", f"tensor<{outputs}xi8>"
    return f"""func.func @main(%x: {x}) -> {y} {{
  %w = stablehlo.constant dense<{weights.tolist()}> : {w}
  %bias = stablehlo.constant dense<{bias.tolist()}> : {wide}
  %scale = stablehlo.constant dense<181> : {wide}
  %shift = stablehlo.constant dense<19> : {wide}
  %low = stablehlo.constant dense<-128> : {wide}
  %high = stablehlo.constant dense<127> : {wide}
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0] : ({x}, {w}) -> {wide}
  %1 = stablehlo.add %0, %bias : {wide}
  %2 = stablehlo.multiply %1, %scale : {wide}
  %3 = stablehlo.shift_right_arithmetic %2, %shift : {wide}
  %4 = stablehlo.maximum %low, %3 : {wide}
  %5 = stablehlo.minimum %high, %4 : {wide}
  %6 = stablehlo.convert %5 : ({wide}) -> {y}
  return %6 : {y}
}}
"""


if __name__ == "__main__":
    sized = sys.argv[1:] and sys.argv[1].isdecimal()
    sizes, flags = (sys.argv[1:3], sys.argv[3:]) if sized else (["64", "32"], sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "dense.mlir")
        source.write_text(layer(*map(int, sizes)))
        subprocess.run(
            [sys.executable, "-m", "xopt", "build", source, "-o", folder, *flags], check=True
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{'x'.join(sizes)}: {used.ru_utime + used.ru_stime:.0f} CPU s, {used.ru_maxrss >> 10} MiB"
    )
