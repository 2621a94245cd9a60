"""What release 0.1 played plays the same, and what it stored opens and goes on."""

import csv
import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import seeded_play
import stored_play
from safetensors.numpy import load_file

RELEASE = Path(__file__).with_name("0.1")
CASES = seeded_play.cases()


def recorded(name):
    return json.loads((RELEASE / name).read_text(encoding="utf-8"))


def differences(old, new, place=""):
    """Where `new` departs from `old`. It may have more keys, and floats vary with the processor."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key != "independent":  # an option that is gone
                yield from differences(value, new.get(key, "<missing>"), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif new != (pytest.approx(old, rel=1e-4, abs=1e-4) if isinstance(old, float) else old):
        yield f"{place}: {old!r} has become {new!r}"


def assert_same(old, new):
    found = list(differences(old, new))
    assert not found, "\n".join(found[:20])


def test_every_recorded_case_is_still_played():
    assert set(CASES) == set(recorded("play.json"))


@pytest.mark.parametrize("case", CASES)
def test_seeded_play_is_the_same(case):
    expected = recorded("play.json")[case]
    if case == "evaluate less luck":  # it subtracted all the luck, and not a fitted part
        for agent in expected["result"]["agents"]:
            del agent["adjusted"], agent["adjusted_interval"]
    if case.startswith("analyse"):  # it gave the search's own figures, and champion's playouts
        expected["lines"] = [{} for _ in expected["lines"]]
    assert_same(expected, CASES[case]())


@pytest.mark.parametrize("name", stored_play.PICKLES)
def test_a_pickle_opens_and_plays_on(name):
    with gzip.open(RELEASE / "pickles" / f"{name}.pickle.gz") as file:
        thing = pickle.load(file)
    again = pickle.loads(pickle.dumps(thing))
    for each in (thing, again):
        assert_same(recorded("pickles.json")[name], stored_play.PICKLES[name](each))


def test_a_half_finished_tournament_plays_only_the_rest(tmp_path):
    folder = shutil.copytree(RELEASE / "tournament", tmp_path / "tournament")
    saved = sum(np.size(recorded(path)["cut_off"]) for path in folder.glob("blocks/*"))
    done = []
    ladder = stored_play.play_tournament(folder, progress=lambda games, _: done.append(games))
    assert 0 < saved == ladder.resumed < min(done)
    assert_same(recorded("tournament.json"), ladder.to_dict())
    assert_same(recorded("tournament.json"), recorded(folder / "results.json"))


def test_a_tournament_counts_its_saved_games_as_they_were_saved(tmp_path):
    folder = shutil.copytree(RELEASE / "tournament", tmp_path / "tournament")
    path = min(folder.glob("blocks/*"))
    block = recorded(path)
    assert not np.any(block["cut_off"])
    path.write_text(json.dumps(block | {"cut_off": np.logical_not(block["cut_off"]).tolist()}))
    expected = recorded("tournament.json")["cut_off"] + np.size(block["cut_off"])
    assert stored_play.play_tournament(folder).cut_off == expected


@pytest.mark.parametrize(("method", "options"), [("ppo", ""), ("value", ",budget=50")])
def test_a_run_plays_and_resumes_from_where_it_stopped(method, options, tmp_path):
    from cubist_agents.learning import resume

    stored = RELEASE / f"run-{method}"
    folder = shutil.copytree(stored, tmp_path / "run")
    assert stored_play.agent_plays(f"{folder}{options}") == recorded("runs.json")[method]
    old_curve = curve(stored)
    steps = int(old_curve[-1]["steps"])

    def interrupt(*_):
        raise KeyboardInterrupt

    # Stopped before it learns, it saves all that it read: weights, optimizer and league.
    (folder / "policy.safetensors").unlink()
    with pytest.raises(KeyboardInterrupt):
        resume(folder, steps=2 * steps, report=interrupt)
    for name in ("policy.safetensors", "checkpoint.safetensors"):
        saved = load_file(folder / name)
        for key, tensor in load_file(stored / name).items():
            np.testing.assert_allclose(saved[key], tensor, rtol=1e-5, err_msg=f"{name}: {key}")

    new, old = load_file(resume(folder, steps=steps + 1)), load_file(stored / "policy.safetensors")
    assert not np.array_equal(new["layers.0.weight"], old["layers.0.weight"])
    *kept, last = curve(folder)
    assert_same(old_curve, kept)
    assert int(last["steps"]) > steps


def curve(folder):
    return list(csv.DictReader((folder / "curve.csv").read_text("utf-8-sig").splitlines()))


def test_an_sb3_model_opens_plays_and_learns_on():
    from sb3_contrib import MaskablePPO

    from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy

    path, old = RELEASE / "move-scorer.zip", recorded("move-scorer.json")
    assert stored_play.agent_plays(f"sb3:{path}") == old["played"]
    model = MaskablePPO.load(path, CubistVecEnv(2, move_features=True), device="cpu")
    assert isinstance(model.policy, MoveScorerPolicy)
    assert_same(old["judged"], stored_play.model_judges(model))
    model.learn(64, reset_num_timesteps=False)
    assert model.num_timesteps == old["steps"] + 64
    assert list(differences(old["judged"], stored_play.model_judges(model)))
