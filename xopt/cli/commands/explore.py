"""sweep the clock period, and show area against period and latency"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import xopt
from xopt import limits
from xopt.cli import assuming, flags, hardware, loading, optimizing, parallel
from xopt.cli.output import Exit, as_json, write
from xopt.errors import XoptError


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", type=Path, metavar="PLOT.svg", help="also draw the plots here")
    group = parser.add_mutually_exclusive_group()
    text = "the clock periods in ps (default: from the design in one stage to the shortest)"
    names = ("--periods", "--clock-period-ps")
    group.add_argument(*names, type=_periods, action="extend", metavar="P,Q", help=text)
    text = "choose up to this many periods (default: 8)"
    group.add_argument("--points", type=flags.count, default=8, metavar="N", help=text)
    flags.switch(parser, "synth", "measure each point with Yosys")
    flags.report(parser)
    parallel.define(parser)
    own = len(parser._actions)
    loading.define(parser)
    flags.goals(parser, clock=False)
    optimizing.define_passes(parser)
    assuming.define(parser)
    hardware.define(parser)
    parser.set_defaults(prove=False, certificate=None, clock_period_ps=None)
    parser.set_defaults(shared_flags=parser._actions[own:])


def _periods(text: str) -> list[int]:
    return [flags.count(it.strip()) for it in text.split(",")]


def run(args: Namespace) -> Exit:
    if args.output and args.output.suffix.lower() not in ("", ".svg"):
        raise XoptError("the plot is an SVG; name it PLOT.svg", args.output.name)
    shared = [*_given(args, args.shared_flags)]
    package = loading.load(args).with_top(args.top)
    args.clock_period_ps = 1  # each point has its own, but some other flags need one
    chosen = optimizing.options(args) | hardware.options(args)
    del chosen["module_name"]
    found = xopt.explore(
        package, periods=args.periods, points=args.points, synth=args.synth, **chosen
    )
    found = replace(found, _file=args.file, _flags=shared)
    takes_stdout = "-" in (str(args.output), str(args.json))
    write(
        (args.output, found.to_svg()),
        (args.json, as_json(found.to_json())),
        (None if takes_stdout else Path("-"), f"{found}\n"),
    )
    return Exit.OK


def _given(args: Namespace, actions: Sequence[Action]) -> Iterator[str]:
    """Spell the flags that differ from their defaults. `build` takes each of them too."""
    defaults = {it.dest: it.default for it in reversed(actions)}
    for action in (it for it in actions if it.option_strings):
        flag, value = action.option_strings[0], vars(args)[action.dest]
        if value == defaults[action.dest]:
            continue
        if action.nargs == 0:
            yield from [flag] * (value == action.const)
            continue
        if action.type and isinstance(value, list):  # it was split at its commas
            value = ",".join(value)
        for text in map(str, value if isinstance(value, list) else [value]):
            yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    for name in limits.ADJUSTABLE:
        if (limit := vars(args)[f"max_{name}"]) is not None:
            yield from (f"--max-{name.replace('_', '-')}", str(limit))
