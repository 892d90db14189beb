"""Amaranth's own simulator, which needs nothing beyond pip."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from amaranth.hdl import Cat
from amaranth.sim import Simulator

from xopt import limits
from xopt.codegen.component import CircuitComponent
from xopt.codegen.verilog.file import VerilogModule


def run(module: VerilogModule, rows: Sequence[int]) -> list[int]:
    """Drive the inputs with each row; return the outputs and effects. All are packed, low first."""
    circuit, split = module.circuit, module.options.split_tuple_ports
    component = CircuitComponent(circuit, module.target, split=split, standalone=True)
    inputs, outputs = (
        [component.ir_pins[pin.name] for pin in module.pinout.packed(ports)]
        for ports in (circuit.inputs, circuit.outputs)
    )
    probes = [*outputs, *component.ir_effects]
    # The design settles after every `set`, so inputs are set together where they fit in one value.
    targets = [Cat(*inputs)] if sum(map(len, inputs)) <= limits.HARDWARE_BITS else inputs
    driven, read = (
        list(zip(it, accumulate(map(len, it), initial=0), strict=False)) for it in (targets, probes)
    )
    samples = []

    async def bench(context: Any) -> None:
        for row in rows:
            for target, low in driven:
                context.set(target, row >> low & (1 << len(target)) - 1)
            samples.append(sum(context.get(probe) << low for probe, low in read))
            for level in (1, 0) if circuit.registers else ():
                context.set(component.ir_domain.clk, level)

    with _long_numbers():
        simulator = Simulator(component)
        simulator.add_testbench(bench)
        simulator.run()
    return samples


@contextmanager
def _long_numbers() -> Iterator[None]:
    """The simulator writes constants into Python code, in decimal."""
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(digits)
