"""Packed move features, and a batch that writes into the caller's arrays."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pytest
from positions import any_allowed

from cubist_env import BatchEnv, CubistError, Deck, States
from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.recipes import RecipeCache, recipe_cache
from cubist_env.packed import packed

TABLE = {"players": [2, 3], "mask": "sensible", "max_rounds": 2, "reward": "score"}


def arrays(step):
    found = {each.name: getattr(step, each.name) for each in fields(step)}
    return {name: array for name, array in found.items() if array is not None}


def assert_same(step, other):
    assert arrays(step).keys() == arrays(other).keys()
    for name, array in arrays(step).items():
        assert array.dtype == arrays(other)[name].dtype
        assert np.array_equal(array, arrays(other)[name]), name


@pytest.mark.parametrize(("observation", "threads"), [("int8", 1), ("int8", 2), ("float", 1)])
def test_packed_features_are_the_padded_rows_in_use(observation, threads):
    options, dice = TABLE | {"observation": observation}, np.random.default_rng(0)
    padded = BatchEnv(70, move_features=True, **options)
    packed = BatchEnv(70, move_features="packed", threads=threads, **options)
    whole, step = padded.reset(0), packed.reset(0)
    for _ in range(40):
        assert whole.move_offsets is None and step.move_offsets[0] == 0
        assert (np.diff(step.move_offsets) == step.action_mask.sum(axis=1)).all()
        assert (step.move_features == whole.move_features[whole.move_features[..., 0] != 0]).all()
        actions = any_allowed(step.action_mask, dice)
        whole, step = padded.step(actions), packed.step(actions)


@pytest.mark.parametrize("observation", ["int8", "float"])
@pytest.mark.parametrize("move_features", [False, True, "packed"])
def test_a_batch_writes_the_same_steps_into_the_callers_arrays(move_features, observation):
    options = TABLE | {"move_features": move_features, "observation": observation}
    fresh, reusing, given = (BatchEnv(6, on_illegal="forfeit", **options) for _ in range(3))
    expected, reused, dice = fresh.reset(0), reusing.reset(0), np.random.default_rng(0)
    own = {name: np.ones_like(array) for name, array in arrays(expected).items()}
    if move_features == "packed":
        own["move_features"] = np.ones((6 * 200, 64), expected.move_features.dtype)
    first = reused.observation
    assert_same(given.reset(0, out=own), expected)
    for number in range(60):
        actions = any_allowed(expected.action_mask, dice)
        actions[0] = -1 if number == 7 else actions[0]
        expected, reused = fresh.step(actions), reusing.step(actions, out=reused)
        assert_same(reused, expected)
        assert_same(step := given.step(actions, out=own), expected)
        assert all(np.shares_memory(own[name], array) for name, array in arrays(step).items())
    assert reused.observation is first


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ({"player": np.zeros(3, np.int64)}, r"shape \(2,\), not int64 of shape \(3,\)"),
        ({"player": np.zeros(2, np.int32)}, "of int64"),
        ({"player": np.zeros(4, np.int64)[::2]}, "contiguous"),
        ({"player": np.frombuffer(bytes(16), np.int64)}, "writable"),
        ({"player": [0, 0]}, "not list"),
        ({"reward": np.zeros((2, 2), np.float32)}, "did you mean 'rewards'"),
        (dict.fromkeys(["terminated", "truncated"], np.zeros(2, bool)), "share memory"),
        (np.zeros(2), "an earlier step or a dict"),
    ],
)
def test_arrays_that_a_kernel_could_overrun_are_refused_and_no_game_changes(out, words):
    batch = BatchEnv(2)
    step, before = batch.reset(0), batch.states.keys()
    with pytest.raises(CubistError, match=words):
        batch.step(step.action_mask.argmax(axis=1), out=out)
    assert (batch.states.keys() == before).all()


def test_a_misspelt_kind_of_move_features_is_refused():
    with pytest.raises(CubistError, match="'packed'"):
        BatchEnv(2, move_features="pack")


def test_features_are_the_same_after_the_cache_of_recipes_has_filled_up():
    decks = [Deck.generate(seed, wild=True) for seed in range(64)]
    sizes = set.intersection(*(set(deck.player_counts) for deck in decks)) or {2}
    decks = [deck for deck in decks if min(sizes) in deck.player_counts]
    batch = BatchEnv(512, min(sizes), deck=decks, mask="sensible")
    batch.reset(0)
    keys = recipe_cache()[: RecipeCache.size].view(RecipeCache.dtype)["keys"]
    for _ in range(200):
        batch.play_randomly(5)
        before, states = keys[0], batch.states
        features = states.move_features()[2]
        if keys[0] < before:
            break
    assert keys[0] < before
    with ThreadPoolExecutor(1) as thread:  # which has a new cache
        assert (thread.submit(states.move_features).result()[2] == features).all()


def test_decks_with_the_same_shapes_and_other_points_do_not_share_projects():
    data = Deck.standard().to_dict()
    data["sculptures"] = [card | {"points": card["points"] + 3} for card in data["sculptures"]]
    usual, richer = States.deal(8, seed=0), States.deal(8, seed=0, deck=Deck.from_dict(data))
    before, after = (MOVE.split(states.move_features()[2]) for states in (usual, richer))
    assert (after["first_points"] > before["first_points"]).all()
    with ThreadPoolExecutor(1) as thread:  # which has a new cache
        assert (thread.submit(richer.move_features).result()[2] == richer.move_features()[2]).all()


@pytest.mark.parametrize("mask", ["legal", "sensible"])
def test_the_moves_that_a_batch_keeps_from_its_step_serve_only_its_own_mask(mask):
    batch, dice = BatchEnv(20, mask=mask), np.random.default_rng(0)
    step = batch.reset(0)
    for _ in range(30):
        step = batch.step(any_allowed(step.action_mask, dice))
    tables = packed(batch)
    found = [tables.packed_features(tables.rows, sensible)[0] for sensible in (False, True)]
    assert len(found[0]) > len(found[1])
    for features, asked in zip(found, ("legal", "sensible"), strict=True):
        assert np.array_equal(features, batch.states.move_features(asked)[2])
