"""The flags of XLS's tools that xopt has no use for. Each is either already met, or refused."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.errors import XoptError

_EITHER = ("true", "false")


class _Flag(NamedTuple):
    met: tuple[str, ...] | None
    """The values that ask for what xopt does anyway; None for all."""
    reason: str = ""


def _each(names: str, met: tuple[str, ...] | None, reason: str = "") -> dict[str, _Flag]:
    return dict.fromkeys(names.split(), _Flag(met, reason))


_SWITCHES = {
    **_each("logtostderr alsologtostderr trace_to_stderr", _EITHER),
    # The Verilog is SystemVerilog too, a node to a line, and always gates data and clamps indices.
    **_each("use_system_verilog separate_lines gate_recvs array_index_bounds_checking", _EITHER),
    **_each("use_llvm_jit explain_infeasibility minimize_clock_on_failure", _EITHER),
    **_each("multi_proc", ("true",), "xopt builds the whole network under the top"),
    **_each("materialize_internal_fifos", ("true",), "xopt always builds its own FIFOs"),
    **_each("add_invariant_assertions", ("false",), "xopt adds no asserts of its own"),
    **_each("emit_sv_types", ("false",), "ports are plain vectors; see --split-tuple-ports"),
    **_each(
        "add_idle_output receives_first_sends_last use_fdo minimize_worst_case_throughput "
        "recover_after_minimizing_clock force_resource_sharing test_llvm_jit trace_channels "
        "eval_after_each_pass optimize_for_best_case_throughput",
        ("false",),
    ),
}
_OTHERS = {
    **_each("max_inline_depth llvm_opt_level", None),
    **_each("backend", ("serial_jit", "ir_interpreter"), "to run the hardware, use `xopt sim`"),
    **_each("fifo_module nodata_fifo_module", ("",), "xopt always builds its own FIFOs"),
    **_each("register_merge_strategy", ("none",), "stages never share registers"),
    **_each("scheduling_strategy", ("sdc",), "xopt always minimizes registers"),
    **_each("additional_input_delay_ps additional_output_delay_ps", ("0",), "shorten the period"),
    **_each("signature_file block_signature_proto", (), "give `xopt sim` the IR, not Verilog"),
    **_each("output_channel_counts", (), "`xopt sim` runs until nothing more happens"),
    **_each("prob_input_valid_assert", (), "use `xopt sim --stalls`"),
    **_each("output_schedule_path block_metrics_path", (), "--json has each stage's figures"),
    **_each("area_model", (), "use --liberty or --delay-model"),
    **_each("passes_bisect_limit", (), "`xopt reduce` shrinks a design that goes wrong"),
    **_each("ir_dump_path", (), "`xopt opt --certificate` writes every step"),
    **_each(
        "io_constraints ram_configurations manual_load_enable_signal gate_format assert_format "
        "smulp_format umulp_format output_block_ir_path output_schedule_ir_path "
        "output_verilog_line_map_path simulation_macro_name assertion_macro_names "
        "codegen_options_proto scheduling_options_proto codegen_version ram_rewrites_pb "
        "convert_array_index_to_select split_next_value_selects input_validator_expr",
        ("",),
    ),
}


def without_xls_flags(argv: Sequence[str]) -> Iterator[str]:
    """Drop the flags that are met, and refuse the others by name."""
    words = iter(argv)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag[2:].replace("-", "_") if flag.startswith("--") else ""
        if word == "--":
            yield from (word, *words)
            continue
        if name in _SWITCHES or (name.startswith("no") and name[2:] in _SWITCHES and not equals):
            known = _SWITCHES.get(name) or _SWITCHES[name[2:]]
            value = value if equals else _EITHER[name not in _SWITCHES]
        elif name in _OTHERS:
            known, value = _OTHERS[name], value if equals else next(words, "")
        else:
            yield word
            continue
        if known.met is not None and value not in known.met:
            reason = f": {known.reason}" if known.reason else ""
            raise XoptError(f"XLS's {flag}={value} is not supported{reason}")
