"""prove two functions equal, or print an input on which they differ"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags
from xopt.cli.output import Exit, as_json, say, write
from xopt.ir.values import format_call


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs=2, metavar="IN")
    flags.top(parser)
    text = "default: 60"
    parser.add_argument("--timeout", type=flags.seconds, default=60, metavar="SECONDS", help=text)
    flags.report(parser)


def run(args: Namespace) -> Exit:
    first, second = (xopt.load(path).function(args.top) for path in args.files)
    result = xopt.check_equivalence(first, second, timeout=args.timeout)
    write((args.json, as_json(result.to_json())))
    if result.counterexample is not None:
        print(format_call(result.counterexample))
        say(f"not equivalent: on this input, {result.detail}")
        return Exit.FALSE
    say("proved equivalent" if result else f"undecided: {result.detail}")
    return Exit.OK if result else Exit.UNDECIDED
