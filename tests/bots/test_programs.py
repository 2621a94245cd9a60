"""How a program is found, started and ended."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cubist_agents.arena import evaluate
from cubist_agents.bots import bot
from cubist_agents.bots.bot import Bot
from cubist_agents.bots.process import Child
from cubist_env import CubistError

windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
PYTHON = f'"{sys.executable}" -S'
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def script_on_path(tmp_path, monkeypatch):
    """Put a script of the system's shell first on PATH. It prints its arguments as JSON."""

    def write(name):
        (folder := tmp_path / "O'Neil's tools & more").mkdir()
        (tmp_path / "echo.py").write_text(ECHO)
        if os.name == "nt":
            (folder / f"{name}.cmd").write_text(f"@{PYTHON} echo.py %*\n")
        else:
            (folder / name).write_text(f'#!/bin/sh\n{PYTHON} echo.py "$@"\n')
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    return write


def answer(spec):
    child = Child(Bot.named(spec).command)
    try:
        return json.loads(child.receive(60))
    finally:
        child.stop()


def test_python_is_the_one_that_path_names(script_on_path):
    script_on_path("python")
    assert answer("cmd:python bot.py") == ["bot.py"]


def test_a_script_is_found_and_its_arguments_stay_text(script_on_path):
    script_on_path("bot")
    words = ["a b", "x&echo>ran", "a|b", "^!PATH!", "(a,b)", "--n=1", "", "it's", "c d\\", "e\\"]
    assert answer("cmd:bot " + shlex.join(words)) == words
    assert not Path("ran").exists()


@windows
@pytest.mark.parametrize("word", ["%PATH%", 'a"b', "a\nb"])
def test_what_a_batch_file_would_not_take_as_text_is_refused(script_on_path, word):
    script_on_path("bot")
    with pytest.raises(CubistError, match="cannot be given"):
        Bot.named("cmd:bot " + shlex.quote(word))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\O'Neil\bot.js C:\O'Neil\bots'\w", [r"C:\O'Neil\bot.js", r"C:\O'Neil\bots'\w"]),
        (r""" "C:\O'Neil's bots\" \\host\b """, ["C:\\O'Neil's bots\\", r"\\host\b"]),
        (r"""'my bots\a.js' --name='a b' "" """, [r"my bots\a.js", "--name=a b", ""]),
        (shlex.quote("it's mine"), ["it's mine"]),
    ],
)
def test_a_windows_path_keeps_its_apostrophes_and_backslashes(line, words, monkeypatch):
    monkeypatch.setattr(bot, "WINDOWS", True)
    assert Bot.named(f"cmd:{PYTHON} {line}").words == (sys.executable, "-S", *words)


def test_an_apostrophe_that_opens_a_quotation_is_explained():
    with pytest.raises(CubistError, match="apostrophe in double quotes"):
        Bot.named(f"cmd:{PYTHON} '90s.py")


CTRL_C = """
import ctypes, os, signal, sys, time
from cubist_agents.bots.process import Child

heard = []
signal.signal(signal.SIGINT, lambda *_: heard.append(1))
if os.name == "nt":
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # it may be inherited as ignored
code = "import time; print(1); input(); time.sleep(0.5); print(2)"
child = Child([sys.executable, "-Su", "-c", code])
child.receive(60)
os.kill(0, getattr(signal, "CTRL_C_EVENT", signal.SIGINT))  # to all that share our terminal
while not heard:
    time.sleep(0.01)
child.send(b"\\n")
print(int(child.receive(60)))
"""


def test_ctrl_c_does_not_reach_a_bot():
    alone = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", CTRL_C], timeout=120, **alone, **streams)
    assert done.stdout == "2\n", done.stderr


LEAVER = """
import json, os, sys, time
open(f"started-{os.getpid()}", "w").close()
for message in map(json.loads, sys.stdin):
    if message["type"] != "end":
        print(json.dumps({"ready": True, "move": "end"}), flush=True)
time.sleep(0.1)
open(f"finished-{os.getpid()}", "w").close()
"""


@pytest.mark.parametrize("workers", [1, 3])
def test_every_bot_has_time_to_finish_at_the_end_of_a_run(workers):
    Path("bot.py").write_text(LEAVER)
    evaluate([f"cmd:{PYTHON} bot.py", "random"], games=80, max_rounds=1, workers=workers)
    started, finished = (
        {path.name.split("-")[1] for path in Path().glob(f"{when}-*")}
        for when in ("started", "finished")
    )
    assert started and finished == started
