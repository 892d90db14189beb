"""Amaranth's own simulator, which needs nothing beyond pip."""

from collections.abc import Sequence
from itertools import accumulate
from operator import lshift
from typing import Any

from amaranth.hdl import Cat, Signal
from amaranth.sim import Simulator

from xopt import limits
from xopt.codegen.verilog import Hardware, amaranth_settings


def run(
    hardware: Hardware, probes: Sequence[Signal], rows: Sequence[Sequence[int]]
) -> list[list[int]]:
    """Drive the inputs with each row in turn, and return what the probes show."""
    inputs = hardware.component.ir_inputs
    # The design settles after every `set`, so inputs are set together where they fit in one value.
    together = sum(map(len, inputs)) <= limits.HARDWARE_BITS
    targets = [Cat(*inputs)] if together else inputs
    offsets = list(accumulate(map(len, inputs), initial=0))
    samples = []

    async def bench(context: Any) -> None:
        for row in rows:
            values = [sum(map(lshift, row, offsets))] if together else row
            for target, value in zip(targets, values, strict=True):
                context.set(target, value)
            samples.append([context.get(probe) for probe in probes])

    with amaranth_settings():
        simulator = Simulator(hardware.component)
        simulator.add_testbench(bench)
        simulator.run()
    return samples
