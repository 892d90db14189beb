"""What a command leaves behind. No file is touched until all of the work has succeeded."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any

from xopt import files

Output = tuple[Path | None, str]


class Exit(IntEnum):
    OK = 0
    FALSE = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def say(text: object) -> None:
    print(text, file=sys.stderr)


def as_json(report: Mapping[str, Any]) -> str:
    return json.dumps(report, indent=2) + "\n"


def main_output(args: Namespace, text: str) -> Output:
    return args.output or Path("-"), text


def write(*outputs: Output) -> None:
    """Write each text that has a path; `-` is standard output."""
    files.write_texts([(path, text) for path, text in outputs if path and str(path) != "-"])
    sys.stdout.writelines(text for path, text in outputs if str(path) == "-")
