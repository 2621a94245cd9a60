"""The table in real Chromium, played by pointing and by keyboard."""

import json

import pytest
from playwright.sync_api import expect
from puzzles import MARKUP, deck_with_markup, played, puzzle, race
from tables import PHONE, ROW, thrown_away

import cubist_agents
from cubist_agents.judges import as_judge
from cubist_agents.web.menu import RIVAL
from cubist_env import Game, Record, Rules


def test_a_whole_game_is_played_by_clicks(table):
    page, planner = table.page, cubist_agents.make("planner")
    page.click("#new-game")
    page.select_option("[name=seat1]", "planner")
    page.select_option("[name=deck]", "standard")
    page.click("#setup .primary")
    table.settle()
    page.select_option("#pace", "instant")
    table.settle()
    while not table.game.is_over:
        move, made = planner.act(table.game.copy()), len(table.moves)
        table.make(move)
        page.wait_for_function("() => document.body.dataset.phase !== 'agent'", polling=5)
        assert table.moves[made] == str(move)
    assert table.game.turn > 12
    assert page.locator(".score").all_inner_texts() == [str(score) for score in table.game.scores]
    expect(table.prompt).to_contain_text(f"with {max(table.game.scores)} points")

    assert Record.loads(table.saved()).replay().key() == table.game.key()


@pytest.mark.parametrize(
    ("artist", "clicks", "moves"),
    [
        ("boccioni-4", [], []),
        ("malevich-1", [], []),
        ("marc-1", ["gain 6"], ["gain 6"]),
        ("gris-1", ["A:1,0"], ["remove A 1,0"]),
        ("pascin-1", ["A:1,0", "A:0,-1"], ["lift A 1,0", "build 4 A 0,-1"]),
        ("fresnaye-1", ["A:0,0", "adjust A 0,0 down"], ["adjust A 0,0 down"]),
        ("popova-1", ["bonus:0:5", "adjust bonus 5 up"], ["adjust bonus 5 up"]),
        ("rozanova-1", ["copy 2 +1"], ["copy 2 +1"]),
    ],
)
def test_each_artist_is_used_by_pointing(table, artist, clicks, moves):
    table.open(puzzle(a=ROW, bonus=[[2, 5]], stored=[2], artist=artist))
    table.click("artist:0", *clicks)
    assert table.moves == ["use 0", *moves]
    after = table.game.to_dict()
    assert (after["pending"], after["artists"]["discard"]) == (None, [artist])
    assert table.page.locator(".tray button.die").count() == len(after["tray"])


def test_a_picked_die_lights_its_places_and_the_others_say_why_not(table):
    table.open(puzzle(tray=[3, 6], a={"0,0": [3], "1,0": [2]}, b={"0,0": [6]}))
    table.click("tray:0")
    lit = table.page.locator(".plan [role=button]").evaluate_all(
        "all => all.map(n => n.dataset.key)"
    )
    assert sorted(lit) == ["A:0,0", "A:1,-1", "A:1,1", "A:2,0"]
    table.page.locator('.workroom .plan [data-spot="0,1"]').first.click()
    expect(table.prompt).to_contain_text("A 3 cannot stand beside a 3")
    table.page.locator('.workroom .stack [data-spot="2,0"]').click()
    table.settle()
    assert table.moves == ["build 3 A 2,0"]


def test_salvage_bids_the_museum_and_fixing_are_reached_on_a_phone(table):
    table.page.set_viewport_size(PHONE)
    table.open(puzzle(tray=[1, 2, 3, 5, 6], a=ROW, bonus=[[3, 5], [3, 6]]))
    table.click("abandon A", "salvage:0", "artist:1", "bonus:1:3", "fix 1 3")
    table.click("bonus:0:3", "museum:0,0", "ending", "end 2 6")
    assert table.moves == ["abandon A", "bid 3 1", "fix 1 3", "museum 3 0,0", "end 2 6"]
    assert table.page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"]


