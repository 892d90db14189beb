"""The flags and reports of the commands that optimize."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

import xopt
from xopt.cli import flags
from xopt.cli.output import say


def define(parser: ArgumentParser) -> None:
    add = parser.add_argument
    text = "what to minimize (default: balanced)"
    add("--objective", choices=("balanced", "area", "delay"), default="balanced", help=text)
    flags.target(parser)
    text = "0 for the canonical rules alone, up to 3 for the most effort (default: 2)"
    add("-O", "--opt-level", dest="level", type=int, choices=range(4), default=2, help=text)
    add("--passes", type=_names, metavar="A,B", help="run only these passes")
    flags.switch(parser, "prove", "make the same rewrites, but do not check them", default=True)
    flags.switch(parser, "explain", "say for each select what was proven, or what blocked a lift")
    flags.report(parser)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `optimize`."""
    return {key: vars(args)[key] for key in ("objective", "target", "level", "prove", "passes")}


def report(args: Namespace, optimized: xopt.Optimized) -> None:
    for explanation in optimized.explanations if args.explain else ():
        say(explanation)
    for warning in optimized.warnings:
        say(f"xopt: warning: {warning}")
    say(optimized.summary())
