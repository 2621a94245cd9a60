"""A folder of entries, names, the gauntlet, and what the standings say."""

import csv
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from cubist_agents.arena import compare, evaluate, tournament
from cubist_agents.arena.tournaments import journal, roster, versions
from cubist_agents.arena.tournaments import ladder as standings
from cubist_agents.bots.seats import ProgramAgent
from cubist_agents.stats import fit
from cubist_env import CubistError

WEIGHTS = Path(__file__).parents[2] / "samples" / "weights-1-policy.safetensors"
COMMAND = f'"{sys.executable}" -S bot.py'
PROGRAM = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        print("I play", open("move.txt").read(), "\\x1b[0m", file=sys.stderr, flush=True)
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        print(json.dumps({"move": open("move.txt").read()}), flush=True)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(versions, "GAMES", 1)  # a quarter of the positions, which is quicker


def submit(name, text=""):
    (path := Path("class", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def submit_program(name, move="end", command=COMMAND):
    for file, text in {"command.txt": command, "bot.py": PROGRAM, "move.txt": move}.items():
        submit(f"{name}/{file}", text)


def play(agents=(), out="run", **options):
    usual = {
        "seed": 0,
        "entries": "class",
        "games": 2,
        "max_rounds": 1,
        "announce": (said := []).append,
    }
    return tournament(agents, out=out, **usual | options), said


def test_each_kind_of_entry_plays_and_each_mistake_is_listed():
    submit_program("Ada Lovelace", command=f"\ufeff\r\n {COMMAND} \r\n")
    shutil.copy(WEIGHTS, submit("net.safetensors"))
    shutil.copy(WEIGHTS, submit("trained/policy.safetensors"))
    for name in (".hidden.py", "_notes.md", "net.txt", "README.md", "Planner.py", "greedy.py"):
        submit(name)
    for name in ("twice.py", "twice/bot.py", "nested/ada/bot.py", "torn.safetensors"):
        submit(name)
    submit("lost/command.txt", "./not-built")
    submit_program("quits", command=f"{COMMAND}x")
    ladder, said = play(["greedy"])
    names = {"Ada Lovelace", "net", "trained", "greedy", "planner"}
    assert ({agent.name for agent in ladder.agents}, ladder.forfeits) == (names, ())
    errors = {
        "./Planner.py": "the name Planner is taken",
        "./greedy.py": "the name greedy is taken",
        "README": "README.md is no bot",
        "lost": "there is no such program",
        "nested": "nested/ has no bot.py",
        "quits": "can't open file",
        "torn": "torn.safetensors",
        "twice": "twice and twice.py have one name",
    }
    assert list(ladder.cannot_start) == list(ladder.never_played) == list(errors)
    assert all(words in ladder.cannot_start[name] for name, words in errors.items())
    assert len(said) == len(errors)
    *_, last = csv.DictReader(ladder.to_csv().splitlines())
    assert last["note"].startswith("cannot start: twice and")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no #!")
def test_an_executable_file_is_a_program_that_runs_beside_its_data():
    submit("ada", f"#!{sys.executable} -S\n" + PROGRAM.replace("move.txt", "ada.txt")).chmod(0o755)
    submit("ada.txt", "end")
    assert play()[0].forfeits == ()
    submit("ada.txt", "resign")
    ladder, said = play()
    assert said[0] == "ada's files have changed (ada.txt): 1 table to play."
    assert ladder.never_played == ("ada",)


def test_games_are_kept_under_an_entrys_files_wherever_its_folder_is():
    submit_program("ada")
    submit_program("bob")
    first = play()[0]
    submit("ada/.log"), submit("ada/__pycache__/bot.pyc")
    os.rename("class", "moved")
    assert play(entries="moved")[1] == ["Tables to play: 0 of 3"]
    os.rename("moved", "class")
    data = submit("ada/data/book.txt")
    assert play()[1][0] == "ada's files have changed (ada/data/book.txt): 2 tables to play."
    data.unlink()
    ladder, said = play()
    assert (ladder, ladder.resumed) == (first, 6)
    assert said[0].endswith("its games were kept.")
    shutil.rmtree("class/bob")
    ladder, said = play()
    assert said == ["bob is out, and its games no longer count.", "Tables to play: 0 of 1"]
    assert ladder == play(out=None)[0]


def test_a_python_entry_runs_in_its_folder_and_never_from_old_bytecode():
    bot = "import _shared\nclass Bot:\n    def act(self, game): return open(_shared.FILE).read()"
    submit("ada.py", bot), submit("_a", "end"), submit("_b", "resign")
    os.utime(submit("_shared.py", "FILE = '_a'"), (0, 0))
    assert play()[0].forfeits == ()
    os.utime(submit("_shared.py", "FILE = '_b'"), (0, 0))
    ladder, said = play()
    assert ("(shared _shared.py)" in said[0], len(ladder.forfeits)) == (True, 2)


def test_an_entry_that_changes_during_its_games_plays_them_again_at_once():
    submit_program("ada")
    ladder, said = play(progress=lambda *_: submit("ada/move.txt", "resign"))
    assert (said[0], len(ladder.forfeits)) == ("ada changed while it played: 1 table to play.", 2)
    assert play()[0].resumed == 2
    submit("ada/move.txt", "end")
    assert play()[0].resumed == 0


def test_an_entry_that_never_stops_changing_is_left_out():
    submit_program("ada")
    counts = itertools.count()
    ladder, _ = play(["greedy"], progress=lambda *_: submit("ada/notes.txt", str(next(counts))))
    assert "(ada/notes.txt) each time that it played" in ladder.cannot_start["ada"]
    assert ladder.tables == (("greedy", "planner"),)


def test_the_files_that_a_bot_writes_do_not_make_it_a_new_version():
    submit_program("ada")
    writing = (
        "import os\nfor name in ('log', os.getpid()): print(name, file=open(f'{name}.txt', 'a'))"
    )
    submit("ada/bot.py", writing + PROGRAM)
    assert [play()[0].resumed for _ in range(3)] == [0, 2, 2]
    submit("ada/move.txt", "end ")
    assert play()[1][0] == "ada's files have changed (ada/move.txt): 1 table to play."


def test_an_entry_that_starts_no_more_is_left_out_until_it_does():
    submit_program("ada")
    submit("ada/bot.py", "open('../_library')" + PROGRAM)
    library = submit("_library")
    play(["greedy"])
    library.unlink()
    ladder, _ = play(["greedy"])
    assert (list(ladder.cannot_start), ladder.tables) == (["ada"], (("greedy", "planner"),))
    library.touch()
    assert play(["greedy"])[0].resumed == 6


def test_an_entry_named_for_a_library_does_not_take_its_place():
    bot = "class Bot:\n    def act(self, game): return 'end'"
    submit("ADA.PY", "from colorsys import ONE_THIRD\nfrom filelock import Timeout\n" + bot)
    submit("colorsys.py", "raise SystemExit"), submit("filelock.py", "raise SystemExit")
    (entrant,) = [each.entrant() for each in roster.read_entries(Path("class"))[:1]]
    assert not evaluate([ProgramAgent(entrant.player), "random"], games=2, max_rounds=1).forfeits


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_no_name_of_a_file_stops_a_league():
    names = ["x" * 250, "é" * 120, "two\nlines", "a=b,c:d", "\udcff", "-", "<b>", "a\\b"]
    for name in names:
        submit(name, f"#!{sys.executable} -S\n" + PROGRAM.replace("move.txt", "_move")).chmod(0o755)
    submit("_move", "end"), submit("\udcfe.md"), Path("class/loop").symlink_to("loop")
    ladder, _ = play(gauntlet="planner", records="games")
    assert (len(ladder.agents), list(ladder.cannot_start)) == (len(names) + 1, ["\\udcfe", "loop"])
    assert play(gauntlet="planner", records="games")[0].resumed == ladder.games


def test_a_folder_named_planner_is_not_the_anchor():
    shutil.copy(WEIGHTS, submit("../planner/policy.safetensors"))
    ladder, _ = play(["greedy"], entries=None)
    shutil.rmtree("planner")
    assert play(["greedy", "planner"], entries=None)[0].resumed == ladder.games


def test_an_entry_of_too_many_files_cannot_start(monkeypatch):
    monkeypatch.setattr(roster, "MAX_FILES", 3)
    submit_program("ada")
    assert play(["greedy"])[0].cannot_start == {"ada": "ada/ is over the limit of 3 files"}


def test_each_entrants_stderr_has_a_file_that_begins_anew_with_each_version():
    submit_program("ada")
    submit_program("bob", "resign")
    play()
    texts = {path.name: path.read_text() for path in Path("run/stderr").iterdir()}
    assert ("resign" in texts["ada.txt"], "end" in texts["bob.txt"]) == (False, False)
    assert texts["bob.txt"].startswith("--- try-out\nI play resign")
    assert "--- ada v planner, games 0 to 1\nI play end \\x1b[0m\n" in texts["ada.txt"]
    submit_program("bob")
    play()
    assert "resign" not in Path("run/stderr/bob.txt").read_text()


def test_any_name_has_a_log_of_its_own_inside_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MAX_LOG", 10)
    names = ["../a", "..\\a", "", "nul", "x" * 300, "x" * 301, "cmd:node bot.js", "\ud800"]
    for _ in range(2):
        journal.add_logs(tmp_path, dict.fromkeys(names, "words"), "start")
    texts = [path.read_text() for path in (tmp_path / "stderr").iterdir()]
    assert texts == ["--- start\nwords\n" + journal.FULL] * len(names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entries": "nowhere"}, "no such folder of entries"),
        ({"out": "class/run"}, "would be taken for an entry"),
        ({"records": "class/ada/games"}, "would be taken for an entry"),
        ({}, "besides planner\nada cannot start: ada.md is no bot"),
        ({"agents": ["greedy"], "gauntlet": "ada"}, "^ada cannot start"),
        ({"agents": ["greedy", "bto.py:Bot"]}, "there is no file 'bto.py'"),
        ({"agents": ["Planner=greedy"]}, "kept for the built-in agent"),
        ({"announce": True}, "announce must be a function"),
    ],
)
def test_a_slip_of_the_organiser_stops_the_run(options, message):
    submit("ada.md")
    with pytest.raises(CubistError, match=message):
        play(**options)


def test_an_agent_is_named_by_a_sign_unless_that_is_part_of_a_path():
    shutil.copy(WEIGHTS, submit("../lr=1/policy.safetensors"))
    names = ["new one = planner,budget=5", "planner,budget=5", "lr=1,deny=museum", "b=lr=1"]
    result = evaluate(names, games=4, max_rounds=1)
    assert [agent.name for agent in result.agents] == ["new one", *names[1:3], "b"]
    result = compare("new=greedy", "old=greedy", max_games=2, max_rounds=1)
    assert (result.new, result.old) == ("new", "old")


@pytest.mark.parametrize(("players", "tables"), [(2, 3), (3, 3), (4, 1)])
def test_a_gauntlet_plays_one_agents_tables_and_they_count_later(players, tables):
    field, options = ["random", "greedy", "mine=first-planner"], {"entries": None, "games": 12}
    ladder, _ = play(field[:2], gauntlet=field[2], players=players, **options)
    assert (["mine" in table for table in ladder.tables], ladder.gauntlet) == (
        [True] * tables,
        "mine",
    )
    assert ladder == play(field, out=None, gauntlet="Mine", players=players, **options)[0]
    assert play(field, players=players, **options)[0].resumed == 12 * tables


def test_the_same_command_finds_its_league_again(cubist):
    submit_program("ada")
    words = "tournament greedy --entries class --games 2 --max-rounds 1 --workers 1 --json out.json"
    assert cubist(words)[0] == 0
    submit_program("bob", "resign")
    status, text = cubist(words)
    assert (status, text.splitlines()[0]) == (0, "bob has joined: 3 tables to play.")
    assert "count as losses" not in text + next(Path().glob("runs/*/report.html")).read_text()
    assert text.partition("\nbob ")[2].splitlines()[0].endswith("ms  6 illegal move")
    assert json.loads(Path("out.json").read_text())["move_times"].keys() == {"ada", "bob"}


def test_the_notes_say_whether_first_place_is_settled():
    clear = tournament(["random"], games=100, max_rounds=15)
    settled, anchored, winless = standings.notes(clear)
    assert (clear.contenders, settled.startswith("First place is settled: planner")) == ((), True)
    assert "Ratings hang on planner" in anchored and winless.startswith("random never won")
    assert standings.rows(clear)[2][1] == f"below {clear.agents[1].rating.high:.0f} (never won)"
    assert all(note.replace("'", "&#39;") in clear.to_html() for note in standings.notes(clear))
    even = tournament(["twin=planner"], games=20, max_rounds=5)
    assert even.contenders == (even.agents[1].name,)
    assert standings.notes(even)[0].startswith("First place is not settled")


def test_first_place_is_seldom_settled_between_equals_and_does_not_depend_on_the_anchor():
    rng, tables, wrong = np.random.default_rng(0), [(0, 1), (0, 2), (1, 2)], 0
    for _ in range(100):
        first = rng.binomial(2, [[0.1], [0.1], [0.5]], (3, 100))
        wins = np.stack([first, 2 - first], axis=2)
        wrong += (lead := fit(tables, wins, 0).lead(1, 2)).excludes(0)
    assert wrong <= 10
    assert lead.interval == pytest.approx(
        np.subtract(fit(tables, wins, 2).estimates()[1].interval, 1000), abs=0.1
    )
