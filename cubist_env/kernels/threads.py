"""Running a kernel over a batch on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a pool that a fork inherits has no threads and would hang."""
    return ThreadPoolExecutor(helpers, "cubist")


def share_rows(work: Callable[[int, int], None], rows: int, threads: int, least: int = 128) -> None:
    """Call `work(first, stop)` on runs that cover the rows, the first run on this thread.

    For fewer than `least` rows, waking a thread costs more than it saves.
    """
    runs = max(min(threads, rows // least), 1)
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
