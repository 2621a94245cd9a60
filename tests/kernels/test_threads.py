import threading

import numpy as np
import pytest

from cubist_env.kernels.threads import share_rows


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(("rows", "least"), [(0, 4), (3, 1), (7, 4), (8, 4), (513, 32)])
def test_every_row_is_worked_on_once(rows, least, threads):
    runs = []
    share_rows(lambda *run: runs.append(np.arange(*run)), rows, threads, least)
    assert sorted(np.concatenate(runs)) == list(range(rows))


def test_the_caller_takes_the_rows_that_a_slow_helper_has_not_begun():
    caller, begun, ended, sizes = threading.current_thread(), *(threading.Event() for _ in "ab"), []

    def work(first, stop):
        if threading.current_thread() is not caller:
            begun.set()
            assert ended.wait(30)
            return
        assert begun.wait(30)
        sizes.append(stop - first)
        if stop == 512:
            ended.set()

    share_rows(work, 512, 2, least=32)
    assert 512 * 2 / 3 < sum(sizes) < 512


def test_a_helpers_error_reaches_the_caller():
    caller, failed = threading.current_thread(), threading.Event()

    def work(first, stop):
        if threading.current_thread() is not caller:
            failed.set()
            raise MemoryError("no room")
        assert failed.wait(30)

    with pytest.raises(MemoryError, match="no room"):
        share_rows(work, 512, 2)
