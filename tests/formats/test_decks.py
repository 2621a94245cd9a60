"""Decks: what is read, what is refused, and what is generated."""

import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubist_env import CubistError, Deck, Game
from cubist_env.formats import decks
from cubist_env.render import text

STANDARD = Path(decks.__file__).with_name("standard.toml").read_text()


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return Deck.load(tmp_path / "mine.toml")

    return load


def edited(*changes):
    text = STANDARD
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def card(cards, name):
    return next(card for card in cards if card.id == name)


def test_the_standard_deck_has_the_counts_of_the_box():
    deck = Deck.standard()
    assert (len(deck.sculptures), len(deck.artists), len(deck.museums)) == (23, 25, 9)
    assert card(deck.sculptures, "wave") == decks.Sculpture(
        "wave", ((0, 1, 2), (1, 1, 0)), 3, ((1, 3),)
    )
    assert card(deck.artists, "popova-1").step == 1
    assert card(deck.museums, "palace").cornerstone == (0, 2)


@pytest.mark.parametrize("name", decks.SHIPPED)
def test_a_shipped_deck_goes_by_its_name_and_seats_any_table(name):
    assert (Deck.load(name).label, Deck.load(name).player_counts) == (name, (2, 3, 4))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (STANDARD, "utf-8-sig"),
        (STANDARD.replace("\n", "\r\n\r\n"), "utf-8"),
        (STANDARD.upper(), "utf-8"),
        (re.sub(r'"([^"\n]*)"', r'" \1  "', STANDARD), "utf-8"),
        (STANDARD.replace(" = ", "\xa0=\t"), "utf-8"),
        (edited(("[[3, 6]]", "[[6, 3]]"), ("[[3], [4]]", "[[4], [3]]")), "utf-8"),
        (edited(('["121"]', '["1 2 1"]'), ('["22"]', '["...", ".22"]')), "utf-8"),
        (edited(("points = 2", 'points = "2"'), ("points = 3", "points = 3.0")), "utf-8"),
    ],
    ids=["bom", "windows", "case", "spaces", "nbsp", "order", "padding", "numbers"],
)
def test_a_deck_as_people_save_it_is_the_same_deck(load, text, encoding):
    deck = load(text, encoding)
    assert deck == Deck.standard()
    assert (deck.label, deck.sculptures) == ("standard", Deck.standard().sculptures)


def test_an_edited_deck_is_never_taken_for_the_original(load):
    one, other = (load(edited(("points = 2", f"points = {points}"))) for points in (8, 9))
    assert re.fullmatch("standard@[0-9a-f]{8}", one.label)
    assert one.label != other.label
    assert len({one, other, Deck.standard()}) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"plinth"', '"Bench"', "card 'bench', id: 2 cards have it"),
        ('"plinth"', '"marc-1"', "card 'marc-1', id: 2 cards have it"),
        ('"plinth"', '"a\\u001b"', "cannot be printed"),
        ('id = "bench", ', "", "sculpture number 1, id: is missing"),
        ('["1111"]', '["11111"]', "'bench', shape: the row '11111' is longer than 4"),
        ('["1111"]', '["1", "1", "1", "1", "1"]', "'bench', shape: must have 1 to 4 rows"),
        ('["1111"]', '["15"]', "'bench', shape: each cell"),
        ('["1111"]', '["11", "1"]', "differ in length"),
        ('["1111"]', '["1.", ".1"]', "not all joined"),
        ('["1111"]', '["11 ", " 11"]', "ambiguous"),
        ('["1111"]', '[".."]', "has no dice"),
        ('["1111"]', '["4441"]', "has 13 dice"),
        ('["1111"]', '"1111"', "must be a list of rows"),
        ('["212"]', '["1"]', "'gate', bonus: has more dice than the shape"),
        ("points = 2", "points = 51", "'bench', points: must be a whole number from 0 to 50"),
        ("points = 2", "points = true", "not True"),
        ("points = 2", "points = 2.5", "not 2.5"),
        ("points = 2", "points = 0x" + "f" * 9000, "not a huge value"),
        ("points = 2", "pionts = 2", "'pionts': unknown key; did you mean 'points'?"),
        ("points = 2", "points = 2, Points = 3", "points: is given twice"),
        ("[[3, 6]]", "[3, 6]", "must be a list of dice"),
        ("[[3, 6]]", "[[3, 3]]", "different faces"),
        ("[[3, 6]]", "[[]]", "different faces"),
        ("[[3, 6]]", "[[7]]", "a face must be a whole number from 1 to 6"),
        ("[[3, 6]]", "[[1], [2], [3]]", "at most 2"),
        ("cost = 2", "cost = 5", "artist 'boccioni-2', cost: must be a whole number from 1 to 4"),
        ('"choose"', '"chose"', "did you mean 'choose'?"),
        ('"choose"', '"choose", step = 1', "only the effect 'adjust' has one"),
        (", value = 2", "", "'boccioni-2', value: is missing"),
        ("step = 2", "step = 6", "from 1 to 5"),
        ("players = 2", "players = 5", "museum 'pavilion', players"),
        ('["111", "1.1", "111"]', '["1"]', "a museum has at least 2"),
        ("cornerstone = [0, 0]", "cornerstone = [1, 1]", "[1, 1] is not a column of the plan"),
        ("museums = [", "musems = [", "did you mean 'museums'?"),
        ('name = "standard"', 'format = "cubist-deck/2"', "we read 'cubist-deck/1'"),
        ('"standard"', "\u201cstandard\u201d", "straight quotes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_refused_once_with_its_place_and_cause(load, old, new, message):
    with pytest.raises(CubistError, match=f"mine.toml: .*{re.escape(message)}") as caught:
        load(edited((old, new)))
    assert "\n" not in str(caught.value)


def test_all_faults_are_listed_at_once(load):
    with pytest.raises(CubistError) as caught:
        load(edited(('["1111"]', "[]"), ("points = 2", "points = -1"), ("cost = 2", "cost = 0")))
    assert [line.split(":")[0].strip() for line in str(caught.value).splitlines()[1:]] == [
        "sculpture 'bench', shape",
        "sculpture 'bench', points",
        "artist 'boccioni-2', cost",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STANDARD + "#" * 1_000_000, "over the limit"),
        ("a = " + "[" * 500_000, "nested"),
        ("a." * 400_000 + "a = 1", "nested"),
        ("[" + '"a".' * 200_000 + "a]", "nested"),
        ("a = " + "{a = " * 100_000, "nested"),
    ],
    ids=["large", "arrays", "keys", "tables", "inline"],
)
def test_an_absurd_file_is_refused(load, text, cause):
    with pytest.raises(CubistError, match=cause):
        load(text)


