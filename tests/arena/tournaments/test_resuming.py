"""A tournament uses only the games of the same agents, and only its own records."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cubist_agents import make
from cubist_agents.arena import records_of, tournament
from cubist_agents.arena.tournaments import journal
from cubist_agents.arena.tournaments.options import TournamentOptions
from cubist_agents.arena.tournaments.tournament import default_folder
from cubist_agents.arena.tournaments.versions import version_of
from cubist_agents.play.conditions import enter
from cubist_agents.play.options import ConditionOptions
from cubist_agents.registry import SHIPPED
from cubist_env import CubistError, Record, Rules
from cubist_env.declared import CHECKED_IN_USE, Option, options_of

TESTS = Path(__file__).parents[2]
WEIGHTS = TESTS / "samples" / "weights-1-policy.safetensors"
SCRIPT = """
import functools, json, random
import numba, numpy as np, torch
from cubist_agents import make
from cubist_agents.play.conditions import enter
from cubist_agents.arena.tournaments.versions import version_of

DEPTH = 1

@numba.njit
def compiled():
    return DEPTH

@functools.cache
def cached():
    return compiled()

class Bot:
    def __init__(self, weight=0.0):
        self.net, self.luck = torch.nn.Linear(2, 1, bias=False), random.Random()
        torch.nn.init.constant_(self.net.weight, weight)
        self.kinds, self.itself = {"build", "bid", "use", "end"}, self

    @property
    def depth(self):
        return cached()

    def act(self, game):
        return next(move for move in game.legal_moves() if move.kind in {"bid", "use", "end"})

def maker(table):
    return lambda: Bot(table[0])

def state(agent):
    return version_of(enter([agent])[0], agent).state

agents = [Bot(), Bot(1.0), Bot, maker(np.zeros(2)), maker(np.ones(2)), make("ppo", seed=None)]
states = [state(agent) for agent in agents]
DEPTH = 2
print(json.dumps([*states, state(Bot())]))
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cubist_agents.arena.tournaments.ladder._page", lambda *_: "")  # it is slow


def play(agents, games=2, max_rounds=1, out="run", seed=0, **options):
    return tournament(agents, seed=seed, games=games, max_rounds=max_rounds, out=out, **options)


def news(agents, **options):
    play(agents, announce=(said := []).append, **options)
    return "\n".join(said)


def version(agent):
    return version_of(enter([agent])[0], agent)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    "agent",
    [
        lambda: "mine/policy.safetensors",
        lambda: "./mine",
        lambda: "mine,deny=museum",
        lambda: Path("mine"),
        lambda: make("mine"),
    ],
    ids=["file", "folder", "options", "path", "object"],
)
def test_new_weights_are_noticed(agent):
    os.mkdir("mine")
    shutil.copy(WEIGHTS, "mine/policy.safetensors")
    play({"mine": agent()})
    assert play({"mine": agent()}).resumed == 2
    with safe_open(WEIGHTS, "numpy") as file:
        tensors = {name: -tensor for name, tensor in load_file(WEIGHTS).items()}
        save_file(tensors, "mine/policy.safetensors", file.metadata())
    assert re.match("mine's (files|weights).* have changed.*: 1 table to", news({"mine": agent()}))


def test_a_new_sb3_model_is_noticed():
    pytest.importorskip("sb3_contrib")
    shutil.copy(TESTS / "releases" / "0.1" / "move-scorer.zip", "model.zip")
    (entrant,) = enter(["sb3:model.zip"])
    before = version_of(entrant, "sb3:model.zip")
    with open("model.zip", "ab") as file:
        file.write(b" ")
    after = version_of(entrant, "sb3:model.zip")
    assert before.change_to(after) == "sb3:model.zip's files have changed (model.zip)"


