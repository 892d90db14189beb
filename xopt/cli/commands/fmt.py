"""print IR in canonical form"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags
from xopt.cli.output import Exit, main_output, write


def define(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN")
    parser.add_argument("--top", metavar="NAME", help="mark this function, proc or block `top`")
    flags.output(parser)


def run(args: Namespace) -> Exit:
    package = xopt.load(args.file)
    if args.top:
        package.top = package.entity(args.top)
    write(main_output(args, str(package)))
    return Exit.OK
