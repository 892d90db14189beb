"""How a design is clocked, and what its ports are called."""

import re
from dataclasses import dataclass, fields
from typing import ClassVar, Literal

from xopt import limits
from xopt.analysis.families import FAMILIES
from xopt.arguments import check
from xopt.codegen.lists import entries, parse_io_constraints, parse_rams
from xopt.errors import XoptError, check_choice
from xopt.files import PathLike
from xopt.timing.library import Library, library_for

FLOP_KINDS = ("flop", "skid", "zerolatency")
DELAY_MODELS = ("asap7", "sky130", *FAMILIES, "unit")
OBJECTIVES = ("balanced", "area", "delay")
OPERATORS = ("keep", "build")
_ASSERT_FIELDS = ("condition", "message", "label", "clk", "rst")


@dataclass(frozen=True, kw_only=True)
class CodegenOptions:
    """Each field means what the flag of the same name means to XLS's `codegen_main`.

    A function is combinational unless `pipeline_stages`, `clock_period_ps` or `generator` say
    otherwise. A proc gets the fewest stages that it can have.
    """

    generator: Literal["combinational", "pipeline"] | None = None
    pipeline_stages: int | None = None
    clock_period_ps: int | None = None
    clock_margin_percent: int = 0
    period_relaxation_percent: int = 0
    worst_case_throughput: int | None = None
    """The most cycles between activations; 0 for no bound. By default the proc's own, or 1."""
    delay_model: str | None = None
    """By default `asap7`, or `ice40` for the target `fpga`, where it also names the family."""
    liberty: PathLike | None = None
    """A cell library to take area and delay from, in place of a model. XLS has no such flag."""
    operators: str | None = None
    """`keep` leaves sums and comparisons to synthesis, and `build` makes them of gates. On an ASIC
    they are built if there is a `liberty` or an `objective`. XLS has no such flag."""
    objective: str = "balanced"
    """What built operators minimize if there is no clock period. XLS has no such flag."""
    flop_inputs: bool = True
    flop_outputs: bool = True
    flop_inputs_kind: str = "flop"
    flop_outputs_kind: str = "flop"
    flop_single_value_channels: bool = True
    reset: str | None = None
    reset_active_low: bool = False
    reset_asynchronous: bool = False
    reset_data_path: bool = True
    input_valid_signal: str | None = None
    output_valid_signal: str | None = None
    output_port_name: str = "out"
    streaming_channel_data_suffix: str = ""
    streaming_channel_valid_suffix: str = "_vld"
    streaming_channel_ready_suffix: str = "_rdy"
    max_trace_verbosity: int = 0
    ram_configurations: str = ""
    io_constraints: str = ""
    assert_format: str | None = None
    assertion_macro_names: str | None = None
    simulation_macro_name: str | None = None
    like_xls: bool = False
    """Use XLS's port order, flops, FIFOs and handshakes where xopt's differ."""
    split_ops: bool = True
    """Let a stage end inside a slow op, such as a multiplier. XLS has no such flag."""
    split_tuple_ports: bool = False
    """Give each element of a tuple a port of its own. XLS has no such flag."""
    initial_values: bool = True
    """Give registers a value at power-up, which can hide a missing reset. XLS has no such flag."""
    idle_in_reset: bool = False
    """Hold each valid and ready output low during reset. XLS has no such flag."""
    _is_estimate: ClassVar[bool] = False
    """Whether the hardware is only measured and then dropped, so that it needs no proof."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                check("CodegenOptions", field.name, value, field.type)
        check_choice("generator", self.generator or "pipeline", ("combinational", "pipeline"))
        check_choice("delay model", self.delay_model or "unit", DELAY_MODELS)
        check_choice("way with operators", self.operators or "keep", OPERATORS)
        check_choice("objective", self.objective, OBJECTIVES)
        for kind in (self.flop_inputs_kind, self.flop_outputs_kind):
            check_choice("kind of flop", kind, FLOP_KINDS)
        parse_rams(self.ram_configurations)
        parse_io_constraints(self.io_constraints)
        for macro in entries(
            f"{self.assertion_macro_names or ''},{self.simulation_macro_name or ''}"
        ):
            if not re.fullmatch(r"!?[A-Za-z_][A-Za-z0-9_$]*", macro):
                raise XoptError(f"`{macro}` is not the name of a Verilog macro")
        for field_name in re.findall(r"\{(\w+)\}", self.assert_format or ""):
            check_choice("field of --assert-format", field_name, _ASSERT_FIELDS)
        stages, period = self.pipeline_stages, self.clock_period_ps
        faults = {
            f"--pipeline-stages must be from 1 to {limits.STAGES}": stages is not None
            and not 0 < stages <= limits.STAGES,
            "--clock-period-ps must be positive": period is not None and period < 1,
            "--clock-margin-percent needs --clock-period-ps": self.clock_margin_percent
            and not period,
            "--clock-margin-percent must be below 100": not 0 <= self.clock_margin_percent < 100,
            "--period-relaxation-percent does not go with --clock-period-ps": period
            and self.period_relaxation_percent,
            "--generator=combinational has no stages and no clock period": (stages or period)
            and self.generator == "combinational",
            "--output-valid-signal needs --input-valid-signal": self.output_valid_signal
            and not self.input_valid_signal,
            "a RAM answers a cycle later, so it does not go with --generator=combinational": (
                self.ram_configurations and self.generator == "combinational"
            ),
            "--liberty takes the place of --delay-model": self.liberty and self.delay_model,
            "--idle-in-reset needs --reset": self.idle_in_reset and not self.reset,
        }
        for cause in (cause for cause, found in faults.items() if found):
            raise XoptError(cause)

    @property
    def pipelined(self) -> bool:
        return bool(self.pipeline_stages or self.clock_period_ps or self.generator == "pipeline")

    def library(self, target: str) -> Library:
        return library_for(target, self.delay_model, self.liberty)

    def builds_operators(self, target: str) -> bool:
        if self.operators:
            return self.operators == "build"
        return target == "asic" and (self.liberty is not None or self.objective != "balanced")


DEFAULTS = CodegenOptions()
