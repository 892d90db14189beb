"""Writes and replays the certificate of every design in the corpus.

Run: python benchmarks/certificates.py [GROUP...]
"""

import sys
import time
from pathlib import Path

import xopt

CORPUS = Path(__file__).parent.parent / "corpus"
GROUPS = ("designs", "lifting", "missed", "traps", "ops", "procs")


def main() -> int:
    failed = 0
    for group in sys.argv[1:] or GROUPS:
        paths = sorted(CORPUS.glob(f"{group}/*/input.ir"))
        optimizing = replaying = 0.0
        steps = size = certified = 0
        for path in paths:
            start = time.process_time()
            result = xopt.optimize(xopt.load(path), certificate=True)
            middle, text = time.process_time(), result.certificate or ""
            verdict = xopt.certify(xopt.load(path), xopt.parse(str(result.package)), text)
            optimizing += middle - start
            replaying += time.process_time() - middle
            steps, size, certified = (
                steps + verdict.steps,
                size + len(text),
                certified + bool(verdict),
            )
            if not verdict:
                print(f"{path}: {verdict.detail}")
        failed += len(paths) - certified
        print(
            f"{group}: {certified} of {len(paths)} replay; {steps} steps in {size / 1e6:.1f} MB; "
            f"{optimizing:.0f} CPU seconds to optimize, {replaying:.0f} to replay",
            flush=True,
        )
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