def test_a_turn_is_played_by_keyboard(table):
    table.open(puzzle(tray=[2, 3, 6], a={"0,0": [3], "1,0": [2]}))
    table.press("6", "Enter", "u", "2", "Escape", "2", *["ArrowRight"] * 2, "Enter")
    table.press("3", *["ArrowRight"] * 2, "Enter", "Enter", "e")
    assert table.moves == ["build 2 A 1,0", "build 3 A 2,0", "complete A 1", "end 6"]


def test_a_hint_is_told_shown_and_played(table):
    table.open(race())
    table.click("hint")
    expect(table.prompt).to_contain_text("claim Bench")
    expect(table.prompt).to_contain_text("Hint from master")
    expect(table.page.locator(".plan .hinted[role=button]")).to_have_count(1)
    for _ in range(5):
        if not table.game.is_over:
            table.click("hint")
    assert list(table.game.winners) == [0]


def test_a_reload_loses_nothing(table):
    table.open(puzzle(tray=[3, 4]))
    table.click("tray:0", "B:0,0")
    before = table.page.inner_text("main")
    table.page.reload()
    table.page.wait_for_selector("#prompt")
    assert table.page.inner_text("main") == before
    table.click("undo")
    assert table.moves == []


def test_a_new_game_can_have_more_seats_and_the_old_one_can_be_had_back(table):
    table.open(puzzle(tray=[3, 4]))
    table.page.click("#new-game")
    table.page.select_option("[name=count]", "4")
    table.page.select_option("[name=seat2]", "you")
    table.page.check("[name=mirrors]")
    table.page.click("#setup .primary")
    expect(table.page.locator(".seat .name")).to_have_text(["person 1", RIVAL, "person 2", RIVAL])
    assert table.game.rules.mirrors
    table.page.click("#files")
    table.page.click("#go-back")
    expect(table.page.locator(".seat")).to_have_count(2)
    assert table.game.to_dict() == puzzle(tray=[3, 4])


def test_the_dialog_and_the_rules_page_show_whatever_options_the_menu_has(table):
    page, sent = table.page, []
    extra = {"name": "hand_size", "default": 2, "values": [2, 3, 4], "help": "How many?"}

    def with_extra(route):
        menu = route.fetch().json()
        route.fulfill(json=menu | {"options": [*menu["options"], extra]})

    def without_extra(route):
        deal = route.request.post_data_json
        sent.append(deal["rules"].pop("hand_size"))
        route.continue_(post_data=json.dumps(deal))

    table.open(puzzle())
    page.route("**/api/menu", with_extra, times=1)
    page.route("**/api/deal", without_extra, times=1)
    try:
        page.reload()
        page.wait_for_selector("#prompt")
        page.click("#new-game")
        page.check("[name=neighbours]")
        page.select_option("[name=hand_size]", "4")
        page.click("#setup .primary")
        table.settle()
        assert (table.game.rules, sent) == (Rules(neighbours="any"), [4])
        page.click("#show-rules")
        expect(page.locator("#rule-options b")).to_contain_text(["any", "no", "2"])
        expect(page.locator("#rule-options")).to_contain_text("one suitable neighbour is enough")
        table.press("Escape")
        page.click("#new-game")
        expect(page.locator("[name=neighbours]")).to_be_checked()
    finally:
        page.reload()
        page.wait_for_selector("#prompt")


def test_house_rules_are_chosen_in_the_dialog_and_only_a_judge_that_knows_them_helps(
    table, monkeypatch
):
    page = table.page
    table.open(puzzle())
    page.click("#new-game")
    seats = page.locator("[name=first_roll]:visible")
    expect(seats).to_have_count(2)
    seats.first.select_option("1")
    page.check("[name=complete]")
    page.select_option("[name=sculptures_to_end]", "3")
    page.select_option("[name=museum_points]", "0")
    page.click("#setup .primary")
    table.settle()
    assert table.game.rules == Rules(
        first_roll=(1,), complete="at-once", sculptures_to_end=3, museum_points=0
    )
    table.click("hint")
    expect(page.locator("body")).to_contain_text("master has not learnt complete=at-once")
    with monkeypatch.context() as patch:
        patch.setattr(table.manager.menu, "judge", as_judge(None))
        table.click("hint")
        expect(page.locator("#prompt")).to_contain_text("(chance to win ")
    table.point("#review")
    expect(page.locator("#history-body")).to_contain_text("master has not learnt")


