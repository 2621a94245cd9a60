"""Reviews of many games. `champion` judges wherever a figure matters, since it never changes."""

import html
import json
import pickle
import re
import shlex
import shutil
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make, review
from cubist_agents.play.runner import play_games
from cubist_agents.reports.mistakes import Charged, add_costs, cost_a_turn
from cubist_agents.stats import Estimate
from cubist_agents.study import review_records
from cubist_agents.study.feedback import mistakes
from cubist_env import CubistError, Deck, Game, Record

SAMPLES = Path(__file__).parents[1] / "samples"
JUDGE = "champion,budget=100"


def save_games(folder, agents, seeds, names=None, rounds=4, prefix="", **options):
    """Each seed from the first seating, and from its reverse."""
    names = list(names or agents)
    for way in (1, -1):
        played = play_games([*map(make, agents)][::way], seeds, max_rounds=rounds, **options)
        for row, seed in enumerate(seeds):
            played.record(row, names[::way]).save(folder / f"{prefix}{seed}{way:+}.jsonl")
    return folder


@pytest.fixture
def folder(tmp_path):
    return save_games(tmp_path / "games", ["greedy", "random"], [1, 2])


@pytest.fixture
def reviews(monkeypatch):
    """The records that get reviewed."""
    seen = []
    monkeypatch.setattr(
        mistakes, "review", lambda record, judge: seen.append(record) or review(record, judge=judge)
    )
    return seen


def test_a_planted_flaw_comes_first_with_its_worth_its_way_and_positions_that_show_it(tmp_path):
    agents = {"flawed": "planner,deny=storeroom", "sound": "planner"}
    save_games(tmp_path, agents.values(), [1, 2, 3], agents, rounds=6)
    options = {"judge": JUDGE, "takeover_games": 30, "top": 3, "out": tmp_path / "out"}
    flawed, sound = review_records(tmp_path, agents={"flawed": agents["flawed"]}, **options).players
    first = flawed.kinds[0]
    assert (first.kind, first.ways[0][0]) == ("storing", "the judge stored and you did not")
    assert first.win_rate.value > 0.6 and flawed.takeover_games == 30
    assert f"you did not, {first.ways[0][1]} times" in str(flawed)
    assert len({each.record.name[0] for each in first.examples}) == 3
    for each in first.examples:
        assert str(each.played[-1]) == "end" and each.better[-1].value
    page = next(tmp_path.glob("out/players/flawed-*/feedback.html")).read_text()
    assert "Storing: cost" in re.search("<h3>.*", page)[0] and "end the turn, keeping" in page
    assert sound.kinds[0].win_rate is None and "--agent" in str(sound)


def test_measured_gains_and_not_the_judges_costs_order_the_kinds():
    charges = [
        Charged(0, 0.3, {"building": "a", "museum": "b"}, None),
        Charged(1, 0.1, {"building": "c"}, None),
    ]
    wins = {"building": Estimate(0.45, 0.4, 0.5), "museum": Estimate(0.6, 0.55, 0.65)}
    plain, measured = (add_costs(charges, np.ones(2), 0, rates) for rates in ({}, wins))
    assert [(k.kind, k.cost.value) for k in plain.kinds[:2]] == [
        ("building", 0.125),
        ("museum", 0.075),
    ]
    assert (measured.kinds[0].kind, measured.settled, len(measured.kinds)) == ("museum", True, 7)


def test_the_costs_are_those_of_each_game_and_the_worst_positions_are_real(folder):
    judge = "master,budget=10"
    result = review_records(folder, judge=judge, top=3)
    assert (result.games, result.judge, result.report) == (4, judge, None)
    judged = [review(path, judge=judge) for path in folder.iterdir()]
    for player in result.players:
        turns = [t for each in judged for t in each.turns if each.names[t.seat] == player.name]
        costs = [mistake.cost for turn in turns for mistake in turn.mistakes]
        assert (player.games, player.deals, player.turns, player.unfinished) == (4, 2, 16, 4)
        assert player.cost.value == pytest.approx(sum(costs) / 16)
        assert sum(each.cost.value for each in player.kinds) == pytest.approx(player.cost.value)
        assert sum(each.mistakes for each in player.kinds) >= len(costs)
        assert [each.cost for each in player.worst] == sorted(costs, reverse=True)[:3]
        for worst in player.worst:
            record = Record.load(worst.record)
            assert list(record.games())[worst.index].key() == worst.game.key()
            assert record.names[worst.game.current_player] == player.name
            assert record.moves[worst.index][0] == worst.played[0]
            assert worst.better[0] in worst.game.legal_moves()


