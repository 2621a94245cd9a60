import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil
import pytest

from cubist_agents.arena.blocks import game_seeds, split
from cubist_agents.arena.pool import process_pool, run_blocks
from cubist_env.errors import CubistError


def test_blocks_cover_every_seed_once_and_longer_runs_keep_the_cuts():
    short, long = list(split(100)), list(split(5000))
    assert [number for block in long for number in block] == list(range(5000))
    assert short[:-1] == long[: len(short) - 1]
    assert max(map(len, long)) == 128


def test_runs_with_neighbouring_seeds_share_no_game():
    assert len({*game_seeds(0, range(1000)), *game_seeds(1, range(1000))}) == 2000
    assert game_seeds(0, [7]) == game_seeds(0, range(10))[7:8]


def test_results_come_in_the_order_of_the_tasks():
    def slow_first(task):
        time.sleep(0.05 if task == 0 else 0)
        return task

    with ThreadPoolExecutor(3) as threads:
        assert list(run_blocks(slow_first, range(200), executor=threads)) == list(range(200))


def test_an_endless_run_can_be_stopped():
    with ThreadPoolExecutor(2) as threads:
        results = run_blocks(abs, count(), executor=threads)
        assert next(results) == 0
        results.close()


def test_workers_are_held_to_one_thread_after_the_parent_has_warmed_up(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    warmed = []
    tasks = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
    assert list(run_blocks(os.getenv, tasks, workers=2, warm=lambda: warmed.append(1))) == ["1"] * 2
    assert warmed == [1]
    assert os.environ["OMP_NUM_THREADS"] == "7"


def test_leaving_the_pool_ends_a_busy_worker():
    with process_pool(1) as pool:
        worker = pool.submit(os.getpid).result()
        busy = pool.submit(time.sleep, 3600)
        while not busy.running():
            time.sleep(0.01)
    assert not psutil.pid_exists(worker)


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(CubistError, match="a worker process died"), process_pool(1) as pool:
        pool.submit(os._exit, 1).result()


def test_no_workers_is_refused():
    with pytest.raises(CubistError, match="workers must be"):
        list(run_blocks(abs, [1], workers=0))
