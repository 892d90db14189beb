"""`xopt equiv` on the Verilog that XLS wrote for each design, against the IR that it came from.

Run: python benchmarks/verilog_equivalence.py [CASE_FOLDER...]
"""

import os
import sys
from pathlib import Path

import xopt

DESIGNS = Path(__file__).parent.parent / "corpus" / "designs"


def cpu_seconds() -> float:
    """slang runs in a child process, which counts too."""
    return sum(os.times()[:4])


def main() -> None:
    cases = [*map(Path, sys.argv[1:])] or sorted(DESIGNS.iterdir())
    proved = 0
    print(f"{'CPU seconds':<24}{'read':>8}{'compare':>8}")
    for case in cases:
        start = cpu_seconds()
        pair = xopt.load(case / "xls_opt.ir"), xopt.read_verilog(case / "xls.v")
        read = cpu_seconds()
        result = xopt.check_verilog_equivalence(*pair)
        proved += bool(result)
        times = f"{read - start:8.1f}{cpu_seconds() - read:8.1f}"
        print(f"{case.name:<24}{times}  {result.status}", flush=True)
    print(f"proved {proved} of {len(cases)}")


if __name__ == "__main__":
    main()
