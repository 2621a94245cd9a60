"""The settings of a run, from Python and from config.json."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cubist_agents.learning import TrainConfig
from cubist_env import CubistError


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


def test_true_stands_for_every_game_on_a_generated_deck():
    assert TrainConfig(generated_decks=True).generated_decks == 1
