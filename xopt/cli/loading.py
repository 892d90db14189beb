"""The input of the commands that take any kind of design: XLS IR, Verilog, StableHLO or TOSA."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import xopt
from xopt import files
from xopt.cli import flags
from xopt.errors import XoptError


def define(parser: ArgumentParser) -> None:
    text = "XLS IR; Verilog in a .v or .sv file; StableHLO or TOSA in a .mlir or .mlirbc file"
    parser.add_argument("file", metavar="IN", help=f"{text}; - for standard input")
    flags.top(parser)
    flags.switch(parser, "mlir", "read IN as MLIR, whatever its name")
    define_folding(parser)
    define_verilog(parser)


def define_verilog(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading Verilog")

    def add(flag: str, dest: str, metavar: str, text: str) -> None:
        group.add_argument(flag, dest=dest, action="append", default=[], metavar=metavar, help=text)

    add("--source", "verilog_sources", "FILE", "read this file first")
    add("-I", "include", "DIR", "look here too for included files and missing modules")
    add("-D", "defines", "NAME[=TEXT]", "define a macro")
    add("-G", "parameters", "NAME=VALUE", "set a parameter of the top module")


def define_folding(parser: ArgumentParser) -> None:
    text = "for MLIR: fold no tensor of more elements than this (default: 65536)"
    names = ("--fold-element-limit", "--fold-op-element-limit")
    parser.add_argument(*names, type=flags.count, metavar="N", help=text)
    flags.switch(parser, "fold-floats", "for MLIR: fold no arithmetic on floats", default=True)


def is_mlir(args: Namespace) -> bool:
    return bool(args.mlir) or Path(args.file).suffix.lower() in (".mlir", ".mlirbc")


def is_verilog(file: str) -> bool:
    return Path(file).suffix.lower() in (".v", ".sv")


def read_verilog(args: Namespace, file: str, top: str | None) -> xopt.VerilogDesign:
    for given in (it for it in args.parameters if "=" not in it):
        raise XoptError(f"-G takes NAME=VALUE, not `{given}`")
    return xopt.read_verilog(
        file,
        top,
        sources=args.verilog_sources,
        include=args.include,
        defines=args.defines,
        parameters=dict(it.split("=", 1) for it in args.parameters),
    )


def refuse_verilog_flags(args: Namespace) -> None:
    if args.verilog_sources or args.include or args.defines or args.parameters:
        raise XoptError("--source, -I, -D and -G are for Verilog, in a .v or .sv file")


def load(args: Namespace) -> xopt.Package:
    if is_verilog(args.file) and not is_mlir(args):
        package = read_verilog(args, args.file, args.top).to_package()
        args.top = None  # the one block, whose name the IR may spell differently
        return package
    refuse_verilog_flags(args)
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
