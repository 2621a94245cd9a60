"""Running a kernel over a batch on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise


@cache
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a pool that a fork inherits has no threads and would hang."""
    return ThreadPoolExecutor(helpers, "cubist")


def share_rows(work: Callable[[int, int], None], rows: int, threads: int, least: int = 128) -> None:
    """Call `work(first, stop)` on runs that cover the rows, each on whichever thread is free.

    For fewer than `least` rows, waking a thread costs more than it saves. Helpers start late, so
    the runs are not dealt out beforehand. They get shorter, and the last is kept for this thread,
    so that it need not sleep and be woken in its turn.
    """
    helpers = min(threads, rows // least) - 1
    if helpers < 1:
        return work(0, rows)
    edges, last = [0], rows - least // 2
    while edges[-1] < last:
        edges.append(min(edges[-1] + max((last - edges[-1]) // (helpers + 2), least // 4, 1), last))
    runs = iter(list(pairwise(edges)))

    def take_runs() -> None:
        for run in runs:
            work(*run)

    others = [_pool(threads - 1, os.getpid()).submit(take_runs) for _ in range(helpers)]
    try:
        take_runs()
        work(last, rows)
    finally:
        errors = [other.exception() for other in others if not other.cancel()]
    for error in filter(None, errors):
        raise error
