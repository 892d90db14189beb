"""write optimized IR, or for StableHLO and TOSA, simplified MLIR"""

from argparse import ArgumentParser, Namespace

import xopt
from xopt.cli import flags, loading, optimizing
from xopt.cli.output import Exit, as_json, main_output, say, write


def define(parser: ArgumentParser) -> None:
    loading.define(parser)
    flags.output(parser, "--output-path")
    optimizing.define(parser)


def run(args: Namespace) -> Exit:
    if loading.is_mlir(args):
        simplified = xopt.simplify_mlir(**loading.mlir_arguments(args))
        write(main_output(args, simplified.text), (args.json, as_json(simplified.to_json())))
        say(simplified.summary())
        return Exit.OK
    optimized = xopt.optimize(xopt.load(args.file), args.top, **optimizing.options(args))
    write(main_output(args, str(optimized.package)), (args.json, as_json(optimized.to_json())))
    optimizing.report(args, optimized)
    return Exit.OK
