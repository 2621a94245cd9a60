"""Denials and takeovers, in every round or in some."""

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.play.runner import play_games
from cubist_env import CubistError, Move, Record

JUDGE = "master,budget=4"


class NeverStores:
    """It is asked for one move at a time."""

    def act_batch(self, states):
        _, actions, _ = (found := states.children("sensible"))
        first = actions[np.searchsorted(found[0], np.arange(len(states)))]
        return [Move.parse("end") if Move.parse(a).kind == "end" else a for a in first.tolist()]


def rounds_with_stores(records, is_counted=lambda record, seat: True):
    return {
        game.turn // game.players + 1
        for record in records
        for game, (move, _) in zip(record.games(), record.moves, strict=False)
        if move.kind == "end" and move.value and is_counted(record, game.current_player)
    }


@pytest.mark.parametrize(
    ("denials", "stored"),
    [
        ("storeroom@2", {1, 3, 4}),
        ("Storeroom @ 2-3", {1, 4}),
        ("storeroom@3-,deny=artists", {1, 2}),
    ],
)
def test_a_denial_holds_only_in_its_rounds(denials, stored):
    played = play_games([make(f"planner,deny={denials}")] * 3, range(4), max_rounds=4)
    assert rounds_with_stores(map(played.record, range(4))) == stored


def test_a_denial_of_all_the_rounds_that_are_played_is_the_plain_one():
    agents = (make(f"planner,deny=storeroom{rounds}") for rounds in ("", "@1-9"))
    one, other = (play_games([each] * 2, [0], max_rounds=6).record(0).moves for each in agents)
    assert one == other


@pytest.mark.parametrize("rounds", ["@", "@0", "@4-2", "@x", "@-3", "@1-2-3", "@" + "9" * 5000])
def test_rounds_that_make_no_sense_are_refused(rounds):
    with pytest.raises(CubistError, match="names no rounds; write artists@3"):
        make(f"planner,deny=artists{rounds}")
    with pytest.raises(CubistError, match="names no rounds; write bidding@3"):
        evaluate(["greedy", "greedy"], take_over=f"bidding{rounds}")


@pytest.mark.parametrize("flawed", ["planner,deny=storeroom", NeverStores])
def test_the_judge_takes_over_only_the_first_agents_kind_and_rounds(flawed, tmp_path):
    options = {"games": 8, "max_rounds": 4, "records": tmp_path, "judge": JUDGE}
    result = evaluate([flawed, flawed], take_over="storing@2-3", **options)
    helped, plain = (each.name for each in result.agents)
    assert helped == f"{plain} + {JUDGE}'s storing@2-3"
    assert (result.forfeits, result.judge) == ((), None)
    records = [Record.load(path) for path in tmp_path.glob("*.jsonl")]
    assert rounds_with_stores(records, lambda record, seat: record.names[seat] == helped) == {2, 3}
    assert not rounds_with_stores(records, lambda record, seat: record.names[seat] == plain)


def test_a_kind_that_never_comes_up_changes_no_game():
    options = {"games": 8, "max_rounds": 2, "seed": 1}
    plain = evaluate(["planner", "greedy"], **options)
    helped = evaluate(["planner", "greedy"], take_over=["museum", "ending"], judge=JUDGE, **options)
    assert helped.agents[0].score == plain.agents[0].score


def test_the_command_names_the_kinds(cubist):
    status, said = cubist("evaluate greedy --take-over biding")
    assert (status, "did you mean 'bidding'" in said) == (2, True)
