"""The settings of a run, from Python and from config.json."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cubist_agents.learning import TrainConfig
from cubist_env import CubistError, Rules


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "dqn"),
        ("minutes", "ten"),
        ("steps", 0),
        ("start", 3),
        ("generated_decks", 1.5),
        ("width", 8),
        ("check_games", None),
        ("seed", -1),
        ("workers", 2.5),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, name, value):
    with pytest.raises(CubistError, match=f"^{name} must be"):
        replace(TrainConfig(), **{name: value})
    path = tmp_path / "config.json"
    TrainConfig().save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {name: value}))
    with pytest.raises(CubistError, match=f"config.json: {name} must be"):
        TrainConfig.load(path)


def test_settings_of_other_types_are_saved_as_plain_numbers(tmp_path):
    config = TrainConfig(out=tmp_path, steps=1e3, seed=np.int64(3), generated_decks=np.float32(0.5))
    config.save(tmp_path / "config.json")
    loaded = TrainConfig.load(tmp_path / "config.json")
    assert loaded == config
    assert (loaded.steps, loaded.minutes, loaded.seed, loaded.generated_decks) == (
        1000,
        None,
        3,
        0.5,
    )


def test_true_is_no_share_of_decks_but_a_stored_one_opens(tmp_path):
    with pytest.raises(CubistError, match="generated_decks must be a number"):
        TrainConfig(generated_decks=True)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(TrainConfig().to_dict() | {"generated_decks": True}))
    assert TrainConfig.load(path).generated_decks == 1


@pytest.mark.parametrize("rules", [None, {"neighbours": "any"}])
def test_a_rule_that_is_stored_beside_the_rules_is_kept_and_can_be_changed_back(rules, tmp_path):
    path = tmp_path / "config.json"
    path.write_text(json.dumps(TrainConfig().to_dict() | {"mirrors": True, "rules": rules}))
    (config := TrainConfig.load(path)).save(path)
    assert TrainConfig.load(path).rules == Rules(mirrors=True, **rules or {})
    assert replace(config, rules=None).rules == Rules()


def test_help_gives_each_methods_default(cubist):
    text = " ".join(cubist("train --help")[1].split())
    assert "[16 to 1,024; default: 64 for ppo, 256 for value, 512 for master]" in text
    assert "[0 to 1; default: 0.0]" in text
