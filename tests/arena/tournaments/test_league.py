"""What a league does by default: it notices changed play, deals anew, and loses nothing."""

import json
import random
import secrets
import sys
from pathlib import Path

import pytest

from cubist_agents.arena import records_of, tournament
from cubist_agents.arena.tournaments import versions
from cubist_agents.arena.tournaments.versions import GAMES, plays_alike
from cubist_env import CubistError, Record

# It chooses by the expression in a file that is no part of it.
PROGRAM = """
import json, random, sys, time
choice = open(sys.argv[1] + ".choice").read()
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        seeded = random.Random(message["salt"])
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        moves = message["sensible"]
        print(json.dumps({"move": eval(choice)}), flush=True)
"""


class Stop(Exception):
    pass


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(PROGRAM)
    monkeypatch.setattr(versions, "GAMES", 1)  # a quarter of the positions, which is quicker


def bot(name, choice="moves[0]"):
    Path(f"{name}.choice").write_text(choice)
    return f'{name}=cmd:"{sys.executable}" -S bot.py {name}'


def play(agents, **options):
    return tournament(agents, **{"out": "run", "games": 2, "max_rounds": 2} | options)


def luck(path):
    """A game's deal and first rolls, in which two games are alike only if they share a seed."""
    return json.dumps(Record.load(path).start)


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("moves[0]", "moves[-1]"),
        ("seeded.choice(moves)", "seeded.choice(moves[::-1])"),
        ("random.choice(moves)", "moves[0]"),
    ],
)
def test_a_bot_plays_again_only_when_its_play_has_changed(first, second, monkeypatch):
    monkeypatch.setattr(versions, "GAMES", GAMES)
    resumed = [play([bot("ada", each)]).resumed for each in (first, first, second, second, first)]
    assert resumed == [0, 2, 0, 2, 2]


@pytest.mark.parametrize("chance", [0.02, 0.1, 0.3, 0.7, 1])
def test_a_bot_that_does_not_repeat_itself_is_seldom_taken_for_another(chance):
    rng = random.Random(0)

    def answers(usual="a"):
        return " ".join(rng.choice("abcdef") if rng.random() < chance else usual for _ in range(16))

    def pair(usual="a"):
        return [answers(usual), answers(usual)]

    assert sum(not plays_alike(pair(), pair()) for _ in range(1000)) <= 3
    if chance <= 0.1:
        assert sum(plays_alike(pair(), pair("b")) for _ in range(1000)) <= 1000 * chance


def test_no_bot_meets_a_deal_twice_in_any_run_and_the_runs_repeat_from_the_seed():
    def history(out):
        dealt = []

        def run(choice="moves[0]", **options):
            before = files(out + "-games") if dealt else {}
            play([bot("ada", choice), bot("bob")], out=out, records=out + "-games", **options)
            now = files(out + "-games")
            dealt.extend(luck(path) for path in sorted(now) if now[path] != before.get(path))

        run(seed=7)
        run(games=4)
        run("moves[-1]", games=4)
        for block in Path(out, "blocks").glob("table-002-*"):
            block.unlink()
        run("moves[-1]", games=4)
        return dealt

    dealt = history("one")
    assert len(set(dealt)) == len(dealt) == 6 + 6 + 8 + 4
    assert history("two") == dealt


def test_games_that_were_begun_and_never_saved_get_new_deals(monkeypatch):
    def stop(*_):
        raise Stop

    with monkeypatch.context() as patch, pytest.raises(Stop):
        patch.setattr("cubist_agents.arena.tournaments.journal.Journal.save", stop)
        play([bot("ada")], seed=1)
    for out in ("run", "fresh"):
        play([bot("ada")], seed=1, out=out, records=f"{out}/games")
    again, first = ({*map(luck, records_of(out, "ada"))} for out in ("run", "fresh"))
    assert len(again | first) == 4


def test_more_games_and_late_entries_add_up_to_a_run_in_a_new_folder():
    play([bot("bob")], seed=1)
    ladder = play([bot("ada"), bot("bob")], games=6)
    assert (ladder.resumed, ladder) == (
        2,
        play([bot("ada"), bot("bob")], games=6, seed=1, out=None),
    )
    assert play([bot("ada"), bot("bob")], games=4).resumed == 12