def test_a_match_that_must_be_completed_at_once_is_explained(table):
    position = puzzle(tray=[3, 4])
    position["rules"]["complete"] = "at-once"
    cards = {*position["sculptures"]["display"], *position["sculptures"]["deck"]}
    shown = ["twins", *sorted(cards - {"twins"})[:2]]
    position["sculptures"] = {"display": shown, "deck": sorted(cards - set(shown))}
    position["players"][0]["workrooms"]["A"] = {"0,0": [3, 3], "1,0": [4, 4]}
    table.open(position)
    expect(table.page.locator("#prompt")).to_contain_text("you must claim the card at once")
    table.point("[data-key=ending]")
    expect(table.page.locator("#prompt")).to_contain_text("irst claim the card")
    table.click("sculpture:0")
    assert table.moves == ["complete A 0"]


def test_a_paused_agent_moves_one_step_at_a_time(table):
    table.open(puzzle())
    table.click("ending", "step")
    assert len(table.moves) == 2
    expect(table.page.locator(".log li").first).to_contain_text("Red")


def test_a_record_is_stepped_through_and_played_on_from_its_blunder(table):
    page = table.page
    table.open(thrown_away().record().dumps())
    expect(page.locator(".graph polyline")).to_have_count(2)
    table.press("End", "ArrowLeft")
    expect(table.prompt).to_contain_text("Red: stack a 5 in A")
    table.click("back")
    expect(page.locator(".counter")).to_have_text("3 / 5")
    page.click(".mistake")
    expect(page.locator(".mistake.current")).to_contain_text("blunder")
    expect(page.locator(".mistake.current")).to_contain_text("claim Bench")
    page.set_viewport_size(PHONE)
    assert page.evaluate("() => document.documentElement.scrollWidth") == PHONE["width"]
    table.click("play-on")
    page.click("#setup .primary")
    table.settle()
    table.click("tray:0", "A:3,0", "sculpture:0")
    expect(table.prompt).to_contain_text("Blue wins")


def test_markup_in_names_is_shown_as_text(table):
    deck = deck_with_markup()
    game = Game.from_dict(puzzle(display=[MARKUP, "podium", "twins"], deck=deck), deck=deck)
    table.open(game.record(names=[MARKUP, "<b>"]).dumps())
    for place in (".sculpture .name", ".seat .name"):
        expect(table.page.locator(place).first).to_have_text(MARKUP)
    expect(table.page.locator(".artist .name").first).to_have_text("<img src=x>&")
    assert table.page.locator("main script, main img").count() == 0


def test_a_bad_file_is_explained_and_the_rules_are_a_click_away(table):
    table.open(played().dumps().replace("build", "bild", 1))
    expect(table.page.locator("#error")).to_contain_text("game.json, line")
    table.page.click("#error")
    table.page.click("#show-rules")
    expect(table.page.get_by_role("dialog")).to_contain_text("Placing a die")
    table.press("Escape")


def test_a_poll_that_a_move_overtakes_does_not_make_the_page_busy(table):
    table.open(puzzle(a=ROW, tray=[3, 4]))
    page, held, asked = table.page, [], []
    page.route("**/api/version", lambda route: held.append((route, route.fetch())), times=1)
    while not held:
        page.wait_for_timeout(20)
    table.click("tray:0", "A:0,0")
    page.on("request", note := lambda sent: asked.append(sent.url))
    with page.expect_request("**/api/version"):
        held[0][0].fulfill(response=held[0][1])
    page.remove_listener("request", note)
    assert table.moves == ["build 3 A 0,0"]
    assert not [url for url in asked if url.endswith("/api/table")]
