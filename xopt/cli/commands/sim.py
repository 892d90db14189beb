"""run a function as hardware, or compare it with another"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, running
from xopt.cli.output import Exit, write


def define(parser: ArgumentParser) -> None:
    flags.design(parser)
    flags.output(parser)
    running.define_stimulus(parser)
    running.define_module(parser)
    flags.target(parser)
    running.define_simulation(parser)
    parser.add_argument("--against", metavar="OTHER", help="compare with this file, cycle by cycle")


def run(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    options = {"simulator": args.simulator, "module_name": args.module_name, "target": args.target}
    if args.against:
        other, calls = (
            xopt.load(args.against).function(args.top),
            running.given_calls(args, function),
        )
        comparison = xopt.compare(
            function, other, calls=calls, cycles=args.cycles, seed=args.seed, **options
        )
        write((args.output, comparison.summary() + "\n"), (args.vcd, args.vcd and comparison.vcd()))
        return running.report_comparison(args, comparison)
    if args.cycles is None:
        calls = running.required_calls(args, function)
    elif (calls := running.given_calls(args, function)) is None:
        calls = xopt.random_calls(function, args.cycles, args.seed)
    simulation = xopt.simulate(function, calls[: args.cycles], **options)
    waveform = args.vcd, args.vcd and simulation.vcd()
    return running.report_outcomes(args, simulation.outcomes, waveform)
