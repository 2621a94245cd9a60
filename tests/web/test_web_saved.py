"""The table's games outlive the command."""

import json
import shutil
from pathlib import Path

import pytest
from puzzles import deck_with_markup, played, puzzle, race
from tables import Client

from cubist_agents.web import server
from cubist_env import Game, Record

SAMPLE = Path(__file__).parents[1] / "samples" / "table-1.jsonl"


@pytest.fixture
def play(cubist, started, monkeypatch):
    """Run the command, end some turns there, and give its last table."""
    monkeypatch.setattr(server, "warm_up", lambda judge: None)

    def run(words="", turns=0):
        def during(client):
            for _ in range(turns):
                version = client.get("/api/version").json()["version"]
                client.post("/api/play", json={"version": version, "moves": ["end"]})

        started["during"] = during
        status, said = cubist(f"play --port 0 --no-browser {words}")
        assert status == 0, said
        return started["table"] | {"said": said}

    return run


def test_every_change_is_on_disk_before_its_reply(games):
    def on_disk():
        return Record.load(games / f"{client.manager.session.id}.jsonl").replay().to_dict()

    client = Client()
    client.open(puzzle(tray=[3]))
    build = {"moves": ["build 3 A 0,0"]}
    for path, body in [("play", build), ("undo", {}), ("play", {"moves": ["end"]}), ("step", {})]:
        assert client.act(path, **body).json()["position"] == on_disk()


@pytest.mark.parametrize("again", ["", "you you --rule mirrors=true"])
def test_the_next_start_goes_on_with_the_game(play, again):
    first = play("you you --rule mirrors=true", turns=2)
    second = play(again)
    assert (second["record"], second["phase"], second["length"]) == (first["record"], "person", 2)
    assert "goes on with your last game" in second["said"]


@pytest.mark.parametrize(
    "other",
    ["--new", "greedy", "you you --rule mirrors=true", "you you --seed 3", "you you --deck {}"],
)
def test_a_command_that_asks_for_another_game_gets_it_and_lists_the_last(play, other, tmp_path):
    deck_with_markup().save(deck := tmp_path / "deck.toml")
    first, second = play("you you", turns=1), play(other.format(deck))
    assert second["length"] == 0
    assert [game["id"] for game in second["games"]] == [first["id"], second["id"]]
    assert play()["id"] == first["id"]


def test_with_no_seed_each_start_deals_another_game_and_leaves_no_file(play, games):
    assert len({json.dumps(play()["position"]) for _ in range(3)}) == 3
    assert not list(games.glob("*.jsonl"))


def test_a_seeded_game_has_the_same_dice_across_a_stop_and_its_seed_is_kept_secret(play, games):
    seed = 8_712_345_678_901
    play(f"you you --seed {seed}", turns=2)
    table, game = play(f"you you --seed {seed}", turns=2), Game(2, seed)
    for _ in range(4):
        game.play("end")
    assert table["position"] == game.to_dict()
    (file,) = games.glob("*.jsonl")
    assert str(seed)[:-2] not in json.dumps(table) + file.read_text()


def test_a_finished_game_is_listed_but_not_resumed(play):
    client = Client()
    client.open(race())
    for move in ("build 4 A 3,0", "complete A 0"):
        client.act("play", moves=[move])
    client.manager.close()
    table = play()
    assert (table["length"], table["games"][0]["state"][:8]) == (0, "finished")


def test_two_tables_never_share_a_game(play):
    first = Client(["you", "you"])
    held = first.act("play", moves=["end"]).json()
    other = play("you you", turns=2)
    assert other["id"] != held["id"]
    third = Client()
    assert "open in another" in third.act("switch", id=held["id"]).json()["error"]
    held = first.act("play", moves=["end"]).json()
    first.manager.close()
    for table in (held, other):
        assert third.act("switch", id=table["id"]).json()["record"] == table["record"]
    assert "no game" in third.act("switch", id="../elsewhere").json()["error"]


def test_a_game_keeps_its_deck_names_notes_and_undo():
    client = Client()
    record = played(deck=deck_with_markup(), moves=12)
    client.open(record.dumps())
    branch = client.act("play-on", seats=["you", "greedy"]).json()
    client.open(Game.from_dict(puzzle(bonus=[[3, 4], [3, 6]])).record(notes={"mine": 1}).dumps())
    client.act("seek", index=None)
    fixed = client.act("play", moves=["fix 1 3", "museum 3 0,0"]).json()
    client.manager.close()

    client = Client()
    for table in (branch, fixed):
        again = client.act("switch", id=table["id"]).json()
        for key in ("record", "seats", "log", "choices"):
            assert again[key] == table[key]
    assert client.act("undo").json()["length"] == 0


def test_a_saved_game_loads_no_agent_that_this_command_did_not_name(play, tmp_path):
    (bot := tmp_path / "mine.py").write_text("class Bot:\n    def act(self, game): return 'end'\n")
    first = play(f"{bot}:Bot", turns=1)
    assert play()["length"] == 0
    assert play(f"{bot}:Bot")["id"] == first["id"]
    client = Client()
    client.act("switch", id=first["id"])
    assert "name it with --agent" in client.act("step").json()["error"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:40], "line 1: not valid JSON"),
        (lambda text: "\0" * len(text), "line 1: not"),
        (lambda text: text.replace('"build', '"bild'), "line 2"),
        (lambda text: text[: text.rindex("{")], "it has 1 of its 2 moves"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "a newer release"),
        (lambda text: text.replace('"seats": [', '"seats": ["you", '), "the seats are not"),
    ],
)
def test_a_damaged_game_is_told_and_left_as_it_is(play, games, damage, cause):
    games.mkdir()
    (file := games / "old.jsonl").write_text(text := damage(SAMPLE.read_text()))
    table = play(turns=1)
    for told in (table["said"], table["alert"]):
        assert str(file) in told and cause in told
    assert cause in Client().act("switch", id="old").json()["error"]
    assert file.read_text() == text


def test_the_stored_sample_is_resumed(play, games):
    games.mkdir()
    shutil.copy(SAMPLE, games)
    table = play()
    assert [seat["player"] for seat in table["seats"]] == ["you", "easy"]
    assert table["position"] == Record.load(SAMPLE).replay().to_dict()
