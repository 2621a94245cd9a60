"""What every env does with the arguments that people pass."""

import warnings
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import psutil
import pytest
import torch

from cubist_agents.learning import CubistVecEnv, SolitaireVecEnv
from cubist_agents.solo.games import SoloGames
from cubist_env import BatchEnv, CubistError, Deck, Game, Move, Rules, States, cubist_v0

ID, END = "cubist_env:Cubist-v0", int(Move.parse("end"))
BATCHES = [BatchEnv, States.deal, CubistVecEnv, partial(gymnasium.make_vec, ID)]


SOLITAIRE = "cubist_env:Cubist-Solitaire-v0"
GYMNASIUMS = [partial(gymnasium.make, ID), partial(gymnasium.make_vec, ID, 2)]
OTHERS = [
    cubist_v0.env,
    partial(BatchEnv, 2),
    partial(CubistVecEnv, 2),
    partial(SolitaireVecEnv, 2, "bench"),
    partial(gymnasium.make, SOLITAIRE, cards="bench"),
    partial(gymnasium.make_vec, SOLITAIRE, 2, cards="bench"),
]


@pytest.mark.parametrize("env", GYMNASIUMS + OTHERS)
def test_a_misspelt_option_or_value_is_refused_with_the_nearest(env):
    with pytest.raises(CubistError, match="no option 'masks'; did you mean 'mask'"):
        env(masks="legal")
    with pytest.raises(CubistError, match="mask must be.*did you mean 'sensible'"):
        env(mask="sensibel")


@pytest.mark.parametrize("env", GYMNASIUMS + OTHERS)
def test_a_rule_is_no_option_of_an_env(env):
    with pytest.raises(CubistError, match="no option 'mirrors'"):
        env(mirrors=True)


@pytest.mark.parametrize("env", [cubist_v0.env, *GYMNASIUMS])
def test_packed_features_are_refused_where_no_space_can_hold_them(env):
    with pytest.raises(CubistError, match="'packed' is for BatchEnv and SB3"):
        env(move_features="packed")


def test_the_sb3_env_uses_a_seed_and_a_position_for_one_reset():
    envs, start = CubistVecEnv(2), Game(2, 5)
    with pytest.raises(CubistError, match=r"call reset\(\) first"):
        envs.action_masks()
    with pytest.raises(CubistError, match="one dict, or a list of 2"):
        envs.set_options([{}])
    envs.set_options({"position": start})
    key = start.key()
    start.play("end")
    envs.reset()
    assert [game.key() for game in envs.get_attr("game")] == [key, key]
    envs.seed(3)
    first = envs.reset()
    assert envs.get_attr("game")[0].key() != key and (envs.reset() != first).any()


def reset(env, options):
    if isinstance(env, CubistVecEnv):
        env.set_options(options)
        return env.reset()
    return env.reset(options=options)


@pytest.mark.parametrize(
    "env", [cubist_v0.env, partial(gymnasium.make, ID), *(partial(b, 2) for b in BATCHES[2:])]
)
def test_an_unknown_reset_option_is_refused(env):
    with pytest.raises(CubistError, match="no reset option 'positions'.*did you mean 'position'"):
        reset(env(), {"positions": Game(2, 0)})


def test_options_that_are_not_a_dict_are_refused():
    with pytest.raises(CubistError, match="options must be a dict"):
        cubist_v0.env().reset(options=Game(2, 0))


@pytest.mark.parametrize(
    "form",
    [float, np.uint16, np.float32, np.array, Move.parse, torch.tensor, lambda n: np.array([n])],
)
def test_an_action_is_anything_that_holds_one_whole_number(form):
    aec, single = cubist_v0.env(), gymnasium.make(ID, on_illegal="raise", seat=0)
    for action in (form(END), [form(END)]):
        aec.reset(seed=0), single.reset(seed=0)
        aec.step(action), single.step(action)
        assert (aec.game.turn, single.unwrapped.game.turn) == (1, 2)
    for batch in (BatchEnv(2), CubistVecEnv(2, seat=0), gymnasium.make_vec(ID, 2, seat=0)):
        batch.reset()
        batch.step([form(END), END])
        assert batch.states.turn.all()


