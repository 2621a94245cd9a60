"""What the agents with a network say of a batch of positions."""

from functools import cache

import numpy as np
import pytest
from positions import game_at, wander

from cubist_agents import make
from cubist_agents.networks.policy import score_moves
from cubist_agents.networks.value import describe_seats, estimate_chances
from cubist_agents.registry import shipped_weights
from cubist_env import BatchEnv, CubistError, Deck, Game, Move, Rules, States
from cubist_env.packed import packed


@cache
def games():
    """Positions of several table sizes, decks and rules, with each game's end among them."""
    found = []
    for game in (
        Game(2, 1),
        Game(4, 2, rules=Rules(mirrors=True)),
        Game(3, 3, deck=Deck.generate(1)),
    ):
        found += [game.copy() for _ in wander(game, 0, 5000)][::9]
        assert game.is_over
        found.append(game)
    return found


def at_chance():
    after = States.of(games()).children("sensible")[2]
    return after[after.is_chance][::5]


def test_values_are_chances_by_seat_with_zeros_where_nobody_sits():
    states = States.concatenate([States.of(games()), at_chance()])
    values = make("champion").values(states)
    assert values.shape == (len(states), 4)
    np.testing.assert_allclose(values.sum(axis=1), 1)
    assert not values[np.arange(4) >= states.players[:, None]].any()
    assert states.is_over.sum() == 3
    assert np.array_equal(values[states.is_over], states.shares[states.is_over])


def test_a_rows_value_is_the_same_alone_as_in_a_mixed_batch():
    champion = make("champion")
    together = champion.values(States.of(games()))
    assert np.array_equal(together, champion.values(games()))
    for game, row in zip(games(), together, strict=True):
        assert champion.values(game).tolist() == [row[: game.players].tolist()]


def test_where_a_move_is_due_the_value_is_that_of_the_best_ending():
    """So it is the value of the position, before its luck, that the agent's own line leads to."""
    champion, states = make("champion,budget=300"), States.deal(20, players=3, seed=0)
    after = states[:]
    for row, line in enumerate(champion.plan_batch(states)):
        for action in line:
            after[row] = after[row].apply([action])
    assert after.is_chance.all()
    np.testing.assert_allclose(champion.values(states), champion.values(after), atol=1e-9)


def test_where_chance_is_due_the_value_is_the_networks_alone():
    """Neither the search's budget nor the moves that it is denied can matter there."""
    states = at_chance()
    narrow, wide = make("champion,budget=1,deny=workroom"), make("champion")
    assert np.array_equal(narrow.values(states), wide.values(states))
    assert not np.allclose(narrow.values(games()), wide.values(games()), atol=0.01)


def test_the_network_alone_gives_a_finished_game_its_shares():
    game = games()[-1]
    network = shipped_weights("champion").network()
    features, (chances,) = (
        describe_seats(network, packed(game)),
        estimate_chances(network, packed(game)),
    )
    assert chances.tolist() == States.of(game).shares[0].tolist() and not features.any()


def test_values_takes_an_env_a_generator_and_no_games():
    champion, batch = make("champion"), BatchEnv(3)
    batch.reset(seed=0)
    assert np.array_equal(champion.values(batch), champion.values(batch.states))
    assert champion.values(Game(2, seed) for seed in range(3)).shape == (3, 2)
    assert champion.values([]).shape == (0, 0)


@pytest.mark.parametrize(
    "wrong", [None, 3, "", "game", {}, Game(2, 0).to_dict(), [Game(2, 0), None], np.zeros((2, 5))]
)
def test_values_says_what_it_takes(wrong):
    with pytest.raises(CubistError, match="pass States or Games"):
        make("champion").values(wrong)


def test_priors_are_the_softmax_of_the_sensible_moves_scores():
    states = States.of([game for game in games() if not game.is_over])
    rows, actions, features = states.move_features("sensible")
    expected = np.zeros((len(states), 672))
    expected[rows, actions] = np.exp(score_moves(shipped_weights("ppo").network(), features))
    expected /= expected.sum(axis=1, keepdims=True)
    priors = make("ppo").priors(states)
    np.testing.assert_allclose(priors, expected, atol=1e-6)
    assert not priors[~states.action_mask("sensible")].any()
    assert np.array_equal(priors.argmax(axis=1), make("ppo").act_batch(states))


def test_priors_are_zero_where_no_move_is_due():
    states = States.concatenate([at_chance(), States.of(games()[-1])])
    priors = make("ppo").priors(states)
    assert priors.shape == (len(states), 672) and not priors.any()


def test_a_denied_moves_probability_goes_to_the_others():
    states = States.of(game_at(tray=[3, 3]))
    is_bid = np.array([Move.parse(action).kind == "bid" for action in range(672)])
    free, denied = (make(name).priors(states)[0] for name in ("ppo", "ppo,deny=artists"))
    assert free[is_bid].any() and not denied[is_bid].any()
    np.testing.assert_allclose(denied[~is_bid], free[~is_bid] / free[~is_bid].sum(), atol=1e-6)


def test_priors_says_what_it_takes():
    with pytest.raises(CubistError, match="States.of"):
        make("ppo").priors([Game(2, 0)])
