"""The flags that ask for a file beside the IR or the Verilog, as XLS names them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

import xopt
from xopt.cli.output import RECORDS, Output


def define(parser: ArgumentParser, records: Mapping[str, str] = RECORDS) -> None:
    add = parser.add_argument_group("XLS's other outputs").add_argument
    for name, what in records.items():
        add(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=what)


def opt_outputs(args: Namespace, optimized: xopt.Optimized, log: str) -> list[Output]:
    from xopt.codegen.textproto import Field, textproto
    from xopt.ir.spelling import quote

    options: list[Field] = [  # of an `OptFlagsProto`
        ("top", quote(optimized.package.entity().name)),
        ("ir_path", quote(args.file)),
        *(("skip_passes", quote(name)) for name in args.skip_passes),
        ("opt_level", args.level),
        ("enable_resource_sharing", args.enable_resource_sharing),
        ("delay_model", args.delay_model and quote(args.delay_model)),
    ]
    return [
        (args.alsologto, f"{log}\n"),
        (args.opt_options_used_textproto_file, textproto(options)),
    ]


def outputs(args: Namespace, made: xopt.Hardware, verilog: Path | None) -> list[Output]:
    """Return those that are asked for."""
    from xopt.codegen import records
    from xopt.codegen.block_ir import block_ir

    writers: dict[str, Callable[[xopt.Hardware], object]] = {
        "output_signature_path": lambda it: it.signature,
        "output_verilog_line_map_path": lambda it: records.line_map(it, str(verilog or "")),
        "output_block_ir_path": block_ir,
        "output_schedule_ir_path": records.scheduled_ir,
        "output_schedule_path": records.schedule,
        "block_metrics_path": records.block_metrics,
        "codegen_options_used_textproto_file": records.codegen_options,
        "scheduling_options_used_textproto_file": records.scheduling_options,
    }
    return [(path, str(writers[name](made))) for name in RECORDS if (path := vars(args)[name])]
