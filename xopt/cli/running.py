"""The flags and reports of the commands that run a design, or make hardware of it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import xopt
from xopt import files
from xopt.cli import flags
from xopt.cli.output import Exit, Output, main_output, say, write
from xopt.errors import XoptError
from xopt.ir.value_parser import parse_call
from xopt.ir.values import Call


def define_module(parser: ArgumentParser) -> None:
    parser.add_argument("--module-name", metavar="NAME", help="default: the function's name")


def define_stimulus(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--input", "--args", metavar="'A; B'", help="the arguments of one call")
    add("--input-file", "--args-file", metavar="FILE", help="one call a line")
    text = "N calls of random and corner values"
    add("--random-inputs", type=flags.count, metavar="N", help=text)
    text = "the seed of generated stimulus (default: 0)"
    parser.add_argument("--seed", "--random-seed", type=int, default=0, metavar="N", help=text)
    flags.switch(parser, "fail-on-assert", "exit with 1 if an assert fires")


def define_simulation(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--simulator",
        choices=("auto", "amaranth", "icarus", "verilator"),
        default="auto",
        help="default: auto, which prefers to run the Verilog itself",
    )
    add("--cycles", type=flags.count, metavar="N", help="cycles of hardware to simulate")
    add("--vcd", type=Path, metavar="FILE", help="write the ports' waveform here")


def given_calls(args: Namespace, function: xopt.Function) -> list[Call] | None:
    if args.input is not None:
        return [parse_call(args.input, function, "--input")]
    if (path := args.input_file) is not None:
        return xopt.parse_calls(files.read_text(path), function, files.display_name(path))
    if args.random_inputs is not None:
        return xopt.random_calls(function, args.random_inputs, args.seed)
    return None


def required_calls(args: Namespace, function: xopt.Function) -> list[Call]:
    calls = given_calls(args, function)
    if calls is None and function.params:
        raise XoptError("give the arguments with --input, --input-file or --random-inputs")
    return [()] if calls is None else calls


def report_outcomes(args: Namespace, outcomes: Sequence[xopt.Outcome], *more: Output) -> Exit:
    write(main_output(args, "".join(f"{outcome.value}\n" for outcome in outcomes)), *more)
    failed = False
    for number, outcome in enumerate(outcomes):
        for kind, text in outcome.events:
            failed |= kind == "assert"
            if kind != "cover":
                say(f"call {number}: {'assert failed' if kind == 'assert' else kind}: {text}")
    return Exit.FALSE if failed and args.fail_on_assert else Exit.OK


def report_comparison(args: Namespace, comparison: xopt.Comparison) -> Exit:
    say(comparison.summary())
    failed = comparison.mismatch or (args.fail_on_assert and comparison.failed_asserts)
    return Exit.FALSE if failed else Exit.OK
