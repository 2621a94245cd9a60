"""In Chromium: the review is true, and the table works at every width."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from puzzles import played, puzzle, race
from tables import DATA, ROW, SCREENS, after, thrown_away

from cubist_agents import review
from cubist_agents.judges import as_judge
from cubist_env import Record


@pytest.fixture
def champion(table, monkeypatch):
    """The judge under which the stored records show their cases. Its play never changes."""
    monkeypatch.setattr(table.manager.menu, "judge", as_judge("champion"))


def reviewing(table, record):
    table.open(record.dumps())
    table.page.wait_for_selector(".graph")


def test_following_the_hint_for_one_move_costs_nothing(table, champion):
    record = Record.load(DATA / "mid-turn.jsonl")
    table.open(record.dumps())
    moves = len(record.moves)
    expect(table.page.locator(".counter")).to_have_text(f"{moves} / {moves}")
    table.point("#review")
    table.click("hint")
    expect(table.prompt).to_contain_text("Hint from")
    table.click("hint")
    assert len(table.moves) == moves + 1
    table.point("#review")
    table.page.wait_for_selector(".graph")
    assert table.page.locator(f'.mistake[data-index="{moves}"]').count() == 0


def test_each_seat_has_its_own_list_and_each_mistake_its_own_cost(table, champion):
    record = Record.load(DATA / "two-mistakes.jsonl")
    reviewing(table, record)
    ranked = review(record, judge="champion").costliest(100)
    assert len(ranked[0].mistakes) == 2
    seats = dict.fromkeys(turn.seat for turn in ranked)
    for seat, section in zip(seats, table.page.locator(".mistakes section").all(), strict=True):
        turns = [turn for turn in ranked if turn.seat == seat][:3]
        costs = [f"−{mistake.cost:.1%}" for turn in turns for mistake in turn.mistakes]
        assert [text.split()[-1] for text in section.locator(".cost").all_inner_texts()] == costs
    table.point("summary")
    for term in ("here:", "luck:", "given away:", "blunder: A mistake that costs 10%"):
        expect(table.page.get_by_text(term)).to_be_visible()


def test_a_forfeit_and_a_cut_off_game_are_told_and_saved_as_they_were(table):
    notes = {"forfeits": [{"seat": 0, "turn": 11, "cause": "timeout"}], "mine": [1]}
    ahead = after(puzzle(cards=["gate"], tray=[1]), "build 1 A 0,0", "end")
    record = ahead.record(names=["slow", "easy"], notes=notes)
    reviewing(table, record)
    expect(table.prompt).to_have_text("Red wins by forfeit.")
    expect(table.page.locator("#result")).to_contain_text("Blue forfeited in round 6 (timeout)")
    expect(table.page.locator(".now")).to_have_text(["0%", "100%"])
    assert table.saved() == record.dumps()

    reviewing(table, replace(record, notes={}))
    expect(table.prompt).to_have_text("The record stops before the game's end.")
    expect(table.page.locator("#result")).to_contain_text("Red is to move")

    reviewing(table, replace(record, notes={"cut_off": True}))
    expect(table.prompt).to_have_text("Blue wins with 4 points.")
    expect(table.page.locator("#result")).to_contain_text("cut off at a round limit")
    table.point("#review")
    table.click("step")
    assert not table.manager.session.record().cut_off


def test_a_turn_is_rolled_out_beside_the_best_lines(table):
    reviewing(table, after(race(), "abandon A", "end").record())
    table.click("first")
    expect(table.page.locator(".counter")).to_have_text("0 / 2")
    table.click("roll-out")
    results = table.page.locator(".rollout p")
    expect(results.last).to_contain_text("points behind. Abandon A; end the turn.", timeout=60_000)
    expect(results.first).to_contain_text("Best, wins 100%")
    table.click("last")
    expect(table.page.get_by_text("Roll out this turn")).to_be_visible()


def test_earlier_moves_keep_their_players_names(table):
    names = table.page.locator(".seat .name")
    reviewing(table, thrown_away().record(names=["ann", "bob"]))
    table.press("ArrowRight")
    table.play_on("you", "greedy")
    expect(names).to_have_text(["you", "greedy"])
    table.click("abandon B")
    saved = table.saved()
    assert Record.loads(saved).names == ("ann, then you", "bob, then greedy")
    table.open(saved)
    expect(names).to_have_text(["you", "greedy"])
    table.press("ArrowLeft")
    expect(names).to_have_text(["ann", "bob"])


def test_the_better_line_is_drawn_and_can_be_played(table):
    page = table.page
    reviewing(table, after(race(), "abandon A", "end").record())
    table.point(".mistake")
    expect(table.prompt).to_contain_text("Better for Blue, 1 of")
    better = [
        str(move) for move in review(table.game, judge="master").costliest(1)[0].mistakes[0].better
    ]
    expect(page.locator(".plan .hinted[data-spot]")).to_have_count(1)
    expect(page.locator(".stack .hinted .preview")).to_be_visible()
    expect(page.locator(".hand .hinted")).to_have_count(1)
    table.click(*["better-step"] * (len(better) - 1))
    expect(page.locator(".sculpture.hinted")).to_contain_text("Bench")
    table.click("sculpture:0")
    assert table.moves == ["abandon A", "end"]
    table.click("play-better")
    assert table.moves == better
    expect(table.prompt).to_contain_text("Blue wins")
    expect(page.locator(".seat .name").first).to_have_text("master's line")


@pytest.mark.parametrize("screen", SCREENS[::3], ids=lambda screen: screen["width"])
def test_a_line_is_stepped_through_in_one_place_and_left_where_it_is_on_show(table, screen):
    table.page.set_viewport_size(screen)
    start = puzzle(tray=[2, 3, 4], a={"0,0": [1]}, cards=["anvil", "corner", "gate", "wave"])
    reviewing(table, after(start, "abandon A", "end").record())
    table.point(".mistake")
    expect(table.prompt).to_contain_text("Better for Blue, 1 of")
    better = review(table.game, judge="master").costliest(1)[0].mistakes[0].better
    place = table.box("better-step")
    for step in range(2, len(better) + 3):  # once round, and one more
        table.click("better-step")
        expect(table.prompt).to_contain_text(f"{(step - 1) % len(better) + 1} of")
        assert table.box("better-step") == place
    table.picture("line")
    shown = after(start, better[0]).to_dict()
    assert json.loads(table.saved("this position")) == shown
    table.play_on()
    assert table.game.to_dict() == shown


def test_the_costliest_turn_of_four_seats_is_in_view_whoever_made_it(table):
    position = race() | {"turn": 8}
    idle = puzzle()["players"][1]
    position["players"] = [idle, idle, position["players"][1], position["players"][0]]
    position |= {"current": 3, "turn": 11}
    game = after(position, "abandon A", "end", "end", "end")
    table.page.set_viewport_size({"width": 1280, "height": 800})
    reviewing(table, game.record())
    table.picture("four")
    worst = review(game, judge="master").costliest(1)[0]
    assert worst.seat == 3
    expect(table.page.locator(".mistakes h3").first).to_contain_text("Black")
    assert table.in_sight(f'.mistake[data-index="{worst.mistakes[0].index}"]')


def test_no_arrow_is_dropped_and_the_graph_is_hit_where_it_is_clicked(table):
    page, held = table.page, []
    reviewing(table, played(moves=12))
    page.route("**/api/seek", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/seek"):
        page.keyboard.press("ArrowLeft")
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    page.mouse.move(*table.middle("[data-key=back]"))
    page.mouse.down()  # the page is redrawn in the middle of this click
    held[0].continue_()
    table.settle()
    page.mouse.up()
    expect(page.locator(".counter")).to_have_text("8 / 12")

    level = page.locator(".graph .level").first.bounding_box()
    for move in (1, 6, 11):
        page.mouse.click(level["x"] + level["width"] * move / 12, level["y"] + 1)
        expect(page.locator(".counter")).to_have_text(f"{move} / 12")
    table.press("ArrowLeft")
    expect(page.locator(".counter")).to_have_text("10 / 12")


@pytest.mark.parametrize("screen", SCREENS, ids=lambda screen: screen["width"])
def test_all_that_is_needed_is_in_sight_at_each_width(table, screen):
    def look(name):
        assert page.evaluate("() => document.documentElement.scrollWidth") == screen["width"]
        table.picture(name)

    page = table.page
    page.set_viewport_size(screen)
    table.open(puzzle(tray=[2], a={"0,0": [3, 3], "1,0": [4, 4]}, b=ROW, bonus=[[3, 5]]))
    page.evaluate("() => scrollTo(0, 0)")
    look("claim")
    claim, abandon = (
        page.locator(f'[data-key="{key}"]').bounding_box() for key in ("complete A 2", "abandon A")
    )
    beside = abandon["x"] - claim["x"] - claim["width"]
    assert max(beside, claim["y"] - abandon["y"] - abandon["height"]) >= 12
    assert min(claim["height"], abandon["height"]) >= (40 if screen["width"] < 1000 else 23)
    table.click("bonus:0:3")
    assert table.in_sight('[data-key="museum:0,0"]')
    look("museum")

    reviewing(table, after(race(), "abandon A", "end", "abandon A", "end").record())
    page.evaluate("() => scrollTo(0, 0)")
    look("end")
    for mistake in page.locator(".mistake").all()[::-1]:
        mistake.click()
        expect(table.prompt).to_contain_text("Better for")
        expect(mistake).to_contain_class("current")
        page.wait_for_selector("[data-key=play-better]")
        assert table.in_sight(".mistake.current")
    assert page.locator(".mistake").count() >= 2
    look("review")
    if screen["width"] < 1000:
        table.click("better-show")
    assert table.in_sight(".plan .hinted[data-spot]")
    look("better")
