"""write Verilog for the IR as it is given"""

from argparse import SUPPRESS, ArgumentParser, Namespace

import xopt
from xopt.cli import flags, hardware, loading, records
from xopt.cli.output import Exit, as_json, main_output, write


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    flags.output(parser, "--output-verilog-path")
    records.define(parser)
    flags.report(parser)
    flags.goals(parser)
    parser.add_argument("--opt-level", help=SUPPRESS)  # XLS's scheduler has one
    hardware.define(parser)


def run(args: Namespace) -> Exit:
    package = loading.load(args).with_top(args.top)
    made = xopt.Hardware(package, **hardware.options(args))
    write(
        main_output(args, made.verilog),
        *records.outputs(args, made, args.output),
        (args.json, as_json(made.to_json())),
    )
    hardware.report(made, made.schedules)
    return Exit.OK
