"""What a comparison says of its two sides, and how it pairs their cards."""

from dataclasses import replace

import pandas as pd
import pytest

from cubist_agents.study import study_games
from cubist_agents.study.decks import studies
from cubist_agents.study.decks.edits import find_edits
from cubist_agents.study.decks.measures import Counts
from cubist_agents.study.decks.sums import Sums
from cubist_env import Deck, Rules

STANDARD = Deck.standard()


def edited(pile, card, **changes):
    cards = [replace(c, **changes) if c.id == card else c for c in getattr(STANDARD, pile)]
    return replace(STANDARD, **{pile: cards})


def edits(deck, **rules):
    return find_edits(STANDARD, deck, Rules(), Rules(**rules)).lines


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "study_page", lambda study: "")
    return lambda **options: study_games(
        ["planner"], out=tmp_path, **{"seed": 0, "appraised": 0} | options
    )


def test_each_edit_is_told_in_words():
    assert edits(STANDARD) == ()
    assert edits(edited("sculptures", "anvil", id="zither", points=9), first_roll=[1]) == (
        "Rule first_roll: 2,2 becomes 1,2.",
        "Sculpture anvil: id anvil becomes zither; points 2 becomes 9.",
    )
    assert edits(edited("artists", "marc-3", id="a", cost=1)) == (
        "Artist marc-3: id marc-3 becomes a; cost 3 becomes 1.",
    )
    went, came, deals = edits(edited("sculptures", "anvil", id="zither", shape=((3,),)))
    assert (went, came) == ("Sculpture anvil went.", "Sculpture zither came.")
    assert "not all their deals" in deals


def test_renaming_cards_changes_no_game(study, tmp_path):
    renamed = {
        pile: [replace(card, id=card.id[::-1]) for card in getattr(STANDARD, pile)]
        for pile in ("sculptures", "museums")
    }
    result = study(games=40, against={"deck": replace(STANDARD, **renamed)})
    assert result.differences and not any(each.change.value for each in result.differences)
    assert result.against["claimed", "livna"] == result.figures["claimed", "anvil"]
    assert ("claimed", "anvil") not in result.against
    cards, games, figures = (
        pd.read_csv(tmp_path / f"{n}.csv") for n in ("cards", "games", "figures")
    )
    sculptures = cards[cards.kind == "sculpture"].groupby("variant").card.agg(list)
    assert [card[::-1] for card in sculptures["base"]] == sculptures["against"]
    assert {*games[games.variant == "against"].museum} == {"noilivap", "retsiolc", "eredevleb"}
    events = figures[figures.measure == "claimed"].set_index("subject").events
    assert events["anvil"] == events["livna"]


def test_a_card_that_is_renamed_and_raised_is_still_compared(study):
    deck = edited("sculptures", "anvil", id="zither", points=40)
    result = study(games=120, against={"deck": deck})
    assert ("claim_wins", "anvil") in [(each.measure, each.subject) for each in result.flagged]
    assert deck.label in result.variants[1]


def test_a_share_cannot_change_by_more_than_all():
    def counts(claimed):
        found = Counts()
        found.add("claimed", "anvil", claimed)
        return found

    (difference,) = Sums([counts(0), counts(seed > 0)] for seed in range(30)).differences()
    assert difference.flagged and difference.change.value < difference.change.high == 1


def test_a_first_roll_is_compared_on_paired_seeds_and_a_third_die_gets_a_column(cubist, tmp_path):
    command = "study greedy --games 4 --appraised 0 --workers 1 --against first_roll=1,3 --out"
    status, said = cubist(command, tmp_path)
    assert status == 0 and "Rule first_roll: 2,2 becomes 1,3." in said
    assert "2,2 becomes 1,3" in (tmp_path / "report.html").read_text(encoding="utf-8")
    turns = pd.read_csv(tmp_path / "turns.csv").set_index(["variant", "turn", "game"]).sort_index()
    rolls = turns[["roll_1", "roll_2", "roll_3"]]
    assert [set(rolls.loc["against", turn].count(axis=1)) for turn in range(3)] == [{1}, {3}, {2}]
    assert rolls.loc["against", 2].equals(rolls.loc["base", 2])


def test_a_short_game_does_not_end_by_a_fifth_sculpture(study, tmp_path):
    result = study(games=30, against={"sculptures_to_end": 2, "museum_points": 5}, appraised=1)
    assert result.against["ending", "last sculpture"].value > 0.9
    assert ("ending", "last sculpture") in [(d.measure, d.subject) for d in result.differences]
    players = pd.read_csv(tmp_path / "players.csv").query("variant == 'against'")
    assert (players.score == players.card_points + 5 * players.museum_dice).all()
    assert "roll_3" not in pd.read_csv(tmp_path / "turns.csv")
