"""The npm package and the C library play Python's games, and refuse what is wrong."""

import json
import random
import re
import shutil
from copy import deepcopy
from pathlib import Path

import pytest
from positions import wander

from benchmarks.export import CHROMIUM, browsing, in_c, in_node, in_python, in_worker, node, run_c
from cubist_agents import make
from cubist_agents.export.packages import export_package
from cubist_env import CubistError, Deck, Game, Move, Rules

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not on the PATH")

DECK = Deck.from_dict(Deck.generate(3).to_dict() | {"name": '"; </script> é\\'})
SETTING = {"deck": DECK, "rules": Rules(mirrors=True, first_roll=(1, 3), sculptures_to_end=4)}
AGENT, LINUX = "grandmaster,budget=20", "linux-x86-64"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    export_package(AGENT, out := tmp_path_factory.mktemp("it's") / "opponent", None, **SETTING)
    return out


def answers(folder, function, cases):
    """What a JavaScript function gives for each case, or its error."""
    return node(
        f'import {{ load, CubistError }} from "{folder.as_uri()}/index.js";'
        "const cubist = await load();"
        f"console.log(JSON.stringify(JSON.parse({json.dumps(json.dumps(cases))}).map((each) => {{"
        f"try {{ return ({function})(each) ?? null }} catch (error) {{"
        "if (error instanceof CubistError) return `refused: ${error.message}`; throw error } })))"
    )


def some_games():
    games = [Game(2 + number, number, **SETTING) for number in range(3)]
    return [game.copy() for game in games for _ in wander(game, game.players, 60)]


@pytest.mark.parametrize("rating", [None, 700])
def test_node_plays_the_same_games(folder, rating):
    ours = in_python("grandmaster" if rating else AGENT, 6, rating, **SETTING)
    theirs = in_node(folder, 6, rating)
    assert (theirs["games"], theirs["positions"]) == (ours["games"], ours["positions"])


def test_a_worker_plays_the_same_games_and_a_person_can_play_on_the_page(folder):
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with browsing(folder) as page:
        assert in_worker(page, folder, 3)["games"] == in_python(AGENT, 3, **SETTING)["games"]
        page.get_by_role("button", name="end", exact=True).click()
        assert re.search(r"played: .*end", page.inner_text("main"))
        assert page.locator("#dial").is_visible()


def test_a_c_program_plays_the_same_games_and_goes_on_after_each_error(tmp_path):
    export_package(AGENT, tmp_path, LINUX, **SETTING)
    assert in_c(tmp_path, LINUX, 3)["games"] == in_python(AGENT, 3, **SETTING)["games"]
    *errors, seen = run_c(Path(__file__).with_name("wrong_calls.c"), tmp_path, LINUX)
    causes = [
        "2 to 4",
        "0 or more",
        "NULL",
        "NULL",
        "not a move",
        "is empty",
        "three values",
        "seat",
    ]
    assert len(errors) == len(causes := [*causes, "rating must", "temperature must", "no such"])
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert [*map(int, seen.split())] == Game(2, 7, **SETTING).observe(1).tolist()


def test_a_policy_is_a_whole_player_and_the_guides_program_runs(cubist, tmp_path):
    assert cubist("export ppo,temperature=5 --to js --out", out := tmp_path / "opponent")[0] == 0
    assert in_node(out, 3)["games"] == in_python("ppo,temperature=5", 3)["games"]
    guide = (Path(__file__).parents[2] / "docs/guides/export.md").read_text(encoding="utf-8")
    program = re.search("```js\n(.*?)```", guide, re.DOTALL)[1].replace("./opponent", out.as_uri())
    assert node(f"const log = console.log; console.log = (...all) => log(all.at(-1)); {program}")
    calls = "({ rating: (g) => cubist.bestLine(g, { rating: 900 }), chances: cubist.chances })"
    refusals = answers(out, f"(name) => {calls}[name](cubist.newGame())", ["rating", "chances"])
    assert ["only grandmaster" in refusals[0], "no value network" in refusals[1]] == [True, True]


