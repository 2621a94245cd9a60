import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from positions import any_allowed

from cubist_env import CubistError, Deck, Game, Move

ID, END = "cubist_env:Cubist-v0", int(Move.parse("end"))


def test_a_users_env_imports_no_arena_and_no_statistics():
    code = (
        "import gymnasium, sys\n"
        f"env = gymnasium.make({ID!r})\n"
        "env.step(env.reset(seed=0)[1]['action_mask'].argmax())\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    ours = {f"cubist_agents.{name}" for name in ("arena", "stats", "study", "learning", "cli")}
    assert "cubist_agents.solo.env" in loaded
    # numba imports the top of scipy, for its version.
    assert not loaded & {*ours, "scipy.stats", "scipy.optimize", "scipy.special", "torch", "loky"}


def test_each_id_that_the_package_lists_is_registered():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    single, vector = (project["entry-points"][f"cubist.{g}"] for g in ("envs", "vector_envs"))
    assert set(single) == {"Cubist-v0", "Cubist-Solitaire-v0", "CubistText-v0"}
    for name in single:
        spec = gymnasium.spec(name)
        assert (spec.entry_point, spec.vector_entry_point) == (single[name], vector.get(name))


def both_forms(**options):
    return [
        gymnasium.make_vec(ID, 3, vectorization_mode=mode, **options) for mode in (None, "sync")
    ]


def assert_alike(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for key in ours:
            rows = theirs.get(f"_{key}", slice(None))
            assert_alike(ours[key][rows], theirs[key][rows])
    elif isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs)


@pytest.mark.parametrize("form", ["int8", "float"])
def test_step_limits_and_partial_resets_are_those_of_a_row_of_single_envs(form):
    options = {"max_episode_steps": 5, "max_rounds": 2, "move_features": True, "observation": form}
    envs, dice, cut = both_forms(**options), np.random.default_rng(0), 0
    assert envs[0].observation_space == envs[1].observation_space
    results = [each.reset(seed=1) for each in envs]
    for step in range(60):
        assert_alike(*results)
        if step % 7 == 6:
            mask = np.arange(3) != step % 3
            seed = [None, step, None] if step % 2 else None
            results = [each.reset(seed=seed, options={"reset_mask": mask}) for each in envs]
        else:
            actions = any_allowed(envs[0].action_masks() | (np.arange(672) == END), dice)
            results = [each.step(actions) for each in envs]
            cut += results[0][3].sum()
    assert cut >= 15


def test_a_partial_reset_can_start_its_rows_from_a_position():
    envs, start = gymnasium.make_vec(ID, 3), Game(2, 77)
    before, _ = envs.reset(seed=0)
    after, _ = envs.reset(options={"reset_mask": [False, True, False], "position": start})
    assert (after == [before[0], start.observe(), before[2]]).all()


@pytest.mark.parametrize("mask", [[True], [0, 1, 0], [False] * 3, True, [[True] * 3]])
def test_a_bad_reset_mask_is_refused(mask):
    envs = gymnasium.make_vec(ID, 3)
    envs.reset(seed=0)
    with pytest.raises(CubistError, match="reset_mask must be 3 bools"):
        envs.reset(options={"reset_mask": np.array(mask)})


def test_the_first_reset_cannot_leave_rows_out():
    with pytest.raises(CubistError, match="call reset"):
        gymnasium.make_vec(ID, 2).reset(options={"reset_mask": np.array([True, False])})


def test_the_vector_form_seeds_its_generator_and_renders_each_row(capsys):
    envs = gymnasium.make_vec(ID, 2, render_mode="ansi")
    envs.reset(seed=np.int64(4))
    assert envs.np_random_seed == 4 and ["Workroom A" in t for t in envs.render()] == [True] * 2
    gymnasium.make_vec(ID, 2, render_mode="human").reset()
    assert "Workroom A" in capsys.readouterr().out


@pytest.mark.parametrize("seat", [0, 1, 2])
def test_a_truncation_has_the_features_of_the_learners_next_moves(seat):
    def after_a_round(max_rounds):
        env = gymnasium.make(ID, players=3, seat=seat, move_features=True, max_rounds=max_rounds)
        env.reset(seed=0)
        observation, _, _, truncated, _ = env.step(END)
        return observation, truncated, env.unwrapped.game

    (last, truncated, game), (coming, *_) = after_a_round(1), after_a_round(2)
    assert truncated and last["move_features"].any()
    assert (last["move_features"] == coming["move_features"]).all()
    assert game.turn == 3 and (last["observation"] == game.observe(seat)).all()


def test_a_forfeited_game_has_no_move_features():
    env = gymnasium.make(ID, move_features=True)
    env.reset(seed=0)
    observation, _, terminated, _, _ = env.step(671)
    assert terminated and not observation["move_features"].any()


def test_the_default_observation_has_the_int8_numbers_as_floats():
    for make in (partial(gymnasium.make, ID), partial(gymnasium.make_vec, ID, 2)):
        env = make(move_features=True)
        seen, _ = env.reset(seed=0)
        codes, _ = make(move_features=True, observation="int8").reset(seed=0)
        assert seen in env.observation_space
        for name in ("observation", "move_features"):
            assert (seen[name].dtype, codes[name].dtype) == (np.float32, np.int8)
            assert codes[name].any() and np.array_equal(seen[name], codes[name])


def test_wrappers_that_scale_keep_their_fractions():
    one = wrappers.RescaleObservation(gymnasium.make(ID), np.float32(0), np.float32(1))
    many = wrappers.vector.NormalizeObservation(gymnasium.make_vec(ID, 4))
    for env in (one, many):
        assert len(np.unique(env.reset(seed=0)[0] % 1)) > 10


def test_a_vector_envs_info_turns_into_tensors():
    envs = gymnasium.make_vec(ID, 2, seat=0)
    envs.reset(seed=0)
    *_, infos = envs.step([671, END])
    tensors = {key: torch.from_dlpack(value) for key, value in infos.items()}  # as NumpyToTorch
    assert tensors["forfeit"].tolist() == [True, False]


@pytest.mark.parametrize("rows", [1, 300])
def test_reset_gives_up_on_a_deck_that_is_won_before_the_learner_moves(rows):
    deck = Deck.standard().to_dict() | {"name": "instant"}
    for card in deck["sculptures"]:
        card |= {"shape": ["1"], "bonus": [[1, 2, 3, 4, 5, 6]]}
    envs = gymnasium.make_vec(ID, rows, opponents="planner", seat=1, deck=Deck.from_dict(deck))
    with pytest.raises(CubistError, match="ended before the learner's seat moved"):
        envs.reset(seed=0)
