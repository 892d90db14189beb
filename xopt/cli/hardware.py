"""The flags and reports of the commands that make hardware."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import xopt
from xopt.cli import flags
from xopt.cli.output import say
from xopt.codegen.options import FLOP_KINDS, OPERATORS, CodegenOptions


def define(parser: ArgumentParser) -> None:
    def switch(name: str, text: str) -> None:
        flags.switch(group, name, text, default=getattr(CodegenOptions, name.replace("-", "_")))

    group = parser.add_argument_group("pipelining")
    add = group.add_argument
    add("--pipeline-stages", type=flags.count, metavar="N", help="with the shortest period")
    add("--generator", choices=("combinational", "pipeline"), help="default: as the others imply")
    add("--clock-margin-percent", type=flags.count, metavar="N", help="keep this much period spare")
    text = "lengthen the shortest period by this much, for fewer registers"
    add("--period-relaxation-percent", type=flags.count, metavar="N", help=text)
    text = "the most cycles between a proc's activations, or 0 for any (default: 1)"
    add("--worst-case-throughput", type=int, metavar="N", help=text)

    text = "leave +, * and < to synthesis, or build them (default with --liberty or --objective)"
    add("--operators", choices=OPERATORS, help=text)
    switch("split-ops", "never end a stage inside an op, however slow")

    group = parser.add_argument_group("ports")
    add = group.add_argument
    add("--module-name", metavar="NAME", help="default: the top's name")
    add("--output-port-name", metavar="NAME", help="a function's result (default: out)")
    for side in ("input", "output"):
        switch(f"flop-{side}s", f"put no register on the {side}s of a pipeline")
        add(f"--flop-{side}s-kind", choices=FLOP_KINDS, help="for channels (default: flop)")
        add(f"--{side}-valid-signal", metavar="NAME", help=f"add a valid {side} to a function")
    switch("flop-single-value-channels", "put no register on single-value channels")
    for part, default in ("data", "none"), ("valid", "_vld"), ("ready", "_rdy"):
        add(f"--streaming-channel-{part}-suffix", metavar="TEXT", help=f"default: {default}")
    switch("split-tuple-ports", "give each element of a tuple a port of its own")
    add("--reset", metavar="NAME", help="add a reset: synchronous and active high by default")
    switch("reset-active-low", "reset while the port is 0")
    switch("reset-asynchronous", "reset without waiting for the clock")
    switch("reset-data-path", "leave the pipeline's data registers out of the reset")
    switch("idle-in-reset", "hold each valid and ready output low during reset")
    switch("initial-values", "give registers no value at power-up")
    add("--max-trace-verbosity", type=flags.count, metavar="N", help="of the Verilog's traces")


def define_signature(parser: ArgumentParser) -> None:
    text = "write XLS's description of the ports here"
    parser.add_argument("--output-signature-path", type=Path, metavar="FILE", help=text)


def options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments that `Hardware` and its users share."""
    given = {it.name: vars(args)[it.name] for it in fields(CodegenOptions)}
    for key in ("pipeline_stages", "clock_period_ps"):  # to XLS, 0 means that it is not given
        given[key] = given[key] or None
    chosen = CodegenOptions(**{key: value for key, value in given.items() if value is not None})
    return {"module_name": args.module_name, "target": args.target, "options": chosen}


def report(made: xopt.Hardware, schedules: Mapping[str, xopt.Schedule]) -> None:
    from xopt.codegen.remarks import remarks

    for schedule in schedules.values():
        say(schedule.summary())
    for remark in remarks(made):
        say(f"xopt: {remark}")
