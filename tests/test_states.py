import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positions import game_at, wander

from cubist_agents import make
from cubist_env import BatchEnv, CubistError, Deck, Game, IllegalMove, Move, Rules, States
from cubist_env.packed import packed
from cubist_env.rules.options import OPTIONS

END = int(Move.parse("end"))
VALUES = {name: st.sampled_from(each.values) for name, each in OPTIONS.items()}
RULES = st.builds(Rules, **VALUES | {"first_roll": st.tuples(*[VALUES["first_roll"]] * 4)})


@st.composite
def new_games(draw):
    seed = draw(st.integers(0, 2**32))
    deck = draw(st.sampled_from([None, False, True]))
    deck = Deck.standard() if deck is None else Deck.generate(seed, wild=deck)
    return Game(draw(st.sampled_from(deck.player_counts)), seed, deck=deck, rules=draw(RULES))


def assert_shows(states, games):
    """Every row says what its game says."""
    assert states.player.tolist() == [game.current_player for game in games]
    assert states.players.tolist() == [game.players for game in games]
    assert states.turn.tolist() == [game.turn for game in games]
    assert states.is_over.tolist() == [game.is_over for game in games]
    assert not states.is_chance.any()
    assert (states.keys() == States.of(games).keys()).all()
    masks = {mask: states.action_mask(mask) for mask in ("legal", "sensible")}
    for row, game in enumerate(games):
        empty = [0] * (max(states.players) - game.players)
        shares = [(seat in game.winners) / (len(game.winners) or 1) for seat in range(game.players)]
        assert states.scores[row].tolist() == game.scores + empty
        assert states.shares[row].tolist() == shares + empty
        assert (states.observe()[row] == game.observe()).all()
        for seat in range(game.players):
            assert (states[row].observe(seat)[0] == game.observe(seat)).all()
        for mask, found in masks.items():
            assert found[row].nonzero()[0].tolist() == list(map(int, game.legal_moves(mask)))
        assert states.game(row, 0).key() == game.key()


def assert_leads_to_the_same(after, game, move, given, dice):
    """Follows every outcome of the next chance, and one of those to its end."""
    chances = game.chances(move, given)
    rows, odds, outcomes = after.outcomes()
    assert after.is_chance[0] == bool(chances)
    assert odds.tolist() == [odd for _, odd in chances] and not rows.any()
    if not chances:
        played = game.copy(0)
        played.play(move, given)
        assert after.game(0, 0).key() == played.key()
        return
    assert not after.action_mask().any()
    further, waiting = dice.randrange(len(chances)), outcomes.is_chance
    for index, (outcome, _) in enumerate(chances):
        if index == further or not waiting[index]:
            assert_leads_to_the_same(outcomes[index], game, move, (*given, outcome), dice)


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.lists(new_games(), min_size=1, max_size=3), st.integers(0, 1000))
def test_states_agree_with_games_on_every_move_outcome_and_observation(games, seed):
    dice, walks = random.Random(seed), [wander(game, seed, 250) for game in games]
    for step in range(251):
        moves = [next(walk, None) for walk in walks]  # each plays the move that it gave last
        if step % 25 and all(moves):
            continue
        assert_shows(states := States.of(games), games)
        rows, actions, children = states.children()
        legal = [(row, int(move)) for row, game in enumerate(games) for move in game.legal_moves()]
        assert list(zip(rows.tolist(), actions.tolist(), strict=True)) == legal
        assert (children.keys() == states[rows].apply(actions).keys()).all()
        for index, (row, action) in enumerate(legal):
            assert_leads_to_the_same(children[index], games[row], action, (), dice)
        if not all(moves):
            break


@pytest.mark.parametrize("mask", ["legal", "sensible"])
def test_states_show_what_a_batch_shows_until_games_end(mask):
    table = {"players": [2, 3, 4], "deck": [None, Deck.generate(1)], "rules": Rules(mirrors=True)}
    batch, agent = BatchEnv(12, mask=mask, move_features=True, **table), make("greedy")
    step = batch.reset(5)
    assert (States.deal(12, seed=5, **table).keys() == batch.states.keys()).all()
    ended = 0
    for _ in range(200):
        states, actions = batch.states, agent.act(batch)
        rows, listed, features = states.move_features(mask)
        assert (states.observe() == step.observation).all()
        assert (states.action_mask(mask) == step.action_mask).all()
        assert np.array_equal((rows, listed), step.action_mask.nonzero())
        assert (features == step.move_features[step.move_features[..., 0] != 0]).all()
        step, after = batch.step(actions), states.apply(actions)
        assert (after.is_over == step.terminated).all()
        if len(over := after.is_over.nonzero()[0]):
            assert_shows(after[over], [batch.last_game(row) for row in over])
            ended += len(over)
    assert ended > 6


def test_a_states_holds_nothing_of_the_luck_to_come():
    game = Game(2, 1)
    assert pickle.dumps(States.of(game)) == pickle.dumps(States.of(game.copy(99)))
    batch = BatchEnv(1)
    batch.reset(7, positions=game)
    assert pickle.dumps(batch.states) == pickle.dumps(States.of(game))


