"""The table's server, and the command that starts it."""

import gzip
import json
import re
import socket
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from positions import CHANGED
from puzzles import deck_with_markup, played, puzzle
from tables import ROW, Client, after

import cubist_agents
from cubist_agents import analyse
from cubist_agents import review as reviewed
from cubist_agents.cli.main import main
from cubist_agents.web import menu, server
from cubist_agents.web.choices import REWORDED, choices, reason, why_nothing
from cubist_agents.web.manager import MAX_UPLOAD, SessionManager
from cubist_agents.web.menu import Menu
from cubist_agents.words import line_in_words, table_of
from cubist_env import Deck, Game, Move, Record, Rules
from cubist_env.packed import packed
from cubist_env.rules.faults import REASONS, judge_move
from cubist_env.rules.options import OPTIONS
from cubist_env.seeds import hash_seed

with gzip.open(Path(__file__).parents[1] / "data" / "rule-cases.jsonl.gz") as file:
    CASES = [json.loads(line) for line in file]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Client(folder=tmp_path_factory.mktemp("games"))


@pytest.fixture
def client(shared):
    shared.act("deal", seats=["you", "planner"], deck="standard")
    return shared


def error(response, status=400):
    assert response.status_code == status
    return response.json()["error"]


def test_the_choices_are_exactly_the_legal_moves():
    kinds = set()
    for case in CASES:
        game = Game.from_dict(case["position"])
        offered = {choice.moves[-1] for choice in choices(game, table_of(game))}
        assert sorted(offered) == case["legal"]
        kinds |= {move.split()[0] for move in offered}
    assert len(kinds) == 13


def test_the_bonus_die_that_was_picked_is_the_one_spent():
    game = Game.from_dict(puzzle(bonus=[[3, 4], [3, 6]]))
    ways = {c.pick: c.moves for c in choices(game, table_of(game)) if c.target == "museum:0,0"}
    assert ways == {"bonus:0:3": ("museum 3 0,0",), "bonus:1:3": ("fix 1 3", "museum 3 0,0")}


def test_a_bonus_die_is_never_spent_or_changed_in_place_of_the_one_picked():
    checked = 0
    for case in CASES:
        game = Game.from_dict(case["position"])
        held = case["position"]["players"][game.current_player]["bonus"]
        for choice in choices(game, table_of(game)) if len(held) > 1 else ():
            if not (choice.pick or "").startswith("bonus") or choice.moves[-1].startswith("fix"):
                continue
            picked = held[int(choice.pick.split(":")[1])]
            left = after(case["position"], *choice.moves).to_dict()
            left = left["players"][game.current_player]["bonus"]
            gone = [die for die in held if left.count(die) < held.count(die)]
            assert picked in gone or (choice.note and all(len(die) == 1 for die in gone))
            checked += 1
    assert checked > 100


def test_a_die_that_it_is_too_late_to_fix_is_not_offered_to_popova():
    game = after(puzzle(bonus=[[3, 6], [1, 3, 5]], artist="popova-1"), "use 0")
    picks = {choice.pick for choice in choices(game, table_of(game))}
    assert "bonus:0:3" in picks and "bonus:1:3" not in picks
    assert "too late to fix" in why_nothing(game, None, "bonus:1:3")