def test_positions_moves_reasons_and_chances_are_pythons(folder):
    games, dice = some_games(), random.Random(0)
    moves = [[Move.parse(dice.randrange(672)) for _ in range(10)] for _ in games]
    found = answers(
        folder,
        """([position, moves]) => { const game = cubist.fromPosition(JSON.stringify(position));
        const why = (move) => { try { game.copy().play(move) } catch (e) { return e.message } };
        const sensible = game.legalMoves("sensible");
        return [game.position(), sensible, moves.map(why), cubist.chances(game)] }""",
        [
            [g.to_dict(), [f" {m} ".upper() for m in own]]
            for g, own in zip(games, moves, strict=True)
        ],
    )
    chances = make(AGENT).values(games)
    for game, own, row, (position, sensible, why, theirs) in zip(
        games, moves, chances, found, strict=True
    ):
        assert (position, sensible) == (game.to_dict(), [*map(str, game.legal_moves("sensible"))])
        assert why == [game.why_not(move) and f"{move}: {game.why_not(move)}" for move in own]
        assert theirs == pytest.approx(row[: game.players])


def spoiled(position, dice):
    """With one value somewhere in it replaced, or taken out."""
    holder = position = deepcopy(position)
    while True:
        key = dice.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key]) or dice.random() < 0.15:
            break
        holder = holder[key]
    values = [None, True, -1, 0, 1, 2, 3, 6, 7, 2**40, 0.5, "A", "4,4", [], [3, 3], [[1]], {}]
    holder[key] = dice.choice([*values, {"slot": 1}, {"0,0": [2], "2,2": [6]}, "gone"])
    if holder[key] == "gone":
        del holder[key]
    return position


def test_a_spoiled_position_is_refused_exactly_when_python_refuses_it(folder):
    dice, games = random.Random(1), some_games()
    cases = [spoiled(dice.choice(games).to_dict(), dice) for _ in range(1500)]
    plays = """(each) => { const game = cubist.fromPosition(each);
    game.isOver || cubist.bestLine(game, { budget: 1 }); return game.position() }"""
    read = 0
    for case, found in zip(cases, answers(folder, plays, cases), strict=True):
        try:
            game = Game.from_dict(case, deck=DECK)
        except CubistError:
            assert str(found).startswith("refused: position"), case
        else:
            read += (is_ours := game.rules == SETTING["rules"])
            assert found == game.to_dict() if is_ours else "this export plays with" in found
    assert 30 < read < 1000


def test_a_wrong_call_names_its_cause_and_changes_nothing(folder):
    cases = {
        'game.play("end", [[2, 6, 1]])': [[1, 2, 6]],
        'game.play("end", [[2, 6]])': "three values",
        'game.play("end", [[12, 6]])': "three values",
        'game.play("end", ["gate"])': "a roll comes next",
        'game.play("end", [[1, 2, 3], [4]])': "more is given",
        'game.play("x".repeat(1e6))': "is not a move",
        "game.play(3)": "a move is text",
        "cubist.bestLine({})": "expected a game",
        "cubist.bestLine(game, { rating: 599 })": "a rating must be from 600",
        "cubist.bestLine(game, { rating: 2 ** 32 + 900 })": "a rating must be from 600",
        "cubist.bestLine(game, { rating: 900, budget: 3 })": "or else",
        "cubist.bestLine(game, { budget: 101 })": "from 0 to 100",
        "cubist.bestLine(game, { temperature: NaN })": "temperature must",
        "cubist.bestLine(game, { ratng: 900 })": "no option",
        "cubist.newGame({ players: 5 })": "2 to 4",
        "cubist.newGame({ seed: -1 })": "seed must",
        'cubist.fromPosition("{")': "not valid JSON",
    }
    attempt = """(code) => { const game = cubist.newGame({ seed: 1 });
    const shown = () => JSON.stringify(game.position()), before = shown();
    try { return eval(code) } catch (error) { if (shown() === before) throw error } }"""
    for (code, wanted), found in zip(
        cases.items(), answers(folder, attempt, [*cases]), strict=True
    ):
        assert wanted == found or (found.startswith("refused") and wanted in found), code


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("easy --to js", "export grandmaster and give it a rating"),
        ("grandmaster,depth=2 --to js", "depth 1"),
        ("ppo --to js --target linux-arm64", "--target is not for --to js"),
        ("ppo --deck balanced", "--deck is not for --to onnx"),
        ("ppo --out somewhere", "give --to js or --to c"),
        ("ppo --to js --out .", "index.js: it holds something other than an export"),
    ],
)
def test_the_command_refuses_before_it_writes(words, message, cubist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("index.js").write_text("my game")
    status, said = cubist(f"export {words}")
    assert (status, message in said) == (2, True), said
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my game"]
