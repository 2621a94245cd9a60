import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cubist_agents import make
from cubist_agents.arena import NeverPlayed, evaluate
from cubist_agents.bots.process import Child, Fault
from cubist_agents.bots.protocol import read_reply
from cubist_agents.play.runner import game_seeds
from cubist_env import CubistError, Game, Record, Rules

ROOT = Path(__file__).parents[2]
PYTHON_STARTER = f"{ROOT}/examples/bots/starter.py:Starter"
JS_STARTER = "cmd:" + shlex.join(["node", f"{ROOT}/examples/bots/starter.js"])
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

PROGRAM = """
import json, os, sys, time
def say(**reply): print(json.dumps(reply), flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        {start}
        say(ready=True)
    elif message["type"] == "move":
        {move}
        say(move=message["sensible"][0])
    else:
        {end}
"""


@pytest.fixture
def program(tmp_path):
    """Write a bot that does something more at one of the three messages."""

    def write(start="pass", move="pass", end="pass"):
        path = tmp_path / "my bot.py"
        path.write_text(PROGRAM.format(start=start, move=move, end=end))
        return "cmd:" + shlex.join([sys.executable, "-S", str(path)])

    return write


def all_forfeited(agents, **options):
    with pytest.raises(NeverPlayed) as error:
        evaluate(agents, **options)
    return error.value.result


@pytest.mark.parametrize("starter", [PYTHON_STARTER, pytest.param(JS_STARTER, marks=needs_node)])
def test_a_starter_bot_passes_every_check(cubist, starter):
    status, text = cubist("check-bot", starter)
    assert (status, "warn" in text) == (0, False)
    assert "ok    moves before a delayed roll" in text
    assert "ok    moves when it must" in text


@needs_node
def test_a_starter_bot_beats_random():
    result = evaluate([JS_STARTER, "random"], games=16, max_rounds=15)
    assert result.agents[0].win_rate.low > 0.5
    assert not result.forfeits


@pytest.mark.parametrize(
    ("move", "cause", "detail"),
    [
        ("time.sleep(600)", "timeout", "no answer within 0.3 s"),
        ("print('{}', end='', flush=True); continue", "timeout", "has no newline"),
        ("1 / 0", "crash", "status 1"),
        ("os.kill(os.getpid(), 9)", "crash", "status 9" if os.name == "nt" else "signal 9"),
        ("sys.exit()", "exit", "status 0"),
        ("while True: sys.stdout.write('x' * 9999)", "flood", "more than"),
        ("while True: sys.stderr.write('last words' * 999)", "flood", "more than"),
        ("print('thinking')", "bad reply", "'thinking' is not a JSON object"),
        ("say(move=3)", "bad reply", "not a string"),
        ("say(move='bild 4 A 0,0')", "illegal move", "bild"),
        ("say(move='complete A 0')", "illegal move", "complete A 0: "),
    ],
)
def test_a_program_that_misbehaves_forfeits_and_the_run_goes_on(program, move, cause, detail):
    bot = program(start="print('last words', file=sys.stderr)", move=move)
    before = psutil.Process().children()
    result = all_forfeited([bot, "random"], games=2, move_time=0.3 if cause == "timeout" else 30)
    assert [agent.win_rate.value for agent in result.agents] == [0, 1]
    assert [(lost.game, lost.seat) for lost in result.forfeits] == [(0, 0), (1, 1)]
    for lost in result.forfeits:
        assert (lost.agent, lost.cause, lost.position["current"]) == (bot, cause, lost.seat)
        assert detail in lost.detail
        assert "last words" in lost.stderr
    assert psutil.Process().children() == before


def test_start_up_has_an_allowance_of_its_own(program):
    slow = [program(start="time.sleep(0.6)"), "random"]
    assert not evaluate(slow, games=2, move_time=0.5, max_rounds=1).forfeits
    late = all_forfeited(slow, games=2, start_time=0.1)
    assert [lost.cause for lost in late.forfeits] == ["timeout"] * 2


class Unruly:
    """Fails at its second move, in another way in each game, which only its process can count."""

    def __init__(self, counter):
        self.counter, self.moves = counter, 0

    def act(self, game):
        assert self.moves < 2, "it was not made anew"
        self.moves += 1
        if self.moves == 1:
            return next(move for move in game.legal_moves() if move.kind == "build")
        with open(self.counter, "a+") as file:
            file.write("x")
            failure = file.tell()
        print("chatter is harmless")
        if failure == 1:
            raise RuntimeError("oops")
        if failure == 2:
            return None
        while failure == 3:
            pass
        sys.exit(0)


