"""What each command does. No file is touched until all of the work has succeeded."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import xopt
from xopt import files
from xopt.errors import XoptError
from xopt.ir.value_parser import parse_call
from xopt.ir.values import Call, format_call


class Exit(IntEnum):
    OK = 0
    FALSE = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def _say(text: object) -> None:
    print(text, file=sys.stderr)


def _json(report: Mapping[str, Any]) -> str:
    return json.dumps(report, indent=2) + "\n"


def _write(*outputs: tuple[Path | None, str]) -> None:
    """Write each text that has a path; `-` is standard output."""
    files.write_texts([(path, text) for path, text in outputs if path and str(path) != "-"])
    sys.stdout.writelines(text for path, text in outputs if str(path) == "-")


def _main_output(args: Namespace, text: str) -> tuple[Path, str]:
    return args.output or Path("-"), text


def _given_calls(args: Namespace, function: xopt.Function) -> list[Call] | None:
    if args.input is not None:
        return [parse_call(args.input, function, "--input")]
    if (path := args.input_file) is not None:
        return xopt.parse_calls(files.read_text(path), function, files.display_name(path))
    if args.random_inputs is not None:
        return xopt.random_calls(function, args.random_inputs, args.seed)
    return None


def _calls(args: Namespace, function: xopt.Function) -> list[Call]:
    calls = _given_calls(args, function)
    if calls is None and function.params:
        raise XoptError("give the arguments with --input, --input-file or --random-inputs")
    return [()] if calls is None else calls


def _report_optimization(args: Namespace, optimized: xopt.Optimized) -> None:
    for explanation in optimized.explanations if args.explain else ():
        _say(explanation)
    for warning in optimized.warnings:
        _say(f"xopt: warning: {warning}")
    _say(optimized.summary())


def _report_outcomes(
    args: Namespace, outcomes: Sequence[xopt.Outcome], *more: tuple[Path | None, str]
) -> Exit:
    _write(_main_output(args, "".join(f"{outcome.value}\n" for outcome in outcomes)), *more)
    failed = False
    for number, outcome in enumerate(outcomes):
        for kind, text in outcome.events:
            failed |= kind == "assert"
            if kind != "cover":
                _say(f"call {number}: {'assert failed' if kind == 'assert' else kind}: {text}")
    return Exit.FALSE if failed and args.fail_on_assert else Exit.OK


def _report_comparison(args: Namespace, comparison: xopt.Comparison) -> Exit:
    _say(comparison.summary())
    failed = comparison.mismatch or (args.fail_on_assert and comparison.failed_asserts)
    return Exit.FALSE if failed else Exit.OK


def build(args: Namespace) -> Exit:
    package = xopt.load(args.file)
    stem = Path(args.file).stem.removesuffix(".opt") if args.file != "-" else package.name
    ir_path, verilog_path = args.output / f"{stem}.opt.ir", args.output / f"{stem}.v"
    if ir_path.resolve() == Path(args.file).resolve():
        raise XoptError("the optimized IR would replace this input; choose another -o", args.file)
    built = xopt.build(
        package,
        args.top,
        prove=args.prove,
        passes=args.passes,
        module_name=args.module_name,
        calls=_given_calls(args, package.function(args.top)),
        cycles=args.cycles,
        simulator=args.simulator,
        seed=args.seed,
    )
    _report_optimization(args, built.optimized)
    code = _report_comparison(args, built.comparison)
    results = [(ir_path, str(built.optimized.package)), (verilog_path, built.verilog)]
    wrong = built.comparison.mismatch is not None
    args.output.mkdir(parents=True, exist_ok=True)
    _write(
        *([] if wrong else results),
        (args.json, _json(built.to_json())),
        (args.vcd, built.comparison.vcd() if args.vcd else ""),
    )
    _say(f"{'did not write' if wrong else 'wrote'} {ir_path} and {verilog_path}")
    return code


def opt(args: Namespace) -> Exit:
    optimized = xopt.optimize(xopt.load(args.file), args.top, prove=args.prove, passes=args.passes)
    _write(_main_output(args, str(optimized.package)), (args.json, _json(optimized.to_json())))
    _report_optimization(args, optimized)
    return Exit.OK


def check(args: Namespace) -> Exit:
    code = Exit.OK
    for path in args.files:
        try:
            package = xopt.load(path)
            if args.top:
                package.entity(args.top)
        except XoptError as error:
            _say(f"{error.where}: error: {error.cause}")
            code = Exit.BAD_INPUT
    return code


def fmt(args: Namespace) -> Exit:
    package = xopt.load(args.file)
    if args.top:
        package.top = package.entity(args.top)
    _write(_main_output(args, str(package)))
    return Exit.OK


def eval_(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    return _report_outcomes(args, xopt.evaluate(function, _calls(args, function)))


def equiv(args: Namespace) -> Exit:
    first, second = (xopt.load(path).function(args.top) for path in args.files)
    result = xopt.check_equivalence(first, second, timeout=args.timeout)
    _write((args.json, _json(result.to_json())))
    if result.counterexample is not None:
        print(format_call(result.counterexample))
        _say(f"not equivalent: on this input, {result.detail}")
        return Exit.FALSE
    _say("proved equivalent" if result else f"undecided: {result.detail}")
    return Exit.OK if result else Exit.UNDECIDED


def codegen(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    _write(_main_output(args, xopt.to_verilog(function, args.module_name)))
    return Exit.OK


def sim(args: Namespace) -> Exit:
    function = xopt.load(args.file).function(args.top)
    options = {"simulator": args.simulator, "module_name": args.module_name}
    if args.against:
        other, calls = xopt.load(args.against).function(args.top), _given_calls(args, function)
        comparison = xopt.compare(
            function, other, calls=calls, cycles=args.cycles, seed=args.seed, **options
        )
        _write(
            (args.output, comparison.summary() + "\n"), (args.vcd, args.vcd and comparison.vcd())
        )
        return _report_comparison(args, comparison)
    if args.cycles is None:
        calls = _calls(args, function)
    elif (calls := _given_calls(args, function)) is None:
        calls = xopt.random_calls(function, args.cycles, args.seed)
    simulation = xopt.simulate(function, calls[: args.cycles], **options)
    return _report_outcomes(args, simulation.outcomes, (args.vcd, args.vcd and simulation.vcd()))


COMMANDS: dict[str, Callable[[Namespace], Exit]] = {
    command.__name__.rstrip("_"): command
    for command in (build, opt, check, fmt, eval_, equiv, codegen, sim)
}
