"""Bots in different folders, with modules of the same names."""

import pickle
import sys
from pathlib import Path

import gymnasium
import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.bots import classes
from cubist_env import CubistError, Deck, Game

BOT = """
import importlib
{top}
class Bot:
    moves = 0
    def act(self, game):
        {inside}
        self.moves += 1
        with open({log!r}, "a") as file:
            print({version!r}, tactics.VERSION, self.moves, file=file)
        return game.legal_moves("sensible")[0]
"""
IMPORTS = {
    "at the top": ("import tactics", "pass"),
    "lazily": ("", "import tactics"),
    "by a computed name": ("", "tactics = importlib.import_module('TACTICS'.lower())"),
}


@pytest.fixture(autouse=True)
def as_in_a_new_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(classes, "_wanted", set())
    yield
    for name in ("tactics", "bot"):
        sys.modules.pop(name, None)


@pytest.fixture
def versions(tmp_path):
    """Write old/ and new/. What this returns reads the log: whose move, whose tactics, a count."""
    log = tmp_path / "log"

    def write(imports="at the top"):
        top, inside = IMPORTS[imports]
        for version in ("old", "new"):
            Path(version).mkdir()
            Path(version, "tactics.py").write_text(f"VERSION = {version!r}")
            source = BOT.format(top=top, inside=inside, log=str(log), version=version)
            Path(version, "bot.py").write_text(source, encoding="utf-8")
        return lambda: [tuple(line.split()) for line in log.read_text().splitlines()]

    return write


def pairs(log):
    return {line[:2] for line in log()}


OWN = {("old", "old"), ("new", "new")}


@pytest.mark.parametrize("imports", IMPORTS)
def test_each_version_imports_its_own_module(versions, imports):
    log = versions(imports)
    old, new = make("old/bot.py:Bot"), make("new/bot.py:Bot")
    for bot in (new, old, make("old/bot.py:Bot")):
        bot.act(Game(2, 0))
    assert pairs(log) == OWN
    assert old.moves == 1  # with nothing to clash with, it is an object of this process


def test_a_module_of_one_name_is_found_anew_in_another_folder(versions, tmp_path, monkeypatch):
    log, bots = versions(), []
    for version in ("old", "new"):
        monkeypatch.chdir(tmp_path / version)
        bots.append(make("bot:Bot"))
    monkeypatch.chdir(tmp_path)
    for bot in (bots[0], pickle.loads(pickle.dumps(bots[1]))):
        bot.act(Game(2, 0))
    assert pairs(log) == OWN


def test_a_folders_unused_module_does_not_replace_an_earlier_bots(versions):
    log = versions("lazily")
    Path("new/bot.py").write_text("class Bot:\n    def act(self, game): return 'end'")
    old, _ = make("old/bot.py:Bot"), make("new/bot.py:Bot")
    old.act(Game(2, 0))
    assert pairs(log) == {("old", "old")}


def test_a_lost_module_is_not_taken_from_another_bot(versions):
    versions()
    Path("new/tactics.py").unlink()
    make("old/bot.py:Bot")
    with pytest.raises(CubistError, match="No module named 'tactics'"):
        make("new/bot.py:Bot")


def test_the_second_version_stays_one_object_from_game_to_game_and_can_be_an_opponent(versions):
    log = versions()
    make("old/bot.py:Bot")
    new = make("new/bot.py:Bot")
    for game in (Game(2, 0), Game(3, 1, deck=Deck.generate(1))):
        assert new.act(game) == game.legal_moves("sensible")[0]
    gymnasium.make("cubist_env:Cubist-v0", opponents=new, seat=1).reset(seed=0)
    assert log()[:3] == [("new", "new", count) for count in "121"]  # the env has its own


@pytest.mark.parametrize("given", [str, make], ids=["named", "made"])
def test_the_arena_keeps_the_versions_apart(versions, given):
    log = versions("lazily")
    make("old/bot.py:Bot")
    result = evaluate([given("old/bot.py:Bot"), given("new/bot.py:Bot")], games=2, max_rounds=1)
    assert pairs(log) == OWN
    assert result.agents[1].name == "new/bot.py:Bot"
