"""One run to a folder."""

import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from cubist_agents.arena import compare, evaluate, tournament
from cubist_agents.play import folders
from cubist_agents.play.folders import claimed, drafts, new_run, next_folder
from cubist_agents.study import study_games
from cubist_env import CubistError

UNLOADABLE = "no such agent"  # a refusal that comes first shows that nothing was loaded
HOLD = """
import sys, pathlib
from cubist_agents.play.folders import claimed
with claimed(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.mark.parametrize(
    "run",
    [
        lambda folder: evaluate([UNLOADABLE, "greedy"], records=folder),
        lambda folder: compare(UNLOADABLE, "greedy", records=folder),
        lambda folder: tournament([UNLOADABLE], out=folder),
        lambda folder: tournament([UNLOADABLE], out=folder.parent / "other", records=folder),
        lambda folder: study_games([UNLOADABLE], out=folder),
    ],
)
def test_a_second_run_is_refused_at_once_and_touches_nothing(tmp_path, run):
    with claimed(folder := tmp_path / "busy"):
        (folder / ".unfinished-abc").mkdir()
        (folder / ".0123456789ab.tmp").touch()
        before = set(tmp_path.rglob("*"))
        for _ in range(2):  # a refusal leaves the lock as it was
            with pytest.raises(CubistError, match="busy: another run is using"):
                run(folder)
        assert set(tmp_path.rglob("*")) == before


def test_a_killed_runs_lock_does_not_block(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(CubistError, match="another run"), claimed(tmp_path):
            pass
        holder.kill()
    evaluate(["greedy"] * 2, games=2, max_rounds=1, records=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be removed there")
def test_to_lock_a_file_that_has_just_been_removed_is_no_claim(tmp_path, monkeypatch):
    class Overtaken(FileLock):
        def acquire(self):
            super().acquire()
            (tmp_path / folders.LOCK).unlink()
            (tmp_path / folders.LOCK).touch()

    monkeypatch.setattr(folders, "FileLock", Overtaken)
    with pytest.raises(CubistError, match="another run"), claimed(tmp_path):
        pass


def test_leftovers_are_cleared_and_nothing_else(tmp_path):
    left = [".unfinished-abc/games.csv", ".0123456789ab.tmp", "blocks/.0123456789ab.tmp"]
    for name in (*left, ".notes.tmp"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (saving := tmp_path / ".aaaaaaaaaaaa.tmp").touch()
    with claimed(tmp_path, tmp_path / "blocks" / ".."):
        saving.rename(tmp_path / "another command's.json")
    kept = {path.name for path in tmp_path.rglob("*")}
    assert kept == {".notes.tmp", "blocks", "another command's.json"}


def test_a_default_folder_is_the_first_that_is_neither_used_nor_in_use(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run-1/notes.txt", "run-2", "run-4/.unfinished-abc/games.csv", "run-4/.lock"):
        (path := Path("runs", name)).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    with new_run(None, "run") as first, new_run(None, "run") as second:
        assert (first.name, second.name, next_folder("run").name) == ("run-3", "run-4", "run-5")
    left = {path.name for path in Path("runs").rglob("*")}
    assert left == {"run-1", "notes.txt", "run-2", "run-4"}


def test_a_folder_that_was_asked_for_is_refused_if_it_holds_anything(tmp_path):
    (tmp_path / ".notes").touch()
    with pytest.raises(CubistError, match="not an empty folder"), new_run(tmp_path, "run"):
        pass


def test_drafts_appear_together_or_not_at_all(tmp_path):
    def study(out, meanwhile):
        with new_run(out, "study"), drafts(out) as place:
            for name in "ab":
                (place / name).write_text("ours")
            meanwhile()

    with pytest.raises(ZeroDivisionError):
        study(tmp_path / "deep" / "failed", lambda: 1 / 0)
    with pytest.raises(CubistError, match="b exists already"):
        study(tmp_path / "raced", (tmp_path / "raced" / "b").touch)
    study(tmp_path / "done", lambda: None)
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert found == {"raced", "raced/b", "done", "done/a", "done/b"}
