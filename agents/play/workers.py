"""Bulk play: blocks of seeds, run here, on worker processes, on a cluster or on any Executor.

A task holds everything that it needs, decks and weights included, and results come back in the
order of the tasks. So where the work runs never changes the answer.
"""

import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from multiprocessing import active_children, current_process, resource_tracker
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from typing import Any, TypeVar

import cloudpickle

from cubist_env import CubistError

from ..bots.process import GRACE
from ..bots.protocol import stop_all_bots

Given = TypeVar("Given")
Answer = TypeVar("Answer")

READY = b"ready"  # for a task
STOP_TIME = 3 * GRACE
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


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
    work: Callable[[Given], Answer],
    tasks: Iterable[Given],
    *,
    workers: int | None = 1,
    executor: Executor | None = None,
    warm: Callable[[], object] | None = None,
) -> Generator[Answer, None, None]:
    """Yield `work(task)` for each task, in order. Closing the generator cancels the rest.

    With an `executor` the work goes there, and `workers` only says how many it has. Otherwise
    one worker means this process, more mean a pool for the length of the call, and None means
    one a core. `warm` runs here before that pool starts, so that kernels are compiled only once.
    """
    workers = cores() if workers is None else workers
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
    with ProcessPool(len(first)) as pool:
        yield from _in_order(pool, work, chain(first, tasks), ahead=8 * workers)


@contextmanager
def shared_pool(
    options: Mapping[str, Any], warm: Callable[[], object]
) -> Iterator[Executor | None]:
    """The executor that `WorkerOptions` mean, for several calls of `run_blocks`."""
    executor, workers = options.get("executor"), options.get("workers", 1) or cores()
    if executor is not None or workers == 1:
        yield executor
        return
    warm()
    with ProcessPool(workers) as pool:
        yield pool


def _in_order(
    executor: Executor, work: Callable[[Given], Answer], tasks: Iterable[Given], ahead: int
) -> Iterator[Answer]:
    running: deque[Future[Answer]] = deque()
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


class ProcessPool(ThreadPoolExecutor):
    """New workers of one thread each. They end with the `with` block or with this process.

    Each has a pipe of its own, since the usual pools, whose workers share a queue, hang if one dies
    halfway through a result. loky starts them, and does not run the user's script again in each.
    """

    def __init__(self, workers: int) -> None:
        from loky.backend import get_context

        super().__init__(2 * workers)  # a task is ready and pickled when a worker comes free
        self._idle: SimpleQueue[tuple[Any, Connection]] = SimpleQueue()
        self._workers = []
        watched, self._held = Pipe(duplex=False)  # the workers leave when ours closes
        process = partial(get_context("loky").Process, target=_serve, daemon=True, env=ONE_THREAD)
        try:
            with watched, _interrupts_held():
                for ours, theirs in (Pipe() for _ in range(workers)):
                    with theirs:
                        (worker := process(args=(theirs, watched))).start()
                    self._workers.append(worker)
                    self._idle.put((worker, ours))
        except BaseException:  # such as a Ctrl-C that was held until now
            self.__exit__()
            raise

    def submit(self, work: Callable[..., Answer], /, *args: Any, **options: Any) -> Future[Answer]:
        return super().submit(self._call, partial(work, *args, **options))

    def _call(self, work: Callable[[], Answer]) -> Answer:
        task = cloudpickle.dumps(work)
        worker, pipe = self._idle.get()
        try:
            # On Windows, the pipe of a worker that dies as it starts is never closed.
            if pipe not in wait([pipe, worker.sentinel]) or pipe.recv_bytes() != READY:
                raise EOFError
            pipe.send_bytes(task)
            answer = pipe.recv_bytes()
        except (EOFError, OSError):
            died = "a worker process died: it was killed, crashed or ran out of memory"
            raise CubistError(died) from None
        finally:
            self._idle.put((worker, pipe))
        result, trace = cloudpickle.loads(answer)
        if trace is not None:
            raise result from RuntimeError(f"in a worker process:\n{trace}")
        return result

    def __exit__(self, *_: object) -> None:
        self._held.close()
        deadline = time.monotonic() + STOP_TIME
        for worker in self._workers:
            worker.join(max(deadline - time.monotonic(), 0))
            worker.terminate()  # if it is stuck in code that lets no other thread run
            worker.join()
        self.shutdown(cancel_futures=True)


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


def _serve(pipe: Connection, watched: Connection) -> None:
    def leave_with_parent() -> None:
        with suppress(OSError):
            watched.poll(None)
        try:
            stop_all_bots()
            for child in active_children():
                child.terminate()
        finally:
            os._exit(0)

    current_process().daemon = False  # or a user's judge could start no processes of its own
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    (watcher := threading.Thread(target=leave_with_parent, daemon=True)).start()
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            pipe.send_bytes(READY)
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    watcher.join()


def _answer(task: bytes) -> bytes:
    """The task's result, or its error with the traceback."""
    try:
        try:
            work = cloudpickle.loads(task)
        except Exception as error:  # a user's object can raise anything
            cause = f"{type(error).__name__}: {error}"
            raise CubistError(f"a worker process could not load its task: {cause}") from error
        return cloudpickle.dumps((work(), None))
    except BaseException as error:
        trace = traceback.format_exc()
        with suppress(Exception):  # a user's error may not survive being copied
            cloudpickle.loads(answer := cloudpickle.dumps((error, trace)))
            return answer
        return cloudpickle.dumps((RuntimeError(f"{type(error).__name__}: {error}"), trace))
