"""shrink IR on which a command, or one of the checks of `xopt fuzz`, fails"""

from __future__ import annotations

import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import xopt
from xopt.cli import flags
from xopt.cli.output import Exit, main_output, say, write
from xopt.errors import XoptError


def define(parser: ArgumentParser) -> None:
    flags.design(parser)
    flags.output(parser)
    add = parser.add_argument
    text = "what fails; the file's path replaces {}, or else comes last. No shell is involved"
    add("--command", type=_words, metavar="'PROGRAM ARGS'", help=text)
    text = "keep only failures whose output has this regular expression"
    add("--match", type=_expression, metavar="REGEX", help=text)
    text = "stop the command after this long, which counts as a failure of its own (default: 60)"
    add("--timeout", type=flags.seconds, default=60, metavar="SECONDS", help=text)
    text = "without --command: the seed that picks the checks' inputs and flags (default: 0)"
    add("--seed", type=flags.count, default=0, metavar="N", help=text)


def _words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    if not words:
        raise ArgumentTypeError("it names no program")
    return words


def _expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ArgumentTypeError(str(error)) from None


def run(args: Namespace) -> Exit:
    package = xopt.load(args.file)
    if args.top or not args.command or len(package.entities) == 1:
        package = package.with_top(args.top)
    small = _by_command(package, args) if args.command else _by_checks(package, args)
    write(main_output(args, str(small)))
    before, after = (sum(len(it.nodes) for it in each.entities) for each in (package, small))
    say(f"{before} nodes -> {after}")
    return Exit.OK


def _by_command(package: xopt.Package, args: Namespace) -> xopt.Package:
    from xopt.fuzzing.commands import failing_like

    name = Path(args.file).name if args.file != "-" else "input.ir"
    return xopt.reduce(package, failing_like(package, name, args.command, args.match, args.timeout))


def _by_checks(package: xopt.Package, args: Namespace) -> xopt.Package:
    from xopt.fuzzing.campaign import shrunk
    from xopt.fuzzing.checks import CHECKS, examine

    if args.match:
        raise XoptError("--match needs --command")
    if not (finding := examine(package, args.seed, list(CHECKS))):
        raise XoptError("it passes every check; name what fails with --command", package.source)
    say(f"{finding.check}: {finding.cause}")
    return shrunk(package, args.seed, finding)
