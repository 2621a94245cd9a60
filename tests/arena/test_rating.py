"""`rate`, on a small set of the shipped one's format, and the shipped set itself."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import decision_set, rate
from cubist_agents.arena.decision_set import read_decisions
from cubist_agents.decisions import after
from cubist_agents.judges import is_whole
from cubist_agents.players.guided.search import line_keys
from cubist_env import CubistError, States

SHIPPED = decision_set.SHIPPED
SAMPLE = Path(__file__).parents[1] / "samples" / "decisions-1.jsonl.gz"
DECISIONS = read_decisions(SAMPLE)[1]


@pytest.fixture(autouse=True)
def small_set(monkeypatch):
    monkeypatch.setattr(decision_set, "SHIPPED", SAMPLE)


def knowing(place):
    """A bot that plays each decision's line of this place, a move at a time."""
    moves = {
        int(States.of(after(each.game, line[:made])).keys()[0]): int(line[made])
        for each in DECISIONS
        for line in [each.lines[place].moves]
        for made in range(len(line))
    }

    class Knows:
        def act_batch(self, states):
            return [moves[key] for key in states.keys().tolist()]

    return Knows


def test_the_best_lines_lose_nothing_and_others_what_the_set_says():
    rating = rate(knowing(-1), against=knowing(0))
    expected = [each.lines[0].won - each.lines[-1].won for each in DECISIONS]
    assert (rating.losses.tolist(), rating.valued, rating.forfeits) == (expected, 0, ())
    assert rating.loss == rating.more
    assert rating.loss.value == pytest.approx(sum(kind.cost.value for kind in rating.kinds))
    assert [each.cost for each in rating.worst] == sorted(expected, reverse=True)[:5]


def test_a_line_that_the_set_lacks_is_valued_and_counted():
    rating = rate("random", decisions=6)
    assert rating.valued >= 3 and rating.decisions == 6
    assert rating.loss.value > rate("master", decisions=6).loss.value + 0.03


def test_a_judge_is_rated_by_its_best_lines_though_it_cannot_play():
    class Points:
        def values(self, states):
            return (states.scores + 1) / (states.scores + 1).sum(axis=1, keepdims=True)

    assert rate(Points(), decisions=3).name == "Points"
    assert np.array_equal(rate("master", as_judge=True).losses, rate("master").losses)


def test_a_fault_loses_the_whole_chance_and_is_told():
    class FailsWithThree:
        def act(self, game):
            return {}[0] if game.players == 3 else make("planner").act(game)

    rating = rate(FailsWithThree, decisions=4)
    assert [each.game for each in rating.forfeits] == [1]
    assert rating.losses[1] == DECISIONS[1].lines[0].won
    assert "whole chance in 1 decision (crash). First in number 1: KeyError" in str(rating)


def test_a_bot_that_never_answers_gets_no_rating():
    class Fails:
        def act(self, game):
            return "dance"

    with pytest.raises(CubistError, match=r"Fails gave no line in its first 2 decisions \(illegal"):
        rate(Fails, decisions=2)


def test_the_command_writes_a_page_of_the_worst_positions(cubist, tmp_path):
    status, said = cubist("rate ppo --top 2 --workers 1 --out", tmp_path, "--json", tmp_path / "r")
    saved = json.loads((tmp_path / "r").read_text())
    assert (status, f"ppo lost {saved['loss']['value']:.2%}" in said) == (0, True)
    page = (tmp_path / "rating.html").read_text()
    assert page.count("<picture>") == len([*tmp_path.glob("position-*.json")]) == 2
    assert all("; ".join(each["better"]) in page for each in saved["worst"])


def test_the_shipped_set_is_large_small_on_disk_and_sound():
    assert SHIPPED.stat().st_size < 5_000_000
    assert len(gzip.decompress(SHIPPED.read_bytes()).splitlines()) > 3000
    decisions = read_decisions(SHIPPED, 40)[1]
    assert {each.game.players for each in decisions} == {2, 3, 4}
    for _, game, lines in decisions:
        assert all(is_whole(game, line.moves) for line in lines)
        assert len(set(line_keys(game, [line.moves for line in lines]))) == len(lines) > 1