def test_a_deck_on_few_lines_with_rows_of_dots_in_its_comments_is_not_absurd(load):
    assert load(STANDARD.replace("},\n", "}, ") + "# " + "." * 5000) == Deck.standard()


def test_a_deck_must_have_cards_enough_for_its_table():
    standard = Deck.standard()
    small = replace(standard, sculptures=standard.sculptures[:15])
    assert small.player_counts == (2, 3)
    with pytest.raises(CubistError, match=r"needs 19 sculptures \(it has 15\)"):
        small.check_players(4)
    with pytest.raises(CubistError, match="needs a museum with players = 2"):
        replace(standard, museums=standard.museums[:1]).check_players(2)
    with pytest.raises(CubistError, match="who need 19 sculptures, not 15"):
        replace(small, museums=(card(standard.museums, "palace"),))
    with pytest.raises(CubistError, match="artists: a deck has 4 to 64, not 3"):
        replace(standard, artists=standard.artists[:3])


def test_a_museum_keeps_the_cells_that_its_file_gives(load):
    deck = load(edited(('["121", "111"]', '["....", ".21.", "...."]'), ("[1, 0]", "[2, 1]")))
    assert card(deck.museums, "pavilion").plan == ((0, 0, 0), (0, 2, 1))
    assert card(deck.museums, "pavilion").cornerstone == (2, 1)


def test_an_unknown_deck_gets_a_suggestion():
    with pytest.raises(CubistError, match="did you mean 'standard'"):
        Deck.load("standrad")


@pytest.mark.parametrize("wild", [False, True])
def test_generated_decks_repeat_differ_and_survive_saving(tmp_path, wild):
    made = [Deck.generate(seed, wild) for seed in range(12)]
    assert made[3] == Deck.generate(3, wild)
    assert len({deck.sculptures for deck in made}) == 12
    for deck in made:
        deck.save(tmp_path / "deck.toml")
        assert Deck.load(tmp_path / "deck.toml") == pickle.loads(pickle.dumps(deck)) == deck
        assert deck.player_counts == (2, 3, 4)


def test_wild_decks_reach_the_limits_of_the_rules():
    made = [Deck.generate(seed, wild=True) for seed in range(30)]
    assert {card.dice for deck in made for card in deck.sculptures} == set(range(1, 13))
    assert {2, 64} <= {card.dice for deck in made for card in deck.museums}
    assert {0, 50} <= {card.points for deck in made for card in deck.sculptures}
    assert {4, 64} <= {len(deck.artists) for deck in made}


def test_awkward_names_survive_saving(tmp_path):
    deck = replace(Deck.standard(), name='a "b" \\ #[[ é 👩\u200d🎨')
    deck.save(tmp_path / "deck.toml")
    assert Deck.load(tmp_path / "deck.toml").name == deck.name


