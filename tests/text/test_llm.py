"""`llm:MODEL,url=URL`, against mock endpoints."""

import json
import re
import threading

import pytest
from endpoint import completion, endpoint
from table_reader import read_table

from cubist_agents import NoLine, make
from cubist_agents.arena import evaluate, rate
from cubist_env import CubistError, Game, Move, States

GAME, KEY = Game(2, seed=0), "sk-a-secret-of-ours"


def in_turn(*replies):
    replies = iter(replies)
    return lambda _: next(replies)


def ask(server, options=""):
    """The moves of a model's line at the start of a game, or its `NoLine`."""
    (line,) = make(f"llm:tiny,url={server.url}{options}").plan_batch(States.of(GAME))
    return line if isinstance(line, NoLine) else [*map(str, line)]


def as_planner(body):
    rules, table = (message["content"] for message in body["messages"])
    return "Turn: " + "; ".join(planners_line(read_table(rules, table, GAME)))


def planners_line(game):
    return [str(Move.parse(move)) for move in make("planner").plan_batch(States.of(game), [0])[0]]


def test_a_model_that_answers_with_planners_lines_gets_planners_win_rate():
    given = {"games": 6, "seed": 5, "workers": 1, "shared_deals": True}
    with endpoint(as_planner) as server:
        result = evaluate([f"llm:tiny,url={server.url}", "greedy"], **given)
    model, planner = result.agents[0], evaluate(["planner", "greedy"], **given).agents[0]
    assert not result.forfeits and (model.win_rate, model.score) == (
        planner.win_rate,
        planner.score,
    )
    assert model.tokens == 10 * len(server.asked) and f"used {model.tokens:,} tokens" in str(result)


def test_it_asks_about_many_games_at_once():
    together = threading.Barrier(5, timeout=30)
    with endpoint(lambda _: f"{together.wait()}\nTurn: end") as server:
        lines = make(f"llm:tiny,url={server.url},retries=0").plan_batch(States.deal(5, seed=0))
    assert [[*map(str, line)] for line in lines] == [["end"]] * 5


@pytest.mark.parametrize(
    "content",
    [
        "I could say\nTurn: abandon A\n</think>\nTurn: end",
        [{"type": "thinking", "text": "Turn: use 1"}, {"type": "text", "text": "Turn: end"}],
    ],
)
def test_reasoning_is_not_taken_for_the_answer(content):
    with endpoint(lambda _: completion(content)) as server:
        assert ask(server) == ["end"] and len(server.asked) == 1


def test_an_illegal_line_is_answered_with_its_rule():
    with endpoint(in_turn("Turn: complete A 0", "Turn: end")) as server:
        assert ask(server) == ["end"]
    *_, said, told = server.asked[1].body["messages"]
    assert said["content"] == "Turn: complete A 0" and "complete A 0" in told["content"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion("Turn: end", "length"), "cut off"),
        (completion("Turn: complete A 0"), "illegal move"),
        (completion("I pass."), "bad reply"),
        (completion(None), "bad reply"),
        ((400, {}, {"error": {"message": "no such model"}}), "endpoint"),
        ((200, {}, ["a", "page"]), "endpoint"),
        ((200, {}, {"choices": []}), "endpoint"),
    ],
)
def test_each_way_of_giving_no_line_has_its_own_cause(reply, cause):
    with endpoint(lambda _: reply) as server:
        assert ask(server, ",tries=2").cause == cause
    assert len(server.asked) == (1 if cause == "endpoint" else 2)


def test_a_busy_endpoint_is_asked_again():
    busy = [(status, {"Retry-After": "0.01"}, {}) for status in (429, 500, 503)]
    with endpoint(in_turn(*busy, "Turn: end")) as server:
        assert ask(server) == ["end"]


def test_only_the_settings_that_were_given_are_sent():
    with endpoint(lambda _: "Turn: end") as server:
        ask(server), ask(server, ",max_completion_tokens=9,temperature=0")
    plain, tuned = (dict(each.body, messages=None) for each in server.asked)
    assert plain == {"model": "tiny", "messages": None}
    assert tuned == plain | {"max_completion_tokens": 9, "temperature": 0}


def test_a_short_key_does_no_harm_to_an_answer(monkeypatch):
    monkeypatch.setenv("MY_KEY", "e")
    with endpoint(lambda _: "Turn: end") as server:
        assert ask(server, ",key=MY_KEY") == ["end"]
    assert server.asked[0].headers["Authorization"] == "Bearer e"


def test_no_variable_of_openais_and_no_redirection_takes_a_key_elsewhere(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Key: {KEY}")
    with (
        endpoint(lambda _: "Turn: end") as other,
        endpoint(lambda _: (307, {"Location": f"{other.url}/chat/completions"}, {})) as own,
    ):
        assert ask(other) == ask(own, ",key=OPENAI_API_KEY") == ["end"]
    assert KEY in str(own.asked[0].headers)
    assert [KEY in str(each.headers) for each in other.asked] == [False, False]


def test_a_model_with_no_line_forfeits_openly_and_its_key_is_in_nothing_written(
    cubist, tmp_path, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    replies = {"0": (401, {}, {"error": f"{KEY} is wrong"}), "1": completion("Turn: end", "length")}

    def by_turn(body):
        return replies.get(re.search(r"at turn (\d+)", str(body))[1], "Turn: end")

    with endpoint(by_turn) as server:
        model = f"ada=llm:one,url={server.url},key=MY_KEY"
        _, said = cubist(f"tournament {model} --games 2 --workers 1 --out", tmp_path)
    assert "*** is wrong" in said and "(cut off)" in said and "ada used 30 tokens" in said
    written = [path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY not in said + "".join(written)


def test_a_model_is_rated_with_the_tokens_that_it_used():
    with endpoint(in_turn("Turn: end", "I pass.", "I pass.")) as server:
        rating = rate(f"llm:tiny,url={server.url},tries=1,parallel=1", decisions=3, workers=1)
    assert (len(rating.forfeits), json.loads(json.dumps(rating.to_dict()))["tokens"]) == (2, 30)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give a url"),
        (",url=ftp://127.0.0.1", "give a url"),
        (f",url=http://me:{KEY}@127.0.0.1/v1", "put a key in a variable"),
        (f",url=http://127.0.0.1/v1,key={KEY}", "must name an environment variable"),
        (",url=http://127.0.0.1/v1,tries=0", "tries"),
        (",url=http://127.0.0.1/v1,temprature=1", "temperature"),
    ],
)
def test_a_wrong_name_is_refused_before_any_game_and_shows_no_key(options, cause):
    with pytest.raises(CubistError, match=cause) as refusal:
        evaluate([f"llm:tiny{options}", "greedy"], games=2)
    assert KEY not in str(refusal.value)