def test_a_name_that_stands_for_another_agent_is_noticed():
    play({"mine": "planner,budget=20"})
    said = news(["mine=planner,budget=30"])
    assert re.match("mine stood for planner,budget=20 and now .*budget=30: 1 table", said)
    twins = [make(f"planner,budget={budget}") for budget in (20, 30)]
    twins[1].name = twins[0].name
    assert version(twins[0]) != version(twins[1])


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        ("team/bot.py:Bot,book=book.txt", {"bot.py", "odds.py", "book.txt"}),
        ("team.bot:Bot", {"bot.py", "odds.py", "unused.py"}),
        (f'cmd:"{sys.executable}" team/bot.py book.txt', {"bot.py", "odds.py", "book.txt"}),
        ("lost.bot:Bot", set()),
    ],
)
def test_the_files_that_a_bot_names_or_imports_from_its_folder_are_hashed(agent, files):
    os.mkdir("team")
    Path("team/bot.py").write_text("def act():\n    import json, odds")
    for name in ("book.txt", "team/odds.py", "team/unused.py"):
        Path(name).touch()
    assert version(agent).files.keys() - {Path(sys.executable).resolve().name} == files


def test_an_object_is_known_by_its_code_and_data_in_any_process():
    pytest.importorskip("torch")

    def states(hash_seed):
        Path("script.py").write_text("\n" * hash_seed + SCRIPT)
        env = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
        return json.loads(subprocess.check_output([sys.executable, "script.py"], env=env))

    first = states(1)
    assert len(set(first)) == len(first)
    assert states(2) == first


def test_a_refusal_names_all_that_differs():
    play(["greedy"], game_time=5)
    with pytest.raises(CubistError, match="seed was 0 and is now 1; game_time was 5.0 and is"):
        play(["random"], seed=1)


def as_release_0_1_left_it():
    """Its agents name no files."""
    saved = json.loads((path := Path("run/settings.json")).read_text())
    settings = saved["settings"] | {"format": "cubist-journal/1", "independent": False}
    del settings["game"], settings["shared_deals"]
    settings["agents"] = [version["name"] for version in saved["versions"]]
    settings["files"] = ["e3b0c44298fc1c14" for _ in settings["agents"]]
    path.write_text(json.dumps(settings))
    Path("run", journal.LEDGER).unlink(missing_ok=True)


def test_a_folder_of_release_0_1_goes_on_and_is_then_checked_fully():
    play(["greedy"])
    as_release_0_1_left_it()
    assert play(["greedy"]).resumed == 2
    assert "greedy stood for greedy and now stands for random" in news({"greedy": "random"})


def test_a_folder_of_release_0_1_takes_a_late_entry_and_withdrawals():
    shutil.copytree(TESTS / "releases" / "0.1" / "tournament", "run")
    options = {"games": 64, "max_rounds": 60, "seed": 3, "rules": Rules(mirrors=True)}
    assert play(["random"], **options).resumed == 0
    ladder = play(["random", "greedy"], **options)
    assert (ladder.resumed, ladder) == (128, play(["random", "greedy"], out=None, **options))


def test_a_bot_that_was_edited_since_release_0_1_plays_again():
    play(["greedy"])
    as_release_0_1_left_it()
    path = Path("run/settings.json")
    path.write_text(path.read_text().replace("e3b0", "0000", 1))
    assert play(["greedy"]).resumed == 0


@pytest.mark.parametrize(("weights", "resumed"), [(WEIGHTS, 4), (SHIPPED / "ppo.safetensors", 0)])
def test_the_weights_in_a_runs_folder_which_release_0_1_did_not_hash_are_checked(weights, resumed):
    os.mkdir("mine")
    shutil.copy(WEIGHTS, "mine/policy.safetensors")
    play(["mine"], games=4, max_rounds=10)
    as_release_0_1_left_it()
    shutil.copy(weights, "mine/policy.safetensors")
    assert play(["mine"], games=4, max_rounds=10).resumed == resumed


@pytest.mark.parametrize("sample", ["tournament-2", "tournament-3"])
def test_a_saved_run_of_each_later_format_is_read_without_playing(sample):
    shutil.copytree(TESTS / "samples" / sample, "run")
    assert play(["random", "mine=greedy"]).resumed == 6


def add_option(monkeypatch, default):
    """As a later release would, by one more field of `ConditionOptions`."""
    for kind in ConditionOptions, TournamentOptions:
        monkeypatch.setitem(options_of(kind), "handicap", Option(default, CHECKED_IN_USE, "New."))