def test_the_stored_sample_keeps_its_label():
    assert (
        Deck.load(Path(__file__).parents[1] / "samples" / "deck-1.toml").label == "sample@c01f6ae5"
    )


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(".1234 ax", max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("id"), inner, max_size=2),
    max_leaves=6,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["sculptures", "artists", "museums"]), st.integers(0, 5), ANYTHING)
def test_any_value_in_any_field_is_read_or_refused_with_our_error(kind, field, value):
    data = Deck.standard().to_dict()
    if field < len(data[kind][0]):
        data[kind][0][list(data[kind][0])[field]] = value
    else:
        data[kind][0] = value
    try:
        deck = Deck.from_dict(data, "here")
    except CubistError as error:
        assert str(error).startswith("here: ")
    else:
        assert Deck.from_dict(deck.to_dict()) == deck


def every_turn(shape):
    turns = [np.rot90(np.array(shape), quarter) for quarter in range(4)]
    return {str(view.tolist()) for turn in turns for view in (turn, np.fliplr(turn))}


def test_training_and_held_out_decks_share_no_shape_however_turned():
    def shapes(decks):
        return {
            view for deck in decks for card in deck.sculptures for view in every_turn(card.shape)
        }

    training, held_out = (
        [Deck.generate(seed, shapes=kind) for seed in range(30)]
        for kind in ("training", "held-out")
    )
    shipped = [Deck.load("standard"), Deck.load("balanced")]
    assert not shapes(training + shipped) & shapes(held_out)
    assert len(shapes(held_out)) > 500
    dice = [
        np.mean([c.dice for deck in each for c in deck.sculptures]) for each in (training, held_out)
    ]
    assert abs(dice[0] - dice[1]) < 0.5
    assert Deck.generate(3) == Deck.generate(3, shapes="training")
    assert Deck.generate(3, shapes="all").name == "generated-3"


@pytest.mark.parametrize("options", [{"shapes": "new"}, {"shapes": "training", "wild": True}])
def test_shapes_that_a_generated_deck_cannot_have_are_refused(options):
    with pytest.raises(CubistError, match="shapes"):
        Deck.generate(0, **options)


def with_entry(pile, **fields):
    data = Deck.standard().to_dict()
    data[pile][0] |= fields
    return Deck.from_dict(data)


@pytest.mark.parametrize("bonus", ["any", [" Any "], [["ANY"]], [[1, 2, 3, 4, 5, 6]]])
def test_any_is_a_bonus_die_with_every_face_and_0_an_empty_cell(bonus):
    anvil = with_entry("sculptures", bonus=bonus, shape=["111", "010"]).sculptures[0]
    assert anvil == replace(Deck.standard().sculptures[0], bonus=((1, 2, 3, 4, 5, 6),))


@pytest.mark.parametrize("pile", ["sculptures", "artists", "museums"])
def test_any_card_takes_a_name_and_a_count(pile, tmp_path):
    deck, first = with_entry(pile, name="Big Été", count=3), getattr(Deck.standard(), pile)[0]
    ids = first.id, f"{first.id}-2", f"{first.id}-3"
    assert getattr(deck, pile)[:3] == tuple(replace(first, id=each, name="Big Été") for each in ids)
    assert text.draw_deck(deck).count("Big Été") == 3
    deck.save(tmp_path / "mine.toml")
    assert Deck.load(tmp_path / "mine.toml") == deck
    assert with_entry(pile, count=1).label == "standard"


def test_copies_with_no_name_are_shown_as_the_first_is():
    assert text.draw_deck(with_entry("sculptures", count=2)).count("anvil ") == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"count": 0}, "'anvil', count: "),
        ({"count": 10**9}, "'anvil', count: "),
        ({"count": 43}, "a deck has 11 to 64, not 65"),
        ({"count": 2, "id": "x" * 80}, "over 80 characters"),
        ({"name": 7}, "'anvil', name: must be text"),
        ({"bonus": [["any", 3]]}, "'anvil', bonus: a face"),
    ],
)
def test_a_bad_name_count_or_any_is_a_fault_of_its_card(fields, cause):
    with pytest.raises(CubistError, match=cause):
        with_entry("sculptures", **fields)


def test_a_name_that_is_shipped_and_a_file_here_needs_a_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (mine := Deck.generate(0)).save("standard")
    (tmp_path / "balanced").mkdir()  # a folder is no deck
    with pytest.raises(CubistError, match=r"builtin:standard .* \./standard"):
        Deck.load("standard")
    assert Deck.load("./standard") == mine
    assert Deck.load(" Builtin:Standard") == Deck.standard()
    assert Deck.load("balanced").label == "balanced"
    assert Game.from_dict(Game(seed=0).to_dict()).deck == Deck.standard()
