"""`master`, and the same search around a user's networks."""

import os
import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from positions import award, game_at, position

from cubist_agents import make, search_with
from cubist_agents.networks.weights import Weights
from cubist_agents.play.runner import play_games
from cubist_agents.players.builtin import DENIALS
from cubist_agents.registry import SHIPPED, shipped_weights
from cubist_env import CubistError, Deck, Game, States
from cubist_env.formats.notation import MOVES


@pytest.fixture(scope="module")
def master():
    return make("master,budget=20")


@pytest.fixture(scope="module")
def states():
    """Positions from all stages of games of each size, some of them in mid-turn."""
    ppo, parts = make("ppo"), []
    going = States.deal(6, players=[2, 3, 4], seed=1)
    for step in range(90):
        going = going.step(ppo.act_batch(going), step)
        parts += [going[~going.is_over]] * (step % 9 == 0)
    return States.concatenate(parts)


def after_line(state, line):
    for action in line:
        state = state.apply([action])
    return state


def test_with_no_budget_master_plays_its_policys_likeliest_move(states):
    alone = make("master,budget=0")
    priors, actions = alone.priors(states), alone.act_batch(states)
    assert priors.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert priors[np.arange(len(states)), actions] == pytest.approx(priors.max(axis=1), rel=1e-3)


def test_a_line_is_legal_and_stops_at_the_first_luck(master, states):
    for row, line in enumerate(master.plan_batch(states)):
        assert not after_line(states[row], line[:-1]).is_chance[0]
        last = after_line(states[row], line)
        assert last.is_chance[0] or last.is_over[0]


def test_a_wider_search_finds_endings_that_the_network_likes_better(states):
    movers = np.arange(len(states)), states.player
    narrow, wide = (make(f"master,budget={n}").search(states).best[movers] for n in (0, 60))
    assert (wide >= narrow - 1e-9).all() and (wide > narrow + 1e-3).any()


def asked_by(master, states, **settings):
    """How many positions the search asks the policy about, and the endings that it chooses."""
    asked = []

    def priors(these):
        asked.append(len(these))
        return master.priors(these)

    model = SimpleNamespace(priors=priors, values=partial(master.values, search=False))
    keys = search_with(model, 100, **settings).search(states).endings.keys()
    return sum(asked), keys


def test_pruning_asks_the_policy_less_and_seldom_changes_the_line(states):
    agent = make("grandmaster")
    (whole, before), (pruned, after) = (asked_by(agent, states, prune=x) for x in (False, True))
    assert pruned < 0.75 * whole
    assert np.mean(before == after) > 0.9
    assert asked_by(agent, states, prune=True, temperature=50)[0] > 0.95 * whole


def test_a_pruned_search_still_lists_several_lines():
    assert len(make("grandmaster").best_turns(Game(2, seed=3), 8)) == 8


def test_a_search_gives_the_positions_and_values_along_its_lines(master, states):
    found = master.search(states)
    assert found.lines == master.plan_batch(states)
    assert found.chosen == pytest.approx(master.values(found.endings, search=False))
    actions = np.concatenate(found.lines)
    assert found.rows.tolist() == [row for row, line in enumerate(found.lines) for _ in line]
    assert not (np.isfinite(found.action_values) & ~found.positions.action_mask("sensible")).any()
    played = found.action_values[np.arange(len(actions)), actions]
    assert np.mean(played >= found.action_values.max(axis=1) - 1e-5) > 0.95
    first = found.rows.searchsorted(np.arange(len(states)))
    assert (found.positions[first].keys() == states.keys()).all()


@pytest.mark.parametrize("budget", [0, 10])
def test_a_temperature_varies_the_play_by_the_seed_alone(budget, states):
    cold, warm = make(f"master,budget={budget}"), make(f"master,budget={budget},temperature=1")
    assert cold.plan_batch(states, 1) == cold.plan_batch(states, 2)
    assert warm.plan_batch(states, 1) == warm.plan_batch(states, 1) != warm.plan_batch(states, 2)


