"""The flags of the commands that take assumptions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from xopt.cli import flags


def define(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("assumptions")
    text = "rely on this being true of the inputs, such as 'x < 100' or 'one_hot(s)'"
    group.add_argument("--assume", action="append", default=[], metavar="CONDITION", help=text)
    flags.switch(group, "assume-asserts", "rely on the design's own asserts never firing")


def options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `optimize`, `build`, `certify` and the checks of `equiv`."""
    return {"assume": args.assume, "assume_asserts": args.assume_asserts}


def clause(assumptions: Sequence[str]) -> str:
    """Return what a verdict adds to say what it rests on."""
    return f", assuming {'; '.join(assumptions)}" if assumptions else ""