def test_every_refusal_of_the_engine_has_a_sentence_without_notation():
    assert set(REWORDED) <= set(REASONS)
    tower = {f"{x},0": [x + 1] * 4 for x in range(4)}
    hemmed_in = puzzle(a={"0,0": [1]}, b={"0,0": [4], "1,0": [5]}, artist="pascin-1")
    ring = {"0,0": {"value": 1, "owners": [None]}}
    for value, cell in enumerate(["1,0", "2,0", "2,1", "2,2"], 2):
        ring[cell] = {"value": value, "owners": [1]}
    dead_end = puzzle(bonus=[[6]]) | {"museum": {"card": "cloister", "columns": ring}}
    matched = next(case["position"] for case in CASES if str(case["move"]).startswith("complete"))
    rare = [dead_end, after(hemmed_in, "use 0").to_dict(), puzzle(a=tower, tray=[1])]
    rare.append(matched | {"rules": matched["rules"] | {"complete": "at-once"}})
    said = {}
    for position in (*rare, *(case[key] for case in CASES[::4] for key in ("position", "after"))):
        game = Game.from_dict(position, 0)
        states, cards = packed(game).states, packed(game).variants.cards
        for action in range(672):
            if (number := judge_move(states, cards, action)[0]) and number not in said:
                said[number] = reason(game, str(Move.parse(action)))
    # Using an artist returns its bid to the supply, so no position can give this one.
    assert [REASONS[n] for n in range(1, len(REASONS)) if n not in said] == ["your supply is empty"]
    for sentence in said.values():
        assert not re.search(r"\d,\d|slot|number \d|'\w+'|[{}]|cannot go there", sentence)


@pytest.mark.parametrize(
    ("position", "moves", "click", "words"),
    [
        (puzzle(a=ROW | {"2,0": [5]}, artist="pascin-1"), ["use 0"], (None, "A:1,0"), "two pieces"),
        (puzzle(a=ROW, artist="pascin-1"), ["use 0", "lift A 1,0"], (4, "A:1,0"), "came from"),
        (
            puzzle(a=ROW, artist="pascin-1"),
            ["use 0", "lift A 1,0"],
            (4, "museum:0,0"),
            "down again",
        ),
        (puzzle(a=ROW, artist="popova-1"), ["use 0"], (None, "A:0,1"), "no die in that place"),
        (puzzle(stored=[2]), [], (None, "stored:1:2"), "only an artist"),
        (puzzle(tray=[2]), [], (None, "artist:1"), "pick a die first"),
        (puzzle(tray=[2]), [], (2, "artist:1"), "too few 2s"),
        (puzzle(tray=[2]), [], (2, "stored:x"), "no such place"),
        (
            puzzle(
                a={"0,0": [2], "1,0": [3], "2,0": [4, 4], "0,1": [1]},
                display=["swan", "gate", "wave"],
            ),
            [],
            (None, "sculpture:0"),
            "workroom A is this card's mirror image",
        ),
    ],
)
def test_a_click_is_judged_as_the_move_that_it_would_be(position, moves, click, words):
    assert words in why_nothing(after(position, *moves), *click)


def test_the_ending_names_the_museum_and_a_draw(client):
    position = puzzle(bonus=[[4]])
    built = {"0,0": (3, 0), "2,0": (3, 1), "0,1": (4, 1), "1,1": (3, 0), "2,1": (4, 1)}
    position["museum"]["columns"] |= {c: {"value": v, "owners": [o]} for c, (v, o) in built.items()}
    client.open(position)
    ending = client.act("play", moves=["museum 4 1,0"]).json()["ending"]
    assert ending["headline"] == "Blue and Red draw with 6 points"
    assert ending["causes"] == [
        "Blue finished the museum, which ends the game.",
        "A tie on points goes to the most museum dice: Blue has 3 and Red has 3, so it is a draw.",
    ]


def test_a_seat_that_forfeited_cannot_win_and_its_later_moves_are_the_stand_ins(client):
    record = played(3)
    (leader,) = record.replay().winners
    notes = {"forfeits": [{"seat": leader, "turn": 3, "cause": "crash"}]}
    first = client.open(replace(record, notes=notes).dumps()).json()
    last = client.act("seek", index=len(record.moves)).json()
    name = last["seats"][leader]["name"]
    assert name not in last["status"] and "points" in last["status"]
    assert last["ending"]["causes"][0].startswith(f"{name} forfeited in round 2 (crash) and cannot")
    labels = [table["seats"][leader]["label"] for table in (first, last)]
    assert labels == ["planner", "greedy, for planner"]


