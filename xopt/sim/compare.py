"""Two designs on the same stimulus: long in the interpreter, and by cycle as hardware."""

from dataclasses import replace
from functools import partial

from xopt import progress
from xopt.circuits.wiring import CombinationalLoop
from xopt.codegen.hardware import Hardware
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.errors import XoptError
from xopt.interp.procs import Streams
from xopt.ir.assumptions import NONE, Assumptions
from xopt.ir.entities import Declaration, Entity, Function, Proc
from xopt.ir.interfaces import check_same_interface
from xopt.ir.package import Design, Package, as_package
from xopt.sim.blocks import compare_blocks
from xopt.sim.functions import Calls, compare_functions
from xopt.sim.procs import compare_procs
from xopt.sim.results import Comparison


def compare(
    before: Design,
    after: Design,
    *,
    calls: Calls | None = None,
    inputs: Streams | None = None,
    cycles: int | None = None,
    simulator: str = "auto",
    seed: int = 0,
    module_name: str | None = None,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> Comparison:
    """Drive two functions, or the tops of two packages, alike, and compare what they do.

    Functions take `calls`, and procs and blocks `inputs`; without them, stimulus is generated. The
    hardware runs for `cycles`: by default for all that is given, or for a few seconds. Channels
    stall at random, and a reset comes in mid-run. The hardware is also held to the interpreter.
    """
    packages = [as_package(before), as_package(after)]
    check_same_interface(*packages)
    designs = [Hardware(it, module_name, target=target, options=options) for it in packages]
    return compare_hardware(
        *designs, calls=calls, inputs=inputs, cycles=cycles, simulator=simulator, seed=seed
    )


def baseline(package: Package, optimized: Hardware) -> Hardware:
    """Return the original's hardware with as many stages as the result's, at whatever period."""
    options = optimized.options
    if optimized.schedules and options.clock_period_ps:
        stages = max(schedule.stages for schedule in optimized.schedules.values())
        options = replace(
            options, pipeline_stages=stages, clock_period_ps=None, clock_margin_percent=0
        )
    options = replace(options, split_ops=False, operators="keep")
    make = partial(Hardware, module_name=optimized.name, target=optimized.target)
    try:
        return make(package, options=options)
    except XoptError as error:
        if not isinstance(optimized.top, Proc):
            raise
        fault = (
            "has a combinational loop" if isinstance(error, CombinationalLoop) else "does not fit"
        )
    # Only their streams are compared, so the procs as given may take all the time that they need.
    options = replace(options, generator=None, pipeline_stages=None, worst_case_throughput=0)
    made = make(_with_buffers(package), options=options)
    caveat = f"as given, the design {fault}, so it ran with buffers and with stages of its own"
    made.elaborated = replace(made.elaborated, caveat=caveat)
    return made


def _with_buffers(package: Package) -> Package:
    def buffered(it: Declaration) -> Declaration:
        if it.keyword != "chan" or it.options.get("kind") == "single_value":
            return it
        depth = max(2, it.options.get("fifo_depth", 0))
        registers = {"fifo_depth": depth, "bypass": False, "register_push_outputs": True}
        return replace(it, options=it.options | registers)

    procs: dict[Entity, Entity] = {
        it: replace(it, declarations=[*map(buffered, it.declarations)])
        for it in package.entities
        if isinstance(it, Proc)
    }
    return replace(
        package,
        entities=[procs.get(it, it) for it in package.entities],
        top=procs[package.proc()],
        channels=[*map(buffered, package.channels)],
    )


@progress.task("comparing before and after")
def compare_hardware(
    before: Hardware,
    after: Hardware,
    *,
    calls: Calls | None,
    inputs: Streams | None,
    cycles: int | None,
    simulator: str,
    seed: int,
    same_ticks: bool = False,
    assumptions: Assumptions = NONE,
) -> Comparison:
    """`before` must hold the asserts of the `assumptions`."""
    top = before.top
    if (inputs if isinstance(top, Function) else calls) is not None:
        raise XoptError("a function takes `calls`, and a proc or block takes `inputs`")
    if isinstance(top, Function):
        found = compare_functions(before, after, calls, cycles, simulator, seed, assumptions)
    elif isinstance(top, Proc):
        found = compare_procs(
            before, after, inputs, cycles, simulator, seed, assumptions, same_ticks=same_ticks
        )
    else:
        found = compare_blocks(before, after, inputs, cycles, simulator, seed, assumptions)
    caveats = filter(None, [before.elaborated.caveat])
    return replace(found, notes=(*caveats, *found.notes), _before=before)