def test_an_object_in_this_process_forfeits_like_any_program(tmp_path):
    bot = Unruly(tmp_path / "count")
    result = all_forfeited([bot, "random"], games=4, move_time=1, records=tmp_path / "games")
    assert [lost.cause for lost in result.forfeits] == ["crash", "illegal move", "timeout", "exit"]
    assert "RuntimeError: oops (test_outside_bots.py, line" in result.forfeits[0].detail
    assert "chatter is harmless" in result.forfeits[0].stderr
    assert result.agents[0].name == "Unruly"
    for lost in result.forfeits:
        record = Record.load(tmp_path / "games" / f"game-{lost.game:06}.jsonl")
        assert record.replay().to_dict() == lost.position
        assert sum(map(len, lost.position["players"][lost.seat]["workrooms"].values())) == 1


class Checker:
    """Plays at random, and notes each position that it is shown. Then it spoils its copy."""

    def __init__(self, log):
        self.log = log

    def act(self, game):
        with open(self.log, "a") as file:
            print(game.key().hex(), file=file)
        game.play(move := random.choice(game.legal_moves(mask="sensible")))
        return move


def test_a_python_bot_is_asked_once_in_each_of_its_positions_and_is_sent_no_luck(
    tmp_path, monkeypatch
):
    sent, send = [], Child.send
    monkeypatch.setattr(Child, "send", lambda *a, **k: (sent.append(a[1]), send(*a, **k)))
    setting = {"deck": "balanced", "rules": Rules(mirrors=True), "max_rounds": 15, "seed": 0}
    agents = [Checker(log := tmp_path / "log"), "random"]
    evaluate(agents, games=2, records=tmp_path / "games", shared_deals=True, **setting)
    own = [
        game.key().hex()
        for seat, path in enumerate(sorted(tmp_path.glob("games/*.jsonl")))
        for game in list(Record.load(path).games())[:-1]
        if game.current_player == seat
    ]
    assert log.read_text().split() == own and len(sent) < len(own)
    assert game_seeds(0, [0])[0].to_bytes(8, sys.byteorder) not in b"".join(sent)


def test_greedy_plays_out_a_forfeited_seat_which_cannot_win(program, tmp_path):
    bot = program(move="sys.exit()")
    result = all_forfeited([bot, "random", "random"], games=3, records=tmp_path / "games")
    assert result.agents[0].win_rate.value == 0
    assert sum(agent.win_rate.value for agent in result.agents) == pytest.approx(1)
    record = Record.load(tmp_path / "games" / "game-000000.jsonl")
    assert record.replay().winners == [0]
    (lost,) = record.notes["forfeits"]
    assert (lost["seat"], lost["turn"], lost["cause"]) == (0, 0, "exit")


def test_nobody_wins_when_all_forfeit(program):
    result = all_forfeited([program(start="sys.exit()")] * 2, games=2)
    assert [agent.win_rate.value for agent in result.agents] == [0, 0]


def test_a_bot_that_exits_after_each_game_is_restarted_and_warned(cubist, program):
    bot = program(end="sys.exit()")
    assert not evaluate([bot, "random"], games=4, max_rounds=1).forfeits
    status, text = cubist("check-bot", bot)
    assert (status, "warn  plays game after game" in text) == (0, True)


def test_check_bot_finds_a_fault_in_a_rare_position(cubist, program):
    status, text = cubist(
        "check-bot", program(move="print('\\x1b[2J', file=sys.stderr); say(move='end'); continue")
    )
    assert status == 1
    assert "ok    plays a game of 4" in text
    assert "FAIL  moves before a delayed roll: illegal move: end: " in text
    assert "  | \\x1b[2J" in text


def test_no_message_depends_on_the_seed_except_through_the_position(program, tmp_path):
    log = tmp_path / "log"
    note = f"open({str(log)!r}, 'a').write(line)"
    starts = []
    for seed in (0, 1):
        evaluate([program(note, note, note), "greedy"], games=2, max_rounds=1, seed=seed)
        assert str(game_seeds(seed, [0])[0]) not in log.read_text()
        messages = [json.loads(line) for line in log.read_text().splitlines()]
        starts.append([message for message in messages if message["type"] == "start"])
        log.unlink()
    assert starts[0] == starts[1]
    sample = (ROOT / "tests" / "samples" / "bot-1.jsonl").read_text().splitlines()
    fields = {message["type"]: set(message) for message in map(json.loads, sample[::2])}
    assert {message["type"]: set(message) for message in messages} == fields


