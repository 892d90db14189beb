"""Flags that most commands take."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, _ActionsContainer
from pathlib import Path

from xopt import limits


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"`{text}` is not a whole number")
    return int(text)


def seconds(text: str) -> float:
    """XLS writes durations with a unit."""
    number = text.rstrip("hms")
    scale = {"": 1, "s": 1, "ms": 0.001, "m": 60, "h": 3600}.get(text[len(number) :])
    if scale is None or not number.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"`{text}` is not a duration such as 30, 30s or 2m")
    return float(number) * scale


def switch(
    parser: _ActionsContainer, name: str, text: str, *, default: bool | None = False
) -> None:
    """Add `--name` and `--no-name`. `text` describes the one that is not the default."""
    on, off = (SUPPRESS, text) if default else (text, SUPPRESS)
    dest = name.replace("-", "_")
    parser.add_argument(f"--{name}", action="store_true", default=default, help=on)
    parser.add_argument(f"--no-{name}", dest=dest, action="store_false", help=off)
    parser.set_defaults(switches=[*(parser.get_default("switches") or ()), name])


def design(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help="an XLS IR file, or - for standard input")
    top(parser)


def top(parser: ArgumentParser) -> None:
    text = "the function, proc or block to use (default: the one marked `top`, or the only one)"
    parser.add_argument("--top", metavar="NAME", help=text)


def output(parser: ArgumentParser, *aliases: str) -> None:
    text = "write here, not to standard output"
    parser.add_argument("-o", *aliases, dest="output", type=Path, metavar="OUT", help=text)


def report(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a report here")


def target(parser: ArgumentParser) -> None:
    text = "what the hardware is for (default: asic)"
    parser.add_argument("--target", choices=("asic", "fpga"), default="asic", help=text)


def goals(parser: ArgumentParser, *, clock: bool = True) -> None:
    """Define what both the optimizer and the generator work toward."""
    from xopt.codegen.options import OBJECTIVES

    target(parser)
    add = parser.add_argument
    text = "what to minimize (default: balanced)"
    add("--objective", choices=OBJECTIVES, default="balanced", help=text)
    if clock:
        text = "meet this clock, with the fewest stages and the least area"
        add("--clock-period-ps", type=count, metavar="P", help=text)
    library(parser)


def library(parser: ArgumentParser) -> None:
    from xopt.codegen.options import DELAY_MODELS

    add = parser.add_argument
    add("--liberty", metavar="FILE", help="take area and delay from this cell library")
    text = "the process, or the FPGA family (default: asap7, or ice40 for --target fpga)"
    add("--delay-model", choices=DELAY_MODELS, help=text)


def size_limits(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("limits").add_argument
    for name, what in limits.ADJUSTABLE.items():
        text = f"{what} (default: {getattr(limits, name.upper())})"
        add(f"--max-{name.replace('_', '-')}", type=count, metavar="N", help=text)
