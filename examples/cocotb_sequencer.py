"""A cocotb test of the Verilog for sequencer.ir, held to xopt's interpreter. It needs Icarus."""

import random
import tempfile
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_results, get_runner

import xopt

DESIGN = xopt.load(Path(__file__).with_name("sequencer.ir"))


async def feed(dut, samples):
    for sample in samples:
        dut.samples.value, dut.samples_vld.value = sample.bits, 1
        await RisingEdge(dut.clk)
        while not dut.samples_rdy.value:
            await RisingEdge(dut.clk)
    dut.samples_vld.value = 0


@cocotb.test(timeout_time=10, timeout_unit="us")
async def gives_the_interpreters_stream_under_back_pressure(dut):
    inputs = xopt.random_inputs(DESIGN, 100)
    Clock(dut.clk, 10, unit="ns").start()
    dut.rst.value, dut.samples_vld.value, dut.gains.value = 1, 0, inputs["gains"][0].bits
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    cocotb.start_soon(feed(dut, inputs["samples"]))
    for expected in xopt.evaluate_procs(DESIGN, inputs).outputs["weighed"]:
        while True:
            dut.weighed_rdy.value = ready = random.random() < 0.6
            await RisingEdge(dut.clk)
            if ready and dut.weighed_vld.value:
                break
        assert dut.weighed.value == expected.bits


if __name__ == "__main__":
    options = xopt.CodegenOptions(pipeline_stages=2, reset="rst")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "sequencer.v")
        source.write_text(xopt.to_verilog(xopt.optimize(DESIGN).package, options=options))
        runner = get_runner("icarus")
        runner.build(
            sources=[source], hdl_toplevel="sequencer", build_dir=folder, timescale=("1ns", "1ps")
        )
        tests, failures = get_results(runner.test(Path(__file__).stem, "sequencer", seed=1))
    raise SystemExit(failures or not tests)
