"""Which ops do nothing but compute their results. Only those are merged or removed."""

from collections.abc import Mapping

from xopt.tensor.graph import Op, Region
from xopt.tensor.mlir.reader import CONSTANTS
from xopt.tensor.semantics import MEANINGS

_TRANSCENDENTAL = (
    "atan2", "cbrt", "cosine", "exponential", "exponential_minus_one", "log", "log_plus_one",
    "logistic", "rsqrt", "sine", "tan", "tanh",
)  # fmt: skip
_STABLEHLO = (
    *_TRANSCENDENTAL, "batch_norm_grad", "batch_norm_inference", "batch_norm_training", "cholesky",
    "dynamic_conv", "fft", "triangular_solve",
    "uniform_dequantize", "uniform_quantize",
)  # fmt: skip
_TOSA = (
    "cos", "erf", "exp", "fft2d", "log", "pow", "reciprocal", "resize", "rfft2d", "rsqrt",
    "sigmoid", "sin", "tanh",
)  # fmt: skip
_PURE = {
    *MEANINGS,
    *CONSTANTS,
    *(f"stablehlo.{it}" for it in _STABLEHLO),
    *(f"tosa.{it}" for it in _TOSA),
}


def has_effect(op: Op, functions: Mapping[str, Region], pure: set[str]) -> bool:
    """An op that xopt does not know, and a call of a function without a body, may have one.

    `pure` remembers the functions that have none.
    """
    pending, called = [op], set()
    for it in pending:
        if it.name not in _PURE or (it.callee and it.callee not in functions):
            return True
        if it.callee and it.callee not in called and it.callee not in pure:
            called.add(it.callee)
            pending += functions[it.callee].ops
        pending += [inner for region in it.regions for inner in region.ops]
    pure |= called
    return False
