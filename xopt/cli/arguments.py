"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from xopt import __version__

_SWITCHES = ("prove", "explain", "fail-on-assert")
_EXIT_CODES = """exit codes: 0 done, and what was checked holds; 1 a counterexample or a mismatch;
2 bad input or usage; 3 undecided"""


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"`{text}` is not a whole number")
    return int(text)


def _seconds(text: str) -> float:
    """XLS writes durations with a unit."""
    number = text.rstrip("hms")
    scale = {"": 1, "s": 1, "ms": 0.001, "m": 60, "h": 3600}.get(text[len(number) :])
    if scale is None or not number.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"`{text}` is not a duration such as 30, 30s or 2m")
    return float(number) * scale


def _switch(parser: ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(f"--{name}", action="store_true", help=text)
    dest = name.replace("-", "_")
    parser.add_argument(f"--no-{name}", dest=dest, action="store_false", help=SUPPRESS)


def _design(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="an XLS IR file, or - for standard input")
    _top(parser)


def _top(parser: ArgumentParser) -> None:
    text = "the function to use (default: the one marked `top`, or the only one)"
    parser.add_argument("--top", metavar="NAME", help=text)


def _output(parser: ArgumentParser, *aliases: str) -> None:
    text = "write here, not to standard output"
    parser.add_argument("-o", *aliases, dest="output", type=Path, metavar="OUT", help=text)


def _report(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a report here")


def _optimizer(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--passes",
        type=lambda text: text.replace(",", " ").split(),
        metavar="A,B",
        help="run only these passes",
    )
    add("--no-prove", dest="prove", action="store_false", help="do not check the rewrites")
    add("--prove", action="store_true", default=True, help="prove each rewrite (the default)")
    _switch(parser, "explain", "say for each select what was proven, or what blocked a lift")
    _report(parser)


def _module(parser: ArgumentParser) -> None:
    parser.add_argument("--module-name", metavar="NAME", help="default: the function's name")


def _stimulus(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--input", "--args", metavar="'A; B'", help="the arguments of one call")
    add("--input-file", "--args-file", metavar="FILE", help="one call a line")
    add("--random-inputs", type=_count, metavar="N", help="N calls of random and corner values")
    text = "the seed of generated stimulus (default: 0)"
    parser.add_argument("--seed", "--random-seed", type=int, default=0, metavar="N", help=text)
    _switch(parser, "fail-on-assert", "exit with 1 if an assert fires")


def _simulation(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--simulator",
        choices=("auto", "amaranth", "icarus", "verilator"),
        default="auto",
        help="default: auto, which prefers to run the Verilog itself",
    )
    add("--cycles", type=_count, metavar="N", help="cycles of hardware to simulate")
    add("--vcd", type=Path, metavar="FILE", help="write the ports' waveform here")


def _build(parser: ArgumentParser) -> None:
    """optimize with proofs, write IR and Verilog, and compare the hardware before and after"""
    _design(parser)
    text = "the folder for NAME.opt.ir and NAME.v"
    parser.add_argument("-o", dest="output", type=Path, metavar="DIR", required=True, help=text)
    for flags in (_optimizer, _module, _stimulus, _simulation):
        flags(parser)


def _opt(parser: ArgumentParser) -> None:
    """write optimized IR"""
    _design(parser)
    _output(parser, "--output-path")
    _optimizer(parser)


def _check(parser: ArgumentParser) -> None:
    """parse and verify files, and print a line for each bad one"""
    parser.add_argument("files", nargs="+", metavar="IN")
    parser.add_argument("--top", metavar="NAME", help="also check that each file defines this")


def _fmt(parser: ArgumentParser) -> None:
    """print IR in canonical form"""
    parser.add_argument("file", metavar="IN")
    parser.add_argument("--top", metavar="NAME", help="mark this function, proc or block `top`")
    _output(parser)


def _eval(parser: ArgumentParser) -> None:
    """run a function in the interpreter"""
    for flags in (_design, _output, _stimulus):
        flags(parser)


def _equiv(parser: ArgumentParser) -> None:
    """prove two functions equal, or print an input on which they differ"""
    parser.add_argument("files", nargs=2, metavar="IN")
    _top(parser)
    parser.add_argument(
        "--timeout", type=_seconds, default=60, metavar="SECONDS", help="default: 60"
    )
    _report(parser)


def _codegen(parser: ArgumentParser) -> None:
    """write Verilog for the IR as it is given"""
    _design(parser)
    _output(parser, "--output-verilog-path")
    _module(parser)


def _sim(parser: ArgumentParser) -> None:
    """run a function as hardware, or compare it with another"""
    for flags in (_eval, _module, _simulation):
        flags(parser)
    parser.add_argument("--against", metavar="OTHER", help="compare with this file, cycle by cycle")


_COMMANDS: list[Callable[[ArgumentParser], None]] = [
    _build, _opt, _check, _fmt, _eval, _equiv, _codegen, _sim,
]  # fmt: skip


def _respell(argv: Sequence[str]) -> Iterator[str]:
    """Accept XLS's spellings: `--input_file=F`, `--flag=false` and `--noflag`."""
    for position, word in enumerate(argv):
        if word == "--":
            yield from argv[position:]
            return
        flag, equals, value = word.partition("=")
        name = flag[2:].replace("_", "-")
        if not flag.startswith("--"):
            yield word
        elif name in _SWITCHES and value in ("true", "false"):
            yield f"--{name}" if value == "true" else f"--no-{name}"
        elif name.startswith("no") and name[2:] in _SWITCHES and not equals:
            yield f"--no-{name[2:]}"
        else:
            yield f"--{name}{equals}{value}"


def parse_arguments(argv: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        prog="xopt",
        description="Optimize XLS IR with a proof for every rewrite, and make Verilog of it.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"xopt {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for define in _COMMANDS:
        name, text = define.__name__[1:], define.__doc__
        define(commands.add_parser(name, help=text, description=text, allow_abbrev=False))
    return parser.parse_args(list(_respell(argv)))