def test_each_row_is_sampled_on_its_own_at_the_true_odds():
    waiting = States.deal(1, seed=0).apply([END])
    _, odds, outcomes = waiting.outcomes()
    drawn = waiting[[0] * 36_000].sample(3)
    counts = Counter(drawn.keys().tolist())
    seen = np.array([counts[key] for key in outcomes.keys().tolist()])
    assert seen.sum() == 36_000 and ((seen - 36_000 * odds) ** 2 / (36_000 * odds)).sum() < 45
    assert (drawn.keys() == waiting.step([-1] * 36_000, 3, [0] * 36_000).keys()).all()
    assert (drawn.keys() != waiting[[0] * 36_000].sample(4).keys()).mean() > 0.9


def test_a_step_is_a_gather_a_move_and_a_sample():
    states, rows = States.deal(6, [2, 3], seed=1), [5, 0, 0, 3]
    actions = [END, -1, END, states.action_mask()[3].argmax()]
    stepped = states.step(actions, 9, rows)
    assert (stepped.keys() == states[rows].apply(actions).sample(9).keys()).all()
    assert stepped.turn.tolist() == [1, 0, 1, 0] and stepped.keys()[1] == states.keys()[0]


def test_a_position_at_chance_is_observed_but_is_no_game():
    waiting = States.deal(1, seed=0).apply([END])
    assert (waiting.player[0], waiting.observe().shape) == (1, (1, len(Game().observe())))
    assert len(waiting.children()[0]) == len(waiting.move_features()[0]) == 0
    with pytest.raises(CubistError, match="sample"):
        waiting.game(0)
    with pytest.raises(IllegalMove, match="must be -1"):
        waiting.apply([END])


def test_rows_keep_their_own_deck_and_rules_through_gather_scatter_and_pickle():
    games = [Game(2, 0), Game(2, 0, rules=Rules(mirrors=True)), Game(4, 0, deck=Deck.generate(3))]
    pool = States.deal(4, seed=0, deck="balanced")
    first = pool[0]
    pool[[3, 1, 2]] = States.of(games)
    assert len(set(pool.keys().tolist())) == 4 and first.keys()[0] == pool.keys()[0]
    for same in (pool, pickle.loads(pickle.dumps(pool)), States.concatenate(list(pool))):
        assert_shows(same[[3, 1, 2]], games)
    assert_shows(pickle.loads(pickle.dumps(pool[-2])), games[2:])
    twin = copy.copy(pool)
    pool[::-1] = pool
    assert (pool.keys() == twin.keys()[::-1]).all()
    assert (twin[twin.players == 4].scores.shape, len(twin[[]].observe())) == ((1, 4), 0)


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda s: s.apply([END]), "expected 2 whole-number actions"),
        (lambda s: s.apply([END, 0.5]), "whole-number"),
        (lambda s: s.apply([END, 672]), "row 1: 672 is not an action"),
        (lambda s: s.apply([END, -2]), "row 1: -2 is not an action"),
        (lambda s: s.apply(np.array([END, 2**64 - 1], np.uint64)), "whole-number"),
        (lambda s: s.step([int(Move.parse("abandon B"))], 0, [1]), "row 1: abandon B: .* empty"),
        (lambda s: s.step([END], 0, [2]), "no such rows"),
        (lambda s: s[[0.5]], "no such rows"),
        (lambda s: s[[True]], "no such rows"),
        (lambda s: s[[[0]]], "one axis"),
        (lambda s: s.sample([1, 2, 3]), "one seed or 2"),
        (lambda s: s.sample(-1), "seed must be"),
        (lambda s: s.observe(2), "row 0 has no seat 2"),
        (lambda s: s.action_mask("all"), "mask must be"),
        (lambda s: s.game(2), "row must be"),
        (lambda s: s.__setitem__([0, 5], s), "no such rows"),
        (lambda s: s.__setitem__(0, s), "2 positions cannot fill 1"),
        (lambda s: s.__setitem__(0, Game()), "States.of"),
        (lambda s: States.of([Game().to_dict()]), "Game.from_dict"),
        (lambda s: States([Game()]), "States.of"),
    ],
)
def test_a_wrong_action_row_or_shape_is_refused_and_changes_nothing(slip, words):
    states = States.of([game_at(), game_at(tray=[2])])
    before = pickle.dumps(states)
    with pytest.raises(CubistError, match=words):
        slip(states)
    assert pickle.dumps(states) == before


def test_a_pool_holds_only_its_rows_decks_and_packs_none_twice(monkeypatch):
    decks = [Deck.generate(seed) for seed in range(4)]
    pool = States.deal(2, seed=0, deck=decks[:2])
    new = [States.deal(1, seed=0, deck=deck) for deck in decks[2:]]
    monkeypatch.setattr("cubist_env.formats.packing.pack_deck", None)
    pool[0], pool[0] = new
    for states in (pool, States.concatenate([pool[:1], pool[1:], new[0][:0]])):
        assert [states.game(row).deck for row in range(2)] == [decks[3], decks[1]]
        assert len(packed(states).variants.listed) == 2


def test_a_step_that_moves_nothing_copies_every_byte_at_every_table_size():
    states = States.deal(9, [4, 2, 3], seed=0)
    np.full_like(packed(states).states, 7)  # freed, so that the copy may be made over it
    assert np.array_equal(packed(states.apply([-1] * 9)).states, packed(states).states)
