"""The second core, with an entry and an agent that take no time to compile."""

import subprocess
import sys

from cubist_agents.play import compiling
from cubist_env import Game

# It has no `__main__` guard.
SCRIPT = """
import os, pathlib, time
from cubist_agents.play import compiling
from cubist_env.kernels.jit import entry

@entry
def number():
    return 1

class Agent:
    def act(self, game):
        pathlib.Path(str(os.getpid())).touch()

compiling.cores, compiling.Game = lambda: 2, lambda *_: None
print("begun")
with compiling.compiling_ahead(Agent()):
    number()
    while not (workers := [name for name in os.listdir() if name.isdigit()]):
        time.sleep(0.01)
print(workers != [str(os.getpid())], *workers)
"""


def test_a_block_that_compiles_gets_a_worker_which_ends_with_it(
    tmp_path, monkeypatch, wait_for_exit
):
    monkeypatch.setenv("CUBIST_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=100
    )
    begun, elsewhere, worker = done.stdout.split()
    assert (begun, elsewhere) == ("begun", "True")
    assert done.stderr == "Cubist is compiling its code. Later runs start at once.\n"
    wait_for_exit([int(worker)])


def test_a_block_that_compiles_nothing_starts_no_worker_then_or_later(monkeypatch):
    Game(2, 0)
    monkeypatch.setattr(compiling, "ProcessPool", None)
    with compiling.compiling_ahead("planner"):
        Game(2, 0)
    assert compiling.before_compiling == []
