"""The kernel cache, tried on a tiny package so that nothing slow is compiled."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import cubist_env

HELPER = """
from typing import NamedTuple
import numpy as np
from cubist_env.kernels.jit import kernel, method

TABLE = np.array([{0}])

@kernel
def bonus():
    return {0}

class Part(NamedTuple):
    base: int

    @method
    def worth(self):
        return self.base + {0}
"""
ENTRY = """
from cubist_env.kernels.jit import entry
from .helper import bonus

@entry
def answer(number):
    return number + bonus()
"""
LARGE = """
from cubist_env.kernels import jit
from cubist_env.kernels.memory import scratch
from cubist_env.kernels.structs import Struct, field

jit._LARGE = 0

class One(Struct):
    count: int = field("i8")

class Other(Struct):
    unused: int = field("i1")

@jit.kernel
def steps(one, count):
    one.count = count
    return one.count

@jit.entry
def first():
    return steps(scratch(One), 1)

@jit.entry
def second():
    scratch(Other)
    return steps(scratch(One), 2)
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
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 8)  # where the machine code is
            file.write(bytes(512))
    assert finish(start())[0] == "6 ''"


def test_stale_code_never_runs_however_it_was_imported(start, tmp_path):
    ways = {
        "from . import helper": "helper.bonus()",
        "import toy.helper": "toy.helper.bonus()",
        "if True:\n    from .helper import (bonus as other)": "other()",
        "from .helper import *": "TABLE[0]",
        "from . import helper; COPIED = int(helper.TABLE[0])": "COPIED",
        "from .helper import Part": "Part(0).worth()",
    }
    for number, (imports, call) in enumerate(ways.items()):
        main = ENTRY.replace("from .helper import bonus", imports).replace("bonus()", call)
        (tmp_path / "toy" / f"way{number}.py").write_text(main)
    each = "print(*(__import__(f'toy.way{n}', fromlist=['_']).answer(1) for n in range(6)))"
    assert finish(start(program=each)) == ("2 2 2 2 2 2", 1)  # one line for them all
    (tmp_path / "toy" / "helper.py").write_text(HELPER.format(5))
    assert finish(start(program=each))[0] == "6 6 6 6 6 6"


def test_cached_code_is_not_loaded_after_a_callee_moves_to_another_module(start, tmp_path):
    assert finish(start()) == ("2 ''", 1)
    (tmp_path / "toy" / "helper.py").rename(tmp_path / "toy" / "moved.py")
    (tmp_path / "toy" / "main.py").write_text(ENTRY.replace(".helper", ".moved"))
    assert finish(start()) == ("2 ''", 1)


def test_a_large_helper_is_compiled_once_for_all_processes_and_again_if_it_is_lost(start, tmp_path):
    (tmp_path / "toy" / "large.py").write_text(LARGE)

    def run(*entries):
        calls = "".join(f"{name}(), " for name in entries)
        compiles = "sum(steps.stats.cache_misses.values())"
        return finish(start(program=f"from toy.large import *; print({calls}{compiles})"))[0]

    assert run("first") == "1 1"
    assert run("second", "first") == "2 1 0"  # numba numbers its types otherwise in this order
    (kept,) = (tmp_path / "cache").glob(f"*.steps-{'?' * 24}.nbc")
    kept.unlink()
    assert run("second") == "2 1"


def test_a_terminal_gets_a_line_that_is_wiped_and_anything_else_one_line(monkeypatch):
    from cubist_env.kernels import cache
    from cubist_env.packed import deal_games, write_masks

    def written(**stream):
        monkeypatch.setattr(sys, "stderr", text := io.StringIO())
        vars(text).update(stream)
        cache._say_once.cache_clear()
        for entry in (deal_games, write_masks):
            with cache.announced(entry):
                pass
        return text.getvalue()

    first, wiped, second, last, _ = written(isatty=lambda: True).split("\r")
    assert first == "Cubist is compiling packed: deal games" and second.endswith("write masks")
    assert (wiped, last) == (" " * len(first), " " * len(second))
    once = "Cubist is compiling its code. Later runs start at once.\n"
    assert written() == written(isatty=lambda: True, rich_proxied_file=None) == once


def test_two_intrinsics_under_one_name_are_told_apart():
    from cubist_env.kernels import bits, memory
    from cubist_env.kernels.cache import code_hash

    chosen = bits.count, bits.lowest, memory.clear, memory.prefetch
    assert (
        len(
            {
                code_hash(eval("lambda x: step(x)", {"step": each, "__name__": "toy"}), ())
                for each in chosen
            }
        )
        == 4
    )


def test_one_file_knows_numbas_insides():
    root = Path(cubist_env.__file__).parents[1]
    sources = [path for part in ("cubist_env", "agents") for path in (root / part).rglob("*.py")]
    knowing = [path.name for path in sources if "numba.core" in path.read_text("utf-8")]
    assert knowing == ["jit.py"]


def test_a_value_that_the_cache_cannot_follow_is_refused():
    from cubist_env.kernels.cache import code_hash

    settings = SimpleNamespace(depth=1)
    with pytest.raises(TypeError, match="could not tell"):
        code_hash(lambda: settings.depth, ())


def test_turning_numba_off_is_named_as_the_cause(start, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "unset NUMBA_DISABLE_JIT" in start().communicate()[1]


def compiles_of_two_together(start):
    program = PROGRAM + "; print(sum(answer.stats.cache_misses.values()))"
    processes = [start(program=program) for _ in range(2)]
    return sorted(finish(process)[0].removeprefix("2 ''\n") for process in processes)


def test_processes_that_start_together_compile_once_between_them(start):
    assert compiles_of_two_together(start) == ["0", "1"]


def test_they_do_so_too_when_the_cache_holds_another_processors_code(start, monkeypatch):
    with monkeypatch.context() as other:
        other.setenv("NUMBA_CPU_NAME", "generic")
        assert finish(start()) == ("2 ''", 1)
    assert compiles_of_two_together(start) == ["0", "1"]


def test_a_cache_that_cannot_be_written_is_still_read(start):
    assert finish(start()) == ("2 ''", 1)
    read_only = (
        "import os, tempfile; real = tempfile.TemporaryFile; tempfile.TemporaryFile = lambda dir: "
        "real(dir='missing' if dir == os.environ['CUBIST_CACHE_DIR'] else dir); "
    )
    assert finish(start(program=read_only + PROGRAM)) == ("2 ''", 0)


def test_it_runs_with_nowhere_to_keep_a_cache(start, tmp_path):
    assert finish(start(tmp_path / "toy" / "main.py" / "not-a-folder")) == ("2 ''", 1)


def test_a_users_tuple_may_have_a_field_with_the_name_of_a_method_of_ours(start):
    program = (
        "import collections, numba, toy.helper; Own = collections.namedtuple('Own', 'worth'); "
        "print(numba.njit(lambda own: own.worth + 1)(Own(2)))"
    )
    assert finish(start(program=program))[0] == "3"


def test_a_record_that_is_laid_out_anew_is_told_apart():
    from cubist_env.kernels.cache import code_hash
    from cubist_env.kernels.structs import Struct, field

    def hashed(kind):
        class Slot(Struct):
            card: int = field(kind)

        return code_hash(lambda: Slot, ())

    assert hashed("i1") == hashed("i1") != hashed("i2")