@pytest.mark.parametrize("batch", BATCHES)
def test_a_deck_or_table_size_with_no_row_is_refused(batch):
    decks = ["standard", Deck.generate(0)]
    with pytest.raises(CubistError, match=r"1 of the 4 pairings.*training-0@\w+ with 3 players"):
        batch(3, players=[2, 3], deck=decks)
    with warnings.catch_warnings(action="error"):
        batch(4, players=[2, 3], deck=decks)
        batch(2, deck=decks * 3)


def test_a_single_env_refuses_a_second_deck_and_a_training_check_does_not():
    with pytest.raises(CubistError, match="never be played"):
        gymnasium.make(ID, deck=["standard", Deck.generate(0)])
    with warnings.catch_warnings(action="error"):
        SoloGames(2, (2, 3, 4))


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))


@pytest.mark.parametrize("batch", BATCHES)
def test_a_batch_that_cannot_fit_in_memory_is_refused(batch, little_memory):
    with pytest.raises(CubistError, match=r"4,000,000 games need .* and 0\.1 GB is free"):
        batch(4_000_000)


def test_successors_that_cannot_fit_in_memory_are_refused(little_memory):
    moving = States.deal(1, seed=0)
    ends = moving.children()[2]
    for one, expand in ((moving, States.children), (ends[ends.is_chance][0], States.outcomes)):
        assert len(expand(one[np.zeros(100, int)])[2]) > 100
        with pytest.raises(CubistError, match=r"100,000 games need .* and 0\.1 GB is free"):
            expand(one[np.zeros(100_000, int)])


@pytest.mark.parametrize("batch", [BatchEnv, *BATCHES[2:]])
def test_move_features_and_floats_count_towards_the_memory(batch, little_memory):
    batch(1000, move_features=True, observation="int8")
    with pytest.raises(CubistError, match="memory"):
        batch(1000, move_features=True, observation="float")


@pytest.mark.parametrize("batch", BATCHES[2:])
@pytest.mark.parametrize("count", [2.0, np.int32(2)])
def test_the_number_of_envs_may_be_any_whole_number(batch, count):
    envs = batch(count, players=3.0, seat=np.int8(1), max_rounds=5.0)
    envs.reset()
    assert type(envs.num_envs) is int and envs.states.player.tolist() == [1, 1]


def test_a_position_may_be_a_game_a_dict_a_file_or_a_states(tmp_path):
    games = [Game(2, 5), Game(2, 6)]
    games[1].save(path := tmp_path / "it's here, too.json")
    keys = States.of(games).keys().tolist()
    for given in (States.of(games), [games[0].to_dict(), path], (States.of(games[0]), str(path))):
        batch, vector, sb3 = BatchEnv(2), gymnasium.make_vec(ID, 2), CubistVecEnv(2)
        batch.reset(positions=given)
        reset(vector, {"position": given}), reset(sb3, {"position": given})
        assert all(each.states.keys().tolist() == keys for each in (batch, vector, sb3))
    env = cubist_v0.env()
    env.reset(options={"position": path})
    assert env.game.key() == games[1].key()


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        (7, "a position is a Game, its to_dict"),
        (States.deal(2, seed=0).apply([-1, END]), "row 1: the position waits for a roll"),
        ([Game(2, 0)] * 3, "one position or 2, not 3"),
        (
            [Game(2, 0), Game(3, 0, rules=Rules(mirrors=True))],
            "row 1: the position has players=3 and mirrors=True, but the env has 2 and False",
        ),
        (Game(2, 0, deck=Deck.generate(0)).to_dict(), "deck 'training-0@.*not 'standard'"),
    ],
)
def test_a_refused_position_says_why_and_changes_nothing(positions, message):
    batch = BatchEnv(2)
    batch.reset(0)
    keys = batch.states.keys()
    with pytest.raises(CubistError, match=message):
        batch.reset(1, positions)
    assert (batch.states.keys() == keys).all()


def test_a_slip_says_what_to_pass():
    with pytest.raises(CubistError, match="opponent"):
        gymnasium.make(ID, opponents=lambda game: "end")
    with pytest.raises(CubistError, match="0 is not one of player_0, player_1"):
        cubist_v0.env().action_space(0)
    env = cubist_v0.env()
    env.reset()
    with pytest.raises(CubistError, match="max_iter must be a number"):
        env.agent_iter(None)
    with pytest.raises(CubistError, match="not a dict"):
        cubist_v0.split({"observation": Game(2, 0).observe()})
