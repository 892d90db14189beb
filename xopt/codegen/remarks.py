"""What a user should know of the hardware before using it."""

from collections.abc import Iterator

from xopt.codegen.hardware import Hardware
from xopt.codegen.identifiers import identifier
from xopt.codegen.options import DEFAULTS
from xopt.ir.types import TupleType


def remarks(hardware: Hardware) -> Iterator[str]:
    """Each starts with `note:` or `warning:`."""
    name, ports, options = hardware.name, hardware.module.pinout.names, hardware.options
    yield from (f"note: {it.advice}" for it in hardware.memories if it.advice)
    yield from (f"note: {note}" for note in hardware.elaborated.notes)
    yield from idle_flags(hardware)
    if name in ports:
        yield f"warning: Verilator refuses a module named like its port `{name}`"
    elif (own := identifier(hardware.top.name)) in ports and name.startswith(f"{own}_top"):
        yield f"note: the module is `{name}`, since `{own}` is one of its ports"
    if (
        hardware.top.keyword == "proc"
        and not options.reset
        and options.generator != "combinational"
    ):
        yield "warning: without --reset NAME, registers rely on their initial values"


def idle_flags(hardware: Hardware) -> Iterator[str]:
    """Name each option that was changed from its default to no avail."""
    named: set[str] = set()
    for reason, names in _without_effect(hardware):
        for name in (name for name in names.split() if name not in named):
            if (value := getattr(hardware.options, name)) != getattr(DEFAULTS, name):
                flag = "no-" * (value is False) + name.replace("_", "-")
                yield f"note: --{flag} has no effect, since {reason}"
                named.add(name)


def _without_effect(hardware: Hardware) -> Iterator[tuple[str, str]]:
    """Yield a fact about the design, and the options that it leaves with nothing to do."""
    top, made, options = hardware.top, hardware.elaborated, hardware.options
    circuit, effects = made.circuit, {node.op for node in made.circuit.effects}
    kind = f"`{top.name}` is a {'function' if top.keyword == 'fn' else top.keyword}"
    suffixes = " ".join(f"streaming_channel_{it}_suffix" for it in ("data", "valid", "ready"))
    flops = "flop_inputs flop_outputs flop_inputs_kind flop_outputs_kind flop_single_value_channels"
    resets = "reset_active_low reset_asynchronous reset_data_path"
    if top.keyword != "proc":
        yield kind, f"worst_case_throughput io_constraints {suffixes}"
        yield kind, "flop_inputs_kind flop_outputs_kind flop_single_value_channels"
    if top.keyword != "fn":
        yield kind, "output_port_name"
    if top.keyword == "block":
        yield kind, f"{flops} {resets} period_relaxation_percent split_ops"
    if not circuit.clock:
        timing = "worst_case_throughput period_relaxation_percent split_ops initial_values"
        yield "the design is combinational", f"{flops} {resets} {timing}"
    if not circuit.reset:
        yield "the design is combinational", "reset idle_in_reset"
        yield "there is no --reset", resets
    streams = [it for it in made.channels if it.valid]
    if not streams:
        yield "there is no streaming channel at the boundary", suffixes
    if len(streams) == len(made.channels):
        yield "there is no single-value channel at the boundary", "flop_single_value_channels"
    if top.keyword == "proc":
        is_scoped = options.like_xls and getattr(top, "interface", None) is not None
        if is_scoped and len(streams) == len(made.channels):
            yield "each channel's `flop_kind` decides", flops
        for side in ("inputs", "outputs"):
            if not getattr(options, f"flop_{side}"):
                yield f"the {side} have no flops", f"flop_{side}_kind"
        if all(schedule.stages == 1 for schedule in made.schedules.values()):
            yield "each proc has one stage", "worst_case_throughput"
    if "assert" not in effects:
        yield "the design has no asserts", "assert_format assertion_macro_names"
    if "trace" not in effects:
        yield "the design has no traces", "max_trace_verbosity simulation_macro_name"
    ports = (*circuit.inputs.values(), *circuit.outputs.values())
    if not any(isinstance(port.type, TupleType) for port in ports):
        yield "no port is a tuple", "split_tuple_ports"
