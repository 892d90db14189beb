"""simplify StableHLO or TOSA, and lower it to XLS IR"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, loading
from xopt.cli.output import Exit, main_output, write


def define(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="MLIR text or bytecode, or - for standard input")
    parser.add_argument("--top", metavar="NAME", help="the function to lower (default: main)")
    flags.output(parser)
    loading.define_folding(parser)


def run(args: Namespace) -> Exit:
    write(main_output(args, str(xopt.import_mlir(**loading.mlir_arguments(args)))))
    return Exit.OK
