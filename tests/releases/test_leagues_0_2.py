"""Leagues that release 0.2 stored, by `COMMAND --records games` and `COMMAND --independent`."""

import json
import shutil
from pathlib import Path

import pytest

from cubist_agents.arena import records_of
from cubist_env import Record

COMMAND = "tournament greedy --entries class --games 2 --max-rounds 2 --workers 1"
SHARED, INDEPENDENT = Path("runs/league-58e999"), Path("runs/league-0233de")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "0.2/leagues", tmp_path / "copy"))
    Path("folders").rename("runs")  # a name that git ignores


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
