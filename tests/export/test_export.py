"""An export is enough to use a network from another language."""

import json
import re
from collections import defaultdict
from functools import cache
from math import prod
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from described_features import Table, move_features, seat_features
from positions import wander

from cubist_agents import make
from cubist_agents.export import onnx_files as export
from cubist_agents.export.onnx_files import describe_network, sample_games
from cubist_agents.networks.master_features import MASTER_SEAT
from cubist_agents.registry import shipped_weights
from cubist_env import Deck, Game, Move, Rules, States, cubist_v0
from cubist_env.encoding.move_features import MOVE
from cubist_env.formats.positions import write_position
from cubist_env.packed import packed

ROOT = Path(__file__).parents[2]
KINDS = ["policy", "value"]
samples = cache(lambda: list(sample_games()))


@cache
def masters(kind):
    return describe_network(shipped_weights("master").part(kind), samples())


def run(model, features):
    return model.run(None, {"features": np.array(features, np.int8)})[0]


def after(game, move):
    """The position that a move leaves, with None for the cards that are yet to be drawn."""
    states = States.of(game).apply([int(Move.parse(move))])
    position = write_position(packed(states).states, game.deck, game.rules)
    effects = cubist_v0.split(states.observe()[0])["artist_effect"]
    for slot, effect in zip(position["artists"]["display"], effects, strict=True):
        slot["card"] = slot["card"] if effect else None
    return position


def by_name(document, row):
    numbers = iter(row)
    found = {
        f["name"]: [next(numbers) for _ in range(prod(f["shape"]))] for f in document["fields"]
    }
    assert next(numbers, None) is None
    return found


def check_descriptions(document):
    """Work out every feature of every vector afresh. Gives the values that each field took."""
    deck, cards, seen = document["deck"], Deck.from_dict(document["deck"]), defaultdict(set)
    for vector in document["vectors"] + document["endings"]:
        game, table = (
            Game.from_dict(vector["position"], deck=cards),
            Table(vector["position"], deck),
        )
        if document["kind"] == "policy":
            given = vector["features"]
            rows = [
                move_features(table, Table(after(game, move), deck), move)
                for move in vector["moves"]
            ]
        else:
            table = Table(after(game, vector["move"]), deck) if "move" in vector else table
            (given,), rows = vector["features"], map(seat_features, table.seats)
        for numbers, row in zip(given, rows, strict=True):
            fields = by_name(document, numbers)
            assert fields == {name: np.ravel(row[name]).tolist() for name in fields}
            for name, value in fields.items():
                seen[name].add(tuple(value))
    return seen


@pytest.mark.parametrize("kind", KINDS)
def test_the_descriptions_give_the_features_of_the_vectors_and_each_field_varies(kind):
    seen = check_descriptions(masters(kind))
    assert [f["name"] for f in masters(kind)["fields"] if len(seen[f["name"]]) < 2] == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_the_descriptions_hold_for_other_decks_and_rules(kind, seed):
    deck, neighbours = Deck.generate(seed, wild=seed > 1), ("all", "any")[seed % 2]
    game = Game(
        deck.player_counts[-1],
        seed,
        deck=deck,
        rules=Rules(neighbours=neighbours, mirrors=seed == 3),
    )
    games = [game.copy() for number, _ in enumerate(wander(game, seed, 150)) if number % 30 == 29]
    assert check_descriptions(describe_network(shipped_weights("master").part(kind), games))


def deferring(fields):
    """The fields whose meanings point elsewhere, name another field or leave a term undefined."""
    names, found = "|".join(f"`{field['name']}`" for field in fields), []
    for field in fields:
        meaning, *definitions = field["meaning"].split("\n")
        used = {word.removesuffix("s") for word in re.findall(r"\*(.+?)\*", field["meaning"])}
        defined = {line.split("*")[1].removesuffix("s") for line in definitions}
        if used != defined or re.search(
            rf"\b(see|below|above|as in|the same for|their)\b|{names}", meaning
        ):
            found.append(field["name"])
    return found


