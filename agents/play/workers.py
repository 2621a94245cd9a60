"""Bulk play: blocks of seeds, run here, on worker processes or on any Executor.

A task holds everything that it needs, decks and weights included, and results come back in the
order of the tasks. So where the work runs never changes the answer.
"""

from __future__ import annotations

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from itertools import chain, islice
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe, wait
from typing import TypeVar

from cubist_env import CubistError
from cubist_env.checks import whole_number

from ..bots.process import GRACE
from ..bots.running import stop_all_bots
from .options import MAX_WORKERS

Task = TypeVar("Task")
Result = TypeVar("Result")

STOP_TIME = 3 * GRACE
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# loky replaces a worker that grows by 300 MB, as one does when an agent imports torch.
NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


def cores() -> int:
    """The cores that this process may use."""
    import loky

    return loky.cpu_count()


def cut_into_blocks(count: int, smallest: int = 8, largest: int = 128) -> Iterator[range]:
    """Cut `range(count)` into blocks that grow from `smallest` to `largest`.

    Short runs still spread over the workers, and long ones pay little for each block. The cuts
    do not depend on `count`, so a longer run begins with the blocks of a shorter one.
    """
    start = 0
    while start < count:
        stop = start + min(max(start // 3, smallest), largest)
        yield range(start, min(stop, count))
        start = stop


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
    workers = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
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
    """New workers of one thread each. They end with the `with` block or with this process.

    A worker is never replaced, so what it keeps between tasks lasts for the whole block.
    """
    import loky

    watched, held = Pipe(duplex=False)  # the workers leave when `held` closes
    stopped, stopping = Pipe(duplex=False)  # each closes `stopping` when its bots have ended
    closing = threading.Lock()

    def end_workers() -> None:
        with closing:
            stopping.close()
            held.close()

    def end_all_when_one_ends() -> None:
        wait([process.sentinel for process in processes])
        end_workers()

    pool = loky.ProcessPoolExecutor(
        whole_number("workers", workers, 1, MAX_WORKERS),
        context=loky.backend.get_context("loky"),
        initializer=_start_worker,
        initargs=(watched, stopped, stopping),
        env=ONE_THREAD | NEVER_REPLACED,
    )
    try:
        with _interrupts_held():
            started = pool.submit(int)  # the first task starts every worker
            # If a worker dies halfway through a result, loky waits for the rest until every
            # writing end of that pipe is closed: ours, and the other workers'.
            pool._result_queue._writer.close()
            pool._call_queue._reader.close()  # or it waits to send a dead worker its task
            processes = list(pool._processes.values())
            threading.Thread(target=end_all_when_one_ends, daemon=True).start()
        started.result()
        yield pool
    except BrokenExecutor as error:
        if "task has failed to un-serialize" in str(error):
            cause = str(error.__cause__).strip('"\n').splitlines()[-1]
            raise CubistError(f"a worker process could not load its task: {cause}") from error
        raise CubistError(
            "a worker process died: it was killed, crashed or ran out of memory"
        ) from error
    finally:
        end_workers()
        _wait_for_close(stopped, STOP_TIME)
        pool.shutdown()
        watched.close()
        stopped.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this, so Ctrl-C while they are starting prints no tracebacks."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it lets interrupts through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _wait_for_close(pipe: Connection, seconds: float | None) -> None:
    with suppress(OSError):
        pipe.poll(seconds)


def _start_worker(watched: Connection, stopped: Connection, stopping: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    def leave_with_parent() -> None:
        _wait_for_close(watched, None)
        try:
            stop_all_bots()
            stopping.close()
            # Once one worker has left, loky kills the rest and their bots.
            _wait_for_close(stopped, STOP_TIME)
        finally:
            os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
