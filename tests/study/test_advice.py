"""The rules that a study fits to the judge's play."""

from random import Random

from puzzles import puzzle

from cubist_agents import make
from cubist_agents.judges import as_judge
from cubist_agents.play.runner import play_games
from cubist_agents.study import study_games
from cubist_agents.study.decks import advice
from cubist_agents.study.decks.advice import Case, advise, cases_in
from cubist_env import Game, Move

JUDGE = as_judge("master,budget=10")
ALONE = {"workers": 1, "executor": None}


def test_a_rule_that_the_judge_follows_is_found_among_other_questions_and_is_priced():
    """In every case the workroom is one die from a card, so abandoning it loses."""
    game, dice = Game.from_dict(puzzle(tray=[4], a={"0,0": [1], "1,0": [2], "2,0": [3]})), Random(0)
    cases = []
    for _ in range(1000):
        facts = {
            "round": dice.randint(1, 9),
            "dice": dice.randint(1, 5),
            "pair": dice.randint(0, 1),
        }
        is_taken = facts["dice"] <= 2 and facts["pair"] and dice.random() < 0.9
        cases.append(
            Case("abandoning", game, frozenset([Move.parse("abandon A")]), facts, bool(is_taken))
        )
    rule, rest = advise(cases, JUDGE, ALONE | {"priced": 2})
    assert set(rule.when) == {
        "that workroom has at most 2 dice",
        "two dice in your tray go together",
    }
    assert str(rule).startswith("Abandon a workroom if ") and 0.85 < rule.taken < 0.95
    assert (str(rest), rest.taken) == ("By default, do not abandon a workroom.", 0)
    assert rule.cases + rest.cases == 1000
    assert (rule.positions, rule.gain.value < -0.1) == (2, True)


def test_a_case_is_taken_only_if_the_judge_makes_its_move():
    record = play_games([make("planner")] * 2, [1]).record(0)
    cases = [*cases_in(record, JUDGE)]
    assert {each.kind for each in cases} == set(advice.ACTS)
    assert all(each.facts.keys() <= advice._QUESTIONS.keys() for each in cases)
    denied = [*cases_in(record, as_judge("master,budget=10,deny=storeroom"))]
    stores = [
        [each.is_taken for each in some if each.kind == "storing"] for some in (cases, denied)
    ]
    assert (any(stores[0]), any(stores[1])) == (True, False)


def test_a_study_prints_its_rules_and_puts_them_on_its_page(tmp_path, monkeypatch):
    monkeypatch.setattr(advice, "_FEWEST", 20)
    monkeypatch.setattr("cubist_agents.study.decks.report._topics", lambda figures: [])
    options = {"games": 2, "appraised": 2, "max_rounds": 5, "judge": JUDGE}
    study = study_games(["planner"], out=tmp_path / "with", priced=1, **options)
    rule = str(study.advice[-1])
    assert rule in str(study) and rule in study.report.read_text()
    assert study_games(["planner"], out=tmp_path / "without", priced=0, **options).advice == ()


def test_a_condition_on_one_of_something_is_in_the_singular():
    asked = [advice._QUESTIONS[name] for name in ("empty", "bonus", "faces")]
    assert [advice._worded(each, "at most 1") for each in asked] == [
        "you have at most 1 empty workroom",
        "you have at most 1 bonus die",
        "that bonus die has at most 1 face",
    ]
    assert advice._worded(asked[0], "at least 2") == "you have at least 2 empty workrooms"
