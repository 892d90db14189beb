"""Cycles a CPU second in each simulator, on one pipeline, set-up and compilation included."""

import os
from itertools import cycle, islice
from pathlib import Path

import xopt

DESIGN = Path(__file__).parent.parent / "corpus" / "designs" / "sha256_rounds" / "input.ir"
CYCLES = {"amaranth": 1_000, "icarus": 5_000, "verilator": 500_000}


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> None:
    function = xopt.optimize(xopt.load(DESIGN)).package.function()
    calls = xopt.random_calls(function, 1000)
    expected = xopt.evaluate(function, calls)
    options = xopt.CodegenOptions(pipeline_stages=4)
    rates = {}
    for simulator, cycles in CYCLES.items():
        start = cpu_seconds()
        run = xopt.simulate(
            function, islice(cycle(calls), cycles), simulator=simulator, options=options
        )
        rates[simulator] = cycles / (cpu_seconds() - start)
        assert run.outcomes[-1000:] == expected
        speedup = rates[simulator] / rates["amaranth"]
        print(f"{simulator:10} {cycles:7} cycles {rates[simulator]:8.0f} a second {speedup:6.0f}x")


if __name__ == "__main__":
    main()
