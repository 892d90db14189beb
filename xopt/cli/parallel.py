"""The flags that spread a command's work. It finds the workers in `args.workers`."""

from argparse import ArgumentParser

from xopt.cli import flags


def define(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    text = "use this many processes; 0 is one for each core (default: 1)"
    add("-j", "--jobs", type=flags.count, default=1, metavar="N", help=text)
    add("--scheduler", metavar="ADDRESS", help="use the Dask cluster at this address")
