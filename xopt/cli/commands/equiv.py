"""prove two designs equal, or print an input on which they differ"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import assuming, flags, running
from xopt.cli.output import Exit, as_json, say, write


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs=2, metavar="IN")
    flags.top(parser)
    add("--timeout", type=flags.seconds, default=60, metavar="SECONDS", help="default: 60")
    text = "for procs and blocks: it is enough that the first N activations or cycles are equal"
    add("--activation-count", type=flags.count, metavar="N", help=text)
    add("--match-exit-code", type=int, default=Exit.OK, metavar="N", help="default: 0")
    add("--mismatch-exit-code", type=int, default=Exit.FALSE, metavar="N", help="default: 1")
    flags.report(parser)
    assuming.define(parser)


def run(args: Namespace) -> int:
    first, second = (xopt.load(path).with_top(args.top) for path in args.files)
    result: xopt.Equivalence | xopt.ClockedEquivalence
    bounded, options = False, assuming.options(args) | {"timeout": args.timeout}
    if isinstance(top := first.entity(), xopt.Function):
        running.refuse(args, ["activation_count"], "is for procs and blocks")
        result = xopt.check_equivalence(top, second.function(), **options)
    else:
        depth = {"steps": args.activation_count} if args.activation_count else {}
        result = xopt.check_clocked_equivalence(first, second, **options, **depth)
        bounded = result.steps == args.activation_count != 0
    report = result.to_json()
    write((args.json, as_json(report)))
    given = assuming.clause(result.assumptions)
    if result.counterexample is not None:
        print(report["counterexample"].removesuffix("\n"))
        say(f"not equivalent{given}: on this input, {result.detail}")
        return int(args.mismatch_exit_code)
    say(
        f"proved equivalent{given}"
        if result
        else result.detail + given
        if bounded
        else f"undecided{given}: {result.detail}"
    )
    return int(args.match_exit_code) if result or bounded else Exit.UNDECIDED
