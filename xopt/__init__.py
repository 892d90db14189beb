"""An optimizer and RTL generator for XLS IR in which every rewrite is proven.

The names in `__all__` are the public API; every module below is private. Each name is imported on
first use, since numpy, Z3, networkx and Amaranth take a while to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from xopt.certificate.checker import Certification, certify
    from xopt.codegen.component import to_component
    from xopt.codegen.verilog import to_verilog
    from xopt.equivalence.functions import Equivalence, check_equivalence
    from xopt.errors import XoptError
    from xopt.flow import Built, build
    from xopt.interp.interpreter import evaluate
    from xopt.interp.outcome import Event, Outcome
    from xopt.interp.stimulus import random_calls
    from xopt.ir import builder
    from xopt.ir.export import to_networkx
    from xopt.ir.node import Node
    from xopt.ir.package import Function, Package
    from xopt.ir.parser import load, parse
    from xopt.ir.types import TOKEN, Type, array_of, bits, tuple_of
    from xopt.ir.value_parser import parse_calls, parse_value
    from xopt.ir.values import Value
    from xopt.passes.pipeline import optimize
    from xopt.passes.report import Optimized
    from xopt.sim.compare import Comparison, Mismatch, compare
    from xopt.sim.simulate import Simulation, simulate
    from xopt.tensor.programs import Simplified, import_mlir, simplify_mlir
    from xopt.workers import worker_pool

_HOMES = {
    "certificate.checker": "Certification certify",
    "codegen.component": "to_component",
    "codegen.verilog": "to_verilog",
    "equivalence.functions": "Equivalence check_equivalence",
    "errors": "XoptError",
    "flow": "Built build",
    "interp.interpreter": "evaluate",
    "interp.outcome": "Event Outcome",
    "interp.stimulus": "random_calls",
    "ir.export": "to_networkx",
    "ir.node": "Node",
    "ir.package": "Function Package",
    "ir.parser": "load parse",
    "ir.types": "TOKEN Type array_of bits tuple_of",
    "ir.value_parser": "parse_calls parse_value",
    "ir.values": "Value",
    "passes.pipeline": "optimize",
    "passes.report": "Optimized",
    "sim.compare": "Comparison Mismatch compare",
    "sim.simulate": "Simulation simulate",
    "tensor.programs": "Simplified import_mlir simplify_mlir",
    "workers": "worker_pool",
}
__all__ = [
    "TOKEN",
    "Built",
    "Certification",
    "Comparison",
    "Equivalence",
    "Event",
    "Function",
    "Mismatch",
    "Node",
    "Optimized",
    "Outcome",
    "Package",
    "Simplified",
    "Simulation",
    "Type",
    "Value",
    "XoptError",
    "array_of",
    "bits",
    "build",
    "builder",
    "certify",
    "check_equivalence",
    "compare",
    "evaluate",
    "import_mlir",
    "load",
    "optimize",
    "parse",
    "parse_calls",
    "parse_value",
    "random_calls",
    "simplify_mlir",
    "simulate",
    "to_component",
    "to_networkx",
    "to_verilog",
    "tuple_of",
    "worker_pool",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "builder":
        return import_module("xopt.ir.builder")
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"xopt.{module}"), name)
    raise AttributeError(f"module 'xopt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
