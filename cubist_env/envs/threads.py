"""Running a kernel over a batch on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

# Below this many rows a thread, waking it costs more than it saves.
_LEAST_ROWS = 128


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a pool that a fork inherits has no threads and would hang."""
    return ThreadPoolExecutor(helpers, "cubist")


def share_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(first, stop)` on runs that cover the rows, the first run on this thread."""
    runs = max(min(threads, rows // _LEAST_ROWS), 1)
    if runs == 1:
        return work(0, rows)
    edges = [rows * run // runs for run in range(runs + 1)]
    pool = _pool(threads - 1, os.getpid())
    others = [pool.submit(work, *edges[run : run + 2]) for run in range(1, runs)]
    try:
        work(*edges[:2])
    finally:
        wait(others)
    for other in others:
        other.result()