def test_at_temperature_1_the_policy_alone_is_sampled():
    states = States.of(game_at(tray=[3, 4]))[[0] * 4000]
    agent = make("master,budget=0,temperature=1")
    seen = np.bincount(agent.act_batch(states, np.arange(4000)), minlength=672) / 4000
    assert seen == pytest.approx(agent.priors(states[0])[0], abs=0.03)


def test_lines_that_differ_only_by_a_turn_of_the_shape_are_listed_once(master):
    game = game_at(A={"0,0": [3]}, tray=[4])
    besides = [move for move in game.legal_moves() if str(move).startswith("build 4 A")]
    lines = [line for line, _ in make("master").best_turns(game, 100)]
    assert len(besides) == 4
    assert sum(line[0] in besides and len(line) == 2 for line in lines) == 1


def test_best_turns_begin_with_the_line_that_is_played(master, states):
    for row in range(0, len(states), 5):
        turns = master.best_turns(game := states.game(row), 4)
        assert [int(move) for move in turns[0][0]] == master.plan_batch(states[row])[0]
        chances = [each[game.current_player] for _, each in turns]
        assert chances == sorted(chances, reverse=True)


def test_values_are_chances_at_every_kind_of_position(master, states):
    ended = play_games([make("greedy")] * 2, [0]).record(0).replay()
    mixed = States.concatenate([states, master.search(states).endings, States.of(ended)])
    for search in (True, False):
        values = master.values(mixed, search=search)
        assert values.sum(axis=1) == pytest.approx(1)
        assert not values[np.arange(4) >= mixed.players[:, None]].any()
        assert values[-1].tolist() == mixed.shares[-1].tolist()
    assert master.values(States()).shape[0] == len(master.search(States()).lines) == 0


@pytest.mark.parametrize(
    ("rival", "ends"), [(["fountain"], True), (["fountain", "citadel"], False)]
)
def test_master_ends_the_game_only_if_that_wins_it(master, rival, ends):
    table = position(A={"0,0": [1, 1], "1,0": [2, 2]}, shown=["twins", "gate", "wave"])
    award(award(table, 0, "bench", "anvil", "podium", "corner"), 1, *rival)
    game = Game.from_dict(table, seed=0)
    while game.current_player == 0 and not game.is_over:
        game.play(master.act(game))
    assert game.winners == [0] * ends


def test_the_features_of_each_seat_stay_within_their_bounds(master):
    from cubist_agents.networks.master_features import MASTER_SEAT

    decks = [Deck.generate(seed, wild=True) for seed in range(11)]
    going = States.deal(33, players=[2, 3, 4], seed=0, deck=decks)
    for step in range(60):
        features = master.seat_features(going)
        assert ((features >= MASTER_SEAT.low) & (features <= MASTER_SEAT.high)).all()
        going = going.step(make("greedy").act_batch(going), step)


def test_given_masters_networks_a_users_search_plays_as_master_does(master, states):
    calls = []

    def priors(asked):
        calls.append(len(asked))
        return master.priors(asked)

    model = SimpleNamespace(priors=priors, values=lambda asked: master.values(asked, search=False))
    ours, theirs = master.search(states), search_with(model, 20).search(states)
    assert calls[0] == len(states) and len(calls) < 60
    # They part where a line passes a draw: a user's policy is shown a card there.
    assert np.mean(ours.endings.keys() == theirs.endings.keys()) > 0.85
    assert np.abs(ours.best - theirs.best).mean() < 0.002


def test_a_users_search_plays_whole_games_and_beats_the_planner():
    agent, planner = search_with(make("master"), 5), make("planner")
    assert play_games([planner, agent], range(40)).shares[:, 1].mean() > 0.55
    assert agent.act(game := Game(3, seed=0)) in game.legal_moves()


