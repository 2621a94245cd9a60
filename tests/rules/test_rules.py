import pytest
from positions import award, game_at, position

from cubist_env import Game, IllegalMove, Rules

FREE = {"marc-1": None, "gris-1": None, "pascin-1": None, "popova-1": None}
CLOISTER = {"card": "cloister", "columns": {"0,0": {"value": 1, "owners": [None]}}}


def ready(card, **options):
    """A game in which the mover has just used this artist."""
    others = [name for name in FREE if name != card][:3]
    game = game_at(artists={card: (0, 3, True)} | dict.fromkeys(others), **options)
    game.play("use 0")
    return game


def moves(game, kind=""):
    return sorted(str(move) for move in game.legal_moves() if str(move).startswith(kind))


def mine(game):
    return game.to_dict()["players"][0]


@pytest.mark.parametrize(
    ("options", "move", "reason"),
    [
        ({"A": {"0,0": [2]}, "tray": [4]}, "build 4 A 1,0", "a 4 cannot stand beside a 2"),
        ({"A": {"0,0": [6]}, "tray": [1]}, "build 1 A 1,0", "a 1 cannot stand beside a 6"),
        ({"A": {"0,0": [2]}, "tray": [3]}, "build 3 A 0,0", "a 3 cannot go on top of a 2"),
        ({"A": {"0,0": [2]}, "tray": [3]}, "build 3 A 1,1", "1,1 touches none"),
        ({"A": {"0,0": [2] * 4}, "tray": [2]}, "build 2 A 0,0", "higher than 4"),
        ({"A": {f"{x},0": [x + 2] for x in range(4)}, "tray": [1]}, "build 1 A -1,0", "4 by 4"),
        ({"tray": [3]}, "build 3 A 1,0", "first die in a workroom goes at 0,0"),
        ({"tray": [3]}, "build 5 A 0,0", "neither your tray nor your bonus dice have a 5"),
        ({"salvage": [3]}, "build 3 A 0,0", "neither your tray"),
        ({"tray": [3]}, "end 3 3", "too few 3s"),
        ({"tray": [2], "museum": CLOISTER}, "museum 2 1,0", "only bonus dice"),
        ({"bonus": [[2]], "museum": CLOISTER}, "museum 2 1,1", "no room"),
        ({}, "abandon B", "workroom B is empty"),
        ({"A": {"0,0": [1]}}, "complete A 2", "shape of the card in slot 2"),
        ({"tray": [3], "artists": FREE}, "bid 3 0", "costs 2 equal dice"),
        ({"tray": [3, 3], "artists": FREE | {"marc-1": (1, 4, True)}}, "bid 3 0", "displace 4s"),
        ({"tray": [5, 5], "artists": FREE | {"marc-1": (0, 4, True)}}, "bid 5 0", "your own"),
        ({"artists": FREE | {"marc-1": (0, 4, False)}}, "use 0", "turn of the bid"),
        ({"artists": FREE, "pending": {"slot": 0}}, "end", "with a 'gain' move"),
        ({}, "gain 3", "none is pending"),
        ({"bonus": [[1, 2]]}, "fix 1 2", "no bonus die number 1"),
    ],
)
def test_an_illegal_move_names_its_rule_and_changes_nothing(options, move, reason):
    game = game_at(**options)
    before = game.to_dict()
    with pytest.raises(IllegalMove, match=reason):
        game.play(move)
    assert game.to_dict() == before
    assert not game.record().moves


@pytest.mark.parametrize(("neighbours", "allowed"), [("all", False), ("any", True)])
def test_a_die_must_suit_every_neighbour_unless_any_will_do(neighbours, allowed):
    corner = {"0,0": [3], "1,0": [4], "0,1": [2]}
    game = game_at(A=corner, tray=[5], rules=Rules(neighbours=neighbours))
    assert (game.why_not("build 5 A 1,1") is None) == allowed


@pytest.mark.parametrize("mirrors", [False, True])
def test_a_sculpture_may_be_turned_but_is_mirrored_only_by_option(mirrors):
    turned = {"0,0": [1], "0,1": [2], "1,1": [3], "1,2": [4, 4]}
    mirrored = {"1,0": [1], "1,1": [2], "0,1": [3], "0,2": [4, 4]}
    game = game_at(
        A=turned, B=mirrored, shown=["wave", "gate", "twins"], rules=Rules(mirrors=mirrors)
    )
    assert moves(game, "complete") == ["complete A 0", "complete B 0"][: 1 + mirrors]


def test_a_workroom_shifts_so_that_its_least_cell_is_the_origin():
    game = game_at(A={"0,0": [3]}, tray=[2, 1])
    game.play("build 2 A -1,0")
    game.play("build 1 A 0,-1")
    assert mine(game)["workrooms"]["A"] == {"0,0": [1], "0,1": [2], "1,1": [3]}


def test_dice_are_spent_from_the_tray_and_then_the_least_useful_bonus_die():
    game = game_at(tray=[3], bonus=[[1, 3, 5], [3, 6], [2, 3]])
    game.play("build 3 A 0,0")
    assert mine(game)["bonus"] == [[2, 3], [3, 6], [1, 3, 5]]
    game.play("build 3 A 0,0")
    assert mine(game)["bonus"] == [[3, 6], [1, 3, 5]]


