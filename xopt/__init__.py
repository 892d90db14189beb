"""An optimizer and RTL generator for XLS IR in which every rewrite is proven.

The names in `__all__` are the public API; every module below is private. Each name is imported on
first use, since numpy, Z3, networkx and Amaranth take a while to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from xopt.certificate.checker import Certification, certify
    from xopt.codegen.hardware import Hardware, to_component, to_verilog
    from xopt.codegen.options import CodegenOptions
    from xopt.codegen.scheduling.schedule import Schedule
    from xopt.equivalence.clocked import ClockedEquivalence, check_clocked_equivalence
    from xopt.equivalence.functions import Equivalence, check_equivalence
    from xopt.equivalence.verilog.check import check_verilog_equivalence
    from xopt.errors import XoptError
    from xopt.flow import Built, build
    from xopt.fuzzing.campaign import Failure, fuzz
    from xopt.fuzzing.reducer import reduce
    from xopt.interp.blocks import BlockRun, evaluate_block
    from xopt.interp.inputs import random_inputs
    from xopt.interp.interpreter import evaluate
    from xopt.interp.outcome import Event, Outcome
    from xopt.interp.procs import ProcRun, evaluate_procs
    from xopt.interp.stimulus import random_calls
    from xopt.ir import builder
    from xopt.ir.export import to_networkx
    from xopt.ir.interfaces import boundary
    from xopt.ir.node import Node
    from xopt.ir.package import Function, Package
    from xopt.ir.parser import load, parse
    from xopt.ir.types import TOKEN, Type, array_of, bits, tuple_of
    from xopt.ir.value_parser import parse_calls, parse_channels, parse_value
    from xopt.ir.values import Value
    from xopt.limits import set_limits
    from xopt.mapping.estimate import Estimate
    from xopt.passes.pipeline import optimize
    from xopt.passes.report import Optimized
    from xopt.report.pictures import to_dot, to_svg
    from xopt.signoff.check import prove_verilog
    from xopt.signoff.verdict import Signoff
    from xopt.sim.blocks import simulate_block
    from xopt.sim.compare import compare
    from xopt.sim.functions import simulate
    from xopt.sim.procs import simulate_procs
    from xopt.sim.results import ClockedSimulation, Comparison, Mismatch, Simulation
    from xopt.synthesis import Synthesis, synthesize
    from xopt.tensor.programs import Simplified, import_mlir, simplify_mlir
    from xopt.verilog.design import VerilogDesign, read_verilog
    from xopt.workers import worker_pool

_HOMES = {
    "certificate.checker": "Certification certify",
    "codegen.hardware": "Hardware to_component to_verilog",
    "codegen.options": "CodegenOptions",
    "codegen.scheduling.schedule": "Schedule",
    "equivalence.clocked": "ClockedEquivalence check_clocked_equivalence",
    "equivalence.functions": "Equivalence check_equivalence",
    "equivalence.verilog.check": "check_verilog_equivalence",
    "errors": "XoptError",
    "flow": "Built build",
    "fuzzing.campaign": "Failure fuzz",
    "fuzzing.reducer": "reduce",
    "interp.blocks": "BlockRun evaluate_block",
    "interp.inputs": "random_inputs",
    "interp.interpreter": "evaluate",
    "interp.outcome": "Event Outcome",
    "interp.procs": "ProcRun evaluate_procs",
    "interp.stimulus": "random_calls",
    "ir.export": "to_networkx",
    "ir.interfaces": "boundary",
    "ir.node": "Node",
    "ir.package": "Function Package",
    "ir.parser": "load parse",
    "ir.types": "TOKEN Type array_of bits tuple_of",
    "ir.value_parser": "parse_calls parse_channels parse_value",
    "ir.values": "Value",
    "limits": "set_limits",
    "mapping.estimate": "Estimate",
    "passes.pipeline": "optimize",
    "passes.report": "Optimized",
    "report.pictures": "to_dot to_svg",
    "synthesis": "Synthesis synthesize",
    "signoff.check": "prove_verilog",
    "signoff.verdict": "Signoff",
    "sim.blocks": "simulate_block",
    "sim.compare": "compare",
    "sim.functions": "simulate",
    "sim.procs": "simulate_procs",
    "sim.results": "ClockedSimulation Comparison Mismatch Simulation",
    "tensor.programs": "Simplified import_mlir simplify_mlir",
    "verilog.design": "VerilogDesign read_verilog",
    "workers": "worker_pool",
}
__all__ = [
    "TOKEN",
    "BlockRun",
    "Built",
    "Certification",
    "ClockedEquivalence",
    "ClockedSimulation",
    "CodegenOptions",
    "Comparison",
    "Equivalence",
    "Estimate",
    "Event",
    "Failure",
    "Function",
    "Hardware",
    "Mismatch",
    "Node",
    "Optimized",
    "Outcome",
    "Package",
    "ProcRun",
    "Schedule",
    "Signoff",
    "Simplified",
    "Simulation",
    "Synthesis",
    "Type",
    "Value",
    "VerilogDesign",
    "XoptError",
    "array_of",
    "bits",
    "boundary",
    "build",
    "builder",
    "certify",
    "check_clocked_equivalence",
    "check_equivalence",
    "check_verilog_equivalence",
    "compare",
    "evaluate",
    "evaluate_block",
    "evaluate_procs",
    "fuzz",
    "import_mlir",
    "load",
    "optimize",
    "parse",
    "parse_calls",
    "parse_channels",
    "parse_value",
    "prove_verilog",
    "random_calls",
    "random_inputs",
    "read_verilog",
    "reduce",
    "set_limits",
    "simplify_mlir",
    "simulate",
    "simulate_block",
    "simulate_procs",
    "synthesize",
    "to_component",
    "to_dot",
    "to_networkx",
    "to_svg",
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
