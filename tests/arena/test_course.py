"""A course from its first run to its last, as a teacher would give the commands."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
WORDS = "tournament --entries class --games 2 --max-rounds 10 --move-time 0.4 --workers 1 --seed 0"
# Quick to start, as a Python class is not. It notes each game that it is dealt into.
PROGRAM = """
import json, os, sys, time
liked = open("liked.txt").read().split()
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "end":
        with open(".games", "a") as games:
            games.write("x")
    elif liked == ["hang"]:
        time.sleep(600)
    else:
        moves = [m for kind in liked for m in message["sensible"] if m.startswith(kind)]
        print(json.dumps({"move": (moves or message["sensible"])[0]}), flush=True)
"""
STYLES = {
    "cy": "complete build end",
    "di": "complete museum build end",
    "ed": "complete use build bid end",
    "flo": "museum complete build end",
    "gus": "end",
    "hal": "hang",
}


def submit_program(name, liked):
    (folder := Path("class", name)).mkdir(parents=True, exist_ok=True)
    (folder / "command.txt").write_text(f'"{sys.executable}" -S bot.py')
    (folder / "bot.py").write_text(PROGRAM)
    (folder / "liked.txt").write_text(liked)


def submit_all():
    for name, liked in STYLES.items():
        submit_program(name, liked)
    shutil.copy(ROOT / "examples/bots/starter.js", "class/jo.js")
    starter = (ROOT / "examples/bots/starter.py").read_text()
    Path("class/ada.py").write_text(starter.replace("Starter", "Bot"))
    Path("class/bob.py").write_text("class Bot:\n    def act(self, game)\n")
    shutil.copy(ROOT / "tests/samples/weights-1-policy.safetensors", "class/kim.safetensors")
    shutil.copy(ROOT / "agents/networks/ppo.safetensors", "class/lee.safetensors")
    shutil.copytree(ROOT / "tests/releases/0.1/run-ppo", "class/max")


def blocks():
    return {path.name: path.stat().st_mtime_ns for path in Path("league/blocks").glob("table-*")}


def standings(folder):
    results = json.loads(Path(folder, "results.json").read_text())
    assert results.pop("move_times")["hal"] == pytest.approx(0.4)
    return results


@pytest.mark.skipif(not shutil.which("node"), reason="one entry is in Node")
def test_a_course_plays_nothing_twice_and_ends_as_a_fresh_run_would(
    cubist, wait_for_exit, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    submit_all()
    assert len(list(Path("class").iterdir())) == 12
    status, text = cubist(f"{WORDS} --out league")
    first, played = standings("league"), blocks()
    assert (status, len(first["agents"]), len(played)) == (0, 11, 66)
    assert "SyntaxError: expected ':' (bob.py, line 2)" in first["cannot_start"]["bob"]
    assert first["never_played"] == ["hal", "bob"]
    assert {(lost["agent"], lost["cause"]) for lost in first["forfeits"]} == {("hal", "timeout")}
    assert "400.0 ms  22 timeout" in text

    submit_program("eve", "complete bid build end")
    status, text = cubist(f"{WORDS} --out league")
    assert "eve has joined: 12 tables to play.\nTables to play: 12 of 78" in text
    assert played.items() < (played := blocks()).items()

    submit_program("gus", "complete build museum end")
    command = [sys.executable, "-c", "from cubist_agents.cli.main import main; main()"]
    with subprocess.Popen([*command, *WORDS.split(), "--out", "league"], stdout=-1) as run:
        while len(blocks()) < 78 + 6:  # the next table has the bot that hangs
            assert run.poll() is None
            time.sleep(0.01)
        bots = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        assert b"gus's files have changed (gus/liked.txt): 12 tables to play" in run.stdout.read()
    wait_for_exit(bot.pid for bot in bots)
    assert played.items() < (played := blocks()).items()

    status, text = cubist(f"{WORDS} --out league")
    assert (status, f"Tables to play: {78 + 12 - len(played)} of 78" in text) == (0, True)
    assert "to play, for want of games or records: gus v " in text
    assert (played.items() < blocks().items(), len(blocks())) == (True, 78 + 12)
    assert Path("class/cy/.games").read_text() == "x" * 2 * (11 + 1 + 1)

    assert cubist(f"{WORDS} --out fresh")[0] == 0
    assert standings("league") == standings("fresh") != first
