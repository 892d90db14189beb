"""Whether Verilog equals IR, or other Verilog, whatever value each `x` has."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

from xopt.equivalence.clocked import ClockedEquivalence, check_clocked_equivalence
from xopt.equivalence.functions import Equivalence, check_functions
from xopt.equivalence.verilog.blocks import Side, as_blocks, reset_port
from xopt.equivalence.verilog.functions import FunctionPair
from xopt.errors import XoptError
from xopt.ir.entities import Function, Proc
from xopt.ir.package import Design, Package, as_package
from xopt.ir.values import mask
from xopt.verilog.design import VerilogDesign
from xopt.verilog.module import Module
from xopt.verilog.resets import Resets
from xopt.verilog.unknowns import live_unknowns

_MOST_NAMED = 3


def check_verilog_equivalence(
    first: Design | VerilogDesign,
    second: Design | VerilogDesign,
    *,
    timeout: float = 60,
    steps: int = 64,
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
) -> Equivalence | ClockedEquivalence:
    """Compare a Verilog design with another, or with the function or block at a package's top.

    Ports are matched by name. Only outputs are compared: no asserts, traces or covers. The options
    are those of `check_clocked_equivalence`.
    """
    deadline = monotonic() + timeout
    sides = [
        it.module if isinstance(it, VerilogDesign) else as_package(it) for it in (first, second)
    ]
    modules = [it for it in sides if isinstance(it, Module)]
    if not modules:
        raise XoptError("neither design is Verilog")
    top = next((it.entity() for it in sides if isinstance(it, Package)), None)
    if isinstance(top, Proc):
        cause = f"`{top.name}` is a proc, which does not say in what cycle its ports change"
        raise XoptError(f"{cause}; only a function or a block can be compared", top.locate())
    places = [str(m.locations.get(it) or m.location) for m in modules for it in live_unknowns(m)]
    causes = [f"some value of an `x` (see {_some(places)})"] if places else []
    if isinstance(top, Function):
        causes += ["some values in other cycles"] if modules[0].registers else []
        compare: Any = partial(_compare_functions, top, modules[0], sides[0] is modules[0])
    else:
        compare = partial(_compare_blocks, sides, steps=steps)
    compare = partial(compare, assume=assume, assume_asserts=assume_asserts)
    result: Equivalence | ClockedEquivalence = compare(free=True, timeout=timeout)
    if result.status != "refuted" or not causes:
        return result
    # A counterexample that needs no `x` is better: the user can run it.
    plain: Equivalence | ClockedEquivalence = compare(free=False, timeout=deadline - monotonic())
    if plain.status == "refuted":
        return plain
    detail = f"{result.detail}, for {' or '.join(causes)}"
    if plain and places and len(causes) == 1:
        detail += "; with the values that `xopt import` gives to `x`, they are proved equal"
    return replace(result, detail=detail)


def _compare_functions(
    function: Function, module: Module, module_first: bool, *, free: bool, **options: Any
) -> Equivalence:
    """What is free is an input to both sides, which the counterexample leaves out."""
    pair, keep_asserts = FunctionPair(function, module), options["assume_asserts"]
    sides = pair.functions(free=free, module_first=module_first, keep_asserts=keep_asserts)
    result = check_functions(*sides, **options, op_for_op=True)
    call, detail, cycles = result.counterexample, result.detail, pair.pipeline.latency
    if module.registers and result.status != "unknown":
        latency = f"at a latency of {cycles} cycle{'s' * (cycles != 1)}"
        detail = f"{detail}, {latency}" if detail else latency
    tied = [f"{port.name} == {level.value}" for port, level in pair.pipeline.tied.items()]
    return replace(
        result,
        counterexample=call and call[: len(function.params)],
        detail=detail,
        assumptions=(*result.assumptions, *tied),
    )


def _compare_blocks(sides: Sequence[Side], *, free: bool, **options: Any) -> ClockedEquivalence:
    blocks, unknowns = as_blocks(sides, free_x=free, keep_asserts=options["assume_asserts"])
    result = check_clocked_equivalence(*blocks, **options)
    trace = result.counterexample
    trace = trace and {name: it for name, it in trace.items() if name not in unknowns}
    names = [*_starting_unknown(sides)]
    power_up = [f"{_some(names)} at 0 on power-up"] if names else []
    return replace(result, counterexample=trace, assumptions=(*result.assumptions, *power_up))


def _starting_unknown(sides: Sequence[Side]) -> Iterator[str]:
    """Yield the registers that reach an output, and have neither a reset nor an initial value."""
    for module in (it for it in sides if isinstance(it, Module)):
        live = module.cone(module.outputs.values())
        unreset = live - Resets(module, reset_port(sides)).values.keys()
        for name, it in module.registers.items():
            if it.value in unreset and it.initialized != mask(it.value.width):
                yield f"`{name}`"


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