@pytest.mark.parametrize(("default", "other"), [(3, 4), (3, None), (None, 3), ((1, 2), (2, 1))])
@pytest.mark.parametrize("sample", ["tournament-2", "tournament-3"])
def test_a_league_that_is_older_than_an_option_has_its_default(sample, default, other, monkeypatch):
    shutil.copytree(TESTS / "samples" / sample, "run")
    add_option(monkeypatch, default)
    for _ in range(2):
        with pytest.raises(CubistError, match="another tournament .handicap was"):
            play(["random", "mine=greedy"], handicap=other)
        assert play(["random", "mine=greedy"]).resumed == 6


@pytest.mark.parametrize("is_old", [False, True])
def test_a_new_option_renames_a_default_folder_only_if_it_is_used(is_old, monkeypatch):
    given = {"entries": "class", "games": 2, "max_rounds": 2}
    if is_old:
        Path("runs/league-58e999").mkdir(parents=True)  # as release 0.2 named it
    before = default_folder([], given)
    add_option(monkeypatch, 3)
    assert before == default_folder([], given) != default_folder([], given | {"handicap": 4})
    assert before.exists() == is_old


@pytest.mark.parametrize(
    "damage", [{"tables": [[0, 9]]}, {"versions": [1, 2]}, {"scheduled": 0}, {"settings": 1}]
)
def test_damaged_settings_are_named(damage):
    play(["greedy"])
    path = Path("run/settings.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(CubistError, match="settings.json: damaged"):
        play(["greedy"])


def test_agents_in_another_order_meet_anew_and_equal_a_fresh_run():
    play(["greedy", "random"], players=3, games=6, max_rounds=12)
    options = {"players": 3, "games": 6, "max_rounds": 12}
    said = news(["random", "greedy"], **options)
    assert "1 table to play, not yet met in this order: random v greedy v planner." in said
    assert play(["random", "greedy"], **options) == play(["random", "greedy"], out=None, **options)


def test_the_folder_of_records_holds_only_the_games_that_count():
    first = {"mine": "greedy", "random": "random"}
    play(first, records="kept", games=4)
    play(first, records="kept")
    before = contents("kept")
    play(first | {"mine": "first-planner"}, records="kept")
    assert (len(contents("kept")), len(contents("run/earlier"))) == (6, 6 + 4)
    assert [path.name[:9] for path in records_of("run", "mine")[::2]] == ["table-003", "table-004"]
    assert (play(first, records="kept").resumed, contents("kept")) == (6, before)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_resumed_run_adds_to_its_own_records_and_leaves_another_runs_alone(is_old):
    play(["greedy"], out=None, records="theirs", seed=1)
    play(["greedy"], records="ours")
    if is_old:
        as_release_0_1_left_it()
    theirs = contents("theirs")
    with pytest.raises(CubistError, match="theirs: it already holds records of another run"):
        play(["greedy"], games=4, records="theirs")
    assert contents("theirs") == theirs
    for games in (4, 6):
        play(["greedy"], games=games, records="ours")
        assert len(contents("ours")) == games


def test_an_entrants_records_are_found_from_the_tournaments_folder():
    play(["greedy", "random"])
    with pytest.raises(CubistError, match="run it with --records"):
        records_of("run", "random")
    play(["greedy", "random"], records="kept")
    assert [Record.load(path).names for path in records_of("run", "random")] == [
        *[("greedy", "random"), ("random", "greedy"), ("random", "planner"), ("planner", "random")]
    ]
    with pytest.raises(CubistError, match="no entrant 'ppo'"):
        records_of("run", "ppo")


def test_records_that_another_run_put_in_its_emptied_folder_are_not_its_own():
    play(["greedy"], records="kept")
    shutil.rmtree("kept")
    play(["greedy"], out=None, records="kept", max_rounds=2)
    with pytest.raises(CubistError, match="another run"):
        play(["greedy"], games=4, records="kept")


def test_a_run_that_stopped_between_its_records_and_their_block_goes_on():
    play(["greedy"], records="kept")
    shutil.rmtree("run/blocks")
    assert play(["greedy"], records="kept").resumed == 0


def test_an_objects_version_does_not_depend_on_where_our_classes_are(monkeypatch):
    before = version(agent := make("greedy"))
    monkeypatch.setattr(type(agent), "__module__", "cubist_agents.elsewhere")
    assert version(agent) == before
