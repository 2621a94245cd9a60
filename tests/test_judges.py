"""What may be a judge, and that every result names it."""

import json
import pickle
import shutil
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from puzzles import MARKUP, played, puzzle, race

from cubist_agents import analyse, make, review, search_with
from cubist_agents.arena import evaluate
from cubist_agents.judges import as_judge
from cubist_agents.study import study_games
from cubist_agents.study.decks import studies
from cubist_env import CubistError, Game, States

WEIGHTS = Path(__file__).parent / "samples" / "weights-1-value.safetensors"
PAIR = ["greedy", "random"]
SHORT = {"games": 2, "max_rounds": 2, "adjust_luck": True, "seed": 0}
FILE = """
import threading
import numpy as np

class Sure:
    def __init__(self):
        self.session = threading.Lock()  # it cannot be pickled

    def values(self, states):
        return np.tile([{}], (len(states), 1))

class Player:
    def act(self, game):
        return "end"
"""


class Points:
    def values(self, states):
        return (states.scores + 1) / (states.scores + 1).sum(axis=1, keepdims=True)


def answering(values=None, **methods):
    return SimpleNamespace(name="mine", values=values or Points().values, **methods)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that it is put back afterwards
    Path("mine.py").write_text(FILE.format("0.75, 0.25"))


@pytest.fixture
def game():
    return Game.from_dict(puzzle(tray=[2, 3], a={"0,0": [3]}))


def test_grandmaster_is_the_default_and_a_file_of_its_name_changes_nothing(game, recwarn):
    named = analyse(game, judge="grandmaster")
    Path("grandmaster").mkdir()
    assert analyse(game) == named
    assert named.judge == review(game).judge == evaluate(PAIR, **SHORT).judge == "grandmaster"
    assert not recwarn


def test_a_name_takes_options_and_weights_may_be_a_file_or_a_run(game):
    Path("run").mkdir()
    shutil.copy(WEIGHTS, "run/policy.safetensors")
    results = [analyse(game, judge=each) for each in (WEIGHTS, "run", make("run"), "champion")]
    assert [result.judge for result in results] == [str(WEIGHTS), "run", "run", "champion"]
    assert results[0].lines == results[1].lines == results[2].lines != results[3].lines
    assert len(analyse(game, judge="master,budget=0").lines) == 1


def test_a_model_with_priors_and_values_gets_masters_search(game):
    master = make("master")
    model = answering(lambda states: master.values(states, search=False), priors=master.priors)
    record, expected = played(moves=8), analyse(game, judge=master).lines[0]
    for judge in (model, search_with(model)):
        assert analyse(game, judge=judge).lines[0].chance == pytest.approx(
            expected.chance, abs=0.01
        )
        assert review(record, judge=judge).chances == pytest.approx(
            review(record, judge=master).chances, abs=0.02
        )


def test_values_alone_choose_among_the_lines_of_the_default_policy():
    game = Game.from_dict(puzzle(tray=[4, 6], a={"0,0": [1], "1,0": [2], "2,0": [3]}))
    result = analyse(game, top=1, judge=Points)
    for move in result.lines[0].moves:
        game.play(move)
    points = game.scores[0]
    assert (result.judge, points > 0) == ("Points", True)
    assert result.lines[0].chance == pytest.approx((points + 1) / (points + 2))


def test_a_judges_own_best_turns_are_used_as_they_are(game):
    champion = make("champion")
    mine = answering(champion.values, best_turns=champion.best_turns)
    assert analyse(game, judge=mine).lines == analyse(game, judge="champion").lines
    ours, theirs = (review(played(moves=8), judge=judge) for judge in (mine, "champion"))
    assert ours.accounts[0].cost == pytest.approx(theirs.accounts[0].cost, abs=1e-6)


def test_a_class_in_a_file_is_read_anew_for_each_call(game):
    assert analyse(game, judge="mine.py:Sure").lines[0].chance == pytest.approx(0.75)
    Path("mine.py").write_text(FILE.format("0.125, 0.875"))
    assert analyse(game, judge="mine.py:Sure").lines[0].chance == pytest.approx(0.125)


def test_every_kind_of_judge_works_in_another_process():
    local = answering(lambda states: np.eye(2)[states.keys() % 2], priors=make("ppo").priors)
    judges = [None, "mine.py:Sure", local, search_with(local, 2)]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for judge in judges:
            there = evaluate(PAIR, judge=judge, executor=pool, **SHORT)
            assert there == evaluate(PAIR, judge=judge, **SHORT)


