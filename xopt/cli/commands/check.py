"""parse and verify files, and print a line for each bad one"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli.output import Exit, say
from xopt.errors import XoptError


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="IN")
    parser.add_argument("--top", metavar="NAME", help="also check that each file defines this")


def run(args: Namespace) -> Exit:
    code = Exit.OK
    for path in args.files:
        try:
            package = xopt.load(path)
            if args.top:
                package.entity(args.top)
        except XoptError as error:
            say(f"{error.where}: error: {error.cause}")
            code = Exit.BAD_INPUT
    return code