@pytest.mark.parametrize("key", ["forfeits", "played_by"])
@pytest.mark.parametrize(
    "note",
    [7, "x", [None], [{"seat": 9}, {"from": 0, "names": [1, 2]}], [{"from": -1, "names": []}]],
)
def test_notes_in_another_form_are_kept_and_passed_over(client, key, note):
    record = replace(played(moves=4), notes={key: note})
    table = client.open(record.dumps()).json()
    assert [seat["label"] for seat in table["seats"]] == ["planner"] * 2
    assert "forfeit" not in str(table["ending"])
    assert table["record"] == record.dumps()


def test_a_pause_stops_every_windows_timer_but_not_next_move(client):
    client.act("play", moves=["end"])
    client.act("pace", pace="paused")
    assert client.act("step", paced=True).json()["length"] == 1
    assert client.act("step").json()["length"] == 2


def test_a_line_that_cannot_be_played_is_refused_and_starts_no_game(client):
    games = len(client.manager.games)
    assert "before its roll" in error(client.get("/api/line?index=0&move=end&move=end"))
    assert "positions 0 to" in error(client.get("/api/line?index=5&move=end"))
    assert "empty" in error(client.act("play-on", seats=["you", "you"], moves=["abandon A"]))
    assert len(client.manager.games) == games


def test_moves_are_put_in_plain_words():
    game = Game.from_dict(puzzle(tray=[1, 1, 2, 3, 3, 6], a={"0,0": [3], "1,0": [2]}))
    moves = ["build 2 A 1,0", "build 3 A 2,0", "bid 1 0", "build 6 B 0,0", "complete A 1", "end 3"]
    assert line_in_words(game, map(Move.parse, moves)) == [
        "stack a 2 in A",
        "put a 3 right of the 2 in A",
        "bid 1-1 on Franz Marc",
        "start with a 6 in B",
        "claim Podium with A for 2 points",
        "end the turn, keeping 3",
    ]


def test_undo_goes_back_to_the_roll_and_no_further(client):
    start = client.position
    client.act("play", moves=[f"build {start['tray'][0]} A 0,0"])
    assert client.act("undo").json()["canUndo"] is False
    assert client.position == start
    client.act("play", moves=["end"])
    assert "last roll or draw" in error(client.act("undo"))


def test_the_log_forgets_a_move_that_was_undone(client):
    client.open(puzzle(tray=[2, 4]))
    client.act("play", moves=["build 2 A 0,0"])
    client.act("undo")
    log = client.act("play", moves=["build 4 B 0,0"]).json()["log"]
    assert log == [{"seat": 0, "moves": ["start with a 4 in B"]}]


def test_undo_does_not_reroll_what_is_to_come():
    rolls = []
    for dither in (False, True):
        client = Client()
        if dither:
            client.act("play", moves=[f"build {client.position['tray'][0]} A 0,0"])
            client.act("undo")
        client.act("play", moves=["end"])
        rolls.append(client.position)
    assert rolls[0] == rolls[1]


def test_a_refused_move_says_why_and_changes_nothing(client):
    client.open(puzzle(tray=[2, 4]))
    before = client.position
    refused = client.act("play", moves=["build 2 A 0,0", "build 4 A 1,0"])
    assert "a 4 cannot stand beside a 2" in error(refused)
    assert "before its roll" in error(client.act("play", moves=["end", "end"]))
    assert "not a move" in error(client.act("play", moves=["fly"]))
    assert "body.moves" in error(client.act("play", moves=7))
    assert client.position == before


def test_people_and_agents_move_only_in_their_own_turns(client):
    assert "not an agent's move" in error(client.act("step"))
    client.act("play", moves=["end"])
    assert "not a person's move" in error(client.act("play", moves=["end"]))
    assert client.act("step").json()["length"] == 2


def test_a_window_that_is_out_of_date_cannot_move(client):
    stale = client.post("/api/play", json={"version": client.manager.version - 1, "moves": ["end"]})
    assert "another window" in error(stale, 409)
    assert stale.json()["table"]["length"] == 0


