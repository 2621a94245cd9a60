"""Positions made by hand, in which the best line is known."""

import pytest
from positions import award, position

from cubist_agents import make
from cubist_env import Game

SEARCHERS = ["planner", "hard", "champion"]
FOUR_CARDS = "bench", "anvil", "podium", "corner"  # 8 points
SHOWN = ["twins", "gate", "wave"]  # twins is two columns of two dice, for 3 points
TWINS = {"0,0": [1, 1], "1,0": [2, 2]}


def game_with(cards=(), rival=(), **pieces):
    table = award(award(position(shown=SHOWN, **pieces), 0, *cards), 1, *rival)
    return Game.from_dict(table, seed=0)


def play_turn(name, game):
    agent, moves = make(name), []
    while game.current_player == 0 and not game.is_over:
        moves.append(agent.act(game))
        game.play(moves[-1])
    return moves


def winning_lines(game, line=()):
    """Every way to win within the turn, found by trying all the legal moves."""
    for move in game.legal_moves():
        if move.kind != "end":
            after = game.copy()
            after.play(move)
            if after.winners == [0]:
                yield (*line, move)
            elif not after.is_over:
                yield from winning_lines(after, (*line, move))


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_win_that_needs_its_moves_in_order_is_found(name):
    """The only room for twins is a cleared one, and only the museum die makes it a win."""
    pieces = {"A": {"0,0": [6, 6, 6]}, "B": {"0,0": [5, 5, 5]}, "tray": [1, 1, 2, 2]}
    game = game_with(FOUR_CARDS, ["fountain", "obelisk"], bonus=[[1, 2, 3, 4, 5, 6]], **pieces)
    kinds = [move.kind for move in play_turn(name, game)]
    assert game.winners == [0] and game.scores == [13, 12]
    assert kinds[-1] == "complete" and "museum" in kinds and kinds.count("build") == 4
    assert kinds.index("abandon") < kinds.index("build")


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_win_through_an_artist_is_found(name):
    """Twins lacks a 2, and the only one is in Boccioni's gift. Using him draws a card midway."""
    artists = {"gris-1": None, "boccioni-2": (0, 3, True), "marc-1": None, "pascin-1": None}
    game = game_with(FOUR_CARDS, A={"0,0": [1, 1], "1,0": [2]}, tray=[5], artists=artists)
    wins = list(winning_lines(game))
    assert wins and all("use" in [move.kind for move in line] for line in wins)
    assert tuple(play_turn(name, game)) in wins


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize(("rival", "ends"), [(["fountain"], True), (["fountain", "stairs"], False)])
def test_the_game_is_ended_only_to_win_it(name, rival, ends):
    game = game_with(FOUR_CARDS, rival, A={"0,0": [1, 1], "1,0": [2]}, tray=[2])
    play_turn(name, game)
    assert (game.is_over, game.winners) == (ends, [0] * ends)


def test_a_line_stops_at_a_draw():
    game = game_with(A=TWINS, tray=[3, 4])
    lines = [line for line, _ in make("champion").best_turns(game, 40)]
    assert {"complete", "end"} <= {line[-1].kind for line in lines}
    for line in lines:
        after = game.copy()
        for move in line:
            after.play(move)
        *earlier, last = (bool(outcomes) for _, outcomes in after.record().moves)
        assert last and not any(earlier)


def test_the_best_line_does_not_depend_on_the_cards_to_come():
    game, champion = game_with(A=TWINS, tray=[3, 4]), make("champion")
    found = {str(champion.best_turns(game.copy(seed=seed), 3)) for seed in range(5)}
    assert len(found) == 1
