"""`xopt equiv` beside one plain Z3 query, on each design and XLS's optimized form of it.

Run: python benchmarks/equivalence.py [DESIGN...]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import z3

import xopt
from xopt import builder as b
from xopt.ir.inline import inline
from xopt.proof.obligation import cut

DESIGNS = Path(__file__).parent.parent / "corpus" / "designs"
SECONDS = 60


def with_xopt(first: xopt.Function, second: xopt.Function) -> bool:
    return bool(xopt.check_equivalence(first, second, timeout=SECONDS))


def with_one_query(first: xopt.Function, second: xopt.Function) -> bool:
    """It has the easier job: it compares results, and not asserts, traces or covers."""
    both = b.tuple_(*[b.invoke(it, *first.params) for it in (first, second)])
    left, right = inline(xopt.Function("both", first.params, both)).result.operands
    solver = z3.SolverFor("QF_BV", ctx=z3.Context())
    solver.set(timeout=1000 * SECONDS)
    solver.from_string(cut((left, right), [], bool)[0].smtlib())
    return bool(solver.check() == z3.unsat)


def measure(check: Callable[[xopt.Function, xopt.Function], bool], case: Path) -> float | None:
    pair = [xopt.load(case / name).function() for name in ("input.ir", "xls_opt.ir")]
    start = time.process_time()
    return time.process_time() - start if check(*pair) else None


def main() -> None:
    rows = []
    print(f"{'CPU seconds':<20}{'xopt':>8}{'Z3':>8}")
    for case in [DESIGNS / name for name in sys.argv[1:]] or sorted(DESIGNS.iterdir()):
        rows.append(row := [measure(it, case) for it in (with_xopt, with_one_query)])
        cells = ("-" if it is None else f"{it:.1f}" for it in row)
        print(f"{case.name:<20}" + "".join(f"{it:>8}" for it in cells), flush=True)
    proved = (sum(it is not None for it in column) for column in zip(*rows, strict=True))
    print(f"{f'proved, of {len(rows)}':<20}" + "".join(f"{it:>8}" for it in proved))


if __name__ == "__main__":
    main()
