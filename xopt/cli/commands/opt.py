"""write optimized IR, or for StableHLO and TOSA, simplified MLIR"""

import os
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import xopt
from xopt import files
from xopt.cli import flags, loading, optimizing, records, running
from xopt.cli.output import OPT_RECORDS, Exit, Output, as_json, main_output, say, write
from xopt.errors import XoptError
from xopt.workers import map_in_parallel


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    text = "more IR files; OUT is then a folder"
    parser.add_argument("more", nargs="*", default=[], metavar="IN", help=text)
    flags.output(parser, "--output-path")
    optimizing.define(parser)
    text = "write each proved obligation into this folder, as SMT-LIB"
    parser.add_argument("--dump-smt", type=Path, metavar="DIR", help=text)
    records.define(parser, OPT_RECORDS)


def run(args: Namespace) -> Exit:
    if args.more:
        return _run_on_several(args, [args.file, *args.more])
    if loading.is_mlir(args):
        for_ir = "assume", "assume_asserts", "certificate", "dump_smt", "explain", "passes", "rules"
        given = [key for key in (*for_ir, *OPT_RECORDS) if vars(args)[key]]
        running.refuse(args, given, "takes IR; run `xopt import` first")
        simplified = xopt.simplify_mlir(**loading.mlir_arguments(args))
        write(main_output(args, simplified.text), (args.json, as_json(simplified.to_json())))
        say(simplified.summary())
        return Exit.OK
    optimized = xopt.optimize(loading.load(args), args.top, **optimizing.options(args))
    log = optimizing.describe(args, optimized)
    write(
        main_output(args, str(optimized.package)),
        (args.json, as_json(optimized.to_json()) if args.json else ""),
        (args.certificate, optimized.certificate or ""),
        *(_obligations(optimized, args.dump_smt) if args.dump_smt else ()),
        *records.opt_outputs(args, optimized, log),
    )
    say(log)
    return Exit.OK


def _obligations(optimized: "xopt.Optimized", folder: Path) -> list[Output]:
    from hashlib import sha256

    folder.mkdir(parents=True, exist_ok=True)
    texts = optimized.obligations()
    return [(folder / f"{sha256(it.encode()).hexdigest()[:16]}.smt2", it) for it in texts]


def _run_on_several(args: Namespace, names: list[str]) -> Exit:
    if args.output is None or "-" in names:
        raise XoptError("several inputs must be files, and need a folder: -o DIR")
    if args.certificate or args.dump_smt:
        raise XoptError("--certificate and --dump-smt take one input")
    running.refuse(args, [key for key in OPT_RECORDS if vars(args)[key]], "takes one input")
    paths = [Path(name).resolve() for name in names]
    common = os.path.commonpath([path.parent for path in paths])
    targets = [args.output / path.relative_to(common).with_suffix(".opt.ir") for path in paths]
    for target in (it for it in targets if it.resolve() in paths):
        raise XoptError("optimized IR would replace this input; choose another -o", str(target))
    alone = Namespace(**vars(args) | {"workers": None, "rules": optimizing.sources(args)})
    inputs = [(name, files.read_text(name)) for name in names]
    results = list(map_in_parallel(args.workers, partial(_optimize, alone), inputs))
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
    texts, reports, messages = zip(*results, strict=True)
    report = {"files": dict(zip(names, reports, strict=True))}
    write(*zip(targets, texts, strict=True), (args.json, as_json(report)))
    for name, message in zip(names, messages, strict=True):
        say(f"{name}: {message}")
    return Exit.OK


def _optimize(args: Namespace, input_: tuple[str, str]) -> tuple[str, dict[str, Any], str]:
    name, text = input_
    optimized = xopt.optimize(xopt.parse(text, name), args.top, **optimizing.options(args))
    report = optimized.to_json() if args.json else {}
    return str(optimized.package), report, optimizing.describe(args, optimized)
