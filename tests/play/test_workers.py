import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing import active_children, get_context

import numpy as np
import psutil
import pytest

from cubist_agents.arena import evaluate
from cubist_agents.play.runner import game_seeds
from cubist_agents.play.workers import ProcessPool, cut_into_blocks, run_blocks
from cubist_env.checks import CubistError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def script(code):
    """Python in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [sys.executable, "-c", f"from cubist_agents.play.workers import *\n{code}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def last_words(process):
    """Its stderr, which ends only when the workers have closed it too."""
    try:
        return process.communicate(timeout=60)[1]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise


def test_blocks_cover_every_seed_once_and_longer_runs_keep_the_cuts():
    short, long = list(cut_into_blocks(100)), list(cut_into_blocks(5000))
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
    with ProcessPool(1) as pool:
        worker = pool.submit(os.getpid).result()
        busy = pool.submit(time.sleep, 3600)
        while not busy.running():
            time.sleep(0.01)
    assert not psutil.pid_exists(worker)


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(CubistError, match="a worker process died"), ProcessPool(1) as pool:
        pool.submit(os._exit, 1).result()


@posix
def test_a_worker_killed_halfway_through_a_result_does_not_hang_the_run():
    run = script("""
def die_while_sending(task):
    if task == 0:
        def send_half(self, data):
            os.write(self.fileno(), (1000).to_bytes(4, "big") + bytes(500))
            os.kill(os.getpid(), signal.SIGKILL)
        Connection._send_bytes = send_half
list(run_blocks(die_while_sending, range(20), workers=2))
""")
    assert "CubistError: a worker process died" in last_words(run).splitlines()[-1]


def test_a_task_that_a_worker_cannot_load_names_the_cause():
    class Unloadable:
        def __reduce__(self):
            return __import__, ("not_installed",)

    with pytest.raises(CubistError, match="load its task: .*No module named 'not_installed'"):
        list(run_blocks(repr, [Unloadable(), 1], workers=2))


def test_a_lambda_can_be_sent_and_numpy_can_count_the_workers():
    assert list(run_blocks(lambda n: -n, range(40), workers=np.int64(2))) == list(range(0, -40, -1))


def test_an_error_in_a_worker_comes_with_its_traceback_and_the_worker_goes_on():
    with ProcessPool(1) as pool:
        worker, error = pool.submit(os.getpid).result(), pool.submit(lambda: 1 / 0).exception()
        assert isinstance(error, ZeroDivisionError) and "in <lambda>" in str(error.__cause__)
        assert pool.submit(os.getpid).result() == worker


@pytest.mark.parametrize("extra", [int, threading.Lock])
def test_an_error_that_cannot_be_copied_is_still_told(extra):
    class Awkward(Exception):
        def __init__(self, text, held):
            super().__init__(text)
            self.held = held

    def fail():
        raise Awkward("no weights", extra())

    with pytest.raises(RuntimeError, match="Awkward: no weights"), ProcessPool(1) as pool:
        pool.submit(fail).result()


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    (path := tmp_path / "script.py").write_text(
        "from cubist_agents.play.workers import run_blocks\n"
        "def twice(n): return 2 * n\n"
        "print(list(run_blocks(twice, range(3), workers=2)))\n"
        "next(left_open := run_blocks(twice, range(99), workers=2))\n"
    )
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("[0, 2, 4]\n", "")


@pytest.mark.parametrize("method", ["spawn", pytest.param("fork", marks=posix)])
def test_a_task_may_start_processes_of_its_own_which_end_with_the_worker(method):
    def start_child():
        (child := get_context(method).Process(target=time.sleep, args=(3600,))).start()
        return child.pid

    with ProcessPool(1) as pool:
        child = psutil.Process(pool.submit(start_child).result())
    with suppress(psutil.NoSuchProcess):
        wait_until = time.monotonic() + 30
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < wait_until
            time.sleep(0.01)


def test_stuck_workers_share_one_wait_before_they_are_killed(monkeypatch):
    waits = []
    with ProcessPool(2) as pool:
        for worker in pool._workers:

            def stuck(timeout=None, join=worker.join):
                return join() if timeout is None else (waits.append(timeout), time.sleep(timeout))

            monkeypatch.setattr(worker, "join", stuck)
        monkeypatch.setattr("cubist_agents.play.workers.STOP_TIME", 0.2)
    assert len(waits) == 2 and sum(waits) <= 0.2


def test_a_pool_that_is_interrupted_as_it_starts_leaves_no_worker(monkeypatch):
    @contextmanager
    def interrupted():
        yield
        raise KeyboardInterrupt

    monkeypatch.setattr("cubist_agents.play.workers._interrupts_held", interrupted)
    before = set(active_children())
    with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps it
        ProcessPool(2)
    assert kept.traceback and set(active_children()) <= before


BUSY = """
import time
with ProcessPool(2) as pool:
    busy = pool.submit(time.sleep, 3600)
    print("ready", flush=True)
    busy.result()
"""


@posix
def test_workers_end_with_a_killed_parent():
    run = script(BUSY)
    assert run.stdout.readline() == "ready\n"
    run.kill()
    assert "Traceback" not in last_words(run)


@posix
def test_ctrl_c_is_seen_by_the_parent_alone():
    run = script(f"signal.signal(signal.SIGINT, signal.default_int_handler){BUSY}")
    assert run.stdout.readline() == "ready\n"
    os.killpg(run.pid, signal.SIGINT)
    said = last_words(run)
    assert said.count("Traceback") == 1
    assert said.endswith("KeyboardInterrupt\n")


@posix
def test_ctrl_c_cannot_reach_the_first_worker_while_it_starts():
    run = script("""
with ProcessPool(1) as pool:
    assert signal.SIGINT in pool.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result()
""")
    assert last_words(run) == ""


@pytest.mark.parametrize("workers", [0, 1025, 1.5, "2", True])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(CubistError, match="workers must be a whole number from 1 to 1,024"):
        evaluate(["greedy", "random"], workers=workers)