@pytest.mark.parametrize("part", DENIALS)
def test_a_users_search_does_without_a_part_as_master_does(master, states, part):
    model = SimpleNamespace(priors=master.priors, values=partial(master.values, search=False))
    free, denied = (search_with(model, 20, deny=deny).search(states) for deny in ([], part))
    for found, uses in ((free, True), (denied, False)):
        assert any(DENIALS[part](MOVES[each]) for line in found.lines for each in line) == uses
    ours = make(f"master,budget=20,deny={part}").search(states)
    assert (ours.best - denied.best)[np.arange(len(states)), states.player].mean() < 0.008


@pytest.mark.parametrize("deny", ["dice", ["museum", "dice"], None, 3])
def test_a_users_search_refuses_to_deny_what_is_no_part(master, deny):
    with pytest.raises(CubistError, match="deny must be"):
        search_with(master, deny=deny)


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"priors": lambda s: np.ones((len(s), 3))}, r"priors must have the shape \(1, 672\)"),
        ({"priors": lambda s: np.full((len(s), 672), np.nan)}, "priors must be probabilities"),
        ({"priors": lambda s: np.full((len(s), 672), -2.0)}, "priors must be probabilities"),
        ({"priors": lambda s: "all"}, "priors must be an array"),
        ({"values": lambda s: np.ones(len(s))}, "values must have the shape"),
        ({"values": lambda s: np.zeros((len(s), 2))}, "values must be probabilities"),
        ({"values": None}, "has no values"),
    ],
)
def test_a_models_wrong_answer_is_refused(master, answers, words):
    model = SimpleNamespace(**{"priors": master.priors, "values": master.values} | answers)
    with pytest.raises(CubistError, match=words):
        search_with(model, 2).act_batch(States.deal(1, seed=0))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("master,budget=10001", "budget must be"),
        ("master,temperature=-1", "temperature must be"),
        ("master,temperature=nan", "temperature must be"),
        ("master,temperature=warm", "temperature must be"),
        ("champion,temperature=1", "temperature"),
        ("master,prune=3", "prune must be"),
        ("ppo,prune=true", "it takes no prune"),
        ("planner,temperature=1", "temperature"),
        ("champion,budget=0", "budget must be"),
        ("planner,budget=0", "budget must be"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(name, words):
    with pytest.raises(CubistError, match=words):
        make(name)


def test_a_file_or_folder_named_master_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("master")
    shutil.copy(SHIPPED / "ppo.safetensors", "master/policy.safetensors")
    with pytest.raises(CubistError, match=r"write builtin:master or \./master"):
        make("master,budget=3")
    assert hasattr(make("builtin:master,budget=3"), "search")
    assert not hasattr(make("./master"), "search")


def test_masters_weights_with_a_network_missing_are_refused(tmp_path):
    tensors = shipped_weights("master").tensors
    half = {name: tensor for name, tensor in tensors.items() if name.startswith("policy.")}
    Weights("master", half).save(tmp_path / "half.safetensors")
    with pytest.raises(CubistError, match="in the value network, the tensor .* is missing"):
        make(tmp_path / "half.safetensors")


def test_a_search_depends_on_no_other_before_it_or_inside_it(master, monkeypatch):
    states = States.deal(6, seed=0)
    expected, nested = search_with(master, 8).plan_batch(states, 0), []

    def values(endings):
        if not nested:
            nested.append(len(endings))
            agent.plan_batch(States.deal(6, seed=1), 0)
        return master.values(endings, search=False)

    monkeypatch.setattr("cubist_agents.players.guided.search_with._MOST_ENDINGS", 5)
    agent = search_with(SimpleNamespace(priors=master.priors, values=values), 8)
    for rows in (2, 6, 6, 3):
        nested.clear()
        assert agent.plan_batch(states[-rows:], 0) == expected[-rows:] and nested == [5]


def test_a_seeded_search_with_agent_plays_as_one_made_with_that_seed():
    def moves(agent):
        return [agent.act(Game(seed=seed)) for seed in range(12)]

    used, fresh = (search_with(make("master"), 0, temperature=3, seed=seed) for seed in (0, 5))
    assert moves(used) != moves(used.seeded(5)) == moves(fresh)
