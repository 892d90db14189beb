"""The input of the commands that take any kind of design: XLS IR, StableHLO or TOSA."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import xopt
from xopt import files
from xopt.cli import flags


def define(parser: ArgumentParser) -> None:
    text = "XLS IR, or StableHLO or TOSA in a .mlir or .mlirbc file; - for standard input"
    parser.add_argument("file", metavar="IN", help=text)
    flags.top(parser)
    flags.switch(parser, "mlir", "read IN as MLIR, whatever its name")
    define_folding(parser)


def define_folding(parser: ArgumentParser) -> None:
    text = "for MLIR: fold no tensor of more elements than this (default: 65536)"
    names = ("--fold-element-limit", "--fold-op-element-limit")
    parser.add_argument(*names, type=flags.count, metavar="N", help=text)
    flags.switch(parser, "fold-floats", "for MLIR: fold no arithmetic on floats", default=True)


def is_mlir(args: Namespace) -> bool:
    return bool(args.mlir) or Path(args.file).suffix in (".mlir", ".mlirbc")


def load(args: Namespace) -> xopt.Package:
    if not is_mlir(args):
        return xopt.load(args.file)
    package = xopt.import_mlir(**mlir_arguments(args))
    args.top = None  # the one function that is left, whose name XLS may spell differently
    return package


def mlir_arguments(args: Namespace) -> dict[str, Any]:
    """Return the arguments of `import_mlir` and `simplify_mlir`."""
    file = files.display_name(args.file)
    source = files.read_bytes(args.file)
    given = {key: vars(args)[key] for key in ("top", "fold_element_limit", "fold_floats")}
    return {"source": source, "file": file} | {k: v for k, v in given.items() if v is not None}
