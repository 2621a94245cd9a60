"""The game in words, and the reading of an answer."""

import re

import pytest
from positions import position
from table_reader import read_table

from cubist_agents import make
from cubist_agents.text import read_turn, rules_text, table_text
from cubist_env import CubistError, Deck, Game, IllegalMove, Rules
from cubist_env.rules.options import OPTIONS


def two_dice(**changes):
    """Seat 0 holds a 2 and a 4, and has a 3 in workroom A."""
    table = position(shown=["twins", "gate", "wave"]) | {"tray": [2, 4]} | changes
    table["players"][0]["workrooms"]["A"] = {"0,0": [3]}
    return Game.from_dict(table)


def test_the_tables_text_reads_back_into_the_same_position():
    pending = set()
    for seed in range(9):
        deck = Deck.generate(seed) if seed % 2 else Deck.standard()
        game, agent = Game(2 + seed % 3, seed, deck=deck), make("random" if seed < 3 else "ppo")
        rules = rules_text(deck, game.rules, game.players)
        while not game.is_over and game.turn < 70:
            game.play(agent.act(game))
            table = table_text(game, game.turn % game.players if game.turn % 5 else 0)
            assert read_table(rules, table, game).to_dict() == game.to_dict()
            pending.add(len(game.to_dict()["pending"] or ()))
    assert pending == {0, 1, 4}  # with no artist at work, with one, and with a die in the air


def test_the_table_says_what_each_card_needs_and_where_the_next_die_can_go():
    game = two_dice()
    line = re.search(r" card 0 (.*)", table_text(game))[1]
    assert line.startswith("needs 3 more; next ")
    ways = re.findall(r"(\d(?: or \d)*) at (-?\d,-?\d)", line)
    assert sorted(ways) == [("2 or 4", cell) for cell in ("-1,0", "0,-1", "0,1", "1,0")] + [
        ("3", "0,0")
    ]


@pytest.mark.parametrize("name", OPTIONS)
def test_the_rules_text_tells_every_value_of_an_option_apart(name):
    option = OPTIONS[name]
    values = [(value, value) if option.is_by_seat else value for value in option.values]
    assert len({rules_text(Deck.standard(), Rules(**{name: v}), 2) for v in values}) == len(values)


def test_the_rules_text_has_every_card_of_the_games_own_deck():
    deck = Deck.generate(5)
    text = rules_text(deck, Rules(), 3)
    assert all(f"\n{card.id}, " in text for card in (*deck.sculptures, *deck.artists))
    assert "citadel" not in text


@pytest.mark.parametrize(
    "answer",
    [
        "Turn: build 4 A 1,0; end 2",
        "\ufeffI think so.\r\n\r\n  turn :  BUILD 4 a 1,0 ;End 2; \r\n\r\n",
        "**Turn:** `build 4 A 1,0; end 2`.",
        "```\nTurn: build 4 A 1,0; end 2\n```",
        "<think>\nTurn: end\n</think>Turn: build 4 A 1,0; end 2",
        "Turn: end\n</think>\nTurn: build 4 A 1,0; end 2",
        "Turn: build 4 A 1,0; end 2\nSo:\nTurn: build 4 A 1,0; end 2",
    ],
)
def test_an_answer_is_read_as_models_really_write_it(answer):
    assert [*map(str, read_turn(two_dice(), answer))] == ["build 4 A 1,0", "end 2"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "must end with a line"),
        ("<think>\nTurn: end", "must end with a line"),
        ("Turn: end\nOr perhaps not.", "must end with a line"),
        ("Turn: end\nTurn: end 2", "only one line"),
        ("Turn:", "1 to 100 moves"),
        ("Turn: " + "end;" * 101, "1 to 100 moves"),
        ("Turn: dance", "dance"),
        ("Turn: build 4 A 1,0", "not over after build 4 A 1,0"),
        ("Turn: end; end", "no move can follow end"),
        ("Turn: build 2 A 1,0; build 4 A 2,0; end", "move 2, .*cannot stand beside a 2"),
        (None, "an answer is text"),
        pytest.param("x" * 1_000_001, "up to 1,000,000 characters", id="long"),
    ],
)
def test_an_answer_that_cannot_be_played_gets_the_reason(answer, cause):
    with pytest.raises(IllegalMove, match=cause):
        read_turn(two_dice(), answer)


def test_a_seat_that_is_not_at_the_table_is_refused():
    with pytest.raises(CubistError, match="seat must be a whole number from 0 to 1"):
        table_text(two_dice(), 2)


def test_moves_after_a_draw_are_left_out():
    table = two_dice().to_dict()
    table["players"][0]["workrooms"]["A"] = {"0,0": [1, 1], "1,0": [2]}
    line = read_turn(Game.from_dict(table), "Turn: build 2 A 1,0; complete A 0; end 4")
    assert [*map(str, line)] == ["build 2 A 1,0", "complete A 0"]
