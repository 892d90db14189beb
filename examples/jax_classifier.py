"""A small quantized classifier, from JAX to pipelined Verilog that is simulated against JAX.

Usage: python examples/jax_classifier.py [OUT.v]. It needs `pip install 'xopt-hw[stablehlo]' jax`.
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import xopt

WEIGHTS = np.int8([[23, -7, 64], [-41, 12, 3], [0, 90, -18], [5, -33, 27]])
BIAS = np.int32([120, -340, 15])


@jax.jit
def classify(pixels):
    sums = jnp.dot(pixels, WEIGHTS, preferred_element_type=jnp.int32) + BIAS
    scores = jnp.clip(sums >> 6, 0, 255).astype(jnp.uint8)
    return scores, scores.argmax().astype(jnp.uint8)


exported = jax.export.export(classify)(jax.ShapeDtypeStruct((4,), jnp.int8))
package = xopt.import_mlir(exported.mlir_module())
options = xopt.CodegenOptions(pipeline_stages=3)
built = xopt.build(package, module_name="classifier", options=options, cycles=100)
assert built.comparison.mismatch is None
print(built.optimized.summary())
print(built.schedules["main"].summary())

samples = np.random.default_rng(0).integers(-128, 128, (100, 4), np.int8)
calls = [[it.tolist()] for it in samples]
simulation = xopt.simulate(built.optimized.package.function(), calls, options=options)
for sample, outcome in zip(samples, simulation.outcomes, strict=True):
    assert outcome.value.to_python() == tuple(it.tolist() for it in classify(sample))
print(f"{len(samples)} samples in {simulation.simulator} agree with JAX")

if sys.argv[1:]:
    Path(sys.argv[1]).write_text(built.verilog)
