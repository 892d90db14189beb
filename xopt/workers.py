"""Other processes, on this machine or on a Dask cluster, behind the standard `Executor`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from xopt import interrupts
from xopt.errors import XoptError

if TYPE_CHECKING:
    from concurrent.futures import Executor

Task = TypeVar("Task")
Result = TypeVar("Result")
_CONNECT_SECONDS = 10


@contextmanager
def worker_pool(jobs: int = 1, *, scheduler: str | None = None) -> Iterator[Executor | None]:
    """Yield what `workers=` takes: `jobs` processes, or the Dask cluster at `scheduler`.

    0 jobs is one for each core; one job is None, which does the work in this process.
    No worker outlives the block, or this process.
    """
    if scheduler is None and jobs == 1:
        yield None
    else:
        with _processes(jobs) if scheduler is None else _cluster(scheduler) as workers:
            yield workers


def map_in_parallel(
    workers: Executor | None, work: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """Yield the result of each task, in order."""
    return map(work, tasks) if workers is None else workers.map(work, tasks)


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("spawn")
    far_end, lifeline = context.Pipe(duplex=False)
    jobs = jobs or os.cpu_count() or 1
    workers = ProcessPoolExecutor(jobs, context, _watch, (far_end,))
    try:
        # They load Z3 while the input is read. A pool also overlooks the death of its newest worker
        # until some task ends, and these do.
        with interrupts.held_back():  # a worker that is still starting would print a traceback
            for _ in range(jobs):
                workers.submit(_load, "z3")
        yield workers
    except BrokenProcessPool:
        raise XoptError("a worker was killed, perhaps for lack of memory; try fewer jobs") from None
    finally:
        lifeline.close()
        workers.shutdown()
        far_end.close()


def _load(module: str) -> None:
    __import__(module)


def _watch(lifeline: Any) -> None:
    """End this worker, even in the middle of a proof, as soon as the lifeline is cut."""
    import gc
    import signal
    from threading import Thread

    def wait() -> None:
        lifeline.poll(None)
        os._exit(0)

    gc.set_threshold(200_000, 50, 50)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from concurrent.futures import CancelledError

    try:
        import distributed
    except ImportError:
        raise XoptError("a scheduler needs Dask: pip install 'xopt-hw[cluster]'") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise XoptError(f"cannot reach a Dask scheduler: {error}", address) from None
    try:
        yield client.get_executor(pure=False)
    except (dask.KilledWorker, CancelledError):
        raise XoptError("the cluster lost a task: its workers or scheduler died", address) from None
    finally:
        client.close()
