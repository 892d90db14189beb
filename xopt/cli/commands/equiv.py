"""prove two designs equal, or print an input on which they differ"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import assuming, flags, loading, running
from xopt.cli.output import Exit, as_json, say, write


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs=2, metavar="IN", help="XLS IR, or Verilog in a .v or .sv file")
    flags.top(parser)
    add("--module", metavar="NAME", help="the top module of Verilog that is compared with IR")
    add("--timeout", type=flags.seconds, default=60, metavar="SECONDS", help="default: 60")
    text = "for procs and blocks: it is enough that the first N activations or cycles are equal"
    add("--activation-count", type=flags.count, metavar="N", help=text)
    add("--match-exit-code", type=int, default=Exit.OK, metavar="N", help="default: 0")
    add("--mismatch-exit-code", type=int, default=Exit.FALSE, metavar="N", help="default: 1")
    flags.report(parser)
    assuming.define(parser)
    loading.define_verilog(parser)


def run(args: Namespace) -> int:
    result = _check(args)
    bounded = (
        isinstance(result, xopt.ClockedEquivalence) and result.steps == args.activation_count != 0
    )
    report = result.to_json()
    write((args.json, as_json(report)))
    given = assuming.clause(result.assumptions)
    if result.counterexample is not None:
        print(report["counterexample"].removesuffix("\n"))
        say(f"not equivalent{given}: on this input, {result.detail}")
        return int(args.mismatch_exit_code)
    say(
        f"proved equivalent {result.detail}".rstrip() + given
        if result
        else result.detail + given
        if bounded
        else f"undecided{given}: {result.detail}"
    )
    return int(args.match_exit_code) if result or bounded else Exit.UNDECIDED


def _check(args: Namespace) -> "xopt.Equivalence | xopt.ClockedEquivalence":
    module = args.module or (args.top if all(map(loading.is_verilog, args.files)) else None)
    first, second = (
        loading.read_verilog(args, path, module)
        if loading.is_verilog(path)
        else xopt.load(path).with_top(args.top)
        for path in args.files
    )
    depth = {"steps": args.activation_count} if args.activation_count else {}
    options = assuming.options(args) | {"timeout": args.timeout}
    if not (isinstance(first, xopt.Package) and isinstance(second, xopt.Package)):
        return xopt.check_verilog_equivalence(first, second, **options, **depth)
    loading.refuse_verilog_flags(args)
    if isinstance(top := first.entity(), xopt.Function):
        running.refuse(args, ["activation_count"], "is for procs and blocks")
        return xopt.check_equivalence(top, second.function(), **options)
    return xopt.check_clocked_equivalence(first, second, **options, **depth)
