"""The `xopt` command: thin layers over the public API."""

import gc
import os
import sys
from collections.abc import Sequence

from xopt import progress
from xopt.cli.output import Exit
from xopt.cli.parser import parse_arguments
from xopt.errors import XoptError
from xopt.workers import worker_pool


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(200_000, 50, 50)  # graphs are large, long-lived and acyclic
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start threads that only spin
    args = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        jobs, scheduler = vars(args).get("jobs", 1), vars(args).get("scheduler")
        with progress.shown_on(sys.stderr), worker_pool(jobs, scheduler=scheduler) as args.workers:
            code: int = args.run(args)
        sys.stdout.flush()
    except XoptError as error:
        print(f"{error.where or 'xopt'}: error: {error.cause}", file=sys.stderr)
        return Exit.BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes standard output again on the way out, and would fail the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        print(f"{error.filename or 'xopt'}: error: {error.strerror}", file=sys.stderr)
        return Exit.BAD_INPUT
    return code