def test_a_failing_bot_is_reported_and_the_game_survives(tmp_path):
    (tmp_path / "clumsy.py").write_text("class Bot:\n    def act(self, game):\n        1 / 0\n")
    spec = f"{tmp_path / 'clumsy.py'}:Bot"
    client = Client([spec, "you"], [spec])
    assert "could not move: division by zero" in error(client.act("step"))
    assert client.act("play-on", seats=["planner", "you"]).status_code == 200
    assert client.act("step").json()["length"] == 1


def test_a_stuck_bot_holds_up_only_its_own_game(tmp_path, monkeypatch):
    bot = tmp_path / "stuck.py"
    bot.write_text(
        "import builtins\nclass Bot:\n    def act(self, game):\n"
        "        builtins.let_go.wait(60)\n        return 'end'\n"
    )
    monkeypatch.setattr("builtins.let_go", let_go := threading.Event(), raising=False)
    monkeypatch.setattr(menu, "_PATIENCE", 0)
    client = Client([f"{bot}:Bot", "you"], [f"{bot}:Bot"])
    assert client.act("step").json()["thinking"]
    client.act("play-on", seats=["greedy", "you"])
    assert client.act("step").json()["length"] == 1
    client.act("go-back")
    assert client.act("step").json()["length"] == 0
    let_go.set()
    while (table := client.act("step").json())["thinking"]:
        pass
    assert table["last"]["move"] == "end"


def test_a_bots_seed_is_not_that_of_the_dice(tmp_path):
    bot = tmp_path / "tells.py"
    bot.write_text(
        "class Bot:\n    def __init__(self, seed): self.seed = seed\n"
        "    def act(self, game): raise ValueError(self.seed)\n"
    )
    client = Client([f"{bot}:Bot", "you"], [f"{bot}:Bot"])
    assert abs(int(error(client.act("step")).split()[-1]) - client.manager.session.seed) > 1000


def test_the_menus_agents_are_built_in_whatever_the_folder_holds(
    started, cubist, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("easy").write_text("not weights")
    assert "builtin:easy" in cubist("play easy --port 0 --no-browser")[1]
    assert not started
    client = Client(["easy", "you"])
    assert client.act("step").json()["length"] == 1
    assert cubist("play --port 0 --no-browser")[0] == 0


def test_a_bot_that_exits_does_not_end_the_table(tmp_path):
    (tmp_path / "quits.py").write_text("class Bot:\n    def act(self, game):\n        exit(3)\n")
    spec = f"{tmp_path / 'quits.py'}:Bot"
    client = Client([spec, "you"], [spec])
    assert "could not move" in error(client.act("step"))
    client.act("play-on", seats=["planner", "you"])
    assert client.act("step").json()["length"] == 1


@pytest.mark.parametrize(
    "method",
    [
        "act_batch(self, states): return ['end'] * len(states)",
        "plan_batch(self, states, seeds): return [['end']] * len(states)",
    ],
)
def test_a_bot_with_only_a_batched_method_plays_and_is_closed(tmp_path, method):
    bot, closed = tmp_path / f"only_{method.partition('(')[0]}.py", tmp_path / "closed"
    close = f"close(self): open({str(closed)!r}, 'w').close()"
    bot.write_text(f"class Bot:\n    def {method}\n    def {close}\n")
    client = Client([f"{bot}:Bot", "you"], [f"{bot}:Bot"])
    closed.unlink()  # the menu has made one and closed it
    assert client.act("step").json()["last"]["move"] == "end"
    assert not closed.exists()
    client.act("deal", seats=["you", "you"], deck="standard")
    assert closed.exists()


def test_a_seed_repeats_a_game_whichever_threads_the_requests_come_on():
    manager, done = SessionManager(Menu(), seed=5), threading.Event()
    manager.deal(["random", "random"], Deck.standard(), Rules())
    game = Game.from_dict(manager.session.positions[0], seed=5)
    agents = [cubist_agents.make("random", hash_seed(5, "seat", seat)) for seat in (0, 1)]

    def request(moved):
        manager.let_agent_move()
        moved.set()
        done.wait()  # a server's threads outlive their requests

    for _ in range(30):
        moved = threading.Event()
        threading.Thread(target=request, args=[moved], daemon=True).start()
        assert moved.wait(60)
        game.play(agents[game.current_player].act(game))
    done.set()
    assert manager.session.record().moves == game.record().moves


def test_every_rule_option_is_on_the_menu_and_can_be_dealt(client):
    options = client.get("/api/menu").json()["options"]
    assert [option["name"] for option in options] == list(OPTIONS)
    for option, rules in zip(options, CHANGED, strict=True):
        table = client.act("deal", seats=["you", "you"], deck="standard", rules=rules.to_dict())
        assert client.manager.session.game.rules == rules != Rules()
        assert table.json()["options"].startswith(option["effect"].partition("{")[0])


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"mirors": True}, "did you mean 'mirrors'"),
        ({"neighbours": ["any"]}, "'all' or 'any'"),
        ("mirrors", "body.rules"),
    ],
)
def test_a_deal_with_bad_rules_is_refused_and_loses_nothing(client, rules, cause):
    before = client.position
    assert cause in error(client.act("deal", seats=["you", "you"], deck="standard", rules=rules))
    assert client.position == before


