import dataclasses
import json
import pickle

import gymnasium
import numpy as np
import pytest
from positions import CHANGED

from cubist_agents.arena import evaluate
from cubist_agents.learning import TrainConfig
from cubist_env import BatchEnv, CubistError, Game, Rules, States, cubist_v0


def test_rules_are_a_frozen_value():
    assert {Rules(), Rules(neighbours="all", mirrors=np.False_)} == {Game().rules}
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().mirrors = True


@pytest.mark.parametrize("rules", CHANGED, ids=repr)
def test_each_option_reaches_every_env_and_stored_file(rules, tmp_path):
    game, aec, batch = Game(rules=rules), cubist_v0.env(rules=rules), BatchEnv(1, rules=rules)
    solo = gymnasium.make("Cubist-v0", rules=rules).unwrapped
    aec.reset(), batch.reset(), solo.reset()
    TrainConfig(rules=rules).save(tmp_path / "config.json")
    found = [aec.game, batch.game(0), solo.game, States.deal(1, rules=rules).game(0)]
    found += [Game.from_dict(game.to_dict()), pickle.loads(pickle.dumps(game))]
    assert {each.rules for each in found} == {rules}
    assert TrainConfig.load(tmp_path / "config.json").rules == rules
    assert evaluate(["random"] * 2, games=1, max_rounds=1, rules=rules).conditions.rules == rules


def test_a_rule_is_a_flag(cubist, tmp_path):
    match = "evaluate random random --games 1 --max-rounds 1 --workers 1"
    _, said = cubist(
        f"{match} --rule Mirrors=TRUE --rule neighbours=any --json", tmp_path / "out.json"
    )
    assert "neighbours any, mirrors" in said
    assert json.loads((tmp_path / "out.json").read_text())["conditions"]["mirrors"] is True
    for rule, words in {"mirror=true": "'mirrors'", "mirrors=2": "'true'", "x": "NAME="}.items():
        status, said = cubist(f"{match} --rule {rule}")
        assert status == 2 and words in said


@pytest.mark.parametrize("rules", ["mirrors", {"mirror": True}, {"mirrors": 1}])
def test_anything_else_as_rules_is_refused(rules):
    with pytest.raises(CubistError, match="mirrors"):
        Game(rules=rules)


@pytest.mark.parametrize("options", [{"neighbours": "some"}, {"mirrors": 1}])
def test_a_bad_value_names_its_option(options):
    with pytest.raises(CubistError, match=next(iter(options))):
        Rules(**options)
