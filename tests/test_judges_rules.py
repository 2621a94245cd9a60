"""Weights judge only the games whose rule options they have learnt."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from cubist_agents import analyse, make, review, search_with
from cubist_agents.arena import evaluate
from cubist_agents.judges import as_judge
from cubist_agents.networks.weights import seen_in
from cubist_agents.registry import shipped_weights
from cubist_agents.study import study_games
from cubist_agents.web.server import warm_up
from cubist_env import CubistError, Game, Rules
from cubist_env.rules.options import parse_options

RELEASES = Path(__file__).parent / "releases"
SHOWN = ["neighbours=any", "mirrors=true"]
OPTIONS = [*SHOWN, "first_roll=2,3", "complete=at-once", "sculptures_to_end=3", "museum_points=4"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def under(*options):
    return Rules(**parse_options(options))


def accepted(judge):
    judge = as_judge(judge)
    return [option for option in OPTIONS if judge.objection(under(option), 2) is None]


def trained_under(rules, *more):
    replace(shipped_weights("champion"), rules=seen_in(rules) | set(more)).save("mine.safetensors")
    return as_judge("mine.safetensors")


def test_the_default_judges_under_every_option():
    assert accepted(None) == OPTIONS
    game = Game(rules=under(*OPTIONS), seed=1)
    assert analyse(game, top=1).judge == review(game).judge == "grandmaster"


@pytest.mark.parametrize("name", ["master", "champion", "easy", "master,quantised=true"])
def test_weights_of_version_1_know_only_the_published_rules(name):
    assert accepted(name) == []
    assert as_judge(name).objection(Rules(), 4) is None


def test_a_search_around_weights_is_no_way_round_and_a_users_own_judge_is_trusted():
    master = make("master")
    assert accepted(search_with(search_with(master))) == accepted(master.seeded(1)) == []
    assert accepted(SimpleNamespace(values=master.values)) == OPTIONS
    master.known_rules = None
    assert accepted(master) == OPTIONS
    assert accepted("master") == []


def test_each_command_refuses_before_it_writes_and_says_what_to_do(cubist, tmp_path):
    game = Game(rules=Rules(museum_points=4), seed=1)
    game.save("position.json"), game.record().save("records/game.jsonl")
    for command in (
        *("analyse position.json", "review records/game.jsonl", "review records"),
        "tournament greedy --feedback --rule museum_points=4",
        *("study greedy --against museum_points=4", "study --records records"),
    ):
        status, said = cubist(command, "--judge", "master")
        said = " ".join(said.split())
        assert status == 2 and "master has not learnt museum_points=4" in said
        assert "use grandmaster" in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["position.json", "records"]


def test_playing_and_subtracting_luck_are_never_refused():
    options = {"games": 2, "max_rounds": 1, "rules": under(*OPTIONS), "judge": "master"}
    assert evaluate(["master", "easy"], adjust_luck=True, workers=1, **options).judge == "master"
    assert study_games(["easy"], out="study", appraised=0, workers=1, **options).games == 2


def test_only_the_first_rolls_to_come_matter():
    judge, rules = as_judge("master"), Rules(first_roll=(1, 2, 3))
    assert judge.objection(rules, 2) is None and judge.objection(rules, 3, turn=2) is None
    assert "first_roll=1,2,3" in judge.objection(rules, 3, turn=1)
    judge = trained_under(Rules(first_roll=(1, 3)))
    assert judge.objection(Rules(first_roll=(2, 3)), 2) is None
    assert judge.objection(Rules(), 2) and not judge.objection(Rules(), 2, turn=1)


def test_every_rule_means_only_those_that_the_features_show():
    assert accepted(trained_under(Rules(), "*")) == SHOWN
    replace(shipped_weights("master"), rules=seen_in(Rules()) | {"*"}).save("all.safetensors")
    assert accepted("all.safetensors") == SHOWN


def test_weights_of_a_house_rule_judge_that_game_alone_and_the_table_still_opens():
    judge = trained_under(rules := Rules(museum_points=4))
    assert analyse(Game(rules=rules, seed=1), top=1, judge=judge).lines
    with pytest.raises(CubistError, match="has not learnt museum_points=2"):
        analyse(Game(seed=1), judge=judge)
    warm_up(judge)


@pytest.mark.parametrize(
    ("run", "stored", "known"),
    [
        ("0.1/run-value", {"mirrors": True}, ["mirrors=true"]),
        ("0.2/run-value", {"neighbours": "any"}, ["neighbours=any"]),
        ("0.2/run-master", {"rules": under(*OPTIONS[2:]).to_dict()}, OPTIONS[2:]),
        ("0.2/run-master", {"mirrors": True, "format": "another project's"}, []),
        ("0.2/run-master", {"rules": 7}, []),
    ],
)
def test_a_run_of_an_earlier_release_knows_the_rules_of_its_config(run, stored, known):
    config = Path(shutil.copytree(RELEASES / run, "run"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | stored))
    assert accepted("run") == accepted("run/policy.safetensors") == known