def test_shared_deals_are_played_from_every_seat_at_every_table():
    play([bot("ada"), "greedy"], records="games", shared_deals=True)
    assert len({*map(luck, files("games"))}) == 1
    with pytest.raises(CubistError, match="shared_deals was True"):
        play([bot("ada"), "greedy"])


def test_a_fresh_seed_is_kept_by_its_folder_and_out_of_the_report(cubist, monkeypatch):
    monkeypatch.setattr("cubist_agents.play.options.secrets", secrets)
    first, other = play(["greedy"]), play(["greedy"], out="other")
    seed = first.conditions.seed
    assert seed != other.conditions.seed
    assert f"seed {seed}," in cubist("tournament greedy --games 2 --max-rounds 2 --out run")[1]
    assert json.loads(Path("run/results.json").read_text())["conditions"]["seed"] == seed
    assert str(seed) not in Path("run/report.html").read_text()


def test_a_gauntlet_in_a_league_writes_apart_and_its_games_count_later():
    field = ["greedy", "random"]
    play(field, records="games")
    before, records = files("run"), records_of("run", "greedy")
    ladder = play(field, gauntlet="easy", records="games")
    assert ladder.folder == Path("run/gauntlets/easy")
    assert len(records_of(ladder.folder, "easy")) == ladder.games == 6
    assert records_of("run", "greedy") == records
    for name in ("report.html", "results.json", "results.csv"):
        assert Path("run", name).read_bytes() == before[Path("run", name)]
    assert play([*field, "easy"]).resumed == 12
    assert {play(field, gauntlet="greedy", out="own").folder for _ in "12"} == {Path("own")}


@pytest.mark.parametrize("is_league", [False, True])
@pytest.mark.parametrize("name", ["report.html", "results.csv", "results.json", "settings.json"])
def test_a_file_that_is_not_ours_is_refused_before_any_game(name, is_league):
    play(["greedy"]) if is_league else Path("run").mkdir()
    Path("run", name).write_text('{"mine": 1}')
    before = sorted(Path("run").rglob("*")), files("run")
    with pytest.raises(CubistError, match=name):
        play(["random"])
    assert (sorted(Path("run").rglob("*")), files("run")) == before


def test_another_folder_of_records_gets_copies_and_no_game_is_played_again():
    play([bot("ada")], records="first")
    assert play([bot("ada")], records="second").resumed == 2
    assert sorted(files("first").values()) == sorted(files("second").values())


def test_records_of_games_that_were_since_played_again_are_not_taken_for_the_new_ones():
    play([bot("ada")], records="games")
    next(Path("run/blocks").iterdir()).unlink()
    play([bot("ada")])
    assert play([bot("ada")], records="games").resumed == 0


def test_settings_of_any_size_are_read():
    play(["greedy"])
    with open("run/settings.json", "a") as file:
        file.write(" " * (1 << 26))
    assert play(["greedy"]).resumed == 2


@pytest.mark.parametrize(("players", "games", "tables"), [(2, 2, 3), (2, 40, 3), (4, 40, 3)])
def test_a_bot_that_hangs_is_put_out_of_every_table(players, games, tables):
    field = [bot("hal", "time.sleep(600)"), "greedy", "random"]
    options = {"players": players, "games": games, "move_time": 0.05, "seed": 1}
    ladder = play(field, **options)
    assert (list(ladder.cannot_start), len(ladder.tables)) == (["hal"], tables)
    assert [lost.cause for lost in ladder.forfeits] == ["timeout"] * 3
    assert "hal has no tables: it timed out" in str(ladder)
    assert (ladder.never_played, "hal forfeited 3 games (timeout)" in str(ladder)) == (
        ("hal",),
        True,
    )
    blocks = sorted(Path("run/blocks").iterdir())
    assert play(field, **options) == ladder
    assert sorted(Path("run/blocks").iterdir()) == blocks


def test_the_report_links_to_the_feedback_if_there_is_some():
    ladder = play(["greedy"])
    assert "<a " not in Path("run/report.html").read_text()
    Path("run/feedback").mkdir()
    Path("run/feedback/feedback.html").touch()
    ladder.save("run")
    assert '<a href="feedback/feedback.html">' in Path("run/report.html").read_text()
