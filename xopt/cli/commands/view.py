"""draw the dataflow graph, as DOT or SVG"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, loading
from xopt.cli.output import Exit, main_output, write
from xopt.errors import XoptError

_SUFFIXES = {".svg": "svg", ".dot": "dot", ".gv": "dot", "": "dot"}


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    flags.output(parser)
    add = parser.add_argument
    add("--format", choices=("dot", "svg"), help="default: by the suffix of OUT, or else dot")
    add("--cone", metavar="NODE", help="only this node and what it is computed from")
    add("--depth", type=flags.count, metavar="N", help="only N steps of the cone")
    flags.switch(parser, "critical-path", "only the slowest path")
    flags.target(parser)
    flags.library(parser)


def run(args: Namespace) -> Exit:
    form = args.format or _SUFFIXES.get(args.output.suffix.lower() if args.output else "")
    if not form:
        raise XoptError(
            "xopt draws .svg and .dot; Graphviz turns DOT into other formats", args.output.name
        )
    draw = xopt.to_svg if form == "svg" else xopt.to_dot
    package = loading.load(args).with_top(args.top)
    options = {key: vars(args)[key] for key in ("cone", "depth", "critical_path", "target")}
    options["options"] = xopt.CodegenOptions(liberty=args.liberty, delay_model=args.delay_model)
    write(main_output(args, draw(package, **options)))
    return Exit.OK