def test_a_pending_artist_says_what_to_point_at(client):
    client.open(puzzle(a={"0,0": [3], "1,0": [4]}, artist="pascin-1"))
    tasks = [client.act("play", moves=[move]).json()["task"] for move in ("use 0", "lift A 0,0")]
    assert tasks == [
        "Jules Pascin: choose the die that you move.",
        "Jules Pascin: put the die down again.",
    ]


def test_only_the_agents_and_decks_named_at_the_start_can_be_chosen(client, tmp_path):
    mark, bot, deck = tmp_path / "ran", tmp_path / "bot.py", tmp_path / "deck.toml"
    bot.write_text(f"open({str(mark)!r}, 'w')\nclass Bot: pass\n")
    Deck.generate(1).save(deck)
    for spec in (f"{bot}:Bot", f"cmd:touch {mark}", "champion,budget=9"):
        assert "not offered" in error(client.act("deal", seats=["you", spec], deck="standard"))
        assert "not offered" in error(client.act("play-on", seats=["you", spec]))
        record = Game(2, seed=1).record(names=[spec, spec])
        assert [seat["player"] for seat in client.open(record.dumps()).json()["seats"]] == [
            "you"
        ] * 2
    assert "not offered" in error(client.act("deal", seats=["you", "you"], deck=str(deck)))
    assert "not offered" in error(client.open(puzzle() | {"deck": str(deck)}))
    by_path = Game(2, seed=1).record().dumps().replace('"standard"', json.dumps(str(deck)))
    assert error(client.open(by_path)).startswith("mine.json")
    assert not mark.exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.test"},
        {"host": "127.0.0.1.example.test:8642"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    version = client.manager.version
    assert error(client.get("/api/table", headers=headers), 403)
    move = {"version": version, "moves": ["end"]}
    assert error(client.post("/api/play", json=move, headers=headers), 403)
    assert client.manager.version == version


def test_the_page_may_load_only_its_own_files(client):
    page = client.get("/", headers={"host": "localhost:8642", "sec-fetch-site": "cross-site"})
    assert "<title>Cubist</title>" in page.text
    assert page.headers["content-security-policy"].startswith("default-src 'self';")


def test_an_upload_past_the_limit_is_refused(client):
    full = json.dumps(puzzle()).ljust(MAX_UPLOAD)
    assert client.open(full).status_code == 200
    assert "at most 1,000,000 bytes" in error(client.open(full + " "), 413)
    assert "state its length" in error(client.open(iter([b"{}"])), 411)


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xd8\xff", b"[1]", b'["cubist-position/1"]', puzzle(tray=[9])]
)
def test_a_bad_upload_is_named_and_loses_nothing(client, content):
    before = client.position
    assert error(client.open(content)).startswith("mine.json")
    assert client.position == before


