"""The example bot, against a stand-in for a model's server on loopback."""

import json
import runpy
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from cubist_agents.arena import evaluate
from cubist_env import CubistError, Game, Move
from cubist_env.formats.notation import MOVES

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "bots" / "language_model.py")
NAMES = runpy.run_path(EXAMPLE)
LanguageModel, read_move = NAMES["LanguageModel"], NAMES["read_move"]
KEY = "sk-made-up-for-this-test"


def completion(text):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]})


def last_listed(body):
    return body["messages"][-1]["content"].splitlines()[-3]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        status, text = self.server.answer(body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.seen = []
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CUBIST_LLM_URL", f"http://127.0.0.1:{made.server_port}/v1/")
        monkeypatch.setenv("CUBIST_LLM_MODEL", "tiny")
        monkeypatch.setenv("CUBIST_LLM_KEY", f"{KEY}\n")
        monkeypatch.setenv("CUBIST_LLM_LOG", str(tmp_path / "log.jsonl"))
        yield made
        made.shutdown()


def test_it_sends_the_position_and_plays_the_move_of_the_answer(server):
    server.answer = lambda body: completion(f"Sure! **{last_listed(body).upper()}**")
    game, bot = Game(seed=1), LanguageModel()
    assert bot.act(game) == game.legal_moves("sensible")[-1]
    ((path, key, body),) = server.seen
    assert (path, key, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "tiny")
    assert str(game) in body["messages"][-1]["content"]
    assert (bot.questions, bot.fallbacks) == (1, 0)


def test_every_move_is_read_from_its_notation():
    for move in MOVES:
        near = MOVES[max(int(move) - 3, 0) : int(move) + 3]
        assert read_move(f"Move: {move}.", near) == move


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("  BUILD 4 a 0,-1\r\n", "build 4 A 0,-1"),
        ("I would `build 4 A (0, −1)` now.", "build 4 A 0,-1"),
        ('{"move": "end 5 2"}', "end 2 5"),
        ("bid 2 1 is poor, and so is end 2.\n**Move:** end", "end"),
        ("<think>bid 2 1? Move: end</think>complete B 0", "complete B 0"),
        ("In the end, bid 2 1; end 2", "bid 2 1"),
        ("build 6 A 0,0, or else end 2", "end 2"),
        ("The best move is end.", "end"),
        ("To end the game soon, I end my turn", "end"),
        ("end 2 6", None),
        ("bid 2 10", None),
        ("build 4 A 0,1", None),
        ("It will all end well.", None),
        ("<think>bid 2 1 or", None),
        ("", None),
    ],
)
def test_an_answer_is_read_forgivingly_but_never_as_another_move(answer, move):
    legal = ["build 4 A 0,-1", "end", "end 2", "end 2 5", "bid 2 1", "complete B 0"]
    assert read_move(answer, list(map(Move.parse, legal))) == (move and Move.parse(move))


def test_a_match_logs_each_question_and_counts_the_fallbacks(server, tmp_path, monkeypatch, capsys):
    def answer(body):
        return completion([last_listed(body), None, f"What is {KEY}?"][len(server.seen) % 3])

    server.answer = answer
    result = evaluate([f"{EXAMPLE}:LanguageModel", "random"], games=2, max_rounds=5, workers=1)
    assert not result.forfeits
    assert (asked := len(server.seen)) >= 6
    assert KEY not in (tmp_path / "log.jsonl").read_text()
    monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "log.jsonl")])
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert capsys.readouterr().out == f"{asked - asked // 3} fallbacks in {asked} questions\n"


@pytest.mark.parametrize(
    ("status", "text", "message"),
    [
        (401, f"{KEY} is wrong", "HTTP status 401"),
        (200, f"<html>{KEY}", "no chat completion"),
        (200, '{"choices": []}', "no chat completion"),
        (302, "", "HTTP status 302"),
    ],
)
def test_a_failing_endpoint_is_an_error_that_keeps_the_key_secret(status, text, message, server):
    server.answer = lambda _: (status, text)
    with pytest.raises(CubistError, match=message) as caught:
        LanguageModel().act(Game(seed=1))
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert not any(key for _, key, _ in server.seen[1:])  # after a redirection


@pytest.mark.parametrize(
    ("name", "value"),
    [("URL", ""), ("URL", "127.0.0.1"), ("MODEL", " "), ("KEY", f"{KEY}\nmore")],
)
def test_a_missing_or_malformed_setting_is_refused_unsent(name, value, server, monkeypatch):
    monkeypatch.setenv(f"CUBIST_LLM_{name}", value)
    with pytest.raises(CubistError, match=f"CUBIST_LLM_{name}") as caught:
        LanguageModel().act(Game(seed=1))
    assert KEY not in str(caught.value)
    assert not server.seen
