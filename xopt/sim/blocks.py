"""A block's hardware, whose ports mean the same in every cycle."""

from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.interp.blocks import block_run, port_rows, random_rows
from xopt.interp.procs import Streams
from xopt.interp.program import affordable_steps
from xopt.ir.assumptions import Assumptions
from xopt.ir.package import Design, as_package
from xopt.sim.results import CUT_SHORT, ClockedSimulation, Comparison, moments, port_mismatch
from xopt.sim.simulators import default_cycles, interpret, run_each, run_one
from xopt.sim.stimulus.blocks import RowStimulus


def simulate_block(
    package: Design,
    inputs: Streams,
    cycles: int | None = None,
    *,
    simulator: str = "auto",
    module_name: str | None = None,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> ClockedSimulation:
    """Like `evaluate_block`, but on the generated hardware."""
    package = as_package(package)
    package.block()
    hardware = Hardware(package, module_name, target=target, options=options)
    circuit = hardware.module.circuit
    rows = port_rows(circuit, inputs, cycles)
    simulator, trace = run_one(simulator, hardware, rows)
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
    assumptions: Assumptions,
) -> Comparison:
    designs = {"before": before, "after": after}
    circuit = before.module.circuit
    source, notes = RowStimulus(before.simulated.circuit, assumptions), []
    given = None if inputs is None else port_rows(circuit, inputs, cycles)
    cycles = cycles if given is None else len(given)
    if cycles is None:
        cycles = default_cycles(simulator, [before, after], len(circuit.nodes))
    if given is None:
        count = max(affordable_steps(len(circuit.nodes)), cycles)
        runs = source.directed(random_rows(circuit, count, seed), cycles)
        notes += [CUT_SHORT] * (len(runs[0]) < cycles)
    else:
        runs = [source.given(given)]
        if len(runs[0]) < len(given):
            notes.append(f"stopped in cycle {len(runs[0])}, which breaks the assumptions")
    order = [list(circuit.inputs).index(port) for port in after.module.circuit.inputs]
    drives = [{"before": rows, "after": [[row[i] for i in order] for row in rows]} for rows in runs]
    models = [{side: interpret(designs[side], drive[side]) for side in designs} for drive in drives]
    # The hardware takes the first run, unless the interpreter saw a difference that it can show.
    driven, model = drives[0], models[0]
    for drive, traces in zip(drives, models, strict=True):
        if differing := port_mismatch(before, traces):
            driven, model, cycles = drive, traces, differing.cycle + 1
            break
    simulator, waves = run_each(
        simulator, designs, {side: driven[side][:cycles] for side in designs}
    )
    found = [port_mismatch(before, waves)]
    for side, it in designs.items():
        found.append(port_mismatch(it, {f"{side}, interpreted": model[side], side: waves[side]}))
    failed = [
        {text for traces in models for _, (kind, text) in moments(traces[side]) if kind == "assert"}
        for side in designs
    ]
    return Comparison(
        vectors=sum(map(len, runs)),
        cycles=len(waves["after"].rows),
        simulator=simulator,
        mismatch=next(filter(None, found), None),
        failed_asserts=tuple(sorted(failed[0] & failed[1])),
        notes=tuple(notes),
        coverage=source.goals.coverage(),
        waves=waves,
        _hardware=after,
    )
