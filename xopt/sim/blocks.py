"""A block's hardware, whose ports mean the same in every cycle."""

from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.interp.blocks import block_run, port_rows, random_rows
from xopt.interp.procs import Streams
from xopt.interp.program import affordable_steps
from xopt.ir.package import Package
from xopt.sim.results import ClockedSimulation, Comparison, moments, port_mismatch
from xopt.sim.simulators import MOST_CYCLES, affordable_cycles, interpret, pick_simulator, run


def simulate_block(
    package: Package,
    inputs: Streams,
    cycles: int | None = None,
    *,
    simulator: str = "auto",
    module_name: str | None = None,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> ClockedSimulation:
    """Like `evaluate_block`, but on the generated hardware."""
    package.block()
    hardware = Hardware(package, module_name, target=target, options=options)
    circuit = hardware.module.circuit
    rows = port_rows(circuit, inputs, cycles)
    simulator = pick_simulator(simulator, [hardware], len(rows))
    trace = run(hardware, rows, simulator)
    result = block_run(circuit, [row[len(circuit.inputs) :] for row in trace.rows], moments(trace))
    return ClockedSimulation(
        outputs=result.outputs,
        events=result.events,
        simulator=simulator,
        waves={hardware.name: trace},
        _hardware=hardware,
    )


def compare_blocks(
    before: Hardware,
    after: Hardware,
    inputs: Streams | None,
    cycles: int | None,
    simulator: str,
    seed: int,
) -> Comparison:
    designs = {"before": before, "after": after}
    circuit = before.module.circuit
    if inputs is None:
        rows = random_rows(circuit, max(affordable_steps(len(circuit.nodes)), cycles or 0), seed)
    else:
        rows = port_rows(circuit, inputs, cycles)
        cycles = len(rows)
    simulator = pick_simulator(simulator, [before, after], cycles)
    if cycles is None:
        cycles = min(affordable_cycles(simulator, [before, after]), MOST_CYCLES)
    order = [list(circuit.inputs).index(port) for port in after.module.circuit.inputs]
    driven = {"before": rows, "after": [[row[i] for i in order] for row in rows]}
    model = {side: interpret(it, driven[side]) for side, it in designs.items()}
    if differing := port_mismatch(before, model):
        cycles = differing.cycle + 1
    waves = {side: run(it, driven[side][:cycles], simulator) for side, it in designs.items()}
    found = [port_mismatch(before, waves)]
    for side, it in designs.items():
        found.append(port_mismatch(it, {f"{side}, interpreted": model[side], side: waves[side]}))
    failed = [
        {it.text for _, it in moments(trace) if it.kind == "assert"} for trace in model.values()
    ]
    return Comparison(
        vectors=len(rows),
        cycles=len(waves["after"].rows),
        simulator=simulator,
        mismatch=next(filter(None, found), None),
        failed_asserts=tuple(sorted(failed[0] & failed[1])),
        waves=waves,
        _hardware=after,
    )
