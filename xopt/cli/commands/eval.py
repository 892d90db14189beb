"""run a function in the interpreter"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, running
from xopt.cli.output import Exit


def define(parser: ArgumentParser) -> None:
    flags.design(parser)
    flags.output(parser)
    running.define_stimulus(parser)


def run(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    calls = running.required_calls(args, function)
    return running.report_outcomes(args, xopt.evaluate(function, calls))
