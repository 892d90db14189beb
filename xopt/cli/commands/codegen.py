"""write Verilog for the IR as it is given"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, running
from xopt.cli.output import Exit, main_output, write


def define(parser: ArgumentParser) -> None:
    flags.design(parser)
    flags.output(parser, "--output-verilog-path")
    running.define_module(parser)
    flags.target(parser)


def run(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    write(main_output(args, xopt.to_verilog(function, args.module_name, target=args.target)))
    return Exit.OK
