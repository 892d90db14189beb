"""run a function, procs or a block in the interpreter"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, loading, running
from xopt.cli.output import Exit


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    flags.output(parser)
    running.define_stimulus(parser)
    running.define_results(parser)
    flags.switch(parser, "optimize-ir", "optimize the design, and run the result")


def run(args: Namespace) -> Exit:
    package = loading.load(args).with_top(args.top)
    running_on = xopt.optimize(package).package if args.optimize_ir else package
    if isinstance(top := package.entity(), xopt.Function):
        outcomes = xopt.evaluate(running_on.function(), running.required_calls(args, top))
        return running.report_outcomes(args, top, outcomes)
    evaluate = xopt.evaluate_procs if top.keyword == "proc" else xopt.evaluate_block
    result = evaluate(running_on, running.required_inputs(args, package), args.ticks)
    return running.report_run(args, package, result)
