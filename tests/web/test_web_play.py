"""In Chromium: a slip loses nothing, and the table says what happened and why."""

import json

import pytest
from playwright.sync_api import expect
from positions import HOUSE_RULES
from puzzles import played, puzzle, race
from tables import DATA, ROW, Table

from cubist_agents.web.manager import SessionManager
from cubist_env import Deck, Game, Record, Rules

ANY = [1, 2, 3, 4, 5, 6]


def bonus(table):
    return table.game.to_dict()["players"][0]["bonus"]


def with_bids(position, *bids):
    for shown, bid in zip(position["artists"]["display"], bids, strict=False):
        shown["bid"] = bid and dict(zip(("player", "value", "ready"), bid, strict=True))
    return position


def test_a_double_press_ends_one_turn(table):
    table.sit(puzzle(), ["you", "you"])
    expect(table.page.locator(".seat .name")).to_have_text(["person 1", "person 2"])
    mouse = table.page.mouse
    mouse.move(*table.middle("[data-key=ending]"))
    for count in (1, 2):  # the second comes after the reply, so it meets the next seat's button
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        table.settle()
    assert table.moves == ["end"]
    expect(table.prompt).to_contain_text("Red's turn")

    table.page.evaluate("() => (window.stopped = true)")
    table.press("e")
    assert table.moves == ["end"]
    table.page.evaluate("() => (window.stopped = false)")
    for _ in range(2):  # a key that is held
        table.page.keyboard.down("e")
        table.settle()
    table.page.keyboard.up("e")
    assert table.game.turn == 12


def test_one_click_too_many_on_next_move_does_nothing(table):
    table.sit(puzzle(), ["you", "greedy"])
    table.click("ending", "artist:0")
    expect(table.prompt).to_contain_text("not your turn")
    while table.game.current_player == 1:
        place = table.middle("[data-key=step]")
        table.click("step")
    moves = table.moves
    assert not table.page.evaluate(
        "([x, y]) => document.elementFromPoint(x, y).closest('button')", place
    )
    table.page.mouse.click(*place)
    table.settle()
    assert table.moves == moves


def test_every_game_of_the_sitting_can_be_had_back(table):
    table.open(race())
    table.click("tray:0", "A:3,0", "sculpture:0")
    real = table.manager.session
    for move in ("tray:1", "tray:0"):
        table.point("#review")
        table.click("first")
        table.play_on()
        table.click(move, "B:0,0")
    table.from_menu(f"Back to game {real.number}")
    assert table.manager.session is real

    table.point("#new-game")
    table.point("#setup .primary")
    table.open(puzzle())
    table.from_menu(f"Game {real.number + 1}:")
    assert table.moves == ["build 6 B 0,0"]
    table.from_menu(f"Game {real.number}:")
    assert table.moves == ["build 4 A 3,0", "complete A 0"]


def test_a_restart_of_the_server_loses_nothing(table):
    table.open(puzzle(tray=[3, 4]))
    table.click("tray:0", "B:0,0")
    shown = table.game.to_dict()
    fresh = SessionManager(table.manager.menu, seed=3)
    fresh.deal(["you", "easy"], Deck.standard(), Rules())
    vars(table.manager).update(vars(fresh))
    assert Record.loads(table.saved()).replay().to_dict() == shown
    expect(table.prompt).to_contain_text("restarted")
    assert json.loads(table.saved("this position")) == shown
    table.click("restore", "tray:0", "A:0,0")
    assert table.moves == ["build 3 B 0,0", "build 4 A 0,0"]
    assert [game.seats for game in table.manager.games] == [("you", "easy")] * 2


def test_windows_follow_each_other_and_share_the_pause(table):
    table.open(puzzle(tray=[3, 4]))
    with table.page.context.new_page() as page:
        other = Table(table.manager, page)
        page.goto(table.page.url)
        other.catch_up()
        other.click("tray:0", "B:0,0")
        expect(table.page.locator(".log")).to_contain_text("Start with a 3 in B")

        other.open(puzzle() | {"current": 1})
        expect(table.prompt).to_contain_text("Another window")
        assert Record.loads(table.saved()).start["current"] == 1
        table.page.select_option("#pace", "slow")
        expect(page.locator("#pace")).to_have_value("slow")
        page.select_option("#pace", "paused")
        expect(table.page.locator("#pace")).to_have_value("paused")


