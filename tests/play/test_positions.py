"""Games that start from given positions."""

import json
from collections import Counter
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.arena import compare, evaluate, tournament
from cubist_agents.play.runner import play_games
from cubist_env import CubistError, Deck, Game, Record, Rules


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_positions(players=2, turns=(3, 4, 5)):
    games = list(play_games([make("greedy")] * players, [1]).record(0).games())
    for turn in turns:
        next(game for game in games if game.turn == turn).save(f"starts/{turn}.json")
    Path("starts/notes.txt").touch(), Path("starts/._3.json").touch()
    return games


def played(folder="games"):
    return [Record.load(path) for path in sorted(Path(folder).iterdir())]


@pytest.mark.parametrize(
    ("words", "players"),
    [("evaluate a=greedy b=random", 2), ("tournament a=greedy b=random --players 3", 3)],
)
def test_each_position_is_played_equally_often_from_every_seat(cubist, words, players):
    save_positions(players)
    more = "--positions starts --games 7 --max-rounds 2 --workers 1 --records games"
    status, text = cubist(f"{words} {more}")
    each = {2: 2, 3: 1}[players]
    assert (status, f"{3 * players * each} games, from 3 positions" in text) == (0, True)
    seats = Counter((record.start["turn"], record.names.index("a")) for record in played())
    assert seats == {(turn, seat): each for turn in (3, 4, 5) for seat in range(players)}
    for record in played():
        assert record.start == Game.load(f"starts/{record.start['turn']}.json").to_dict()
        assert record.replay().turn == record.start["turn"] + 2 * players


def test_a_position_has_other_dice_on_each_seed_and_the_same_in_each_seat():
    start = Game(2, 0)
    evaluate(["random"] * 2, positions=[start], games=8, max_rounds=3, records="games")
    rolls = [str([luck for move, luck in r.moves if move.kind == "end"]) for r in played()]
    assert rolls[::2] == rolls[1::2] and len(set(rolls)) == 4


def test_a_comparison_draws_its_positions_at_random(cubist):
    save_positions(turns=(3, 4))
    words = "compare greedy greedy --positions starts --max-games 60 --max-rounds 1 --workers 1"
    cubist(f"{words} --records games --json out.json")
    turns = [record.start["turn"] for record in played()]
    assert turns[::2] == turns[1::2] and set(turns[::4]) == set(turns[2::4]) == {3, 4}
    assert json.loads(Path("out.json").read_text())["conditions"]["positions"]["count"] == 2


def test_a_tournaments_folder_is_for_its_positions_in_any_form():
    save_positions(turns=[3])
    options = {"games": 2, "max_rounds": 1, "out": "run"}
    tournament(["greedy"], positions="starts", **options)
    game = Game.load("starts/3.json")
    for same in ("starts/3.json", [game], [game.to_dict()], game):
        assert tournament(["greedy"], positions=same, **options).resumed == 2
    for other in (None, [Game(2, 0)]):
        with pytest.raises(CubistError, match="positions was"):
            tournament(["greedy"], positions=other, **options)


def test_a_position_that_does_not_fit_is_named():
    over = save_positions()[-1]
    Game(3, 0).save("starts/three.json")
    Path("empty").mkdir()
    for positions, message in [
        ("starts", "three.json: it has players=3, and the run has 2"),
        ([Game(2, 0), Game(2, 0, rules=Rules(mirrors=True))], "position 1: it has mirrors=True"),
        ([Game(2, 0, deck=Deck.generate(1))], "position 0: it has deck="),
        ([over], "the game is over"),
        ([{}], "position 0: "),
        ([3], "must be a Game"),
        ([over] * 1001, "from 1 to 1,000 positions"),
        ("empty", "empty: it has no positions"),
        ("nowhere", "nowhere: No such file"),
    ]:
        with pytest.raises(CubistError, match=message):
            compare("greedy", "random", positions=positions)
