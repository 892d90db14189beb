"""What the tests share."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xopt
from xopt import builder as b
from xopt.generate.designs import random_function

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "corpus"
XLS_IR = ROOT.parent / "shared" / "corpus" / "xls-ir"
"""Files written by XLS and its users. They are not ours, so they are not in the repository."""

needs_xls_ir = pytest.mark.skipif(
    not XLS_IR.is_dir(), reason=f"XLS's own files are not at {XLS_IR}"
)


def command_after(setup):
    """Return the words that start xopt after some Python. A `preexec_fn` would fork JAX's threads."""
    return [sys.executable, "-c", f"{setup}; import runpy; runpy.run_module('xopt')"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def lint(path):
    """Return all that Verilator has to say of a file."""
    command = ["verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


SIMULATORS = [
    "amaranth",
    pytest.param("icarus", marks=needs("iverilog")),
    pytest.param("verilator", marks=needs("verilator")),
]


def cases(*groups, having="input.ir"):
    found = [path.parent for group in groups for path in sorted(CORPUS.glob(f"{group}/*/{having}"))]
    assert found
    return pytest.mark.parametrize("case", found, ids=lambda path: path.name)


def recorded(case):
    """Return a case's function, its calls and XLS's results."""
    function = xopt.load(case / "input.ir").function()
    calls = xopt.parse_calls((case / "args.txt").read_text(), function)
    return function, calls, (case / "expected.txt").read_text().splitlines()


def results(outcomes):
    return [str(outcome.value) for outcome in outcomes]


def functions_of(*bodies, **types):
    """Build functions on one list of parameters, as in `functions_of(lambda x: ~x, x=8, y=8)`."""
    params = {name: b.param(name, it) for name, it in types.items()}
    results = (it(*map(params.__getitem__, inspect.signature(it).parameters)) for it in bodies)
    return [xopt.Function("f", [*params.values()], it) for it in results]


def function_of(body, **types):
    return functions_of(body, **types)[0]


def shape(node):
    """Return a node's whole expression, with the operands of commutative ops sorted."""
    operands = [shape(operand) for operand in node.operands]
    if node.op in ("and", "or", "xor", "add", "umul", "smul", "eq"):
        operands.sort()
    return f"{node.op}{list(node.attrs)}:{node.type}({', '.join(operands)})"


def random_design(seed, size, widths=(0, 1, 2, 3, 4, 8), ops=()):
    return random_function(seed, size, widths, ops)


def count(function, op):
    return sum(node.op == op for node in function.nodes)


def assert_same_behaviour(first, second, calls=256):
    stimulus = xopt.random_calls(first, calls)
    assert xopt.evaluate(first, stimulus) == xopt.evaluate(second, stimulus)


def optimized(function, **options):
    """Optimize, and check what must hold of every run."""
    result = xopt.optimize(xopt.Package.of(function), **options)
    assert (result.refuted, result.undecided, result.warnings) == (0, 0, ())
    assert result.proved == result.applied
    assert_same_behaviour(function, xopt.parse(str(result.package)).function())
    return result


ADD = str(xopt.Package.of(function_of(lambda x, y: x + y, x=8, y=8)))


def header(verilog):
    """The first module's name and ports, as `m(a, b)`."""
    name, ports = re.search(r"(?s)^module (\w+)\((.*?)\);", verilog, re.MULTILINE).groups()
    return f"{name}({', '.join(port.split()[-1] for port in ports.split(','))})"
