"""The files that XLS's `codegen_main` writes beside the Verilog, as its Bazel rules expect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from xopt.codegen.hardware import Hardware
from xopt.codegen.lists import entries
from xopt.codegen.textproto import Field, Message, textproto
from xopt.ir.entities import Entity
from xopt.ir.naming import label_nodes
from xopt.ir.package import Package
from xopt.ir.spelling import quote

_LISTS = ("ram_configurations", "io_constraints", "assertion_macro_names")
_SCHEDULING = """clock_period_ps pipeline_stages delay_model clock_margin_percent
period_relaxation_percent worst_case_throughput io_constraints"""
_CODEGEN = """input_valid_signal output_valid_signal flop_inputs flop_outputs
flop_single_value_channels output_port_name reset reset_active_low reset_asynchronous
reset_data_path streaming_channel_data_suffix streaming_channel_valid_suffix
streaming_channel_ready_suffix max_trace_verbosity ram_configurations assert_format
assertion_macro_names simulation_macro_name"""
_FLOPS = {"flop": "FLOP", "skid": "SKID_BUFFER", "zerolatency": "ZERO_LATENCY_BUFFER"}


def scheduled_ir(hardware: Hardware) -> Package:
    """Return the IR that the schedule speaks of: calls inlined, and ops split or built."""
    made, package = hardware.elaborated, hardware.package
    forms: Sequence[Entity] = [made.scheduled] if made.scheduled else []
    if made.hints:
        forms = [it.proc for it in made.hints.procs.values()]
    named = {(it.keyword, it.name): it for it in forms}
    entities = {it: named.get((it.keyword, it.name), it) for it in package.entities}
    return replace(package, entities=[*entities.values()], top=entities[hardware.top])


def schedule(hardware: Hardware) -> str:
    """A `PackageScheduleProto`. Constants are listed in the first stage."""
    entities, fields = scheduled_ir(hardware).entities, list[Field]()
    for entity, labels in zip(entities, label_nodes(*entities), strict=True):
        if entity.keyword == hardware.top.keyword and (
            found := hardware.schedules.get(entity.name)
        ):
            stages: list[list[Field]] = [[("stage", at)] for at in range(found.stages)]
            for node, label in labels.items():
                stages[found.stage.get(node, 0)].append(
                    ("timed_nodes", [("node", quote(label.name))])
                )
            name = quote(entity.name)
            value: Message = [
                ("function", name),
                *(("stages", stage) for stage in stages),
                ("length", found.stages),
            ]
            fields.append(("schedules", [("key", name), ("value", value)]))
    return textproto(fields)


def line_map(hardware: Hardware, verilog_file: str) -> str:
    """A `VerilogLineMap`. It counts lines from 0."""

    def span(first: int, last: int) -> Message:
        return [("line_start", first), ("line_end", last)]

    return textproto(
        [
            (
                "mapping",
                [
                    ("source_file", quote(file)),
                    ("source_span", span(line, line)),
                    ("verilog_file", quote(verilog_file)),
                    ("verilog_span", span(lines[0], lines[-1])),
                ],
            )
            for file, line, lines in hardware.module.source_lines()
        ]
    )


def block_metrics(hardware: Hardware) -> str:
    """An `XlsMetricsProto`, with only the count of flip-flops."""
    return textproto([("block_metrics", [("flop_count", hardware.to_json()["register_bits"])])])


def scheduling_options(hardware: Hardware) -> str:
    return textproto([*_options(vars(hardware.options), _SCHEDULING)])


def codegen_options(hardware: Hardware) -> str:
    options, is_clocked = hardware.options, hardware.elaborated.circuit.clock
    return textproto(
        [
            ("top", quote(hardware.top.name)),
            ("generator", f"GENERATOR_KIND_{'PIPELINE' if is_clocked else 'COMBINATIONAL'}"),
            ("module_name", quote(hardware.name)),
            ("flop_inputs_kind", f"IO_KIND_{_FLOPS[options.flop_inputs_kind]}"),
            ("flop_outputs_kind", f"IO_KIND_{_FLOPS[options.flop_outputs_kind]}"),
            *_options(vars(options), _CODEGEN),
        ]
    )


def _options(values: Mapping[str, str | int | None], names: str) -> Iterator[Field]:
    for name in names.split():
        if isinstance(value := values[name], str):
            yield from ((name, quote(it)) for it in (entries(value) if name in _LISTS else [value]))
        else:
            yield name, value
