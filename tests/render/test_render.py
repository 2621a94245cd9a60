"""The table as text, SVG, pixels and GIF."""

import itertools
import re
from xml.etree import ElementTree

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
from PIL import Image, ImageColor
from puzzles import MARKUP, deck_with_markup, played, puzzle

from cubist_env import CubistError, Deck, Game, Rules, cubist_v0
from cubist_env.formats.decks.cards import WORDING
from cubist_env.packed import packed
from cubist_env.render import dice, palette, pixels, svg, text
from cubist_env.render.picture import Disc, Group, Label
from cubist_env.render.table import Column, Die, describe_table
from cubist_env.rules.state import EFFECTS

DECK = Deck.standard()
SVG = "{http://www.w3.org/2000/svg}"
BUSY = puzzle(
    tray=[2, 5],
    a={"0,0": [3, 3], "1,0": [4], "1,1": [5]},
    bonus=[[4], [3, 6]],
    cards=["gate"],
    artist="fresnaye-1",
    stored=[1],
)
EXPECTED = """\
Round 6: Seat 0 to move

Sculptures (19 to draw)
  [0] bench         [1] podium        [2] twins
    1 1 1 1           1 2 1             2 2
    2 points          2 points          3 points
    bonus 3/6         bonus 3/4         bonus 4/5

Artists (21 to draw, 0 discarded)
  [0] Roger de La Fresnaye  cost 2  Change a top or bonus die of yours by 2.
      seat 0 bid 3 3, ready to use
  [1] Franz Marc            cost 2  Take a die of any value from your supply.
  [2] Juan Gris             cost 2  Return a top die of yours to your supply.
  [3] Lyubov Popova         cost 2  Change a top or bonus die of yours by 1.

Museum pavilion (6 dice to build)
     x0 x1 x2
  y0 _  4_ _
  y1 _  _  _

Seat 0: 4 points, 0 in the museum, supply 10  <- to move
  tray      2 5
  bonus     [0] 4  [1] 3/6
  cards     gate (4)
  Workroom A                Workroom B
     x0 x1                  empty
  y0 33 4
  y1 .  5

Seat 1: 0 points, 0 in the museum, supply 19
  storeroom 1
  Workroom A                Workroom B
  empty                     empty

A column reads bottom to top, _ is a die to come, cards show heights."""


def words(markup):
    return [node.text or "" for node in ElementTree.fromstring(markup).iter(f"{SVG}text")]


def test_the_text_has_all_that_a_player_needs_to_name_a_move():
    assert text.draw(BUSY, DECK) == EXPECTED


def test_colour_adds_nothing_but_colour():
    coloured = text.draw(BUSY, DECK, color=True)
    assert "\x1b[" in coloured
    plain = re.sub("\x1b\\[[0-9;]*m", "", coloured)
    assert [line.rstrip() for line in plain.split("\n")] == EXPECTED.split("\n")


def test_the_text_says_which_move_a_pending_artist_waits_for():
    game = Game.from_dict(puzzle(a={"0,0": [3], "1,0": [4]}, artist="pascin-1"))
    game.play("use 0")
    assert "Jules Pascin is pending: lift R X,Y" in str(game)
    game.play("lift A 0,0")
    assert "Place the 3 lifted from A -1,0" in str(game)
    assert "supply 18" in str(game)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_scores_and_the_result_agree_with_the_engine(players):
    for game in played(players).games():
        table = describe_table(game.to_dict(), DECK)
        assert [seat.score for seat in table.seats] == list(game.scores)
        seats = packed(game).fields["seats"][0, :players]
        for name in ("supply", "museum_dice"):
            assert [getattr(seat, name) for seat in table.seats] == seats[name].tolist()
        assert max(map(len, str(game).split("\n"))) <= text.WIDTH
    names = " and ".join(f"Seat {seat}" for seat in game.winners)
    assert re.fullmatch(f"{names} (wins|draw) with {max(game.scores)} points", table.status)


@pytest.mark.parametrize(
    ("cards", "owner", "result"),
    [
        (["bench"], None, "Seat 0 and Seat 1 draw with 2 points"),
        ([], 1, "Seat 1 wins with 2 points"),
    ],
)
def test_a_tie_goes_to_museum_dice_even_in_a_position_that_is_not_sound(cards, owner, result):
    position = puzzle(cards=["anvil"]) | {"over": True, "comment": "made by hand"}
    position["players"][1]["sculptures"] = cards
    position["museum"]["columns"]["1,0"]["owners"].append(owner)
    assert describe_table(position, DECK).status == result


def test_the_heading_names_the_changed_rules():
    both = "Rules: one suitable neighbour is enough, mirror images count\n"
    assert both in str(Game(rules=Rules(neighbours="any", mirrors=True)))


def test_every_effect_has_words_that_a_deck_file_repeats(tmp_path):
    assert tuple(WORDING) == EFFECTS
    DECK.save(tmp_path / "deck.toml")
    assert "copy    Take a die from a rival's storeroom." in (tmp_path / "deck.toml").read_text()


@pytest.mark.parametrize("seed", range(3))
def test_any_valid_deck_can_be_drawn(seed):
    deck = Deck.generate(seed, wild=True)
    position = played(deck.player_counts[0], seed, deck, moves=40).replay().to_dict()
    assert len(words(svg.draw(position, deck))) > 20
    assert pixels.draw(position, deck).shape[1:] == (1024, 3)
    cards = len(deck.sculptures) + len(deck.artists) + len(deck.museums)
    assert len(ElementTree.fromstring(svg.draw_deck(deck)).findall(f"{SVG}g")) == 1 + cards
    assert text.draw_deck(deck).count(" cost ") >= len(deck.artists)


