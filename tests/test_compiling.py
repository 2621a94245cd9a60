"""The kernel cache, tried on a tiny package so that nothing slow is compiled."""

import os
import subprocess
import sys

import pytest

HELPER = """
from cubist_env.rules.jit import kernel

@kernel
def bonus():
    return {}
"""
ENTRY = """
from cubist_env.rules.jit import entry
from .helper import bonus

@entry
def answer(number):
    return number + bonus()
"""
PROGRAM = (
    "from toy.main import answer; import numba; print(answer(1), repr(numba.config.CACHE_DIR))"
)


@pytest.fixture
def start(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "main.py").write_text(ENTRY)
    (tmp_path / "toy" / "helper.py").write_text(HELPER.format(1))

    def start(cache=tmp_path / "cache", program=PROGRAM):
        places = dict.fromkeys(("CUBIST_CACHE_DIR", "XDG_CACHE_HOME"), str(cache))
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-B", "-c", program]
        return subprocess.Popen(command, cwd=tmp_path, env=os.environ | places, text=True, **pipes)

    return start


def finish(process):
    output, messages = process.communicate()
    return output.strip(), messages.count("compiling")


def test_it_compiles_once_and_again_when_a_callee_in_another_file_changes(start, tmp_path):
    assert finish(start()) == ("2 ''", 1)
    assert finish(start()) == ("2 ''", 0)
    (tmp_path / "toy" / "helper.py").write_text(HELPER.format(5))
    assert finish(start()) == ("6 ''", 1)
    for path in (tmp_path / "cache").rglob("*.nbc"):
        path.write_bytes(b"damaged")
    assert finish(start())[0] == "6 ''"


def test_processes_that_start_together_compile_once_between_them(start):
    program = PROGRAM + "; print(sum(answer.stats.cache_misses.values()))"
    outputs = [finish(process) for process in [start(program=program) for _ in range(2)]]
    assert sorted(output for output, _ in outputs) == ["2 ''\n0", "2 ''\n1"]


def test_it_runs_with_nowhere_to_keep_a_cache(start, tmp_path):
    assert finish(start(tmp_path / "toy" / "main.py" / "not-a-folder")) == ("2 ''", 1)
