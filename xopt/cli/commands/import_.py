"""turn Verilog, StableHLO or TOSA into XLS IR"""

from argparse import ArgumentParser, Namespace

from xopt.cli import flags, loading
from xopt.cli.output import Exit, main_output, write


def define(parser: ArgumentParser) -> None:
    text = "Verilog in a .v or .sv file, or else MLIR text or bytecode; - for standard input"
    parser.add_argument("file", metavar="IN", help=text)
    text = "the module to read, or the function to lower (default: main)"
    parser.add_argument("--top", metavar="NAME", help=text)
    flags.output(parser)
    loading.define_folding(parser)
    loading.define_verilog(parser)


def run(args: Namespace) -> Exit:
    args.mlir = not loading.is_verilog(args.file)
    write(main_output(args, str(loading.load(args))))
    return Exit.OK
