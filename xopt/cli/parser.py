"""The command line as a whole."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from importlib import import_module
from pkgutil import iter_modules

from xopt import __version__
from xopt.cli import commands, flags
from xopt.cli.xls import BOOLEANS, without_xls_flags

_EXIT_CODES = """exit codes: 0 done, and what was checked holds; 1 a counterexample or a mismatch;
2 bad input or usage; 3 undecided"""


def parse_arguments(argv: Sequence[str]) -> Namespace:
    """The result's `run` is the function that carries the command out."""
    parser = ArgumentParser(
        prog="xopt",
        description="Optimize XLS IR with a proof for every rewrite, and make Verilog of it.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"xopt {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    switches: set[str] = set()
    files = {it.name.rstrip("_"): it.name for it in iter_modules(commands.__path__)}
    for name in argv[:1] if argv and argv[0] in files else files:  # the others take time to load
        module = import_module(f"{commands.__name__}.{files[name]}")
        text = module.__doc__
        command = subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        module.define(command)
        flags.size_limits(command)
        command.set_defaults(run=module.run)
        switches.update(command.get_default("switches") or ())
    return parser.parse_args(list(_respell([*without_xls_flags(argv)], switches)))


def _respell(argv: Sequence[str], switches: set[str]) -> Iterator[str]:
    """Accept XLS's spellings: `--input_file=F`, `--flag=false` and `--noflag`."""
    for position, word in enumerate(argv):
        if word == "--":
            yield from argv[position:]
            return
        flag, equals, value = word.partition("=")
        name = flag[2:].replace("_", "-")
        if not flag.startswith("--"):
            yield word
        elif name in switches and value.lower() in BOOLEANS:
            yield f"--{name}" if BOOLEANS[value.lower()] else f"--no-{name}"
        elif name.startswith("no") and name[2:] in switches and not equals:
            yield f"--no-{name[2:]}"
        else:
            yield f"--{name}{equals}{value}"