def test_no_description_defers_to_other_text():
    assert deferring(masters("policy")["fields"]) == deferring(masters("value")["fields"]) == []
    earlier = json.loads((ROOT / "tests/samples/vectors-1.json").read_text())
    assert {"rival_sculptures", "held_faces", "first_odds"} <= set(deferring(earlier["fields"]))


@pytest.mark.parametrize("kind", KINDS)
def test_the_vectors_cover_pending_artists_waiting_rolls_and_finished_games(kind):
    document, kinds, waits = masters(kind), set(), set()
    for vector in document["vectors"]:
        game, position = Game.from_dict(vector["position"]), vector["position"]
        assert ("waiting roll" in vector["covers"]) != position["rolled"]
        waits |= set() if position["rolled"] else {game.players}
        kinds |= {game.legal_moves()[0].kind} if position["pending"] else set()
    assert kinds == {"gain", "remove", "lift", "build", "adjust", "copy"}
    assert waits == {2, 3, 4}

    finished = set()
    for entry in document["finished"]:
        game = Game.from_dict(entry["position"])
        assert (game.scores, game.winners) == (entry["scores"], [*np.flatnonzero(entry["shares"])])
        finished.add(
            (game.players, max(len(p["sculptures"]) for p in entry["position"]["players"]) == 5)
        )
    assert finished == {(players, by_cards) for players in (2, 3, 4) for by_cards in (False, True)}

    manual = (ROOT / "docs/reference/formats.md").read_text(encoding="utf-8")
    covered = {
        name for each in document["vectors"] + document["finished"] for name in each["covers"]
    }
    assert covered == set(re.findall(r'`"(.+?)"`', manual.partition("### Situations")[2]))


def test_the_vectors_cover_moves_that_end_the_game_and_cards_that_are_not_yet_drawn():
    moves = MOVE.split([row for each in masters("policy")["vectors"] for row in each["features"]])
    assert set(moves["result"]) == {-1, 0, 1}
    endings = masters("value")["endings"]
    undrawn = MASTER_SEAT.split([each["features"][0][0] for each in endings])["undrawn"]
    assert set(map(tuple, undrawn)) >= {(0, 0), (1, 0), (0, 1)}


def test_masters_files_play_and_judge_as_its_networks_do(cubist, tmp_path):
    status, text = cubist("export master --out", tmp_path / "v1.2.onnx")
    assert (status, "search is not in the file" in text) == (0, True)
    policy, value = (
        onnxruntime.InferenceSession(tmp_path / f"v1.2{part}.onnx") for part in ("", ".value")
    )
    moves, seats = (
        json.loads((tmp_path / f"v1.2{part}.vectors.json").read_text()) for part in ("", ".value")
    )
    assert (moves["kind"], seats["kind"]) == ("policy", "value")
    assert all("search is not in the file" in each["about"] for each in (moves, seats))
    alone = make("master,budget=0")
    for vector in moves["vectors"]:
        scores, game = run(policy, vector["features"]), Game.from_dict(vector["position"])
        assert scores[vector["moves"].index(str(alone.act(game)))] > scores.max() - 1e-3
    for vector in seats["vectors"] + seats["endings"]:
        states = States.of(Game.from_dict(vector["position"]))
        states = states.apply([int(Move.parse(vector["move"])) if "move" in vector else -1])
        chances = alone.values(states, search=False)
        assert run(value, vector["features"]) == pytest.approx(chances, abs=1e-3)


def test_nothing_is_written_unless_both_networks_agree_with_cubist(cubist, tmp_path, monkeypatch):
    errors = iter([0.0, np.nan])
    monkeypatch.setattr(export, "_largest_error", lambda *_: next(errors))
    status, text = cubist("export master --out", tmp_path / "net.onnx")
    assert (status, "net.value.onnx: onnxruntime differs" in text) == (2, True)
    assert not list(tmp_path.iterdir())
