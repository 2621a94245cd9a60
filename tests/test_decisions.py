"""Which kinds of decision set two lines apart, and which way."""

import pytest

from cubist_agents import make
from cubist_agents.decisions import Chosen, differences
from cubist_agents.play.runner import play_games
from cubist_env import Game, Move


def position():
    """Seat 0 has 3 4 4 in its tray, a 2 in workroom A, a bonus die and a bid that is ready."""
    found = Game(seed=1).to_dict()
    found["tray"] = [3, 4, 4]
    found["players"][0] |= {"workrooms": {"A": {"0,0": [2]}, "B": {}}, "bonus": [[3]]}
    found["artists"]["display"][3]["bid"] = {"player": 0, "value": 1, "ready": True}
    return Game.from_dict(found)


def apart(game, *lines):
    return differences(*(Chosen.of(game, [*map(Move.parse, x.split("; "))]) for x in lines))


@pytest.mark.parametrize(
    ("played", "better", "kind"),
    [
        ("end 4 4", "build 3 A 1,0; end 4 4", "building"),
        ("build 3 B 0,0; end", "build 3 A 1,0; end 4 4", "storing"),
        ("build 3 B 0,0; end 4", "end 3 4", "building"),
        ("build 3 B 0,0; end", "end", "building"),
        ("end 3", "end 4 4", "storing"),
        ("build 3 B 0,0; end", "end 3 4", "storing"),
        ("build 3 B 0,0; end 4", "build 3 A 1,0; bid 4 1; end", "bidding"),
        ("bid 4 1; end 3", "build 3 A 1,0; end 4 4", "bidding"),
        ("build 3 B 0,0; bid 4 1; end", "build 3 A 1,0; bid 4 1; end", "building"),
        ("abandon A; end 4 4", "end 4 4", "abandoning"),
        ("build 4 B 0,0; abandon A; end 4", "build 3 A 1,0; end 4 4", "abandoning"),
        ("abandon A; end", "end 4 4", "storing abandoning"),
        ("end 4 4", "build 4 B 0,0; abandon A; end 3 4", "abandoning"),
        ("end 4 4", "abandon A; bid 4 1; end 3", "abandoning bidding"),
        ("bid 4 1; end 3", "abandon A; bid 4 1; end 3", "abandoning"),
        ("end 4 4", "use 3; gain 3", "effects"),
        ("bid 4 1; end 3", "use 3; gain 3", "effects"),  # the judge may bid after the draw
        ("end 4 4", "build 4 B 0,0; museum 3 1,0; end 3 4", "museum"),
    ],
)
def test_a_mistake_is_of_the_kind_that_sets_the_lines_apart(played, better, kind):
    assert " ".join(apart(position(), played, better)) == kind


@pytest.mark.parametrize(
    ("played", "better", "way"),
    [
        ("end 4 4", "bid 4 1; end 3", "the judge bid and you did not"),
        ("bid 4 1; end 3", "end 4 4", "you bid and the judge did not"),
        ("end 3", "end 4 4", "the judge stored more than you"),
        ("end 3 4", "end 4 4", "you stored differently from the judge"),
        (
            "build 3 B 0,0; end 4 4",
            "build 3 A 1,0; end 4 4",
            "you built differently from the judge",
        ),
    ],
)
def test_a_mistake_says_which_way_it_went(played, better, way):
    assert [*apart(position(), played, better).values()] == [way]


def test_a_move_that_ends_the_game_is_a_kind_of_its_own_whoever_makes_it():
    record = play_games([make("planner")] * 2, [3]).record(0)
    game, last = list(record.games())[-2], str(record.moves[-1][0])
    assert last.startswith("complete")
    assert apart(game, "end", last) == {"ending": "the judge ended the game and you did not"}
    assert [*apart(game, last, "end")] == [*apart(game, last, last)] == ["ending"]
