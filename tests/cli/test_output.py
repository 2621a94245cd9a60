"""Where the output goes changes neither a command's files nor its exit status."""

import errno
import io
import json
import os
import subprocess
import sys

import pytest

from cubist_agents.arena import Evaluation
from cubist_agents.cli import output
from cubist_agents.cli.main import main
from cubist_env import Game

COMMANDS = {
    "evaluate greedy random --games 2 --workers 1 --json out.json": 0,
    "compare planner random --margin 0.3 --workers 1 --json out.json": 0,
    "compare planner planner --max-games 2 --workers 1 --json out.json": 3,
    "tournament greedy --games 2 --workers 1 --json out.json": 0,
    "analyse Ёж.json --top 1 --json out.json": 0,
    "review Ёж.jsonl --json out.json": 0,
    "evaluate Ёж": 2,
    "--help": 0,
}


@pytest.fixture(autouse=True)
def in_a_folder_with_a_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Game(2, seed=0).save("Ёж.json")
    Game(2, seed=0).record(["Ёж", "立体派"]).save("Ёж.jsonl")


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


def status_of(command):
    with pytest.raises(SystemExit) as ending:
        main(command.split())
    return ending.value.code


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_changes_nothing(command, monkeypatch):
    with open(closed_pipe(), "w", buffering=1) as out, open(closed_pipe(), "w", buffering=1) as err:
        monkeypatch.setattr(sys, "stdout", out)
        monkeypatch.setattr(sys, "stderr", err)
        assert status_of(command) == COMMANDS[command]
    assert os.path.exists("out.json") == ("--json" in command)


def test_nor_does_python_fail_on_it_as_it_exits():
    code, pipe = "from cubist_agents.cli.main import main; main()", closed_pipe()
    done = subprocess.run([sys.executable, "-c", code, "--version"], stdout=pipe, stderr=-1)
    os.close(pipe)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_character_that_cannot_be_encoded_is_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert status_of("review Ёж.jsonl --json out.json") == 0
    assert rb"\u0401\u0436" in out.buffer.getvalue()
    with open("out.json") as file:
        assert json.load(file)["names"][0] == "Ёж"


def test_results_are_written_before_they_are_printed(monkeypatch):
    seen = []
    monkeypatch.setattr(Evaluation, "__str__", lambda _: str(seen.append(os.path.exists("a"))))
    status_of("evaluate greedy --games 2 --workers 1 --json a")
    assert seen == [True]


def test_results_that_cannot_be_written_are_still_printed(cubist, monkeypatch):
    def full(path, text):
        raise OSError(errno.ENOSPC, "No space left on device", path)

    monkeypatch.setattr(output, "write_atomic", full)
    status, text = cubist("evaluate greedy --games 2 --workers 1 --json out.json")
    assert (status, "share of wins" in text, "out.json: No space" in text) == (2, True, True)
