"""In Chromium: a slip loses nothing, and the table says what happened and why."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from positions import HOUSE_RULES
from puzzles import played, puzzle, race
from tables import DATA, ROW, SCREENS, Table, after, with_bids

from cubist_env import Game, Record

ANY = [1, 2, 3, 4, 5, 6]


def bonus(table):
    return table.game.to_dict()["players"][0]["bonus"]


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


def test_every_game_can_be_had_back(table):
    table.open(race())
    table.click("tray:0", "A:3,0", "sculpture:0")
    real = table.manager.session
    number = table.manager.number(real)
    for move in ("tray:1", "tray:0"):
        table.point("#review")
        table.click("first")
        table.play_on()
        table.click(move, "B:0,0")
    table.from_menu(f"Back to game {number}")
    assert table.manager.session is real

    table.point("#new-game")
    table.point("#setup .primary")
    table.open(puzzle())
    table.from_menu(f"Game {number + 1}:")
    assert table.moves == ["build 6 B 0,0"]
    table.from_menu(f"Game {number}:")
    assert table.moves == ["build 4 A 3,0", "complete A 0"]


def test_restarts_of_the_server_lose_nothing(table):
    table.open(puzzle(tray=[3, 4, 5]))
    table.click("tray:0", "B:0,0")
    table.restart(resume=True)
    table.catch_up()
    table.click("tray:0", "A:0,0")
    shown, game = table.game.to_dict(), table.manager.session.id

    table.restart()
    expect(table.prompt).to_contain_text("restarted")
    assert json.loads(table.saved("this position")) == shown
    table.restart()
    table.click("restore", "tray:0", "A:1,0")
    assert table.moves == ["build 3 B 0,0", "build 4 A 0,0", "build 5 A 1,0"]
    assert table.manager.session.id == game

    table.open(played(moves=4).dumps())  # which is in no file of the table's
    table.restart()
    expect(table.prompt).to_contain_text("restarted")
    table.click("restore")
    assert table.manager.session.record().moves == played(moves=4).moves


def test_a_lost_reply_is_caught_up_with_and_its_error_goes(table):
    def lose(route):
        route.fetch()
        route.abort()

    page = table.page
    table.open(puzzle(tray=[3, 4]))
    page.locator("#error").evaluate("banner => banner.replaceChildren()")
    page.route("**/api/play", lose, times=1)
    table.click("tray:0", "B:0,0")
    expect(page.locator("#error")).to_contain_text("does not answer")
    table.catch_up()
    assert page.locator("#error").is_hidden()
    expect(page.locator(".log")).to_contain_text("Start with a 3 in B")


def test_a_game_that_cannot_be_saved_says_so_and_goes_on(table, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(table.manager.saved, "folder", tmp_path / "file")
    table.open(puzzle(tray=[3, 4]))
    table.click("tray:0", "B:0,0")
    expect(table.page.locator("#error")).to_contain_text("could not be saved")
    assert table.moves == ["build 3 B 0,0"]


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


def test_the_prompt_says_where_a_bonus_die_is_spent_and_where_it_is_kept(table):
    table.open(puzzle(tray=[3], bonus=[[3, 5]]))
    table.click("bonus:0:3")
    expect(table.prompt).to_contain_text(
        "It is spent in the museum and on an artist. In A and in B, another 3 of yours is used"
    )
    table.click("A:0,0")
    assert bonus(table) == [[3, 5]]
    table.click("undo", "bonus:0:3", "museum:0,0")
    assert bonus(table) == []


def test_a_die_in_hand_uses_no_artist_and_claims_no_card_unasked(table):
    table.open(puzzle(tray=[5, 5], a={"0,0": [3, 3], "1,0": [4, 4]}, artist="boccioni-4"))
    table.click("tray:0")
    lit = table.page.locator(".card.lit").evaluate_all("all => all.map(n => n.dataset.key)")
    assert lit == ["artist:1", "artist:2", "artist:3"]
    table.click("sculpture:2")
    expect(table.prompt).to_contain_text("A die cannot go on a card")
    table.click("artist:0")
    expect(table.prompt).to_contain_text("You cannot bid on your own artist")
    assert table.moves == []
    table.click("confirm")
    assert table.moves == ["use 0"]


def test_being_outbid_is_told_first_however_much_happens_after_it(table):
    position = puzzle(artist="boccioni-4") | {"current": 1, "turn": 9, "tray": [5, 5]}
    position["players"] += [position["players"][1]] * 2
    artists = position["artists"]
    artists["deck"] = [*artists["deck"], "gris-2"]
    artists["deck"].remove("malevich-1")
    artists["display"][2]["card"] = "malevich-1"
    with_bids(position, (2, 3, True), (0, 2, True), (3, 3, True))
    game = after(position, "bid 5 1", "end", "use 0", "end", "use 2", "end")
    table.page.set_viewport_size(SCREENS[0])
    table.open(game.record(names=["you", "easy", "easy", "easy"]).dumps())
    table.point("#review")
    expect(table.page.locator("#news p")).to_contain_text(
        ["You were outbid. Red: bid 5-5", "Yellow: use Umberto", "Black: use Kazimir"]
    )
    assert table.in_sight("#news p")
    table.picture("news")


def test_a_phone_flags_house_rules_and_keeps_the_board_in_view_under_a_long_hint(
    table, monkeypatch
):
    monkeypatch.setattr(table.manager.menu.judge.agent, "known_rules", None)
    page, position = table.page, puzzle(tray=[1, 2, 3, 3, 4, 4, 5], bonus=[[3, 5]])
    page.set_viewport_size(SCREENS[0])
    position["rules"] = HOUSE_RULES.to_dict() | {"complete": "optional"}
    table.open(position)
    page.evaluate("() => scrollTo(0, 0)")
    expect(page.locator("#house-rules")).to_contain_text("House rules")
    assert table.in_sight("#house-rules")
    table.picture("house-rules")
    table.click("hint")
    expect(table.prompt).to_contain_text("more moves", use_inner_text=True)
    table.picture("hint")
    assert page.locator("#controls").bounding_box()["height"] < 0.36 * SCREENS[0]["height"]


@pytest.mark.parametrize("screen", SCREENS[::3], ids=lambda screen: screen["width"])
def test_hint_undo_and_next_move_stay_under_the_pointer(table, screen):
    table.page.set_viewport_size(screen)
    table.sit(puzzle(tray=[1, 2, 3, 4], bonus=[[3, 5]]), ["you", "planner"])
    places = table.box("hint"), table.box("undo")
    table.click("hint")
    expect(table.prompt).to_contain_text("Hint from")
    for key in ["hint"] * 2 + ["undo"] * 2:
        table.click(key)
        assert (table.box("hint"), table.box("undo")) == places
    table.sit(puzzle(tray=[1, 2, 3, 4], artist="boccioni-4"), ["planner", "planner"])
    place = table.box("step")
    for _ in range(4):
        table.click("step")
        assert table.box("step") == place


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
    says(".workroom .name", "Pick a die first")
    says("#museum .name", "Only bonus dice go in the museum")
    table.click("bonus:0:3")
    expect(table.prompt).to_contain_text("another 3 of yours is used instead")
    says(museum.format("0,0"), "already as high as the museum's plan")
    table.click("tray:0")
    says(museum.format("2,0"), "that one is from your tray")
    says(".workroom .name", "beside the drawing")
    table.click("abandon B", "salvage:0")
    says(".workroom + .workroom footer", "Salvage pays for a bid")
    says(".seat .rooms", "That is a rival's")
    says(room.format("0,1"), "Salvage pays for a bid")
    table.click("artist:0", "confirm")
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
            "Next, try a rating of 750. New game has it set.",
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

    table.open(
        Game(2, seed=1, rules=replace(HOUSE_RULES, neighbours="any", mirrors=True)).to_dict()
    )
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


def test_the_dial_seats_an_opponent_and_a_win_suggests_the_next_setting(table):
    page = table.page
    table.point("#new-game")
    page.select_option("[name=seat1]", "grandmaster,rating=")
    page.get_by_role("slider").fill("930")
    table.point("#setup .primary")
    expect(page.locator(".seat .name").last).to_have_text("grandmaster,rating=930")
    table.open(after(race(), "build 4 A 3,0").record(["you", "grandmaster,rating=930"]).dumps())
    table.point("#review")
    table.click("sculpture:0")
    expect(page.locator("#result")).to_contain_text("Next, try a rating of 980.")
    table.point("#new-game")
    expect(page.get_by_role("slider")).to_have_value("980")
