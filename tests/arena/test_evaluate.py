import json
import pickle
from collections import Counter
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import compare, evaluate
from cubist_agents.play.matches import seatings
from cubist_env import CubistError, Deck, Record

SAMPLES = Path(__file__).parents[1] / "samples"


def shape(value):
    """The keys of a JSON value, all the way down."""
    if isinstance(value, dict):
        return {key: shape(part) for key, part in value.items() if key != "conditions"}
    return [shape(part) for part in value[:1]] if isinstance(value, list) else None


@pytest.mark.parametrize(("players", "orders"), [(2, 2), (3, 6), (4, 24)])
def test_each_seed_puts_everyone_in_every_seat_and_all_orders_come_equally(players, orders):
    seated = seatings(players, range(12))
    assert (np.sort(seated, axis=1) == np.arange(players)[:, None]).all()
    counts = Counter(map(tuple, seated.reshape(-1, players)))
    assert len(counts) == orders
    assert len(set(counts.values())) == 1


def test_the_table_agrees_with_the_records_of_its_games(tmp_path):
    result = evaluate(["planner", "greedy", "first-planner"], games=20, records=tmp_path)
    records = [Record.load(path) for path in sorted(tmp_path.iterdir())]
    assert result.games == len(records) == 21
    for agent in result.agents:
        games = [(record.replay(), record.names.index(agent.name)) for record in records]
        wins = np.array([(seat in g.winners) / len(g.winners) for g, seat in games])
        seats = np.array([seat for _, seat in games])
        assert agent.win_rate.value == pytest.approx(wins.mean())
        assert agent.score.value == pytest.approx(np.mean([g.scores[seat] for g, seat in games]))
        by_seat = [wins[seats == seat].mean() for seat in range(3)]
        assert [rate.value for rate in agent.by_seat] == pytest.approx(by_seat)
    assert records[0].start == records[1].start == records[2].start != records[3].start


def test_an_agent_against_itself_wins_exactly_its_share():
    result = evaluate(["planner"] * 4, games=40)
    assert [agent.win_rate.value for agent in result.agents] == pytest.approx([0.25] * 4)
    assert result.agents[0].win_rate.high > 0.3


def test_games_at_the_round_limit_are_counted_and_decided_by_score():
    result = evaluate(["planner", "random"], games=20, max_rounds=5)
    assert result.cut_off == 20
    assert result.agents[0].win_rate.value > 0.6
    assert sum(agent.win_rate.value for agent in result.agents) == pytest.approx(1)


def test_the_seed_decides_the_result_and_the_workers_do_not():
    def play(**options):
        return evaluate(["planner", "greedy"], games=70, **options).agents

    assert play(seed=1, workers=2) == play(seed=1) != play(seed=2)


class Elsewhere(Executor):
    """Gets its work as bytes, after the files that it came from are gone."""

    def __init__(self, files):
        self.files = files

    def submit(self, work, *args):
        sent = pickle.dumps((work, args))
        for path in self.files:
            path.unlink(missing_ok=True)
        work, args = pickle.loads(sent)
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(work(*args))))
        return future


def test_decks_and_weights_travel_with_the_work(tmp_path):
    deck, weights = tmp_path / "deck.toml", tmp_path / "policy.safetensors"
    Deck.generate(5).save(deck)
    shipped = Path(__file__).parents[2] / "agents" / "networks" / "ppo.safetensors"
    weights.write_bytes(shipped.read_bytes())
    here = evaluate([weights, "planner"], games=16, deck=deck, seed=0)
    elsewhere = Elsewhere([deck, weights])
    there = evaluate([weights, "planner"], games=16, deck=deck, seed=0, executor=elsewhere)
    assert there == here
    assert not deck.exists()


def test_records_are_never_overwritten(tmp_path):
    evaluate(["greedy", "greedy"], games=2, records=tmp_path)
    with pytest.raises(CubistError, match="already holds records"):
        evaluate(["greedy", "random"], games=2, records=tmp_path)


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        (["planer", "greedy"], {}, "did you mean 'planner'"),
        (["bot.py", "greedy"], {}, "name the bot's class"),
        (["greedy"] * 5, {}, "2 to 4 agents"),
        ("greedy", {}, "a list of agents"),
        (["greedy", 7], {}, "no method act"),
        (["greedy"] * 2, {"games": 0}, "games must be"),
        (["greedy"] * 2, {"games": 10**12}, "games must be"),
        (["greedy"] * 2, {"seed": -1}, "seed must be"),
        (["greedy"] * 2, {"move_time": float("nan")}, "move_time must be"),
        (["greedy"] * 2, {"neighbours": "any"}, "no option 'neighbours'"),
    ],
)
def test_bad_input_is_refused(agents, options, message):
    with pytest.raises(CubistError, match=message):
        evaluate(agents, **options)


def test_the_command_prints_a_table_and_replaces_its_json(cubist, tmp_path):
    out = tmp_path / "result.json"
    out.write_bytes((SAMPLES / "evaluation-1.json").read_bytes())
    status, text = cubist("evaluate random planner --games 10 --json", out)
    saved = json.loads(out.read_text())
    assert status == 0
    assert [(a["name"], a["win_rate"]) for a in saved["agents"]] == [("random", 0), ("planner", 1)]
    assert saved["agents"][1]["interval"][0] < 0.7
    assert "100.0% (46.2% to 100.0%)" in text
    assert shape(saved) == shape(json.loads((SAMPLES / "evaluation-1.json").read_text()))


def test_with_no_agents_the_built_in_ones_meet_planner(cubist, tmp_path):
    status, text = cubist("evaluate --games 2 --json", tmp_path / "result.json")
    saved = json.loads((tmp_path / "result.json").read_text())
    assert [agent["name"] for agent in saved["agents"]] == [
        "random",
        "greedy",
        "ppo",
        "grandmaster",
    ]
    assert (status, saved["opponent"]) == (0, "planner")
    assert "Each against planner: 2 games" in text


def test_a_json_path_that_cannot_be_written_is_refused_before_any_game(cubist, tmp_path):
    (tmp_path / "file").touch()
    status, text = cubist("evaluate greedy planner --json", tmp_path / "file" / "out.json")
    assert status == 2
    assert "is not a folder" in text
    assert "share of wins" not in text


@pytest.mark.parametrize(
    ("arguments", "status", "verdict"),
    [
        ("planner random", 0, "better"),
        ("planner random --players 4", 0, "better"),
        ("random planner", 1, "not better"),
        ("planner planner", 1, "not better"),
        ("planner planner --max-games 10", 3, "undecided"),
    ],
)
def test_the_exit_status_of_compare_is_its_verdict(cubist, tmp_path, arguments, status, verdict):
    out = tmp_path / "result.json"
    found, text = cubist(f"compare {arguments} --workers 1 --json", out)
    saved = json.loads(out.read_text())
    assert (found, saved["verdict"]) == (status, verdict)
    assert f"\n{verdict.upper()}:" in text
    assert saved["games"] < 200
    assert shape(saved) == shape(json.loads((SAMPLES / "comparison-1.json").read_text()))


def test_compare_stops_at_the_same_game_on_any_executor():
    agents = make("planner"), make("random")
    assert compare(*agents, margin=0.1, max_games=200, seed=0) == compare(
        *agents, margin=0.1, max_games=200, seed=0, executor=Elsewhere([])
    )


def test_compare_keeps_the_records_of_the_games_that_it_counted(tmp_path):
    result = compare("planner", "random", margin=0.2, max_rounds=8, records=tmp_path)
    assert len(list(tmp_path.iterdir())) == result.games < 64
