"""check that a certificate leads from an input to its optimized form"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt import files
from xopt.cli import assuming, flags, parallel
from xopt.cli.output import Exit, as_json, say, write


def define(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="IN", help="the input of `xopt opt`")
    parser.add_argument("after", metavar="OUT", help="its output")
    parser.add_argument("steps", metavar="FILE", help="what its --certificate wrote")
    flags.top(parser)
    assuming.define(parser)
    flags.report(parser)
    parallel.define(parser)


def run(args: Namespace) -> Exit:
    result = xopt.certify(
        xopt.load(args.before),
        xopt.load(args.after),
        files.read_text(args.steps),
        top=args.top,
        **assuming.options(args),
        file=files.display_name(args.steps),
        workers=args.workers,
    )
    write((args.json, as_json(result.to_json())))
    if result:
        work = f"{result.steps} steps, on {result.obligations} obligations proved anew"
        say(f"certified: `{result.top}`, in {work}{assuming.clause(result.assumptions)}")
        return Exit.OK
    say(f"{'rejected' if result.status == 'rejected' else 'undecided'}: {result.detail}")
    return Exit.FALSE if result.status == "rejected" else Exit.UNDECIDED
