"""Fresh environments outside the checkout, at each end of the stated ranges.

One gets the built wheel with the oldest releases, and the other the last commit, by a git URL,
with the newest, under $NEWEST_PYTHON if that is set. Run by `make test-install`.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

import pytest

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = ("train", "web", "export", "cluster", "openspiel")


class Environment:
    def __init__(self, folder, requirement, pins, python=sys.executable):
        self.folder, self.requirement = folder, requirement
        (folder / "pins.txt").write_text("\n".join(pins))
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
        self.install()

    def command(self, program, *words):
        return [self.folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / program, *words]

    def run(self, program, *words, status=0, **variables):
        done = subprocess.run(
            self.command(program, *words),
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": "", "COLUMNS": "200"} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self, *extras):
        wanted = f"cubist-env[{','.join(extras)}] @ {self.requirement}".replace("[]", "")
        self.run("python", "-m", "pip", "install", "--no-compile", "-c", "pins.txt", wanted)

    def cubist(self, words, status=0):
        return self.run("cubist", *words.split(), status=status)

    def python(self, code, **variables):
        (self.folder / "script.py").write_text(code)
        return self.run("python", "script.py", **variables)

    def own_files(self):
        packages = self.folder.glob("venv/**/site-packages/cubist_[ea]*")
        return {path for package in packages for path in (package, *package.rglob("*"))}


def build_wheel(folder):
    """From a copy, so that nothing stale in the checkout's build/ gets in."""
    for name in ("cubist_env", "agents"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-n"], cwd=folder, check=True)
    return next(folder.glob("dist/*.whl"))


@pytest.fixture(scope="module", params=["oldest", "newest"])
def base(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "newest":
        url = ROOT.resolve().as_uri().replace("file://", "git+file://localhost")  # as old pips need
        return Environment(folder, url, [], os.environ.get("NEWEST_PYTHON", sys.executable))
    groups = [PROJECT["dependencies"], *map(PROJECT["optional-dependencies"].get, EXTRAS)]
    pins = [stated.split(",")[0].replace(">=", "==") for group in groups for stated in group]
    return Environment(folder, build_wheel(tmp_path_factory.mktemp("source")).as_uri(), pins)


@pytest.fixture(scope="module")
def full(base):
    """The same environment with its extras, so the tests of the base install come first."""
    base.install(*EXTRAS)
    return base


PLAY_EVERY_AGENT = """
import importlib.util, sys
import cubist_agents.registry, cubist_env

assert cubist_env.__file__.startswith(sys.prefix) and not importlib.util.find_spec("torch")
for name in cubist_agents.registry.NAMES:
    game, agent = cubist_env.Game(seed=0), cubist_agents.make(name)
    while game.turn < 6:
        game.play(agent.act(game))
    print(name, "played")
"""


def test_a_read_only_base_install_plays_every_agent_with_no_torch(base):
    files = base.own_files()
    for path in files:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        shown = base.python(PLAY_EVERY_AGENT, PYTHONDONTWRITEBYTECODE="1")
        assert base.own_files() == files  # root may write there all the same
    finally:
        for path in files:
            path.chmod(path.stat().st_mode | 0o200)
    assert {"random played", "ppo played", "champion played"} <= set(shown.splitlines())


def test_the_base_install_gives_its_version_and_names_a_missing_extra(base):
    assert base.cubist("--version") == f"cubist {PROJECT['version']}\n"
    assert "cubist-env[train]" in base.cubist("train --minutes 1", status=2)
    assert "cubist-env[web]" in base.cubist("play --no-browser --port 0", status=2)


CHECK_THE_ENVS = """
import gymnasium, multiprocessing
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from cubist_agents.arena import evaluate
from cubist_env import cubist_v0

def make_env():
    return gymnasium.make("cubist_env:Cubist-v0")

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    api_test(cubist_v0.env(players=3), num_cycles=200)
    check_env(make_env().unwrapped)
    spawned, native = gymnasium.vector.AsyncVectorEnv([make_env]), gymnasium.make_vec("Cubist-v0")
    for envs in (spawned, native):
        _, info = envs.reset(seed=0)
        for _ in range(200):
            *_, info = envs.step(info["action_mask"].argmax(axis=1))
        envs.close()
    results = [evaluate(["ppo", "greedy"], games=128, workers=n).to_dict() for n in (1, 2)]
    print("equal:", results[0] == results[1])
"""


def test_the_envs_pass_their_checkers_and_work_in_spawned_processes(base):
    assert "equal: True" in base.python(CHECK_THE_ENVS)


def test_the_base_install_writes_reports_and_pictures(base):
    base.cubist("tournament random greedy --games 4 --workers 1 --out cup --records games")
    assert "svg" in (base.folder / "cup" / "report.html").read_text()
    base.python(
        "from cubist_env import Game\n"
        "game = Game(seed=0)\n"
        "game.play('end')\n"
        "game.record().save_gif('game.gif')"
    )
    assert (base.folder / "game.gif").read_bytes().startswith(b"GIF")


def test_it_trains_evaluates_and_exports(full):
    full.cubist("train --minutes 0.02 --check-games 4 --workers 1 --out run")
    full.cubist("evaluate run/policy.safetensors random --games 8 --workers 1 --json result.json")
    assert json.loads((full.folder / "result.json").read_text())["games"] == 8
    full.cubist("export run/policy.safetensors --out policy.onnx")
    assert (full.folder / "policy.onnx").stat().st_size > 10_000


def test_it_trains_a_value_network_and_resumes(full):
    full.cubist("train --method value --steps 1 --check-games 2 --workers 1 --out value")
    assert "Saved" in full.cubist("train --resume --steps 15000 --out value")


PLAY_ON_A_CLUSTER = """
from distributed import LocalCluster
from cubist_agents.arena import evaluate
from cubist_agents.play.cluster import connect

if __name__ == "__main__":
    ports = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    dask = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **ports)
    with dask, connect(dask.scheduler_address) as executor:
        there = evaluate(["ppo", "greedy"], games=128, executor=executor)
    print("equal:", there == evaluate(["ppo", "greedy"], games=128))
"""


def test_it_plays_on_a_cluster(full):
    assert "equal: True" in full.python(PLAY_ON_A_CLUSTER)


def test_openspiel_accepts_the_game(full):
    assert "passed" in full.python(
        "import cubist_agents.openspiel, pyspiel\n"
        "game = pyspiel.load_game('python_cubist(max_rounds=3)')\n"
        "pyspiel.random_sim_test(game, num_sims=2, serialize=False, verbose=False)\n"
        "print('passed')"
    )


def test_it_serves_the_table(full):
    words = full.command("cubist", "play", "--no-browser", "--port", "0")
    with subprocess.Popen(words, cwd=full.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"main.js" in direct.open(address, timeout=60).read()
            assert b"import" in direct.open(address + "main.js", timeout=60).read()
            position = json.load(direct.open(address + "api/table", timeout=60))["position"]
            assert position["format"] == "cubist-position/1"
        finally:
            server.kill()
