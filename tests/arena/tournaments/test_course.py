"""A course from its first run to its last, as a teacher would give the commands."""

import json
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
WORDS = "tournament --entries class --games 2 --max-rounds 6 --workers 1 --seed 0"
# Quick to start, as a Python class is not.
PROGRAM = """
import json, sys
liked = open("liked.txt").read().split()
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        moves = [m for kind in liked for m in message["sensible"] if m.startswith(kind)]
        print(json.dumps({"move": (moves or message["sensible"])[0]}), flush=True)
"""
STYLES = {
    "cy": "complete build end",
    "gus": "end",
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
    Path("class/bob.js").write_text("function (")
    shutil.copy(ROOT / "tests/samples/weights-1-policy.safetensors", "class/kim.safetensors")
    shutil.copytree(ROOT / "tests/releases/0.1/run-ppo", "class/max")


def blocks():
    return {path.name: path.stat().st_mtime_ns for path in Path("league/blocks").glob("table-*")}


def standings(folder):
    results = json.loads(Path(folder, "results.json").read_text())
    del results["move_times"], results["forfeits"]
    return results


@pytest.mark.skipif(not shutil.which("node"), reason="one entry is in Node")
def test_a_course_plays_nothing_twice_and_ends_as_a_fresh_run_would(cubist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    submit_all()
    status, text = cubist(f"{WORDS} --out league")
    first, played = standings("league"), blocks()
    assert (status, len(first["agents"]), len(played)) == (0, 6, 15)
    assert "it exited with status 1" in first["cannot_start"]["bob"]
    assert first["never_played"] == ["bob"]

    submit_program("zoe", "complete bid build end")
    status, text = cubist(f"{WORDS} --out league")
    assert "zoe has joined: 6 tables to play.\nTables to play: 6 of 21" in text
    assert played.items() < (played := blocks()).items()
    assert cubist(f"{WORDS} --out fresh")[0] == 0
    assert standings("league") == standings("fresh") != first

    submit_program("gus", "complete build museum end")
    status, text = cubist(f"{WORDS} --out league")
    assert "gus's files have changed (gus/liked.txt): 6 tables to play" in text
    assert (played.items() < blocks().items(), len(blocks())) == (True, 15 + 6 + 6)