@pytest.mark.parametrize(
    ("artist", "cause"),
    [("rozanova-1", "no rival has a stored die"), ("gris-1", "there is no die to remove")],
)
def test_an_artist_with_nothing_to_do_is_lost_only_after_a_warning(table, artist, cause):
    table.open(puzzle(artist=artist))
    expect(table.prompt).to_contain_text("No die can be placed, but you can use")
    table.click("artist:0", "artist:0")
    expect(table.prompt).to_contain_text(f"would be lost, because {cause}")
    table.click("cancel")
    assert table.moves == []
    table.click("artist:0", "confirm")
    expect(table.page.locator("#news")).to_contain_text(f"is lost because {cause}")


def test_a_bid_warns_before_it_costs_your_artists_or_a_bonus_die(table):
    table.open(
        with_bids(puzzle(tray=[3], bonus=[[3, 6]]), (0, 2, True), (1, 2, True), (1, 5, True))
    )
    table.press("3")
    table.click("artist:3")
    expect(table.prompt).to_contain_text("swept away unused, and you lose Franz Marc")
    expect(table.prompt).to_contain_text("spends your bonus die [3 or 6]")
    table.press("Escape")
    assert table.moves == []


def test_a_sweep_an_outbid_and_a_gift_are_told(table):
    log, news = table.page.locator(".log"), table.page.locator("#news")
    table.open((DATA / "three-ready-bids.json").read_text())
    table.click("salvage:0", "artist:0", "confirm")
    for place in (log, news):
        expect(place).to_contain_text("sweeps away all four artists")
        expect(place).to_contain_text("Yellow's 6-6 on Umberto Boccioni")

    first_round = puzzle(tray=[5, 5], artist="boccioni-4") | {"turn": 0}
    table.open(with_bids(first_round, (0, 3, True), (1, 2, True)))
    table.click("tray:0", "artist:1")
    expect(news).to_contain_text("outbidding Red's 2-2")
    table.click("artist:0")
    expect(log).to_contain_text("outbidding Red's 2-2; use Umberto Boccioni, who gives a 4")
    expect(table.page.locator(".steps")).to_be_visible()


def test_popova_changes_the_bonus_die_that_was_picked(table):
    table.open(puzzle(bonus=[[3, 6], [1, 3, 5]], artist="popova-1"))
    table.click("artist:0", "bonus:1:3", "adjust bonus 3 up")
    assert bonus(table) == [[4], [3, 6]]
    assert table.moves == ["fix 1 3", "use 0", "adjust bonus 3 up"]


def test_an_any_die_is_placed_by_keyboard_and_one_undo_brings_it_back(table):
    table.open(puzzle(bonus=[[4, 5], ANY]))
    table.press("5", "Enter")
    assert table.moves == ["build 5 A 0,0"]
    table.press("u", "5", "5", "Enter")
    assert (table.moves, bonus(table)) == (["fix 1 5", "build 5 A 0,0"], [[4, 5]])
    table.press("u")
    assert (table.moves, bonus(table)) == ([], [[4, 5], ANY])


def test_a_click_on_the_side_of_a_die_means_that_die(table):
    table.open(puzzle(tray=[3, 4], a={"0,0": [3]}))
    die = '.workroom .stack [data-column="0,0"]'
    for pick, moves in (("tray:1", []), ("tray:0", ["build 3 A 0,0"])):
        table.click(pick)
        box = table.page.locator(die).first.bounding_box()
        for across in (0.15, 0.85)[: 2 - len(moves)]:  # a lit cell lies behind each of these
            table.page.mouse.click(box["x"] + across * box["width"], box["y"] + box["height"] / 2.2)
            table.settle()
            if not moves:
                expect(table.prompt).to_contain_text("A 4 cannot go on top of a 3")
        assert table.moves == moves


def test_rozanova_takes_the_rivals_die_that_is_clicked(table):
    table.open(puzzle(stored=[2, 5], artist="rozanova-1"))
    table.click("artist:0", "stored:1:5")
    assert table.moves == ["use 0", "copy 5 +1"]