def test_a_judge_that_cannot_be_copied_is_explained():
    with pytest.raises(CubistError, match="the judge cannot be copied.*workers=1"):
        pickle.dumps(as_judge(answering(lock=threading.Lock())))


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ("ppo", "ppo has no method values"),
        ("planner", "planner has no method values"),
        ("mastr", "did you mean 'master'"),
        ("cmd:node bot.js", "only plays"),
        ("sb3:model.zip", "only plays"),
        ("mine.py:Player", "mine.py:Player has no method values"),
        ("mine.py:Sur", "did you mean 'Sure'"),
        ("gone.py:Sure", "there is no file"),
        (7, "7 has no method values"),
        (lambda states: 0, "has no method values"),
        (Path, "has no method values"),
        (answering(lambda states: 1 / 0), r"judge mine failed: ZeroDivisionError.*judges.py, line"),
        (answering(lambda states: states.scores[:, 0]), "values must have the shape"),
        (answering(lambda states: states.scores - 1.0), "values must be probabilities"),
        (answering(lambda states: states.scores * np.nan), "values must be probabilities"),
        (answering(priors=lambda states: None), "priors must have the shape"),
        (answering(best_turns=lambda *_: []), "best_turns must give pairs"),
        (answering(best_turns=lambda *_: [(["use 3"], [1, 0])]), "best_turns gave use 3"),
        (answering(best_turns=lambda *_: [(["end", "end"], [1, 0])]), "goes on after end"),
        (answering(best_turns=lambda *_: [(["abandon A"], [1, 0])]), "stops at abandon A"),
        (answering(best_turns=lambda *_: [(["end"], [60, 40])]), "must be probabilities"),
        (answering(best_turns=lambda *_: [(["end"], 0.5)]), "must have the shape"),
    ],
)
def test_what_cannot_judge_is_refused(game, judge, message):
    with pytest.raises(CubistError, match=message):
        analyse(game, judge=judge)


def test_a_finished_game_has_its_result_whatever_a_judge_says():
    game = Game.from_dict(race())
    for move in ("build 4 A 3,0", "complete A 0"):
        game.play(move)
    assert as_judge("mine.py:Sure").values(States.of(game)).tolist() == [[1, 0]]


def test_a_match_never_ignores_a_judge():
    with pytest.raises(CubistError, match="is for --adjust-luck"):
        evaluate(PAIR, judge="champion")
    assert "judge" not in evaluate(PAIR, games=2).to_dict()


@pytest.mark.parametrize(
    "command",
    [
        "analyse position.json",
        "review game.jsonl",
        "evaluate greedy random --games 2 --max-rounds 2 --workers 1 --adjust-luck",
        "compare greedy random --max-games 2 --max-rounds 2 --workers 1 --adjust-luck",
    ],
)
@pytest.mark.parametrize("judge", [None, "mine.py:Sure"])
def test_a_command_names_its_judge_in_text_and_json(command, judge, game, cubist):
    game.save("position.json")
    played(moves=4).save("game.jsonl")
    _, said = cubist(f"{command} --json out.json", *(["--judge", judge] if judge else []))
    assert f"udged by {judge or 'grandmaster'}." in said
    assert json.loads(Path("out.json").read_text())["judge"] == (judge or "grandmaster")


def test_a_study_is_appraised_by_its_judge_and_names_it(cubist, monkeypatch):
    monkeypatch.setattr("cubist_agents.study.decks.report._topics", lambda _: [])  # plots are slow
    judge = answering()
    judge.name = MARKUP
    study = study_games(["greedy"], games=1, judge=judge, out="out")
    assert "the judge, &lt;script&gt;" in study.report.read_text(encoding="utf-8")
    assert pd.read_csv("out/turns.csv").storeroom_worth.abs().max() == 0  # points alone count
    figures = pd.read_csv("out/figures.csv")
    assert (figures.judge == MARKUP).equals(figures.basis == "model")

    monkeypatch.setattr(studies, "study_page", lambda _: "")
    Path("records").mkdir()
    replace(played(moves=6), notes={"cut_off": True}).save("records/game.jsonl")
    assert "judged by hard in 1 " in cubist("study --records records --judge hard --out read")[1]
    assert study_games(["greedy"], games=1, appraised=0, out="none").judge is None