def test_more_games_on_the_same_deals_do_not_pass_for_more_evidence(folder):
    def width(player):
        return player.cost.high - player.cost.value

    before = review_records(folder, judge=JUDGE).players[1]
    for path in list(folder.iterdir()):
        shutil.copy(path, path.with_stem(f"{path.stem}-copy"))
    after = review_records(folder, judge=JUDGE).players[1]
    assert (after.games, after.deals) == (8, 2)
    assert after.cost.value == pytest.approx(before.cost.value)
    assert width(after) > 0.45 * width(before)  # only the imaginary deals count for less
    assert [each.cost for each in after.worst] == [each.cost for each in before.worst]


@pytest.mark.parametrize("deals", [3, 10, 40])
def test_an_interval_holds_the_true_cost_though_big_mistakes_are_rare(deals):
    random, held = np.random.default_rng(0), 0
    for _ in range(400):
        turns = random.integers(15, 40, deals)
        costs = 0.02 * random.binomial(turns, 0.2) + 0.6 * random.binomial(turns, 0.004)
        held += not cost_a_turn(costs, turns).excludes(0.02 * 0.2 + 0.6 * 0.004)
    assert held >= 0.93 * 400


def test_the_first_kind_is_settled_only_by_enough_deals():
    def settled(deals, second):
        charges = [Charged(deal, 0.5, {"storing": ""}, None) for deal in range(deals)]
        charges += [Charged(deal, second, {"effects": ""}, None) for deal in range(0, deals, 2)]
        return add_costs(charges, np.full(deals, 25.0), 0).settled

    assert [settled(20, 0.1), settled(20, 0.9), settled(1, 0.1)] == [True, False, False]


def test_a_player_is_not_charged_for_its_stand_in_or_for_half_a_turn(tmp_path):
    names = ["ada", "bob", "eve"]
    record = play_games([make("random")] * 3, [1], max_rounds=4).record(0, names)
    whole = review(record, judge=JUDGE)
    last = next(turn for turn in whole.turns if turn.number >= 9 and len(turn.moves) > 1)
    forfeits = [{"seat": 0, "turn": 3, "cause": "crash"}, {"seat": 1, "turn": 0, "cause": "exit"}]
    replace(record, moves=record.moves[: last.index + 1], notes={"forfeits": forfeits}).save(
        tmp_path / "game.jsonl"
    )
    ada, bob, eve = review_records(tmp_path, judge=JUDGE, out=tmp_path / "out").players
    assert [(p.turns, p.forfeits, p.unfinished) for p in (ada, bob, eve)] == [
        (1, 1, 0),
        (0, 1, 0),
        (3, 0, 1),
    ]
    assert ada.cost.value == whole.turns[0].cost
    assert (bob.cost, bob.kinds, bob.worst, bob.settled) == (None, (), (), False)
    assert (eve.cost.low, eve.cost.high) == (0, 1)  # from one deal
    (page,) = tmp_path.glob("out/players/bob-*/feedback.html")
    assert "forfeited 1 game" in page.read_text() and "nothing to judge" in page.read_text()


def test_a_bad_file_is_an_error_or_if_asked_is_listed_and_left_out(folder, monkeypatch):
    clean, text = review_records(folder, judge=JUDGE), (folder / "1+1.jsonl").read_text()
    (folder / "1+1.jsonl").write_bytes(f"\n \n{text}".replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "a.jsonl").write_text("")
    (folder / "b.jsonl").write_text(text + '{"move": "complete A 0"}\n')
    (folder / "c.jsonl").write_text(text.replace('"notes": {}', '"notes": {"forfeits": [{}]}'))
    (folder / "d.jsonl").mkdir()
    play_games([make("random")] * 2, [1]).record(0).save(folder / "e.jsonl")
    monkeypatch.setattr(mistakes, "MAX_MOVES", 100)
    for bad in "ab":
        with pytest.raises(CubistError, match=rf"{bad}\.jsonl.*--skip-bad"):
            review_records([folder / "1+1.jsonl", folder / f"{bad}.jsonl"], judge=JUDGE)
    result = review_records(folder, judge=JUDGE, skip_bad=True)
    causes = ["is empty", "complete A 0", r"notes.forfeits\[0\]", "", "up to 100 moves"]
    for name, cause, found in zip("abcde", causes, result.left_out, strict=True):
        assert re.search(rf"{name}\.jsonl.*{cause}", found)
    for player, expected in zip(result.players, clean.players, strict=True):
        assert (player.games, player.cost.value) == (4, pytest.approx(expected.cost.value))
    with pytest.raises(CubistError, match=r"no record to review.*a\.jsonl"):
        review_records([folder / "a.jsonl"], judge=JUDGE, skip_bad=True)


@pytest.mark.parametrize("name", ["feedback.json", "feedback.html"])
def test_a_file_of_another_kind_in_the_folder_is_not_replaced(name, folder, reviews):
    (folder / name).write_text("the teacher's")
    with pytest.raises(CubistError, match=name):
        review_records(folder, judge=JUDGE, out=folder)
    assert ((folder / name).read_text(), reviews) == ("the teacher's", [])


