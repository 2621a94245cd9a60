"""Cases from a separate model of the rules."""

import gzip
import json
from pathlib import Path

from cubist_env import Game

with gzip.open(Path(__file__).parents[1] / "data" / "rule-cases.jsonl.gz") as file:
    CASES = [json.loads(line) for line in file]


def luck_of(game, case):
    """The rolls and draws that lead to the case's position, read off that position."""
    before, after, given = case["position"], case["after"], []
    drawn = [
        new
        for old, new in zip(
            before["sculptures"]["display"], after["sculptures"]["display"], strict=True
        )
        if new != old
    ]
    artists = [slot["card"] for slot in after["artists"]["display"]]
    if before["pending"]:
        artists = [artists[before["pending"]["slot"]]]
    elif case["move"].startswith("use"):
        artists = [artists[int(case["move"][-1])]]
    drawn = drawn or artists
    while chances := game.chances(case["move"], given):
        if isinstance(chances[0][0], str):
            given.append(drawn.pop(0))
            continue
        for roll, _ in chances:
            trial = game.copy()
            trial.play(case["move"], [*given, roll])
            if trial.to_dict()["tray"] == after["tray"]:
                return [*given, roll]
        raise AssertionError(f"no roll gives the tray after {case['move']}")
    return given


def test_positions_read_back_as_they_were_written():
    assert len(CASES) == 260
    for case in CASES:
        for position in (case["position"], case["after"]):
            assert Game.from_dict(position).to_dict() == position


def test_the_legal_moves_are_those_of_the_cases():
    for case in CASES:
        assert sorted(map(str, Game.from_dict(case["position"]).legal_moves())) == case["legal"]


def test_each_move_leads_to_the_position_and_scores_of_its_case():
    for case in CASES:
        game = Game.from_dict(case["position"])
        outcomes = game.play(case["move"], luck_of(game, case))
        assert bool(outcomes) == case["chance"]
        assert game.to_dict() == case["after"]
        assert (game.scores, game.winners) == (case["scores"], case["winners"])
        assert game.key() == Game.from_dict(case["after"]).key()
