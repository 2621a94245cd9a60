"""Every stored format has a sample, and the product opens each. The readers' tests go further."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import tournament
from cubist_agents.arena.decision_set import read_decisions
from cubist_agents.bots.protocol import read_reply
from cubist_agents.learning import TrainConfig, resume
from cubist_agents.study.feedback.mistakes import read_mistakes
from cubist_agents.web.manager import SessionManager
from cubist_agents.web.menu import Menu
from cubist_env import Deck, Game, Move, Record

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
STAMP = re.compile(rb'"(cubist-[a-z]+/\d+)"')
GAME = ROOT / "tests" / "data" / "two-mistakes.jsonl"
NETWORK = f"{ROOT}/tests/data/small_network.py:Small"
SHORT = "--workers 1 --max-rounds 2"

# Results are for users' programs. The command that wrote one must know it, and keep its keys.
RESULTS = {
    "analysis-1": f"analyse {SAMPLES}/position-1.json --playouts 2 --top 1",
    "comparison-1": f"compare planner random --max-games 2 {SHORT}",
    "evaluation-1": f"evaluate random greedy --games 2 {SHORT}",
    "exploit-1": "exploit random --steps 64 --games 2 --workers 1",
    "feedback-1": "review games --workers 1",
    "rating-1": "rate ppo --decisions 2 --top 0 --workers 1",
    "review-1": f"review {GAME}",
}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def resumes_run(folder, **given):
    steps = TrainConfig.load(folder / "config.json").steps
    agent = make(resume(folder, steps=2 * steps, **given))
    return agent.act(game := Game(2, 0)) in game.legal_moves()


def resumes_tournament(folder):
    saved = read_json(folder / "settings.json")
    agents = saved.get("agents", ["random", "mine=greedy"])
    max_rounds = saved.get("settings", saved)["max_rounds"]
    ladder = tournament(agents, games=saved.get("games", 8), max_rounds=max_rounds, out=folder)
    return ladder.resumed == ladder.games


def resumes_table(path):
    manager = SessionManager(Menu(), folder=path.parent)
    is_resumed = manager.resume()
    manager.close()
    return is_resumed


def follows_protocol(path):
    start, ready, *lines, _ = path.read_bytes().splitlines()
    deck = Deck.from_dict(json.loads(start)["deck"])
    games = [Game.from_dict(json.loads(line)["position"], deck=deck) for line in lines[::2]]
    moves = [Move.parse(read_reply(line, "move")) for line in lines[1::2]]
    is_legal = [move in game.legal_moves() for game, move in zip(games, moves, strict=True)]
    return read_reply(ready, "ready") and is_legal == [True] * 3


OPENERS = {
    "bot-*": follows_protocol,
    "decisions-*": read_decisions,
    "deck-*": Deck.load,
    "mistakes-*": read_mistakes,
    "position-*": Game.load,
    "record-*": lambda path: Record.load(path).replay(),
    "run-*.json": TrainConfig.load,
    "run-*-network": lambda path: resumes_run(path, network=NETWORK),
    "run-*": resumes_run,
    "table-*": resumes_table,
    "tournament-*": resumes_tournament,
    "weights-*": lambda path: make(path).act(Game(2, 0)) is not None,
}
# The benchmark's own tests write its sample again, on a suite that they make small.
WRITTEN = (*RESULTS, "vectors-1", "benchmark-1", "puzzle-1")
READ = sorted(each.name for each in SAMPLES.iterdir() if each.stem not in WRITTEN)


def test_each_format_in_the_source_has_a_sample():
    def stamps(paths):
        files = [(gzip.open if path.suffix == ".gz" else open, path) for path in paths]
        return {stamp for opener, path in files if path.is_file() for stamp in found(opener, path)}

    def found(opener, path):
        with opener(path, "rb") as file:
            return STAMP.findall(file.read())

    formats = stamps([*(ROOT / "cubist_env").rglob("*.py"), *(ROOT / "agents").rglob("*.py")])
    assert b"cubist-deck/1" in formats
    assert formats - stamps(SAMPLES.rglob("*")) == set()


@pytest.mark.parametrize("name", READ)
def test_a_sample_opens(name, tmp_path):
    sample, path = SAMPLES / name, tmp_path / name
    (shutil.copytree if sample.is_dir() else shutil.copy)(sample, path)
    assert next(opener for pattern, opener in OPENERS.items() if path.match(pattern))(path)


@pytest.mark.parametrize("name", RESULTS)
def test_a_command_replaces_its_sample_with_a_result_that_has_its_keys(
    name, cubist, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("games").mkdir()
    shutil.copy(GAME, "games")
    sample = read_json(path := Path(shutil.copy(SAMPLES / f"{name}.json", ".")))
    status, said = cubist(RESULTS[name], "--json", path)
    assert status != 2, said
    written = read_json(path)
    assert written != sample and written["format"] == sample["format"]
    assert written.keys() >= sample.keys()


def test_an_export_writes_the_vectors_of_its_sample(cubist, tmp_path):
    cubist("export", SAMPLES / "weights-1-value.safetensors", "--out", tmp_path / "net.onnx")
    sample, written = map(read_json, (SAMPLES / "vectors-1.json", tmp_path / "net.vectors.json"))
    assert written.keys() >= sample.keys()
    assert [part["name"] for part in written["fields"]] == [
        part["name"] for part in sample["fields"]
    ]
    (vector,), first = sample["vectors"], written["vectors"][0]
    assert (first["position"], first["features"]) == (vector["position"], vector["features"])
    assert np.allclose(first["output"], vector["output"], atol=1e-5)