def test_a_review_says_that_its_game_was_cut_off(cubist, tmp_path):
    Game(seed=1).record(notes={"cut_off": True}).save(path := tmp_path / "game.jsonl")
    assert "cut off and decided by score" in cubist("review", path)[1]


def test_a_failing_judge_stops_the_review_and_blames_no_file(folder):
    class Broken:
        def values(self, states):
            raise RuntimeError("no weights")

    with pytest.raises(CubistError, match="the judge Broken failed.*no weights"):
        review_records(folder, judge=Broken())


def test_each_setting_is_apart_and_a_pages_command_works_in_its_folder(folder, cubist, monkeypatch):
    deck = Deck.generate(3)
    save_games(folder, ["random"] * 3, [1], rounds=3, prefix="three", deck=deck)
    Game(seed=1).record().save(folder / "unnamed.jsonl")
    result = review_records(folder, judge=JUDGE, out=folder / "out")
    assert [(p.name, p.setting, p.games, p.turns) for p in result.players] == [
        ("Seat 0", "2 players, deck standard", 1, 0),
        ("Seat 1", "2 players, deck standard", 1, 0),
        ("greedy", "2 players, deck standard", 4, 16),
        ("random", "2 players, deck standard", 4, 16),
        ("random", f"3 players, deck {deck.label}", 2, 18),
    ]
    (saved,) = folder.glob("out/players/*/deck.toml")
    monkeypatch.chdir(saved.parent)
    command = re.search("<pre>cubist (.*)</pre>", Path("feedback.html").read_text())[1]
    status, text = cubist("", *shlex.split(html.unescape(command)))
    assert status == 0
    assert (
        "; ".join(map(str, result.players[-1].kinds[0].examples[0].played)) + " (your line)" in text
    )


def test_names_stay_text_and_never_choose_a_path(tmp_path, cubist):
    names = ["../<script>$x$[red]\x1b[2J\ud800", "../<SCRIPT>$X$[RED]"]
    save_games(tmp_path / "games", ["random"] * 2, [1], names, rounds=2)
    out = tmp_path / "out"
    status, text = cubist("review --workers 1 --judge", JUDGE, tmp_path / "games", "--out", out)
    assert status == 0
    assert r"../<script>$x$[red]\x1b[2J" in text and "\x1b" not in text
    links = re.findall('href="(.*?)"', (out / "feedback.html").read_text())
    assert len({link.lower() for link in links}) == 2
    for page in (out / link for link in ("feedback.html", *links)):
        assert page.resolve().is_relative_to(out)
        assert "&lt;script&gt;" in (text := page.read_text().lower()) and "<script" not in text


def test_a_rerun_reviews_only_what_is_new_and_equals_a_fresh_run(folder, tmp_path, reviews):
    def run(**options):
        reviews.clear()
        return review_records(folder, **{"judge": JUDGE, "out": out} | options)

    out = tmp_path / "out"
    run()
    save_games(folder, ["planner", "random"], [1], prefix="late")
    again = run()
    assert (len(reviews), again.reused, again.games) == (2, 4, 6)
    assert again.to_dict() == run(out=None).to_dict()
    assert json.loads((out / "feedback.json").read_text()) == again.to_dict()

    first, second, *_ = out.glob("reviews/*")
    first.write_text(first.read_text()[:50])
    second.write_text(second.read_text().replace('"charges": [', '"charges": [[9], '))
    assert (run().to_dict(), len(reviews)) == (again.to_dict(), 2)
    assert run(judge="champion,budget=20").reused == 0

    for path in folder.glob("late*"):
        path.unlink()
    (notes := next(out.glob("players/greedy-*")) / "notes.txt").write_text("the teacher's")
    run(top=0)
    assert not reviews and notes.exists()
    assert (len([*out.glob("players/*")]), [*out.glob("players/*/position-*")]) == (2, [])


def test_other_weights_under_the_same_name_review_again(folder, tmp_path):
    def reused(agent):
        agent.name = "mine"
        return review_records(folder, judge=agent, out=tmp_path / "out", top=0, games=1).reused

    weights = SAMPLES / "weights-1-value.safetensors"
    found = [reused(make(f"{each},budget=20")) for each in ("champion", weights, weights)]
    assert [count > 0 for count in found] == [False, False, True]


def test_a_sample_is_of_each_players_games_and_a_late_entry_keeps_it(folder, tmp_path, reviews):
    options = {"judge": JUDGE, "games": 2, "out": tmp_path / "out"}
    assert [each.games for each in review_records(folder, **options).players] == [2, 2]
    assert len(reviews) == 2
    save_games(folder, ["planner", "random"], [1, 2], prefix="late")
    assert [each.games for each in review_records(folder, **options).players] == [2, 2, 2]
    assert all("planner" in record.names for record in reviews[2:])


