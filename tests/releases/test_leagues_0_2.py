"""Leagues that release 0.2 stored, by `COMMAND --records games` and `COMMAND --independent`."""

import json
import shutil
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.arena import records_of, tournament
from cubist_env import Record

COMMAND = "tournament greedy --entries class --games 2 --max-rounds 2 --workers 1"
SHARED, INDEPENDENT = Path("runs/league-58e999"), Path("runs/league-0233de")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "0.2/leagues", tmp_path / "copy"))
    Path("folders").rename("runs")  # a name that git ignores


def holder(name):
    class Holder:
        def act(self, game):
            return self.agent.act(game)

    (bot := Holder()).agent = make(name)
    return bot


def stored(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).iterdir()}


def standings(folder):
    return json.loads((folder / "results.json").read_text())["agents"]


def test_a_league_keeps_its_games_and_records_and_goes_on_with_unshared_deals(cubist):
    before, rated = stored(SHARED / "blocks", "games"), standings(SHARED)
    status, text = cubist(f"{COMMAND} --records games")
    assert (status, "Tables to play: 0 of 3" in text, standings(SHARED)) == (0, True, rated)
    assert "Resumed: 6 of them" in cubist(f"{COMMAND} --records games --games 4")[1]
    assert before.items() < stored(SHARED / "blocks", "games").items()
    deals = [json.dumps(Record.load(path).start) for path in records_of(SHARED, "ada")]
    assert (len(deals), len(set(deals))) == (8, 1 + 4)
    assert "secret" in json.loads((SHARED / "settings.json").read_text())["upgraded"]


def test_an_independent_league_is_found_without_that_option_and_keeps_its_games(cubist):
    shutil.rmtree(SHARED)
    rated = standings(INDEPENDENT)
    status, text = cubist(COMMAND)
    assert (status, "Resumed: 6 of them" in text, standings(INDEPENDENT)) == (0, True, rated)


def test_a_bot_whose_imported_module_has_changed_since_plays_again(cubist):
    Path("class/_taste.py").write_text("PICK = -1")
    assert "Tables to play: 2 of 3" in cubist(COMMAND)[1]


@pytest.mark.parametrize(
    ("made", "now", "resumed"),
    [(make, "greedy", 2), (make, "random", 0), (holder, "greedy", 2)],
)
def test_an_object_whose_hash_took_in_our_classes_is_known_by_its_games(made, now, resumed):
    options = {"games": 2, "max_rounds": 8, "seed": 1, "out": "run"}
    tournament({"mine": made("greedy")}, shared_deals=True, **options)
    settings = json.loads((path := Path("run/settings.json")).read_text())
    old = [
        {key: each[key] for key in ("name", "source", "files", "state")}
        for each in settings["versions"]
    ]
    old[0]["state"] = "as it was"
    settings |= settings.pop("settings")
    del settings["shared_deals"], settings["upgraded"], settings["gauntlet"]
    path.write_text(json.dumps(settings | {"format": "cubist-journal/2", "versions": old}))
    assert tournament({"mine": made(now)}, **options).resumed == resumed
