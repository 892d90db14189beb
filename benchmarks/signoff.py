"""The CPU time that proving the Verilog adds to `build`.

Run: python benchmarks/signoff.py [combinational|pipelined|procs|gates]...
"""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import xopt
from xopt import builder as b

CORPUS = Path(__file__).parent.parent / "corpus"
VALID = {"input_valid_signal": "in_valid", "output_valid_signal": "out_valid"}
GROUPS = {
    "combinational": ("designs", xopt.CodegenOptions()),
    "pipelined": ("designs", xopt.CodegenOptions(pipeline_stages=4, reset="rst", **VALID)),
    "procs": ("procs", xopt.CodegenOptions(reset="rst")),
}


def timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    """slang and the simulator run in child processes, which count too."""
    start = sum(os.times()[:4])
    return work(*arguments), sum(os.times()[:4]) - start


def build(case: Path, options: xopt.CodegenOptions) -> tuple[xopt.Signoff, float, float]:
    """Return the verdict, the time of a `build` that lacks only this proof, and the proof's."""
    package = xopt.load(case / "input.ir")
    with mock.patch("xopt.flow.prove_verilog"):
        built, rest = timed(lambda: xopt.build(package, options=options))
    proof, proving = timed(xopt.prove_verilog, built.hardware)
    return proof, rest, proving


def corpus(group: str) -> bool:
    folder, options = GROUPS[group]
    print(f"{group + ', CPU seconds':<28}{'the rest':>9}{'proof':>8}")
    rows = []
    for case in sorted(it.parent for it in (CORPUS / folder).glob("*/input.ir")):
        rows.append(row := build(case, options))
        print(f"{case.name:<28}{row[1]:9.2f}{row[2]:8.2f}  {row[0].status}", flush=True)
    proofs, rest, proving = zip(*rows, strict=True)
    ratio, worst = 1 + sum(proving) / sum(rest), max(1 + it[2] / it[1] for it in rows)
    print(f"{'all':<28}{sum(rest):9.2f}{sum(proving):8.2f}", end="  ")
    print(f"{sum(map(bool, proofs))} of {len(rows)} proved; {ratio:.2f}x, at worst {worst:.2f}x\n")
    return all(proofs)


def random_gates(count: int) -> xopt.Function:
    """Each gate reads the one 128 before it, so all of them reach the result."""
    random, x = Random(0), b.param("x", 128)
    wires = [x[i] for i in range(128)]
    for _ in range(count):
        gate = random.choice((b.and_, b.or_, b.xor, b.nand))
        wires.append(gate(wires[-128], wires[-random.randint(1, 127)]))
    return xopt.Function("gates", [x], b.concat(*wires[-128:]))


def gates() -> bool:
    print(f"{'one-bit gates, CPU seconds':<28}{'codegen':>9}{'proof':>8}")
    proofs = []
    for count in (5_000, 10_000, 20_000):
        hardware = xopt.Hardware(random_gates(count))
        _, writing = timed(getattr, hardware, "verilog")
        proof, proving = timed(xopt.prove_verilog, hardware)
        print(f"{count:<28}{writing:9.2f}{proving:8.2f}  {proof.status}", flush=True)
        proofs.append(proof)
    return all(proofs)


def main() -> None:
    gc.set_threshold(200_000, 50, 50)  # as the command line does
    names = sys.argv[1:] or [*GROUPS, "gates"]
    results = [gates() if name == "gates" else corpus(name) for name in names]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
