"""What the networks are trained towards, on examples small enough to work by hand."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from cubist_agents.learning.buffer import PackedRolloutBuffer
from cubist_agents.learning.search_games import Choices, td_targets
from cubist_agents.networks.policy import KIND
from cubist_env.encoding.move_features import MOVE
from cubist_env.rules.actions import ACTIONS


def both_seats(*first):
    return np.array([[chance, 1 - chance] for chance in first])


# Seat 0 wins game 0 after three searches, and loses game 1 after two.
SEARCHES = [
    Choices(np.array([0, 1]), best=both_seats(0.5, 0.5), chosen=both_seats(0.5, 0.5)),
    Choices(np.array([0]), best=both_seats(0.6), chosen=both_seats(0.4)),  # it explored
    Choices(np.array([1, 0]), best=both_seats(0.2, 0.8), chosen=both_seats(0.2, 0.8)),
]


@pytest.mark.parametrize(
    ("td_lambda", "expected"),
    [
        # The last ending's target is the result. Before that, each is the best value of the next
        # search, plus λ times the error in the value of the ending that the next search chose.
        # Game 0: 0.8 + 0.5 (1 - 0.8) = 0.9, then 0.6 + 0.5 (0.9 - 0.4) = 0.85.
        # Game 1: 0.2 + 0.5 (0 - 0.2) = 0.1.
        (0.5, [(0.85, 0.1), (0.9,), (0, 1)]),
        (0.0, [(0.6, 0.2), (0.8,), (0, 1)]),  # the next search's best value alone
        (1.0, [(1.2, 0), (1,), (0, 1)]),  # the result, plus the 0.2 that exploring cost
    ],
)
def test_td_targets_match_a_worked_example(td_lambda, expected):
    shares = both_seats(1.0, 0.0)
    for found, first in zip(td_targets(SEARCHES, shares, td_lambda), expected, strict=True):
        assert found == pytest.approx(both_seats(*first))
    assert (shares == both_seats(1, 0)).all()


def test_gae_advantages_and_returns_match_a_worked_example_and_stay_with_their_moves():
    # Two games and three steps. The second game ends at step 1, and another begins at step 2.
    rewards = [[1, 0], [0, -1], [2, 0]]
    values = [[1, 2], [2, 1], [1, 4]]
    starts = [[1, 1], [0, 0], [0, 1]]
    buffer = PackedRolloutBuffer(
        3, None, spaces.Discrete(ACTIONS), "cpu", gamma=0.5, gae_lambda=0.8, n_envs=2
    )
    for step in range(3):
        # A position is known by its action, and has one more move than that.
        actions, features = np.array([step, 3 + step]), np.zeros((2, 30, MOVE.size), np.int8)
        features[:, :, KIND] = np.arange(30) <= actions[:, None]
        said = torch.tensor(values[step], dtype=torch.float32), torch.zeros(2)
        buffer.add({"move_features": features}, actions, rewards[step], starts[step], *said)
    buffer.compute_returns_and_advantage(torch.tensor([4.0, 2.0]), np.array([False, False]))
    # δ = reward + 0.5 × the next value - the value, and A = δ + 0.4 × the next A, within a game.
    # First:  δ = 1, -1.5, 3, so from the last, A = 3, -1.5 + 1.2 = -0.3, 1 - 0.12 = 0.88.
    # Second: δ = -1.5, -2, -3, so from the last, A = -3, -2 (it ended), -1.5 - 0.8 = -2.3.
    advantages = [0.88, -0.3, 3, -2.3, -2, -3]
    returns = [1.88, 1.7, 4, -0.3, -1, 1]  # A + the value
    seen = []
    for batch in buffer.get(4):
        seen += (actions := batch.actions.long().tolist())
        assert batch.advantages.tolist() == pytest.approx(np.take(advantages, actions), abs=1e-6)
        assert batch.returns.tolist() == pytest.approx(np.take(returns, actions), abs=1e-6)
        assert (batch.observations["counts"] == batch.actions + 1).all()
    assert sorted(seen) == list(range(6))