def test_a_task_needs_no_disk_and_workers_give_the_same_result(folder):
    class Elsewhere(Executor):
        def submit(self, work, task):
            folder.rename(hidden := folder.with_name("hidden"))
            (future := Future()).set_result(pickle.loads(pickle.dumps(work))(task))
            hidden.rename(folder)
            return future

    counts, here = [], review_records(folder, judge=JUDGE).to_dict()
    options = {"judge": JUDGE, "progress": lambda *both: counts.append(both)}
    assert review_records(folder, executor=Elsewhere(), **options).to_dict() == here
    assert counts == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert review_records(folder, judge=JUDGE, workers=2).to_dict() == here


def test_the_command_prints_the_costs_and_writes_the_keys_of_the_samples(
    folder, cubist, monkeypatch
):
    monkeypatch.chdir(folder.parent)
    status, text = cubist("review games --workers 1 --json out.json --judge", JUDGE)
    written = json.loads(Path("out.json").read_text())
    assert status == 0
    assert f"{written['players'][0]['kinds'][0]['cost']['value']:.2%}" in text
    assert text.startswith(f"{review_records('games', judge=JUDGE)}\nEach player's page")
    assert "4 in an earlier run" in cubist("review games --json out.json --judge", JUDGE)[1]

    def keys(found):
        player = found["players"][-1]
        return [set(each) for each in (found, player, player["kinds"][0], player["worst"][0])]

    sample = json.loads((SAMPLES / "feedback-1.json").read_text())
    assert all(map(set.issuperset, keys(written), keys(sample)))
    assert mistakes.read_mistakes(SAMPLES / "mistakes-1.json").charges


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("games/1+1.jsonl --out x", "--out is for a folder of records"),
        ("missing --games 2", "missing: no such folder"),
        (".", "it holds no records"),
        ("games --top 101", "top must be a whole number from 0 to 100"),
        ("games --agent gredy=greedy", "must be 'greedy' or 'random', not 'gredy'"),
        ("games --judge planner", "cannot judge"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(words, message, folder, cubist, monkeypatch):
    monkeypatch.chdir(folder.parent)
    status, text = cubist(f"review {words}")
    assert (status, message in text) == (2, True), text
    assert [path.name for path in folder.parent.iterdir()] == ["games"]


def test_a_tournament_gives_each_entrant_a_page_and_reviews_no_game_twice(
    tmp_path, cubist, reviews, monkeypatch
):
    def run(entrants, out="league"):
        reviews.clear()
        options = f"--games 2 --max-rounds 3 --workers 1 --out {out} --feedback --judge {JUDGE}"
        options += " --seed 0"
        status, text = cubist(f"tournament {entrants} {options}")
        assert status == 0, text
        players = json.loads(Path(out, "feedback/feedback.json").read_text())["players"]
        assert len([*Path(out).glob("feedback/players/*/feedback.html")]) == len(players)
        return {p["name"]: (p["games"], [k | {"examples": 0} for k in p["kinds"]]) for p in players}

    monkeypatch.chdir(tmp_path)
    assert (run("ada=random").keys(), len(reviews)) == ({"ada", "planner"}, 2)
    assert (run("ada=random bob=greedy")["ada"][0], len(reviews)) == (4, 4)
    resubmitted = run("ada=first-planner bob=greedy")
    assert (resubmitted["ada"][0], len(reviews)) == (4, 4)
    assert resubmitted == run("ada=first-planner bob=greedy", out="fresh")
    assert run("ada=first-planner eve=greedy").keys() == {"ada", "eve", "planner"}


def test_a_league_measures_what_each_entry_gains_from_a_takeover(tmp_path, cubist, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    Path("class/ada.py").write_text(
        "class Bot:\n    def act(self, game):\n        return game.legal_moves()[-1]\n"
    )
    Path("class/bob.py").write_text("this is no program")
    options = f"--games 2 --max-rounds 3 --workers 1 --seed 0 --feedback --judge {JUDGE}"
    status, text = cubist(f"tournament --entries class --out league {options} --takeover-games 2")
    assert status == 0, text
    ada, bob, _ = json.loads(Path("league/feedback/feedback.json").read_text())["players"]
    assert (ada["takeover_games"], bob["takeover_games"]) == (2, 0)
    assert ada["kinds"][0]["win_rate"] is not None


@pytest.mark.parametrize(
    "words", ["--feedback --judge planner", "--judge champion", "--takeover-games 10"]
)
def test_a_tournament_refuses_a_useless_judge_before_it_plays(words, tmp_path, cubist):
    assert cubist(f"tournament greedy {words} --out", tmp_path / "league")[0] == 2
    assert not (tmp_path / "league").exists()
