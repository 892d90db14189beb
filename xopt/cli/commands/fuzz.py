"""run seeded random designs through every stage, and report where the stages disagree"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import xopt
from xopt import progress
from xopt.cli import flags, parallel
from xopt.cli.output import Exit, as_json, say, write
from xopt.errors import XoptError

_MOST_SEEDS, _LARGEST = 1_000_000, 10_000


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=flags.count, default=0, metavar="N", help="the first seed (default: 0)")
    add("-n", "--count", type=flags.count, default=100, metavar="N", help="designs (default: 100)")
    text = "the most expressions in a design (default: 16)"
    add("--size", type=flags.count, default=16, metavar="N", help=text)
    text = "generate only these of: function, proc, ring, network, block"
    add("--kinds", type=lambda it: it.split(","), metavar="A,B", help=text)
    text = "run only these checks, such as parser, optimizer or hardware"
    add("--checks", type=lambda it: it.split(","), metavar="A,B", help=text)
    text = "also apply these rules, and aim designs at them"
    add("--rules", action="append", default=[], metavar="FILE.py", help=text)
    flags.switch(parser, "shrink", "keep each failing design as it was generated", default=True)
    add("-o", dest="output", type=Path, metavar="DIR", help="write each failure here, as SEED.ir")
    flags.report(parser)
    parallel.define(parser)


def run(args: Namespace) -> Exit:
    if args.count > _MOST_SEEDS or not 0 < args.size <= _LARGEST:
        raise XoptError(f"--count is at most {_MOST_SEEDS}, and --size from 1 to {_LARGEST}")
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
    seeds = range(args.seed, args.seed + args.count)
    keys = ("size", "kinds", "checks", "rules", "shrink", "workers")
    options = {key: vars(args)[key] for key in keys}
    results, failures = xopt.fuzz(seeds, **options), []
    for seed in seeds:
        with progress.task(f"seed {seed}"):
            failure = next(results)
        if failure:
            failures.append(failure)
            heading = f"seed {seed}: {failure.check}: {failure.cause}"
            say(f"{heading}\n{failure.detail}".rstrip())
            path = args.output / f"{seed}.ir" if args.output else Path("-")
            write((path, f"// {heading}\n{failure.ir}"))
    report = {"designs": len(seeds), "failures": [it.to_json() for it in failures]}
    write((args.json, as_json(report)))
    say(f"{len(seeds)} designs, {len(failures)} failed")
    return Exit.FALSE if failures else Exit.OK
