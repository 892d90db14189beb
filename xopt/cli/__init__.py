"""The `xopt` command: thin layers over the public API."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from xopt import interrupts, limits, progress
from xopt.cli.output import Exit, protect_inputs
from xopt.cli.parser import parse_arguments
from xopt.errors import XoptError
from xopt.workers import worker_pool


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(200_000, 50, 50)  # graphs are large, long-lived and acyclic
    atexit.register(gc.freeze)  # nor need they be searched for cycles on the way out
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start threads that only spin
    try:
        with interrupts.watched():
            return _run(sys.argv[1:] if argv is None else argv)
    except XoptError as error:
        print(f"{error.where or 'xopt'}: error: {error.cause}", file=sys.stderr)
        return Exit.BAD_INPUT
    except MemoryError:
        print("xopt: error: out of memory", file=sys.stderr)
        return Exit.BAD_INPUT
    except KeyboardInterrupt:
        return interrupts.EXIT_CODE
    except OSError as error:
        # Python flushes standard output again on the way out, and would fail the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            with suppress(OSError):  # standard error may be the same pipe
                os.write(2, b"xopt: the reader closed the pipe before the output was complete\n")
            return 141
        print(f"{error.filename or 'xopt'}: error: {error.strerror}", file=sys.stderr)
        return Exit.BAD_INPUT


def _run(argv: Sequence[str]) -> int:
    args = parse_arguments(argv)
    given = {name: vars(args)[f"max_{name}"] for name in limits.ADJUSTABLE}
    limits.set_limits(**{name: it for name, it in given.items() if it is not None})
    protect_inputs(args)
    jobs, scheduler = vars(args).get("jobs", 1), vars(args).get("scheduler")
    with progress.shown_on(sys.stderr), worker_pool(jobs, scheduler=scheduler) as args.workers:
        code: int = args.run(args)
    sys.stdout.flush()
    return code
