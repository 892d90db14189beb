"""The flags that ask for a file beside the Verilog, as XLS names them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import xopt
from xopt.cli.output import RECORDS, Output


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("XLS's other outputs").add_argument
    for name, what in RECORDS.items():
        add(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=what)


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
