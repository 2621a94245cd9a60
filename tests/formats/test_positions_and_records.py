import json
import pickle
from functools import reduce
from pathlib import Path

import pytest
from positions import award, position, wander
from puzzles import puzzle

from cubist_env import CubistError, Deck, Game, Record

SAMPLES = Path(__file__).parents[1] / "samples"
LINE = {f"{x},0": [1] * 4 for x in range(4)}


def played(deck=None, seed=4):
    game = Game(2, seed, deck=deck)
    for _ in wander(game, seed, 900):
        pass
    return game


def changed(path, value):
    table = position()
    *parents, last = path
    reduce(lambda part, key: part[key], parents, table)[last] = value
    return table


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], "cubist-position/2", "format: .* a newer release"),
        (["deck"], "mine@12345678", "deck: .*'mine@12345678', which must be given"),
        (["tary"], [], "unknown key 'tary'; did you mean 'tray'"),
        (["tray"], [7], r"tray\[0\]: must be a whole number from 1 to 6"),
        (["tray"], [1] * 21, "tray: expected 0 to 20 entries"),
        (["current"], 2, "current: must be a whole number from 0 to 1"),
        (["turn"], True, "turn: must be a whole number"),
        (["over"], True, "over: a game is over exactly when"),
        (["rolled"], False, "no move is legal"),
        (["salvage"], [1] * 21, "salvage: expected 0 to 20"),
        (["pending"], {"slot": 4}, "pending.slot"),
        (
            ["players", 1, "workrooms"],
            {"A": LINE, "B": LINE},
            r"players\[1\]: a player has 20 dice",
        ),
        (["players", 0, "workrooms", "A"], {"0,0": [1], "2,0": [2]}, "joined edge to edge"),
        (["players", 0, "workrooms", "A"], {"1,0": [1]}, "least X and least Y"),
        (["players", 0, "workrooms", "A"], {"4,0": [1]}, "each from 0 to 3"),
        (["players", 0, "workrooms", "A"], {"0,0": [1] * 5}, "1 to 4 entries"),
        (["players", 0, "bonus"], [[1]] * 9, "bonus: expected 0 to 8"),
        (["players", 0, "bonus"], [[2, 2]], "each face once"),
        (["players", 0, "sculptures"], ["bench"], "exactly one place"),
        (["sculptures", "deck"], [], "exactly one place"),
        (["sculptures", "display", 0], "bensh", "did you mean 'bench'"),
        (["sculptures", "display", 0], None, "sculpture that ends the game"),
        (["artists", "display", 0, "bid"], {"player": 2, "value": 1, "ready": True}, "bid.player"),
        (["museum", "columns"], {}, "cornerstone"),
    ],
)
def test_a_bad_position_is_refused_with_its_place_and_cause(path, value, message):
    with pytest.raises(CubistError, match=message):
        Game.from_dict(changed(path, value))


def test_a_position_that_play_could_never_reach_is_accepted():
    table = award(
        position(A={"0,0": [1, 6, 2], "1,0": [1]}, bonus=[[1]] * 8, tray=[6] * 7), 0, "swan"
    )
    assert Game.from_dict(table).to_dict() == table


@pytest.mark.parametrize("tray", [[6] * 7, [3] * 17, [1, 2, 3, 4, 5, 6] * 2])
def test_a_puzzle_whose_tray_grows_can_be_saved_and_read_again(tray):
    game = Game.from_dict(puzzle(tray=tray, artist="marc-1"), seed=0)
    game.play("use 0")
    game.play("gain 3")
    assert len(game.to_dict()["tray"]) == len(tray) + 1
    assert Game.from_dict(game.to_dict()).key() == game.key()


def test_a_position_is_not_read_against_another_deck():
    deck = Deck.generate(1)
    table = Game(seed=0, deck=deck).to_dict()
    assert Game.from_dict(table, deck=deck).to_dict() == table
    with pytest.raises(CubistError, match="not 'training-2@"):
        Game.from_dict(table, deck=Deck.generate(2))


