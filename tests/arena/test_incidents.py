"""Whatever shapes a result, other than play, is told; and who never played is not judged."""

import csv
import json
import sys

import numpy as np
import pytest

from cubist_agents.arena import NeverPlayed, compare, evaluate, tournament
from cubist_agents.stats import EMPTY, fit
from cubist_env import CubistError

DEAD = f"cmd:{sys.executable} -S -c pass"
PROGRAM = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        seat = message["seat"]
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        move = "nonsense" if str(seat) in sys.argv[1] else message["sensible"][0]
        print(json.dumps({"move": move}), flush=True)
"""


@pytest.fixture
def failing_in(tmp_path):
    """A bot that starts, and in these seats forfeits at its first move."""
    (path := tmp_path / "bot.py").write_text(PROGRAM)
    return lambda seats: f'cmd:{sys.executable} -S "{path}" {seats}'


@pytest.mark.parametrize(
    ("new", "old", "players"), [("greedy", DEAD, 2), (DEAD, "greedy", 2), ("greedy", DEAD, 3)]
)
def test_there_is_no_verdict_on_or_against_a_bot_that_never_played(
    cubist, tmp_path, new, old, players
):
    words = f"compare --margin 0.3 --workers 1 --players {players} --json"
    status, text = cubist(words, out := tmp_path / "out.json", new, old)
    saved = json.loads(out.read_text())
    assert (status, saved["verdict"], saved["never_played"]) == (3, "undecided", [DEAD])
    assert text.endswith(f"UNDECIDED: {DEAD} never played.\n")


def test_to_win_because_the_rival_failed_first_is_not_to_have_played(failing_in):
    result = compare(failing_in("01"), failing_in("10"), max_games=4)
    assert (result.win_rate.value, len(result.never_played)) == (0.5, 2)


def test_a_verdict_that_forfeits_shaped_says_so(cubist, failing_in):
    status, text = cubist(
        "compare --margin 0.3 --max-rounds 6 --workers 1 planner", failing_in("0")
    )
    *_, forfeited, _, _, games, _ = text.splitlines()[-1].split()
    assert (status, 2 * int(forfeited)) == (0, int(games))


def test_a_match_counts_the_forfeits_of_each_agent_even_if_two_share_a_name(failing_in):
    bot = failing_in("0")
    with pytest.raises(NeverPlayed) as failure:
        evaluate([bot, "greedy", bot, DEAD], games=8, max_rounds=1)
    saved = failure.value.result.to_dict()
    assert [agent["forfeits"] for agent in saved["agents"]] == [2, 0, 2, 8]
    assert (saved["never_played"], saved["cut_off"]) == ([DEAD], 8)


@pytest.mark.parametrize("players", [2, 3])
def test_a_bot_that_never_played_has_no_rating_and_changes_no_other(tmp_path, failing_in, players):
    failing = failing_in("012")
    options = {"players": players, "games": 6, "max_rounds": 8, "seed": 0}
    ladder = tournament(["random", failing, "greedy"], out=tmp_path, **options)
    assert ladder.agents == tournament(["random", "greedy"], **options).agents
    saved = json.loads((tmp_path / "results.json").read_text())
    assert (saved["never_played"], saved["left_out"]) == ([failing], 18)
    *_, last = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (last["rating"], last["forfeits"], last["note"]) == ("", "18", "never played")
    assert "so it has no rating" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_with_too_few_left_to_fill_a_table_the_others_are_rated_where_they_met(failing_in):
    ladder = tournament([failing_in("012"), "random"], players=3, games=6)
    assert [(a.name, a.win_rate.value, a.rival_forfeits) for a in ladder.agents] == [
        ("planner", 1, 6),
        ("random", 0, 6),
    ]


def test_an_empty_seat_takes_no_share_of_the_strength():
    wins = np.array([[1, 0, 0]] * 30 + [[0, 0, 1]] * 10, float)
    two, three = (
        fit([(0, 1)], [wins[:, ::2]], 0).estimates(),
        fit([(0, EMPTY, 1)], [wins], 0).estimates(),
    )
    assert three[1].value == pytest.approx(two[1].value)


def test_there_are_no_ratings_if_their_anchor_never_played(failing_in):
    for anchor in (DEAD, failing_in("01")):
        with pytest.raises(CubistError, match="measured from planner"):
            tournament({"planner": anchor, "a": "greedy", "b": "random"}, games=2, max_rounds=1)


def test_the_csv_counts_each_agents_forfeits_and_cut_off_games(failing_in):
    ladder = tournament({"bot": failing_in("0")}, games=4, max_rounds=2)
    found = {
        row["name"]: (row["forfeits"], row["rival_forfeits"], row["cut_off"])
        for row in csv.DictReader(ladder.to_csv().splitlines())
    }
    assert found == {"bot": ("2", "0", "2"), "planner": ("0", "2", "2")}
