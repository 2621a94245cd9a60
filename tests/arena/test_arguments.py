"""What people really pass works, or is explained; and a block can go to any system."""

import json
import pickle
import pickletools
import shutil
import threading
from concurrent.futures import Executor, Future
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import compare, evaluate, tournament
from cubist_agents.study import study_games, study_records
from cubist_agents.study.decks import studies
from cubist_env import CubistError, Deck

WEIGHTS = Path(__file__).parents[1] / "samples" / "weights-1-policy.safetensors"
PAIR = ["greedy", "random"]
RUNS = {
    "evaluate": lambda games=2, **options: evaluate(PAIR, games=games, **options),
    "compare": lambda games=2, **options: compare(*PAIR, max_games=games, **options),
    "tournament": lambda games=2, **options: tournament(PAIR, games=games, **options),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(studies, "study_page", lambda _: "")


class OnAnotherSystem(Executor):
    """It takes plain pickles, with no path in them: Linux cannot load a WindowsPath."""

    def __init__(self):
        self.tasks = 0

    def carry(self, value):
        sent = pickle.dumps(value)
        words = [word for _, word, _ in pickletools.genops(sent) if isinstance(word, str)]
        assert not [word for word in words if word.startswith("pathlib")]
        return pickle.loads(sent)

    def submit(self, work, task):
        self.tasks += 1
        future = Future()
        future.set_result(self.carry(self.carry(work)(self.carry(task))))
        return future


def test_no_path_goes_to_a_worker_or_comes_back():
    Deck.generate(5).save(deck := Path("deck.toml"))
    there = OnAnotherSystem()
    with pytest.raises(AssertionError):
        there.carry([deck])
    options = {"games": 2, "deck": deck, "max_rounds": 2, "executor": there}
    evaluate([WEIGHTS, "greedy"], records=Path("match"), adjust_luck=True, **options)
    tournament([WEIGHTS], records=Path("ladder"), **options)
    study_games([WEIGHTS], out=Path("played"), appraised=1, **options)
    study_records(Path("match"), out=Path("read"), appraised=1, executor=there)
    assert (there.tasks, len(list(Path().glob("*/*.jsonl")))) == (4, 4)


@pytest.mark.parametrize("kind", [float, np.int64, np.float32])
@pytest.mark.parametrize("run", RUNS)
def test_any_kind_of_number_gives_the_same_json(run, kind):
    numbers = {"games": 2, "players": 2, "seed": 3, "max_rounds": 2, "workers": 1, "move_time": 5}
    plain = {"margin": 0.25, "error": 0.125} if run == "compare" else {}
    odd = {name: kind(value) for name, value in numbers.items()}
    odd |= {name: np.float32(value) for name, value in plain.items()}
    odd |= {"shared_deals": np.False_}
    expected = json.dumps(RUNS[run](**numbers, **plain).to_dict())
    assert json.dumps(RUNS[run](**odd).to_dict()) == expected


def test_a_study_takes_any_kind_of_number():
    odd = {"games": 3.0, "players": np.int8(3), "appraised": 0.0, "seed": np.uint64(1)}
    assert study_games(["greedy"], out="out", max_rounds=2.0, **odd).games == 3


@pytest.mark.parametrize("form", [str, Path])
def test_a_path_may_hold_a_comma_a_space_and_an_apostrophe(form):
    Path(folder := "Ada's runs, 2").mkdir()
    weights = form(shutil.copy(WEIGHTS, folder))
    options = {"games": 2, "max_rounds": 1, "records": form(f"{folder}/a, b")}
    assert evaluate([weights, "greedy"], **options).games == 2
    assert study_records(options["records"], out=form(folder), appraised=0).games == 2


def test_a_judge_made_of_a_lambda_goes_to_any_executor():
    even = SimpleNamespace(values=lambda states: [[0.5, 0.5]] * len(states))
    options = {"games": 2, "max_rounds": 2, "executor": OnAnotherSystem()}
    agent = evaluate(PAIR, adjust_luck=True, judge=even, **options).agents[0]
    assert agent.adjusted.value == pytest.approx(agent.win_rate.value)


def test_a_judge_that_cannot_be_copied_is_explained():
    judge = SimpleNamespace(values=len, lock=threading.Lock())
    with pytest.raises(CubistError, match="the judge cannot be copied"):
        evaluate(PAIR, games=32, workers=2, adjust_luck=True, judge=judge)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"records": True}, "records must be the path of a folder"),
        ({"records": __file__}, "is a file"),
        ({"records": f"{__file__}/inside"}, "cannot be made"),
        ({"progress": True}, "progress must be a function"),
        ({"executor": 4}, "pass workers="),
        ({"workers": 2.5}, "workers must be a whole number"),
        ({"players": "2"}, "players must be a whole number"),
        ({"shared_deals": "no"}, "shared_deals must be True or False"),
    ],
)
@pytest.mark.parametrize("run", RUNS)
def test_a_wrong_argument_is_explained(run, options, message):
    with pytest.raises(CubistError, match=message):
        RUNS[run](**options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate(make("greedy")), "a list of agents"),
        (lambda: evaluate([lambda game: "end", "greedy"]), r"pass an object with act\(game\)"),
        (lambda: RUNS["evaluate"](adjust_luck=make("easy")), "as judge="),
        (lambda: RUNS["evaluate"](adjust_luck=make("easy").values), "as judge="),
        (lambda: RUNS["evaluate"](adjust_luck=1), "must be True or False"),
        (lambda: RUNS["compare"](margin="5%"), "0.05 is 5 points"),
        (lambda: study_games(out=None), "out must be the path"),
        (lambda: study_records(["a.jsonl"], out="out"), "folder must be the path"),
    ],
)
def test_a_likely_slip_is_explained(call, message):
    with pytest.raises(CubistError, match=message):
        call()
