"""`cubist bot`: any agent's moves, for a program in any language."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.bots.host import seed_libraries
from cubist_agents.bots.serving import MAX_LINE, Server, maker_of
from cubist_env import Deck, Game, Rules

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests" / "samples"
STARTER = f"{ROOT}/examples/bots/starter.py:Starter"
SCRIPTS = sysconfig.get_path("scripts")
COMMAND = [shutil.which("cubist", path=SCRIPTS), "bot"]
OPENING = Game(seed=0).to_dict()


def server(agent="planner", **options):
    return Server(maker_of(agent, make), **options)


def ask(bot, *messages):
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages]
    bot.serve(io.BytesIO(b"\n".join(lines)), replies := io.StringIO())
    return list(map(json.loads, replies.getvalue().splitlines()))


def moves_of(choose, moves=60, **options):
    game, played = Game(seed=3, **options), []
    while len(played) < moves and not game.is_over:
        played.append(str(choose(game)))
        game.play(played[-1])
    return played


def through(bot):
    return lambda game: ask(bot, game.to_dict())[0]["move"]


@pytest.mark.parametrize(
    "agent",
    [
        "random",  # a new plan would have a new seed, and so another move
        "easy",
        "planner,budget=20,deny=artists",
        "master,budget=4,temperature=1",
        str(SAMPLES / "weights-1-policy.safetensors"),
        str(ROOT / "tests/releases/0.1/run-ppo"),
        STARTER,
    ],
    ids=lambda agent: Path(agent).name,
)
def test_it_plays_as_the_agent_does_in_python_and_follows_its_lines(agent):
    assert moves_of(through(server(agent, seed=5))) == moves_of(make(agent, seed=5).act)


def test_a_batched_bot_and_a_program_play_too():
    program = 'import sys\nfor _ in sys.stdin: print(\'{"ready": true, "move": "end"}\')'
    words = shlex.join([sys.executable, "-S", "-u", "-c", program])
    assert ask(server(f"cmd:{words}"), OPENING) == [{"move": "end"}]
    assert len(moves_of(through(server(f"{ROOT}/examples/bots/batched.py:Batched")))) > 30


def test_each_start_seeds_the_agent_anew_from_the_seed_and_the_salt():
    def play(bot, salt):
        assert ask(bot, {"type": "start", "salt": salt}) == [{"ready": True}]
        return moves_of(through(bot), 20)

    bot = server("random")
    assert play(bot, 1) != play(bot, 2) != play(server("random", seed=1), 2)
    assert play(bot, 1) == play(bot, 1)


def test_every_way_to_ask_gives_the_same_move():
    unlabelled = {key: part for key, part in OPENING.items() if key != "deck"}
    ways = [
        OPENING,
        unlabelled,
        {"position": OPENING},
        {"type": "move", "position": OPENING, "new field": 1},
        {"Type": " Move", "POSITION": OPENING},
        b"\xef\xbb\xbf " + json.dumps(OPENING).encode() + b"\r\n\r\n",
    ]
    move = {"move": str(make("planner").act(Game(seed=0)))}
    assert ask(server(), *ways, {"type": "end"}) == [move] * len(ways)


def test_the_stored_exchange_is_answered_message_for_message():
    lines = list(map(json.loads, (SAMPLES / "bot-1.jsonl").read_text().splitlines()))
    replies = ask(server(), *(line for line in lines if "type" in line))
    assert [reply.keys() for reply in replies] == [ln.keys() for ln in lines if "type" not in ln]


def test_a_deck_comes_from_the_option_or_from_start_and_the_rules_from_the_position():
    table = {"deck": Deck.generate(4), "rules": Rules(neighbours="any", mirrors=True), "players": 3}
    expected = moves_of(make("planner").act, **table)
    assert moves_of(through(server(deck=table["deck"])), **table) == expected
    ask(bot := server(), {"type": "start", "deck": table["deck"].to_dict()})
    assert moves_of(through(bot), **table) == expected
    assert "not 'training-4@" in ask(bot, OPENING)[0]["error"]

    position = Game(seed=3, **table).to_dict()
    assert "must be given too" in ask(bot, {"type": "start"}, position)[1]["error"]
    assert "move" in ask(bot, Game(seed=0, deck="balanced").to_dict())[0]
    del position["deck"]
    assert ask(server(deck=table["deck"]), position) == [{"move": expected[0]}]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"hello", "not valid JSON"),
        (b"{", "one JSON object on one line"),
        (b"\xff\xfe\x00", "not valid JSON"),
        (b"[" * 5000, "nested"),
        (b" " * (3 * MAX_LINE), "over the limit"),
        ([], "expected an object"),
        ({}, "expected a position"),
        ({"type": "mvoe"}, "type: 'mvoe' is not start, move or end"),
        ({"type": ["move"]}, "type: expected text"),
        ({"type": "move"}, "'position' is missing"),
        ({"position": None}, "position: expected an object"),
        ({"type": "start", "format": "cubist-bot/2"}, "a newer release"),
        ({"type": "start", "salt": -1}, "salt: "),
        ({"type": "start", "deck": {"name": "mine"}}, "deck"),
        (OPENING | {"tray": [7]}, "tray[0]: "),
        ({"position": OPENING | {"current": 2}}, "position.current: "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_answered_with_its_place_and_cause_and_the_next_is_served(line, words):
    _, refusal, after = ask(server(), OPENING, line, OPENING)
    assert refusal["error"].startswith("line 2: ")
    assert words in refusal["error"]
    assert "move" in after


def test_a_finished_game_has_no_move():
    game, agent = Game(seed=0), make("planner")
    while not game.is_over:
        game.play(agent.act(game))
    assert "the game is over" in ask(server(STARTER), game.to_dict())[0]["error"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (bot.py, line 2)"),
        ("return 'use 0'", "the agent played use 0: "),
        ("return None", "the agent played "),
    ],
)
def test_a_fault_of_the_agent_is_an_error(body, words, tmp_path):
    (tmp_path / "bot.py").write_text(f"class Bot:\n    def act(self, game): {body}")
    assert words in ask(server(f"{tmp_path / 'bot.py'}:Bot"), OPENING)[0]["error"]


def test_nothing_but_answers_goes_to_stdout(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os\nprint('loading')\n"
        "class Bot:\n"
        "    def act(self, game):\n"
        "        print('thinking'), os.write(1, b'natively'), game.play('end')\n"
        f"        return 'end {OPENING['tray'][0]}'\n"
    )
    words, lines = [*COMMAND, "bot.py:Bot"], f"{json.dumps(OPENING)}\n7\n"
    run = subprocess.run(words, input=lines, cwd=tmp_path, capture_output=True, text=True)
    move, refusal = map(json.loads, run.stdout.splitlines())
    assert (run.returncode, move) == (0, {"move": f"end {OPENING['tray'][0]}"})
    assert "line 2" in refusal["error"]
    assert all(word in run.stderr for word in ("loading", "thinking", "natively"))


def test_an_unknown_agent_stops_the_command():
    run = subprocess.run([*COMMAND, "plannr"], input="", capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.startswith("error: there is no agent or file 'plannr'")


def test_it_passes_every_check_and_plays_a_match_as_the_agent_itself(cubist):
    bot = "cmd:" + shlex.join([*COMMAND, "planner"])
    maker_of("planner", make)  # compiled here, and not on the bot's clock
    status, text = cubist("check-bot", bot)
    assert (status, "warn  plays" in text) == (0, False)
    options = {"games": 4, "workers": 1, "deck": Deck.generate(1), "rules": Rules(mirrors=True)}
    options |= {"seed": 0, "shared_deals": True}
    served, own = (evaluate([agent, "greedy"], **options) for agent in (bot, "planner"))
    assert not served.forfeits
    assert served.agents[0].score == own.agents[0].score


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_the_node_example_gets_masters_move_in_ten_lines(monkeypatch):
    example, position = (ROOT / "examples/bots" / name for name in ("opponent.js", "position.json"))
    move = make("master").act(Game.load(position))
    monkeypatch.setenv("PATH", SCRIPTS, prepend=os.pathsep)
    run = subprocess.run(["node", example, position], capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stdout) == (0, f"{move}\n")
    code = example.read_text().splitlines()
    assert len(code) <= 10
    assert "\n".join(code[1:]) in (ROOT / "docs/guides/export.md").read_text(encoding="utf-8")


def test_an_agent_that_calls_exit_is_answered_for_and_the_next_line_is_served():
    class Quitter:
        def act(self, game):
            sys.exit("no idea")

    replies = ask(Server(Quitter), OPENING, OPENING)
    assert ["SystemExit: no idea" in reply["error"] for reply in replies] == [True, True]


def test_a_python_bot_is_told_its_time_left():
    class Timed:
        time_left = None

        def act_batch(self, states):
            return ["end"]

    bot, move = Timed(), {"type": "move", "position": OPENING}
    replies = ask(Server(bot), move | {"time_left": 2.5}, move | {"time_left": "soon"})
    assert bot.time_left == 2.5 and replies[0] == {"move": "end"}
    assert "time_left: expected a number" in replies[1]["error"]


@pytest.mark.parametrize("when", ["before", "after"])
def test_torch_is_seeded_whenever_the_bot_imports_it(when, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("seeds = []\nmanual_seed = seeds.append\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [f for f in sys.meta_path if not hasattr(f, "seed")])
    monkeypatch.setitem(sys.modules, "torch", None)
    del sys.modules["torch"]
    if when == "before":
        import_module("torch")
    else:
        seed_libraries(3)
    seed_libraries(7)
    assert import_module("torch").seeds == [7]
