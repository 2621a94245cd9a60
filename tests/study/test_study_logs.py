"""A record's rows say what happened in it."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.play.runner import play_games
from cubist_agents.study.decks.logs import GameLog, appraise
from cubist_agents.study.decks.measures import Counts, count_game
from cubist_env import Deck, Game

SCULPTURES = ["twins", "bench", "skyline"]
ARTISTS = ["marc-1", "boccioni-2", "gris-1", "popova-1"]
SCRIPT = [
    ("build 3 A 0,0",),
    ("build 3 A 0,0",),
    ("end", (1, 1)),
    ("bid 1 0",),
    ("end", (4, 4)),
    ("bid 4 0",),  # pushes seat 1 off Marc
    ("end", (5, 6)),
    ("build 5 A 0,0",),
    ("build 6 A 1,0",),
    ("end", (2, 4)),
    ("use 0",),
    ("gain 4", "marc-2"),
    ("build 4 A 1,0",),
    ("build 4 A 1,0",),
    ("complete A 0", "gate"),
    ("build 5 B 0,0",),  # with the bonus die
    ("end 2", (1, 3)),
    ("abandon A",),
    ("end 1 3", (6, 6)),
    ("build 2 A 0,0",),
    ("end", (1, 2)),
]


@pytest.fixture(scope="module")
def record():
    deck, position = Deck.standard(), Game(2, seed=0).to_dict()
    position["tray"] = [3, 3]
    position["sculptures"] = {
        "display": SCULPTURES,
        "deck": [card.id for card in deck.sculptures if card.id not in SCULPTURES],
    }
    position["artists"]["display"] = [{"card": card, "bid": None} for card in ARTISTS]
    position["artists"]["deck"] = [card.id for card in deck.artists if card.id not in ARTISTS]
    game = Game.from_dict(position, 0)
    for move, *luck in SCRIPT:
        game.play(move, luck)
    return game.record(names=["first", "second"])


def test_each_card_has_its_story(record):
    cards = {row.card: row for row in GameLog(record).cards}
    assert list(cards) == [*SCULPTURES, *ARTISTS, "marc-2", "gate"]
    twins, marc = cards["twins"], cards["marc-1"]
    assert (twins.fate, twins.seat, twins.dealt_turn, twins.left_turn) == ("claimed", 0, 0, 4)
    assert (marc.fate, marc.seat, marc.bids, marc.outbids) == ("used", 0, 2, 1)
    assert (cards["gate"].fate, cards["gate"].dealt_turn) == ("stayed", 4)
    # Seat 1's two dice were as near to the twins as to the bench, and the twins are richer.
    assert {card: row.abandoned for card, row in cards.items() if row.abandoned} == {"twins": 1}


def test_each_turn_has_its_dice(record):
    log = GameLog(record)
    rolls = [(3, 3), (1, 1), (4, 4), (5, 6), (2, 4), (1, 3), (6, 6)]
    assert [(turn.roll_1, turn.roll_2) for turn in log.turns] == rolls
    turn = log.turns[4]
    assert (turn.round, turn.built, turn.bonus_build, turn.uses, turn.score) == (3, 3, 1, 1, 3)
    assert (turn.stored, turn.played_1) == ([2], True)
    assert (log.turns[5].stored, log.turns[5].played_1) == ([1, 3], None)
    assert (log.game.ending, log.game.turns, log.game.rounds) == ("cut off", 7, 4)
    assert [(row.agent, row.win_share) for row in log.players] == [("first", 1), ("second", 0)]


def test_the_figures_count_those_events(record):
    counts = Counts()
    count_game(GameLog(record), counts)
    assert counts["claimed", "twins"] == [1, 1]
    assert counts["claim_rounds", "twins"] == [2, 1]
    assert counts["abandoned", "twins"] == [1, 2]
    assert counts["artist_bids", "Franz Marc"] == [2, 2]
    assert counts["artist_card_outbid", "marc-1"] == [1, 2]
    assert counts["bonus_goes", "a workroom"] == [1, 1]
    assert counts["storeroom", "two different"] == [1, 7]
    assert counts["stored", "a 2"] == [1, 3]


def test_a_worth_is_what_the_position_loses_without_the_thing(record):
    def values(states):
        """A hundredth for each die in a workroom, a tenth for a bid, and stored pips."""
        games, found = map(states.game, range(len(states))), np.zeros((len(states), 2))
        for row, position in zip(found, (game.to_dict() for game in games), strict=True):
            for seat, player in enumerate(position["players"]):
                built = [sum(map(len, room.values())) for room in player["workrooms"].values()]
                row[seat] = sum(built) / 100 + sum(player["storeroom"]) / 1000
            for slot in position["artists"]["display"]:
                if slot["bid"]:
                    row[slot["bid"]["player"]] += 0.1
        return found

    log = GameLog(record)
    appraise(log, record, SimpleNamespace(values=values, full_values=values))
    worths = {row.card: row.worth for row in log.cards if row.worth is not None}
    assert worths == {"twins": 0.04, "marc-1": 0.1}
    turn = log.turns[5]
    assert (turn.worth_1, turn.worth_2, turn.storeroom_worth) == (0.001, 0.003, 0.004)


@pytest.mark.parametrize(("players", "deck"), [(2, None), (4, None), (3, Deck.generate(1, True))])
def test_the_rows_of_real_games_add_up_to_their_ends(players, deck):
    played = play_games([make("museum-planner")] * players, range(12), deck=deck)
    for index in range(12):
        record = played.record(index)
        log, end = GameLog(record), record.replay().to_dict()
        kinds = Counter(move.kind for move, _ in record.moves)
        assert [row.win_share for row in log.players] == pytest.approx(played.shares[index])
        assert sum(row.bids for row in log.cards) == kinds["bid"]
        assert sum(row.fate == "used" for row in log.cards) == kinds["use"]
        assert sum(turn.bonus_museum for turn in log.turns) == kinds["museum"]
        assert sum(turn.moves for turn in log.turns) == len(record.moves)
        for seat, player in enumerate(end["players"]):
            won = [row.card for row in log.cards if row.fate == "claimed" and row.seat == seat]
            assert sorted(won) == player["sculptures"]
        shown = [
            *end["sculptures"]["display"],
            *(slot["card"] for slot in end["artists"]["display"]),
        ]
        assert {row.card for row in log.cards if row.fate == "stayed"} == set(shown) - {None}
