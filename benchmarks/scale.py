"""CPU time and peak memory of whole commands on large designs, child processes included.

Usage: python benchmarks/scale.py [NAME ...]
"""

import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

import shapes
from speed import CORPUS, measure

import xopt

GENERATED = {
    "flat20000": shapes.flat(20_000),
    "ram4096x32": shapes.ram(4096, 32),
    "delay320": shapes.delay(320),
    "systolic4x4": shapes.systolic(4),
}
COMMANDS = [
    ("build dead_arms.ir -o out", 5),
    ("build shared_tables.ir -o out", 15),
    ("build flat20000.ir -o out", 60),
    ("build ram4096x32.ir -o out --reset rst", 10),
    ("opt delay320.ir -o delay320.opt.ir", None),
    ("equiv delay320.ir delay320.ir", 3),
    ("equiv delay320.ir delay320.opt.ir", 15),
    ("build systolic4x4.ir -o out --reset rst", 30),
]
"""Each with the CPU seconds that it should stay under."""

if __name__ == "__main__":
    compileall.compile_dir(Path(xopt.__file__).parent, quiet=1)  # as an installation does
    print("| Command | CPU | Goal | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CORPUS / "faults" / "scale", folder, dirs_exist_ok=True)
        os.chdir(folder)
        for name, text in GENERATED.items():
            Path(f"{name}.ir").write_text(text)
        for command, goal in COMMANDS:
            if any(it in command for it in sys.argv[1:] or [""]):
                seconds, peak = measure(*command.split())
                cells = f"`{command}`", f"{seconds:.1f} s", f"{goal} s" if goal else ""
                print(f"| {' | '.join(cells)} | {peak:.0f} MiB |", flush=True)
