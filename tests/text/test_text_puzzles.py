"""Puzzles, and the grading of answers."""

import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from positions import position

from cubist_agents.text import grade, make_puzzles, table_text
from cubist_agents.text.puzzles import DECKS, _deck
from cubist_env import CubistError, Deck, Game


@pytest.fixture(scope="module")
def puzzles():
    return list(make_puzzles(count=8, seed=3))


def game_of(puzzle):
    deck = Deck.from_dict(json.loads(puzzle["deck"]))
    return Game.from_dict(json.loads(puzzle["position"]), deck=deck)


def test_the_command_writes_the_same_puzzles_for_a_seed_and_keeps_other_files(
    cubist, tmp_path, puzzles
):
    out = tmp_path / "train.jsonl"
    for _ in range(2):
        assert cubist("puzzles --count 2 --seed 3 --out", out)[0] == 0
    assert [*map(json.loads, out.read_text(encoding="utf-8").splitlines())] == puzzles[:2]
    out.write_text("my notes")
    assert cubist("puzzles --count 1 --out", out)[0] == 2 and out.read_text() == "my notes"


def test_a_puzzle_shows_its_position_and_its_best_line_alone_gets_one(puzzles):
    for puzzle in puzzles:
        assert puzzle["prompt"].endswith(table_text(game_of(puzzle)))
        best, *rest = (grade(puzzle, f"Turn: {each['line']}") for each in puzzle["rewards"])
        assert best == grade(puzzle, f"Hm.\nTurn: {puzzle['best']}") == 1
        assert all(0 < reward <= 0.5 for reward in rest)
        chat = [{"role": "assistant", "content": f"Turn: {puzzle['best']}"}]
        assert grade(puzzle, chat) == 1


def test_no_cheap_answer_earns_a_reward(puzzles):
    for puzzle in puzzles:
        ends = [f"Turn: {move}" for move in game_of(puzzle).legal_moves() if move.kind == "end"]
        best = f"Turn: {puzzle['best']}"
        several = [f"Turn: end\n{best}", f"{best}\nTurn: end", f"Turn: end; {puzzle['best']}"]
        several += [f"{best} or end", f"<think>\n{best}"]
        cheap = ["", puzzle["prompt"], puzzle["table"], *ends, *several]
        assert [answer for answer in cheap if grade(puzzle, answer)] == []


def test_no_answer_makes_grading_raise(puzzles):
    rng, words = (
        np.random.default_rng(0),
        [
            "build",
            "end",
            "use",
            "bid",
            "A",
            "B",
            "1",
            "6",
            "0",
            "-1,0",
            "9,9",
            ";",
            ";",
            "+3",
            "up",
        ],
    )
    lines = [f"Turn: {' '.join(rng.choice(words, rng.integers(1, 9)))}" for _ in range(300)]
    odd = [None, 7, b"Turn: end", [], [{}], {}, "\ud800", "Turn: \0", "Turn: end " + "9" * 5000]
    odd += ["Turn: build 1 A " + "9" * 5000 + ",0", "Turn: end ²", "turn:" * 100_000]
    assert {grade(puzzles[0], answer) for answer in odd} == {0}
    assert all(0 <= grade(puzzles[1], line) <= 1 for line in lines)


def with_best(puzzle, dice, tray, best):
    table = position(shown=["twins", "gate", "wave"]) | {"tray": tray}
    table["players"][0]["workrooms"]["A"] = dice
    deck, rewards = json.dumps(Deck.standard().to_dict()), [{"line": best, "reward": 1}]
    return puzzle | {"position": json.dumps(table), "deck": deck, "rewards": rewards}


def test_the_best_line_gets_one_in_any_order_of_its_moves(puzzles):
    moves = ["build 3 A 0,0", "build 4 A 1,0", "build 6 B 0,0"]
    puzzle = with_best(puzzles[0], {"0,0": [3]}, [3, 4, 6], "; ".join([*moves, "end"]))
    assert {grade(puzzle, f"Turn: {'; '.join(each)}; end") for each in permutations(moves)} == {1}
    assert grade(puzzle, f"Turn: {'; '.join(moves[:2])}; end 6") == 0


def test_the_best_line_gets_one_in_any_turn_of_its_shape_and_in_either_workroom(puzzles):
    puzzle = with_best(puzzles[0], {}, [3, 4], "build 3 A 0,0; build 4 A 1,0; end")
    for room in "AB":
        for cell in ("1,0", "-1,0", "0,1", "0,-1"):
            assert grade(puzzle, f"Turn: build 4 {room} 0,0; build 3 {room} {cell}; end") == 1
    assert grade(puzzle, "Turn: build 4 A 0,0; build 3 B 0,0; end") == 0


def test_training_and_test_puzzles_share_no_shape():
    def shapes(split, seed):
        cards = [card for n in range(0, DECKS, 8) for card in _deck(split, seed, n).sculptures]
        return {str(np.rot90(card.shape, turn)) for card in cards for turn in range(4)}

    assert not (shapes("train", 0) | shapes("train", 1)) & shapes("test", 0)


def test_a_difficulty_can_be_asked_for():
    (puzzle,) = make_puzzles(count=1, split="test", difficulty="easy")
    assert puzzle["difficulty"] == "easy" and puzzle["best"].count(";") < 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "cubist-puzzle/9"}, "cubist-puzzle"),
        ({"position": "{"}, "puzzle: position"),
        ({"rewards": []}, "rewards"),
        ({"rewards": [{"line": "end", "reward": 7}]}, "reward"),
    ],
)
def test_a_damaged_puzzle_is_refused(puzzles, change, cause):
    with pytest.raises(CubistError, match=cause):
        grade(puzzles[0] | change, "Turn: end")


def test_the_sample_is_still_graded():
    puzzle = json.loads((Path(__file__).parents[1] / "samples/puzzle-1.jsonl").read_bytes())
    assert grade(puzzle, f"Turn: {puzzle['best']}") == 1
