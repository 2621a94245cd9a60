import json
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy

from cubist_agents import make
from cubist_agents.export import onnx_files
from cubist_agents.registry import SHIPPED, shipped_weights
from cubist_env import CubistError, Game

SAMPLES = Path(__file__).parents[1] / "samples"
STAMP = {"format": "cubist-weights/1", "kind": "policy", "env": "cubist_v0"}


def altered(stamp=None, drop="", **tensors):
    kept = {name: t for name, t in shipped_weights("ppo").tensors.items() if name != drop}
    changed = {name.replace("_", "."): tensor for name, tensor in tensors.items()}
    return safetensors.numpy.save(kept | changed, STAMP | (stamp or {}))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: altered()[:-100], "cut short"),
        (lambda: altered()[:50], "cut short"),
        (lambda: b"", "not a safetensors file"),
        (lambda: b"hello, these are no weights", "not a safetensors file"),
        (lambda: b"PK\x03\x04", "sb3:"),
        (lambda: safetensors.numpy.save({"w": np.zeros(3)}), "no Cubist stamp"),
        (lambda: altered({"format": "cubist-weights/3"}), "this release reads"),
        (lambda: altered({"env": "cubist_v1"}), "for 'cubist_v1'"),
        (lambda: altered({"kind": "value"}), "has the shape"),
        (lambda: altered(drop="layers.1.bias"), "layers.1"),
        (lambda: altered(layers_1_weight=np.zeros((64, 5), np.float32)), "has the shape"),
        (lambda: altered(layers_2_bias=np.full(1, np.nan, np.float32)), "float32 numbers"),
        (lambda: altered(layers_2_bias=np.zeros(1)), "float32 numbers"),
    ],
)
def test_a_truncated_foreign_or_mismatched_file_is_explained(content, words, tmp_path):
    (tmp_path / "w.safetensors").write_bytes(content())
    with pytest.raises(CubistError, match=f"w.safetensors: .*{words}"):
        make(tmp_path / "w.safetensors")


def test_a_zip_that_is_no_model_is_explained(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("readme", "nothing")
    with pytest.raises(CubistError, match="not a MaskablePPO model"):
        make(f"sb3:{tmp_path / 'model.zip'}")


def test_the_shipped_agents_are_small_and_play_without_torch():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 5_000_000
    program = (
        "import sys, cubist_agents, cubist_env\n"
        "for name in 'ppo', 'champion': cubist_agents.make(name).act(cubist_env.Game(seed=0))\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("kind", ["policy", "value"])
def test_the_stored_samples_play(kind):
    game = Game(seed=0)
    assert make(SAMPLES / f"weights-1-{kind}.safetensors").act(game) in game.legal_moves()


@pytest.mark.parametrize("name", ["ppo", "champion"])
def test_an_export_is_the_same_where_numpys_integers_have_32_bits(name, monkeypatch):
    """As they have in numpy 1 on Windows. ONNX takes only int64 for a shape or an axis."""
    usual = onnx_files.to_onnx(shipped_weights(name))
    narrow = {make: partial(getattr(np, make), dtype=np.int32) for make in ("array", "arange")}
    monkeypatch.setattr(onnx_files, "np", SimpleNamespace(**vars(np) | narrow))
    assert onnx_files.to_onnx(shipped_weights(name)) == usual


@pytest.mark.parametrize("name", ["ppo", "champion"])
def test_an_export_reproduces_its_test_vectors_under_onnxruntime(name, cubist, tmp_path):
    assert cubist(f"export {name} --out", tmp_path / "net.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    vectors = json.loads((tmp_path / "net.vectors.json").read_text())["vectors"]
    assert {len(vector["position"]["players"]) for vector in vectors} == {2, 3, 4}
    for vector in vectors:
        (output,) = session.run(None, {"features": np.array(vector["features"], np.int8)})
        assert output == pytest.approx(np.array(vector["output"]), abs=1e-3)


def test_a_path_is_never_taken_for_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CubistError, match="No such file"):
        make(Path("ppo"))
