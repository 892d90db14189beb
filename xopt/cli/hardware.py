"""The flags and reports of the commands that make hardware."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import fields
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

    text = "keep ops so many stages apart: CHANNEL:send|recv:CHANNEL:send|recv:MIN:MAX,..."
    add("--io-constraints", metavar="LIST", help=text)
    text = "leave +, * and < to synthesis, or build them (default with --liberty or --objective)"
    add("--operators", choices=OPERATORS, help=text)
    switch("split-ops", "never end a stage inside an op, however slow")

    group = parser.add_argument_group("ports")
    add = group.add_argument
    switch("like-xls", "use XLS's port order, flops, FIFOs and handshakes")
    text = "channels that go to RAMs: NAME:1RW:REQ:RESP:WR_COMP or NAME:1R1W:RD:RESP:WR:WR_COMP,..."
    add("--ram-configurations", metavar="LIST", help=text)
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
    text = "write each assert so, with {condition}, {message}, {label}, {clk} and {rst}"
    add("--assert-format", metavar="TEXT", help=text)
    add("--assertion-macro-names", metavar="LIST", help="guard asserts with these; !NAME inverts")
    add("--simulation-macro-name", metavar="NAME", help="guard traces with this")


def options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments that `Hardware` and its users share."""
    given = {it.name: vars(args)[it.name] for it in fields(CodegenOptions)}
    texts = ("reset", "input_valid_signal", "output_valid_signal", "assert_format")
    for key in ("pipeline_stages", "clock_period_ps", *texts):  # to XLS, 0 or "" is not given
        given[key] = given[key] or None
    chosen = CodegenOptions(**{key: value for key, value in given.items() if value is not None})
    return {"module_name": args.module_name, "target": args.target, "options": chosen}


def report(made: xopt.Hardware, schedules: Mapping[str, xopt.Schedule]) -> None:
    from xopt.codegen.remarks import remarks

    for schedule in schedules.values():
        say(schedule.summary())
    for remark in remarks(made):
        say(f"xopt: {remark}")


def report_idle_flags(made: xopt.Hardware) -> None:
    from xopt.codegen.remarks import idle_flags

    for note in idle_flags(made):
        say(f"xopt: {note}")
