import csv
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate, tournament
from cubist_env import CubistError, Record

SAMPLES = Path(__file__).parents[2] / "samples"
FIELD = ["random", "greedy", "planner"]


class Stop(Exception):
    pass


@pytest.fixture
def folder(tmp_path):
    """A finished run of greedy against planner, as version 0.1.0 saved it."""
    return shutil.copytree(SAMPLES / "tournament-1", tmp_path / "run")


def test_the_ladder_is_in_order_with_planner_at_1000():
    ladder = tournament(["random", "greedy"], games=60, seed=0)
    assert [agent.name for agent in ladder.agents] == ["planner", "greedy", "random"]
    planner, greedy, random = ladder.agents
    assert planner.rating.interval == [1000, 1000]
    assert random.win_rate.value < 0.05
    assert -2000 < random.rating.low < random.rating.high < 1000
    assert (ladder.games, greedy.games) == (180, 120)
    match = evaluate(["greedy", "planner"], games=60, seed=0)
    assert greedy.against["planner"].value == pytest.approx(match.agents[0].win_rate.value)


@pytest.mark.parametrize(
    ("agents", "players", "tables"),
    [([*FIELD, "first-planner"], 3, 4), (FIELD, 4, 3), (["greedy", "planner"], 3, 2)],
)
def test_any_number_of_agents_fills_any_table(agents, players, tables):
    ladder = tournament(agents, players=players, games=12, max_rounds=20)
    assert (len(ladder.tables), ladder.games) == (tables, 12 * tables)
    assert sum(a.win_rate.value * a.games for a in ladder.agents) == pytest.approx(ladder.games)
    assert sum(agent.games for agent in ladder.agents) == players * ladder.games


def test_a_stopped_run_resumes_to_the_same_result_and_keeps_every_record(tmp_path):
    def stop(done, total):
        if done > total / 2:
            raise Stop

    options = {"games": 70, "max_rounds": 8, "out": tmp_path, "records": tmp_path / "games"}
    with pytest.raises(Stop):
        tournament(["greedy", "planner"], progress=stop, **options)
    resumed = tournament(["greedy", "planner"], **options)
    assert resumed == tournament(
        ["greedy", "planner"], games=70, max_rounds=8, seed=resumed.conditions.seed
    )
    assert resumed.resumed == 64
    records = sorted((tmp_path / "games").iterdir())
    assert len(records) == 70
    assert Record.load(records[-1]).names == ("planner", "greedy")


def test_a_killed_command_leaves_no_worker_and_resumes_by_itself(
    cubist, wait_for_exit, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    words = "tournament random greedy --games 400 --max-rounds 4"
    run = "from cubist_agents.cli.main import main; main()"
    process = subprocess.Popen([sys.executable, "-c", run, *words.split(), "--workers", "2"])
    while not any(tmp_path.glob("runs/*/blocks/*.json")):
        assert process.poll() is None
        time.sleep(0.005)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    assert len(workers) >= 2
    wait_for_exit(worker.pid for worker in workers)
    status, text = cubist(f"{words} --workers 1 --json resumed.json")
    assert (status, "Resumed:" in text) == (0, True)
    resumed = json.loads(Path("resumed.json").read_text())
    seed = resumed["conditions"]["seed"]
    assert resumed == tournament(["random", "greedy"], games=400, max_rounds=4, seed=seed).to_dict()


def test_a_finished_run_is_played_afresh_unless_its_folder_is_named(cubist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [cubist("tournament greedy --games 2")[1] for _ in range(2)]
    assert "Resumed" not in texts[1]
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2


def test_a_saved_run_of_the_first_format_is_read_without_playing(folder):
    expected = json.loads((folder / "results.json").read_text())
    ladder = tournament(["greedy"], games=8, out=folder)
    assert ladder.resumed == 8
    assert ladder.to_dict().keys() >= expected.keys()
    assert ladder.agents[1].rating.value == pytest.approx(expected["agents"][1]["rating"])


@pytest.mark.parametrize(
    "damage", ["", "[]", '{"format": "cubist-journal/1"}', ("[[[", "[[[9"), ("[]", "[{}]")]
)
def test_a_damaged_block_is_named(folder, damage):
    (block,) = (folder / "blocks").iterdir()
    block.write_text(damage if isinstance(damage, str) else block.read_text().replace(*damage))
    with pytest.raises(CubistError, match=block.name):
        tournament(["greedy"], games=8, out=folder)


def test_another_tournaments_folder_is_refused(folder):
    with pytest.raises(CubistError, match="seed was 0 and is now 1"):
        tournament(["greedy"], games=8, out=folder, seed=1)


def test_agents_that_never_win_have_no_share_against_each_other():
    ladder = tournament({"a": "random", "b": "random"}, players=3, games=3)
    assert [list(agent.against) for agent in ladder.agents[1:]] == [["planner"], ["planner"]]


def test_forfeits_are_read_back_and_shown(tmp_path):
    (path := tmp_path / "quitter.py").write_text("""input(); print('{"ready": true}')""")
    quitter = f"cmd:{sys.executable} -S {path}"
    options = {"players": 3, "games": 3, "out": tmp_path}
    ladder = tournament({"a": quitter, "b": quitter}, **options)
    assert tournament({"a": quitter, "b": quitter}, **options) == ladder
    assert sorted(forfeit.agent for forfeit in ladder.forfeits) == list("aaabbb")
    assert (ladder.agents, ladder.never_played, ladder.left_out) == ((), ("a", "b"), 3)
    assert "First in table 0, game 0, seat 0: it exited" in ladder.to_html()


def test_names_stay_text_in_the_csv_and_the_page(tmp_path):
    name = "=<script>$^$"
    ladder = tournament({name: make("greedy")}, games=4, out=tmp_path)
    with open(tmp_path / "results.csv") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    rating = next(agent.rating for agent in ladder.agents if agent.name == name)
    assert float(rows["'" + name]["rating"]) == rating.value
    page = (tmp_path / "report.html").read_text()
    assert ("<script" in page, "&lt;script&gt;" in page) == (False, True)


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        (["greedy", "greedy"], "enter each once"),
        (["planner"], "an agent besides"),
        ({str(number): "greedy" for number in range(320)}, "the limit is 50,000"),
    ],
)
def test_a_field_that_cannot_play_is_refused(agents, message):
    with pytest.raises(CubistError, match=message):
        tournament(agents)
