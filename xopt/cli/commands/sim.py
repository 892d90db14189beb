"""run a design as hardware, or compare it with another"""

from argparse import ArgumentParser, Namespace
from typing import Any

import xopt
from xopt.cli import flags, hardware, loading, running
from xopt.cli.output import Exit, write
from xopt.codegen.lists import parse_rams


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    flags.output(parser)
    running.define_stimulus(parser)
    running.define_results(parser)
    flags.goals(parser)
    running.define_simulation(parser)
    text = "the chance, from 0 to below 1, that a proc's channel pauses in a cycle (default: 0)"
    parser.add_argument("--stalls", type=float, metavar="P", help=text)
    parser.add_argument("--against", metavar="OTHER", help="compare with this file, cycle by cycle")
    hardware.define(parser)


def run(args: Namespace) -> Exit:
    package = loading.load(args).with_top(args.top)
    options = {"simulator": args.simulator, **hardware.options(args)}
    if args.against:
        return _compare(args, package, options)
    top = package.entity()
    if top.keyword != "proc":
        running.refuse(args, ["stalls"], "is for procs")
    if args.cycles is not None and not running.has_stimulus(args):
        args.random_inputs = args.cycles
    if isinstance(top, xopt.Function):
        calls = running.required_calls(args, top)[: args.cycles]
        called = xopt.simulate(top, calls, **options)
        hardware.report_idle_flags(called._hardware)
        return running.report_outcomes(
            args, top, called.outcomes, *running.recordings(args, called)
        )
    answered = [
        it for ram in parse_rams(options["options"].ram_configurations) for it in ram.channels
    ]
    inputs = running.required_inputs(args, package, answered)
    if top.keyword == "proc":
        options |= {"cycles": args.cycles, "stalls": args.stalls or 0.0, "seed": args.seed}
        clocked = xopt.simulate_procs(package, inputs, args.ticks, **options)
    else:
        cycles = args.ticks if args.cycles is None else args.cycles
        clocked = xopt.simulate_block(package, inputs, cycles, **options)
    hardware.report_idle_flags(clocked._hardware)
    return running.report_run(args, package, clocked, *running.recordings(args, clocked))


def _compare(args: Namespace, package: xopt.Package, options: dict[str, Any]) -> Exit:
    alone = [key for key in vars(args) if key.startswith("expected")]
    running.refuse(args, ["stalls", "ticks", *alone], "does not go with --against")
    other = xopt.load(args.against).with_top(args.top)
    options |= running.given(args, package)
    comparison = xopt.compare(package, other, cycles=args.cycles, seed=args.seed, **options)
    hardware.report_idle_flags(comparison._hardware)
    write((args.output, comparison.summary() + "\n"), *running.recordings(args, comparison))
    return running.report_comparison(args, comparison)
