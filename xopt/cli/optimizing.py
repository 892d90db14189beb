"""The flags and reports of the commands that optimize."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xopt
from xopt.cli import assuming, flags, parallel

if TYPE_CHECKING:
    from xopt.mapping.estimate import Estimate
    from xopt.rulekit.loading import Source

_MOST_NODES_ESTIMATED = 10_000


def define(parser: ArgumentParser) -> None:
    flags.goals(parser)
    define_passes(parser)
    flags.switch(parser, "prove", "make the same rewrites, but prove nothing", default=True)
    flags.switch(parser, "explain", "say what became of each mux and operator, and why")
    text = "write every step here, for `xopt certify`"
    parser.add_argument("--certificate", type=Path, metavar="FILE", help=text)
    text = "keep proofs in this folder, and prove only what it does not have"
    parser.add_argument("--proof-cache", type=Path, metavar="DIR", help=text)
    flags.report(parser)
    parallel.define(parser)
    assuming.define(parser)


def define_passes(parser: ArgumentParser) -> None:
    add = parser.add_argument
    text = "0 for the canonical rules alone, up to 3 for the most effort (default: 2)"
    add("-O", "--opt-level", dest="level", type=int, choices=range(4), default=2, help=text)
    add("--passes", type=_names, metavar="A,B", help="run only these passes")
    add("--skip-passes", type=_names, default=[], metavar="A,B", help="run all but these")
    add("--list-passes", action=_ListPasses, nargs=0, help="print the passes' names and exit")
    flags.switch(parser, "enable-resource-sharing", "skip the pass `share`", default=True)
    text = "also apply the rules and passes in this file, or of this installed rule set"
    add("--rules", action="append", default=[], metavar="FILE.py", help=text)


class _ListPasses(Action):
    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        from xopt.passes.optimizer import PASSES

        print(*PASSES, sep="\n")
        parser.exit()


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `optimize`."""
    chosen = {key: vars(args)[key] for key in ("objective", "target", "level", "prove", "passes")}
    if skipped := args.skip_passes + ["share"] * (not args.enable_resource_sharing):
        from xopt.passes.optimizer import PASSES, check_pass

        for name in skipped:
            check_pass(name)
        chosen["passes"] = [it for it in args.passes or PASSES if it not in skipped]
    rules = [it for source in sources(args) for it in source.load()]
    chosen |= {"rules": rules, "workers": args.workers, "certificate": bool(args.certificate)}
    if vars(args).get("proof_cache"):
        chosen["proof_cache"] = args.proof_cache
    chosen["options"] = xopt.CodegenOptions(
        clock_period_ps=args.clock_period_ps or None,
        liberty=args.liberty,
        delay_model=args.delay_model,
    )
    return chosen | assuming.options(args)


def sources(args: Namespace) -> list[Source]:
    if not args.rules:
        return []
    from xopt.rulekit.loading import Source

    return [it if isinstance(it, Source) else Source.find(it) for it in args.rules]


def describe(
    args: Namespace, optimized: xopt.Optimized, estimates: Mapping[str, Estimate] | None = None
) -> str:
    """`estimates` take the place of the result's own."""
    explanations = _explanations(optimized) if args.explain else ()
    warnings = (f"xopt: warning: {warning}" for warning in optimized.warnings)
    lines = [*explanations, *warnings, optimized.summary()]
    if not (estimates or args.json) and optimized.nodes_before > _MOST_NODES_ESTIMATED:
        return "\n".join([*lines, "not estimated, which is slow at this size; --json does it"])
    before, after = (estimates or optimized.estimates).values()
    ratios = {"area": (before.area, after.area), "delay": (before.delay_ps, after.delay_ps)}
    gains = ", ".join(f"{it} {new / old - 1:+.0%}" for it, (old, new) in ratios.items() if old)
    estimated = f"estimated: {before} -> {after}" + f" ({gains})" * bool(gains)
    return "\n".join([*lines, estimated])


def _explanations(optimized: xopt.Optimized) -> list[str]:
    """The muxes of which there is nothing to tell share one line."""
    from xopt.passes.account.story import NOTHING_IN_COMMON

    told = [str(it) for it in optimized.explanations if it.lines != (NOTHING_IN_COMMON,)]
    count = len(optimized.explanations) - len(told)
    muxes = f"{count} {'other ' * bool(told)}mux{'es' * (count > 1)}"
    return told + [f"in {muxes}, {NOTHING_IN_COMMON}"] * bool(count)