@pytest.mark.parametrize("deck", [None, Deck.generate(3)])
def test_a_record_replays_to_the_same_end_without_its_seed(deck, tmp_path):
    game = played(deck)
    game.record(["Ann", "a bot"], {"round": 1}).save(tmp_path / "game.jsonl")
    record = Record.load(tmp_path / "game.jsonl")
    assert game.is_over
    assert record == game.record(["Ann", "a bot"], {"round": 1})
    assert record.replay().to_dict() == game.to_dict()
    assert len(list(record.games())) == len(record.moves) + 1


def test_files_read_as_people_save_them(tmp_path):
    game = played()
    untidy = game.record().dumps().replace("\n", " \r\n\r\n").replace('"move": "', '"Move": " ')
    (tmp_path / "record").write_bytes(untidy.replace("build", "BUILD").encode("utf-8-sig"))
    shouted = json.dumps(game.to_dict(), indent=2).upper()
    for word in ("null", "true", "false"):
        shouted = shouted.replace(word.upper(), word)
    (tmp_path / "position").write_bytes(shouted.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Record.load(tmp_path / "record") == game.record()
    assert Game.load(tmp_path / "position").key() == game.key()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"move": "use 0"}', "line 2: use 0: you have no dice"),
        ('{"move": "end"}', "line 2: end: a roll or a draw is missing"),
        ('{"move": "end", "luck": ["swan"]}', "line 2: a roll comes next"),
        ('{"move": "en', "line 2: not valid JSON"),
        pytest.param("[" * 100_000, "line 2: nested", id="deep"),
    ],
)
def test_a_bad_record_names_the_file_and_the_line(line, message, tmp_path):
    (tmp_path / "game.jsonl").write_text(Game(seed=0).record().dumps() + line)
    with pytest.raises(CubistError, match=f"game.jsonl, {message}"):
        Record.load(tmp_path / "game.jsonl")


def test_oversized_files_are_refused(tmp_path):
    (tmp_path / "big").write_text(" " * 8_000_001)
    for load in (Game.load, Record.load):
        with pytest.raises(CubistError, match="over the limit"):
            load(tmp_path / "big")


def test_the_stored_samples_open():
    record = Record.load(SAMPLES / "record-1.jsonl")
    assert record.dumps() == (SAMPLES / "record-1.jsonl").read_text()
    assert record.replay().is_over
    stored = json.loads((SAMPLES / "position-1.json").read_text())
    assert Game.load(SAMPLES / "position-1.json").to_dict() == stored


@pytest.mark.parametrize(
    "extras",
    [{"notes": "x"}, {"notes": [1]}, {"notes": {"a": {1}}}, {"names": "me"}, {"names": ["a"]}],
)
def test_a_record_that_could_not_be_read_back_is_never_made(extras):
    with pytest.raises(CubistError, match=next(iter(extras))):
        Game(seed=0).record(**extras)


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 0)


def test_the_deepest_notes_that_a_record_takes_can_be_read_and_pickled():
    record = Game(2, 0).record(notes=nested(99))
    assert pickle.loads(pickle.dumps(Record.loads(record.dumps()))) == record


@pytest.mark.parametrize("depth", [100, 600, 5000])
def test_deeper_notes_are_refused_in_a_call_and_in_a_file(depth):
    with pytest.raises(CubistError, match="notes must be"):
        Game(2, 0).record(notes=nested(depth))
    notes = '{"a": ' * depth + "0" + "}" * depth
    text = Game(2, 0).record().dumps().replace('"notes": {}', f'"notes": {notes}')
    with pytest.raises(CubistError, match="deep, line 1: nested too deeply"):
        Record.loads(text, "deep")


def test_names_or_a_records_text_of_the_wrong_type_are_explained():
    with pytest.raises(CubistError, match="names: expected a list, not 2"):
        Game(2, 0).record(2)
    with pytest.raises(CubistError, match=r"for a file use Record\.load"):
        Record.loads(Path("game.jsonl"))