def test_a_click_that_does_nothing_is_given_its_reason(table):
    def says(selector, words):
        table.point(selector)
        expect(table.prompt).to_contain_text(words)

    museum, room = '#museum .plan [data-column="{}"]', '.workroom .plan [data-column="{}"]'
    position = puzzle(tray=[3], a=ROW | {"2,0": [5]}, b={"0,0": [1]}, bonus=[[3]], artist="gris-1")
    position["museum"]["columns"]["0,0"] = {"value": 3, "owners": [1]}
    table.open(with_bids(position, (0, 3, True), (0, 2, False)))
    says('[data-key="artist:1"]', "it is ready in your next turn")
    says(".seat .rooms", "That is a rival's")
    table.click("bonus:0:3")
    expect(table.prompt).to_contain_text("Another 3 of yours is used first")
    says(museum.format("0,0"), "already as high as the museum's plan")
    table.click("tray:0")
    says(museum.format("2,0"), "that one is from your tray")
    table.click("abandon B", "salvage:0")
    says(room.format("0,1"), "Salvage pays for a bid")
    table.click("artist:0")
    says(room.format("1,0"), "would fall into two pieces")
    says(room.format("-1,0"), "no die in that place")
    for key in ("tray:0", "sculpture:0", "ending"):
        says(room.format("1,0"), "two pieces")
        says(f'[data-key="{key}"]', "First finish with Juan Gris")
    assert table.moves == ["abandon B", "use 0"]

    tower = {f"{x},0": [x + 1] * 4 for x in range(4)}
    table.open(puzzle(a=tower, b={"0,0": [1, 1, 1]}) | {"rolled": False})
    says('[data-key="sculpture:0"]', "Neither workroom")
    says(room.format("0,1"), "You have not rolled yet")


def test_the_end_gives_its_cause_the_scores_and_the_tie_break(table):
    position = puzzle(
        a={"0,0": [1], "1,0": [2], "2,0": [3], "3,0": [4]},
        cards=["anvil", "corner", "plinth", "gate"],
        rival_cards=["figure", "horseshoe", "guitar"],
    )
    position["museum"]["columns"]["0,0"] = {"value": 3, "owners": [1]}
    table.open(position)
    table.click("sculpture:0")
    expect(table.prompt).to_have_text("Red wins with 13 points.")
    expect(table.page.locator("#result p")).to_have_text(
        [
            "Blue has claimed 5 cards, which ends the game.",
            "A tie on points goes to the most museum dice: Blue has 0 and Red has 1.",
            "Blue 13 = 13 on cards + 0 in the museum",
            "Red 13 = 11 on cards + 2 in the museum",
        ]
    )


def test_the_rules_and_their_numbers_are_those_of_the_game_in_play(table):
    page, rules = table.page, table.page.locator("#rulebook")
    table.open(puzzle())
    expect(page.locator("#round")).to_have_text("Round 6 · standard deck")
    expect(page.locator("#museum .name")).to_have_text("Museum: Pavilion")
    table.point("#show-rules")
    for words in ("highest score wins", "you fix it first", "every column", "but not mirrored"):
        expect(rules).to_contain_text(words)
    table.press("Escape")

    table.open(Game(2, seed=1, neighbours="any", mirrors=True, rules=HOUSE_RULES).to_dict())
    expect(page.locator(".seat").first.locator(".tally i")).to_have_count(3)
    expect(page.locator("#museum footer")).to_contain_text("5 points each")
    expect(page.locator(".steps")).to_contain_text("3 cards, or a finished museum")
    table.point("#show-rules")
    for words in (
        "claimed 3 cards",
        "at least one column",
        "or mirrored",
        "1 die and 3 dice",
        "claim it at once",
    ):
        expect(rules).to_contain_text(words)
    table.press("Escape")


def test_an_error_does_not_outlive_the_next_file(table):
    table.open("nonsense")
    expect(table.page.locator("#error")).to_be_visible()
    table.open(played(moves=0).start)
    assert table.page.locator("#error").is_hidden()
