"""What must hold of the two forms of any hardware: the Amaranth component and the Verilog."""

from xopt.codegen.hardware import Hardware
from xopt.fuzzing.subject import FailedError
from xopt.signoff.check import prove_verilog
from xopt.sim import external
from xopt.sim.results import port_mismatch
from xopt.sim.simulators import run, trips_icarus
from xopt.sim.waveform import Trace

CYCLES = 32


def check_back_ends(hardware: Hardware, interpreted: Trace) -> None:
    """Hold the component and the Verilog to a run of their netlist, and prove the Verilog."""
    circuit = hardware.module.circuit
    rows = [row[: len(circuit.inputs)] for row in interpreted.rows[:CYCLES]]
    simulators = {"the Amaranth component": "amaranth"}
    if external.is_installed("icarus") and not trips_icarus(circuit.nodes):
        simulators["the Verilog"] = "icarus"
    for what, simulator in simulators.items():
        sides = {"interpreted": interpreted, simulator: run(hardware, rows, simulator)}
        if mismatch := port_mismatch(hardware, sides):
            raise FailedError(f"{what} differs from its netlist", str(mismatch))
    if (proof := prove_verilog(hardware)).status in ("refuted", "undecided"):
        raise FailedError(f"the proof of the Verilog is {proof.status}", proof.summary())