def test_files_open_as_windows_saves_them(client):
    for text in (played().dumps(), json.dumps(played().start, indent=1)):
        assert client.open(text.replace("\n", "\r\n").encode("utf-8-sig")).status_code == 200
        assert client.position == played().start


def test_a_record_brings_its_own_deck_and_is_saved_as_it_was(client):
    record = played(deck=deck_with_markup(), moves=12)
    assert client.open(record.dumps()).json()["phase"] == "review"
    assert client.get("/api/table").json()["record"] == record.dumps()


def test_playing_on_keeps_the_moves_so_far_and_the_old_game(client):
    client.open(played().dumps())
    client.act("seek", index=9)
    assert "positions 0 to" in error(client.act("seek", index=-1))
    assert "has 2 seats" in error(client.act("play-on", seats=["you"] * 3))
    assert client.act("play-on", seats=["you", "you"]).json()["phase"] == "person"
    assert Record.loads(client.get("/api/table").json()["record"]).moves == played().moves[:9]
    assert client.act("go-back").json()["length"] == len(played().moves)


def test_the_command_seats_its_players_on_loopback(started, tmp_path, capsys):
    Deck.generate(1).save(tmp_path / "mine.toml")
    seats = ["planner", "You", "champion,budget=300"]
    with pytest.raises(SystemExit, match="0"):
        main(["play", *seats, "--deck", str(tmp_path / "mine.toml"), "--port", "0", "--no-browser"])
    host, port = started["address"]
    assert host == "127.0.0.1"
    assert f"http://127.0.0.1:{port}/" in capsys.readouterr().out
    assert [seat["player"] for seat in started["table"]["seats"]] == [s.lower() for s in seats]
    assert started["menu"]["decks"][:2] == [started["table"]["deck"], "standard"]
    assert "opened" not in started


@pytest.mark.parametrize(("options", "judge"), [("", "grandmaster"), ("--judge hard", "hard")])
def test_the_hint_and_the_review_are_the_judges(started, cubist, options, judge):
    assert cubist(f"play master --seed 1 --port 0 --no-browser {options}")[0] == 0
    hint, review = (started["client"].get(f"/api/{path}").json() for path in ("hint", "review"))
    assert started["menu"]["judge"] == hint["judge"] == review["judge"] == judge
    assert {"master", "grandmaster"} <= set(Menu().players)
    game = Game(2, seed=1)
    assert hint["chance"] == analyse(game, judge=judge).lines[0].chance
    assert review["chances"] == reviewed(game, judge=judge).chances.round(4).tolist()


def test_the_command_opens_a_record_in_the_browser(started, tmp_path):
    played().save(tmp_path / "game.jsonl")
    with pytest.raises(SystemExit, match="0"):
        main(["play", "--open", str(tmp_path / "game.jsonl"), "--port", "0"])
    assert started["table"]["phase"] == "review"
    assert started["opened"] == f"http://127.0.0.1:{started['address'][1]}/"


def test_the_command_plays_on_from_a_position_with_the_seats_given(started, tmp_path, cubist):
    Game.from_dict(puzzle()).save(tmp_path / "position.json")
    assert cubist("play greedy you --port 0 --open", tmp_path / "position.json")[0] == 0
    assert [seat["player"] for seat in started["table"]["seats"]] == ["greedy", "you"]
    assert started["table"]["round"] == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plannr"], "did you mean 'planner'"),
        (["you"] * 5, "2 to 4 seats"),
        (["--open", "no"], "no"),
        (["--judge", "ppo"], "cannot judge"),
    ],
)
def test_the_command_refuses_bad_arguments_before_serving(started, arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["play", "--port", "0", *arguments])
    assert cause in capsys.readouterr().err
    assert not started


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match="2"):
            main(["play", "--port", str(port)])
        assert f"cannot listen on port {port}" in capsys.readouterr().err
        monkeypatch.setattr(server, "PORT", port)
        with server.listen(None) as other:
            assert other.getsockname()[1] != port
