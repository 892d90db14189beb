"""What a command leaves behind. No file is touched until all of the work has succeeded."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any

from xopt import files
from xopt.errors import XoptError

Output = tuple[Path | None, str]
_INPUTS = (
    "file", "files", "more", "against", "rules", "input_file", "inputs_for_all_channels",
    "expected_file", "expected_outputs_for_all_channels", "before", "after", "sources", "steps",
    "verilog_sources",
)  # fmt: skip
RECORDS = {
    "output_signature_path": "the ports and their timing",
    "output_verilog_line_map_path": "the source line of each wire",
    "output_block_ir_path": "the hardware, as one block",
    "output_schedule_ir_path": "the IR as it was scheduled",
    "output_schedule_path": "the stage of each of its nodes",
    "block_metrics_path": "the number of flip-flops",
    "codegen_options_used_textproto_file": "the options for ports",
    "scheduling_options_used_textproto_file": "the options for pipelining",
}
"""The files that may be written beside the Verilog."""
OPT_RECORDS = {
    "alsologto": "a copy of the summary and the warnings",
    "opt_options_used_textproto_file": "the options that were used",
}
"""Those that may be written beside optimized IR."""
_OUTPUTS = ("output", "json", "vcd", "testbench", "certificate", *RECORDS, *OPT_RECORDS)


class Exit(IntEnum):
    OK = 0
    FALSE = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def say(text: object) -> None:
    print(text, file=sys.stderr)


def as_json(report: Mapping[str, Any]) -> str:
    return json.dumps(report, indent=2) + "\n"


def protect_inputs(args: Namespace) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    given = [it for it in map(vars(args).get, _INPUTS) if it]
    names = [name for it in given for name in (it if isinstance(it, list) else [it])]
    inputs = [path for path in map(Path, names) if path.is_file()]
    for output in map(vars(args).get, _OUTPUTS):
        if isinstance(output, Path) and output.is_file() and any(map(output.samefile, inputs)):
            raise XoptError("the output would replace this input; write it elsewhere", str(output))


def main_output(args: Namespace, text: str) -> Output:
    return args.output or Path("-"), text


def write(*outputs: Output) -> None:
    """Write each text that has a path; `-` is standard output."""
    files.write_texts([(path, text) for path, text in outputs if path and str(path) != "-"])
    sys.stdout.writelines(text for path, text in outputs if str(path) == "-")
