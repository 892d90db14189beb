"""optimize with proofs, write IR and proved Verilog, and compare the hardware before and after"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import xopt
from xopt.cli import flags, hardware, loading, optimizing, records, running
from xopt.cli.output import Exit, as_json, say, write
from xopt.errors import XoptError


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    text = "the folder for NAME.opt.ir, NAME.v and report.html"
    parser.add_argument("-o", dest="output", type=Path, metavar="DIR", required=True, help=text)
    flags.switch(parser, "report", "do not write report.html", default=True)
    flags.switch(parser, "synth", "measure the hardware before and after with Yosys")
    optimizing.define(parser)
    running.define_stimulus(parser)
    running.define_simulation(parser)
    records.define(parser)
    hardware.define(parser)


def run(args: Namespace) -> Exit:
    package = loading.load(args).with_top(args.top)
    stem = Path(args.file).stem.removesuffix(".opt") if args.file != "-" else package.name
    ir_path, verilog_path = args.output / f"{stem}.opt.ir", args.output / f"{stem}.v"
    for given in (args.file, *args.verilog_sources):
        for what, path in (("optimized IR", ir_path), ("Verilog", verilog_path)):
            if path.resolve() == Path(given).resolve():
                raise XoptError(f"the {what} would replace this input; choose another -o", given)
    if args.random_inputs is not None and (args.assume or args.assume_asserts):
        # Few plain random inputs would meet the assumptions. Those of `build` itself all do.
        args.cycles = args.random_inputs if args.cycles is None else args.cycles
        args.random_inputs = None
    built = xopt.build(
        package,
        **optimizing.options(args) | hardware.options(args) | running.given(args, package),
        cycles=args.cycles,
        simulator=args.simulator,
        seed=args.seed,
        synth=args.synth,
    )
    say(optimizing.describe(args, built.optimized, built.estimates))
    hardware.report(built.hardware, built.schedules)
    say(built.proof.summary())
    if built.proof and built.optimized.proved == built.optimized.applied:
        assumed = ", where the assumptions hold" * bool(built.optimized.assumptions)
        chain = " = ".join(Path(it).name for it in (args.file, ir_path, verilog_path))
        say(f"proved from input to Verilog{assumed}: {chain}")
    code = running.report_comparison(args, built.comparison)
    if built.synthesis:
        say(_synthesis_summary(*built.synthesis.values()))
    report_path = args.output / "report.html" if args.report else None
    results = [(ir_path, str(built.optimized.package)), (verilog_path, built.verilog)]
    results += records.outputs(args, built.hardware, verilog_path)
    results.append((args.certificate, built.optimized.certificate or ""))
    wrong = built.is_wrong
    args.output.mkdir(parents=True, exist_ok=True)
    write(
        *([] if wrong else results),
        (report_path, built.to_html() if report_path else ""),
        (args.json, as_json(built.to_json())),
        *running.recordings(args, built.comparison),
    )
    see = f"; see {report_path}" if report_path else ""
    say(f"{'did not write' if wrong else 'wrote'} {ir_path} and {verilog_path}{see}")
    return Exit.FALSE if wrong else code


def _synthesis_summary(before: "xopt.Synthesis", after: "xopt.Synthesis") -> str:
    speed = f"depth {before.depth:g} -> {after.depth:g}"
    if after.delay_ps is not None:
        speed = f"{before.delay_ps} ps -> {after.delay_ps}"
    blocks = {"DSPs": (before.dsps, after.dsps), "RAMs": (before.rams, after.rams)}
    return (
        f"{after.tool}: {before.area} {after.unit} -> {after.area}, {speed}, "
        f"{before.flip_flops} flip-flops -> {after.flip_flops}"
    ) + "".join(f", {old} {name} -> {new}" for name, (old, new) in blocks.items() if old or new)
