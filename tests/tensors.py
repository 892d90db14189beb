"""What the tests of tensor programs share."""

import re
from importlib.util import find_spec

import numpy as np
import pytest

import xopt


def needs_module(name):
    return pytest.mark.skipif(not find_spec(name), reason=f"{name} is not installed")


def op_names(text):
    """Return the ops of printed MLIR, but for constants and terminators."""
    return re.findall(r"(?<![#!\w])(?:stablehlo|tosa)\.(?!const|return|yield)(\w+)", text)


def main(arguments, body, result):
    """Write `@main`, which returns `%r`. `<2xi8>` is short for `tensor<2xi8>`."""
    text = f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n"
    return re.sub(r"(?<![\w.])<(?!\{)", "tensor<", text)


def patterns(array):
    array = np.asarray(array)
    return array.view(f"u{array.itemsize}")


def run(package, calls):
    """Run lowered IR on numpy arguments. Each call gives a list of arrays of bit patterns."""
    function = xopt.parse(str(package)).function()
    outcomes = xopt.evaluate(function, [[patterns(it).tolist() for it in call] for call in calls])
    values = [outcome.value.to_python() for outcome in outcomes]
    return [
        [np.array(it, np.uint64) for it in (v if isinstance(v, tuple) else [v])] for v in values
    ]


def assert_same_bits(got, wanted):
    """Any NaN equals any NaN."""
    wanted = np.asarray(wanted)
    assert got.shape == wanted.shape
    got = got.astype(patterns(wanted).dtype)
    with np.errstate(invalid="ignore"):
        both_nan = (got.view(wanted.dtype) != got.view(wanted.dtype)) & (wanted != wanted)
    np.testing.assert_array_equal(got[~both_nan], patterns(wanted)[~both_nan])
