"""The flags and reports of the commands that run a design."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import xopt
from xopt import files
from xopt.cli import flags
from xopt.cli.output import Exit, Output, main_output, say, write
from xopt.errors import XoptError, check_choice
from xopt.ir.values import Call
from xopt.reader.value_parser import parse_call, parse_values

Channels = dict[str, list["xopt.Value"]]
_FOR_FUNCTIONS = ("input", "input_file", "expected", "expected_file")
_FOR_OTHERS = (
    "inputs_for_all_channels", "inputs_for_channels", "ticks",
    "expected_outputs_for_all_channels", "expected_outputs_for_channels",
)  # fmt: skip


def define_stimulus(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--input", "--args", metavar="'A; B'", help="the arguments of one call")
    add("--input-file", "--args-file", metavar="FILE", help="one call a line")
    text = "values for a proc's channels or a block's ports, as `NAME : { VALUE ... }`"
    add("--inputs-for-all-channels", "--channel-values-file", metavar="FILE", help=text)
    add("--inputs-for-channels", metavar="NAME=FILE,...", help="a file of values for each")
    text = "N calls, or N values on each channel or port: random and corner values"
    add("--random-inputs", type=flags.count, metavar="N", help=text)
    text = "the seed of generated stimulus (default: 0)"
    parser.add_argument("--seed", "--random-seed", type=int, default=0, metavar="N", help=text)
    flags.switch(parser, "fail-on-assert", "exit with 1 if an assert fires")


def define_results(parser: ArgumentParser) -> None:
    text = "activations of each proc, or cycles of a block (default: until nothing more happens)"
    parser.add_argument("--ticks", type=_ticks, metavar="N", help=text)
    flags.switch(parser, "show-trace", "print no traces", default=True)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--expected", metavar="VALUE", help="exit with 1 unless every call gives this")
    add("--expected-file", metavar="FILE", help="the same, with one result a line")
    add("--expected-outputs-for-all-channels", metavar="FILE", help="how each stream must begin")
    add("--expected-outputs-for-channels", metavar="NAME=FILE,...", help="a file for each")


def _ticks(text: str) -> int | None:
    return None if text == "-1" else flags.count(text)


def define_simulation(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--simulator",
        "--verilog-simulator",
        type=lambda name: "icarus" if name == "iverilog" else name,
        choices=("auto", "amaranth", "icarus", "verilator"),
        default="auto",
        help="default: auto, which prefers to run the Verilog itself",
    )
    add("--cycles", type=flags.count, metavar="N", help="cycles of hardware to simulate")
    add("--vcd", type=Path, metavar="FILE", help="write the clock, ports and state here")
    text = "write a self-checking Verilog testbench that repeats the simulation"
    add("--testbench", type=Path, metavar="FILE", help=text)


def recordings(
    args: Namespace, run: xopt.Simulation | xopt.ClockedSimulation | xopt.Comparison
) -> list[Output]:
    makers = (args.vcd, run.vcd), (args.testbench, run.testbench)
    return [(path, make()) for path, make in makers if path]


def refuse(args: Namespace, keys: Iterable[str], reason: str) -> None:
    for key in (key for key in keys if vars(args).get(key) is not None):
        raise XoptError(f"--{key.replace('_', '-')} {reason}")


def has_stimulus(args: Namespace) -> bool:
    keys = (
        "input",
        "input_file",
        "inputs_for_all_channels",
        "inputs_for_channels",
        "random_inputs",
    )
    return any(vars(args)[key] is not None for key in keys)


def given_calls(args: Namespace, function: xopt.Function) -> list[Call] | None:
    refuse(args, _FOR_OTHERS, f"is for procs and blocks, and `{function.name}` is a function")
    if args.input is not None:
        return [parse_call(args.input, function, "--input")]
    if (path := args.input_file) is not None:
        calls = xopt.parse_calls(files.read_text(path), function, files.display_name(path))
        if function.params and not calls:
            raise XoptError("it holds no calls; write one on each line", files.display_name(path))
        return calls
    if args.random_inputs is not None:
        return xopt.random_calls(function, args.random_inputs, args.seed)
    return None


def required_calls(args: Namespace, function: xopt.Function) -> list[Call]:
    calls = given_calls(args, function)
    if calls is None and function.params:
        raise XoptError("give the arguments with --input, --input-file or --random-inputs")
    return [()] if calls is None else calls


def given_inputs(args: Namespace, package: xopt.Package) -> Channels | None:
    top = package.entity()
    refuse(args, _FOR_FUNCTIONS, f"is for functions, and `{top.name}` is a {top.keyword}")
    if args.random_inputs is not None:
        return xopt.random_inputs(package, args.random_inputs, args.seed)
    return _read_channels(args.inputs_for_all_channels, args.inputs_for_channels, package, "in")


def required_inputs(
    args: Namespace, package: xopt.Package, supplied: Container[str] = ()
) -> Channels:
    inputs = given_inputs(args, package)
    missing = () if inputs is not None else xopt.boundary(package, "in")
    if names := ", ".join(name for name in missing if name not in supplied):
        raise XoptError(
            f"give values for {names} with --inputs-for-all-channels or --random-inputs"
        )
    return inputs or {}


def given(args: Namespace, package: xopt.Package) -> dict[str, Any]:
    """Return the stimulus, as `compare` and `build` take it."""
    if isinstance(top := package.entity(), xopt.Function):
        return {"calls": given_calls(args, top)}
    return {"inputs": given_inputs(args, package)}


def _read_channels(
    path: str | None, pairs: str | None, package: xopt.Package, direction: str
) -> Channels | None:
    if path is None and pairs is None:
        return None
    types = xopt.boundary(package, direction)
    if path is not None:
        return xopt.parse_channels(files.read_text(path), types, files.display_name(path))
    channels = {}
    for name, _, file in (pair.partition("=") for pair in (pairs or "").split(",") if pair):
        check_choice(f"{direction}put channel", name, types)
        channels[name] = parse_values(files.read_text(file), types[name], files.display_name(file))
    return channels


def report_outcomes(
    args: Namespace, function: xopt.Function, outcomes: Sequence[xopt.Outcome], *more: Output
) -> Exit:
    values, type_ = [outcome.value for outcome in outcomes], function.result.type
    expected = values
    if args.expected is not None:
        expected = parse_values(args.expected, type_, "--expected") * len(values)
    elif (path := args.expected_file) is not None:
        expected = parse_values(files.read_text(path), type_, files.display_name(path))
    write(main_output(args, "".join(f"{value}\n" for value in values)), *more)
    events = [(i, event) for i, outcome in enumerate(outcomes) for event in outcome.events]
    failed = _report_events(args, "call", events)
    return Exit.FALSE if _report_wrong("call", values, expected) or failed else Exit.OK


def report_run(
    args: Namespace,
    package: xopt.Package,
    run: xopt.ProcRun | xopt.BlockRun | xopt.ClockedSimulation,
    *more: Output,
) -> Exit:
    paths = args.expected_outputs_for_all_channels, args.expected_outputs_for_channels
    expected: Mapping[str, list[xopt.Value]] = _read_channels(*paths, package, "out") or {}
    write(main_output(args, str(run)), *more)
    failed = _report_events(args, "tick" if isinstance(run, xopt.ProcRun) else "cycle", run.events)
    for name, values in expected.items():
        failed |= _report_wrong(f"`{name}`, value", run.outputs[name][: len(values)], values)
    if deadlock := getattr(run, "deadlock", None):
        say(f"deadlock: {deadlock}")
    return Exit.FALSE if failed or deadlock else Exit.OK


def _report_events(args: Namespace, unit: str, events: Sequence[tuple[int, xopt.Event]]) -> bool:
    for time, (kind, text) in events:
        if kind == "assert" or (kind == "trace" and args.show_trace):
            say(f"{unit} {time}: {'assert failed' if kind == 'assert' else kind}: {text}")
    return args.fail_on_assert and any(event.kind == "assert" for _, event in events)


def _report_wrong(what: str, got: Sequence[xopt.Value], expected: Sequence[xopt.Value]) -> bool:
    for i, (value, wanted) in enumerate(zip_longest(got, expected, fillvalue="nothing")):
        if value != wanted:
            say(f"{what} {i}: expected {wanted}, got {value}")
            return True
    return False


def report_comparison(args: Namespace, comparison: xopt.Comparison) -> Exit:
    say(comparison.summary())
    failed = comparison.mismatch or (args.fail_on_assert and comparison.failed_asserts)
    return Exit.FALSE if failed else Exit.OK
