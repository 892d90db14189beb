"""CPU time and peak memory of `xopt opt`, start-up included, beside XLS's recorded time."""

import compileall
import json
import os
import subprocess
import sys
from pathlib import Path

import xopt

CORPUS = Path(__file__).parent.parent / "corpus"


def measure(*words: str | Path) -> tuple[float, float]:
    """Return the CPU seconds and the peak MiB of one run."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([sys.executable, "-m", "xopt", *words], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"xopt failed on {words}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(name: str, cases: list[Path]) -> None:
    peer = sum(json.loads((it / "meta.json").read_text())["xls_cpu_seconds"] for it in cases)
    cells = [name, f"{peer:.2f} s"]
    for flags in (["--no-prove"], []):
        times, peaks = zip(*(measure("opt", it / "input.ir", *flags) for it in cases), strict=True)
        cells.append(f"{sum(times):.1f} s ({sum(times) / peer:.1f}x)")
    print(f"| {' | '.join(cells)} | {max(peaks):.0f} MiB |", flush=True)


if __name__ == "__main__":
    compileall.compile_dir(Path(xopt.__file__).parent, quiet=1)  # as an installation does
    print("| Input | XLS | `--no-prove` | With proofs | Peak memory |\n|---|---|---|---|---|")
    designs = sorted(CORPUS.glob("designs/*"))
    report(f"all {len(designs)} designs", designs)
    for case in sorted(CORPUS.glob("scale/*")):
        report(f"`{case.name}`", [case])
    print(f"\n`xopt --help`: {measure('--help')[0]:.2f} s")
