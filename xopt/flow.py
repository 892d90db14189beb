"""The main job: optimize, generate Verilog, prove it, and compare the hardware before and after."""

import gc
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from xopt.arguments import checked
from xopt.codegen.hardware import Hardware
from xopt.codegen.lowering.circuit import refuse_wide_values
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.codegen.scheduling.schedule import Schedule
from xopt.interp.procs import Streams
from xopt.ir.assumptions import Assumptions
from xopt.ir.package import Design, Package, as_package
from xopt.mapping.estimate import Estimate
from xopt.passes.optimizer import PASSES
from xopt.passes.pipeline import optimize
from xopt.passes.report import Optimized
from xopt.report.timing import timed_schedules
from xopt.signoff.check import prove_verilog
from xopt.signoff.verdict import Signoff
from xopt.sim.compare import baseline, compare_hardware
from xopt.sim.functions import Calls
from xopt.sim.results import Comparison
from xopt.sim.simulators import pick_simulator
from xopt.synthesis import Synthesis, find_yosys, synthesize

_LARGE = 10_000
_SKIPPED = Signoff("skipped", "proofs are turned off")


@dataclass(frozen=True)
class Built:
    """The result of `build`. Do not use `verilog` if it `is_wrong`."""

    optimized: Optimized
    hardware: Hardware
    comparison: Comparison
    original: Hardware
    """The hardware of the design as it was given, with as many stages."""
    synthesis: Mapping[str, Synthesis] = field(default_factory=dict)
    """With `synth`, Yosys's figures `before` and `after`."""
    proof: Signoff = _SKIPPED
    """Whether the Verilog does what the optimized IR says."""

    @property
    def verilog(self) -> str:
        return self.hardware.verilog

    @cached_property
    def schedules(self) -> Mapping[str, Schedule]:
        """The stages, timed on the finished hardware as `estimates` are."""
        return timed_schedules(self.hardware)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The area and delay of the hardware `before` and `after`."""
        return {"before": self.original.estimate, "after": self.hardware.estimate}

    @property
    def is_wrong(self) -> bool:
        """Whether the simulation found a mismatch, or the Verilog was refuted."""
        return self.comparison.mismatch is not None or self.proof.status == "refuted"

    def to_json(self) -> dict[str, Any]:
        proof = {"proof": self.proof.status, "proof_detail": self.proof.detail}
        schedules = {"schedules": {name: it.to_json() for name, it in self.schedules.items()}}
        more = {
            "hardware": self.hardware.to_json() | schedules | proof,
            "simulation": self.comparison.to_json(),
        }
        if self.synthesis:
            more["synthesis"] = {side: it.to_json() for side, it in self.synthesis.items()}
        return self.optimized.to_json(self.estimates) | more

    def to_html(self) -> str:
        """Return the report, a page that needs no other file and no network."""
        from xopt.report.page import page

        designs = self.optimized, self.original, self.hardware
        return page(*designs, self.schedules, self.proof, self.comparison, self.synthesis)

    def _repr_html_(self) -> str:
        source = html.escape(self.to_html())
        return (
            f'<iframe sandbox="allow-scripts" width="100%" height="900" srcdoc="{source}"></iframe>'
        )


def build(
    package: Design,
    top: str | None = None,
    *,
    target: str = "asic",
    module_name: str | None = None,
    options: CodegenOptions = DEFAULTS,
    calls: Calls | None = None,
    inputs: Streams | None = None,
    cycles: int | None = None,
    simulator: str = "auto",
    seed: int = 0,
    prove: bool = True,
    synth: bool = False,
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
    **optimizing: Any,
) -> Built:
    """Run `optimize`, `to_verilog`, `prove_verilog` and `compare`, whose options these are.

    It writes no file. `synth` also runs `synthesize` on the hardware before and after. The
    stimulus keeps within the assumptions, since the two designs are equal only there.
    """
    package = as_package(package).with_top(top)
    # What is sure to fail is reported before the long part.
    pick_simulator(simulator, [], cycles)
    ports = (it for it in package.entity().nodes if it.op in ("param", "input_port", "receive"))
    refuse_wide_values(package.entity(), ports)
    if synth:
        find_yosys(options)
    assumptions = Assumptions.of(assume, assume_asserts)
    optimizing |= {"assume": assume, "assume_asserts": assume_asserts}
    optimized, after = implement(
        package, target, module_name, options, history=True, prove=prove, **optimizing
    )
    if optimized.nodes_before > _LARGE:
        gc.collect()  # the passes leave their graphs in cycles, and the rest needs the room
    proof = prove_verilog(after) if prove else _SKIPPED
    before = baseline(assumptions.added_to(package), after)
    stimulus: dict[str, Any] = {"calls": calls, "inputs": inputs, "cycles": cycles, "seed": seed}
    comparison = compare_hardware(
        before, after, simulator=simulator, same_ticks=True, assumptions=assumptions, **stimulus
    )
    sides = {"before": before, "after": after} if synth else {}
    synthesis = {
        side: synthesize(it.simulated.text, target, options=options) for side, it in sides.items()
    }
    return Built(optimized, after, comparison, before, synthesis, proof)


def implement(
    package: Package,
    target: str,
    module_name: str | None,
    options: CodegenOptions,
    **optimizing: Any,
) -> tuple[Optimized, Hardware]:
    """The part of `build` that decides what the hardware is."""
    objective = optimizing.setdefault("objective", options.objective)
    options = replace(options, objective=objective)
    # Operators are built on the way to Verilog, so that the IR keeps its words.
    passes = PASSES if optimizing.get("passes") is None else optimizing["passes"]
    optimizing["passes"] = [it for it in passes if it != "carries"]
    optimized = checked(optimize)(package, target=target, options=options, **optimizing)
    return optimized, Hardware(optimized.package, module_name, target=target, options=options)
