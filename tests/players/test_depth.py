"""`depth=2` and up."""

import numpy as np
import pytest

from cubist_agents import make, search_with
from cubist_agents.players.guided import lookahead
from cubist_agents.players.lines import Found
from cubist_env import CubistError, Game, Rules, States
from cubist_env.packed import packed


def midgame(players, seed, rules=None):
    game, agent = Game(players, seed, rules=rules), make("master,budget=0")
    while game.turn < 2 * players:
        game.play(agent.act(game))
    return game


@pytest.mark.parametrize(("players", "depth"), [(2, 2), (3, 2), (2, 3)])
def test_every_line_meets_each_roll_of_the_movers_last_turn_equally_often(players, depth):
    game, agent, last = midgame(players, 1), make("master,budget=0"), []

    def search(table, games, budget):
        found = Found.blank(len(games))
        found.lines[:], found.lengths[:] = agent.lines(table, games, games)
        rows = table.fields[games]
        if budget == lookahead._OWN_BUDGET:
            assert (rows["turn"] == game.turn + players * (depth - 1)).all()
            last.extend(games[rows["current"] == game.current_player])
            found.best[:, 0] = rows["tray"] @ np.arange(8)
        return found

    ends = np.array([[int(move)] for move in game.legal_moves() if str(move) == "end"] * 2, "i2")
    means = lookahead._play_on(search, packed(game), ends, np.ones(2, int), np.arange(36), depth)
    assert sorted(last) == list(range(72)) and means[0, 0] == means[1, 0]
    if depth == 2:
        assert means[0, 0] == 7


def test_a_deeper_search_prefers_the_line_that_does_best_later():
    game = midgame(2, 1)
    lines = [line for line, _ in make("master").best_turns(game, 3)]
    found = Found.blank(3)
    for row, line in enumerate(lines):
        found.lines[row, : len(line)], found.lengths[row] = list(map(int, line)), len(line)
    found.chosen[:, 0] = 0.52, 0.51, 0.3
    ranks, tried = np.log(found.chosen[:, 0] / (1 - found.chosen[:, 0])), []

    def play_on(_, root, asked, *__):
        tried.append(len(asked))
        return np.array([[0.6 if (line == found.lines[1]).all() else 0.4] * 4 for line in asked])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lookahead, "_play_on", play_on)
        assert lookahead.look_ahead(None, packed(game), found, ranks, 4).tolist() == [1, 0, 2]
    means = (6 * 0.52 + 36 * 0.4) / 42, (6 * 0.51 + 36 * 0.6) / 42, 0.3
    assert tried == [2] and found.chosen[:, 0] == pytest.approx(means)


def test_it_plays_its_best_turn_whatever_the_real_dice_will_be():
    agent = make("master,budget=12,depth=2,quantised=true")
    game = midgame(2, 3, Rules(first_roll=(1, 3)))
    best = agent.best_turns(game, 2)
    assert best[0][1] != pytest.approx(make("master,budget=12").best_turns(game)[0][1], abs=1e-3)
    assert agent.plan_batch(States.of(game)) == [list(map(int, best[0][0]))]
    assert (agent.best_turns(game.copy(seed=9), 1)[0][1] == best[0][1]).all()


def test_a_users_networks_look_ahead_too():
    model, game = make("master,budget=0"), midgame(2, 3, Rules(first_roll=(1, 3)))
    deep, shallow = (search_with(model, 12, depth=depth).best_turns(game, 1) for depth in (2, 1))
    assert 0 < abs(deep[0][1] - shallow[0][1])[0] < 0.15


@pytest.mark.parametrize(
    ("options", "words"), [("depth=5", "depth must be"), ("depth=2,temperature=1", "not both")]
)
def test_a_depth_that_cannot_be_had_is_refused(options, words):
    with pytest.raises(CubistError, match=words):
        make(f"grandmaster,{options}")
