"""Amaranth's own simulator, which needs nothing beyond pip."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from amaranth.hdl import Cat, Signal
from amaranth.sim import Simulator

from xopt import limits
from xopt.codegen.verilog import VerilogModule, amaranth_settings
from xopt.sim.testbench import driven_signals


def run(module: VerilogModule, probes: Sequence[Signal], rows: Sequence[int]) -> list[int]:
    """Drive the inputs with each row; return what the probes show. Both are packed, low first."""
    inputs = driven_signals(module)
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
            for level in (1, 0) if module.circuit.registers else ():
                context.set(module.clock, level)

    with amaranth_settings():
        simulator = Simulator(module.component)
        simulator.add_testbench(bench)
        simulator.run()
    return samples
