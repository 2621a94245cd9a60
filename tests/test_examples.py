"""Other people's trainers run on our envs. Those marked `trainers` need `make test-trainers`."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from cubist_agents import make
from cubist_env import Game

EXAMPLES = Path(__file__).parent.parent / "examples"

pytestmark = pytest.mark.filterwarnings("error:Games keep being forfeited")


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def is_finite(path):
    tensors = [value for value in torch.load(path).values() if isinstance(value, torch.Tensor)]
    return tensors and all(tensor.isfinite().all() for tensor in tensors)


@pytest.mark.parametrize("processes", [False, True])
def test_maskable_ppo_plays_whole_games_and_its_model_is_an_agent(processes, tmp_path, capsys):
    example("sb3_maskable_ppo")["main"](256, 2, processes, tmp_path / "model.zip")
    # Unmasked actions would forfeit each game at once.
    assert float(re.findall(r"ep_len_mean\s*\|\s*(\S+)", capsys.readouterr().out)[-1]) > 10
    game = Game(seed=0)
    assert make(f"sb3:{tmp_path / 'model.zip'}").act(game) in game.legal_moves()


def test_self_play_finishes_games_and_changes_its_network(tmp_path, capsys):
    main = example("self_play_ppo")["main"]
    main(steps=0, games=2, players=3, out=tmp_path / "before.pt")
    main(steps=1600, games=2, players=3, out=tmp_path / "after.pt")
    assert "games ended" in capsys.readouterr().out
    assert is_finite(tmp_path / "after.pt")
    before, after = torch.load(tmp_path / "before.pt"), torch.load(tmp_path / "after.pt")
    assert not any(torch.equal(before[name], after[name]) for name in before if "weight" in name)


def test_in_self_play_a_loser_sees_its_loss_and_no_game_leaks_into_the_next():
    names = example("self_play_ppo")
    # Seat 0 moves, seat 1 moves twice and wins, and then seat 0 begins another game.
    players = np.array([[0], [1], [1], [0], [1]])
    values = np.array([[0], [0], [0], [0], [0.5]])
    rewards = np.array([[[0, 0]], [[0, 0]], [[-1, 1]], [[0, 0]]])
    ended = np.array([[False], [False], [True], [False]])
    expected = [-1, names["GAMMA"] * names["LAMBDA"], 1, -0.5 * names["GAMMA"]]
    assert names["advantages"](players, values, rewards, ended)[:, 0] == pytest.approx(expected)


@pytest.mark.trainers
def test_torchrl_trains_on_whole_games_of_the_aec_env(tmp_path, capsys):
    example("torchrl_ppo")["main"](games=2, players=3, out=tmp_path / "actor.pt")
    lengths = re.findall(r"game \d: (\d+) moves", capsys.readouterr().out)
    assert [50 < int(length) < 10_000 for length in lengths] == [True, True]
    assert is_finite(tmp_path / "actor.pt")


@pytest.mark.trainers
def test_tianshou_trains_on_the_one_seat_env_with_no_illegal_action(tmp_path, capsys):
    example("tianshou_dqn")["main"](steps=1024, out=tmp_path / "net.pt")
    assert re.search(r"1,024 steps in [1-9]\d* finished games", capsys.readouterr().out)
    assert is_finite(tmp_path / "net.pt")
