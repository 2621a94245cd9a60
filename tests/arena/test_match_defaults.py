"""With no option given, a match hides the dice, measures what it names, and loses no file."""

import json
import pickle
import secrets
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import NeverPlayed, compare, evaluate
from cubist_agents.registry import SHIPPED
from cubist_agents.stats import SequentialTest, watched_share
from cubist_env import CubistError, Game, Record

SAMPLES = Path(__file__).parents[1] / "samples"
PROGRAM = """
import json, sys, time
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        seat = message["seat"]
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        if str(seat) in sys.argv[1]:
            print("asked", file=open("asked.txt", "a"), flush=True)
            time.sleep(99)
        print(json.dumps({"move": message["sensible"][0]}), flush=True)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("program.py").write_text(PROGRAM)


def program(hangs_in="-"):
    return f'cmd:"{sys.executable}" -S program.py {hangs_in}'


def deals(folder, agents, **options):
    evaluate(agents, games=6, max_rounds=1, records=folder, **options)
    return [json.dumps(Record.load(path).start) for path in sorted(Path(folder).glob("*.jsonl"))]


def test_a_match_with_no_seed_draws_one_that_it_prints_stores_and_repeats_from(cubist, monkeypatch):
    monkeypatch.setattr("cubist_agents.play.options.secrets", secrets)
    _, text = cubist("evaluate greedy random --games 2 --max-rounds 3 --json a.json --records a")
    saved = json.loads(Path("a.json").read_text())
    seed = saved["conditions"]["seed"]
    assert f"seed {seed}," in text
    assert Record.load("a/game-000000.jsonl").notes["match_seed"] == seed
    assert evaluate(["greedy", "random"], games=2, max_rounds=3, seed=seed).to_dict() == saved
    others = evaluate(["greedy"] * 2, games=2), compare("greedy", "random", max_games=2)
    assert len({seed, *(each.conditions.seed for each in others)}) == 3


def test_a_users_bot_meets_no_deal_twice_unless_deals_are_shared():
    agents = [program(), "greedy", "greedy"]
    first = deals("a", agents, seed=5)
    assert len(set(first)) == 6
    assert deals("b", agents, seed=5) == first
    shared = deals("c", agents, seed=5, shared_deals=True)
    assert len(set(shared)) == 2
    assert deals("d", ["greedy"] * 3, seed=5) == shared


def test_a_bot_that_finishes_no_game_is_an_error_with_its_traceback(cubist):
    Path("bot.py").write_text("class Bot:\n    def act(self, game):\n        game.mvoes()\n")
    with pytest.raises(NeverPlayed, match=r'(?s)mvoes.*bot.py", line 3') as failure:
        evaluate(["bot.py:Bot", "greedy"])
    assert failure.value.result.games < 200
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
    status, text = cubist("evaluate --games 2", f'cmd:"{sys.executable}" -S -c pass')
    assert (status, "%" in text) == (2, False)


def test_a_bot_that_times_out_in_its_first_games_is_not_asked_again():
    with pytest.raises(NeverPlayed, match="timed out in each of its first 3 games"):
        evaluate([program("01"), "greedy"], move_time=0.2)
    assert Path("asked.txt").read_text().count("asked") <= 3
    result = compare("greedy", program("01"), move_time=0.05, margin=0.001)
    assert (result.verdict, result.games) == ("undecided", 16)


def test_a_bot_that_times_out_now_and_then_plays_on_and_the_printed_result_says_so():
    result = evaluate([program("0"), "greedy"], games=6, max_rounds=1, move_time=0.3)
    assert result.agents[0].forfeits == 3
    assert "forfeited 3 games (timeout)" in str(result)


@pytest.mark.parametrize("fair", [1 / 2, 1 / 4])
def test_better_never_stands_beside_an_interval_that_holds_a_fair_share(fair):
    random, better = np.random.default_rng(0), 0
    for _ in range(100):
        shares, test = random.binomial(2, fair + 0.06, 3000) / 2, SequentialTest(fair, 0.05, 0.05)
        if test.add(shares) == "better":
            better += 1
            assert watched_share(shares[: test.blocks]).low > fair
    assert better > 90


def test_a_record_says_whether_its_game_was_cut_off():
    evaluate(["greedy"] * 2, games=2, max_rounds=1, records="short")
    evaluate(["planner"] * 2, games=2, records="whole")
    assert Record.load("short/game-000000.jsonl").cut_off
    assert not Record.load("whole/game-000000.jsonl").cut_off


def test_a_name_that_is_built_in_and_a_run_here_is_refused_with_a_spelling_for_each(cubist):
    Path("greedy").mkdir()
    assert make("greedy").name == "greedy"  # a folder with no weights is no agent
    Path("ppo").mkdir()
    for name in ("greedy", "ppo"):
        shutil.copy(SHIPPED / "champion.safetensors", f"{name}/policy.safetensors")
    for words in ("evaluate ppo", "evaluate mine=ppo,deny=museum", "export ppo"):
        status, text = cubist(words)
        assert status == 2 and "builtin:ppo or ./ppo" in text
    assert hasattr(make("./ppo"), "best_turns") and hasattr(make("builtin:ppo"), "priors")
    assert make("Builtin: PPO, deny=museum").act(Game(2, 0))
    with pytest.raises(CubistError, match="did you mean 'ppo'"):
        make("builtin:pppo")
    result = evaluate(["builtin:ppo", program()], games=2, max_rounds=1)
    assert result.agents[0].name == "ppo"


@pytest.mark.parametrize(
    "words",
    [
        "evaluate greedy --json",
        "compare greedy random --json",
        "tournament greedy --json",
        "benchmark greedy --json",
        "exploit greedy --json",
        "analyse kept.onnx --json",
        "review kept.onnx --json",
        "export ppo --out",
    ],
)
@pytest.mark.parametrize("sample", ["record-1.jsonl", "deck-1.toml"])
def test_no_output_option_replaces_a_file_of_another_kind(cubist, words, sample):
    shutil.copy(SAMPLES / sample, "kept.onnx")
    status, text = cubist(f"{words} kept.onnx")
    assert status == 2 and "kept.onnx: it holds something other than" in text
    assert Path("kept.onnx").read_bytes() == (SAMPLES / sample).read_bytes()
