"""Every stored format has a sample. The tests of each reader and writer go further with theirs."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.learning import TrainConfig
from cubist_agents.learning.exploiting import Exploit
from cubist_agents.networks.weights import read_stamped
from cubist_env import Deck, Game, Record

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
STAMP = re.compile(rb'"(cubist-[a-z]+/\d+)"')
FILES = sorted(path for path in SAMPLES.rglob("*") if path.is_file())

# The other formats are written for users' programs, or are opened as part of a folder.
READERS = {
    "cubist-deck": Deck.load,
    "cubist-position": Game.load,
    "cubist-record": Record.load,
    "cubist-weights": make,
    "cubist-run": TrainConfig.load,
    "cubist-checkpoint": lambda path: read_stamped(path, stamp_of(path)),
    "cubist-bot": lambda path: list(map(json.loads, path.read_text().splitlines())),
}


def stamp_of(path):
    return STAMP.search(path.read_bytes())[1].decode()


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def test_each_format_in_the_source_has_a_sample():
    sources = [
        path for folder in ("cubist_env", "agents") for path in (ROOT / folder).rglob("*.py")
    ]
    formats = {stamp.decode() for path in sources for stamp in STAMP.findall(path.read_bytes())}
    assert "cubist-deck/1" in formats
    assert formats - set(map(stamp_of, FILES)) == set()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(SAMPLES).as_posix())
def test_each_sample_opens(path):
    assert READERS.get(stamp_of(path).split("/")[0], read_json)(path)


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


def test_an_exploit_writes_the_keys_of_its_sample():
    result = evaluate(["random", "greedy"], games=2, max_rounds=1)
    written = Exploit(Path("policy.safetensors"), result, result).to_dict()
    sample = read_json(SAMPLES / "exploit-1.json")
    assert written.keys() >= sample.keys()
    assert written["before"].keys() >= sample["before"].keys()
