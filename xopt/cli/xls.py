"""The flags of XLS's tools that xopt has no use for. Each is either already met, or refused."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.cli.output import RECORDS
from xopt.errors import XoptError

_EITHER = ("true", "false")
BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
"""In any case, as XLS reads them."""


class _Flag(NamedTuple):
    met: tuple[str, ...] | None
    """XLS's default, and the values that ask for what xopt does anyway; None for all."""
    reason: str = ""


def _each(names: str, met: tuple[str, ...] | None, reason: str = "") -> dict[str, _Flag]:
    return dict.fromkeys(names.split(), _Flag(met, reason))


_SWITCHES = {
    **_each("logtostderr alsologtostderr trace_to_stderr", _EITHER),
    # The Verilog is SystemVerilog too, a node to a line, and always gates data and clamps indices.
    **_each("use_system_verilog separate_lines gate_recvs array_index_bounds_checking", _EITHER),
    **_each("use_llvm_jit explain_infeasibility minimize_clock_on_failure", _EITHER),
    # These permit or tune what does not show at the ports.
    **_each("materialize_internal_fifos add_invariant_assertions emit_sv_types", _EITHER),
    **_each("merge_on_mutual_exclusion use_context_narrowing_analysis", _EITHER),
    **_each("multi_proc", ("true",), "xopt builds the whole network under the top"),
    **_each("preserve_ports", ("true",), "each channel keeps its own ports"),
    **_each(
        "add_idle_output receives_first_sends_last use_fdo minimize_worst_case_throughput "
        "recover_after_minimizing_clock force_resource_sharing test_llvm_jit trace_channels "
        "eval_after_each_pass optimize_for_best_case_throughput debug_optimizations "
        "passes_bisect_limit_is_error",
        ("false",),
    ),
}
_OTHERS = {
    **_each("max_inline_depth llvm_opt_level solver_kind solver_type sdc_solution_tolerance", None),
    **_each("mutual_exclusion_z3_rlimit default_next_value_z3_rlimit", None),
    **_each("find_bounds_strategy infeasible_per_state_backedge_slack_pool", None),
    **_each("ir_interface_proto", None),  # it only gives ports the names of SystemVerilog types
    **_each(  # they count only with --use_fdo
        "fdo_iteration_number fdo_delay_driven_path_number fdo_fanout_driven_path_number "
        "fdo_refinement_stochastic_ratio fdo_path_evaluate_strategy fdo_synthesizer_name "
        "fdo_yosys_path fdo_sta_path fdo_synthesis_libraries fdo_default_driver_cell "
        "fdo_default_load",
        None,
    ),
    **_each("codegen_version", ("0", "1", "1.0", "1.5", "2", "2.0"), "XLS has 0, 1, 1.5 and 2"),
    **_each("register_merge_strategy", ("none", "dontmerge", "identity", "identityonly")),
    **_each("backend", ("serial_jit", "ir_interpreter"), "to run the hardware, use `xopt sim`"),
    **_each("fifo_module", ("", "xls_fifo_wrapper"), "xopt always builds its own FIFOs"),
    **_each("nodata_fifo_module", ("",), "xopt always builds its own FIFOs"),
    **_each("scheduling_strategy", ("sdc",), "xopt always minimizes registers"),
    **_each("source_annotation_strategy", ("none", "comment"), "comments cite the source"),
    **_each("additional_input_delay_ps additional_output_delay_ps", ("0",), "shorten the period"),
    **_each("dynamic_throughput_objective_weight", ("",), "xopt always minimizes registers"),
    **_each(
        "arc_worst_case_throughput default_arc_worst_case_throughput",
        ("",),
        "use --worst_case_throughput",
    ),
    **_each(
        "pipeline_proto pipeline_textproto passes_proto passes_textproto",
        ("",),
        "xopt has its own passes; choose among them with --passes",
    ),
    **_each("ffi_fallback_delay_ps", ("0",)),
    **_each("split_next_value_selects", ("", "4")),
    **_each("signature_file block_signature_proto", (), "give `xopt sim` the IR, not Verilog"),
    **_each("output_channel_counts", (), "`xopt sim` runs until nothing more happens"),
    **_each("prob_input_valid_assert", (), "use `xopt sim --stalls`"),
    **_each("area_model", ("asap7",), "use --liberty or --delay-model"),
    **_each("passes_bisect_limit", ("",), "`xopt reduce` shrinks a design that goes wrong"),
    **_each("ir_dump_path", ("",), "`xopt opt --certificate` writes every step"),
    **_each(
        "manual_load_enable_signal gate_format smulp_format umulp_format codegen_options_proto "
        "scheduling_options_proto ram_rewrites_pb convert_array_index_to_select "
        "input_validator_expr additional_channel_delay_ps randomize_order_seed "
        "opt_options_proto pass_metrics_path passes_profile "
        "output_scheduling_pass_metrics_path output_codegen_pass_metrics_path "
        "output_residual_data_path reference_residual_data_path",
        ("",),
    ),
}
_UNSET_IF_EMPTY = {"delay_model", "worst_case_throughput", "output_verilog_path", *RECORDS}
"""Flags that xopt has too."""


def without_xls_flags(argv: Sequence[str]) -> Iterator[str]:
    """Drop the flags that are met, and refuse the others by name."""
    words = iter(argv)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag == "-pipeline_proto":  # as XLS's Bazel rule spells it
            flag = f"-{flag}"
        name = flag[2:].replace("-", "_") if flag.startswith("--") else ""
        if word == "--":
            yield from (word, *words)
            continue
        if name in _SWITCHES or (name.startswith("no") and name[2:] in _SWITCHES and not equals):
            known = _SWITCHES.get(name) or _SWITCHES[name[2:]]
            value = value if equals else _EITHER[name not in _SWITCHES]
            value = str(BOOLEANS[value.lower()]).lower() if value.lower() in BOOLEANS else value
        elif name in _OTHERS:
            known, value = _OTHERS[name], value if equals else next(words, "")
        else:
            if value or not equals or name not in _UNSET_IF_EMPTY:
                yield word
            continue
        if known.met is not None and value.lower() not in known.met:
            reason = f": {known.reason}" if known.reason else ""
            raise XoptError(f"XLS's {flag}={value} is not supported{reason}")
