"""Several seeds, the curve's opponent, and the rounding of steps."""

import csv
import json
import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats

from cubist_agents.learning import TrainConfig, resume, train
from cubist_agents.learning.config import curve_opponent
from cubist_agents.learning.training import Point, mean_curve
from cubist_agents.networks.weights import Weights

SAMPLES = Path(__file__).parents[1] / "samples"

# A round is 64 steps.
TINY = {"num_envs": 8, "n_steps": 8, "checks": 1, "check_games": 4, "workers": 1}
FLAGS = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in TINY.items())
COMMAND = f"train --teacher none {FLAGS}"


def config(out, **settings):
    return TrainConfig(out=out, teacher=None, **{"steps": 128} | TINY | settings)


def curve(folder):
    with open(folder / "curve.csv") as file:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def weights(folder):
    return Weights.load(folder / "policy.safetensors").tensors["layers.0.weight"]


def test_each_of_several_seeds_is_the_run_that_it_would_be_alone(tmp_path):
    progress = []
    settings = config(tmp_path / "all", seed=5, seeds=2, check_against="random")
    folder = train(settings, report=lambda done, _: progress.append(done))
    train(config(tmp_path / "alone", seed=6))
    assert (weights(folder / "seed-6") == weights(tmp_path / "alone")).all()
    assert (weights(folder / "seed-6") != weights(folder / "seed-5")).any()
    assert progress == [0, 0.25, 0.5, 0.5, 0.75, 1]
    (mean,), (first,), (second,) = (curve(folder / name) for name in ("", "seed-5", "seed-6"))
    assert (mean["runs"], mean["games"], mean["steps"]) == (2, 8, 128)
    assert mean["win_rate"] == (first["win_rate"] + second["win_rate"]) / 2
    assert (folder / "curve.png").exists()


def test_resuming_keeps_finished_seeds_and_makes_the_rest(cubist, tmp_path):
    def interrupt(progress, history):
        if progress > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config(tmp_path, seeds=3), report=interrupt)
    finished = weights(tmp_path / "seed-0")
    assert curve(tmp_path)[0]["runs"] == 1 and not (tmp_path / "seed-2").exists()
    status, text = cubist("train --resume --seeds 4 --out", tmp_path)
    assert status == 2 and "its seeds is 3, not 4" in text
    status, text = cubist("train --resume --seeds 3 --check-against planner --out", tmp_path)
    assert status == 0 and text.count("against planner") == 3
    assert "cubist benchmark " + " ".join(str(tmp_path / f"seed-{n}") for n in range(3)) in text
    assert (weights(tmp_path / "seed-0") == finished).all()
    assert [(point["runs"], point["steps"]) for point in curve(tmp_path)] == [(3, 128)]


def test_a_run_that_was_stopped_in_its_last_check_makes_it_when_resumed(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("cubist_agents.learning.training._check", Mock(side_effect=KeyboardInterrupt))
        train(config(tmp_path, seeds=1))
    assert [point["steps"] for point in curve(resume(tmp_path))] == [128]


def test_a_new_total_is_for_every_seed(tmp_path):
    train(config(tmp_path, seeds=2, steps=64))
    assert resume(tmp_path, steps=128) == tmp_path
    assert [curve(tmp_path / name)[-1]["steps"] for name in ("", "seed-0", "seed-1")] == [128] * 3
    assert TrainConfig.load(tmp_path / "config.json").steps == 128


def points(*pairs, games=10_000):
    return [Point(minutes, 100 * minutes, games, rate, 0, 1) for minutes, rate in pairs]


def test_the_band_is_students_interval_over_the_runs_nearest_points():
    runs = (
        points((1, 0.1), (2, 0.2), (4, 0.4)),
        points((2, 0.3), (4, 0.5)),
        points((3, 0), (4, 0.6)),
    )
    first, last = mean_curve(runs, "minutes")
    assert (first.minutes, first.win_rate) == pytest.approx((7 / 3, 0.5 / 3))
    assert (last.low, last.high) == pytest.approx(stats.t.interval(0.95, 2, 0.5, 0.1 / np.sqrt(3)))


@pytest.mark.parametrize("runs", [1, 4])
def test_runs_that_agree_keep_the_band_of_their_games(runs):
    (point,) = mean_curve([points((1, 0.5), games=400 // runs)] * runs, "steps")
    assert (point.low, point.high) == pytest.approx((0.451, 0.549), abs=1e-3)


def test_the_curve_is_against_the_agent_that_was_asked_for_and_steps_say_their_rounding(
    cubist, tmp_path
):
    flags = "--opponents champion,budget=1 --check-against random --steps 100"
    _, text = cubist(f"{COMMAND} {flags} --check-games 40 --out", tmp_path)
    assert "--steps 100 was rounded up by 28, to 128" in text and "of 40 against random" in text
    assert curve(tmp_path)[0]["win_rate"] > 0.2  # it would win none against the champion
    _, text = cubist("train --resume --steps 192 --out", tmp_path)
    assert len(re.findall("against random", text)) == len(curve(tmp_path))
    assert "rounded" not in text + cubist("train --resume --steps 50 --out", tmp_path)[1]


@pytest.mark.parametrize("sample", ["run-1-ppo/config.json", "run-2-ppo.json"])
@pytest.mark.parametrize(("opponents", "expected"), [([], "planner"), (["easy", "ppo"], "easy")])
def test_a_stored_run_that_names_no_opponent_for_its_curve_keeps_its_own(
    sample, opponents, expected, tmp_path
):
    path = shutil.copy(SAMPLES / sample, tmp_path / "config.json")
    stored = json.loads(path.read_text()) | {"opponents": opponents}
    path.write_text(
        json.dumps({k: v for k, v in stored.items() if k not in ("check_against", "seeds")})
    )
    assert curve_opponent(TrainConfig.load(path)) == expected


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--seeds 0", "seeds must be"),
        ("--check-against planer", "did you mean 'planner'"),
        ("--seeds 2 --opponents planer", "did you mean 'planner'"),
    ],
)
def test_bad_settings_leave_no_folder(flags, words, cubist, tmp_path):
    status, text = cubist(f"{COMMAND} {flags} --out", tmp_path / "run")
    assert (status, words in text, (tmp_path / "run").exists()) == (2, True, False)
