"""write optimized IR"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, optimizing
from xopt.cli.output import Exit, as_json, main_output, write


def define(parser: ArgumentParser) -> None:
    flags.design(parser)
    flags.output(parser, "--output-path")
    optimizing.define(parser)


def run(args: Namespace) -> Exit:
    optimized = xopt.optimize(xopt.load(args.file), args.top, **optimizing.options(args))
    write(main_output(args, str(optimized.package)), (args.json, as_json(optimized.to_json())))
    optimizing.report(args, optimized)
    return Exit.OK