def test_a_card_shows_its_name_points_and_heights():
    stairs = next(card for card in DECK.sculptures if card.id == "stairs")
    assert words(svg.draw_card(stairs)) == ["stairs", "6 pts", "3", "2", "1", "bonus"]


def test_markup_in_a_name_stays_text():
    deck = deck_with_markup()
    position = puzzle(display=[MARKUP, "podium", "twins"], deck=deck)
    for markup in (svg.draw(position, deck), svg.draw_deck(deck)):
        tags = {node.tag.removeprefix(SVG) for node in ElementTree.fromstring(markup).iter()}
        assert tags == {"svg", "title", "g", "rect", "polygon", "circle", "text"}
        assert any("<script>" in word for word in words(markup))


@pytest.mark.parametrize("value", range(1, 7))
def test_a_die_has_as_many_pips_as_its_value_on_every_face(value):
    def pips(marks):
        return sum(pips(m.marks) if isinstance(m, Group) else isinstance(m, Disc) for m in marks)

    assert pips(dice.flat(Die(value, 0)).marks) == value
    assert pips(dice.stack((Column((0, 0), (Die(value, 0),)),)).marks) == 3 * value


def test_the_plan_lists_every_die_of_a_column():
    column = Column((0, 0), tuple(Die(value, 0) for value in (2, 2, 4)))
    (square,) = dice.plan((column,)).marks
    assert [mark.text for mark in square.marks if isinstance(mark, Label)] == ["2", "2", "4"]


def test_a_column_behind_a_wall_still_shows_its_value_and_height():
    wall = {"1,0": [2] * 4, "0,1": [2] * 4, "1,1": [3] * 4}
    hidden = ([1], [3], [1, 1], [3, 1])
    frames = [pixels.draw(puzzle(a=wall | {"0,0": column}), DECK) for column in hidden]
    workroom = np.s_[390:530, 30:256]
    for one, other in itertools.combinations(frames, 2):
        assert (one[workroom] != other[workroom]).any(axis=-1).sum() > 10


# Machado, Oliveira and Fernandes (2009), at full severity, in linear RGB.
VISION = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISION)
def test_every_kind_of_colour_vision_tells_the_dice_apart(vision):
    def lab(colour):
        linear = (np.array(ImageColor.getrgb(colour)) / 255) ** 2.2
        seen = np.clip(np.array(VISION[vision]) @ linear, 0, 1)
        to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
        x, y, z = np.cbrt(to_xyz @ seen)
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    def distance(one, other):
        return np.linalg.norm(lab(one) - lab(other))

    bodies = [paint.body for paint in (*palette.SEATS, palette.NEUTRAL)]
    assert min(distance(*pair) for pair in itertools.combinations(bodies, 2)) > 25
    if vision == "deutan":  # the measure does catch a red and a green that look alike
        assert distance("#c0392b", "#5a7d1e") < 25


@pytest.mark.parametrize(("players", "height"), [(2, 624), (3, 880), (4, 880)])
def test_frames_keep_one_size_through_a_game(players, height):
    record = played(players)
    for position in (record.start, record.replay().to_dict()):
        frame = pixels.draw(position, DECK)
        assert (frame.shape, frame.dtype) == ((height, 1024, 3), np.uint8)


def test_a_game_draws_itself_in_a_notebook():
    assert "Round 6: Seat 0 to move" in words(Game.from_dict(BUSY)._repr_svg_())


def test_a_gif_has_a_true_frame_for_each_position(tmp_path):
    record = played(moves=5)
    record.save_gif(tmp_path / "game.gif")
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 6
        gif.seek(5)
        last = np.asarray(gif.convert("RGB"), int)
    rooms = np.s_[390:]  # below the seats' names
    errors = [
        np.abs(last - pixels.draw(position, DECK))[rooms].max()
        for position in (record.replay().to_dict(), record.start)
    ]
    assert errors[0] < 48 < errors[1]


def test_a_gif_of_nothing_is_refused(tmp_path):
    with pytest.raises(CubistError, match="at least one position"):
        pixels.save_gif([], DECK, tmp_path / "empty.gif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("make", [cubist_v0.env, lambda **how: gymnasium.make("Cubist-v0", **how)])
def test_each_render_mode_shows_the_game(make, capsys):
    def rendered(mode):
        env = make(render_mode=mode)
        env.reset(seed=3)
        return env.render(), env.unwrapped.game.to_dict()

    shown, position = rendered("ansi")
    assert shown == text.draw(position, DECK)
    shown, position = rendered("rgb_array")
    assert np.array_equal(shown, pixels.draw(position, DECK))
    assert rendered("human")[0] is None
    assert "Workroom A" in capsys.readouterr().out


def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.make("cubist_env:Cubist-v0", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda _: True)
    _, info = env.reset(seed=1)
    for _ in range(3):
        *_, info = env.step(int(np.flatnonzero(info["action_mask"])[0]))
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    frames = imageio.imread(video, plugin="FFMPEG", index=...)
    assert frames.shape == (4, 624, 1024, 3)
    assert (frames[0] != frames[-1]).any()
