"""`first_roll`, `complete`, `sculptures_to_end` and `museum_points`."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from positions import HOUSE_RULES, award, game_at, position

from cubist_agents import make, solve
from cubist_agents.arena import evaluate, tournament
from cubist_agents.play.runner import play_games
from cubist_env import CubistError, Game, IllegalMove, Move, Record, Rules, States
from cubist_env.rules.options import parse_options

TWINS = {"0,0": [3, 3], "1,0": [4, 4]}
SHOWN = ["twins", "terrace", "gate"]


def moves(game, mask="legal"):
    return [str(move) for move in game.legal_moves(mask)]


def test_the_default_rules_are_written_as_they_always_were():
    assert Rules(first_roll=[2], museum_points=2).to_dict() == {
        "neighbours": "all",
        "mirrors": False,
    }


@pytest.mark.parametrize("typed", ["1,3", " 1 , 3 ", "(1, 3)", "[1,3,2,2]", "1/3"])
def test_a_seat_that_is_not_listed_rolls_two(typed):
    assert Rules(**parse_options([f"First_Roll={typed}"])).first_roll == (1, 3, 2, 2)
    assert Rules(first_roll=np.array([1, 3])) == Rules(first_roll=(1, 3, 2))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("first_roll", value)
            for value in (1, "12", (), (0,), (2, 4), (2,) * 5, (True,), (1.5,))
        ),
        *(("sculptures_to_end", value) for value in (0, 6, True, "3")),
        *(("museum_points", value) for value in (-1, 6, 2.5)),
        ("complete", True),
    ],
)
def test_a_value_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(CubistError, match=name):
        Rules(**{name: value})
    with pytest.raises(CubistError, match=f"rules.{name}"):
        Game.from_dict(position() | {"rules": Rules().to_dict() | {name: value}})


def test_each_seat_rolls_its_own_number_once_and_then_two():
    game = Game(4, 5, rules=Rules(first_roll=(1, 3, 2, 3)))
    rolls = [game.to_dict()["tray"], *(game.play("end")[0] for _ in range(7))]
    assert list(map(len, rolls)) == [1, 3, 2, 3, 2, 2, 2, 2]
    assert all(list(roll) == sorted(roll) for roll in rolls)
    assert Record.loads(game.record().dumps()).replay().key() == game.key()


def test_another_first_roll_shares_its_dice_and_all_later_luck_with_the_usual_one():
    for seed in range(20):
        games = [Game(2, seed, rules=Rules(first_roll=(dice,))) for dice in (1, 2, 3)]
        one, two, three = (Counter(game.to_dict()["tray"]) for game in games)
        assert one < two < three
        assert len({(game.play("end"), game.play("end")) for game in games}) == 1


@pytest.mark.parametrize(("dice", "kinds"), [(1, 6), (2, 21), (3, 56)])
def test_first_rolls_fall_as_often_as_their_listed_chances(dice, kinds):
    rules, games = Rules(first_roll=(2, dice)), 20_000
    chances = dict(Game(2, 0, rules=rules).chances("end"))
    assert len(chances) == kinds and sum(chances.values()) == pytest.approx(1)
    assert chances[(1, 2, 3)[:dice]] == pytest.approx((1, 2, 6)[dice - 1] / 6**dice)
    waiting = States.of(Game(2, 0, rules=rules)).apply([int(Move.parse("end"))])
    _, odds, after = waiting.outcomes()
    assert odds.tolist() == list(chances.values())
    fallen = Counter(waiting[np.zeros(games, int)].sample(0).keys().tolist())
    seen = np.array([fallen[key] for key in after.keys().tolist()])
    assert seen.sum() == games
    assert (abs(seen - games * odds) < 4.5 * np.sqrt(games * odds)).all()


def test_a_dictated_roll_must_have_the_right_number_of_dice():
    game = Game(2, 0, rules=Rules(first_roll=(2, 3)))
    with pytest.raises(IllegalMove, match="three values"):
        game.play("end", [(1, 2)])
    assert game.play("end", [[6, 1, 4]]) == ((1, 4, 6),)


def test_a_first_roll_takes_no_more_dice_than_the_supply_of_a_puzzle_has():
    table = position(first_roll=(2, 3))
    tall = {f"{x},0": [x + 1] * 4 for x in range(4)}
    table["players"][1]["workrooms"] = {"A": tall, "B": {"0,0": [1, 1]}}
    assert len(Game.from_dict(table, 0).play("end")[0]) == 2


def test_a_first_roll_changes_the_exact_turns_of_a_card():
    one, two, three = (solve("bench", Rules(first_roll=(dice,))).turns for dice in (1, 2, 3))
    assert one > two == pytest.approx(3.7803, abs=1e-4) and two > three
    die = replace(Game().deck.sculptures[0], shape=((2,),))  # two equal dice
    assert solve(die, Rules(first_roll=(1,))).turns > 2


def test_at_once_a_match_leaves_only_complete():
    table = {"A": TWINS, "shown": SHOWN, "tray": [2, 3], "bonus": [[1, 2, 3, 4, 5, 6]]}
    assert {"complete A 0", "end", "abandon A"} < set(moves(game_at(**table)))
    game = game_at(**table, complete="at-once")
    assert moves(game) == moves(game, "sensible") == ["complete A 0"]
    assert "at once" in game.why_not("end") and "complete it" in str(game)
    game.play("complete A 0")
    assert "end" in moves(game)


def test_at_once_waits_for_a_pending_artist_and_for_the_roll():
    artists = dict.fromkeys(["marc-1", "gris-1", "gris-2", "gris-3"])
    table = {"A": TWINS, "shown": SHOWN, "complete": "at-once"}
    game = game_at(**table, artists=artists, pending={"slot": 0})
    assert all(move.startswith("gain") for move in moves(game))
    game.play("gain 1")
    assert moves(game) == ["complete A 0"]
    tall = {f"{x},0": [x + 1] * 4 for x in range(4)}
    assert "abandon B" in moves(game_at(**table, B=tall, rolled=False))


@pytest.mark.parametrize("to_end", [1, 2, 3, 4, 5])
def test_the_game_ends_at_the_stated_number_of_sculptures(to_end):
    others = ["anvil", "bench", "bridge", "citadel"]
    for held in range(to_end):
        table = position(A=TWINS, shown=SHOWN, sculptures_to_end=to_end)
        game = Game.from_dict(award(table, 0, *others[:held]), 0)
        game.play("complete A 0")
        assert game.is_over == (held + 1 == to_end)
        assert Game.from_dict(game.to_dict()).key() == game.key()
    assert f"cards {to_end}/{to_end}" in game._repr_svg_()


@pytest.mark.parametrize("points", [0, 1, 5])
def test_a_museum_die_scores_the_stated_points(points):
    game = game_at(bonus=[[1, 2, 3, 4, 5, 6]], museum_points=points)
    game.play(next(move for move in game.legal_moves() if move.kind == "museum"))
    assert game.scores == Game.from_dict(game.to_dict()).scores == [points, 0]


@pytest.mark.parametrize(("points", "most"), [(0, 250), (2, 266), (5, 290)])
def test_the_bound_on_a_score_follows_the_museums_points(points, most):
    standard = Game().deck
    museum = replace(standard.museums[0], players=2, plan=((4,) * 4,), cornerstone=(0, 0))
    rich = [replace(card, points=50) for card in standard.sculptures]
    deck = replace(standard, sculptures=rich, museums=[museum])
    table = Game(2, 0, deck=deck, rules=Rules(museum_points=points)).to_dict() | {"over": True}
    award(table, 0, *table["sculptures"]["deck"][:5])
    columns = table["museum"]["columns"] = {
        "0,0": {"value": 1, "owners": [None, 0, 0, 0]},
        "1,0": {"value": 2, "owners": [0] * 4},
        "2,0": {"value": 3, "owners": [0]},
    }
    assert Game.from_dict(table, deck=deck).scores[0] == most
    columns["2,0"]["owners"].append(0)
    if points:
        with pytest.raises(CubistError, match=f"at most {most} points"):
            Game.from_dict(table, deck=deck)


@pytest.mark.parametrize(
    "name",
    [
        *("random", "greedy", "planner", "planner,deny=storeroom", "ppo", "ppo,deny=storeroom"),
        *("easy", "champion,budget=14000", "master,budget=8", "master,budget=0,deny=storeroom"),
    ],
)
def test_every_agent_plays_only_legal_moves_under_the_house_rules(name):
    seeds = range(2 if name.startswith("champion") else 8)
    played = play_games([make(name)] * 3, seeds, rules=HOUSE_RULES, max_rounds=30)
    for row in seeds:
        end = Record.loads(played.record(row).dumps()).replay()  # it checks each move
        assert end.rules == HOUSE_RULES and (end.is_over or name == "random")


def test_a_result_and_a_tournaments_folder_hold_the_house_rules(tmp_path):
    options = {"games": 2, "max_rounds": 2, "rules": HOUSE_RULES}
    conditions = json.loads(json.dumps(evaluate(["greedy"] * 2, **options).to_dict()))["conditions"]
    assert conditions["first_roll"] == [1, 3, 2, 3] and conditions["museum_points"] == 5
    for _ in range(2):  # the second time it resumes
        tournament(["greedy", "random"], out=tmp_path, **options)
    with pytest.raises(CubistError, match="first_roll was"):
        tournament(["greedy", "random"], out=tmp_path, **options | {"rules": None})
