"""The input of the commands that take any kind of design."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags


def define(parser: ArgumentParser) -> None:
    flags.design(parser)


def load(args: Namespace) -> xopt.Package:
    return xopt.load(args.file)
