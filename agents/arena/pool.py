"""Bulk play: blocks of seeds, run here, on worker processes or on any Executor.

A task holds everything that it needs, decks and weights included, and results come back in the
order of the tasks. So where the work runs never changes the answer.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from cubist_env import CubistError

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 1024
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 61)  # Windows allows a pool no more


def run_blocks(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    workers: int | None = 1,
    executor: Executor | None = None,
    warm: Callable[[], object] | None = None,
) -> Generator[Result, None, None]:
    """Yield `work(task)` for each task, in order. Closing the generator cancels the rest.

    With an `executor` the work goes there, and `workers` only says how many it has. Otherwise
    one worker means this process, more mean a pool for the length of the call, and None means
    one a core. `warm` runs here before that pool starts, so that kernels are compiled only once.
    """
    workers = cores() if workers is None else workers
    if not 1 <= workers <= MAX_WORKERS:
        raise CubistError(f"workers must be 1 to {MAX_WORKERS}, not {workers}")
    if executor is not None:
        workers = getattr(executor, "workers", workers)  # a cluster knows its own size
        yield from _in_order(executor, work, tasks, ahead=max(4 * workers, 64))
        return
    tasks = iter(tasks)
    first = list(islice(tasks, workers))
    if len(first) < 2:
        yield from map(work, chain(first, tasks))
        return
    if warm is not None:
        warm()
    with process_pool(len(first)) as pool:
        yield from _in_order(pool, work, chain(first, tasks), ahead=8 * workers)


def _in_order(
    executor: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(executor.submit(work, task))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Spawned workers of one thread each. They end with the `with` block or with this process."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = _Pool(workers, context, _start_worker, (lifeline,))
    try:
        # A worker reads these as it imports numpy, before any initializer could set them.
        with _environment(ONE_THREAD), _interrupts_held():
            started = [pool.submit(int) for _ in range(workers)]
        for future in started:
            future.result()
        yield pool
    except BrokenProcessPool as error:
        raise CubistError(
            "a worker process died: it was killed, ran out of memory, or was started by a script"
            ' that lacks `if __name__ == "__main__":`'
        ) from error
    finally:
        held.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this, so Ctrl-C while they are starting prints no tracebacks."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# A worker holds this between tasks. One that left halfway through sending a result would leave
# the parent waiting for the other half.
_sending = threading.Lock()


class _Pool(ProcessPoolExecutor):
    def submit(self, work: Callable[..., Result], /, *args: Any, **options: Any) -> Future[Result]:
        return super().submit(_run_task, partial(work, *args, **options))


def _run_task(task: Callable[[], Result]) -> Result:
    _sending.release()
    try:
        return task()
    finally:
        _sending.acquire()


def _start_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    _sending.acquire()

    def leave_with_parent() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        _sending.acquire(timeout=2)
        os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