class Peeker:
    def __init__(self, log):
        self.log = log

    def act(self, game):
        with open(self.log, "a") as file:
            print(game.play("end")[0], file=file)
        return "end"


def test_refereed_games_are_the_games_that_compiled_play_gives():
    class Wrapped:
        agent = make("greedy")

        def act(self, game):
            return int(self.agent.act(game))

    refereed, compiled = (
        evaluate([bot, "random", "planner"], games=3, seed=0, shared_deals=True)
        for bot in (Wrapped, "greedy")
    )
    for ours, theirs in zip(refereed.agents, compiled.agents, strict=True):
        assert (ours.by_seat, ours.score) == (theirs.by_seat, theirs.score)


def test_a_python_bot_cannot_see_the_roll_to_come(tmp_path):
    bot = Peeker(tmp_path / "log")
    evaluate([bot, make("greedy")], games=2, max_rounds=20, records=tmp_path / "games")
    record = Record.load(tmp_path / "games" / "game-000000.jsonl")
    turns = zip(record.games(), record.moves, strict=False)
    came = [str(luck) for game, (_, lucks) in turns if game.current_player == 0 for luck in lucks]
    seen = bot.log.read_text().splitlines()
    assert len(came) > 5
    assert sum(map(str.__eq__, seen, came)) < len(came) / 2


@pytest.mark.skipif(os.name != "posix", reason="uses process groups")
def test_a_bot_and_its_children_die_with_an_arena_that_is_killed(program, wait_for_exit, tmp_path):
    pids = tmp_path / "pids"
    hang = f"os.fork(); print(os.getpid(), file=open({str(pids)!r}, 'a')); time.sleep(600)"
    script = f"from cubist_agents.arena import evaluate; evaluate([{program(hang)!r}, 'random'])"
    arena = subprocess.Popen([sys.executable, "-c", script])
    while not pids.exists() or len(pids.read_text().split()) < 2:
        assert arena.poll() is None
        time.sleep(0.01)
    arena.kill()
    arena.wait()
    wait_for_exit(map(int, pids.read_text().split()))


def test_make_gives_an_ordinary_agent_for_each_kind_of_bot(program, tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "bots" / "starter.py", tmp_path / "bot_here.py")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    game = Game(seed=0)
    for spec in ("bot_here:Starter", "bot_here.py:Starter", program(), program() + " a,b.py"):
        assert make(spec, seed=None).act(game) in game.legal_moves()
    with pytest.raises(CubistError, match="(?s)crash: it exited with status 1.*ZeroDivisionError"):
        make(program(move="1 / 0")).act(game)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (PYTHON_STARTER.replace(":Starter", ":Startr"), "did you mean 'Starter'"),
        (PYTHON_STARTER.replace("starter.py", "startr.py"), "there is no file .* did you mean"),
        ("no_such_bot:Bot", "No module named 'no_such_bot'"),
        ("json:JSONDecoder", "has no method act"),
        ("cmd:", "give a program"),
        ("cmd:no-such-program-here", "there is no such program"),
        ("cmd:node 'bot.js", "no closing quotation"),
    ],
)
def test_a_bot_that_cannot_be_found_is_an_error(spec, message, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with pytest.raises(CubistError, match=message):
        make(spec)


def test_a_mistyped_class_stops_the_run_instead_of_forfeiting(cubist):
    status, text = cubist("evaluate", PYTHON_STARTER + "r", "random")
    assert (status, "did you mean 'Starter'" in text) == (2, True)


def test_a_command_is_not_given_to_a_shell(program, tmp_path):
    evaluate([f"{program()} ; touch {tmp_path}/ran", "random"], games=2, max_rounds=1)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("own", [None, "ACTIVE"])
def test_a_bots_threads_sleep_as_they_wait_unless_the_user_says_otherwise(own, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", own or "")
    if not own:
        monkeypatch.delenv("OMP_WAIT_POLICY")
    child = Child([sys.executable, "-c", "import os; print(os.environ['OMP_WAIT_POLICY'])"])
    assert child.receive(30).decode().strip() == (own or "PASSIVE")
    child.stop()


def test_a_reply_may_have_a_byte_order_mark_and_windows_line_ends():
    assert read_reply(b'\xef\xbb\xbf {"move": "end", "note": 1} \r', "move") == "end"


@pytest.mark.parametrize(
    "line", [b"\xff\xfe", b"[" * 100_000, b'"end"', b"{}", b'{"move": "end", "format": "x/2"}']
)
def test_any_other_reply_is_a_fault(line):
    with pytest.raises(Fault, match="bad reply"):
        read_reply(line, "move")
