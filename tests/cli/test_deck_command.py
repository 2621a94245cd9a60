"""`cubist deck new`, `check` and `show`."""

from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import pytest

from cubist_env import Deck


@pytest.fixture
def deck_command(cubist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(cubist, "deck")


def test_a_new_deck_has_the_standard_cards_and_its_own_name(deck_command):
    assert deck_command("new", "mine.toml")[0] == 0
    assert Deck.load("mine.toml") == replace(Deck.standard(), name="mine")
    status, said = deck_command("check", "mine.toml")
    assert status == 0
    assert "is valid. Sculptures: 23, artists: 25, museums: 9, players: 2, 3, 4." in said


@pytest.mark.parametrize("args", [("new", "mine.toml"), ("show", "--svg", "mine.toml")])
def test_a_deck_file_is_never_overwritten(deck_command, tmp_path, args):
    (tmp_path / "mine.toml").write_text("an evening of typing")
    assert deck_command(*args)[0] == 2
    assert (tmp_path / "mine.toml").read_text() == "an evening of typing"


def test_check_lists_each_fault_on_a_line_that_cannot_steer_the_terminal(deck_command, tmp_path):
    deck_command("new", "mine.toml")
    text = (tmp_path / "mine.toml").read_text()
    text = text.replace("points = 2", '"\\u001b[2J" = 2', 1).replace("cost = 2", "cost = 9", 1)
    (tmp_path / "mine.toml").write_text(text)
    status, said = deck_command("check", "mine.toml")
    assert (status, said.splitlines()[0]) == (2, "error: mine.toml: 3 faults")
    assert len(said.splitlines()) == 4
    assert "\x1b" not in said


def test_check_says_what_a_larger_table_would_need(deck_command):
    replace(Deck.standard(), sculptures=Deck.standard().sculptures[:15]).save("small.toml")
    assert "for 4 players, the deck 'standard' needs 19" in deck_command("check", "small.toml")[1]


def test_show_draws_every_sculpture_as_text_and_as_svg(deck_command):
    text = deck_command("show")[1]
    deck_command("show", "standard", "--svg", "cards.svg")
    picture = " ".join(ElementTree.parse("cards.svg").getroot().itertext())
    for card in Deck.standard().sculptures:
        assert card.id in text.lower()
        assert card.id in picture.lower()
    assert "\x1b" not in text


@pytest.mark.parametrize("command", ["check", "show"])
def test_sculptures_are_rated_by_their_exact_turns(deck_command, command):
    edits = {"anvil": {"points": 9}, "gate": {"points": 0}, "wave": {"shape": ((4, 4, 2),)}}
    cards = [replace(card, **edits.get(card.id, {})) for card in Deck.standard().sculptures]
    replace(Deck.standard(), sculptures=cards).save("mine.toml")
    status, said = deck_command(command, "mine.toml")
    rows = [" ".join(line.split()) for line in said.splitlines()]
    assert status == 0
    assert rows.index("anvil 4 9 1 3.54 2.54 bargain") < rows.index("gate 5 0 2 5.59 0.00 dud")
    assert "Not rated, with more than 9 dice: wave." in rows


def test_the_ratings_follow_the_rules(deck_command):
    usual, eased = (
        deck_command("check", "standard", *rule)[1] for rule in ([], ["--rule=first_roll=3"])
    )
    assert " 3.54 " in usual and " 3.54 " not in eased


def test_a_file_called_standard_stops_only_a_command_that_names_it(cubist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "standard").write_text("notes")
    assert cubist("deck new mine.toml")[0] == 0
    status, text = cubist("deck new other.toml --deck standard")
    assert status == 2 and "./standard" in text