def test_the_museum_refuses_a_die_after_which_it_could_not_be_finished():
    cells = ["0,0", "1,0", "2,0", "2,1", "2,2"]
    columns = {c: {"value": n + 1, "owners": [1 if n else None]} for n, c in enumerate(cells)}
    table = {"museum": {"card": "cloister", "columns": columns}, "bonus": [[4, 6]]}
    assert "never be finished" in game_at(**table).why_not("museum 6 1,2")
    assert game_at(**table).why_not("museum 4 1,2") is None
    assert game_at(**table, rules=Rules(neighbours="any")).why_not("museum 6 1,2") is None


def test_the_fourth_bid_returns_all_dice_and_draws_four_artists():
    bids = {"marc-1": (1, 2, True), "gris-1": (0, 2, True), "popova-1": (1, 6, True)}
    game = game_at(tray=[5], salvage=[5], artists=bids | {"pascin-1": None})
    assert len(game.play("bid 5 3")) == 4
    artists = game.to_dict()["artists"]
    assert artists["discard"] == sorted(FREE)
    assert [slot["bid"] for slot in artists["display"]] == [None] * 4


def test_an_empty_artist_pile_is_refilled_with_the_card_just_discarded_too():
    table = position(artists=FREE | {"marc-1": None, "gris-1": (0, 2, True)})
    table["artists"] |= {"deck": [], "discard": table["artists"]["deck"]}
    chances = dict(Game.from_dict(table).chances("use 1"))
    assert sorted(chances) == sorted([*table["artists"]["discard"], "gris-1"])


def test_boccioni_and_marc_give_a_die():
    assert ready("boccioni-4").to_dict()["tray"] == [4]
    assert moves(ready("marc-1")) == [f"gain {value}" for value in range(1, 7)]


def test_gris_may_not_split_a_sculpture():
    game = ready("gris-1", A={"0,0": [1], "1,0": [2], "2,0": [3]})
    assert moves(game) == ["remove A 0,0", "remove A 2,0"]


def test_pascin_moves_a_die_anywhere_but_back():
    game = ready("pascin-1", A={"0,0": [1], "1,0": [2]})
    game.play("lift A 0,0")
    assert game.to_dict()["pending"] == {"slot": 0, "value": 1, "room": "A", "cell": "-1,0"}
    assert moves(game) == ["build 1 A 0,-1", "build 1 A 0,1", "build 1 A 1,0", "build 1 B 0,0"]


def test_an_adjusted_die_does_not_wrap_and_a_bonus_die_keeps_one_face():
    game = ready("fresnaye-1", A={"0,0": [5]}, bonus=[[1, 3]])
    assert "adjust A 0,0 up" not in moves(game)
    game.play("adjust bonus 3 up")
    assert mine(game)["bonus"] == [[5]]


def test_rozanova_takes_from_a_storeroom_and_is_lost_if_all_are_empty():
    assert ready("rozanova-1").to_dict()["pending"] is None
    table = position(3, artists={"rozanova-1": None} | dict(list(FREE.items())[:3]))
    table["players"][2]["storeroom"], table["pending"] = [2, 6], {"slot": 0}
    game = Game.from_dict(table)
    game.play("copy 6 +2")
    assert (game.to_dict()["tray"], game.to_dict()["players"][2]["storeroom"]) == ([6], [2])


def test_a_player_without_two_dice_must_recover_some_before_the_roll():
    towers = {f"{x},0": [x + 1] * 4 for x in range(4)}
    game = game_at(A=towers, B={"0,0": [1, 1, 1]}, rolled=False)
    assert moves(game) == ["abandon A", "abandon B"]
    (roll,) = game.play("abandon B")
    assert (game.to_dict()["tray"], game.to_dict()["salvage"]) == (list(roll), [])


def test_a_tie_goes_to_the_most_museum_dice_and_is_otherwise_shared():
    def ending(rival_cards, rival_museum_dice):
        table = position(A={"0,0": [1, 1], "1,0": [2, 2]}, shown=["twins", "gate", "wave"])
        award(table, 0, "bench", "anvil", "podium", "corner")
        award(table, 1, *rival_cards)
        table["museum"] = {"card": "cloister", "columns": dict(CLOISTER["columns"])}
        if rival_museum_dice:
            table["museum"]["columns"]["1,0"] = {"value": 2, "owners": [1]}
        game = Game.from_dict(table)
        assert game.play("complete A 0") == ()
        return game.scores, game.winners

    assert ending(["fountain", "cross"], 0) == ([11, 11], [0, 1])
    assert ending(["obelisk", "cross"], 1) == ([11, 11], [1])


def test_a_puzzle_cannot_push_a_player_past_eight_bonus_dice():
    twins = {"0,0": [1, 1], "1,0": [2, 2]}
    game = game_at(A=twins, bonus=[[1]] * 8, shown=["twins", "gate", "wave"])
    game.play("complete A 0")
    assert len(mine(game)["bonus"]) == 8
    assert Game.from_dict(game.to_dict()).key() == game.key()


def test_the_sensible_mask_hides_only_what_wastes_dice():
    def hidden(**options):
        game = game_at(shown=["twins", "bench", "plinth"], **{"artists": FREE} | options)
        return sorted(set(moves(game)) - set(map(str, game.legal_moves("sensible"))))

    assert hidden(A={"0,0": [1, 1]}, tray=[1]) == ["build 1 A 0,0", "end"]
    assert hidden(A={"0,0": [1, 1], "1,0": [2]}) == ["abandon A"]
    assert hidden(A={"0,0": [1, 1, 1]}) == []
    watched = {"rozanova-1": (1, 2, True)} | dict(list(FREE.items())[:3])
    assert hidden(tray=[1, 4], artists=watched) == []
